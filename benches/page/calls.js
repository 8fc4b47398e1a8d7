// Wall time from JavaScript: small operations, transfers, and a frame as a model's input.

import { jax, jaxDevice, onnxSession, ort, tf, tfjsBackend } from '../contestants/peers.js';
import { gpu } from '../contestants/restride.js';
import { median } from '../figures.js';
import { COPY_DST, MAP_READ, noise, storage, submit } from './raw.js';

/** @import { Row } from '../types.js' */

const { device } = gpu;

/**
 * Waits for the GPU, and hands on `read` uncalled, so that reading back is not timed.
 * @type {<T>(used: GPUDevice, read: () => Promise<T>) => Promise<() => Promise<T>>}
 */
const finished = (used, read) => used.queue.onSubmittedWorkDone().then(() => read);

/**
 * Contestants take turns, so that drift hits them alike. `verify` sees each one's last result.
 * @template T
 * @param {string} name @param {number} repeats @param {Record<string, () => Promise<T>>} contestants
 * @param {(result: T) => boolean | Promise<boolean>} verify
 * @returns {Promise<Row>}
 */
async function race(name, repeats, contestants, verify) {
  const entries = Object.entries(contestants).map(([contestant, once]) => ({
    contestant,
    once,
    walls: /** @type {number[]} */ ([]),
  }));
  for (let round = -2; round < repeats; round++) {
    for (const { contestant, once, walls } of round % 2 ? entries : entries.toReversed()) {
      const start = performance.now();
      const result = await once();
      if (round >= 0) walls.push(1000 * (performance.now() - start));
      if (round === repeats - 1 && !(await verify(result))) throw new Error(`${contestant} is wrong in ${name}`);
    }
  }
  return {
    name,
    times: Object.fromEntries(entries.map(({ contestant, walls }) => [contestant, { wall: median(walls) }])),
  };
}

/** @type {(count: number, shapeOf: (k: number) => [number, number], what: string) => Promise<Row>} */
async function smallOperations(count, shapeOf, what) {
  const data = Float32Array.from({ length: 4096 }, (_, i) => i);
  const shapes = Array.from({ length: count }, (_, k) => shapeOf(k));
  const inputs = (/** @type {number[]} */ shape) => data.subarray(0, shape[0] * shape[1]);
  await tfjsBackend();
  await jaxDevice();
  const ours = shapes.map((shape) => gpu.from(inputs(shape), { shape }));
  const tfs = shapes.map((shape) => tf.tensor(inputs(shape), shape));
  const jaxs = shapes.map((shape) => jax.numpy.array(inputs(shape), { shape }));
  const [rows, columns] = shapes[count - 1];
  /** @type {Record<string, () => Promise<ArrayLike<number>>>} */
  const contestants = {
    restride: () => gpu.scope(() => [ours.map((x) => x.permute(1, 0).copy())[count - 1].read()])[0],
    async 'TensorFlow.js'() {
      const last = tf.tidy(() => tfs.map((x) => tf.transpose(x))[count - 1]);
      return last.data().finally(() => last.dispose());
    },
    async 'jax-js'() {
      const results = jaxs.map((x) => jax.numpy.transpose(x.ref));
      results.slice(0, -1).forEach((result) => result.gpuBufferSync());
      return results[count - 1].data();
    },
  };
  if (shapes.every(([first]) => first === rows)) {
    const session = await onnxSession(
      { nodes: [['Transpose', ['x'], 'y']] },
      { dtype: 'float32', shape: [rows, columns] },
      { dtype: 'float32', shape: [columns, rows] },
    );
    const ortDevice = /** @type {GPUDevice} */ (await ort.env.webgpu.device);
    const buffer = storage(ortDevice, data.byteLength);
    ortDevice.queue.writeBuffer(buffer, 0, data);
    const x = ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims: [rows, columns] });
    contestants['ONNX Runtime Web'] = async () => {
      for (let k = 1; k < count; k++) (await session.run({ x })).y.dispose();
      return /** @type {Promise<Float32Array>} */ ((await session.run({ x })).y.getData(true));
    };
  }
  return race(`${count} transposes of ${what}`, 7, contestants, (result) =>
    Array.from(result).every((value, i) => value === (i % rows) * columns + Math.floor(i / rows)),
  );
}

export const small = async () => [
  await smallOperations(1000, () => [32, 48], '32x48'),
  await smallOperations(1000, (k) => [2 + (k % 61), 3 + (k % 47)], 'mixed shapes'),
];

