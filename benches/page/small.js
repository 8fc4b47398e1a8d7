// The page for small calls, with restride's default settings and no timestamps in the way.

import { init } from 'restride';
import { jaxDevice, tfjsBackend } from '../contestants/peers.js';
import { chains, mixedTransposes, plainNumbers, transposes } from './small-results.js';
import { tiles, tokens } from './small-stores.js';
import { offer, options } from './tasks.js';

/** Mixed shapes are a group of their own because jax-js compiles a kernel for each. */
const GROUPS = { small: { transposes, chains, tiles, tokens, plainNumbers }, mixed: { mixedTransposes } };

/** @type {(group: keyof typeof GROUPS) => Promise<import('../types.js').Task[]>} */
async function open(group) {
  const gpu = await init();
  await tfjsBackend();
  await jaxDevice();
  await gpu.compiled();
  return Object.entries(GROUPS[group]).map(([name, measure]) => ({ name, run: () => measure(gpu, options.withPeers) }));
}

offer({ small: () => open('small'), mixed: () => open('mixed') });
