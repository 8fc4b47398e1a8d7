// Takes a picture to planes and back.

import { find } from '../page.js';

/** @import { Gpu, ImageSource } from 'restride' */

const PREVIEW_SIDE = 480;
const RGBA = /** @type {const} */ ({ layout: 'nhwc', channels: 'rgba', dtype: 'uint8' });

/** Gives what it learnt of the picture on the way. @param {Gpu} gpu @param {ImageSource} image */
export async function showPlanes(gpu, image) {
  const [[height, width], ...answers] = gpu.scope(() => {
    const rgba = gpu.fromImage(image, RGBA).slice(0);
    const planes = rgba.permute(2, 0, 1).copy();

    const scale = Math.min(PREVIEW_SIDE / Math.max(rgba.shape[0], rgba.shape[1]), 1);
    const [height, width] = rgba.shape.map((side) => Math.ceil(side * scale));
    const preview = planes.resize([height, width]);
    gpu.draw(gpu.fromImage(image, { ...RGBA, width, height }).slice(0), find('#original'));
    [...preview.unbind(0), preview.permute(1, 2, 0)].forEach((source, k) =>
      gpu.draw(source, find(`#planes :nth-child(${k + 1}) > canvas`)),
    );
    return /** @type {const} */ ([
      rgba.shape,
      planes.permute(1, 2, 0).eq(rgba).all().item(),
      planes.slice(3).eq(255).all().item(),
    ]);
  });
  const [isUnchanged, isOpaque] = await Promise.all(answers);
  if (!isUnchanged) throw new Error('The picture changed on its way to planes and back.');
  find('#round-trip').textContent = `All ${width}×${height} pixels came back unchanged, alpha included.`;
  return { width, height, isOpaque };
}
