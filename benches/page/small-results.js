// Small calls that each make a new tensor, which the peers can do too.

import { wordKernel } from '../contestants/by-hand.js';
import { jax, jaxDevice, onnxDevice, onnxSession, ort, tf, tfjsBackend, tfjsFlush } from '../contestants/peers.js';
import { CALLS, finished, raceCalls } from './race.js';
import { readRanges, storage, upload } from './raw.js';

/** @import { Gpu, Tensor } from 'restride' */
/** @import { Graph } from '../onnx-model.js' */
/** @import { Row, Turn } from '../types.js' */

/** @type {(gpu: Gpu, call: (k: number) => Tensor, calls?: number) => Turn} */
function ours(gpu, call, calls = CALLS) {
  /** @type {Tensor | undefined} */
  let last;
  return () => {
    last?.dispose();
    for (let k = 0; k < calls - 1; k++) call(k).dispose();
    const y = (last = call(calls - 1));
    gpu.flush();
    return finished(gpu.device, () => y.read());
  };
}

/** @type {(gpu: Gpu, call: () => Tensor) => Promise<Turn>} */
async function replayed(gpu, call) {
  const program = gpu.record(call);
  await program.compile();
  return () => {
    for (let k = 0; k < CALLS; k++) program.run();
    gpu.flush();
    return finished(gpu.device, () => program.result.read());
  };
}

/** @type {(call: (k: number) => tf.Tensor, calls?: number) => Promise<Turn>} */
async function tfjs(call, calls = CALLS) {
  const backend = await tfjsBackend();
  /** @type {tf.Tensor | undefined} */
  let last;
  return () => {
    last?.dispose();
    for (let k = 0; k < calls - 1; k++) call(k).dispose();
    const y = (last = call(calls - 1));
    // It keeps host data on the host until a kernel needs it.
    backend.uploadToGPU(y.dataId);
    tfjsFlush(backend);
    return finished(backend.device, () => y.data());
  };
}

/** @type {(call: (k: number) => jax.Array, calls?: number) => Promise<Turn>} */
async function jaxjs(call, calls = CALLS) {
  const device = await jaxDevice();
  /** @type {jax.Array | undefined} */
  let last;
  return () => {
    last?.dispose();
    // It is lazy until asked for the buffer, which also consumes the array.
    for (let k = 0; k < calls - 1; k++) call(k).gpuBufferSync();
    const y = (last = call(calls - 1));
    y.ref.gpuBufferSync();
    return finished(device, () => y.ref.data());
  };
}

/** @type {(graph: Graph, data: Float32Array<ArrayBuffer>, dims: number[], resultShape: number[]) => Promise<Turn>} */
async function onnxruntime(graph, data, dims, resultShape) {
  const session = await onnxSession(graph, { dtype: 'float32', shape: dims }, { dtype: 'float32', shape: resultShape });
  const device = await onnxDevice();
  const x = ort.Tensor.fromGpuBuffer(upload(device, data), { dataType: 'float32', dims });
  return async () => {
    for (let k = 1; k < CALLS; k++) (await session.run({ x })).y.dispose();
    const { y } = await session.run({ x });
    return finished(device, () => y.getData(true));
  };
}

/** @type {(device: GPUDevice, data: ArrayBufferView<ArrayBuffer>, size: number, expression: string) => Turn} */
function inOnePass(device, data, size, expression) {
  const dst = storage(device, 4 * size);
  const run = wordKernel(device, upload(device, data), dst, size, expression);
  return () => {
    run(CALLS);
    return finished(device, async () => new Float32Array(await readRanges(device, dst, [0], 4 * size)));
  };
}

const counting = (/** @type {number} */ length) => Float32Array.from({ length }, (_, i) => i);
/** @type {(shape: number[]) => Float32Array} */
const transposed = ([rows, columns]) =>
  counting(rows * columns).map((i) => (i % rows) * columns + Math.floor(i / rows));

/** @type {(gpu: Gpu, withPeers: boolean) => Promise<Row[]>} */
export async function transposes(gpu, withPeers) {
  const [shape, data] = [[32, 48], counting(32 * 48)];
  const x = gpu.from(data, { shape });
  const call = () => x.permute(1, 0).copy();
  const floor = { 'by hand': inOnePass(gpu.device, data, data.length, 'src[i % 32u * 48u + i / 32u]') };
  const [tfX, jaxX] = [tf.tensor(data, shape), jax.numpy.array(data, { shape })];
  const peers = withPeers && {
    'TensorFlow.js': await tfjs(() => tf.transpose(tfX)),
    'jax-js': await jaxjs(() => jax.numpy.transpose(jaxX.ref)),
    'ONNX Runtime Web': await onnxruntime({ nodes: [['Transpose', ['x'], 'y']] }, data, shape, [48, 32]),
  };
  const wanted = transposed(shape);
  return [
    await raceCalls('transpose 32x48', { restride: ours(gpu, call), ...floor, ...peers }, wanted),
    await raceCalls('transpose 32x48, replayed', { restride: await replayed(gpu, call), ...floor }, wanted),
  ];
}

