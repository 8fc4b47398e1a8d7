// What an app sees while an operation that repeats moves from the general kernel to its tuned one.

import { init } from 'restride';
import { REPEATED } from '../cases/first.js';
import { allocating } from '../contestants/allocating.js';
import { median } from '../figures.js';
import { check } from './check.js';
import { compiles } from './compiles.js';
import { wallTime } from './race.js';

/** @import { Move, Row, Run } from '../types.js' */

const MOST_CALLS_TO_ASK = 100;
/** A driver may leave work for a pipeline's first use. */
const CALLS_AFTER_COMPILING = 5;

/** @type {(job: Move, run: Run) => Promise<Row>} */
async function follow(job, run) {
  await run.device.queue.onSubmittedWorkDone();
  compiles.length = 0;
  const waits = /** @type {number[]} */ ([]);
  const call = async () => waits.push(await wallTime(run, 1));
  while (!compiles.length && waits.length < MOST_CALLS_TO_ASK) await call();
  if (!compiles.length) throw new Error(`it asked for no tuned kernel in ${waits.length} calls`);
  const askedAt = waits.length;
  while (compiles.some(({ wall }) => wall === undefined)) await call();
  for (let k = 0; k < CALLS_AFTER_COMPILING; k++) await call();
  const tuning = {
    askedAt,
    longestWait: waits.slice(askedAt - 1).reduce((a, b) => Math.max(a, b)),
    compiles: compiles.map(({ label, wall = 0 }) => ({ family: label.replace('restride ', ''), wall })),
  };
  await check(job, run);
  return { name: job.name, times: { restride: { wall: median(waits) } }, tuning };
}

export async function tuning() {
  const gpu = await init();
  await gpu.compiled();
  return REPEATED.map((job) => ({
    name: job.name,
    async run() {
      const run = allocating(gpu, job);
      return follow(job, run).finally(run.done);
    },
  }));
}
