// Prepares a picture for a model, and writes the code that does the same.

import { find, listed } from '../page.js';

/** @import { Gpu } from 'restride' */
/** @import { Options } from './models.js' */

/** @typedef {HTMLImageElement | OffscreenCanvas} Picture */

/** @param {Picture} image @param {number} width @param {number} height */
function onWhite(image, width, height) {
  const canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.drawImage(image, 0, 0, width, height);
  return canvas;
}

/** @type {(width: number, height: number) => string} */
const onWhiteCode = (width, height) => `// The model takes no alpha, so put the picture on white.
const canvas = new OffscreenCanvas(${width}, ${height});
const context = canvas.getContext('2d');
context.fillStyle = 'white';
context.fillRect(0, 0, ${width}, ${height});
context.drawImage(image, 0, 0, ${width}, ${height});
`;

/** @type {(value: unknown) => string} */
const literal = (value) => (Array.isArray(value) ? listed(value) : JSON.stringify(value).replaceAll('"', "'"));

/**
 * Gives the shape of the model's input.
 * @param {Gpu} gpu @param {Picture} image @param {Options} options
 * @param {{ width: number, height: number, isOpaque: boolean }} facts
 */
export function showPrepared(gpu, image, options, { width, height, isOpaque }) {
  find('#picture-code').textContent = [
    `${isOpaque ? '' : onWhiteCode(width, height)}const input = gpu.fromImage(${isOpaque ? 'image' : 'canvas'}, {`,
    ...Object.entries(options).map(([name, value]) => `  ${name}: ${literal(value)},`),
    '});',
  ].join('\n');
  return gpu.scope(() => {
    const input = gpu.fromImage(isOpaque ? image : onWhite(image, width, height), options);
    const [mean, std] = [options.mean ?? 0, options.std ?? 1].map((values) => gpu.from([values].flat()));
    gpu.draw(input.slice(0).permute(1, 2, 0).mul(std).add(mean), find('#prepared'));
    return input.shape;
  });
}
