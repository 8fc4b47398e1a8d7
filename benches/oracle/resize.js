// One axis of a resize: Pillow's arithmetic for bytes, and for floats the two taps that the peers take.

import { product } from '../cases/moves.js';

/** @import { Elements } from './consumers.js' */

/** @type {Record<string, [support: number, weight: (distance: number) => number]>} */
const FILTERS = {
  bilinear: [1, (d) => Math.max(1 - d, 0)],
  bicubic: [2, (d) => (d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * -0.5 : 0)],
};
const ONE = 2 ** 22;

/** @type {(from: number, to: number, filter: string, isBytes: boolean, i: number) => { first: number, weights: number[] }} */
function taps(from, to, filter, isBytes, i) {
  const [[support, weight], scale] = [FILTERS[filter], from / to];
  const [centre, stretch] = [(i + 0.5) * scale, isBytes ? Math.max(scale, 1) : 1];
  const first = Math.max(Math.trunc(centre - support * stretch + 0.5), 0);
  const length = Math.min(Math.trunc(centre + support * stretch + 0.5), from) - first;
  const raw = Array.from({ length }, (_, k) => weight(Math.abs((first + k + 0.5 - centre) / stretch)));
  const total = raw.reduce((a, b) => a + b);
  const fixed = (/** @type {number} */ share) => Math.trunc(share * ONE + (share < 0 ? -0.5 : 0.5)) / ONE;
  return { first, weights: raw.map((each) => (isBytes ? fixed(each / total) : each / total)) };
}

/** @type {(element: Elements, shape: number[], axis: number, to: number, filter: string, isBytes: boolean) => Elements} */
export function resampled(element, shape, axis, to, filter, isBytes) {
  const stride = product(shape.slice(axis + 1));
  /** @type {ReturnType<typeof taps>[]} */
  const known = [];
  return (index) => {
    const [i, outer] = [Math.floor(index / stride) % to, Math.floor(index / stride / to)];
    const { first, weights } = (known[i] ??= taps(shape[axis], to, filter, isBytes, i));
    const start = (outer * shape[axis] + first) * stride + (index % stride);
    let sum = 0;
    for (let k = 0; k < weights.length; k++) sum += weights[k] * element(start + k * stride);
    return isBytes ? Math.min(Math.max(Math.floor(sum + 0.5), 0), 255) : sum;
  };
}
