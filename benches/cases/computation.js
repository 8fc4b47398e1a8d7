// Turns one formula into a case: the oracle gives its result's shape and values, and its size follows a budget.

import { elementsOf } from '../noise.js';
import { Oracle } from '../oracle/oracle.js';
import { bytesOf } from './moves.js';

/** @import { DType } from 'restride' */
/** @import { Case, Computation, Formula, Input, Scope } from '../types.js' */

/** @type {(dtype: DType, ...shape: number[]) => Input} */
export const input = (dtype, ...shape) => ({ dtype, shape });

/** @type {(inputs: Input[]) => Oracle[]} */
export const oraclesOf = (inputs) =>
  inputs.map((each, place) => Oracle.dense(each.dtype, each.shape, elementsOf(each, place)));

/** @type {(formula: Formula, inputs: Input[]) => Oracle} */
function evaluate(formula, inputs) {
  const [a, b, c] = oraclesOf(inputs);
  /** @type {(kernel: Parameters<Scope['kernel']>[0], sources: Record<string, Oracle>) => Oracle} */
  const kernel = ({ dtype, value }, sources) => Oracle.map(Object.values(sources), value, dtype);
  return /** @type {never} */ (formula(/** @type {never} */ ({ a, b, c, gpu: Oracle, kernel })));
}

/**
 * `reads` is the share of the first input that the formula needs.
 * @type {(name: string, inputs: Input[], formula: Formula, more?: Partial<Computation> & { reads?: number }) => Computation}
 */
export function computation(name, inputs, formula, { reads = 1, ...more } = {}) {
  const oracle = more.oracle ?? ((/** @type {Input[]} */ given) => evaluate(formula, given));
  const { dtype, shape } = /** @type {Input} */ (oracle(inputs));
  const read = inputs.reduce((sum, each, place) => sum + bytesOf(each) * (place ? 1 : reads), 0);
  return { name, inputs, formula, oracle, dtype, shape, bytes: read + bytesOf({ dtype, shape }), ...more };
}

/** @typedef {(bytes: number) => Case} Sizable A case whose inputs or result, whichever is larger, have that size. */

/**
 * The first extent is a count that follows the budget. Where one item is too large, its longest side is halved.
 * @template {Case} Made
 * @param {number[]} extents Those after the count. @param {(...extents: number[]) => Made} make
 * @returns {(bytes: number) => Made}
 */
export const sizable = (extents, make) => (bytes) => {
  const largerSide = (/** @type {Case} */ job) => Math.max(bytesOf(job), job.bytes - bytesOf(job));
  // Measured on many items, so that a table which they share counts for little.
  const items = (/** @type {number[]} */ sides) => (1e6 * bytes) / largerSide(make(1e6, ...sides));
  let sides = extents;
  while (items(sides) < 0.75 && Math.max(...sides) > 8) {
    const longest = Math.max(...sides);
    sides = sides.with(sides.indexOf(longest), Math.ceil(longest / 2));
  }
  return make(Math.max(Math.round(items(sides)), 1), ...sides);
};

/** Past any cache, and the size that apps have. */
export const SIZES = { '200 MB': 2e8, '12 MB': 12e6 };

/** @type {(cases: Sizable[], scale: number) => Case[]} */
export const atBothSizes = (cases, scale) =>
  Object.entries(SIZES).flatMap(([size, bytes]) =>
    cases.map((make) => make(bytes * scale)).map((job) => ({ ...job, name: `${job.name}, ${size}` })),
  );
