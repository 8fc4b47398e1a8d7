// Wall time from JavaScript: transfers, and a frame as a model's input.

import { tf, tfjsBackend, tfjsFlush } from '../contestants/peers.js';
import { gpu } from '../contestants/restride.js';
import { arePlanes, picture, tfjsPlanes } from '../cases/picture.js';
import { finished, race } from './race.js';
import { COPY_DST, MAP_READ, storage, submit } from './raw.js';
import { hostNoise, noiseKey } from '../noise.js';

const { device } = gpu;

export async function transfers() {
  const rows = [];
  for (const bytes of [2 ** 10, 2 ** 16, 2 ** 20, 2 ** 24, 2 ** 28]) {
    const data = new Uint32Array(hostNoise(bytes, noiseKey('uint32')));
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
  const side = 640;
  const frame = await FRAMES[kind](picture(1920, 1080));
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
      y = tfjsPlanes(tf, frame, side);
      tfjsFlush(backend);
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
  return race(`1080p to 640x640 planes, from ${kind}`, 31, contestants, async (read) => arePlanes(await read(), side));
}
