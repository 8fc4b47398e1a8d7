// Images in, and canvases out.

import { each, equal, ok, pixelsOf, seeded, throws } from './support.js';

function picture(width, height) {
  const draw = seeded(3);
  return new ImageData(
    new Uint8ClampedArray(4 * width * height).map((_, i) => (i % 4 === 3 ? 255 : draw(256))),
    width,
    height,
  );
}

function canvasOf(pixels, canvas = new OffscreenCanvas(1, 1)) {
  Object.assign(canvas, { width: pixels.width, height: pixels.height }).getContext('2d').putImageData(pixels, 0, 0);
  return canvas;
}

async function loaded(element, source, event) {
  await new Promise((resolve, reject) => Object.assign(element, { [event]: resolve, onerror: reject }, source));
  return element;
}

export async function everyKindOfImageIsExactWithoutAResize(gpu) {
  const pixels = picture(37, 21);
  const [canvas, bitmap] = [canvasOf(pixels), await createImageBitmap(pixels)];
  const element = await loaded(new Image(), { src: URL.createObjectURL(await canvas.convertToBlob()) }, 'onload');
  const frame = new VideoFrame(bitmap, { timestamp: 0 });
  for (const image of [pixels, canvas, canvasOf(pixels, document.createElement('canvas')), bitmap, element, frame]) {
    equal(
      await gpu.fromImage(image, { layout: 'nhwc', channels: 'rgba', dtype: 'uint8' }).read(),
      pixels.data,
      image.constructor.name,
    );
  }
  const planes = gpu.fromImage(bitmap, { channels: 'bgr' });
  equal(planes.shape, [1, 3, 21, 37]);
  each(await planes.read(), 3 * 777, (i) => Math.fround(pixels.data[4 * (i % 777) + 2 - Math.floor(i / 777)] / 255));
  frame.close();
  bitmap.close();
  throws(() => gpu.fromImage(pixels, { std: 1e-50 }), 'invalid-argument', 'std');
  pixels.data.buffer.transfer();
  for (const closed of [frame, bitmap, pixels, new Image()])
    throws(() => gpu.fromImage(closed), 'invalid-argument', 'image');
}

export async function aVideoGivesItsCurrentFrame(gpu) {
  const video = await loaded(
    document.createElement('video'),
    { muted: true, loop: true, src: 'orange.webm' },
    'onloadeddata',
  );
  await Promise.all([video.play(), new Promise((resolve) => video.requestVideoFrameCallback(resolve))]);
  each(
    await gpu.fromImage(video, { layout: 'nhwc', dtype: 'uint8' }).read(),
    32 * 16 * 3,
    (i) => [200, 100, 50][i % 3],
    12,
  );
}

export async function aTaintedCanvasIsRefused(gpu) {
  const canvas = canvasOf(picture(2, 2), document.createElement('canvas'));
  // The same server under another name is another origin.
  canvas
    .getContext('2d')
    .drawImage(await loaded(new Image(), { src: `http://localhost:${location.port}/orange.png` }, 'onload'), 0, 0);
  throws(() => gpu.fromImage(canvas), 'invalid-argument', 'SecurityError');
  equal([gpu.memory().liveBytes, gpu.fromImage(picture(2, 2)).shape], [0, [1, 3, 2, 2]]);
}

