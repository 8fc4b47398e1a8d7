// GPU time of large operations, beside a plain copy of as many bytes.

import { extrema, fused, userKernel } from '../cases/computations.js';
import { nchw, padded, permutation } from '../cases/moves.js';
import { LAYOUTS, TTC57 } from '../cases/permutations.js';
import { randomMove } from '../cases/random.js';
import { PEERS } from '../contestants/peers.js';
import { plainCopy, restride } from '../contestants/restride.js';
import { check } from './check.js';
import { gpuTime } from './meter.js';
import { wallTime } from './race.js';

/** @import { Case, Row, Run } from '../types.js' */

const REPEATS = 15;
/** The planner was tuned on the seeds below 2000. */
const FIRST_FRESH_SEED = 2000;

/** @type {Record<string, Case[]>} */
export const CASES = {
  ttc57: TTC57.map(permutation),
  layouts: LAYOUTS.map(permutation),
  random: Array.from({ length: 105 }, (_, k) => randomMove(FIRST_FRESH_SEED + k)),
  nchw: nchw(1),
  stepped: nchw(2),
  padded: padded(),
  fused: fused(),
  argmax: extrema(),
  kernel: [userKernel('float32')],
};

/** @type {Run | undefined} */
let heater;
let lastBusy = -Infinity;

/** An idle card lowers its clocks, so a burst follows 100 ms of copying, or another burst closely. */
async function warmUp() {
  heater ??= plainCopy({ bytes: 2 ** 29 });
  const until = performance.now() + (performance.now() - lastBusy < 30 ? 10 : 100);
  while (performance.now() < until) await wallTime(heater, 20);
}

/** @param {Run} run */
export async function time(run) {
  await wallTime(run, 2);
  await warmUp();
  const times = { wall: await wallTime(run, REPEATS), gpu: await gpuTime(run, REPEATS) };
  lastBusy = performance.now();
  return times;
}

/** @type {(job: Case, withPeers: boolean) => Promise<Row>} */
export async function measure(job, withPeers) {
  /** @type {Record<string, (job: Case) => Run | undefined | Promise<Run | undefined>>} */
  const contestants = {
    copy: (job) => plainCopy(job),
    restride,
    'by hand': (job) => ('byHand' in job ? plainCopy(job, job.byHand) : undefined),
    ...(withPeers ? PEERS : {}),
  };
  /** @type {Row} */
  const row = { name: job.name, times: {} };
  for (const [name, prepare] of Object.entries(contestants)) {
    let run;
    try {
      run = await prepare(job);
      if (!run) continue;
      const times = await time(run);
      if (name !== 'copy') await check(job, run);
      row.times[name] = times;
      if ('kernels' in run) row.kernels = String(run.kernels ?? '');
    } catch (error) {
      row.failures = { ...row.failures, [name]: String(error).slice(0, 200) };
    }
    await run?.done?.();
  }
  return row;
}
