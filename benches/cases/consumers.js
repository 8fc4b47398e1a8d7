// Reductions, scans, selections and scatters, each beside the peers that have it on the GPU.

import { lax } from '@jax-js/jax';
import { computation, input, oraclesOf, sizable } from './computation.js';
import { product } from './moves.js';

/** @import { DType } from 'restride' */
/** @import { Computation } from '../types.js' */
/** @import { Sizable } from './computation.js' */

/** The elements that a check may visit, which takes some tens of milliseconds. */
const CHECKED_ELEMENTS = 2e6;

/** @type {(elementsInEach: number) => Computation['windows']} */
function windowsFor(elementsInEach) {
  const results = CHECKED_ELEMENTS / elementsInEach;
  return results < 16 ? [2, 1] : [8, Math.min(Math.floor(results / 8), 256)];
}

const ONNX_REDUCTIONS = { sum: 'ReduceSum', mean: 'ReduceMean', min: 'ReduceMin', max: 'ReduceMax' };

/** @type {(op: keyof typeof ONNX_REDUCTIONS, dtype: DType, shape: number[], axes: number[]) => Computation} */
export function reduction(op, dtype, shape, axes) {
  const length = product(axes.map((axis) => shape[axis]));
  const name = `${op} ${dtype} ${shape.join('x')} along ${axes.join(', ')}`;
  return computation(name, [input(dtype, ...shape)], ({ a, out }) => a[op](axes, { out }), {
    windows: windowsFor(length),
    typical: { sum: Math.sqrt(length), mean: 1 / Math.sqrt(length), min: 1, max: 1 }[op],
    tfjs: (tf, x) => tf[op](x, axes),
    jax: (np, x) => np[op](x, axes),
    onnx:
      op === 'sum'
        ? { constants: { axes: axes.map(BigInt) }, nodes: [['ReduceSum', ['x', 'axes'], 'y', { keepdims: 0 }]] }
        : { nodes: [[ONNX_REDUCTIONS[op], ['x'], 'y', { axes, keepdims: 0 }]] },
  });
}

/** @type {(dtype: DType, shape: number[], axis: number) => Computation} */
export const argmax = (dtype, shape, axis) =>
  computation(
    `argmax ${dtype} ${shape.join('x')} along ${axis}`,
    [input(dtype, ...shape)],
    ({ a, out }) => a.argmax(axis, { out }),
    {
      windows: windowsFor(shape[axis]),
      tfjs: (tf, x) => tf.argMax(x, axis),
      jax: (np, x) => np.argmax(x, axis),
      onnx: { nodes: [['ArgMax', ['x'], 'y', { axis, keepdims: 0 }]], dtype: 'int64' },
    },
  );

/** @type {Record<string, (length: number) => number>} A threshold that about half of the results pass. */
const THRESHOLDS = {
  float32: (length) => Math.max(2 - 11 / length, 1),
  uint8: (length) => Math.floor(255 - 177 / length),
};

/** @type {(dtype: DType, shape: number[], axis: number) => Computation} */
function anyAbove(dtype, shape, axis) {
  const threshold = THRESHOLDS[dtype](shape[axis]);
  const name = `any above a threshold, ${dtype} ${shape.join('x')} along ${axis}`;
  return computation(name, [input(dtype, ...shape)], ({ a, out }) => a.gt(threshold).any(axis, { out }), {
    windows: windowsFor(10 * shape[axis]),
    tfjs: (tf, x) => tf.cast(tf.any(tf.greater(x, threshold), axis), 'int32'),
    jax: (np, x) => np.any(np.greater(x, threshold), axis),
    fuses: true,
  });
}

/** @type {(rows: number, length: number) => Computation} */
const softmaxSum = (rows, length) =>
  computation(
    `sum of exp(x - m), float32 ${rows}x${length}`,
    [input('float32', rows, length), input('float32', rows, 1)],
    ({ a, b, out }) => a.sub(b).exp().sum(1, { out }),
    {
      windows: windowsFor(20 * length),
      tfjs: (tf, x, m) => tf.sum(tf.exp(tf.sub(x, m)), 1),
      jax: (np, x, m) => np.exp(x.sub(m)).sum(1),
      fuses: true,
      onnx: {
        constants: { axes: [1n] },
        nodes: [
          ['Sub', ['x', 'x1'], 'shifted'],
          ['Exp', ['shifted'], 'powers'],
          ['ReduceSum', ['powers', 'axes'], 'y', { keepdims: 0 }],
        ],
      },
    },
  );

/** @type {(dtype: DType, shape: number[], axis: number) => Computation} */
export const cumsum = (dtype, shape, axis) =>
  computation(
    `cumsum ${dtype} ${shape.join('x')} along ${axis}`,
    [input(dtype, ...shape)],
    ({ a, out }) => a.cumsum(axis, { out }),
    {
      typical: Math.sqrt(shape[axis]),
      tfjs: (tf, x) => tf.cumsum(x, axis),
      jax: (np, x) => np.cumsum(x, axis),
      // Its time grows with the square of the length, which would hang the GPU.
      onnx:
        shape[axis] > 4096
          ? undefined
          : { constants: { axis: [BigInt(axis)] }, nodes: [['CumSum', ['x', 'axis'], 'y']] },
    },
  );

