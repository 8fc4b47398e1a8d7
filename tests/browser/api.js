// The JavaScript layer: host data, facts, ownership and submission.

import { DTYPES, init, isSupported, Tensor } from 'restride';
import * as reference from 'restride/reference';
import { defaultDevice, each, equal, iota, ok, open, rejects, seeded, spy, throws } from './support.js';

const bytesOf = (array) => new Uint8Array(array.buffer);

export async function everyDTypeKeepsEveryBit(gpu) {
  const draw = seeded(1);
  const arrays =
    'Uint8 Int8 Uint8 Int16 Uint16 Float16 Uint16 Int32 Uint32 Float32 BigInt64 BigUint64 Float64 Float32 Float64'.split(
      ' ',
    );
  for (const [k, dtype] of DTYPES.entries()) {
    const data = await gpu.zeros([3, 5, 7], dtype).read();
    equal(data.constructor.name, `${arrays[k]}Array`);
    bytesOf(data).forEach((_, i, bytes) => (bytes[i] = draw(256)));
    const layout = { shape: [3, 5, 7], dtype };
    equal(
      bytesOf(await gpu.from(data, layout).permute(2, 0, 1).read()),
      bytesOf(await reference.permute(data, { ...layout, axes: [2, 0, 1] })),
      dtype,
    );
  }
}

export async function namedFormsEqualTheReference(gpu) {
  const filled = (length, from) => Int16Array.from({ length }, (_, i) => from + i);
  const [large, small, options] = [
    filled(2 * 3 * 5 * 7, 0),
    filled(3 * 2 * 2 * 2, 1000),
    { shape: [2, 3, 5, 7], stride: [2, 3] },
  ];
  const [onGpu, out] = [gpu.from(large, { shape: options.shape }), gpu.from(small, { shape: [3, 2, 2, 2] })];
  equal(await gpu.nchwToCnhw(onGpu, { stride: [2, 3] }).read(), await reference.nchwToCnhw(small, large, options));
  ok(gpu.cnhwToNchw(out, { stride: [2, 3], out: onGpu }) === onGpu);
  equal(await onGpu.read(), await reference.cnhwToNchw(large, small, options));

  const sizes = { m: 2, n: 3, lda: 4, ldb: 5, batch: 2 };
  equal(
    await gpu.transposeBatched(gpu.from(large), gpu.from(small), sizes).read(),
    await reference.transposeBatched(large, small, sizes),
  );
  const [shape, from, to] = [[2, 3], { strides: [-7, 2], offset: 11 }, { strides: [1, 4], offset: 5 }];
  const dst = gpu.from(small);
  dst.asStrided({ shape, ...to }).set(gpu.from(large, { shape, ...from }));
  equal(await dst.read(), await reference.copyTensor(small, large, { shape, from, to }));
  await rejects(reference.permute(large, { shape: [210], axes: [1] }), 'invalid-argument', '[1]');
}

export async function factsCountElements(gpu) {
  const base = iota(gpu, [2, 3, 4]);
  const view = base.slice(1, '::-1', { start: 1, step: 2 });
  equal([view.shape, view.strides, view.offset, view.size, view.dtype], [[3, 2], [-4, 2], 21, 6, 'int32']);
  ok(
    view instanceof Tensor &&
      view.base === base &&
      base.base === base &&
      view.buffer === base.buffer &&
      !(view.add(1) instanceof Tensor),
  );
  equal(
    [base.slice(0, 0, 0).shape, base.slice(0, 0, 0).strides, base.view('uint8').strides, base.view('int64').shape],
    [[], [], [48, 16, 1], [2, 3, 2]],
  );
  equal(
    [base.reshape(-1, 2).shape, base.unsqueeze(-1).squeeze().shape, base.permute([2, 0, 1]).shape],
    [
      [12, 2],
      [2, 3, 4],
      [4, 2, 3],
    ],
  );
  throws(() => view.view('uint8'), 'invalid-argument', 'copy()');
  throws(() => base.permute().reshape([24]), 'invalid-argument', 'copy()');
  throws(() => base.asStrided({ shape: [25] }), 'out-of-bounds', '24');
  throws(() => base.slice(2), 'out-of-bounds', 'index 2');
  throws(() => base.slice('1:2:3:4'), 'invalid-argument', '1:2:3:4');
  throws(() => base.set(base.cast('uint32')), 'dtype-mismatch', 'uint32');
  throws(() => base.set(view), 'invalid-dimensions', '[3, 2]', '[2, 3, 4]');
  throws(() => base.slice(':1').broadcastTo([2, 3, 4]).set(base), 'invalid-argument', 'overlaps');
}

