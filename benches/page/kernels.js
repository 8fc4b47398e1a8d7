// GPU time of large operations, beside a plain copy of as many bytes.

import { PEERS } from '../contestants/peers.js';
import { compileAhead, heater, plainCopy, reserve, restride } from '../contestants/restride.js';
import { check } from './check.js';
import { gpuTime } from './meter.js';
import { wallTime } from './race.js';
import { isWanted, options } from './tasks.js';

/** @import { Case, Row, Run, Task } from '../types.js' */

const REPEATS = 15;
/** A slow contestant repeats for only about this long. */
const PATIENCE_MICROS = 5e4;
/** The cases whose kernels compile side by side. Each holds its temporaries meanwhile. */
const COMPILED_TOGETHER = 12;

/** A card that runs this much slower than at its best is not ready, and is given this long to recover. */
const SLOW = 1.3;
const RECOVERY_MS = 2000;

let lastBusy = -Infinity;
let fastest = Infinity;

/** An idle card lowers its clocks, so a burst follows a spell of work at full speed, which the first spell finds. */
async function warmUp() {
  const start = performance.now();
  const least = fastest === Infinity ? RECOVERY_MS : start - lastBusy < 30 ? 10 : 100;
  for (let wanted = least; performance.now() - start < options.scale * wanted;) {
    const taken = await wallTime(heater(), 20);
    fastest = Math.min(fastest, taken);
    wanted = taken > SLOW * fastest ? RECOVERY_MS : least;
  }
}

/** @param {Run} run */
async function time(run) {
  await wallTime(run, 1);
  const wall = await wallTime(run, 1);
  const repeats = Math.min(Math.floor((options.scale * PATIENCE_MICROS) / wall), REPEATS);
  if (!repeats) return { wall, ...(await gpuTime(run, 1)) };
  await warmUp();
  const times = { wall: await wallTime(run, repeats), ...(await gpuTime(run, repeats)) };
  lastBusy = performance.now();
  return times;
}

/** @type {(job: Case, contestant: string, run: Run | undefined) => Promise<Row>} */
async function measure(job, contestant, run) {
  if (!run) return { name: job.name, times: {} };
  try {
    const { labels, ...timing } = await time(run);
    if (!labels.length && contestant in PEERS) throw new Error('it ran on the CPU');
    if (run.reset) {
      run.reset();
      await run.once();
    }
    if (contestant !== 'copy') await check(job, run);
    const kernels = labels.map((label) => label.replace('restride ', '')).join();
    return { name: job.name, times: { [contestant]: timing }, ...(contestant === 'restride' && { kernels }) };
  } finally {
    await run.done?.();
  }
}

/** @type {(cases: Case[]) => Task[]} */
export function besideACopy(cases) {
  const jobs = cases.filter(isWanted);
  reserve(jobs);
  return jobs.flatMap((job, k) => {
    /** @type {Record<string, (job: Case) => Run | undefined | Promise<Run | undefined>>} */
    const contestants = {
      async copy() {
        if (k % COMPILED_TOGETHER === 0) await compileAhead(jobs.slice(k, k + COMPILED_TOGETHER));
        return plainCopy(job);
      },
      restride,
      ...('byHand' in job && { 'by hand': () => plainCopy(job, job.byHand) }),
      ...(options.withPeers && PEERS),
    };
    return Object.entries(contestants).map(([contestant, prepare]) => ({
      name: job.name,
      contestant,
      run: async () => measure(job, contestant, await prepare(job)),
    }));
  });
}
