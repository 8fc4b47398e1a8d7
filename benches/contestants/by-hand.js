// The floors: what a job costs when it is written against WebGPU for that job alone.

import { product, widthOf } from '../cases/moves.js';
import { filled, kernel, storage, upload, vectorKernel } from '../page/raw.js';

/** @import { Case, Move, Run } from '../types.js' */

export async function requestDevice() {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('WebGPU found no adapter');
  return adapter.requestDevice();
}

const TWO_BUFFERS = `@group(0) @binding(0) var<storage> src: array<u32>;
  @group(0) @binding(1) var<storage, read_write> dst: array<u32>;`;

/**
 * `dst[i] = expression` for each `i` below `words`.
 * @param {GPUDevice} device @param {GPUBuffer} src @param {GPUBuffer} dst @param {number} words @param {string} expression
 */
export const wordKernel = (device, src, dst, words, expression) =>
  kernel(device, TWO_BUFFERS, `if (i < ${words}u) { dst[i] = ${expression}; }`, [src, dst], words);

/**
 * One kernel for every permutation of words, which loops over the rank.
 * @param {GPUDevice} device @param {GPUBuffer} src @param {GPUBuffer} dst @param {Pick<Move, 'shape' | 'from'>} move
 */
export function permuteKernel(device, src, dst, { shape, from }) {
  const axes = shape.map((extent, k) => [extent, from.strides[k]]).reverse();
  const job = upload(device, Uint32Array.of(product(shape), shape.length, ...axes.flat()));
  const body = `if (i >= job[0].x) { return; }
    var rest = i;
    var at = 0u;
    for (var k = 1u; k <= job[0].y; k++) {
      at += rest % job[k].x * job[k].y;
      rest /= job[k].x;
    }
    dst[i] = src[at];`;
  const header = `${TWO_BUFFERS} @group(0) @binding(2) var<storage> job: array<vec2u>;`;
  return kernel(device, header, body, [src, dst, job], product(shape));
}

/**
 * Copies dense blocks of words into a wider buffer, all in one dispatch.
 * `place` uploads where each block starts in `src` and in `dst`, as pairs.
 * @param {GPUDevice} device @param {GPUBuffer} src @param {GPUBuffer} dst
 * @param {{ rows: number, columns: number, stride: number }} block @param {number} count
 */
export function tableOfCopies(device, src, dst, { rows, columns, stride }, count) {
  const [table, words] = [storage(device, 8 * count), rows * columns];
  const body = `if (i >= ${words * count}u) { return; }
    let starts = table[i / ${words}u];
    let k = i % ${words}u;
    dst[starts.y + k / ${columns}u * ${stride}u + k % ${columns}u] = src[starts.x + k];`;
  const header = `${TWO_BUFFERS} @group(0) @binding(2) var<storage> table: array<vec2u>;`;
  return {
    place: (/** @type {Uint32Array<ArrayBuffer>} */ starts) => device.queue.writeBuffer(table, 0, starts),
    run: kernel(device, header, body, [src, dst, table], words * count),
  };
}

/**
 * A case whose first run makes its output and compiles its kernel.
 * @type {(device: GPUDevice, job: Case) => Run | undefined}
 */
export function firstByHand(device, job) {
  if ('from' in job ? widthOf(job.dtype) !== 4 : !job.byHand) return undefined;
  const bytes = product(job.shape) * widthOf(job.dtype);
  const src = filled(device, job);
  let dst = src;
  return {
    device,
    once() {
      dst = storage(device, bytes);
      ('from' in job ? permuteKernel(device, src, dst, job) : vectorKernel(device, src, dst, job.byHand))();
    },
    result: () => dst,
  };
}
