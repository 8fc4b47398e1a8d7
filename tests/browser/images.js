// Each kind of image in, and canvases out.

import { bytesOf, canvasOf, loaded, picture } from './fixtures/pictures.js';
import { each, equal, ok, pixelsOf, throws } from './support.js';

export async function everyKindOfImageIsExactWithoutAResize(gpu) {
  const pixels = picture(37, 21);
  const [canvas, bitmap] = [canvasOf(pixels), await createImageBitmap(pixels)];
  const element = await loaded(new Image(), { src: URL.createObjectURL(await canvas.convertToBlob()) }, 'onload');
  const frame = new VideoFrame(bitmap, { timestamp: 0 });
  for (const image of [pixels, canvas, canvasOf(pixels, document.createElement('canvas')), bitmap, element, frame]) {
    equal(await bytesOf(gpu, image).read(), pixels.data, image.constructor.name);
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

export async function aTaintedCanvasIsRefused(gpu) {
  const canvas = canvasOf(picture(2, 2), document.createElement('canvas'));
  // The same server under another name is another origin.
  canvas
    .getContext('2d')
    .drawImage(await loaded(new Image(), { src: `http://localhost:${location.port}/orange.png` }, 'onload'), 0, 0);
  throws(() => gpu.fromImage(canvas), 'invalid-argument', 'SecurityError');
  equal([gpu.memory().liveBytes, gpu.fromImage(picture(2, 2)).shape], [0, [1, 3, 2, 2]]);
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
