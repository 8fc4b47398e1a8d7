// Seeded large copies of any rank, width and alignment.

import { denseStrides, move, permuted, product, widthOf } from './moves.js';

/** @type {import('restride').DType[]} */
const DTYPES = ['uint8', 'float16', 'float32', 'complex64', 'complex128'];
const EXTENTS = [2, 3, 5, 7, 11, 13, 16, 24, 31, 32, 49, 61, 64, 100, 127, 128, 251, 256, 509, 1021];
const BYTES = 2.1e8;
/** A view's parent stays below this. */
const MOST_BYTES = 6e8;

/** @param {number} seed */
export function generator(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return (/** @type {number} */ below) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32) * below);
  };
}

/**
 * A view into a parent that has its axes in `order`, with some of them cropped, flipped or stepped.
 * @param {ReturnType<typeof generator>} draw @param {number[]} shape @param {number[]} order @param {string[]} changes
 */
function side(draw, shape, order, changes) {
  const cuts = shape.map(() => ({ before: 0, step: 1, after: 0 }));
  for (const change of changes) {
    const cut = cuts[draw(shape.length)];
    if (change === 'crop') Object.assign(cut, { before: draw(4), after: 1 + draw(3) });
    else cut.step *= { flip: -1, step: 2, broadcast: 0 }[change] ?? 1;
  }
  const parent = cuts.map(({ before, step, after }, k) => before + Math.max(shape[k] * Math.abs(step), 1) + after);
  const ordered = denseStrides(permuted(parent, order));
  let offset = changes.includes('offset') ? 1 + draw(15) : 0;
  const strides = cuts.map(({ before, step }, k) => {
    const stride = ordered[order.indexOf(k)];
    offset += stride * (before + (step < 0 ? (1 - shape[k]) * step : 0));
    return stride * step;
  });
  return { side: { strides, offset }, elements: product(parent) + 16 };
}

/**
 * @param {number} seed
 * @returns {import('../types.js').Move}
 */
export function randomMove(seed) {
  const draw = generator(seed);
  const dtype = DTYPES[seed % DTYPES.length];
  const rank = 2 + (seed % 7);
  for (;;) {
    const shape = Array.from({ length: rank }, () => EXTENTS[draw(EXTENTS.length)]);
    const last = draw(rank);
    shape[last] = Math.round((BYTES / widthOf(dtype) / product(shape)) * shape[last]);
    const order = shape.map((_, k) => k);
    const shuffled = order
      .map((k) => [draw(1000), k])
      .sort((a, b) => a[0] - b[0])
      .map(([, k]) => k);
    const reads = ['offset', 'crop', 'flip']
      .filter(() => draw(3) === 0)
      .concat(['step', 'broadcast'].filter(() => draw(8) === 0));
    const writes = ['offset', 'crop', 'step'].filter(() => draw(8) === 0);
    const [from, to] = [side(draw, shape, shuffled, reads), side(draw, shape, order, writes)];
    if (shape[last] >= 5 && Math.max(from.elements, to.elements) * widthOf(dtype) < MOST_BYTES) {
      return move(`seed ${seed}: ${dtype} ${shape.join('x')}`, dtype, shape, from.side, to.side);
    }
  }
}
