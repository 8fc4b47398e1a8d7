// Times copies, and checks them against the CPU reference.

import { copyTensor } from 'restride/reference';

/** @import { DType, Gpu, Tensor } from 'restride' */

/** @type {(gpu: Gpu, dtype: DType) => number} */
export const widthOf = (gpu, dtype) => gpu.scope(() => gpu.empty([1], dtype).view('uint8').size);

/** @type {(shape: readonly number[]) => number} */
export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

/** @param {number} length */
export function randomBytes(length) {
  const bytes = new Uint8Array(length);
  for (let start = 0; start < length; start += 65536) crypto.getRandomValues(bytes.subarray(start, start + 65536));
  return bytes;
}

/** @param {ArrayLike<number | bigint>} got @param {ArrayLike<number>} expected */
export function mustMatch(got, expected, tolerance = 0) {
  if (got.length !== expected.length) throw new Error(`The GPU gave ${got.length} values, not ${expected.length}.`);
  for (let i = 0; i < got.length; i++) {
    if (!(Math.abs(Number(got[i]) - expected[i]) <= tolerance))
      throw new Error(`At ${i} the GPU gave ${got[i]}, and the CPU ${expected[i]}.`);
  }
}

/** @type {(data: ArrayBufferView) => Uint8Array} */
const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);

/**
 * Fills both buffers with random bits, copies, and compares the destination's whole buffer with the reference's.
 * @param {Gpu} gpu @param {Tensor} dst @param {Tensor} src
 */
export async function checkCopy(gpu, dst, src) {
  const { dtype, shape } = dst;
  const [before, data] = [dst, src].map(({ base }) => {
    const bits = new DataView(randomBytes(base.size * widthOf(gpu, dtype)).buffer);
    base.write(bits);
    return bits;
  });
  dst.set(src);
  const [to, from] = [dst, src].map(({ strides, offset }) => ({ strides, offset }));
  mustMatch(bytesOf(await dst.base.read()), bytesOf(await copyTensor(before, data, { shape, to, from, dtype })));
}

/**
 * The milliseconds of one copy on the kernels that it settles on, among as many as fill a tenth of a second.
 * @param {Gpu} gpu @param {Tensor} dst @param {Tensor} src
 */
export async function timeCopy(gpu, dst, src) {
  using copy = gpu.record(() => void dst.set(src));
  await copy.compile();
  copy.run();
  await gpu.synchronize();
  for (let repeats = 1; ; repeats *= 4) {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) copy.run();
    await gpu.synchronize();
    const elapsed = performance.now() - start;
    if (elapsed > 100 || repeats > 4096) return elapsed / repeats;
  }
}
