// Assertions and contexts for the tests that run in a page.

import { init, RestrideError } from 'restride';

// For workers, which import this file alone.
export { init };

/** JSON writes NaN and the infinities as null, and -0 as 0. */
function spelt(item) {
  if (ArrayBuffer.isView(item)) return [...item];
  if (typeof item === 'bigint') return `<${item}n>`;
  if (Object.is(item, -0)) return '<-0>';
  return typeof item === 'number' && !Number.isFinite(item) ? `<${item}>` : item;
}

const text = (value) => JSON.stringify(value, (_, item) => spelt(item));

export function ok(condition, what = 'the condition') {
  if (!condition) throw new Error(`${what} does not hold`);
}

export function equal(got, expected, what = '') {
  if (text(got) !== text(expected))
    throw new Error(`${what} ${text(got)?.slice(0, 300)} is not ${text(expected)?.slice(0, 300)}`);
}

/** Compares a long array without building the expected one. */
export function each(got, length, expected, tolerance = 0) {
  equal(got.length, length, 'the length');
  for (let i = 0; i < length; i++) {
    if (!(Math.abs(got[i] - expected(i)) <= tolerance)) throw new Error(`item ${i} is ${got[i]}, not ${expected(i)}`);
  }
}

function expectError(error, code, naming) {
  ok(error instanceof RestrideError, `a RestrideError in place of ${error}`);
  equal(error.code, code, error.message);
  for (const part of naming) ok(error.message.includes(part), `'${part}' in '${error.message}'`);
}

export function throws(call, code, ...naming) {
  let error;
  try {
    call();
  } catch (thrown) {
    error = thrown;
  }
  expectError(error, code, naming);
}

export const rejects = async (promise, code, ...naming) =>
  expectError(
    await promise.then(
      () => 'success',
      (error) => error,
    ),
    code,
    naming,
  );

export const iota = (gpu, shape, dtype = 'int32') => gpu.counting(0, { shape, dtype }).copy();

/** A buffer that restride did not make. */
export function appBuffer({ device }, data = new Int32Array(4)) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const buffer = device.createBuffer({ size: data.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

export const defaultDevice = async () => (await navigator.gpu.requestAdapter()).requestDevice();

/** A context on a borrowed device with WebGPU's default limits, and the errors that it has reported. */
export async function open(options) {
  const errors = [];
  const gpu = await init({ device: await defaultDevice(), onError: (error) => errors.push(error), ...options });
  return Object.assign(gpu, { errors });
}

/** Runs a check on a context of each kind of kernel. */
export async function onBothTiers(check) {
  for (const kernels of ['general', 'tuned']) {
    const gpu = await open({ kernels });
    await check(gpu).finally(() => gpu.device.destroy());
  }
}

export const nextTask = (milliseconds = 0) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Runs a test, given this module, with a wasm of its own. `prepare` runs before restride loads. */
export async function inWorker(run, prepare = () => {}) {
  const code = `(${prepare})();
    import('${new URL('support.js', location)}').then(${run}).then(
      () => postMessage(''),
      (error) => postMessage(String(error)),
    );`;
  const worker = new Worker(URL.createObjectURL(new Blob([code], { type: 'text/javascript' })), { type: 'module' });
  const { data, message } = await new Promise((end) => Object.assign(worker, { onmessage: end, onerror: end }));
  worker.terminate();
  if (data !== '') throw new Error(data ?? message);
}

/** The buffers that a device has made and not destroyed, and the most bytes that they have held at once. */
export function watchBuffers(device) {
  const watch = { live: new Set(), bytes: 0, peakBytes: 0 };
  const { createBuffer } = device;
  device.createBuffer = (descriptor) => {
    const buffer = createBuffer.call(device, descriptor);
    watch.live.add(buffer);
    watch.peakBytes = Math.max(watch.peakBytes, (watch.bytes += buffer.size));
    buffer.destroy = () => {
      if (watch.live.delete(buffer)) watch.bytes -= buffer.size;
      GPUBuffer.prototype.destroy.call(buffer);
    };
    return buffer;
  };
  return watch;
}

/** Collects the arguments of each call of a method. */
export function spy(target, name) {
  const calls = [];
  const original = target[name];
  target[name] = (...args) => (calls.push(args), original.apply(target, args));
  return calls;
}

export function seeded(seed) {
  return (below) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  };
}

export async function pixelsOf(canvas) {
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
  context.drawImage(await createImageBitmap(await canvas.convertToBlob()), 0, 0);
  return context.getImageData(0, 0, canvas.width, canvas.height).data;
}

/** The bytes of each wasm memory, by way of the one call that the loader makes. */
const memories = [];
const { instantiateStreaming } = WebAssembly;
WebAssembly.instantiateStreaming = async (...args) => {
  const made = await instantiateStreaming(...args);
  memories.push(Object.values(made.instance.exports).find((item) => item instanceof WebAssembly.Memory));
  return made;
};
export const wasmBytes = () => memories[0].buffer.byteLength;

/** Firefox also gets empty submits, which make it look for finished work. */
export const withCommands = (submits) => submits.filter(([buffers]) => buffers.length).length;

export function submitEncoded(device, ...programs) {
  const encoder = device.createCommandEncoder();
  for (const program of programs) program.encode(encoder);
  device.queue.submit([encoder.finish()]);
}
