// TensorFlow.js, ONNX Runtime Web and jax-js, each kept on the GPU. One that cannot run a case gives nothing.

import * as jax from '@jax-js/jax';
import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web/webgpu';
import { bytesOf, inputsOf, product, widthOf } from '../cases/moves.js';
import { hostNoise, noiseKey } from '../noise.js';
import { inputName, onnxModel } from '../onnx-model.js';
import { COPY_DST, COPY_SRC, fill, filled, STORAGE, storage } from '../page/raw.js';

/** @import { DType } from 'restride' */
/** @import { Case, Input, PeerForms, Run } from '../types.js' */

export { jax, ort, tf };

/** @type {(job: Case) => PeerForms & { inputs: Input[], dtype: DType }} */
function formsOf(job) {
  const inputs = inputsOf(job).map((input) => ({ ...input, dtype: input.peerDType ?? input.dtype }));
  if (!('from' in job)) return { ...job, inputs, dtype: /** @type {DType} */ (job.oracle(inputs).dtype) };
  if (!job.peers) return { inputs, dtype: job.dtype };
  const { axes } = job.peers;
  return {
    inputs,
    dtype: job.dtype,
    tfjs: (_, x) => tf.transpose(x, axes),
    jax: (np, x) => np.transpose(x, axes),
    onnx: { nodes: [['Transpose', ['x'], 'y', { perm: axes }]] },
  };
}

/** @type {(values: Input[], ...dtypes: string[]) => boolean} */
const areAll = (values, ...dtypes) => values.every(({ dtype }) => dtypes.includes(dtype));

export async function tfjsBackend() {
  await tf.setBackend('webgpu');
  tf.env().set('WEBGPU_CPU_FORWARD', false);
  return /** @type {import('@tensorflow/tfjs-backend-webgpu').WebGPUBackend} */ (tf.backend());
}

/** @param {Awaited<ReturnType<typeof tfjsBackend>>} backend */
export function tfjsFlush(backend) {
  backend.endComputePassEncoder();
  if (Reflect.get(backend, 'commandEncoder')) backend.submitQueue();
}

/** @type {ReturnType<typeof tfjsBackend> | undefined} */
let backendOnce;

/** @type {(job: Case) => Promise<Run | undefined>} */
async function tfjs(job) {
  const { tfjs: compute, inputs, dtype } = formsOf(job);
  if (!compute || !areAll(inputs, 'float32', 'int32') || dtype === 'float16') return undefined;
  const backend = await (backendOnce ??= tfjsBackend());
  const { device } = backend;
  // It takes a buffer's size for its tensor's.
  const buffers = inputs.map((input, place) =>
    fill(device, device.createBuffer({ size: bytesOf(input), usage: STORAGE | COPY_SRC | COPY_DST }), input, place),
  );
  const xs = inputs.map(({ shape, dtype }, k) =>
    tf.tensor({ buffer: buffers[k], zeroCopy: true }, shape, /** @type {tf.DataType} */ (dtype)),
  );
  let y = tf.tensor([0]);
  return {
    device,
    inputs,
    get resultDType() {
      return /** @type {DType} */ (y.dtype);
    },
    once() {
      y.dispose();
      y = tf.tidy(() => compute(tf, ...xs));
      tfjsFlush(backend);
    },
    result: () => /** @type {GPUBuffer} */ (backend.tensorMap.get(y.dataId).resource),
    done() {
      tf.dispose([...xs, y]);
      buffers.forEach((buffer) => buffer.destroy());
      // Its pool has no cap.
      for (const free of Reflect.get(backend.bufferManager, 'freeBuffers').values())
        for (const kept of free.splice(0)) kept.destroy();
    },
  };
}

/** @type {(...model: Parameters<typeof onnxModel>) => Promise<ort.InferenceSession>} */
export function onnxSession(...model) {
  Object.assign(ort.env.wasm, { wasmPaths: new URL('./', location.href).href, numThreads: 1 });
  ort.env.logLevel = 'fatal';
  return ort.InferenceSession.create(onnxModel(...model), {
    executionProviders: ['webgpu'],
    preferredOutputLocation: 'gpu-buffer',
  });
}

/** @type {Promise<unknown> | undefined} */
let keptSession;

export async function onnxDevice() {
  // Releasing the last session would destroy the device.
  const scalar = { dtype: 'float32', shape: [1] };
  await (keptSession ??= onnxSession({ nodes: [['Neg', ['x'], 'y']] }, scalar, scalar));
  return /** @type {GPUDevice} */ (await ort.env.webgpu.device);
}

/** @type {(job: Case) => Promise<Run | undefined>} */
async function onnxruntime(job) {
  const { onnx, inputs, dtype } = formsOf(job);
  // It runs the other dtypes on the CPU.
  if (!onnx || !areAll(inputs, 'float16', 'float32', 'int32')) return undefined;
  const device = await onnxDevice();
  const resultDType = onnx.dtype ?? dtype;
  const session = await onnxSession(onnx, inputs, { dtype: resultDType, shape: job.shape });
  const buffers = inputs.map((input, place) => filled(device, input, place));
  const dst = storage(device, product(job.shape) * widthOf(resultDType));
  /** @type {(buffer: GPUBuffer, value: Input) => ort.Tensor} */
  const wrap = (buffer, { dtype, shape }) =>
    ort.Tensor.fromGpuBuffer(buffer, { dataType: /** @type {'float32'} */ (dtype), dims: shape });
  const feeds = Object.fromEntries(inputs.map((input, k) => [inputName(k), wrap(buffers[k], input)]));
  const y = wrap(dst, { dtype: resultDType, shape: job.shape });
  return {
    device,
    inputs,
    resultDType,
    once: () => session.run(feeds, { y }),
    result: () => dst,
    done: () => session.release().then(() => [...buffers, dst].forEach((buffer) => buffer.destroy())),
  };
}

export async function jaxDevice() {
  await jax.init('webgpu');
  jax.defaultDevice('webgpu');
  return jax.getWebGPUDevice();
}

/** @type {(job: Case) => Promise<Run | undefined>} */
async function jaxjs(job) {
  const { jax: compute, fuses, inputs, dtype } = formsOf(job);
  if (!compute || !areAll(inputs, 'float16', 'float32', 'int32')) return undefined;
  const device = await jaxDevice();
  const xs = inputs.map((input, place) => {
    const Data = { float16: Float16Array, int32: Int32Array }[/** @type {string} */ (input.dtype)] ?? Float32Array;
    const bytes = hostNoise(bytesOf(input), noiseKey(input.dtype, place));
    return jax.numpy.array(new Data(bytes, 0, product(input.shape)), { shape: input.shape });
  });
  const eager = (/** @type {jax.Array[]} */ ...values) => compute(jax.numpy, ...values);
  const call = fuses ? jax.jit(eager) : eager;
  /** @type {{ y: jax.Array, buffer: GPUBuffer } | undefined} */
  let last;
  return {
    device,
    inputs,
    resultDType: dtype === 'bool' ? 'int32' : dtype,
    once() {
      last?.y.dispose();
      const y = call(...xs.map((x) => x.ref));
      last = { y, buffer: y.ref.gpuBufferSync() };
    },
    result: () => /** @type {GPUBuffer} */ (last?.buffer),
    done: () => [...xs, last?.y].forEach((array) => array?.dispose()),
  };
}

export const PEERS = { 'TensorFlow.js': tfjs, 'ONNX Runtime Web': onnxruntime, 'jax-js': jaxjs };