/** @type {(dtype: DType, rows: number, length: number) => Computation} */
const put = (dtype, rows, length) =>
  computation(
    `put of ${dtype} ${rows}x${length} rows`,
    [input(dtype, rows, length), { dtype: 'int32', shape: [rows], values: (i) => (i * 7919) % rows }],
    ({ a, b, out }) => {
      /** @type {typeof a} */
      const dst = out;
      dst.put(b, a, 0);
      return dst;
    },
    {
      oracle(inputs) {
        const [source, indices] = oraclesOf(inputs);
        return source.scattered(indices);
      },
      tfjs: (tf, x, indices) => tf.scatterND(tf.expandDims(indices, 1), x, x.shape),
    },
  );

/**
 * The input's buffer is shared, so outside a batch the recycled result is cleared first.
 * @type {(dtype: DType, size: number, threshold: number, isBatched?: boolean) => Computation}
 */
const flatnonzero = (dtype, size, threshold, isBatched = false) =>
  computation(
    `flatnonzero of ${dtype} ${size} above ${threshold}${isBatched ? ', in a batch' : ''}`,
    [input(dtype, size)],
    ({ a }) => a.gt(threshold).flatnonzero().indices,
    { allocates: true, isBatched },
  );

/** @type {(dtype: DType, size: number, bins: number, range: [number, number]) => Computation} */
const histogram = (dtype, size, bins, range) =>
  computation(
    `histogram of ${dtype} ${size} in ${bins} bins`,
    [input(dtype, size)],
    ({ a, out }) => a.histogram(bins, { range, out }),
    {
      tfjs: dtype === 'int32' ? (tf, x) => tf.bincount(/** @type {never} */ (x), tf.tensor1d([]), bins) : undefined,
    },
  );

/** @type {(shape: number[], k: number) => Computation} */
export const topk = (shape, k) =>
  computation(`topk of ${k} in float32 ${shape.join('x')}`, [input('float32', ...shape)], ({ a }) => a.topk(k).values, {
    allocates: true,
    windows: [2, k],
    tfjs: (tf, x) => tf.topk(x, k).values,
    jax(_, x) {
      const [values, indices] = lax.topK(x, k);
      indices.dispose();
      return values;
    },
    onnx: { constants: { k: [BigInt(k)] }, nodes: [['TopK', ['x', 'k'], ['y', 'indices']]] },
  });

/** @type {(op: keyof typeof ONNX_REDUCTIONS, dtype: DType, item: number[], ...axes: number[]) => Sizable} */
const reducing = (op, dtype, item, ...axes) => sizable(item, (...shape) => reduction(op, dtype, shape, axes));

/** @type {(make: typeof argmax, dtype: DType, item: number[], axis: number) => Sizable} */
const along = (make, dtype, item, axis) => sizable(item, (...shape) => make(dtype, shape, axis));

/** @type {Sizable[]} Short, middling, long, odd, strided and many axes, in each width. */
export const CONSUMERS = [
  reducing('sum', 'float32', [3], 1),
  reducing('sum', 'float32', [768], 1),
  reducing('sum', 'float32', [], 0),
  reducing('mean', 'float32', [197, 384], 1),
  reducing('mean', 'float32', [64, 55, 55], 0, 2, 3),
  reducing('max', 'float32', [1001], 1),
  reducing('min', 'float32', [1024], 0),
  reducing('mean', 'float16', [7, 7], 1, 2),
  reducing('sum', 'float16', [4096], 1),
  reducing('max', 'float16', [151_936], 1),
  reducing('max', 'float16', [21, 513, 513], 1),
  reducing('min', 'float16', [128, 2, 128, 2], 2, 4),
  reducing('max', 'uint8', [1080, 1920, 3], 3),
  reducing('mean', 'uint8', [720, 1280, 3], 1, 2),
  reducing('sum', 'uint8', [1501], 1),
  reducing('min', 'uint8', [31, 512, 512], 1),
  sizable([1024], softmaxSum),
  along(anyAbove, 'float32', [1000], 1),
  along(anyAbove, 'uint8', [80, 8400], 1),
  along(argmax, 'float32', [512, 512, 21], 3),
  along(argmax, 'float32', [21, 512, 512], 1),
  along(argmax, 'float16', [150, 512, 512], 1),
  along(argmax, 'float16', [32_000], 1),
  along(argmax, 'uint8', [512, 512, 19], 3),
  sizable([1024], (rows, length) => put('float32', rows, length)),
  sizable([128], (rows, length) => put('float16', rows, length)),
  along(cumsum, 'float32', [], 0),
  along(cumsum, 'float32', [1000], 1),
  along(cumsum, 'float32', [512, 512], 1),
  along(cumsum, 'float16', [1024], 1),
  sizable([], (size) => flatnonzero('float32', size, 0)),
  sizable([], (size) => flatnonzero('uint8', size, 252)),
  sizable([], (size) => flatnonzero('float32', size, 0, true)),
  sizable([], (size) => flatnonzero('uint8', size, 252, true)),
  sizable([], (size) => histogram('uint8', size, 256, [0, 256])),
  sizable([], (size) => histogram('float32', size, 128, [-2, 2])),
  sizable([], (size) => histogram('uint16', size, 4096, [0, 4096])),
  sizable([], (size) => histogram('int32', size, 32_768, [0, 32_768])),
  () => argmax('float32', [1, 150_000], 1),
  () => topk([1, 150_000], 40),
  () => topk([16, 150_000], 40),
];
