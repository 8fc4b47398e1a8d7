// Programs: recorded once, and then run or put into the app's own encoder.

import {
  each,
  equal,
  iota,
  nextTask,
  ok,
  open,
  rejects,
  seeded,
  spy,
  throws,
  wasmBytes,
  watchBuffers,
} from './support.js';

/** Firefox also gets empty submits, which make it look for finished work. */
const withCommands = (submits) => submits.filter(([buffers]) => buffers.length).length;

function submitEncoded(device, ...programs) {
  const encoder = device.createCommandEncoder();
  for (const program of programs) program.encode(encoder);
  device.queue.submit([encoder.finish()]);
}

function bind(device, pass, pipeline, buffer) {
  const entries = [{ binding: 0, resource: { buffer } }];
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
}

/** The app's compute pass, which counts from `first`. */
function encodeCounting(device, encoder, buffer, first) {
  const module = device.createShaderModule({
    code: `@group(0) @binding(0) var<storage, read_write> values: array<u32>;
      @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = id.x + ${first}; }`,
  });
  const pass = encoder.beginComputePass();
  bind(device, pass, device.createComputePipeline({ layout: 'auto', compute: { module } }), buffer);
  pass.dispatchWorkgroups(buffer.size / 4);
  pass.end();
}

/** The app's render pass, which draws one value on each pixel. */
function encodeDrawing(device, encoder, buffer, target) {
  const module = device.createShaderModule({
    code: `@group(0) @binding(0) var<storage> values: array<u32>;
      @vertex fn vertex(@builtin(vertex_index) k: u32) -> @builtin(position) vec4f {
        return vec4f(f32(k & 1) * 4 - 1, f32(k >> 1) * 4 - 1, 0, 1);
      }
      @fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) u32 {
        return values[u32(at.y) * ${target.width} + u32(at.x)];
      }`,
  });
  const fragment = { module, targets: [{ format: target.format }] };
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
  });
  bind(device, pass, device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment }), buffer);
  pass.draw(3);
  pass.end();
}

export async function recordingRunsNothingAndEachRunReadsTheTensorsAsTheyAre(gpu) {
  const [x, total] = [gpu.from([1, 2, 3]), gpu.zeros([3])];
  let calls = 0;
  const program = gpu.record(() => {
    calls++;
    total.set(total.add(x));
    return {
      scaled: x
        .flip(0)
        .mul(gpu.from([1, 10, 100]))
        .copy(),
    };
  });
  equal(
    [await total.read(), await program.result.scaled.read()],
    [
      [0, 0, 0],
      [0, 0, 0],
    ],
  );
  program.run();
  const first = program.result.scaled.read();
  x.write([4, 5, 6]);
  program.run();
  equal(
    [await first, await program.result.scaled.read()],
    [
      [3, 20, 100],
      [6, 50, 400],
    ],
  );
  equal([await total.read(), calls], [[5, 7, 9], 1]);
}

export async function betweenTheAppsComputePassAndItsRenderPassInOneSubmit(gpu) {
  const { device } = gpu;
  const computed = device.createBuffer({ size: 4 * 6 * 10, usage: GPUBufferUsage.STORAGE });
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const target = device.createTexture({ size: [8, 10], format: 'r32uint', usage });
  const values = gpu.wrap(computed, { shape: [6, 10], dtype: 'uint32' });
  const program = gpu.record(() =>
    values
      .permute(1, 0)
      .mul(3)
      .pad(
        [
          [0, 0],
          [1, 1],
        ],
        { value: 7 },
      ),
  );

  for (const first of [100, 2000]) {
    const submits = spy(device.queue, 'submit');
    const encoder = device.createCommandEncoder();
    encodeCounting(device, encoder, computed, first);
    program.encode(encoder);
    encodeDrawing(device, encoder, program.result.buffer, target);
    device.queue.submit([encoder.finish()]);
    equal(withCommands(submits), 1, 'the submits');
    each(await gpu.fromTexture(target).read(), 80, (i) =>
      (i % 8) % 7 ? 3 * (first + 10 * ((i % 8) - 1) + (i >> 3)) : 7,
    );
  }
}

