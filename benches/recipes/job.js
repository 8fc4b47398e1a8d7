// A whole job, from a model's output on the GPU to its answer, by each contestant.

import { race } from '../page/race.js';
import { options } from '../page/tasks.js';

/** @import { Gpu } from 'restride' */
/** @import { Row } from '../types.js' */

/** @typedef {() => Promise<() => ArrayLike<number> | Promise<ArrayLike<number>>>} Attempt It gives the way to its answer. */

const REPEATS = 31;
/** By then a repeated operation has asked for its tuned kernel. */
const CALLS_TO_SETTLE = 10;

/** Distinct numbers, spread evenly from `low` to `high` in a scattered order. */
export const scattered = (/** @type {number} */ length, low = 0, high = 1) =>
  new Float32Array(length).map((_, i) => low + ((high - low) * (Math.imul(i + 1, 0x9e3779b9) >>> 0)) / 2 ** 32);

/**
 * The positions of the largest values, largest first, as a careful app would find them.
 * @param {Float32Array} values @param {number} k
 */
export function bestOf(values, k) {
  /** @type {number[]} */
  const best = [];
  let least = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i] <= least) continue;
    best.splice(best.findLastIndex((other) => values[other] >= values[i]) + 1, 0, i);
    if (best.length > k) best.pop();
    if (best.length === k) least = values[best[k - 1]];
  }
  return best;
}

/**
 * @param {Gpu} gpu @param {string} name @param {{ restride: Attempt, tfjs: Attempt, loop: Attempt }} attempts
 * @param {ArrayLike<number>} wanted @param {number} tolerance
 * @returns {Promise<Row>}
 */
export async function raceJob(gpu, name, { restride, tfjs, loop }, wanted, tolerance) {
  // A failure here comes again in the race, which reports it.
  for (let k = 0; k < CALLS_TO_SETTLE; k++) await restride().catch(() => {});
  await gpu.compiled();
  const contestants = { restride, ...(options.withPeers && { 'TensorFlow.js': tfjs }), 'read back and loop': loop };
  return race(name, REPEATS, contestants, async (answer) => {
    const got = Array.from(await answer());
    return got.length === wanted.length && got.every((value, i) => Math.abs(value - wanted[i]) <= tolerance);
  });
}
