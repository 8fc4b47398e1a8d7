// What consumers give, as plain loops over a source's row-major elements.

import { denseStrides, permuted, product } from '../cases/moves.js';

/** @typedef {(index: number) => number} Elements */
/** @typedef {(forEach: (visit: (value: number) => void) => void) => number} Fold */

/** @type {(start: number, next: (total: number, value: number) => number) => Fold} */
const folding = (start, next) => (forEach) => {
  let total = start;
  forEach((value) => (total = next(total, value)));
  return total;
};

/** @satisfies {Record<string, Fold>} */
export const FOLDS = {
  sum: folding(0, (total, value) => total + value),
  min: folding(Infinity, Math.min),
  max: folding(-Infinity, Math.max),
  argmax(forEach) {
    let [best, most, index] = [0, -Infinity, 0];
    forEach((value) => {
      if (value > most) [best, most] = [index, value];
      index++;
    });
    return best;
  },
};

/** @type {(element: Elements, shape: number[], axes: number[], fold: Fold) => Elements} */
export function reduced(element, shape, axes, fold) {
  const strides = denseStrides(shape);
  const kept = shape.map((_, axis) => axis).filter((axis) => !axes.includes(axis));
  const keptStrides = denseStrides(permuted(shape, kept));
  /** @type {(at: number, depth: number, visit: (value: number) => void) => void} */
  function walk(at, depth, visit) {
    const [extent, stride] = [shape[axes[depth]], strides[axes[depth]]];
    for (let i = 0; i < extent; i++)
      if (depth + 1 < axes.length) walk(at + i * stride, depth + 1, visit);
      else visit(element(at + i * stride));
  }
  return (index) => {
    const start = kept.reduce(
      (sum, axis, k) => sum + (Math.floor(index / keptStrides[k]) % shape[axis]) * strides[axis],
      0,
    );
    return fold((visit) => walk(start, 0, visit));
  };
}

/**
 * It goes on from the last element where it can, so ask in ascending order.
 * @type {(element: Elements, shape: number[], axis: number) => Elements}
 */
export function scanned(element, shape, axis) {
  const stride = product(shape.slice(axis + 1));
  let [first, next, total] = [-1, 0, 0];
  return (index) => {
    const start = index - (Math.floor(index / stride) % shape[axis]) * stride;
    if (start !== first || next > index) [first, next, total] = [start, start, 0];
    for (; next <= index; next += stride) total += element(next);
    return total;
  };
}

/**
 * Ask in ascending order.
 * @type {(element: Elements, size: number) => Elements}
 */
export function nonzeroPositions(element, size) {
  let [position, found] = [-1, 0];
  return (index) => {
    while (found <= index && ++position < size) if (element(position)) found++;
    return position < size ? position : 0;
  };
}

/** @type {(make: () => ArrayLike<number>) => Elements} */
export function lazily(make) {
  /** @type {ArrayLike<number> | undefined} */
  let made;
  return (index) => (made ??= make())[index];
}

/**
 * Every value must be inside the range, and the bins' width a power of two.
 * @type {(element: Elements, size: number, bins: number, range: number[]) => Elements}
 */
export const counted = (element, size, bins, [low, high]) =>
  lazily(() => {
    const counts = new Uint32Array(bins);
    for (let i = 0; i < size; i++) counts[Math.floor(((element(i) - low) * bins) / (high - low))]++;
    return counts;
  });

/** @type {(element: Elements, length: number, k: number) => Elements} */
export function largest(element, length, k) {
  /** @type {Float32Array[]} */
  const rows = [];
  const sorted = (/** @type {number} */ row) =>
    new Float32Array(length).map((_, i) => element(row * length + i)).sort();
  return (index) => (rows[Math.floor(index / k)] ??= sorted(Math.floor(index / k)))[length - 1 - (index % k)];
}