export async function twiceInAnEncoderThatIsSubmittedAfterOtherWork(gpu) {
  const state = iota(gpu, [4, 4]);
  // Writing over its own source takes a temporary, which other work must not get.
  const program = gpu.record(() => state.set(state.permute(1, 0).mul(2).add(1)).flip(0).copy());
  const encoder = gpu.device.createCommandEncoder();
  program.encode(encoder);
  program.encode(encoder);
  const commands = encoder.finish();

  const others = Array.from({ length: 300 }, (_, k) => {
    const other = iota(gpu, [4, 4]);
    return other.set(other.permute(1, 0).mul(k).add(5));
  });
  state.set(state.add(100));
  each(await state.read(), 16, (i) => i + 100);

  gpu.device.queue.submit([commands]);
  each(await state.read(), 16, (i) => 4 * (i + 100) + 3);
  each(await program.result.flip(0).read(), 16, (i) => 4 * (i + 100) + 3);
  each(await gpu.stack(others).permute(0, 2, 1).read(), 300 * 16, (i) => (i % 16) * (i >> 4) + 5);
}

export async function encodeSubmitsQueuedWorkAndSharesWhatTheProgramTouches(gpu) {
  const x = gpu.zeros([2], 'int32');
  const program = gpu.record(() => x.add(1).copy());
  const encoder = gpu.device.createCommandEncoder();
  x.set(gpu.constant(10, { dtype: 'int32' }));
  program.encode(encoder);
  x.set(x.mul(2));
  gpu.device.queue.submit([encoder.finish()]);
  equal(await program.result.read(), [21, 21]);
}

/** Seeded calls on square tensors, which they change. Gives the tensors that they made and kept. */
function randomCalls(gpu, seed, tensors) {
  const [draw, kept] = [seeded(seed), []];
  const [{ dtype, shape }] = tensors;
  const [side] = shape;
  const pick = (items) => items[draw(items.length)];
  const turned = (tensor) => pick([tensor, tensor.permute(1, 0), tensor.flip(0), tensor.flip(1)]);
  const any = () => turned(pick([...tensors, ...kept]));
  const range = (length, start = draw(side - length + 1)) => ({ start, stop: start + length });
  const part = (rows, columns) => any().slice(range(rows), range(columns));
  const extent = () => 1 + draw(side - 1);
  const row = () => Array.from({ length: side }, () => draw(side));
  const mix = gpu.kernel({ inputs: { a: dtype }, outputs: { o: dtype }, body: 'o = a ^ (a >> 1);' });

  const makers = [
    () => any().copy(),
    () => any().add(any()).copy(),
    () => gpu.zeros(shape, dtype),
    () => gpu.from(row(), { dtype }).add(any()).copy(),
    (rows = extent()) => gpu.concat([part(rows, side), part(side - rows, side)]),
    (rows = extent()) =>
      part(rows, side).pad(
        [
          [0, side - rows],
          [0, 0],
        ],
        { mode: pick(['constant', 'edge', 'wrap']) },
      ),
    () => any().take(row(), draw(2)),
    () => gpu.scope(() => any().take(any().argmax(1), 0)),
    () => gpu.scope(() => any().copy().flip(0).copy().add(draw(100)).copy()),
  ];
  const changes = [
    () => any().set(any()),
    () => any().set(any().add(any())),
    (rows = extent(), columns = extent()) => part(rows, columns).set(part(rows, columns)),
    () => mix.run({ a: any(), o: any() }),
    () => kept.splice(draw(kept.length), 1)[0]?.dispose(),
  ];
  for (let call = 0; call < 30; call++) {
    if (draw(3)) pick(changes)();
    else kept.push(pick(makers)());
  }
  return kept;
}

