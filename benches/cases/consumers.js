import { computation, input } from './computation.js';

/** @type {(shape: number[], axis: number) => import('../types.js').Computation} */
export const argmax = (shape, axis) =>
  computation(
    `argmax ${shape.join('x')} along ${axis}`,
    [input('float32', ...shape)],
    ({ a, out }) => a.argmax(axis, { out }),
    {
      tfjs: (tf, x) => tf.argMax(x, axis),
      jax: (np, x) => np.argmax(x, axis),
      onnx: { nodes: [['ArgMax', ['x'], 'y', { axis, keepdims: 0 }]], dtype: 'int64' },
    },
  );
