/**
 * Tensor copy, transpose and iterators on WebGPU: any layout change, in any dtype, bit-exact.
 * @module
 */

import { atMost, callback, classOf, count, gpuObject, options, refuse, text } from './check.js';
import { RestrideError } from './error.js';
import start, { open, reportPanics, type Engine } from './generated/main.js';
import { Gpu } from './gpu.js';
import { loader, type WasmSource } from './load.js';
import { onPanic, panicked, unlessPanicked } from './panic.js';
import { Session } from './session.js';

export { DTYPES, type ArrayOf, type DType, type DTypeOf, type ValueOf } from './dtypes.js';
export { RestrideError, type ErrorCode } from './error.js';
export type { Gpu, ImageTensor, MemoryUse, Step, TextureOptions } from './gpu.js';
export type { ImageMapping, ImageOptions } from './images.js';
export type { Declaration, Grid, Kernel, KernelSpec, KernelValues, Recorded } from './kernel.js';
export type { WasmSource } from './load.js';
export type { ImageSource } from './pixels.js';
export type { Program } from './program.js';
export { Source } from './source.js';
export { Tensor } from './tensor.js';
export type * from './types.js';

export interface InitOptions {
  /** The app's own device, which is never destroyed. By default the context requests one. */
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

const load = loader(start, () => import('./generated/main-wasm.js'));

function whatIsMissing(): string | undefined {
  if (globalThis.isSecureContext === false) return 'WebGPU needs a secure context: HTTPS or localhost';
  const hasWebGpu = ('Window' in globalThis || 'WorkerGlobalScope' in globalThis) && globalThis.navigator?.gpu;
  return hasWebGpu ? undefined : 'this environment has no WebGPU';
}

/** Whether WebGPU is there. `init()` can still find that it has no adapter. */
export function isSupported(): boolean {
  atMost(arguments.length, 0, 'isSupported');
  return !whatIsMissing();
}

/** Asked for here and not in Rust, so that the GPU starts while the wasm loads. */
async function requestDevice(found: Promise<GPUAdapter | null> | undefined): Promise<GPUDevice> {
  const raised = [
    'maxBufferSize',
    'maxStorageBufferBindingSize',
    'maxStorageBuffersPerShaderStage',
    'maxTextureDimension2D',
  ] as const;
  try {
    const adapter = await found;
    if (!adapter) throw new Error('it found no adapter');
    return await adapter.requestDevice({
      requiredLimits: Object.fromEntries(raised.map((name) => [name, adapter.limits[name]])),
    });
  } catch (error) {
    throw new RestrideError('unsupported', `WebGPU gave no device: ${String(error)}`);
  }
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
  const missing = whatIsMissing();
  if (missing) throw new RestrideError('unsupported', missing);
  const adapter = device ? undefined : navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  // The device takes longest, so the wasm is unpacked only once that request is on its way.
  const turn = adapter?.catch(() => {});
  const requested = device ? undefined : requestDevice(adapter);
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
