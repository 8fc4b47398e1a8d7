// Shows both tensors of a copy, and the partner of the cell that has the pointer or the focus.

import { sizeOf } from '../measure.js';
import { find, listed } from '../page.js';
import { gridOf } from './grid.js';
import { paint } from './paint.js';
import { finderOf, positionOf, spanOf, unravel } from './positions.js';

/** @import { Tensor } from 'restride' */
/** @import { Grid } from './grid.js' */
/** @import { Side } from './paint.js' */

/** @typedef {Side & { name: 'source' | 'destination', grid?: Grid }} Half */

const HINT = 'Point at a cell to see its partner, or focus a tensor and use the arrow keys.';

/** @type {(half: Half, position: number) => string} */
const describe = ({ name, whole }, position) => `${name}${listed(unravel(whole, position))} (position ${position})`;

/** @param {Half} half @param {number} [position] */
function mark({ name, grid }, position) {
  const marker = find(`#${name} mark`);
  marker.hidden = position === undefined;
  if (position === undefined || !grid) return;
  const [left, top] = grid.cornerOf(position);
  marker.style.cssText = `left: ${left}px; top: ${top}px; width: ${grid.cellWidth}px; height: ${grid.cellHeight}px`;
}

/** @param {Half} half @param {Half} other @param {number} [position] */
function select(half, other, position) {
  const index = position === undefined ? undefined : finderOf(half.view)(position);
  const partner = index && positionOf(other.view, index);
  mark(half, position);
  mark(other, partner);
  let text = HINT;
  if (position !== undefined) {
    const repeats = sizeOf(half.view.shape.filter((_, k) => !half.view.strides[k]));
    const verb = half.name === 'source' ? 'goes to' : 'comes from';
    const fate = partner === undefined ? 'is left alone' : `${verb} ${describe(other, partner)}`;
    text = `${describe(half, position)} ${fate}${index && repeats > 1 ? `, and to ${repeats - 1} more` : ''}.`;
  }
  find('#partner').textContent = text;
}

/** @param {Half} half @param {Half} other */
function listen(half, other) {
  const [canvas, size] = [find(`#${half.name} canvas`), sizeOf(half.whole)];
  let current = sizeOf(half.view.shape) ? spanOf(half.view)[0] : 0;
  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const position = half.grid?.positionAt(offsetX, offsetY);
    current = position ?? current;
    select(half, other, position);
  };
  canvas.onfocus = () => select(half, other, current);
  canvas.onblur = () => select(half, other);
  canvas.onpointerleave = () => document.activeElement === canvas || select(half, other);
  canvas.onkeydown = (event) => {
    const row = half.whole.at(-1) ?? 1;
    const steps = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -row,
      ArrowDown: row,
      Home: -current,
      End: size - 1 - current,
    };
    if (!(event.key in steps)) return;
    event.preventDefault();
    const next = current + steps[/** @type {keyof typeof steps} */ (event.key)];
    if (next >= 0 && next < size) select(half, other, (current = next));
  };
}

/** @param {Half} half */
function draw(half) {
  const [figure, isEmpty] = [find(`#${half.name}`), half.whole.includes(0)];
  find(`#${half.name} figcaption`).textContent = `${half.name} ${listed(half.whole)}${isEmpty ? ' is empty' : ''}`;
  find(`#${half.name} .diagram`).hidden = isEmpty;
  half.grid = isEmpty ? undefined : gridOf(half.whole, figure.clientWidth - 1);
  if (half.grid) paint(find(`#${half.name} canvas`), half.grid, half);
}

/** The figures must be showing, since their width decides the cells' size. @param {Tensor} src @param {Tensor} dst */
export function showDiagram(src, dst) {
  /** @type {(name: Half['name'], view: Tensor) => Half} */
  const halfOf = (name, { base, shape, strides, offset }) => ({
    name,
    whole: base.shape,
    view: { shape, strides, offset },
    source: { shape, strides: src.strides, offset: src.offset },
  });
  const [source, destination] = [halfOf('source', src), halfOf('destination', dst)];
  listen(source, destination);
  listen(destination, source);

  let drawnWidth = 0;
  const fit = () => {
    const width = find('#source').clientWidth;
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    [source, destination].forEach(draw);
    select(source, destination);
  };
  window.onresize = fit;
  fit();
}
