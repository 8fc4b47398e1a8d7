// Kinds of fault that other GPU libraries have had, each with a small input that shows it.

import { init } from 'restride';
import { defaultDevice, each, equal, iota, ok, open, rejects, throws, wasmBytes } from './support.js';

export async function aGridPast65535Workgroups(gpu) {
  each(
    await iota(gpu, [65536, 2, 2], 'float32').permute(0, 2, 1).read(),
    2 ** 18,
    (i) => (i & ~3) + [0, 2, 1, 3][i & 3],
  );
  // A plain copy moves 4,096 bytes a workgroup. This is one vector more, and then one element.
  const length = 65535 * 1024 + 4;
  const roomy = await init({ kernels: 'tuned' });
  const source = iota(roomy, [length]);
  const copy = source.copy();
  const steps = roomy.explain(copy, source);
  ok(steps.reduce((sum, { grid }) => sum + grid[0] * grid[1], 0) > 65535, 'a large grid');
  each(await copy.slice('-5000:').read(), 5000, (i) => length - 5000 + i);
  each(await copy.slice('::1021').read(), Math.ceil(length / 1021), (i) => 1021 * i);
  each(await source.slice(':-3').copy().slice('-5000:').read(), 5000, (i) => length - 5003 + i);
  roomy.dispose();
}

export async function aLostTail(gpu) {
  equal((await iota(gpu, [27, 31, 31]).permute(1, 2, 0).read()).at(-1), 25946);
}

export async function aPermutationAppliedBackwards(gpu) {
  equal((await iota(gpu, [1, 2, 3, 4]).permute(0, 2, 3, 1).read()).slice(0, 4), [0, 12, 1, 13]);
}

export async function aFastPathThatIgnoresTheDestinationsStrides(gpu) {
  const dst = iota(gpu, [4, 8]);
  dst.slice(':', '2:3').set(gpu.from([-1, -2, -3, -4], { shape: [4, 1], dtype: 'int32' }));
  each(await dst.read(), 32, (i) => (i % 8 === 2 ? -1 - (i >> 3) : i));
}

export async function aCopySizedFromTheBuffer(gpu) {
  const dst = gpu.zeros([6], 'int32');
  dst.slice('1:3').set(iota(gpu, [6]).slice('1:3'));
  equal(await dst.read(), [0, 1, 2, 0, 0, 0]);
}

export async function aBroadcastTakenForContiguous(gpu) {
  each(await iota(gpu, [1, 3]).broadcastTo([4, 3]).read(), 12, (i) => i % 3);
}

export async function highLowAndEmptyRanks(gpu) {
  for (const rank of [8, 12, 17]) {
    const reversed = (i) => parseInt([...i.toString(2).padStart(rank, '0')].reverse().join(''), 2);
    each(await iota(gpu, Array(rank).fill(2)).permute().read(), 2 ** rank, reversed);
  }
  equal(await gpu.from(7).copy().read(), [7]);
  const empty = gpu.zeros([1, 0, 4, 8]).permute(3, 1, 0, 2).copy();
  equal([empty.shape, await empty.read(), gpu.explain(empty, empty)], [[8, 0, 1, 4], [], []]);
  await gpu.synchronize();
}

export async function aBadPermutation(gpu) {
  throws(() => gpu.zeros([2, 3, 4]).permute(1, 0), 'invalid-argument', '[1, 0]', '[2, 3, 4]');
  throws(() => gpu.zeros([2, 3, 4]).permute(0, 0, 1), 'invalid-argument', '[0, 0, 1]', '[2, 3, 4]');
}

export async function aNegativeStep(gpu) {
  equal(await iota(gpu, [5]).slice('::-1').read(), [4, 3, 2, 1, 0]);
}

export async function tooManyBindings(gpu) {
  const parts = Array.from({ length: 40 }, (_, k) => gpu.from([2 * k, 2 * k + 1]));
  each(await gpu.concat(parts, 0).read(), 80, (i) => i);
  const inputs = Object.fromEntries(parts.slice(0, 10).map((part, k) => [`x${k}`, part]));
  equal(await gpu.transform(inputs, Object.keys(inputs).join(' + '), 'float32').read(), [90, 100]);
}

export async function oneBufferOnBothSides(gpu) {
  const [x, square] = [iota(gpu, [5]), iota(gpu, [300, 300])];
  x.slice('1:').set(x.slice(':-1'));
  equal(await gpu.concat([x, x], 0).read(), [0, 0, 1, 2, 3, 0, 0, 1, 2, 3]);
  each(await square.set(square.permute(1, 0)).read(), 90_000, (i) => (i % 300) * 300 + Math.floor(i / 300));
}

export async function sizesOffTheWordGrid(gpu) {
  equal(await gpu.from(Uint16Array.of(1, 2, 3)).read(), [1, 2, 3]);
  const bytes = iota(gpu, [8], 'uint8');
  equal(await bytes.slice('1:6').read(), [1, 2, 3, 4, 5]);
  bytes.slice(':3').write([9, 9, 9]);
  equal(await bytes.read(), [9, 9, 9, 3, 4, 5, 6, 7]);
}