async function compareWithDirectCalls(gpu, seed, dtype, side) {
  const draw = seeded(seed);
  const data = [0, 1, 2].map(() => Array.from({ length: side * side }, () => draw(100)));
  const [direct, recorded] = [0, 1].map(() => data.map((values) => gpu.from(values, { shape: [side, side], dtype })));
  using program = gpu.record(() => randomCalls(gpu, seed, recorded));
  for (const way of ['run', 'run', 'encode', 'run']) {
    const kept = randomCalls(gpu, seed, direct);
    if (way === 'run') program.run();
    else submitEncoded(gpu.device, program);
    const [got, expected] = [gpu.stack([...recorded, ...program.result]), gpu.stack([...direct, ...kept])];
    equal(await got.read(), await expected.read(), `seed ${seed}, after ${way}:`);
    for (const tensor of [got, expected, ...kept]) tensor.dispose();
  }
}

export async function randomSequencesEqualTheSameCallsMadeDirectly(gpu) {
  for (let seed = 1; seed <= 24; seed++)
    await compareWithDirectCalls(gpu, seed, ['uint8', 'int32'][seed % 2], 3 + (seed % 7));
  equal(gpu.errors, []);
}

export async function aLargeRandomSequenceKeepsItsResultsOnTunedKernels(gpu) {
  const make = () => [0, 1, 2].map((k) => gpu.counting(k, { shape: [260, 260], dtype: 'int32', step: 7919 }).copy());
  const [direct, recorded] = [make(), make()];
  const program = gpu.record(() => randomCalls(gpu, 5, recorded));
  for (const prepare of [() => {}, () => program.compile()]) {
    await prepare();
    program.run();
    const expected = await gpu.stack([...randomCalls(gpu, 5, direct), ...direct]).read();
    each(await gpu.stack([...program.result, ...recorded]).read(), expected.length, (i) => expected[i]);
  }
}

export async function aHundredThousandReplaysLeaveMemoryFlat(gpu) {
  const count = gpu.zeros([2], 'int32');
  const program = gpu.record(() => count.set(count.add(1)));
  const created = ['createBuffer', 'createBindGroup'].map((name) => spy(gpu.device, name));
  const usage = () => ({ ...gpu.memory(), wasm: wasmBytes(), created: created.map((calls) => calls.length) });
  let early;
  for (let replays = 1000; replays <= 100_000; replays += 1000) {
    for (let k = 0; k < 500; k++) program.run();
    submitEncoded(gpu.device, ...Array(500).fill(program));
    await gpu.synchronize();
    if (replays === 3000) early = usage();
  }
  equal(usage(), early);
  equal(await count.read(), [100_000, 100_000]);
}

export async function aProgramRunsInsideAnother(gpu) {
  const x = gpu.from([1, 2], { dtype: 'int32' });
  const double = gpu.record(() => x.set(x.mul(2)).flip(0).copy());
  const outer = gpu.record(() => {
    double.run();
    double.run();
    return double.result.add(1).copy();
  });
  equal(await x.read(), [1, 2]);
  outer.run();
  outer.run();
  equal(
    [await x.read(), await outer.result.read()],
    [
      [16, 32],
      [33, 17],
    ],
  );
  double.dispose();
  throws(() => outer.run(), 'disposed');
}

export async function eachRunReadsAndFillsTheAppsTexturesAndBuffers(gpu) {
  const [from, to] = [0, 1].map(() => gpu.toTexture(gpu.zeros([1, 2], 'int32')));
  const buffer = gpu.device.createBuffer({ size: 8, usage: GPUBufferUsage.STORAGE });
  const program = gpu.record(() => {
    using wrapped = gpu.wrap(buffer, { shape: [1, 2, 1], dtype: 'int32' });
    wrapped.set(gpu.fromTexture(from).add(1).bindTexture());
    gpu.toTexture(wrapped.flip(1), { out: to });
  });
  for (const [first, run] of [() => program.run(), () => submitEncoded(gpu.device, program)].entries()) {
    gpu.toTexture(gpu.from([[first, 5]], { dtype: 'int32' }), { out: from });
    run();
    equal(await gpu.wrap(buffer, { dtype: 'int32' }).read(), [first + 1, 6]);
    equal(await gpu.fromTexture(to).read(), [6, first + 1]);
  }
}

