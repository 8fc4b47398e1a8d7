/**
 * Tensors on WebGPU: bit-exact layout changes in any dtype, maths, reductions and resizing.
 * @module
 */

import { atMost, callback, classOf, count, fail, gpuObject, options, refuse, text } from './check.js';
import { requestAdapter, requestDevice, whatIsMissing } from './device.js';
import type { RestrideError } from './error.js';
import start, { open, reportPanics, type Engine } from './generated/main.js';
import { Gpu } from './gpu.js';
import { loader, unpack, type WasmSource } from './load.js';
import { onPanic, panicked, unlessPanicked } from './panic.js';
import { Session } from './session.js';

export { DTYPES, type ArrayOf, type DType, type DTypeOf, type MeanOf, type SumOf, type ValueOf } from './dtypes.js';
export { RestrideError, type ErrorCode } from './error.js';
export type { Gpu, ImageTensor } from './gpu.js';
export type { ImageMapping, ImageOptions } from './images.js';
export type { Declaration, Grid, Kernel, KernelSpec, KernelValues, Recorded } from './kernel.js';
export type { WasmSource } from './load.js';
export type { ImageSource } from './pixels.js';
export type { Program } from './program.js';
export { Source } from './source.js';
export { Tensor } from './tensor.js';
export type * from './types.js';

export interface InitOptions {
  /** The app's own device, which is never destroyed. In Node.js, the package `webgpu` gives one. By default the context requests one. */
  device?: GPUDevice;
  /** Hears of each failure that only the GPU could know about. The default is the console. */
  onError?: (error: RestrideError) => void;
  /** The most bytes of freed buffers to keep for reuse. The default is 256 MiB. */
  cacheBytes?: number;
  /**
   * `'auto'`, the default, runs a general kernel until the tuned one has compiled in the background.
   * `'general'` and `'tuned'` pin one kind, for tests and benchmarks.
   */
  kernels?: 'auto' | 'general' | 'tuned';
  /** Your own copy of `restride/restride.wasm`. By default the one inside the package's JavaScript is used. */
  wasm?: WasmSource;
}

// A service worker forbids `import()`, and fetches the file instead.
const load = loader(start, (turn) =>
  import('./generated/main-wasm.js').then(
    (module) => unpack(module.default, turn),
    () => fetch(new URL('./restride.wasm', import.meta.url)),
  ),
);

/** Whether WebGPU is there. `init()` can still find that it has no adapter. */
export function isSupported(): boolean {
  atMost(arguments.length, 0, 'isSupported');
  return !whatIsMissing();
}

/** Loads the wasm and opens a context. */
export async function init(settings?: InitOptions): Promise<Gpu> {
  atMost(arguments.length, 1, 'init');
  const {
    device,
    onError = console.error,
    cacheBytes = 2 ** 28,
    kernels = 'auto',
    wasm,
  } = options(settings, 'init', ['device', 'onError', 'cacheBytes', 'kernels', 'wasm']);
  if (device !== undefined) gpuObject(device, 'device', 'GPUDevice');
  callback(onError, 'onError');
  if (!/^(Undefined|String|URL|ArrayBuffer|Uint8Array|WebAssembly.Module)$/.test(classOf(wasm)))
    refuse('wasm', wasm, 'a URL, bytes or a module');
  const [cap, tier] = [count(cacheBytes, 'cacheBytes'), text(kernels, 'kernels')];
  const missing = !device && whatIsMissing();
  if (missing) fail(missing, 'unsupported');
  const adapter = device ? undefined : requestAdapter();
  // The device takes longest, so the wasm is unpacked only once that request is on its way.
  const turn = adapter?.catch(() => {});
  const requested = adapter && requestDevice(adapter);
  try {
    const [used] = await Promise.all([
      requested ?? (device as GPUDevice),
      load(wasm as WasmSource | undefined, turn).then(() => panicked ?? reportPanics(onPanic)),
    ]);
    if (panicked) throw panicked;
    return new Gpu(new Session(await unlessPanicked<Engine>(open(used, !device, cap, tier, onError)), used));
  } catch (error) {
    // Nobody else has this device to destroy.
    requested?.then((own) => own.destroy()).catch(() => {});
    throw error;
  }
}
