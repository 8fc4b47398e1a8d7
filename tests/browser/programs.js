// Programs: what a run does, what a program owns, and how it fails.

import {
  each,
  equal,
  iota,
  nextTask,
  ok,
  open,
  rejects,
  spy,
  submitEncoded,
  throws,
  wasmBytes,
  watchBuffers,
} from './support.js';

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