export async function theCollectorSparesAProgramsInputsAndAnEncodedProgram(gpu) {
  const recordIncrement = (x) => gpu.record(() => x.add(1).copy());
  const kept = recordIncrement(iota(gpu, [3]));
  const [out, encoder, collected] = [iota(gpu, [3]), gpu.device.createCommandEncoder(), new Set()];
  // A registry that is itself collected calls nothing.
  globalThis.registry = new FinalizationRegistry((name) => collected.add(name));
  function encodeAndDrop() {
    const program = gpu.record(() =>
      out.set(
        out
          .flip(0)
          .add(gpu.from([10], { dtype: 'int32' }))
          .copy(),
      ),
    );
    program.encode(encoder);
    globalThis.registry.register(program, 'program');
  }
  encodeAndDrop();
  for (let rounds = 0; rounds < 3; rounds += collected.size) {
    // Firefox has no call for this, but collects under pressure.
    if (globalThis.gc) globalThis.gc();
    else ok(Array.from({ length: 8 }, () => new ArrayBuffer(2 ** 24)).length);
    await nextTask(20);
  }
  for (let i = 0; i < 8; i++) gpu.zeros([3], 'int32');
  gpu.device.queue.submit([encoder.finish()]);
  kept.run();
  equal(
    [await kept.result.read(), await out.read()],
    [
      [1, 2, 3],
      [12, 11, 10],
    ],
  );
}

export async function callsThatNeedTheHostAreRefused(gpu) {
  const x = iota(gpu, [2, 2], 'uint8');
  const other = gpu.record(() => x.copy());
  let read;
  const program = gpu.record(() => {
    read = x.read();
    throws(
      () =>
        x.write([
          [9, 9],
          [9, 9],
        ]),
      'invalid-argument',
      'write',
    );
    throws(() => gpu.fromImage(new ImageData(2, 2)), 'invalid-argument', 'fromImage');
    throws(() => gpu.draw(x, new OffscreenCanvas(2, 2)), 'invalid-argument', 'draw');
    throws(() => gpu.record(() => {}), 'invalid-argument', 'record');
    throws(() => other.encode(gpu.device.createCommandEncoder()), 'invalid-argument', 'encode');
    return x.flip().copy();
  });
  await rejects(read, 'invalid-argument', 'read');
  program.run();
  equal(await program.result.read(), [3, 2, 1, 0]);
}

export function badArgumentsAreRefused(gpu) {
  const program = gpu.record(() => {});
  throws(() => gpu.record(), 'invalid-argument');
  throws(() => gpu.record(async () => {}), 'invalid-argument', 'record');
  throws(() => gpu.record(() => Promise.resolve()), 'invalid-argument', 'record');
  throws(() => program.run(1), 'invalid-argument', 'run');
  throws(() => program.encode(), 'invalid-argument', 'encoder');
  throws(() => program.encode(gpu.device.createCommandEncoder().beginComputePass()), 'invalid-argument', 'encoder');
}

export async function aFunctionThatThrowsLeavesNothingBehind(gpu) {
  const x = iota(gpu, [4]);
  const { liveBytes } = gpu.memory();
  let made;
  const work = () => {
    made = x.set(x.add(gpu.from([1], { dtype: 'int32' }))).copy();
    x.reshape(3);
  };
  throws(() => gpu.record(work), 'invalid-dimensions');
  equal(gpu.memory().liveBytes, liveBytes);
  throws(() => made.copy(), 'disposed');
  equal(await x.mul(2).read(), [0, 2, 4, 6]);
  x.dispose();
  equal(gpu.memory().liveBytes, 0);
}

