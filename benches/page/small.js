// The page for small calls and whole jobs, with restride's default settings and no timestamps in the way.

import { init } from 'restride';
import { jaxDevice, tfjsBackend } from '../contestants/peers.js';
import { decoding } from '../recipes/decoding.js';
import { detection } from '../recipes/detection.js';
import { embeddings } from '../recipes/embeddings.js';
import { matting } from '../recipes/matting.js';
import { chains, mixedTransposes, plainNumbers, transposes } from './small-results.js';
import { tiles, tokens } from './small-stores.js';
import { offer, options } from './tasks.js';

/** @import { Gpu } from 'restride' */
/** @import { Row, Task } from '../types.js' */

/** @type {Record<string, Record<string, (gpu: Gpu, withPeers: boolean) => Promise<Row | Row[]>>>} */
const GROUPS = {
  small: { transposes, chains, tiles, tokens, plainNumbers },
  // A group of their own, because jax-js compiles a kernel for each shape.
  mixed: { mixedTransposes },
  recipes: {
    detection,
    matting,
    embeddings,
    'decoding, short': (gpu) => decoding(gpu, 2048),
    'decoding, long': (gpu) => decoding(gpu, options.scale < 1 ? 4096 : 32_768),
  },
};

/** @type {(group: string) => Promise<Task[]>} */
async function open(group) {
  const gpu = await init();
  await tfjsBackend();
  await jaxDevice();
  await gpu.compiled();
  return Object.entries(GROUPS[group]).map(([name, measure]) => ({ name, run: () => measure(gpu, options.withPeers) }));
}

offer(Object.fromEntries(Object.keys(GROUPS).map((group) => [group, () => open(group)])));
