// A smooth picture, on which every resampler agrees, and what it is as a model's input.

/** @import * as tfjs from '@tensorflow/tfjs-core' */

/** @type {(channel: number, x: number, y: number) => number} */
const level = (channel, x, y) => [x, y, (x + y) / 2][channel];

/** @type {(width: number, height: number) => ImageData} */
export function picture(width, height) {
  const pixels = new Uint8ClampedArray(4 * width * height).map((_, i) =>
    i % 4 === 3 ? 255 : 255 * level(i % 4, ((i >> 2) % width) / width, i / 4 / width / height),
  );
  return new ImageData(pixels, width, height);
}

/**
 * Whether these are the picture's three square planes, from 0 to 1.
 * @type {(values: ArrayLike<number>, side: number) => boolean}
 */
export const arePlanes = (values, side) =>
  values.length === 3 * side * side &&
  Array.from(values).every(
    (value, i) =>
      Math.abs(value - level(Math.floor(i / side / side), (i % side) / side, ((i / side) % side) / side)) < 0.01,
  );

/** @type {(tf: typeof tfjs, frame: ImageBitmap | HTMLCanvasElement, side: number) => tfjs.Tensor} */
export const tfjsPlanes = (tf, frame, side) =>
  tf.tidy(() =>
    tf.transpose(
      tf.div(tf.image.resizeBilinear(tf.browser.fromPixels(frame), [side, side], false, true), 255),
      [2, 0, 1],
    ),
  );