export async function hostDataIsConvertedOrRefusedAndNeverReinterpreted(gpu) {
  equal(await gpu.from([[true, 2n]], { dtype: 'int64' }).read(), [1n, 2n]);
  equal(await gpu.from([1.5, -2], { dtype: 'bfloat16' }).read(), [0x3fc0, 0xc000]);
  equal(await gpu.from(Uint16Array.of(0x3c00), { dtype: 'float16' }).read(), [1]);
  equal(await gpu.from(Uint8Array.of(1, 0, 2, 0).buffer, { dtype: 'uint16' }).read(), [1, 2]);
  equal(await gpu.constant([1, 2], { shape: [2], dtype: 'complex128' }).read(), [1, 2, 1, 2]);
  equal(
    [gpu.from(3).shape, gpu.from([[1, 2]], { dtype: 'complex64' }).shape, gpu.from(new Uint8ClampedArray(2)).dtype],
    [[], [1], 'uint8'],
  );
  equal([gpu.zeros(Int32Array.of(2, 3)).shape, gpu.zeros(BigInt64Array.of(2n)).shape], [[2, 3], [2]]);
  for (const buffer of [
    new SharedArrayBuffer(8),
    new ArrayBuffer(8, { maxByteLength: 16 }),
    new SharedArrayBuffer(8, { maxByteLength: 16 }),
  ]) {
    new Uint8Array(buffer).set([1, 2, 3, 4, 5, 6, 7, 8]);
    equal(await gpu.from(new Uint8Array(buffer).subarray(1, 6)).read(), [2, 3, 4, 5, 6]);
  }
  const detached = new Float32Array(4);
  detached.buffer.transfer();
  throws(() => gpu.from(detached), 'invalid-argument', 'detached');
  throws(() => gpu.from(new Int32Array(2), { dtype: 'float32' }), 'dtype-mismatch', 'Int32Array');
  throws(() => gpu.from([[1, 2], [3]]), 'invalid-dimensions', '[3]');
  throws(() => gpu.from([1.5], { dtype: 'int8' }), 'dtype-mismatch', '1.5');
  throws(() => gpu.from(['1']), 'invalid-argument', "'1'");
  throws(() => gpu.from([1, 2, 3], { shape: [2] }), 'invalid-dimensions', '3', '[2]');
  throws(() => gpu.from([1], { shap: [1] }), 'invalid-argument', 'shap');
}

export async function writeTakesAHostLayoutAndReadFillsAnArray(gpu) {
  const x = gpu.zeros([2, 3], 'uint8');
  x.slice(':', '1:').write(Uint8Array.of(9, 1, 2, 3, 4), { strides: [1, 2], offset: 1 });
  const out = new Uint8Array(8).subarray(1, 7);
  ok((await x.read({ out })) === out);
  equal(new Uint8Array(out.buffer), [0, 0, 1, 3, 0, 2, 4, 0]);
  await rejects(x.read({ out: new Uint8Array(5) }), 'invalid-dimensions', '5', '6');
  throws(
    () =>
      x.write([
        [1, 2],
        [3, 4],
        [5, 6],
      ]),
    'invalid-dimensions',
    '[3, 2]',
  );
  throws(() => x.write(new Uint8Array(6), { strides: [4, 1] }), 'out-of-bounds', '6');
}

export async function theOwnerFreesAndAViewDoesNot(gpu) {
  const x = iota(gpu, [4]);
  const [view, lazy] = [x.flip(0), x.add(1)];
  [view, lazy].forEach((source) => source.dispose());
  equal(await lazy.read(), [1, 2, 3, 4]);
  x[Symbol.dispose]();
  x.dispose();
  const next = iota(gpu, [4]);
  x.dispose();
  for (const use of [() => view.copy(), () => lazy.flip(0), () => x.buffer, () => next.set(x)]) throws(use, 'disposed');
  await rejects(x.read(), 'disposed');
  equal(await next.read(), [0, 1, 2, 3]);
}

export async function aScopeKeepsWhatItsResultRefersTo(gpu) {
  const made = [];
  const make = () => made[made.push(iota(gpu, [4])) - 1];
  const result = gpu.scope(() => {
    make();
    return { deep: [new Map([[0, gpu.scope(make).flip(0).add(make())]])], buffer: make().buffer };
  });
  equal(
    [await result.deep[0].get(0).read(), await made[3].read(), gpu.memory().liveBytes],
    [[3, 3, 3, 3], [0, 1, 2, 3], 48],
  );
  await rejects(made[0].read(), 'disposed');
  for (const call of ['scope', 'batch']) {
    throws(() => gpu[call](async () => make()), 'invalid-argument', 'async');
    throws(() => gpu[call](() => Promise.resolve()), 'invalid-argument', 'Promise');
  }
  throws(() => gpu.scope(() => make().permute(5)), 'invalid-argument');
  equal(gpu.memory().liveBytes, 48);
}

