// Fused sources and assembly that the peers have too.

import { Oracle } from '../oracle/oracle.js';
import { KERNELS } from './chains.js';
import { computation, input, sizable } from './computation.js';

/** @import { Computation } from '../types.js' */
/** @import { Sizable } from './computation.js' */
/** @import { DType } from 'restride' */

/** @type {(from: DType, dtype: DType, transposed: boolean) => Sizable} */
const cast = (from, dtype, transposed) =>
  sizable([8192], (height, width) => {
    const order = transposed ? [1, 0] : [0, 1];
    const to = dtype === 'float16' ? 10 : 1;
    const name = `${transposed ? 'transposed cast' : 'cast'} ${from} to ${dtype}`;
    const shape = [16 * Math.ceil(height / 16), width];
    return computation(name, [input(from, ...shape)], ({ a }) => a.permute(...order).cast(dtype), {
      // Its cast only relabels a tensor, and the next kernel converts.
      tfjs: (tf, x) => tf.add(tf.cast(transposed ? tf.transpose(x) : x, 'float32'), 0),
      jax: (np, x) => np.transpose(x, order).astype(/** @type {import('@jax-js/jax').DType} */ (dtype)),
      onnx: {
        nodes: transposed
          ? [
              ['Transpose', ['x'], 't', { perm: order }],
              ['Cast', ['t'], 'y', { to }],
            ]
          : [['Cast', ['x'], 'y', { to }]],
      },
      // A peer's cast to float16 may round either way.
      tolerance: dtype === 'float16' ? 1e-3 : 0,
    });
  });

/** @type {(batch: number, height: number, width: number) => Computation} */
export const normalize = (batch, height, width) =>
  computation(
    'RGBA to normalised planes',
    [
      { ...input('uint8', batch, height, width, 4), peerDType: 'float32' },
      input('float32', 3, 1, 1),
      input('float32', 3, 1, 1),
    ],
    ({ a, b, c }) => a.slice(':', ':', ':', ':3').permute(0, 3, 1, 2).cast('float32').div(255).sub(b).div(c),
    {
      tfjs: (tf, x, mean, std) =>
        tf.div(tf.sub(tf.div(tf.transpose(tf.slice(x, 0, [-1, -1, -1, 3]), [0, 3, 1, 2]), 255), mean), std),
      jax: (np, x, mean, std) =>
        np
          .transpose(x.slice([], [], [], [0, 3]), [0, 3, 1, 2])
          .div(255)
          .sub(mean)
          .div(std),
      fuses: true,
      onnx: {
        constants: { start: [0n], end: [3n], axis: [3n], full: [255] },
        nodes: [
          ['Slice', ['x', 'start', 'end', 'axis'], 'rgb'],
          ['Transpose', ['rgb'], 'planes', { perm: [0, 3, 1, 2] }],
          ['Div', ['planes', 'full'], 'unit'],
          ['Sub', ['unit', 'x1'], 'centred'],
          ['Div', ['centred', 'x2'], 'y'],
        ],
      },
    },
  );

/** @type {(dtype: DType, item: number[], axis: number) => Sizable} */
const concat = (dtype, item, axis) =>
  sizable(item, (...shape) =>
    computation(
      `concat ${dtype} Nx${item.join('x')} along ${axis}`,
      [input(dtype, ...shape), input(dtype, ...shape)],
      ({ a, b, gpu, out }) => gpu.concat([a, b], axis, { out }),
      {
        tfjs: (tf, ...xs) => tf.concat(xs, axis),
        jax: (np, ...xs) => np.concatenate(xs, axis),
        onnx: { nodes: [['Concat', ['x', 'x1'], 'y', { axis }]] },
      },
    ),
  );

/**
 * A border around each of a batch of images, which may have channels last.
 * @type {(dtype: DType, item: number[], border: number, mode: 'constant' | 'reflect') => Sizable}
 */
const pad = (dtype, item, border, mode) =>
  sizable(item, (...shape) => {
    const borders = shape.map((_, axis) => (axis === 1 || axis === 2 ? border : 0));
    const widths = borders.map((each) => /** @type {[number, number]} */ ([each, each]));
    const name = `pad ${dtype} Nx${item.join('x')} by ${border}, ${mode}`;
    return computation(name, [input(dtype, ...shape)], ({ a, out }) => a.pad(widths, { mode, out }), {
      tfjs: (tf, x) => (mode === 'constant' ? tf.pad(x, widths) : tf.mirrorPad(x, widths, mode)),
      jax: mode === 'constant' ? (np, x) => np.pad(x, widths) : undefined,
      onnx: {
        constants: { pads: [...borders, ...borders].map(BigInt) },
        nodes: [['Pad', ['x', 'pads'], 'y', { mode }]],
      },
    });
  });

/**
 * One elementwise kernel, through `gpu.kernel` and written by hand.
 * @type {(dtype: 'float32' | 'uint8', size: number) => Computation}
 */
export function userKernel(dtype, size) {
  const [own, byHand] =
    dtype === 'uint8' ? [KERNELS.invert, '~a'] : [KERNELS.affine, 'bitcast<vec4u>(bitcast<vec4f>(a) * 2.0 + 1.0)'];
  const name = `your kernel ${own.body}, ${dtype}`;
  return computation(name, [input(dtype, size)], ({ a, kernel }) => kernel(own, { a }), { byHand });
}

/** @type {Sizable[]} */
export const FUSED = [
  sizable([], (size) =>
    computation('fill', [], ({ gpu }) => gpu.constant(7), {
      oracle: () => new Oracle('float32', [size], () => 7),
      tfjs: (tf) => tf.fill([size], 7),
      jax: (np) => np.full([size], 7),
    }),
  ),
  sizable([], (size) =>
    computation('counting', [], ({ gpu }) => gpu.counting(5, { shape: [size], dtype: 'int32' }), {
      oracle: () => new Oracle('int32', [size], ([i]) => i + 5),
      jax: (np) => np.arange(5, size + 5),
    }),
  ),
  ...[false, true].flatMap((transposed) => [
    cast('int32', 'float32', transposed),
    cast('float32', 'float16', transposed),
    cast('uint8', 'float32', transposed),
  ]),
  sizable([1080, 1920], normalize),
  concat('float32', [256, 56, 56], 1),
  concat('float32', [1024, 101], 2),
  concat('float16', [1024, 101], 2),
  concat('uint8', [1024, 101], 2),
  pad('float32', [1024, 1024], 16, 'constant'),
  pad('uint8', [1080, 1920, 3], 16, 'constant'),
  .../** @type {const} */ (['constant', 'reflect']).flatMap((mode) => [
    pad('float32', [224, 224], 3, mode),
    pad('float16', [224, 224], 3, mode),
    pad('uint8', [224, 224], 3, mode),
    pad('uint8', [224, 224, 3], 3, mode),
  ]),
  sizable([], (size) => userKernel('float32', size)),
];
