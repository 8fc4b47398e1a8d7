// The groups of large operations, which are timed on the GPU beside a plain copy.

import { HELD_OUT_APPS, TUNED_APPS } from './apps.js';
import { HELD_OUT_CHAINS, TUNED_CHAINS } from './chains.js';
import { atBothSizes, SIZES } from './computation.js';
import { FUSED } from './computations.js';
import { CONSUMERS } from './consumers.js';
import { nchw, padded, permutation } from './moves.js';
import { LAYOUTS, TTC57 } from './permutations.js';
import { randomChain } from './random-chains.js';
import { randomMove } from './random.js';
import { RESIZES } from './resizes.js';

/** @import { Case, Options } from '../types.js' */

/** The planner was tuned on the seeds below this one. */
const FIRST_FRESH_SEED = 2000;

/** @type {(first: number, length: number) => number[]} */
const seeds = (first, length) => Array.from({ length }, (_, k) => first + k);

/** @type {Record<string, (options: Options) => Case[]>} */
export const GROUPS = {
  chains: ({ scale, seed = FIRST_FRESH_SEED }) =>
    atBothSizes([...HELD_OUT_CHAINS, ...seeds(seed, 14).map(randomChain)], scale),
  'chains-tune': ({ scale, seed = 0 }) => atBothSizes([...TUNED_CHAINS, ...seeds(seed, 14).map(randomChain)], scale),
  apps: ({ scale }) => atBothSizes(HELD_OUT_APPS, scale),
  'apps-tune': ({ scale }) => atBothSizes(TUNED_APPS, scale),
  consumers: ({ scale }) => CONSUMERS.map((make) => make(scale * SIZES['200 MB'])),
  resize: ({ scale }) => RESIZES.map((make) => make(scale)),
  fused: ({ scale }) => FUSED.map((make) => make(scale * SIZES['200 MB'])),
  ttc57: () => TTC57.map(permutation),
  layouts: () => LAYOUTS.map(permutation),
  random: ({ seed = FIRST_FRESH_SEED }) => seeds(seed, 105).map(randomMove),
  nchw: () => nchw(1),
  stepped: () => nchw(2),
  padded,
};