export async function resizingFollowsItsMapping(gpu) {
  const [width, height, side] = [40, 24, 17];
  const pixels = picture(width, height);
  const level = (x, y, c) =>
    pixels.data[4 * (Math.min(Math.max(y, 0), height - 1) * width + Math.min(Math.max(x, 0), width - 1)) + c];
  const samplers = {
    nearest: (x, y, c) => level(Math.floor(x + 1e-9), Math.floor(y + 1e-9), c),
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
  for (const [fit, resized] of Object.entries({ stretch: [17, 17], letterbox: [17, 10], crop: [28, 17] })) {
    for (const [resize, dtype, tolerance] of [
      ['nearest', 'float16', 2e-3],
      ['bilinear', 'float32', 1e-4],
    ]) {
      const out = gpu.empty([3, side, side], dtype);
      const { scaleX, scaleY, offsetX, offsetY } = gpu.fromImage(pixels, {
        fit,
        resize,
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

export async function drawingShowsGreyColourAndFloats(gpu) {
  const canvas = new OffscreenCanvas(9, 9);
  const shown = (data, options) => (gpu.draw(gpu.from(data, options), canvas), pixelsOf(canvas));
  equal(await shown([[7, 200]], { dtype: 'uint8' }), [7, 7, 7, 255, 200, 200, 200, 255]);
  equal(await shown([[[1, 0.2, -3]]]), [255, 51, 0, 255]);
  equal(await shown([[[1, 2, 3, 255]], [[9, 9, 9, 0]]], { dtype: 'uint8' }), [1, 2, 3, 255, 0, 0, 0, 0]);
  throws(() => gpu.draw(gpu.zeros([4, 4, 2]), canvas), 'invalid-dimensions', '[4, 4, 2]');
  throws(() => gpu.draw(gpu.zeros([4, 4]), canvasOf(picture(1, 1))), 'invalid-argument', 'another kind');
  equal([canvas.width, canvas.height], [1, 2]);
}

const bytesOf = (gpu, image, settings) =>
  gpu.fromImage(image, { layout: 'nhwc', channels: 'rgba', dtype: 'uint8', ...settings });

export async function anElementGivesAllOfItsFilesPixels(gpu) {
  const pixels = picture(12, 8);
  const url = URL.createObjectURL(await canvasOf(pixels).convertToBlob());
  for (const file of [url, 'orange.png']) {
    const expected = bytesOf(gpu, await loaded(new Image(), { src: file }, 'onload'));
    for (const html of [
      `<img srcset="${file} 2x">`,
      `<img srcset="${file} 0.5x">`,
      `<img srcset="${file} 300w" sizes="100px">`,
      `<picture><source srcset="${file} 2x"><img></picture>`,
      `<img src="${file}" width="3" height="5">`,
    ]) {
      document.body.innerHTML = html;
      const got = bytesOf(gpu, await loaded(document.querySelector('img'), {}, 'onload'));
      equal([got.shape, await got.read()], [expected.shape, await expected.read()], html);
    }
  }
}

export async function anSvgWithOnlyAViewBoxIsRead(gpu) {
  for (const [attributes, aspect, width] of [
    ['viewBox="0 0 2 2" width="6" height="6"', 1, 6],
    ['viewBox="0 0 4 2" width="8"', 2, 8],
    ['viewBox="0 0 4 2"', 2, 300],
    // Each browser has its own default size for these.
    ['viewBox="0 0 2 2"', 1],
    ['viewBox="0 0 2 4"', 0.5],
  ]) {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${attributes}>
      <rect width="100%" height="100%" fill="red"/><rect x="50%" width="50%" height="100%" fill="blue"/></svg>`;
    const image = await loaded(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` }, 'onload');
    const [, rows, columns] = bytesOf(gpu, image).shape;
    equal([columns / rows, columns], [aspect, width ?? columns], attributes);
    const halves = bytesOf(gpu, image, { width: 2, height: 1, resize: 'nearest' });
    equal(await halves.read(), [255, 0, 0, 255, 0, 0, 255, 255], attributes);
  }
}

export async function aCanvasOfAnyContextIsRead(gpu) {
  const pixels = picture(5, 3);
  for (const make of [() => new OffscreenCanvas(1, 1), () => document.createElement('canvas')]) {
    const [bitmap, drawn, blank] = [make(), make(), make()].map((canvas) =>
      Object.assign(canvas, { width: 5, height: 3 }),
    );
    bitmap.getContext('bitmaprenderer').transferFromImageBitmap(await createImageBitmap(pixels));
    equal(await bytesOf(gpu, bitmap).read(), pixels.data, 'bitmaprenderer');
    gpu.draw(bytesOf(gpu, pixels).slice(0), drawn);
    equal(await bytesOf(gpu, drawn).read(), pixels.data, 'webgpu');
    equal(await bytesOf(gpu, blank).read(), Array(60).fill(0), 'no context');
    ok(blank.getContext('2d'), 'a free choice of context');
  }
}

export async function aBitmapCanvasOfAnotherSizeIsNotCropped(gpu) {
  const halves = new ImageData(
    new Uint8ClampedArray(16 * 4).map((_, i) => (i % 4 === 3 || i % 32 >= 16 ? 255 : 0)),
    8,
    2,
  );
  for (const side of [1, 4, 20]) {
    for (const canvas of [new OffscreenCanvas(1, 1), document.createElement('canvas')]) {
      Object.assign(canvas, { width: side, height: side });
      canvas.getContext('bitmaprenderer').transferFromImageBitmap(await createImageBitmap(halves));
      const got = bytesOf(gpu, canvas, { width: 2, height: 1, resize: 'nearest' });
      equal(await got.read(), [0, 0, 0, 255, 255, 255, 255, 255], `${canvas} of ${side}`);
      equal(await bytesOf(gpu, canvas).read(), halves.data);
    }
  }
}
