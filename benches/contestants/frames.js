// From an image to a model's square planes, by each library and by hand.

import { kernel, readRanges, storage } from '../page/raw.js';
import { onnxDevice, onnxSession, ort, tf, tfjsBackend, tfjsFlush } from './peers.js';

/** @import { Gpu } from 'restride' */

/** @typedef {ImageBitmap | HTMLCanvasElement | VideoFrame} Frame */
/** @typedef {{ width: number, height: number, side: number }} Sizes */
/** @typedef {() => Promise<ArrayLike<number>>} Read */
/** @typedef {{ device: GPUDevice, convert: (frame: Frame) => Promise<Read> }} Converter It submits, and does not wait. */

/** `GPUTextureUsage`'s `COPY_DST`, `TEXTURE_BINDING` and `RENDER_ATTACHMENT`. */
const UPLOADED = 2 | 4 | 16;

/** @type {(gpu: Gpu, sizes: Sizes, options?: { antialias?: boolean }) => Converter} */
export function byRestride(gpu, { side }, options) {
  /** @type {import('restride').Tensor | undefined} */
  let last;
  return {
    device: gpu.device,
    async convert(frame) {
      last?.dispose();
      const y = (last = gpu.fromImage(frame, { width: side, height: side, ...options }));
      gpu.flush();
      return async () => /** @type {Float32Array} */ (await y.read());
    },
  };
}

/**
 * The peers take no `VideoFrame`.
 * @type {<T>(frame: Frame, use: (image: ImageBitmap) => T) => Promise<Awaited<T>>}
 */
async function asBitmap(frame, use) {
  if (!(frame instanceof VideoFrame)) return await use(/** @type {ImageBitmap} */ (frame));
  const bitmap = await createImageBitmap(frame);
  const result = await use(bitmap);
  bitmap.close();
  return result;
}

/** @type {(sizes: Sizes) => Promise<Converter>} */
export async function byTfjs({ side }) {
  const backend = await tfjsBackend();
  const planes = (/** @type {ImageBitmap} */ image) => {
    const resized = tf.image.resizeBilinear(tf.browser.fromPixels(image), [side, side], false, true);
    return tf.transpose(tf.div(resized, 255), [2, 0, 1]);
  };
  /** @type {tf.Tensor | undefined} */
  let last;
  return {
    device: backend.device,
    async convert(frame) {
      last?.dispose();
      const y = (last = await asBitmap(frame, (image) => tf.tidy(() => planes(image))));
      tfjsFlush(backend);
      return () => y.data();
    },
  };
}

/** @type {(sizes: Sizes) => Promise<Converter>} */
export async function byOnnx({ width, height, side }) {
  const [shape, device] = [[1, 3, side, side], await onnxDevice()];
  const session = await onnxSession(
    { constants: { sizes: shape.map(BigInt) }, nodes: [['Resize', ['x', '', '', 'sizes'], 'y', { mode: 'linear' }]] },
    { dtype: 'float32', shape: [1, 3, height, width] },
    { dtype: 'float32', shape },
  );
  /** @type {ort.Tensor | undefined} */
  let last;
  return {
    device,
    async convert(frame) {
      last?.dispose();
      const x = await asBitmap(frame, (image) => ort.Tensor.fromImage(image, {}));
      const y = (last = (await session.run({ x })).y);
      return async () => /** @type {Float32Array} */ (await y.getData());
    },
  };
}

/** @type {(device: GPUDevice, buffer: GPUBuffer, side: number) => Read} */
const readingPlanes = (device, buffer, side) => async () =>
  new Float32Array(await readRanges(device, buffer, [0], 12 * side * side));

/** @type {(device: GPUDevice, sizes: Sizes) => Converter} */
export function byCanvas(device, { side }) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(side, side).getContext('2d', { willReadFrequently: true })
  );
  const planes = new Float32Array(3 * side * side);
  const target = storage(device, planes.byteLength);
  return {
    device,
    async convert(frame) {
      context.drawImage(frame, 0, 0, side, side);
      const { data } = context.getImageData(0, 0, side, side);
      for (let i = 0; i < side * side; i++)
        for (let c = 0; c < 3; c++) planes[c * side * side + i] = data[4 * i + c] / 255;
      device.queue.writeBuffer(target, 0, planes);
      return readingPlanes(device, target, side);
    },
  };
}

/**
 * The floor of one way to upload: the upload, and a kernel that takes the nearest pixel.
 * @param {GPUDevice} device @param {Sizes} sizes @param {string} image The declaration of the binding.
 * @param {string} colour WGSL that sets `rgb` from the pixel `at`.
 * @param {(frame: Frame) => Promise<GPUBuffer | GPUTextureView | GPUExternalTexture>} upload
 * @returns {Converter}
 */
function bare(device, { width, height, side }, image, colour, upload) {
  const target = storage(device, 12 * side * side);
  const header = `@group(0) @binding(0) ${image}; @group(0) @binding(1) var<storage, read_write> planes: array<f32>;`;
  const body = `if (i >= ${side * side}u) { return; }
    let at = (2u * vec2(i % ${side}u, i / ${side}u) + 1u) * vec2(${width}u, ${height}u) / ${2 * side}u;
    ${colour}
    for (var c = 0u; c < 3u; c++) { planes[c * ${side * side}u + i] = rgb[c]; }`;
  return {
    device,
    async convert(frame) {
      kernel(device, header, body, [await upload(frame), target], side * side)();
      return readingPlanes(device, target, side);
    },
  };
}

/** @type {(device: GPUDevice, sizes: Sizes) => Converter} */
export const byImport = (device, sizes) =>
  bare(device, sizes, 'var image: texture_external', 'let rgb = textureLoad(image, at);', async (frame) =>
    device.importExternalTexture({ source: /** @type {VideoFrame} */ (frame) }),
  );

/** @type {(device: GPUDevice, sizes: Sizes) => Converter} */
export function byExternalCopy(device, sizes) {
  const size = [sizes.width, sizes.height];
  const texture = device.createTexture({ size, format: 'rgba8unorm', usage: UPLOADED });
  return bare(device, sizes, 'var image: texture_2d<f32>', 'let rgb = textureLoad(image, at, 0);', async (source) => {
    device.queue.copyExternalImageToTexture({ source }, { texture }, size);
    return texture.createView();
  });
}

/**
 * For I420 frames in BT.709's limited range.
 * @type {(device: GPUDevice, sizes: Sizes) => Converter}
 */
export function byCopyTo(device, sizes) {
  const [{ width }, pixels] = [sizes, sizes.width * sizes.height];
  const [bytes, buffer] = [new Uint8Array(1.5 * pixels), storage(device, 1.5 * pixels)];
  const colour = `let chroma = ${pixels}u + at.y / 2u * ${width / 2}u + at.x / 2u;
    let places = vec3(at.y * ${width}u + at.x, chroma, chroma + ${pixels / 4}u);
    let words = vec3(image[places.x / 4u], image[places.y / 4u], image[places.z / 4u]);
    let yuv = (vec3f((words >> (places % 4u * 8u)) & vec3(255u)) - vec3(16.0, 128.0, 128.0)) / vec3(219.0, 224.0, 224.0);
    let rgb = mat3x3f(1, 1, 1, 0, -0.1873, 1.8556, 1.5748, -0.4681, 0) * yuv;`;
  return bare(device, sizes, 'var<storage> image: array<u32>', colour, async (frame) => {
    await /** @type {VideoFrame} */ (frame).copyTo(bytes);
    device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  });
}
