// Resampling, images and textures beside plain loops.

import { mustMatch, randomBytes } from '../measure.js';

/** @import { Gpu } from 'restride' */
/** @import { Check } from './check.js' */

const [HEIGHT, WIDTH] = [257, 263];
const pixels = Uint8ClampedArray.from(randomBytes(HEIGHT * WIDTH * 4), (byte, i) => (i % 4 === 3 ? 255 : byte));
const RGBA = /** @type {const} */ ({ layout: 'nhwc', channels: 'rgba', dtype: 'uint8' });

/** @type {(gpu: Gpu) => import('restride').Tensor<'uint8'>} */
const upload = (gpu) => gpu.from(pixels, { shape: [HEIGHT, WIDTH, 4], dtype: 'uint8' });

/** Pillow's bilinear shrink of one axis, in floats. @param {number} from @param {number} to @param {number} at @param {(k: number) => number} levelAt */
function blend(from, to, at, levelAt) {
  const scale = from / to;
  const centre = (at + 0.5) * scale;
  let [sum, weights] = [0, 0];
  for (let k = Math.max(Math.floor(centre - scale), 0); k < Math.min(centre + scale, from); k++) {
    const weight = Math.max(1 - Math.abs(k + 0.5 - centre) / scale, 0);
    [sum, weights] = [sum + weight * levelAt(k), weights + weight];
  }
  return sum / weights;
}

/** @type {(x: number, y: number, channel: number) => number} */
const levelAt = (x, y, channel) => pixels[4 * (y * WIDTH + x) + channel];

/** @type {(side: number, at: typeof levelAt) => number[]} */
const square = (side, at) =>
  Array.from({ length: side * side * 4 }, (_, i) => at((i >> 2) % side, Math.floor(i / 4 / side), i % 4));

const shrunk = () =>
  square(100, (x, y, c) => blend(HEIGHT, 100, y, (j) => blend(WIDTH, 100, x, (i) => levelAt(i, j, c))));
/** Bytes are rounded after each of two passes. */
const TWO_ROUNDINGS = 1.01;

/** @type {Record<string, Check>} */
export const IMAGES = {
  'resize, uint8': async (gpu) =>
    mustMatch(
      await upload(gpu)
        .resize([100, 100], { axes: [0, 1] })
        .read(),
      shrunk(),
      TWO_ROUNDINGS,
    ),
  'resize, float32': async (gpu) =>
    mustMatch(
      await upload(gpu)
        .cast('float32')
        .resize([100, 100], { axes: [0, 1] })
        .read(),
      shrunk(),
      1e-3,
    ),
  async warp(gpu) {
    const turnAndHalfStep = gpu.from([0, 1, 0.5, 1, 0, 0], { shape: [1, 2, 3] });
    const expected = square(256, (x, y, c) => (levelAt(y, x, c) + levelAt(y + 1, x, c)) / 2);
    mustMatch(
      await upload(gpu)
        .warp(turnAndHalfStep, [256, 256], { axes: [0, 1] })
        .read(),
      expected,
      0.5,
    );
  },
  async fromImage(gpu) {
    const bitmap = await createImageBitmap(new ImageData(pixels, WIDTH));
    const input = gpu.fromImage(bitmap, { ...RGBA, width: 100, height: 100 });
    bitmap.close();
    mustMatch(await input.read(), shrunk(), TWO_ROUNDINGS);
  },
  async 'fromImage of a video frame'(gpu) {
    const frame = new VideoFrame(pixels, { format: 'RGBX', codedWidth: WIDTH, codedHeight: HEIGHT, timestamp: 0 });
    const input = gpu.fromImage(frame, RGBA);
    frame.close();
    mustMatch(await input.read(), pixels, 1);
  },
  async 'toTexture and fromTexture'(gpu) {
    const texture = gpu.toTexture(upload(gpu));
    const region = gpu.fromTexture(texture, { origin: [3, 1, 0], size: [256, 256, 1] });
    texture.destroy();
    mustMatch(
      await region.read(),
      square(256, (x, y, c) => levelAt(x + 3, y + 1, c)),
    );
  },
};
