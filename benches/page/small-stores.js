// Small calls that each store a block of words at a new place in a large tensor. No peer writes in place.

import { tableOfCopies } from '../contestants/by-hand.js';
import { CALLS, finished, raceCalls, TURNS } from './race.js';
import { noise, noiseKey } from '../noise.js';
import { readRanges, storage, upload } from './raw.js';

/** @import { Gpu, Tensor } from 'restride' */
/** @import { Row, Turn } from '../types.js' */

/**
 * `start` is the word at which a turn's call puts its block. No two are alike, so no cache of plans can help.
 * @typedef {object} Target
 * @property {number} words @property {number} rows @property {number} columns @property {number} stride
 * @property {(turn: number, call: number) => number} start
 */

const ANY_BITS = noiseKey('uint32');

const TILE = 32;
/** A grid of tiles, which each turn shifts by one pixel. */
const ATLAS_SIDE = TILE * TILE + TURNS;
/** @type {(turn: number, call: number) => number} */
const top = (turn, call) => turn + TILE * Math.floor(call / TILE);
/** @type {(turn: number, call: number) => number} */
const left = (turn, call) => turn + TILE * (call % TILE);
/** @type {Target} */
const ATLAS = {
  words: ATLAS_SIDE ** 2,
  rows: TILE,
  columns: TILE,
  stride: ATLAS_SIDE,
  start: (turn, call) => top(turn, call) * ATLAS_SIDE + left(turn, call),
};

const [HEADS, LENGTH, DEPTH] = [8, TURNS * CALLS, 64];
/** @type {Target} */
const CACHE = {
  words: HEADS * LENGTH * DEPTH,
  rows: HEADS,
  columns: DEPTH,
  stride: LENGTH * DEPTH,
  start: (turn, call) => (turn * CALLS + call) * DEPTH,
};

const blockOf = (/** @type {Target} */ { rows, columns }) =>
  new Uint32Array(rows * columns).map((_, i) => noise(i, ANY_BITS));

/**
 * Each turn's result is the blocks that it stored, end to end.
 * @param {Target} target @param {GPUDevice} device @param {() => GPUBuffer} buffer
 * @param {(turn: number) => void} work @param {number} step Zero for a replay, whose places are fixed.
 * @returns {Turn}
 */
function turns({ words, rows, columns, stride, start }, device, buffer, work, step = 1) {
  let turn = -step;
  return () => {
    work((turn += step));
    return finished(device, async () => {
      const all = new Uint32Array(await readRanges(device, buffer(), [0], 4 * words));
      return new Uint32Array(CALLS * rows * columns).map((_, i) => {
        const row = Math.floor(i / columns);
        return all[start(turn, Math.floor(row / rows)) + (row % rows) * stride + (i % columns)];
      });
    });
  };
}

/** @typedef {'one dispatch' | 'replayed' | 'from the host' | 'a submit each'} Floor */

/** @type {(device: GPUDevice, target: Target, floor: Floor) => Turn} */
function byHand(device, target, floor) {
  const block = blockOf(target);
  const staged = floor === 'from the host' ? new Uint32Array(CALLS * block.length) : undefined;
  const count = floor === 'a submit each' ? 1 : CALLS;
  const [src, dst] = [upload(device, staged ?? block), storage(device, 4 * target.words)];
  const { place, run } = tableOfCopies(device, src, dst, target, count);
  const starts = new Uint32Array(2 * count);
  const work = (/** @type {number} */ turn) => {
    for (let first = 0; first < CALLS; first += count) {
      for (let k = 0; k < count; k++) {
        staged?.set(block, (starts[2 * k] = k * block.length));
        starts[2 * k + 1] = target.start(turn, first + k);
      }
      if (staged) device.queue.writeBuffer(src, 0, staged);
      place(starts);
      run();
    }
  };
  if (floor !== 'replayed') return turns(target, device, () => dst, work);
  work(0);
  return turns(
    target,
    device,
    () => dst,
    () => run(),
    0,
  );
}

/**
 * @param {Gpu} gpu @param {string} name @param {Target} target @param {Floor} floor
 * @param {Tensor} dst @param {(turn: number) => void} work
 */
function raceStores(gpu, name, target, floor, dst, work) {
  const flushed = (/** @type {number} */ turn) => (work(turn), gpu.flush());
  const restride = turns(target, gpu.device, () => dst.buffer, flushed, floor === 'replayed' ? 0 : 1);
  const block = blockOf(target);
  const wanted = new Uint32Array(CALLS * block.length).map((_, i) => block[i % block.length]);
  return raceCalls(name, { restride, 'by hand': byHand(gpu.device, target, floor) }, wanted);
}

/** @type {(gpu: Gpu) => Promise<Row[]>} */
export async function tiles(gpu) {
  const pixels = new Uint8Array(blockOf(ATLAS).buffer);
  const tile = gpu.from(pixels, { shape: [TILE, TILE, 4] });
  /** @type {(atlas: Tensor, store: (place: Tensor) => unknown) => (turn: number) => void} */
  const eachPlace = (atlas, store) => (turn) => {
    for (let call = 0; call < CALLS; call++) {
      const [y, x] = [top(turn, call), left(turn, call)];
      store(atlas.slice({ start: y, stop: y + TILE }, { start: x, stop: x + TILE }));
    }
  };
  const [copied, replayed, written] = [0, 1, 2].map(() => gpu.zeros([ATLAS_SIDE, ATLAS_SIDE, 4], 'uint8'));
  const copy = (/** @type {Tensor} */ place) => place.set(tile);
  const write = (/** @type {Tensor} */ place) => place.write(pixels);
  const program = gpu.record(() => eachPlace(replayed, copy)(0));
  await program.compile();
  const name = 'a 32x32 RGBA tile into an atlas';
  return [
    await raceStores(gpu, name, ATLAS, 'one dispatch', copied, eachPlace(copied, copy)),
    await raceStores(gpu, `${name}, replayed`, ATLAS, 'replayed', replayed, () => program.run()),
    await raceStores(gpu, `${name}, from the host`, ATLAS, 'from the host', written, eachPlace(written, write)),
  ];
}

/** @type {(gpu: Gpu) => Promise<Row[]>} */
export async function tokens(gpu) {
  const token = gpu.from(new Float32Array(blockOf(CACHE).buffer), { shape: [HEADS, DEPTH] });
  const shape = [HEADS, LENGTH, DEPTH];
  /** @type {(cache: Tensor, turn: number) => void} */
  const append = (cache, turn) => {
    for (let call = 0; call < CALLS; call++) cache.slice(':', turn * CALLS + call).set(token);
  };
  const [shared, batched] = [0, 1].map(() => gpu.wrap(storage(gpu.device, 4 * CACHE.words), { shape }));
  const own = gpu.zeros(shape);
  const inBatch = (/** @type {number} */ turn) => gpu.batch(() => append(batched, turn));
  const name = 'a token into a shared cache';
  return [
    await raceStores(gpu, name, CACHE, 'a submit each', shared, (turn) => append(shared, turn)),
    await raceStores(gpu, `${name}, in a batch`, CACHE, 'one dispatch', batched, inBatch),
    await raceStores(gpu, 'a token into a cache that is not shared', CACHE, 'one dispatch', own, (turn) =>
      append(own, turn),
    ),
  ];
}