export async function aByteStoreThatKeepsOldBits(gpu) {
  const x = gpu.from(Int8Array.of(1, 1, 1, 1));
  x.slice('1:3').set(gpu.from(Int8Array.of(-1, 2)));
  equal(await x.read(), [1, -1, 2, 1]);
}

export async function longIntegersCutShort(gpu) {
  const values = [2n ** 40n + 1n, -(2n ** 63n), -1n];
  equal(await gpu.from(values, { dtype: 'int64' }).flip(0).read(), values.toReversed());
}

export async function integersMovedAsFloats(gpu) {
  equal(
    await gpu
      .from(Int32Array.of(0, 2 ** 24 + 1, 2, 3), { shape: [2, 2] })
      .permute(1, 0)
      .read(),
    [0, 2, 2 ** 24 + 1, 3],
  );
  const bits = Uint32Array.of(0x00000032, 0x7fa00001, 0x80000000);
  equal(new Uint32Array((await gpu.from(bits.buffer).flip(0).read()).buffer), bits.toReversed());
}

export async function pastOneBinding(gpu) {
  const [rows, columns] = [4000, 8448];
  const x = iota(gpu, [rows, columns]).view('float32').permute(1, 0);
  const y = x.copy();
  ok(gpu.explain(y, x).length > 1, 'a split');
  each(await y.view('int32').read(), 33_792_000, (i) => (i % rows) * columns + Math.floor(i / rows));
}

export async function anElementCountThatOverflows(gpu) {
  throws(() => gpu.zeros([5, 24, 4903, 5078]), 'limit-exceeded', '268435456');
  throws(() => gpu.zeros([65536, 65536, 2]), 'limit-exceeded', '4294967295');
  await rejects(gpu.constant(0, { shape: [2 ** 30] }).read(), 'limit-exceeded', '268435456');
}

export async function aCachedPipelineThatKeepsAnOldShape(gpu) {
  for (const [rows, columns] of [
    [4, 6],
    [6, 4],
    [2048, 1024],
    [4, 6],
  ]) {
    each(
      await iota(gpu, [rows, columns]).permute(1, 0).read(),
      rows * columns,
      (i) => (i % rows) * columns + Math.floor(i / rows),
    );
  }
}

export async function rowPaddingThatLeaks(gpu) {
  const texture = gpu.device.createTexture({
    size: [100, 100],
    format: 'rgba8unorm',
    usage: GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST,
  });
  gpu.device.queue.writeTexture(
    { texture },
    new Uint8Array(40_000).map((_, i) => i % 251),
    { bytesPerRow: 400 },
    [100, 100],
  );
  each(await gpu.fromTexture(texture).read(), 40_000, (i) => i % 251);
}

export async function aBufferOfAnotherDevice(gpu) {
  const foreign = gpu.wrap(
    (await defaultDevice()).createBuffer({ size: 16, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC }),
  );
  await rejects(foreign.copy().read(), 'gpu');
  await rejects(foreign.read(), 'gpu');
}

export async function aLostDevice() {
  const gpu = await init();
  const x = gpu.zeros([4]);
  gpu.device.destroy();
  await Promise.all([x.read(), x.flip(0).read(), gpu.synchronize()].map((pending) => rejects(pending, 'device-lost')));
  throws(() => gpu.zeros([1]), 'device-lost');
  equal(await (await init()).from([1, 2]).flip(0).read(), [2, 1]);
}

export async function freedWhileQueued(gpu) {
  const source = iota(gpu, [100]);
  const copy = source.flip(0).copy();
  source.dispose();
  const reused = gpu.from(new Int32Array(100).fill(-1));
  each(await copy.read(), 100, (i) => 99 - i);
  each(await reused.read(), 100, () => -1);
}

export async function aPoolThatGrowsWithoutBound() {
  const gpu = await open({ cacheBytes: 2 ** 20 });
  for (let round = 1; round <= 10_000; round++) {
    gpu.empty([29 * round], 'uint8').dispose();
    ok(gpu.memory().cachedBytes <= 2 ** 20 && gpu.memory().liveBytes === 0);
  }
  ok(gpu.memory().cachedBytes > 0);
}

export async function aResultThatAliasesWasmMemory(gpu) {
  const [result, before] = [await iota(gpu, [4]).read(), wasmBytes()];
  gpu.transform({ x: gpu.constant(1) }, `x${' '.repeat(before / 8)}`);
  ok(wasmBytes() > before, 'growth');
  equal(result, [0, 1, 2, 3]);
}

export async function vectorsOfThreeInStorage(gpu) {
  const rows = iota(gpu, [200, 160, 3], 'float32').permute(1, 0, 2);
  const copy = rows.copy();
  ok(gpu.explain(copy, rows).every((step) => !/array<vec3/.test(step.wgsl)));
  each(await copy.read(), 96_000, (i) => (Math.floor(i / 3) % 200) * 480 + Math.floor(i / 600) * 3 + (i % 3));
}
