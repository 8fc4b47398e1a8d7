// Checks of timed results, which share no code with any contestant.

import { product, widthOf } from '../cases/moves.js';
import { NOISE_WGSL, noiseKey, numbersIn } from '../noise.js';
import { kernel, readRanges, storage, upload } from './raw.js';

/** @import { Computation, Move, Run } from '../types.js' */

const CHECK_MOVE = `${NOISE_WGSL}
  @group(0) @binding(0) var<storage> result: array<u32>;
  // The element count, the width, both offsets and the rank; then each axis's extent and both strides.
  @group(0) @binding(1) var<storage> job: array<i32>;
  @group(0) @binding(2) var<storage, read_write> tally: array<atomic<u32>>;
  @group(0) @binding(3) var<storage> key: vec4u;
  fn check(index: i32) {
    var rest = index;
    var at = vec2(job[2], job[3]);
    for (var k = 5; k < 5 + 3 * job[4]; k += 3) {
      at += rest % job[k] * vec2(job[k + 1], job[k + 2]);
      rest /= job[k];
    }
    for (var byte = 0; byte < job[1]; byte += 4) {
      let bytes = vec2u(at * job[1] + byte);
      let bits = u32(min(job[1], 4)) * 8u;
      if (extractBits(noise(bytes.x / 4u, key), bytes.x % 4u * 8u, bits) != extractBits(result[bytes.y / 4u], bytes.y % 4u * 8u, bits)) {
        atomicAdd(&tally[0], 1u);
      }
    }
    if (index == job[0] - 1) { atomicStore(&tally[1], 1u); }
  }`;

/**
 * Every element, by a plain kernel.
 * @param {Move} move @param {Run} run
 */
async function checkMove({ shape, dtype, from, to }, { device, result }) {
  const axes = shape.map((extent, k) => [extent, from.strides[k], to.strides[k]]).reverse();
  const words = Int32Array.of(product(shape), widthOf(dtype), from.offset, to.offset, shape.length, ...axes.flat());
  const [job, tally] = [upload(device, words), storage(device, 8)];
  const buffers = [result(), job, tally, upload(device, noiseKey(dtype))];
  kernel(device, CHECK_MOVE, 'if (i < u32(job[0])) { check(i32(i)); }', buffers, words[0])();
  const [wrong, finished] = new Uint32Array(await readRanges(device, tally, [0], 8));
  if (wrong || !finished) throw new Error(`${wrong} wrong elements`);
}

const [WINDOWS, WINDOW_LENGTH] = [16, 256];

/** @type {WeakMap<Computation, Record<string, number[][]>>} By the inputs' dtypes, which most contestants share. */
const expectations = new WeakMap();

/**
 * Windows spread from the first element to the last, on the CPU.
 * @param {Computation} job @param {Run} run
 */
async function checkComputation(job, { device, result, inputs = job.inputs, resultDType = job.dtype }) {
  const [oracle, buffer] = [job.oracle(inputs), result()];
  const [size, width, tolerance] = [product(job.shape), widthOf(resultDType), job.tolerance ?? oracle.tolerance];
  const [windows, longest] = job.windows ?? [WINDOWS, WINDOW_LENGTH];
  const length = Math.min(size, longest);
  const count = Math.min(windows, Math.floor(size / length));
  const starts = Array.from({ length: count }, (_, k) => Math.round((k * (size - length)) / (count - 1 || 1)));
  // Copies move whole words, so a range holds its window and up to a word beside it.
  const bytes = Math.min(4 * Math.ceil((length * width) / 4) + (width < 4 ? 4 : 0), buffer.size);
  const firsts = starts.map((start) => Math.min(4 * Math.floor((start * width) / 4), buffer.size - bytes));
  const read = numbersIn(resultDType, await readRanges(device, buffer, firsts, bytes));

  const known = expectations.get(job) ?? {};
  expectations.set(job, known);
  const work = (/** @type {number} */ start) => Array.from({ length }, (_, i) => oracle.element(start + i));
  const expected = (known[inputs.map(({ dtype }) => dtype).join()] ??= starts.map(work));
  // Inexact arithmetic may fall either side of a whole number.
  const leastSlack = resultDType.includes('float') ? tolerance * (job.typical ?? 1) : Math.ceil(tolerance);
  starts.forEach((start, k) =>
    expected[k].forEach((wanted, i) => {
      const got = read(start + i + (k * bytes - firsts[k]) / width);
      if (!(Math.abs(got - wanted) <= Math.max(tolerance * Math.abs(wanted), leastSlack)))
        throw new Error(`element ${start + i} is ${got}, not ${wanted}`);
    }),
  );
}

/** @type {(job: Move | Computation, run: Run) => Promise<void>} */
export const check = (job, run) => ('from' in job ? checkMove(job, run) : checkComputation(job, run));
