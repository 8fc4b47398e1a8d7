// Nothing grows in a long run.

import { equal, iota, ok, wasmBytes } from './support.js';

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
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  equal(gpu.memory().liveBytes, 256);
  for (let i = 0; i < 12; i++) gpu.zeros([64]);
  equal([(await view.read())[0], (await gpu.wrap(buffer, { dtype: 'int32' }).read())[63]], [63, 63]);
}
