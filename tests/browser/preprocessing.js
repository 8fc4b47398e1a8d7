// The options of `fromImage`. tests/package/pillow.test.js compares their arithmetic with Python's.

import { bytesOf, canvasOf, painted, picture, tensorOf } from './fixtures/pictures.js';
import { each, equal, ok, throws, watchBuffers } from './support.js';

const grey = (level) => [level, level, level, 255];

export async function thinLinesSurviveAShrink(gpu) {
  const lines = painted(9, 1, (x) => grey(x % 3 === 1 ? 255 : 0));
  equal(await bytesOf(gpu, lines, { width: 3 }).read(), [96, 85, 96].flatMap(grey));
  equal(await bytesOf(gpu, lines, { width: 3, antialias: false }).read(), [255, 255, 255].flatMap(grey));
}

export async function aCropTruncatesTheLongSideAndRoundsItsOffsetDown(gpu) {
  const pixels = picture(741, 500);
  const cropped = bytesOf(gpu, pixels, { width: 224, height: 224, fit: 'crop' });
  const { scaleX, scaleY, offsetX, offsetY } = cropped.mapping;
  each([741 / scaleX, 500 / scaleY, offsetX / scaleX, offsetY], 4, (i) => [331, 224, 53, 0][i], 1e-9);
  equal(await cropped.read(), await bytesOf(gpu, pixels, { width: 331, height: 224 }).slice(':, :, 53:277').read());
}

export async function aTransparentPixelsColourTintsNothing(gpu) {
  const redBesideHiddenGreen = painted(2, 1, (x) => (x ? [0, 255, 0, 0] : [255, 0, 0, 255]));
  equal(await bytesOf(gpu, redBesideHiddenGreen, { width: 1 }).read(), [255, 0, 0, 128]);
  equal(await bytesOf(gpu, redBesideHiddenGreen, { width: 1, antialias: false }).slice('..., :3').read(), [255, 0, 0]);
  equal(await bytesOf(gpu, redBesideHiddenGreen).read(), redBesideHiddenGreen.data);
}

export async function aBoxIsTheImageToFit(gpu) {
  const [pixels, box] = [picture(40, 24), [7, 3, 27, 13]];
  const cut = bytesOf(gpu, pixels, { box });
  equal([cut.shape, cut.mapping], [[1, 10, 20, 4], { scaleX: 1, scaleY: 1, offsetX: 7, offsetY: 3 }]);
  equal(await cut.read(), await tensorOf(gpu, pixels).slice('3:13, 7:27').read());
  equal(bytesOf(gpu, pixels, { box: [0.2, 0, 10.4, 4.7] }).shape, [1, 5, 10, 4]);

  const fitted = (fit) => bytesOf(gpu, pixels, { box, width: 4, height: 4, fit });
  equal(fitted('stretch').mapping, { scaleX: 5, scaleY: 2.5, offsetX: 7, offsetY: 3 });
  equal(fitted('letterbox').mapping, { scaleX: 5, scaleY: 5, offsetX: 7, offsetY: -2 });
  equal(fitted('crop').mapping, { scaleX: 2.5, scaleY: 2.5, offsetX: 12, offsetY: 3 });
  const resized = (width, height) => bytesOf(gpu, pixels, { box, width, height });
  equal(await fitted('letterbox').slice(':, 1:3').read(), await resized(4, 2).read());
  equal(await fitted('crop').read(), await resized(8, 4).slice(':, :, 2:6').read());
}

export async function theShortestSideIsResizedBeforeTheCrop(gpu) {
  const pixels = picture(60, 40);
  const cropped = bytesOf(gpu, pixels, { fit: 'crop', shortestSide: 20, width: 16, height: 13 });
  equal(cropped.mapping, { scaleX: 2, scaleY: 2, offsetX: 14, offsetY: 6 });
  equal(await cropped.read(), await bytesOf(gpu, pixels, { width: 30, height: 20 }).slice(':, 3:16, 7:23').read());
}

export async function greyHasOneChannel(gpu) {
  const primaries = painted(4, 1, (x) => [0, 1, 2].map((c) => (x === c || x === 3 ? 255 : 0)).concat(255));
  const levels = [76, 150, 29, 255];
  const bytes = bytesOf(gpu, primaries, { channels: 'gray' });
  equal([bytes.shape, await bytes.read()], [[1, 1, 4, 1], levels]);
  const floats = gpu.fromImage(primaries, { channels: 'gray', mean: [0.5], std: 0.25 });
  equal(floats.shape, [1, 1, 1, 4]);
  each(await floats.read(), 4, (i) => (levels[i] / 255 - 0.5) / 0.25, 1e-6);
  throws(() => gpu.fromImage(primaries, { channels: 'gray', mean: [1, 2, 3] }), 'invalid-argument', 'mean');
}

