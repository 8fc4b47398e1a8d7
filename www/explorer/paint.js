// Paints one side of a copy: numbered cells if they fit, and a pixel for many cells if not.

import { sizeOf } from '../measure.js';
import { finderOf, positionOf, spanOf, unravel } from './positions.js';

/** @import { Grid } from './grid.js' */
/** @import { View } from './positions.js' */

/** @typedef {{ whole: readonly number[], view: View, source: View }} Side `view` is the part of `whole` in the copy. */
/** @typedef {(index: number[] | undefined) => number[]} Colouring The RGBA of an element of the copy, or of none. */

/** Pale hues from red to violet, and a translucent grey. The legend in styles/demo.css has the same colours. */
const RAINBOW = Array.from({ length: 301 }, (_, hue) => {
  const level = (/** @type {number} */ peak) =>
    Math.max(-1, Math.min(Math.abs(((hue - peak + 540) % 360) - 180) / 30 - 3, 1));
  return [...[0, 120, 240].map((peak) => 184 - 54 * level(peak)), 255];
});
const LEFT_ALONE = [136, 136, 136, 51];
/** Cells of this side and more are drawn one by one. */
const LEAST_CELL = 4;
const MOST_DOTS = 4096;

/** @param {CanvasRenderingContext2D} context @param {Grid} grid @param {Side} side @param {Colouring} colourOf */
function paintCells(context, { cellWidth, cellHeight, cornerOf }, { whole, view, source }, colourOf) {
  Object.assign(context, { font: '13px system-ui, sans-serif', textAlign: 'center', textBaseline: 'middle' });
  const widest = context.measureText(`${spanOf(source)[1]}`).width;
  const [indexAt, hasNumbers] = [finderOf(view), cellHeight >= 16 && widest + 4 <= cellWidth];
  for (let position = 0; position < sizeOf(whole); position++) {
    const [[x, y], index] = [cornerOf(position), indexAt(position)];
    const [red, green, blue, alpha] = colourOf(index);
    context.fillStyle = `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
    context.fillRect(x, y, cellWidth - 1, cellHeight - 1);
    if (!index || !hasNumbers) continue;
    context.fillStyle = '#111';
    context.fillText(`${positionOf(source, index)}`, x + cellWidth / 2, y + cellHeight / 2);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Grid} grid @param {Side} side @param {Colouring} colourOf */
function paintPixels(context, { cellWidth, cellHeight, cornerOf, positionAt }, { whole, view }, colourOf) {
  const { width, height } = context.canvas;
  const [indexAt, pixels] = [finderOf(view), new ImageData(width, height)];
  // Where a pixel holds many cells, sampling its centre would show stripes that the tensor does not have.
  const within = (/** @type {number} */ cell) => (cell < 1 ? Math.random() : 0.5);
  for (let i = 0; i < width * height; i++) {
    const position = positionAt((i % width) + within(cellWidth), Math.floor(i / width) + within(cellHeight));
    if (position !== undefined) pixels.data.set(colourOf(indexAt(position)), 4 * i);
  }
  context.putImageData(pixels, 0, 0);

  // A small or sparse part of a large tensor may lie between the samples.
  const count = sizeOf(view.shape);
  if (count > sizeOf(whole) / 16) return;
  for (let k = 0; k < count; k += Math.ceil(count / MOST_DOTS)) {
    const index = unravel(view.shape, k);
    const [x, y] = cornerOf(positionOf(view, index));
    context.fillStyle = `rgb(${colourOf(index).slice(0, 3)})`;
    context.fillRect(Math.floor(x) - 2, Math.floor(y) - 2, 5, 5);
  }
}

/** @param {HTMLCanvasElement} canvas @param {Grid} grid @param {Side} side */
export function paint(canvas, grid, side) {
  const hasCells = Math.min(grid.cellWidth, grid.cellHeight) >= LEAST_CELL;
  const scale = hasCells ? devicePixelRatio : 1;
  Object.assign(canvas, { width: Math.ceil(grid.width * scale), height: Math.ceil(grid.height * scale) });
  Object.assign(canvas.style, { width: `${canvas.width / scale}px`, height: `${canvas.height / scale}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(scale, scale);

  const [first, last] = spanOf(side.source);
  const huesPerPosition = (RAINBOW.length - 1) / (last - first || 1);
  /** @type {Colouring} */
  const colourOf = (index) =>
    index ? RAINBOW[Math.round((positionOf(side.source, index) - first) * huesPerPosition)] : LEFT_ALONE;
  (hasCells ? paintCells : paintPixels)(context, grid, side, colourOf);
}