/** @type {(gpu: Gpu, withPeers: boolean) => Promise<Row[]>} */
export async function mixedTransposes(gpu, withPeers) {
  const shapes = Array.from({ length: CALLS }, (_, k) => [2 + (k % 61), 3 + (k % 47)]);
  const inputs = shapes.map((shape) => ({ shape, data: counting(shape[0] * shape[1]) }));
  const xs = inputs.map(({ data, shape }) => gpu.from(data, { shape }));
  const tfXs = inputs.map(({ data, shape }) => tf.tensor(data, shape));
  const jaxXs = inputs.map(({ data, shape }) => jax.numpy.array(data, { shape }));
  const peers = withPeers && {
    'TensorFlow.js': await tfjs((k) => tf.transpose(tfXs[k])),
    'jax-js': await jaxjs((k) => jax.numpy.transpose(jaxXs[k].ref)),
  };
  const restride = ours(gpu, (k) => xs[k].permute(1, 0).copy());
  return [await raceCalls('transpose, each of another shape', { restride, ...peers }, transposed(shapes[CALLS - 1]))];
}

/** @type {(gpu: Gpu, withPeers: boolean) => Promise<Row[]>} */
export async function chains(gpu, withPeers) {
  const [shape, plane] = [[64, 64, 4], 64 * 64];
  const bytes = new Uint8Array(4 * plane).map((_, i) => i % 251);
  const rgba = gpu.from(bytes, { shape });
  const call = () => rgba.slice('...', ':3').permute(2, 0, 1).cast('float32').mul(10).copy();
  const expression = `bitcast<u32>(10.0 * f32(extractBits(src[i % ${plane}u], i / ${plane}u * 8u, 8u)))`;
  const floor = { 'by hand': inOnePass(gpu.device, bytes, 3 * plane, expression) };
  // No peer has bytes on the GPU, so they start from float32.
  const floats = Float32Array.from(bytes);
  const [tfX, ten, jaxX] = [tf.tensor(floats, shape), tf.scalar(10), jax.numpy.array(floats, { shape })];
  const fused = jax.jit((/** @type {jax.Array} */ x) =>
    jax.numpy.transpose(x.slice([], [], [0, 3]), [2, 0, 1]).mul(10),
  );
  /** @type {Graph} */
  const graph = {
    constants: { start: [0n], end: [3n], axis: [2n], ten: [10] },
    nodes: [
      ['Slice', ['x', 'start', 'end', 'axis'], 'rgb'],
      ['Transpose', ['rgb'], 'planes', { perm: [2, 0, 1] }],
      ['Mul', ['planes', 'ten'], 'y'],
    ],
  };
  const peers = withPeers && {
    'TensorFlow.js': await tfjs(() =>
      tf.tidy(() => tf.mul(tf.transpose(tf.slice(tfX, [0, 0, 0], [-1, -1, 3]), [2, 0, 1]), ten)),
    ),
    'jax-js': await jaxjs(() => fused(jaxX.ref)),
    'ONNX Runtime Web': await onnxruntime(graph, floats, shape, [3, 64, 64]),
  };
  const wanted = counting(3 * plane).map((i) => 10 * bytes[4 * (i % plane) + Math.floor(i / plane)]);
  const name = 'crop, transpose, cast and scale 64x64';
  return [
    await raceCalls(name, { restride: ours(gpu, call), ...floor, ...peers }, wanted),
    await raceCalls(`${name}, replayed`, { restride: await replayed(gpu, call), ...floor }, wanted),
  ];
}

/** @type {(gpu: Gpu, withPeers: boolean) => Promise<Row[]>} */
export async function plainNumbers(gpu, withPeers) {
  const { device } = gpu;
  const numbers = Array.from({ length: 1e6 }, (_, i) => i / 2);
  let buffer = storage(device, 16);
  const contestants = {
    restride: ours(gpu, () => gpu.from(numbers), 1),
    'by hand'() {
      buffer.destroy();
      buffer = upload(device, Float32Array.from(numbers));
      return finished(device, async () => new Float32Array(await readRanges(device, buffer, [0], 4 * numbers.length)));
    },
    ...(withPeers && {
      'TensorFlow.js': await tfjs(() => tf.tensor(numbers), 1),
      'jax-js': await jaxjs(() => jax.numpy.array(numbers), 1),
    }),
  };
  return [await raceCalls('a tensor from a million plain numbers', contestants, numbers, 1)];
}
