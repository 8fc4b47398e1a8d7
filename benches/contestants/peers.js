// TensorFlow.js, ONNX Runtime Web and jax-js, each kept on the GPU. One that cannot run a case gives nothing.

import * as jax from '@jax-js/jax';
import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web/webgpu';
import { product, widthOf } from '../cases/moves.js';
import { onnxModel } from '../onnx-model.js';
import { fillWithNoise, hostNoise, storage } from '../page/raw.js';

/** @import { Case, PeerForms, Run } from '../types.js' */

export { jax, ort, tf };

/** @type {(job: Case) => PeerForms} */
function formsOf(job) {
  if (!('from' in job))
    return { ...job, input: job.input && { ...job.input, dtype: job.input.peerDType ?? job.input.dtype } };
  if (!job.peers) return {};
  const { shape, axes } = job.peers;
  return {
    input: { dtype: job.dtype, shape },
    tfjs: (_, x) => tf.transpose(x, axes),
    jax: (np, x) => np.transpose(x, axes),
    onnx: { nodes: [['Transpose', ['x'], 'y', { perm: axes }]] },
  };
}

/** @type {(device: GPUDevice, input: NonNullable<PeerForms['input']>) => GPUBuffer} */
const noiseFor = (device, { shape, dtype }) => fillWithNoise(device, storage(device, product(shape) * widthOf(dtype)));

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
  const { tfjs: compute, input = { dtype: 'float32', shape: [4] } } = formsOf(job);
  if (!compute || widthOf(input.dtype) !== 4 || widthOf(job.dtype) !== 4) return undefined;
  const backend = await (backendOnce ??= tfjsBackend());
  const buffer = noiseFor(backend.device, input);
  const x = tf.tensor({ buffer, zeroCopy: true }, input.shape, /** @type {tf.DataType} */ (input.dtype));
  let y = tf.tensor([0]);
  return {
    device: backend.device,
    inputDType: input.dtype,
    once() {
      y.dispose();
      y = tf.tidy(() => compute(tf, x));
      tfjsFlush(backend);
    },
    result: () => /** @type {GPUBuffer} */ (backend.tensorMap.get(y.dataId).resource),
    done() {
      tf.dispose([x, y]);
      buffer.destroy();
      // Its pool has no cap.
      for (const free of Reflect.get(backend.bufferManager, 'freeBuffers').values())
        for (const kept of free.splice(0)) kept.destroy();
    },
  };
}

/** @type {(...model: Parameters<typeof onnxModel>) => Promise<ort.InferenceSession>} */
export function onnxSession(...model) {
  Object.assign(ort.env.wasm, { wasmPaths: new URL('./', location.href).href, numThreads: 1 });
  ort.env.logLevel = 'error';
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
  const { onnx, input } = formsOf(job);
  // It runs the other dtypes on the CPU.
  if (!onnx || !input || !['float16', 'float32', 'int32'].includes(input.dtype)) return undefined;
  const device = await onnxDevice();
  const resultDType = onnx.dtype ?? job.dtype;
  const session = await onnxSession(onnx, input, { dtype: resultDType, shape: job.shape });
  const [src, dst] = [noiseFor(device, input), storage(device, product(job.shape) * widthOf(resultDType))];
  const x = ort.Tensor.fromGpuBuffer(src, { dataType: /** @type {'float32'} */ (input.dtype), dims: input.shape });
  const y = ort.Tensor.fromGpuBuffer(dst, { dataType: /** @type {'float32'} */ (resultDType), dims: job.shape });
  return {
    device,
    inputDType: input.dtype,
    resultDType,
    once: () => session.run({ x }, { y }),
    result: () => dst,
    done: () => session.release().then(() => [src, dst].forEach((buffer) => buffer.destroy())),
  };
}

export async function jaxDevice() {
  await jax.init('webgpu');
  jax.defaultDevice('webgpu');
  return jax.getWebGPUDevice();
}

/** @type {(job: Case) => Promise<Run | undefined>} */
async function jaxjs(job) {
  const { jax: compute, fuses, input = { dtype: 'float32', shape: [4] } } = formsOf(job);
  if (!compute || !['float16', 'float32', 'int32'].includes(input.dtype)) return undefined;
  const device = await jaxDevice();
  const Data = { float16: Float16Array, int32: Int32Array }[/** @type {string} */ (input.dtype)] ?? Float32Array;
  const x = jax.numpy.array(new Data(hostNoise(product(input.shape) * widthOf(input.dtype)), 0, product(input.shape)), {
    shape: input.shape,
  });
  const eager = (/** @type {jax.Array} */ value) => compute(jax.numpy, value);
  const call = fuses ? jax.jit(eager) : eager;
  /** @type {{ y: jax.Array, buffer: GPUBuffer } | undefined} */
  let last;
  return {
    device,
    inputDType: input.dtype,
    once() {
      last?.y.dispose();
      const y = call(x.ref);
      last = { y, buffer: y.ref.gpuBufferSync() };
    },
    result: () => /** @type {GPUBuffer} */ (last?.buffer),
    done: () => [x, last?.y].forEach((array) => array?.dispose()),
  };
}

export const PEERS = { 'TensorFlow.js': tfjs, 'ONNX Runtime Web': onnxruntime, 'jax-js': jaxjs };