export async function aNewTensorShowsNoOldData(gpu) {
  const dirty = () => gpu.from(new Uint8Array(1280).fill(7)).dispose();
  dirty();
  ok((await gpu.empty([1025], 'uint8').read()).every((byte) => byte === 0));
  dirty();
  const { buffer } = gpu.constant(1, { shape: [1025], dtype: 'uint8' }).copy();
  equal([buffer.size, (await gpu.wrap(buffer, { dtype: 'uint8' }).read()).reduce((a, b) => a + b)], [1280, 1025]);
}

export async function workIsSubmittedTogetherUnlessItIsShared(gpu) {
  const [a, b] = [iota(gpu, [8]), iota(gpu, [8])];
  await gpu.synchronize();
  await new Promise((resolve) => setTimeout(resolve, 50));
  const submits = spy(gpu.device.queue, 'submit');
  for (let i = 0; i < 10; i++) a.set(b);
  equal(submits.length, 0);
  await new Promise((resolve) => setTimeout(resolve));
  equal(submits.length, 1);
  ok(a.buffer.size >= 32);
  a.set(b);
  equal(submits.length, 2);
  throws(() => gpu.batch(() => (a.set(b).set(b), equal(submits.length, 2), a.flip(3))), 'invalid-argument');
  equal(submits.length, 3);
  a.set(b);
  equal(submits.length, 4);
}

export async function whatIsBorrowedIsLeftAsItWas() {
  const [device, ownGpu] = [await defaultDevice(), navigator.gpu];
  const buffer = device.createBuffer({ size: 16, usage: GPUBufferUsage.STORAGE });
  const first = await init({ device });
  first.wrap(buffer).write([1, 2, 3, 4]).dispose();
  throws(() => first.wrap(buffer, { shape: [5] }), 'out-of-bounds');
  ok(
    first.device === device &&
      navigator.gpu === ownGpu &&
      !Object.hasOwn(navigator, 'gpu') &&
      !Object.hasOwn(device, 'createBuffer'),
  );
  first.dispose();
  throws(() => first.zeros([1]), 'disposed');
  const second = await init({ device });
  equal(await second.wrap(buffer).read(), [1, 2, 3, 4]);
  ok(second.zeros([3], 'uint32', { usage: GPUBufferUsage.INDEX }).buffer.usage & GPUBufferUsage.INDEX);
  throws(() => second.zeros([3], 'uint32', { usage: GPUBufferUsage.MAP_READ }), 'invalid-argument', 'usage');
}

export async function aTensorStaysInItsContext(gpu) {
  const other = await open();
  throws(() => other.zeros([1]).set(gpu.zeros([1])), 'invalid-argument', 'context');
  throws(() => other.zeros([1]).add(gpu.zeros([1])), 'invalid-argument', 'context');
  ok(!other.constant(1).equals(gpu.constant(1)) && gpu.constant(1).equals(gpu.constant(1)));
}

export async function whatIsMissingIsNamed() {
  ok(isSupported());
  for (const [target, key, value, naming] of [
    [navigator, 'gpu', undefined, 'no WebGPU'],
    [globalThis, 'isSecureContext', false, 'secure context'],
  ]) {
    const own = Object.getOwnPropertyDescriptor(target, key);
    Object.defineProperty(target, key, { value, configurable: true });
    const [supported, opening] = [isSupported(), init()];
    if (own) Object.defineProperty(target, key, own);
    else delete target[key];
    equal(supported, false);
    await rejects(opening, 'unsupported', naming);
  }
}

export async function growingLengthsCompileFewPipelines() {
  for (const [column, dtype] of ['float32', 'float16', 'uint8'].entries()) {
    const gpu = await open();
    const [src, dst] = [gpu.empty([32_768_000], dtype), gpu.empty([32_768_000], dtype)];
    for (const [shapeOf, axes, most] of [
      [(length) => [length, 512], [1, 0], [3, 3, 3]],
      [(length) => [4096, length], [1, 0], [7, 6, 6]],
      [(length) => [32, length, 128], [0, 2, 1], [7, 5, 7]],
      [(length) => [32, length, 128], [1, 0, 2], [2, 2, 2]],
      [(length) => [length, 32768], [1, 0], [15, 20, 18]],
      [(length) => [512, 64, length], [1, 0, 2], [17, 30, 24]],
    ]) {
      const shaders = new Set();
      for (let length = 1; length <= 1000; length++) {
        const source = src.asStrided({ shape: shapeOf(length) }).permute(axes);
        for (const step of gpu.explain(dst.asStrided({ shape: source.shape }), source)) shaders.add(step.wgsl);
      }
      const what = `at most ${most[column]} pipelines for ${dtype} ${shapeOf('n')}, where there are ${shaders.size},`;
      ok(shaders.size <= most[column], what);
    }
    src.dispose();
    dst.dispose();
  }
}