export async function transfers() {
  const rows = [];
  for (const bytes of [2 ** 10, 2 ** 16, 2 ** 20, 2 ** 24, 2 ** 28]) {
    const data = new Uint32Array(bytes / 4).map((_, i) => noise(i));
    const [tensor, buffer, staging] = [
      gpu.empty([data.length], 'uint32'),
      storage(device, bytes),
      device.createBuffer({ size: bytes, usage: MAP_READ | COPY_DST }),
    ];
    const byHand = async () => {
      submit(device, (encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, bytes));
      await staging.mapAsync(MAP_READ);
      const result = new Uint32Array(staging.getMappedRange().slice(0));
      staging.unmap();
      return result;
    };
    const isRight = (/** @type {Uint32Array} */ result) =>
      result.length === data.length && result.every((word, i) => word === data[i]);
    const [repeats, size] = [
      bytes > 2 ** 24 ? 7 : bytes > 2 ** 20 ? 25 : 201,
      bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`,
    ];
    const uploads = {
      restride: () => (tensor.write(data), finished(device, () => tensor.read())),
      'by hand': () => (device.queue.writeBuffer(buffer, 0, data), finished(device, byHand)),
    };
    rows.push(await race(`upload ${size}`, repeats, uploads, async (read) => isRight(await read())));
    rows.push(await race(`read ${size}`, repeats, { restride: () => tensor.read(), 'by hand': byHand }, isRight));
    tensor.dispose();
    [buffer, staging].forEach((used) => used.destroy());
  }
  return rows;
}

/** @type {Record<string, (pixels: ImageData) => Promise<ImageBitmap | HTMLCanvasElement>>} */
const FRAMES = {
  'a bitmap in main memory': (pixels) => createImageBitmap(pixels),
  async 'a WebGPU canvas'(pixels) {
    const canvas = Object.assign(document.createElement('canvas'), { width: pixels.width, height: pixels.height });
    gpu.draw(gpu.from(pixels.data, { shape: [pixels.height, pixels.width, 4] }), canvas);
    await gpu.synchronize();
    return canvas;
  },
};

export async function image() {
  const rows = [];
  for (const kind in FRAMES) rows.push(await frameToInput(kind));
  return rows;
}

/** @param {string} kind */
async function frameToInput(kind) {
  const [width, height, side] = [1920, 1080, 640];
  // A smooth picture, on which every resampler agrees.
  const level = (/** @type {number} */ channel, /** @type {number} */ x, /** @type {number} */ y) =>
    [x, y, (x + y) / 2][channel];
  const pixels = new Uint8ClampedArray(4 * width * height).map((_, i) =>
    i % 4 === 3 ? 255 : 255 * level(i % 4, ((i >> 2) % width) / width, i / 4 / width / height),
  );
  const frame = await FRAMES[kind](new ImageData(pixels, width, height));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(side, side).getContext('2d', { willReadFrequently: true })
  );
  const out = gpu.empty([1, 3, side, side]);
  const backend = await tfjsBackend();
  const planes = new Float32Array(3 * side * side);
  let y = tf.tensor([0]);
  /** @type {Record<string, () => Promise<() => Promise<ArrayLike<number>>>>} */
  const contestants = {
    restride() {
      gpu.fromImage(frame, { out });
      gpu.flush();
      return finished(device, () => out.read());
    },
    'TensorFlow.js'() {
      y.dispose();
      y = tf.tidy(() =>
        tf.transpose(
          tf.div(tf.image.resizeBilinear(tf.browser.fromPixels(frame), [side, side], false, true), 255),
          [2, 0, 1],
        ),
      );
      backend.endComputePassEncoder();
      backend.submitQueue();
      return finished(backend.device, () => y.data());
    },
    'canvas and loop'() {
      context.drawImage(frame, 0, 0, side, side);
      const { data } = context.getImageData(0, 0, side, side);
      for (let i = 0; i < side * side; i++)
        for (let c = 0; c < 3; c++) planes[c * side * side + i] = data[4 * i + c] / 255;
      device.queue.writeBuffer(target, 0, planes);
      return finished(device, async () => planes);
    },
  };
  const target = storage(device, planes.byteLength);
  const isRight = (/** @type {number} */ value, /** @type {number} */ i) =>
    Math.abs(value - level(Math.floor(i / side / side), (i % side) / side, ((i / side) % side) / side)) < 0.01;
  return race(`1080p to 640x640 planes, from ${kind}`, 31, contestants, async (read) =>
    Array.from(await read()).every(isRight),
  );
}
