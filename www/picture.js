// Takes an image to float planes and back, each way in one pass.

import { byId, report } from './page.js';

/** @import { Gpu, Tensor } from 'restride' */

/** @param {Gpu} gpu */
function generated(gpu) {
  const [y, x] = [
    [192, 1],
    [1, 256],
  ].map((shape) => gpu.counting(0, { shape: [...shape, 1] }));
  const waves = '127.5 + 127.0 * sin(length(vec2(x - 70.0 - 58.0 * c, y - 60.0 - 72.0 * (c % 2.0))) / 14.0)';
  return gpu
    .transform({ x, y, c: gpu.counting(0, { shape: [4] }) }, waves, 'float32')
    .cast('uint8')
    .copy();
}

/** @param {Gpu} gpu @param {() => Tensor<'uint8'>} load */
async function roundTrip(gpu, load) {
  const canvases = byId('picture').querySelectorAll('canvas');
  const [[height, width], ...reads] = gpu.scope(() => {
    const rgb = load().slice('...', ':3');
    const planes = rgb.permute(2, 0, 1).cast('float32').div(255).copy();
    const pixels = planes.mul(255).add(0.5).cast('uint8').permute(1, 2, 0);
    [rgb, planes.slice(0), planes.slice(1), planes.slice(2), pixels].forEach((source, k) =>
      gpu.draw(source, canvases[k]),
    );
    return /** @type {const} */ ([rgb.shape, rgb.read(), pixels.read()]);
  });
  const [before, after] = await Promise.all(reads);
  if (before.some((byte, i) => byte !== after[i])) throw new Error('The image changed on the way.');
  return `All ${width}×${height} pixels came back unchanged.`;
}

/** @param {Gpu} gpu */
export function startPicture(gpu) {
  const show = (/** @type {File | undefined} */ file) =>
    file &&
    report('picture-result', async () => {
      const bitmap = await createImageBitmap(file);
      return roundTrip(gpu, () =>
        gpu.fromImage(bitmap, { layout: 'nhwc', channels: 'rgba', dtype: 'uint8' }).slice(0),
      ).finally(() => bitmap.close());
    });
  const input = /** @type {HTMLInputElement} */ (byId('file'));
  input.onchange = () => show(input.files?.[0]);
  byId('picture').ondragover = (event) => event.preventDefault();
  byId('picture').ondrop = (event) => {
    event.preventDefault();
    show(event.dataTransfer?.files[0]);
  };
  report('picture-result', () => roundTrip(gpu, () => generated(gpu)));
}