export async function aDisposedInputStopsLaterRuns(gpu) {
  const x = iota(gpu, [3]);
  const program = gpu.record(() => x.flip(0).copy());
  program.run();
  x.dispose();
  gpu.zeros([3], 'int32');
  throws(() => program.run(), 'disposed');
  throws(() => program.encode(gpu.device.createCommandEncoder()), 'disposed');
  await rejects(program.compile(), 'disposed');
  equal(await program.result.read(), [2, 1, 0]);
}

export async function disposingFreesWhatItMadeAndQueuedRunsStillHappen(gpu) {
  const x = iota(gpu, [3]);
  const { liveBytes } = gpu.memory();
  const program = gpu.record(() => {
    const doubled = x.mul(2).copy();
    x.set(doubled.flip(0));
    return doubled;
  });
  submitEncoded(gpu.device, program);
  gpu.batch(() => {
    program.run();
    program.dispose();
  });
  program.dispose();
  equal(gpu.memory().liveBytes, liveBytes);
  throws(() => program.run(), 'disposed', 'program');
  throws(() => program.encode(gpu.device.createCommandEncoder()), 'disposed', 'program');
  await rejects(program.compile(), 'disposed');
  await rejects(program.result.read(), 'disposed');
  equal(await x.read(), [0, 4, 8]);
}

export async function disposingDestroysEveryBufferThatItMade(gpu) {
  const x = iota(gpu, [4, 4]);
  await gpu.synchronize();
  const { live } = watchBuffers(gpu.device);
  for (let round = 0; round < 20; round++) {
    using program = gpu.record(() => {
      using turned = x.set(x.permute(1, 0)).copy();
      return turned.add(gpu.from([1], { dtype: 'int32' })).copy();
    });
    if (round % 2) submitEncoded(gpu.device, program);
    else program.run();
  }
  await gpu.synchronize();
  equal(
    [...live].map(({ label }) => label),
    [],
  );
}

export async function aScopeFreesAProgramUnlessItIsReturned(gpu) {
  let dropped;
  const kept = gpu.scope(() => {
    const [x, y] = [iota(gpu, [3]), iota(gpu, [3])];
    dropped = gpu.record(() => y.copy());
    return gpu.record(() => x.add(1).copy());
  });
  throws(() => dropped.run(), 'disposed');
  kept.run();
  equal(await kept.result.read(), [1, 2, 3]);
}

export async function aScopeKeepsAProgramsResultThatItReturns(gpu) {
  const result = gpu.scope(() => {
    const program = gpu.record(() => iota(gpu, [3]));
    program.run();
    return program.result;
  });
  equal(await result.read(), [0, 1, 2]);
}

export async function aDisposedContextOrALostDeviceStopsIt() {
  for (const code of ['disposed', 'device-lost']) {
    const gpu = await open();
    const program = gpu.record(() => iota(gpu, [3]));
    program.run();
    if (code === 'disposed') gpu.dispose();
    else gpu.device.destroy();
    await rejects(program.result.read(), code);
    throws(() => program.run(), code);
    throws(() => program.encode(gpu.device.createCommandEncoder()), code);
    throws(() => gpu.record(() => {}), code);
    await rejects(program.compile(), code);
    program.dispose();
    gpu.device.destroy();
  }
}

export async function aMistakeInWgslRejectsCompileAndStaysOutOfTheAppsEncoder(gpu) {
  const x = gpu.from([1, 2]);
  const program = gpu.record(() => gpu.transform({ x }, 'x + nope').copy());
  await rejects(program.compile(), 'shader', 'nope');
  throws(() => program.encode(gpu.device.createCommandEncoder()), 'shader', 'nope');
  program.run();
  const unrelated = x.flip(0).copy();
  await rejects(program.result.read(), 'shader', 'nope');
  equal(await unrelated.read(), [2, 1]);
}

