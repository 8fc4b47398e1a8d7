// Operations of the size that apps have, for first calls and for the way to a tuned kernel.

import { normalize, userKernel } from './computations.js';
import { argmax, cumsum, reduction, topk } from './consumers.js';
import { dense, move, permutation } from './moves.js';
import { shrink } from './resizes.js';

/** @import { DType } from 'restride' */
/** @import { Case, Move } from '../types.js' */

/** @type {(dtype: DType, shape: number[], axes: number[]) => Move} */
const permute = (dtype, shape, axes) =>
  permutation([`${dtype} ${shape.join('x')} by (${axes.join(', ')})`, dtype, shape, axes]);

/** @type {Case[]} */
export const FIRST_CALLS = [
  permute('float32', [8, 9], [1, 0]),
  permute('float32', [640, 640, 3], [2, 0, 1]),
  permute('float32', [1, 84, 8400], [0, 2, 1]),
  permute('float32', [3, 513, 513], [1, 2, 0]),
  permute('float32', [8, 256, 7, 7], [1, 0, 2, 3]),
  permute('uint8', [640, 640, 3], [2, 0, 1]),
  permute('float16', [1, 84, 8400], [0, 2, 1]),
  permute('int64', [8, 256, 7, 7], [1, 0, 2, 3]),
  permute('complex128', [257, 255], [1, 0]),
  { ...normalize(1, 640, 640), name: 'RGBA 640x640 to normalised planes' },
  argmax('float32', [1, 21, 256, 256], 1),
  argmax('float32', [1, 150_000], 1),
  reduction('sum', 'float32', [512, 768], [1]),
  cumsum('float32', [64, 1000], 1),
  topk([1, 150_000], 40),
  shrink('planar', 'bilinear', 1, [480, 640], [224, 224]),
  userKernel('float32', 2 ** 20),
  userKernel('uint8', 2 ** 20),
];

/** Each needs a tuned kernel that none before it has compiled, and together they reach every family of moves. */
export const REPEATED = [
  permute('float32', [16, 64, 56, 56], [1, 0, 2, 3]),
  permute('float32', [1024, 1024], [1, 0]),
  permute('float16', [2048, 1024], [1, 0]),
  permute('uint8', [2048, 2048], [1, 0]),
  permute('float32', [640, 640, 3], [2, 0, 1]),
  permute('uint8', [1080, 1920, 3], [2, 0, 1]),
  permute('float32', [3, 1080, 1920], [1, 2, 0]),
  permute('float32', [1, 84, 8400], [0, 2, 1]),
  permute('float32', [3, 513, 513], [1, 2, 0]),
  permute('float32', [1023, 1025], [1, 0]),
  permute('float16', [1023, 2049], [1, 0]),
  permute('uint8', [1501, 1501], [1, 0]),
  permute('uint8', [1080, 1920, 3], [1, 0, 2]),
  permute('uint8', [256, 256, 7, 7], [1, 0, 2, 3]),
  permute('float32', [64, 256, 7, 7], [1, 0, 2, 3]),
  permute('float16', [16, 64, 55, 55], [1, 0, 2, 3]),
  permute('uint8', [513, 513, 3], [2, 0, 1]),
  permute('complex128', [64, 64, 55], [1, 0, 2]),
  permute('float32', [513, 513, 3], [2, 0, 1]),
  permute('uint8', [3, 1080, 1920], [1, 2, 0]),
  move('uint8 513x513 into one of three channels', 'uint8', [513 * 513], dense([513 * 513]), {
    strides: [3],
    offset: 1,
  }),
];