export async function imagesFillTheSlotsOfABatch(gpu) {
  const [batch, images] = [gpu.zeros([2, 5, 7, 4], 'uint8'), [picture(30, 20), picture(11, 40)]];
  images.forEach((image, k) => bytesOf(gpu, image, { out: batch.slice(k) }));
  equal(
    await batch.read(),
    await gpu.concat(images.map((image) => bytesOf(gpu, image, { width: 7, height: 5 }))).read(),
  );
}

export async function unusableOptionsAreRefusedByName(gpu) {
  const refused = (settings, name) => throws(() => gpu.fromImage(picture(8, 6), settings), 'invalid-argument', name);
  for (const box of [
    [0, 0, 9, 6],
    [-1, 0, 8, 6],
    [4, 0, 4, 6],
    [5, 0, 2, 6],
  ])
    throws(() => gpu.fromImage(picture(8, 6), { box }), 'out-of-bounds', 'box');
  refused({ box: [0, 0, NaN, 6] }, 'box');
  refused({ box: [0, 0, 8] }, 'box');
  refused({ shortestSide: 4, width: 4, height: 4 }, 'shortestSide');
  refused({ shortestSide: 0, fit: 'crop', width: 4, height: 4 }, 'shortestSide');
  refused({ resize: 'area' }, 'lanczos');
  refused({ antialias: 'no' }, 'antialias');
  equal(gpu.memory().liveBytes, 0);
}

export async function aShrinkToOnePixelTakesMemoryInProportion(gpu) {
  const [buffers, halves] = [
    watchBuffers(gpu.device),
    painted(1500, 1000, (x, y) => [x < 750 ? 200 : 0, y < 500 ? 100 : 0, 77, 255]),
  ];
  for (const resize of ['bilinear', 'lanczos'])
    equal(await bytesOf(gpu, halves, { width: 1, height: 1, resize }).read(), [100, 50, 77, 255], resize);
  ok(buffers.peakBytes <= 2 * halves.data.length, `a peak of ${buffers.peakBytes} bytes`);
}

/** An image with a side past the limit of 8,192, which `upload` turns into what `fromImage` takes. */
async function checkInParts(gpu, pixels, upload, seam) {
  equal(gpu.device.limits.maxTextureDimension2D, 8192);
  const [image, whole] = [await upload(pixels), tensorOf(gpu, pixels)];
  const [left, top, right, bottom] = seam;
  equal(
    await bytesOf(gpu, image, { box: seam }).read(),
    await whole.slice(`${top}:${bottom}, ${left}:${right}`).read(),
  );
  equal(
    await bytesOf(gpu, image, { width: 48, height: 32 }).read(),
    await whole.resize([32, 48], { axes: [0, 1] }).read(),
  );
}

export const aPanoramaWorksInParts = (gpu) =>
  checkInParts(gpu, picture(12000, 1000), (pixels) => createImageBitmap(pixels), [8100, 990, 8300, 1000]);

export async function aTallImageWorksInParts(gpu) {
  for (const upload of [(pixels) => pixels, canvasOf])
    await checkInParts(gpu, picture(20, 17000), upload, [3, 8000, 9, 16500]);
}

export async function resizingWithoutAntialiasingFollowsItsMapping(gpu) {
  // With odd sides, no centre falls on the line between two pixels.
  const [width, height, side] = [41, 23, 17];
  const pixels = picture(width, height);
  const level = (x, y, c) =>
    pixels.data[4 * (Math.min(Math.max(y, 0), height - 1) * width + Math.min(Math.max(x, 0), width - 1)) + c];
  const samplers = {
    nearest: (x, y, c) => level(Math.floor(x), Math.floor(y), c),
    bilinear(x, y, c) {
      const [left, top] = [Math.floor(x - 0.5), Math.floor(y - 0.5)];
      const row = (at) => level(left, at, c) + (x - 0.5 - left) * (level(left + 1, at, c) - level(left, at, c));
      return row(top) + (y - 0.5 - top) * (row(top + 1) - row(top));
    },
  };
  const [mean, std] = [
    [0.4, 0.5, 0.6],
    [0.2, 0.25, 0.3],
  ];
  for (const [fit, resized] of Object.entries({ stretch: [17, 17], letterbox: [17, 10], crop: [30, 17] })) {
    for (const [resize, dtype, tolerance] of [
      ['nearest', 'float16', 2e-3],
      ['bilinear', 'float32', 1e-4],
    ]) {
      const out = gpu.empty([3, side, side], dtype);
      const { scaleX, scaleY, offsetX, offsetY } = gpu.fromImage(pixels, {
        fit,
        resize,
        antialias: false,
        mean,
        std,
        fill: 114,
        out,
      }).mapping;
      equal([width / scaleX, height / scaleY].map(Math.round), resized);
      const expected = (i) => {
        const [c, x, y] = [
          Math.floor(i / side / side),
          ((i % side) + 0.5) * scaleX + offsetX,
          ((Math.floor(i / side) % side) + 0.5) * scaleY + offsetY,
        ];
        return ((y < 0 || y > height ? 114 : samplers[resize](x, y, c)) / 255 - mean[c]) / std[c];
      };
      each(await out.read(), 3 * side * side, expected, tolerance);
    }
  }
}
