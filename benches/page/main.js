// The page for large operations, transfers and frames.

import './meter.js';
import { gpu } from '../contestants/restride.js';
import { image, transfers } from './calls.js';
import { CASES, measure } from './kernels.js';

/** @type {Record<string, () => Promise<import('../types.js').Row[]>>} */
const CALLS = { transfers, image };

/** @type {(group: string, withPeers: boolean) => Promise<import('../types.js').Row[]>} */
async function run(group, withPeers) {
  if (group in CALLS) return CALLS[group]();
  const rows = [];
  for (const job of CASES[group]) rows.push(await measure(job, withPeers));
  return rows;
}

const { vendor, architecture, description } = gpu.device.adapterInfo;
Object.assign(globalThis, {
  bench: {
    adapter: description || `${vendor} ${architecture}`,
    groups: [...Object.keys(CASES), ...Object.keys(CALLS)],
    run,
  },
});
