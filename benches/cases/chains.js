// Chains, takes, joins, work in place and users' kernels, as apps write them.

import { computation, input, sizable } from './computation.js';

/** @import { DType } from 'restride' */
/** @import { Elementwise } from '../types.js' */

/** @type {Record<string, Elementwise>} */
export const KERNELS = {
  affine: { dtype: 'float32', body: 'o = a * 2.0 + 1.0', value: (a) => a * 2 + 1 },
  invert: { dtype: 'uint8', body: 'o = 255u - a', value: (a) => 255 - a },
  gate: { dtype: 'float16', body: 'o = a / (1.0 + exp(-a)) * b', value: (a, b) => (a / (1 + Math.exp(-a))) * b },
  blend: { dtype: 'uint8', body: 'o = (a * 3u + b) / 4u', value: (a, b) => (a * 3 + b) / 4 },
};

/** @type {(dtype: DType, count: number, below: number) => import('../types.js').Input} */
const ids = (dtype, count, below) => ({ dtype, shape: [count], values: (i) => (i * 7919) % below });

const planesToPixels = (/** @type {DType} */ dtype) =>
  sizable([1080 * 1920], (n, pixels) =>
    computation(`${dtype} planes to RGB bytes`, [input(dtype, n, 3, pixels)], ({ a }) =>
      a.permute(0, 2, 1).mul(128).clamp(0, 255).cast('uint8'),
    ),
  );

/** The planner was tuned on these. */
// prettier-ignore
export const TUNED_CHAINS = [
  planesToPixels('float16'),
  planesToPixels('float32'),
  sizable([4096, 4096], (n, h, w) => computation('float32 plus a transpose',
    [input('float32', n, h, w), input('float32', n, w, h)], ({ a, b }) => a.add(b.permute(0, 2, 1)))),
  sizable([4096], (n, w) => computation('your kernel, 255 - a on bytes',
    [input('uint8', n, w)], ({ a, kernel }) => kernel(KERNELS.invert, { a }))),
  sizable([2048, 2048], (n, h, w) => computation('your kernel on a float32 transpose',
    [input('float32', n, h, w)], ({ a, kernel }) => kernel(KERNELS.affine, { a: a.permute(0, 2, 1) }))),
  sizable([4096], (n, w) => computation('int8 to float16 by a scale for each row',
    [input('int8', n, w), input('float16', n, 1)], ({ a, b }) => a.cast('float16').mul(b))),
  sizable([4096], (n, w) => computation('float32 scaled in place',
    [input('float32', n, w)], ({ a }) => a.mul(-1.01), { inPlace: true })),
  sizable([4096], (n, w) => computation('half of a float32 buffer to its other half',
    [input('float32', 2, n, w)], ({ a }) => a.slice(1), { inPlace: true, reads: 0.5 })),
  sizable([1920], (n, w) => computation('bytes through an RGB palette',
    [input('uint8', 256, 3), input('uint8', n, w)], ({ a, b, out }) => a.take(b, 0, { out }))),
  sizable([1080, 1920], (n, h, w) => computation('RGB doubled by broadcasting',
    [input('uint8', n, h, 1, w, 1, 3)], ({ a }) => a.broadcastTo([n, h, 2, w, 2, 3]))),
  sizable([1024, 101], (n, h, w) => computation('float16 rows of 101 joined',
    [input('float16', n, h, w), input('float16', n, h, w)], ({ a, b, gpu, out }) => gpu.concat([a, b], 2, { out }))),
  sizable([768], (n, w) => computation('float16 embeddings by id',
    [input('float16', n, w), ids('int32', n, n)], ({ a, b, out }) => a.take(b, 0, { out }))),
];

// prettier-ignore
export const HELD_OUT_CHAINS = [
  sizable([720, 1280], (n, h, w) => computation('RGB bytes to normalised float16 planes',
    [input('uint8', n, h, w, 3), input('float16', 3, 1, 1), input('float16', 3, 1, 1)],
    ({ a, b, c }) => a.permute(0, 3, 1, 2).cast('float16').div(255).sub(b).mul(c))),
  sizable([64, 56, 56], (n, depth, h, w) => computation('float16 NCHW plus NHWC, rectified',
    [input('float16', n, depth, h, w), input('float16', n, h, w, depth)],
    ({ a, b }) => a.add(b.permute(0, 3, 1, 2)).maximum(0))),
  sizable([1080, 1920], (n, h, w) => computation('RGB bytes times a float32 matte',
    [input('uint8', n, h, w, 3), input('float32', n, h, w, 1)], ({ a, b }) => a.cast('float32').mul(b).cast('uint8'))),
  sizable([48000], (n, length) => computation('int16 stereo to float32 planes',
    [input('int16', n, length, 2)], ({ a }) => a.permute(0, 2, 1).cast('float32').div(32768))),
  sizable([4096, 1024], (n, h, w) => computation('bfloat16 weights to transposed float16',
    [input('bfloat16', n, h, w)], ({ a }) => a.permute(0, 2, 1).cast('float16'))),
  sizable([128], (n, blocks) => computation('int8 blocks of 32 by their float16 scales',
    [input('int8', n, blocks, 32), input('float16', n, blocks, 1)], ({ a, b }) => a.cast('float16').mul(b))),
  sizable([2816], (n, w) => computation('your kernel, SwiGLU on float16',
    [input('float16', n, w), input('float16', n, w)], ({ a, b, kernel }) => kernel(KERNELS.gate, { a, b }))),
  sizable([720, 1280], (n, h, w) => computation('your kernel, a blend of RGB and planar bytes',
    [input('uint8', n, h, w, 3), input('uint8', n, 3, h, w)],
    ({ a, b, kernel }) => kernel(KERNELS.blend, { a, b: b.permute(0, 2, 3, 1) }))),
  sizable([1024], (n, w) => computation('a float16 residual added in place',
    [input('float16', n, w), input('float16', n, w)], ({ a, b }) => a.add(b), { inPlace: true })),
  sizable([1280], (n, w) => computation('bytes through a float16 table of 3',
    [input('float16', 256, 3), input('uint8', n, w)], ({ a, b, out }) => a.take(b, 0, { out }))),
  sizable([], (n) => computation('float32 vertices by index',
    [input('float32', n, 3), { dtype: 'int32', shape: [n], values: (i) => (i ^ 21) % n }],
    ({ a, b, out }) => a.take(b, 0, { out }))),
  sizable([1080, 1920], (n, h, w) => computation('RGB and alpha joined',
    [input('uint8', n, h, w, 3), input('uint8', n, h, w, 1)], ({ a, b, gpu, out }) => gpu.concat([a, b], 3, { out }))),
];