export async function aScopeKeepsKeysMembersOfSourcesAndWhatIsWrapped(gpu) {
  const one = () => gpu.from([1]);
  const [keys, { mask }, wrapped] = gpu.scope(() => [
    new Map([[one(), 0]]),
    Object.assign(one(), { mask: one() }),
    gpu.wrap(one().buffer, { shape: [1] }),
  ]);
  equal(
    [await [...keys.keys()][0].read(), await mask.read(), await wrapped.read(), gpu.memory().liveBytes],
    [[1], [1], [1], 64],
  );
}

export async function takeWithoutAnAxisCountsInRowMajorOrder(gpu) {
  equal(await iota(gpu, [2, 3]).permute().take([1, -1]).read(), [3, 5]);
}

export async function fromUploadsOnlyWhatItReaches(gpu) {
  // The length is not whole elements, as a file's may not be.
  const file = new ArrayBuffer(40_000_003);
  new Float32Array(file, 0, 10_000).forEach((_, i, items) => (items[i] = i));
  const writes = spy(gpu.device.queue, 'writeBuffer');
  for (const [layout, expected] of [
    [{ shape: [64], offset: 5000 }, (i) => 5000 + i],
    [{ shape: [64], offset: 0 }, (i) => i],
    [{ shape: [64], strides: [-2], offset: 5000 }, (i) => 5000 - 2 * i],
    [{ shape: [8, 8], strides: [1, 8] }, (i) => 8 * (i % 8) + (i >> 3)],
    [{ shape: [0], offset: 5000 }, () => 0],
  ]) {
    for (const data of [file, new DataView(file), new Float32Array(file, 0, 10_000_000)]) {
      const x = gpu.from(data, layout);
      ok(gpu.memory().liveBytes <= 512, `a small buffer, not ${gpu.memory().liveBytes} bytes,`);
      each(await x.read(), x.size, expected);
      x.dispose();
    }
  }
  each(await gpu.zeros([64]).write(file, { offset: 5000 }).read(), 64, (i) => 5000 + i);
  ok(writes.length && writes.every(([, , data, , bytes = data.byteLength]) => bytes < 2 ** 16), 'small uploads');
  equal(await gpu.from(Uint8Array.of(1, 2, 3, 4, 5, 6, 7), { shape: [3], offset: 3 }).read(), [4, 5, 6]);
  throws(() => gpu.from(file, { shape: [2], offset: 9_999_999 }), 'out-of-bounds');
}

export async function aScopeKeepsAProgramAndItsInputs(gpu) {
  const program = gpu.scope(() => {
    const [input] = [iota(gpu, [4]), iota(gpu, [400])];
    return gpu.record(() => input.flip().copy());
  });
  program.run();
  equal([await program.result.read(), gpu.memory().liveBytes], [[3, 2, 1, 0], 32]);
}

export async function aScopeKeepsAProgramWhoseResultItReturns(gpu) {
  const result = gpu.scope(() => {
    const program = gpu.record(() => iota(gpu, [4]));
    program.run();
    return program.result.flip();
  });
  equal(await result.read(), [3, 2, 1, 0]);
}

export async function aScopeKeepsTheNamedMembersOfCollections(gpu) {
  for (const collection of [[1], new Map(), new Set()]) {
    const { extra } = gpu.scope(() => Object.assign(collection, { extra: iota(gpu, [2]) }));
    equal(await extra.read(), [0, 1]);
  }
}

export async function anInitThatFailsDestroysOnlyItsOwnDevice() {
  const [borrowed, own] = [await defaultDevice(), await defaultDevice()];
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async () => ((GPUAdapter.prototype.requestDevice = requestDevice), own);
  await rejects(init({ kernels: 'fast' }), 'invalid-argument', 'fast');
  await rejects(init({ device: borrowed, kernels: 'fast' }), 'invalid-argument', 'fast');
  equal((await own.lost).reason, 'destroyed');
  equal(await iota(await init({ device: borrowed }), [2]).read(), [0, 1]);
}