export async function aBadIndexSpoilsOnlyTheRunThatHadIt(gpu) {
  const [table, index] = [gpu.from([10, 20, 30]), gpu.zeros([1], 'int32')];
  const program = gpu.record(() => table.take(index, 0).add(1).copy());
  for (const run of [() => program.run(), () => submitEncoded(gpu.device, program)]) {
    index.write([7]);
    run();
    await rejects(program.result.mul(2).read(), 'out-of-bounds', '7');
    await rejects(program.result.read(), 'out-of-bounds', '7');
    await rejects(gpu.synchronize(), 'out-of-bounds');
    index.write([2]);
    run();
    equal(await program.result.read(), [31]);
    await gpu.synchronize();
  }
}

export async function overwritingCuresTheResultOfAnEncodedRunWithABadIndex(gpu) {
  const [table, index] = [gpu.from([10, 20, 30]), gpu.from([7], { dtype: 'int32' })];
  const program = gpu.record(() => table.take(index, 0));
  for (const overwrite of [() => program.result.set(gpu.constant(5)), () => program.result.write([5])]) {
    submitEncoded(gpu.device, program);
    equal(await overwrite().read(), [5]);
    await rejects(gpu.synchronize(), 'out-of-bounds', '7');
  }
}

export async function encodingSharesNoOtherTensor(gpu) {
  const shift = (tensor) => tensor.slice(':2').set(tensor.slice('2:'));
  const [ours, other] = [iota(gpu, [4]), iota(gpu, [4])];
  submitEncoded(
    gpu.device,
    gpu.record(() => shift(ours)),
  );
  const submits = spy(gpu.device.queue, 'submit');
  shift(other);
  equal(submits.length, 0, 'the submits');
  equal(
    [await ours.read(), await other.read()],
    [
      [2, 3, 2, 3],
      [2, 3, 2, 3],
    ],
  );
}

/** Large enough for a tuned kernel. */
function recordTranspose(gpu) {
  const x = gpu.from(
    Int32Array.from({ length: 256 * 512 }, (_, i) => i),
    { shape: [256, 512] },
  );
  const program = gpu.record(() => x.permute(1, 0).copy());
  async function checkAndClear() {
    each(await program.result.read(), x.size, (i) => (i % 256) * 512 + (i >> 8));
    program.result.write(new Int32Array(x.size));
  }
  return { program, checkAndClear };
}

/** Encodes a run. Gives the labels of its pipelines, and a function that submits it. */
function encodeForLater({ device }, program) {
  const [encoder, labels] = [device.createCommandEncoder(), []];
  const { beginComputePass } = encoder;
  encoder.beginComputePass = (descriptor) => {
    const pass = beginComputePass.call(encoder, descriptor);
    const { setPipeline } = pass;
    pass.setPipeline = (pipeline) => (labels.push(pipeline.label), setPipeline.call(pass, pipeline));
    return pass;
  };
  program.encode(encoder);
  return { labels, submit: () => device.queue.submit([encoder.finish()]) };
}

export async function compileReadiesTheTunedKernelsAndRunsNothing(gpu) {
  const { program, checkAndClear } = recordTranspose(gpu);
  await gpu.compiled();
  const asked = spy(gpu.device, 'createComputePipelineAsync');
  await program.compile();
  each(await program.result.read(), program.result.size, () => 0);
  const { labels, submit } = encodeForLater(gpu, program);
  equal([asked.length, labels], [1, [asked[0][0].label]]);
  submit();
  await checkAndClear();
}

export async function repeatedRunsTakeUpTheTunedKernelAndEarlierEncodersStayValid(gpu) {
  const { program, checkAndClear } = recordTranspose(gpu);
  await gpu.compiled();
  const asked = spy(gpu.device, 'createComputePipelineAsync');
  const early = encodeForLater(gpu, program);
  for (let run = 1; run < 10; run++) program.run();
  await checkAndClear();
  equal(asked.length, 1, 'the compiles by the tenth run');

  await gpu.compiled();
  const [late, tuned] = [encodeForLater(gpu, program), asked[0][0].label];
  equal(late.labels, [tuned]);
  ok(!early.labels.includes(tuned), 'a general kernel at first');
  for (const { submit } of [late, early]) {
    submit();
    await checkAndClear();
  }
}
