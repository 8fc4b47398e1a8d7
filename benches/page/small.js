// The page for small calls, with restride's default settings and no timestamps in the way.

import { init } from 'restride';
import { jaxDevice, tfjsBackend } from '../contestants/peers.js';
import { chains, mixedTransposes, plainNumbers, transposes } from './small-results.js';
import { tiles, tokens } from './small-stores.js';

/** Mixed shapes are a group of their own because jax-js compiles a kernel for each. */
const GROUPS = { small: [transposes, chains, tiles, tokens, plainNumbers], mixed: [mixedTransposes] };

/** @type {(group: keyof typeof GROUPS, withPeers: boolean) => Promise<import('../types.js').Row[]>} */
async function run(group, withPeers) {
  const gpu = await init();
  await tfjsBackend();
  await jaxDevice();
  await gpu.compiled();
  const rows = [];
  for (const measure of GROUPS[group]) rows.push(...(await measure(gpu, withPeers)));
  return rows;
}

Object.assign(globalThis, { bench: { run } });
