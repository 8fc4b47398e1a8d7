// Checks of timed results, which share no code with any contestant.

import { product, widthOf } from '../cases/moves.js';
import { kernel, noise, NOISE_WGSL, readRanges, storage } from './raw.js';

/** @import { Computation, Move, Run } from '../types.js' */

const CHECK_MOVE = `${NOISE_WGSL}
  @group(0) @binding(0) var<storage> result: array<u32>;
  // The element count, the width, both offsets and the rank; then each axis's extent and both strides.
  @group(0) @binding(1) var<storage> job: array<i32>;
  @group(0) @binding(2) var<storage, read_write> tally: array<atomic<u32>>;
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
      if (extractBits(noise(bytes.x / 4u), bytes.x % 4u * 8u, bits) != extractBits(result[bytes.y / 4u], bytes.y % 4u * 8u, bits)) {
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
  const [job, tally] = [storage(device, words.byteLength), storage(device, 8)];
  device.queue.writeBuffer(job, 0, words);
  kernel(device, CHECK_MOVE, 'if (i < u32(job[0])) { check(i32(i)); }', [result(), job, tally], words[0])();
  const [wrong, finished] = new Uint32Array(await readRanges(device, tally, [0], 8));
  if (wrong || !finished) throw new Error(`${wrong} wrong elements`);
}

/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayLike<number | bigint>>} */
const ARRAYS = {
  uint8: Uint8Array,
  float16: Float16Array,
  int32: Int32Array,
  float32: Float32Array,
  int64: BigInt64Array,
};
const WINDOWS = 32;

/**
 * Windows spread from the first element to the last, on the CPU.
 * @param {Computation} computation @param {Run} run
 */
async function checkComputation(
  { shape, dtype, input, expected },
  { device, result, inputDType = input?.dtype ?? 'int32', resultDType = dtype },
) {
  const word = new Uint32Array(1);
  const view = new ARRAYS[inputDType](word.buffer);
  const at = (/** @type {number} */ index) => {
    word[0] = noise(Math.floor(index / view.length));
    return Number(view[index % view.length]);
  };
  const [size, width] = [product(shape), widthOf(resultDType)];
  const length = Math.min(size, 1024);
  const starts = [
    ...new Set(Array.from({ length: WINDOWS }, (_, k) => 4 * Math.floor((k * (size - length)) / (WINDOWS - 1) / 4))),
  ];
  const got = new ARRAYS[resultDType](
    await readRanges(
      device,
      result(),
      starts.map((start) => start * width),
      length * width,
    ),
  );
  const tolerance = { float32: 1e-5, float16: 1e-3 }[/** @type {string} */ (dtype)] ?? 0;
  for (let k = 0; k < got.length; k++) {
    const index = starts[Math.floor(k / length)] + (k % length);
    const wanted = expected(index, at);
    const slack = tolerance * Math.max(Math.abs(wanted), input?.peerDType ? 1 : dtype === 'float16' ? 1e-4 : 0);
    if (!(Math.abs(Number(got[k]) - wanted) <= slack)) throw new Error(`element ${index} is ${got[k]}, not ${wanted}`);
  }
}

/** @type {(job: Move | Computation, run: Run) => Promise<void>} */
export const check = (job, run) => ('from' in job ? checkMove(job, run) : checkComputation(job, run));
