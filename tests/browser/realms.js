// Objects from another frame, and hosts that differ from this page.

import { equal, inWorker, iota, open, pixelsOf, rejects } from './support.js';

async function frame() {
  const element = Object.assign(document.createElement('iframe'), { src: 'index.html' });
  await new Promise((resolve) => document.body.append(Object.assign(element, { onload: resolve })));
  return element.contentWindow;
}

export async function aDeviceFromAnIframeWorksAndReportsItsErrors() {
  const device = await (await (await frame()).navigator.gpu.requestAdapter()).requestDevice();
  const gpu = await open({ device });
  const x = iota(gpu, [2, 2]);
  equal(await x.permute().read(), [0, 2, 1, 3]);

  const mistaken = gpu.transform({ x }, 'nope');
  await rejects(mistaken.read(), 'shader', 'nope');
  await rejects(gpu.kernel({ outputs: { o: 'int32' }, body: 'o = nope;' }).compile(), 'shader', 'line 1');
  const bad = gpu.wrap(device.createBuffer({ size: 16, usage: GPUBufferUsage.STORAGE }));
  bad.buffer.destroy();
  await rejects(bad.copy().read(), 'gpu');
  await rejects(x.take(x.add(9)).read(), 'out-of-bounds');
  await rejects(gpu.synchronize(), 'shader');

  for (let i = 0; i < 10; i++) x.add(1).copy();
  await gpu.compiled();
  equal(await gpu.fromTexture(gpu.toTexture(x.add(1))).read(), [1, 2, 3, 4]);
  const canvas = new OffscreenCanvas(1, 1);
  gpu.draw(gpu.from([[1]]), canvas);
  equal(await pixelsOf(canvas), [255, 255, 255, 255]);
  device.destroy();
  await rejects(x.read(), 'device-lost');
}

export async function dataFromAnIframeIsAsGoodAsOurOwn(gpu) {
  const other = await frame();
  const x = gpu.from(other.Int16Array.of(1, 2), Object.assign(new other.Object(), { shape: other.Array.of(2, 1) }));
  equal([x.dtype, await x.read({ out: new other.Int16Array(2) })], ['int16', [1, 2]]);
  equal(await gpu.fromImage(new other.ImageData(1, 1)).read(), [0, 0, 0]);
  const kept = gpu.scope(() => new other.Map([[0, new other.Set([x.flip().copy()])]]));
  equal(await [...kept.get(0)][0].read(), [2, 1]);
}

export const usingWorksWhereTheSymbolIsMissing = () =>
  inWorker(
    async ({ equal, open, throws }) => {
      const gpu = await open();
      const [x, program] = [gpu.zeros([1]), gpu.record(() => gpu.zeros([1]))];
      // This is what a bundler makes of `using`.
      const leave = (value) => value[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
      [x, program].forEach(leave);
      equal([Symbol.dispose, gpu.memory().liveBytes, 'undefined' in x], [undefined, 0, false]);
      leave(gpu);
      throws(() => gpu.zeros([1]), 'disposed');
    },
    () => {
      const original = Symbol;
      const members = Object.getOwnPropertyDescriptors(original);
      delete members.dispose;
      globalThis.Symbol = Object.defineProperties((name) => original(name), members);
    },
  );

/** The wasm's own tasks trap after a panic, and nothing can catch that. */
const ignoreTraps = () => globalThis.addEventListener('error', (event) => event.preventDefault());

export const aPanicInACallRejectsAllThatIsPending = () =>
  inWorker(async ({ init, iota, open, rejects, throws }) => {
    const [gpu, other] = [await open(), await open()];
    const x = iota(gpu, [4]);
    const kernel = gpu.kernel({ outputs: { o: 'int32' }, body: 'o = 1;' });
    const pending = [x.read(), gpu.synchronize(), gpu.compiled(), kernel.compile(), iota(other, [4]).read()];
    // wgpu panics on this exception.
    gpu.device.createBuffer = () => {
      throw new TypeError('simulated');
    };
    throws(() => gpu.zeros([1000]), 'internal', 'reloaded');
    await Promise.all(pending.map((promise) => rejects(promise, 'internal')));
    for (const call of [() => x.flip(), () => other.zeros([1]), () => kernel.run({ o: x })]) throws(call, 'internal');
    await Promise.all([x.read(), init()].map((promise) => rejects(promise, 'internal')));
    // Cleaning up must not hide the first error behind another.
    [x, gpu, other].forEach((handle) => handle.dispose());
  }, ignoreTraps);

export const aPanicInTheBackgroundRejectsAllThatIsPending = () =>
  inWorker(async ({ iota, open, rejects, throws }) => {
    const gpu = await open();
    const x = iota(gpu, [4]);
    const pending = [x.read(), gpu.synchronize()];
    // This is submitted after the call has returned.
    x.add(1).copy();
    gpu.device.queue.writeBuffer = () => {
      throw new TypeError('simulated');
    };
    await Promise.all(pending.map((promise) => rejects(promise, 'internal')));
    throws(() => x.copy(), 'internal');
  }, ignoreTraps);
