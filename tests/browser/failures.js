// Failures that only the GPU sees, and many things at once.

import { each, equal, iota, ok, open, pixelsOf, rejects, throws } from './support.js';

/** Makes the next buffer fail as it does when memory runs out: it is invalid, and its scope says why. */
function exhaustOnce(device) {
  device.createBuffer = ({ size }) => {
    delete device.createBuffer;
    device.pushErrorScope('validation');
    const invalid = device.createBuffer({ size, usage: 0 });
    device.popErrorScope();
    device.popErrorScope = () => {
      delete device.popErrorScope;
      return device.popErrorScope().then(() => new GPUOutOfMemoryError('simulated'));
    };
    return invalid;
  };
}

export async function outOfMemoryReachesEveryDependentRead(gpu) {
  const sound = iota(gpu, [1000]);
  await gpu.synchronize();
  exhaustOnce(gpu.device);
  const failed = sound.copy();
  gpu.flush();
  let derived = failed;
  for (let i = 0; i < 20; i++) derived = derived.add(1).copy();
  await rejects(derived.read(), 'out-of-memory');
  await rejects(gpu.synchronize(), 'out-of-memory');
  equal(gpu.errors[0].code, 'out-of-memory');

  failed.dispose();
  each(await derived.set(sound).read(), 1000, (i) => i);
  each(await sound.copy().read(), 1000, (i) => i);
  await gpu.synchronize();
}

export async function aBadWrappedBufferHarmsOnlyWhatDependsOnIt(gpu) {
  const { device } = gpu;
  const uncaptured = [];
  device.addEventListener('uncapturederror', (event) => uncaptured.push(event.error.message));
  const create = (mappedAtCreation) =>
    device.createBuffer({ size: 16, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST, mappedAtCreation });
  throws(() => gpu.wrap(create(true)), 'invalid-argument', 'mapped');
  throws(
    () => gpu.wrap(device.createBuffer({ size: 16, usage: GPUBufferUsage.VERTEX })),
    'invalid-argument',
    'STORAGE',
  );

  const [bad, good, stale] = [gpu.wrap(create()), gpu.wrap(create()), gpu.from([9, 9, 9, 9])];
  bad.buffer.destroy();
  device.pushErrorScope('validation');
  const unrelated = gpu.batch(() => {
    const before = iota(gpu, [4], 'float32');
    stale.set(bad);
    return good.set(before).copy();
  });
  equal(await device.popErrorScope(), null);
  await rejects(stale.read(), 'gpu');
  await rejects(bad.write([1, 2, 3, 4]).read(), 'gpu');
  equal([await unrelated.read(), uncaptured, gpu.errors[0].code], [[0, 1, 2, 3], [], 'gpu']);
}

export async function hundredsOfReadsEachSeeTheDataOfTheirCall(gpu) {
  const x = gpu.zeros([3], 'int16');
  const reads = Array.from({ length: 400 }, (_, k) => {
    if (k % 2) x.write([k, k, k]);
    else x.set(gpu.constant(k, { dtype: 'int16' }));
    return (k % 3 ? x : x.flip(0)).read();
  });
  x.dispose();
  (await Promise.all(reads)).forEach((result, k) => equal(result, [k, k, k]));
}

export async function disposingTheContextRejectsAPendingRead(gpu) {
  const pending = iota(gpu, [4]).read();
  gpu.dispose();
  await rejects(pending, 'disposed');
  await rejects(gpu.synchronize(), 'disposed');
  ok(gpu.memory().liveBytes === 0 && gpu.memory().cachedBytes === 0);
}

export async function aKernelsMistakeHasItsLineAndColumn(gpu) {
  const kernel = gpu.kernel({
    outputs: { o: 'float32' },
    header: '// é\nfn f() -> f32 { return /* ü */ nope; }',
    body: 'o = f();',
  });
  await rejects(kernel.compile(), 'shader', 'line 2, column 32', 'nope');
}

const badlyTaken = (gpu, data, dtype) => gpu.from(data, { dtype }).take(gpu.from([7], { dtype: 'int32' }), 0);

export async function aFailureOutlastsLendingAndTexturesAndIsReportedOnce(gpu) {
  const [half, rows] = [badlyTaken(gpu, [1, 2], 'float16'), badlyTaken(gpu, [[1, 2]])];
  ok(half.buffer);
  const texture = gpu.toTexture(rows);
  await rejects(gpu.synchronize(), 'out-of-bounds');
  for (const result of [half, rows.flip(1), gpu.fromTexture(texture)]) await rejects(result.read(), 'out-of-bounds');
  await gpu.synchronize();

  gpu.kernel({ outputs: { o: 'float32' }, body: 'o = 5.0;' }).run({ o: rows });
  equal(await gpu.fromTexture(gpu.toTexture(rows, { out: texture })).read(), [5, 5]);
}

