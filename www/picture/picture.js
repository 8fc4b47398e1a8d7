// Shows the visitor's picture, prepared for the model that they choose.

import { element, find, inTurn, listed, report } from '../page.js';
import { MODELS } from './models.js';
import { showPlanes } from './planes.js';
import { showPrepared } from './prepare.js';
import { samplePicture } from './sample.js';

/** @import { Gpu } from 'restride' */
/** @import { Picture } from './prepare.js' */

/** An element, since `createImageBitmap` cannot decode an SVG file. @param {File} file */
async function decoded(file) {
  const image = element('img', { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    return image;
  } catch {
    throw new Error(`This browser cannot open ${file.name} as a picture. Try a JPEG, PNG, WebP or SVG.`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** @param {Gpu} gpu */
export function startPicture(gpu) {
  const input = /** @type {HTMLInputElement} */ (find('#file'));
  const model = /** @type {HTMLSelectElement} */ (find('#model'));
  /** @type {Promise<Picture>} */
  let chosen = Promise.resolve(samplePicture());

  const show = () =>
    report('picture', async (isSuperseded) => {
      const image = await chosen;
      return inTurn(async () => {
        if (isSuperseded()) return '';
        const [name, facts] = [model.value, await showPlanes(gpu, image)];
        const shape = showPrepared(gpu, image, MODELS[name], facts);
        await gpu.synchronize();
        const background = facts.isOpaque ? '' : ' The model takes no alpha, so the picture was put on white.';
        return `${facts.width}×${facts.height} pixels became ${name}'s input, float32 ${listed(shape)}.${background}`;
      });
    });
  const choose = (/** @type {File | undefined} */ file) => {
    if (!file || input.matches(':disabled')) return;
    chosen = decoded(file);
    show();
  };

  model.append(...Object.keys(MODELS).map((textContent) => element('option', { textContent })));
  model.onchange = show;
  input.onchange = () => choose(input.files?.[0]);
  find('#picture').ondragover = (event) => event.preventDefault();
  find('#picture').ondrop = (event) => {
    event.preventDefault();
    choose(event.dataTransfer?.files[0]);
  };
  show();
}
