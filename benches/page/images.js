// Wall time from a frame or a photo to a model's input, with the upload.

import { init } from 'restride';
import { arePlanes, picture, videoFrames } from '../cases/picture.js';
import { byCanvas, byCopyTo, byExternalCopy, byImport, byOnnx, byRestride, byTfjs } from '../contestants/frames.js';
import { gpu } from '../contestants/restride.js';
import { peakBytes } from './memory.js';
import { finished, race, WARM_UP_ROUNDS } from './race.js';
import { options } from './tasks.js';

/** @import { Converter, Frame, Sizes } from '../contestants/frames.js' */
/** @import { Row, Task } from '../types.js' */

const { device } = gpu;
const [FRAME_REPEATS, PHOTO_REPEATS] = [21, 3];

/** @type {(width: number, height: number, side: number) => Sizes} */
function scaled(width, height, side) {
  const share = Math.max(Math.sqrt(options.scale), 1 / 8);
  const [across, down] = [width, height].map((length) => 8 * Math.round((length * share) / 8));
  return { width: across, height: down, side: Math.ceil(side * share) };
}

/**
 * Each contestant has frames of its own, so that none finds one already uploaded.
 * @param {string} name @param {number} repeats @param {Sizes} sizes @param {() => Frame} newFrame
 * @param {Record<string, Converter>} converters
 * @returns {Promise<Row>}
 */
function raceFrames(name, repeats, { side }, newFrame, converters) {
  const turns = Object.entries(converters).map(([contestant, converter]) => {
    const frames = Array.from({ length: WARM_UP_ROUNDS + repeats }, newFrame);
    async function turn() {
      const frame = /** @type {Frame} */ (frames.pop());
      const read = await finished(converter.device, await converter.convert(frame));
      if (frame instanceof VideoFrame) frame.close();
      return read;
    }
    return /** @type {const} */ ([contestant, turn]);
  });
  return race(name, repeats, Object.fromEntries(turns), async (read) => arePlanes(await read(), side));
}

/** @type {(sizes: Sizes, withOnnx: boolean) => Promise<Record<string, Converter>>} */
const usualWays = async (sizes, withOnnx) => ({
  restride: byRestride(gpu, sizes),
  ...(options.withPeers && { 'TensorFlow.js': await byTfjs(sizes) }),
  ...(options.withPeers && withOnnx && { 'ONNX Runtime Web': await byOnnx(sizes) }),
  'canvas and loop': byCanvas(device, sizes),
});

/** @type {Record<string, (name: string, sizes: Sizes) => Promise<Row>>} */
const FRAMES = {
  'a VideoFrame': async (name, sizes) =>
    raceFrames(name, FRAME_REPEATS, sizes, videoFrames(sizes.width, sizes.height), {
      ...(await usualWays(sizes, true)),
      'restride, antialias: false': byRestride(gpu, sizes, { antialias: false }),
      'bare importExternalTexture': byImport(device, sizes),
      'bare copyTo': byCopyTo(device, sizes),
      'bare copyExternalImageToTexture': byExternalCopy(device, sizes),
    }),
  async 'a bitmap'(name, sizes) {
    const bitmap = await createImageBitmap(picture(sizes.width, sizes.height));
    const floor = { 'bare copyExternalImageToTexture': byExternalCopy(device, sizes) };
    return raceFrames(name, FRAME_REPEATS, sizes, () => bitmap, { ...(await usualWays(sizes, true)), ...floor });
  },
  async 'a WebGPU canvas'(name, sizes) {
    const canvas = document.createElement('canvas');
    gpu.draw(gpu.from(picture(sizes.width, sizes.height).data, { shape: [sizes.height, sizes.width, 4] }), canvas);
    await gpu.synchronize();
    return raceFrames(name, FRAME_REPEATS, sizes, () => canvas, await usualWays(sizes, false));
  },
};

/** @type {() => Task[]} */
export const frames = () =>
  Object.entries(FRAMES).map(([kind, measure]) => {
    const name = `1080p to 640x640, from ${kind}`;
    return { name, run: () => measure(name, scaled(1920, 1080, 640)) };
  });

/** @type {(name: string, sizes: Sizes) => Promise<Row>} */
async function photo(name, sizes) {
  const bitmap = await createImageBitmap(picture(sizes.width, sizes.height));
  // A new context has no spare buffers, so all that the call needs is seen.
  const fresh = await init({ device, kernels: 'tuned' });
  const held = await peakBytes(device, () =>
    byRestride(fresh, sizes)
      .convert(bitmap)
      .then((read) => read()),
  );
  fresh.dispose();
  /** @type {Record<string, Converter>} */
  const converters =
    sizes.side > 1
      ? { ...(await usualWays(sizes, false)), 'bare copyExternalImageToTexture': byExternalCopy(device, sizes) }
      : { restride: byRestride(gpu, sizes) };
  const row = await raceFrames(name, PHOTO_REPEATS, sizes, () => bitmap, converters);
  bitmap.close();
  if (row.times.restride) row.times.restride.peakBytes = held;
  return row;
}

/** @type {() => Task[]} */
export const photos = () =>
  [
    [4000, 3000, 224],
    [8000, 6000, 224],
    [8000, 6000, 1],
  ].map(([width, height, side]) => {
    const name = `${(width * height) / 1e6} megapixels to ${side}x${side}, from a bitmap`;
    return { name, run: () => photo(name, scaled(width, height, side)) };
  });