export async function aTextureThatTheDeviceRefusesHarmsNothingElse(gpu) {
  const before = iota(gpu, [2, 2], 'uint8');
  gpu.toTexture(before, { format: 'r8unorm', usage: GPUTextureUsage.STORAGE_BINDING });
  equal(await before.read(), [0, 1, 2, 3]);
  await rejects(gpu.synchronize(), 'gpu');
  throws(() => gpu.toTexture(gpu.zeros([2, 2]), { format: 'depth32float' }), 'unsupported', 'depth32float');
}

export async function workThatFailsShowsNoOldData(gpu) {
  const [shape, dtype] = [[8, 8], 'uint32'];
  const x = gpu.zeros(shape, dtype);
  const mistaken = gpu.transform({ x }, 'x + nope');
  const destroyed = gpu.wrap(gpu.device.createBuffer({ size: 256, usage: x.copy().buffer.usage }), { shape, dtype });
  destroyed.buffer.destroy();
  const leaveOldData = () => {
    const old = [256, 256, 256, 512, 512].map((bytes) => gpu.from(new Uint8Array(bytes).fill(77)));
    old.forEach((tensor) => tensor.dispose());
  };
  // A wrap in another context knows nothing of the failure, so it sees the bytes.
  const witness = await open({ device: gpu.device });
  for (const [source, code] of [
    [mistaken, 'shader'],
    [destroyed, 'gpu'],
  ]) {
    for (const [name, make] of Object.entries({
      copy: () => source.copy(),
      batch: () => gpu.batch(() => source.copy()),
      concat: () => gpu.concat([source, x]),
      pad: () =>
        source.pad([
          [4, 4],
          [0, 0],
        ]),
      take: () => source.take([0, 1, 2, 3, 4, 5, 6, 7], 0),
      derived: () => source.copy().permute().copy(),
    })) {
      leaveOldData();
      const result = make();
      ok(
        !(await witness.wrap(result.buffer, { dtype: 'uint8' }).read()).includes(77),
        `no old data in ${name} (${code})`,
      );
      await rejects(result.read(), code);
    }
    for (const picture of [() => source.cast('uint8'), () => source.copy().view('uint8')]) {
      const canvas = new OffscreenCanvas(1, 1);
      gpu.draw(gpu.constant(77, { shape: picture().shape, dtype: 'uint8' }), new OffscreenCanvas(1, 1));
      leaveOldData();
      gpu.draw(picture(), canvas);
      ok(!(await pixelsOf(canvas)).includes(77), `no old data on a canvas (${code})`);
    }
    leaveOldData();
    ok(
      !(await witness.fromTexture(gpu.toTexture(source)).view('uint8').read()).includes(77),
      'no old data in a texture',
    );
  }
}

export async function aReadThatRunsOutOfHostMemoryHarmsNothingElse(gpu) {
  const x = iota(gpu, [3]);
  const exhausted = () => {
    throw new RangeError('simulated');
  };
  for (const [method, failing] of [
    ['mapAsync', async () => exhausted()],
    ['getMappedRange', exhausted],
  ]) {
    const original = GPUBuffer.prototype[method];
    GPUBuffer.prototype[method] = () => ((GPUBuffer.prototype[method] = original), failing());
    await rejects(x.read(), 'out-of-memory');
    equal(
      [await x.read(), await x.flip().read()],
      [
        [0, 1, 2],
        [2, 1, 0],
      ],
      method,
    );
    await gpu.synchronize();
  }
}

export async function aCompileThatRunsOutOfMemorySaysSo(gpu) {
  const { device } = gpu;
  await gpu.compiled();
  const { pushErrorScope, popErrorScope, createComputePipeline } = device;
  const scopes = [];
  Object.assign(device, {
    pushErrorScope: (filter) => (scopes.push({ filter }), pushErrorScope.call(device, filter)),
    popErrorScope() {
      const { error } = scopes.pop();
      return popErrorScope.call(device).then((real) => error ?? real);
    },
    createComputePipeline(descriptor) {
      const scope = scopes.findLast(({ filter }) => filter === 'out-of-memory');
      if (scope) scope.error = new GPUOutOfMemoryError('simulated');
      return createComputePipeline.call(device, descriptor);
    },
  });
  const kernel = gpu.kernel({ outputs: { o: 'int32' }, body: 'o = 1;' });
  await rejects(kernel.compile(), 'out-of-memory');
  delete device.createComputePipeline;
  equal(await iota(gpu, [2]).flip().read(), [1, 0]);
}
