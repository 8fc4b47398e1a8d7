// Wall time: of one contestant, and of several at one job.

import { median } from '../figures.js';

/** @import { Row, Turn } from '../types.js' */

export const WARM_UP_ROUNDS = 2;
/** A contestant that has used this long stops at three timed rounds. */
const PATIENCE_MS = 2500;

/**
 * The wall microseconds of one run among several back to back.
 * @param {Pick<import('../types.js').Run, 'device' | 'once'>} run @param {number} repeats
 */
export async function wallTime({ device, once }, repeats) {
  const start = performance.now();
  for (let i = 0; i < repeats; i++) await once();
  await device.queue.onSubmittedWorkDone();
  return (1000 * (performance.now() - start)) / repeats;
}

/**
 * Waits for the GPU, and hands on `read` uncalled, so that reading back is not timed.
 * @type {<T>(used: GPUDevice, read: () => Promise<T>) => Promise<() => Promise<T>>}
 */
export const finished = (used, read) => used.queue.onSubmittedWorkDone().then(() => read);

/**
 * Contestants take turns, so that drift hits them alike. `verify` sees each one's last result.
 * @template T
 * @param {string} name @param {number} repeats @param {Record<string, () => Promise<T>>} contestants
 * @param {(result: T) => boolean | Promise<boolean>} verify @param {number} calls In each turn.
 * @returns {Promise<Row>}
 */
export async function race(name, repeats, contestants, verify, calls = 1) {
  /** @type {Row} */
  const row = { name, times: {} };
  const running = new Set(
    Object.entries(contestants).map(([contestant, once]) => ({
      contestant,
      once,
      walls: /** @type {number[]} */ ([]),
    })),
  );
  for (let round = -WARM_UP_ROUNDS; round < repeats; round++) {
    for (const entry of round % 2 ? [...running] : [...running].reverse()) {
      const { contestant, once, walls } = entry;
      try {
        const start = performance.now();
        const result = await once();
        if (round >= 0) walls.push(performance.now() - start);
        const isSlow = walls.length >= 3 && walls.reduce((a, b) => a + b) > PATIENCE_MS;
        if (round < repeats - 1 && !isSlow) continue;
        if (!(await verify(result))) throw new Error('its result is wrong');
        row.times[contestant] = { wall: (1000 * median(walls)) / calls };
      } catch (error) {
        row.failures = { ...row.failures, [contestant]: String(error).slice(0, 200) };
      }
      running.delete(entry);
    }
  }
  return row;
}

/** The small calls in a turn. */
export const CALLS = 1000;
/** The most turns that a contestant gets at small calls, with those that warm up. */
export const TURNS = 17;

/** @type {(name: string, contestants: Record<string, Turn>, wanted: ArrayLike<number>, calls?: number) => Promise<Row>} */
export function raceCalls(name, contestants, wanted, calls = CALLS) {
  const isRight = async (/** @type {Awaited<ReturnType<Turn>>} */ read) => {
    const got = await read();
    return got.length === wanted.length && Array.from(got).every((value, i) => value === wanted[i]);
  };
  return race(name, TURNS - WARM_UP_ROUNDS, contestants, isRight, calls);
}
