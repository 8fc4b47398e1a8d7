// Tens of thousands of things at once take a fixed amount of work each.

import { equal, iota, ok, open, spy, wasmBytes, watchBuffers } from './support.js';

const MANY = 40_000;
const times = (length, make) => Array.from({ length }, (_, k) => make(k));

export async function everyLiveTensorIsFreedOnce() {
  const gpu = await open({ cacheBytes: 0 });
  const [kept, buffers] = [iota(gpu, [2]), watchBuffers(gpu.device)];
  const tensors = times(MANY, () => gpu.zeros([4]));
  await gpu.synchronize();
  equal([buffers.live.size >= MANY, gpu.memory().liveBytes], [true, 16 * MANY + 16]);
  tensors.forEach((tensor) => tensor.dispose());
  equal([await kept.read(), gpu.memory().liveBytes, Object.hasOwn(gpu.device, 'destroy')], [[0, 1], 16, false]);
  ok(buffers.live.size <= 2, `few buffers, not ${buffers.live.size},`);
  gpu.device.destroy();
}

export async function liveWrapsAskNothingOfTheDevice(gpu) {
  const buffers = times(MANY, () => gpu.device.createBuffer({ size: 16, usage: GPUBufferUsage.STORAGE }));
  await gpu.compiled();
  const [made, submits] = [spy(gpu.device, 'createBuffer'), spy(gpu.device.queue, 'submit')];
  const sizes = times(4, () => {
    buffers.map((buffer) => gpu.wrap(buffer)).forEach((wrap) => wrap.dispose());
    return wasmBytes();
  });
  equal([made.length, submits.length, sizes[3], gpu.memory().liveBytes], [0, 0, sizes[1], 0]);
  equal(await gpu.wrap(buffers[0]).write([1, 2, 3, 4]).read(), [1, 2, 3, 4]);
}

export async function wrapsOfALargeBufferTakeNoHostMemory(gpu) {
  const buffer = gpu.device.createBuffer({ size: 2 ** 22, usage: GPUBufferUsage.STORAGE });
  const [original, sizes] = [ArrayBuffer, []];
  globalThis.ArrayBuffer = new Proxy(original, { construct: (_, [size]) => (sizes.push(size), new original(size)) });
  const wraps = times(100, () => gpu.wrap(buffer));
  await gpu.synchronize().finally(() => (globalThis.ArrayBuffer = original));
  equal([wraps.length, sizes], [100, []]);
}

export async function eachPendingReadTakesOneMappingAndFewSubmits(gpu) {
  const length = 4000;
  const x = iota(gpu, [length]);
  await gpu.synchronize();
  const [submits, timers] = [spy(gpu.device.queue, 'submit'), spy(globalThis, 'setTimeout')];
  const { mapAsync } = GPUBuffer.prototype;
  let mappings = 0;
  GPUBuffer.prototype.mapAsync = function (...args) {
    mappings++;
    return mapAsync.apply(this, args);
  };
  const reads = times(length, (k) => x.slice(k).read());
  const submitted = submits.length;
  const results = await Promise.all(reads).finally(() => (GPUBuffer.prototype.mapAsync = mapAsync));
  equal(
    results.map(([value]) => value),
    times(length, (k) => k),
  );
  ok(mappings <= length && submitted <= length, `${mappings} mappings and ${submitted} submits for ${length} reads`);
  ok(timers.length < length, `fewer timers than reads, not ${timers.length},`);
}

export async function aScopeLooksAtEachMemberOnceAndNotInsideTypedArrays(gpu) {
  let looks = 0;
  const counted = { enumerable: true, get: () => ++looks };
  const typed = Object.defineProperty(new Float32Array(2 ** 24), 'probe', counted);
  const shared = Object.defineProperty({}, 'probe', counted);
  gpu.scope(() => [shared]);
  equal(looks, 0, 'with nothing to free, the looks');
  const result = gpu.scope(() => {
    iota(gpu, [400]);
    return { typed, members: Array(MANY).fill(shared), mixed: [...Array(MANY).fill(1), iota(gpu, [2])] };
  });
  equal([looks, await result.mixed.at(-1).read(), gpu.memory().liveBytes], [1, [0, 1], 16]);
}
