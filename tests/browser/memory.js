// Nothing grows in a long run.

import { equal, iota, nextTask, ok, open, spy, wasmBytes, watchBuffers } from './support.js';

export async function aHundredThousandFrames(gpu) {
  const [input, sum] = [iota(gpu, [4, 4]), gpu.zeros([4, 4], 'int32')];
  const usage = () => ({ ...gpu.memory(), wasm: wasmBytes() });
  let early;
  for (let frame = 1; frame <= 100_000; frame++) {
    const turned = input.permute(1, 0).add(1).copy();
    if (frame % 100 === 0) sum.set(sum.add(turned));
    turned.dispose();
    if (frame % 250 === 0) await gpu.synchronize();
    if (frame === 1000) early = usage();
  }
  equal(usage(), early);
  equal((await sum.read()).slice(0, 2), [1000, 5000]);
}

export async function viewsInALoopThatNeverYields(gpu) {
  const x = iota(gpu, [4, 5, 6]);
  const before = wasmBytes();
  for (let i = 0; i < 200_000; i++)
    x.permute(2, 0, 1)
      .slice(i % 6)
      .add(i);
  equal(wasmBytes(), before);
}

export async function anUnreachableBufferIsReclaimedUnlessItWasShared(gpu) {
  const view = iota(gpu, [64]).flip(0);
  const { buffer } = iota(gpu, [64]);
  for (let i = 0; i < 10; i++) iota(gpu, [64]);
  for (let round = 0; round < 600 && gpu.memory().liveBytes > 256; round++) {
    // Firefox has no call for this, but collects under pressure.
    if (globalThis.gc) globalThis.gc();
    else ok(Array.from({ length: 8 }, () => new ArrayBuffer(2 ** 24)).length);
    await nextTask(20);
  }
  equal(gpu.memory().liveBytes, 256);
  for (let i = 0; i < 12; i++) gpu.zeros([64]);
  equal([(await view.read())[0], (await gpu.wrap(buffer, { dtype: 'int32' }).read())[63]], [63, 63]);
}

/** The collector alone frees what each frame makes. */
async function staysSmall(gpu, frames, frame) {
  const buffers = watchBuffers(gpu.device);
  for (let i = 0; i < frames; i++) {
    frame();
    await Promise.all([gpu.synchronize(), nextTask(16)]);
  }
  ok(buffers.peakBytes < 300 * 2 ** 20, `a peak below 300 MiB, where it is ${buffers.peakBytes / 2 ** 20},`);
}

export const aLoopThatDropsATensorEachFrame = (gpu) => staysSmall(gpu, 600, () => gpu.zeros([2 ** 20]));

export function aLoopThatDisposesOnlyAView(gpu) {
  const image = new ImageData(4, 4);
  return staysSmall(gpu, 120, () =>
    gpu.fromImage(image, { width: 512, height: 512, channels: 'rgba', resize: 'nearest' }).slice(0).dispose(),
  );
}

export async function evictedPipelinesAreNotKeptByPlans() {
  const gpu = await open({ kernels: 'tuned' });
  const [x, out] = [iota(gpu, [1]), gpu.empty([1], 'int32')];
  const run = (k) => out.set(gpu.transform({ x }, `x + ${k}`));
  for (let k = 0; k < 260; k++) run(k);
  equal([await out.read(), gpu.memory().pipelines], [[259], 256]);
  const compiles = spy(gpu.device, 'createComputePipeline');
  equal([await run(258).read(), compiles.length], [[258], 0]);
  equal([await run(0).read(), compiles.length, gpu.memory().pipelines], [[0], 1, 256]);
  gpu.device.destroy();
}
