// Fused sources, assembly and reductions: how each library says it, and the value at each index.

import { product, widthOf } from './moves.js';

/** @import { Computation } from '../types.js' */
/** @import { DType } from 'restride' */

const SIDE = 8192;
const MEAN = [0.485, 0.456, 0.406];
const STD = [0.229, 0.224, 0.225];

/** @type {(computation: Omit<Computation, 'bytes'>, reads?: number) => Computation} */
function counted(computation, reads = 1) {
  const { input, dtype, shape } = computation;
  return {
    ...computation,
    bytes: (input ? reads * product(input.shape) * widthOf(input.dtype) : 0) + product(shape) * widthOf(dtype),
  };
}

/** @type {(from: DType, dtype: DType, transposed: boolean) => Computation} */
function cast(from, dtype, transposed) {
  const shape = [SIDE, SIDE];
  const [order, to] = [transposed ? [1, 0] : [0, 1], dtype === 'float16' ? 10 : 1];
  return counted({
    name: `${transposed ? 'transposed cast' : 'cast'} ${from} to ${dtype}`,
    input: { dtype: from, shape },
    dtype,
    shape,
    expected: (i, at) => at(transposed ? (i % SIDE) * SIDE + Math.floor(i / SIDE) : i),
    restride: (_, x, out) => out.set(x.permute(order).cast(dtype)),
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
  });
}

/** @type {(batch: number, height: number, width: number) => Computation} */
export function normalize(batch, height, width) {
  const plane = height * width;
  /** @type {import('restride').Source<'float32'>[] | undefined} */
  let statistics;
  return counted({
    name: 'RGBA to normalised planes',
    // No peer has bytes on the GPU, so they start from float32.
    input: { dtype: 'uint8', peerDType: 'float32', shape: [batch, height, width, 4] },
    dtype: 'float32',
    shape: [batch, 3, height, width],
    expected: (i, at) => {
      const channel = Math.floor(i / plane) % 3;
      return (at(4 * (Math.floor(i / plane / 3) * plane + (i % plane)) + channel) / 255 - MEAN[channel]) / STD[channel];
    },
    restride: (gpu, x, out) => {
      const [mean, std] = (statistics ??= [MEAN, STD].map((values) => gpu.from(values, { shape: [3, 1, 1] })));
      out.set(x.slice('...', ':3').permute(0, 3, 1, 2).cast('float32').div(255).sub(mean).div(std));
    },
    tfjs: (tf, x) => {
      const planes = tf.cast(tf.transpose(tf.slice(x, [0, 0, 0, 0], [-1, -1, -1, 3]), [0, 3, 1, 2]), 'float32');
      return tf.div(tf.sub(tf.div(planes, 255), tf.tensor(MEAN, [3, 1, 1])), tf.tensor(STD, [3, 1, 1]));
    },
    jax: (np, x) => {
      const planes = np.transpose(x.slice([], [], [], [0, 3]), [0, 3, 1, 2]).astype(np.float32);
      return planes
        .div(255)
        .sub(np.array(MEAN).reshape([3, 1, 1]))
        .div(np.array(STD).reshape([3, 1, 1]));
    },
    fuses: true,
    onnx: {
      constants: {
        start: [0n],
        end: [3n],
        axis: [3n],
        full: [255],
        mean: MEAN.map((v) => [[v]]),
        std: STD.map((v) => [[v]]),
      },
      nodes: [
        ['Slice', ['x', 'start', 'end', 'axis'], 'rgb'],
        ['Transpose', ['rgb'], 'planes', { perm: [0, 3, 1, 2] }],
        ['Cast', ['planes'], 'levels', { to: 1 }],
        ['Div', ['levels', 'full'], 'unit'],
        ['Sub', ['unit', 'mean'], 'centred'],
        ['Div', ['centred', 'std'], 'y'],
      ],
    },
  });
}

/** @type {(dtype: DType, shape: number[], axis: number) => Computation} */
function concat(dtype, shape, axis) {
  const run = product(shape.slice(axis));
  return counted(
    {
      name: `concat ${dtype} ${shape.join('x')} along ${axis}`,
      input: { dtype, shape },
      dtype,
      shape: shape.map((extent, k) => (k === axis ? 2 * extent : extent)),
      expected: (i, at) => at(Math.floor(i / run / 2) * run + (i % run)),
      restride: (gpu, x, out) => gpu.concat([x, x], axis, { out }),
      tfjs: (tf, x) => tf.concat([x, x], axis),
      jax: (np, x) => np.concatenate([x.ref, x], axis),
      onnx: { nodes: [['Concat', ['x', 'x'], 'y', { axis }]] },
    },
    2,
  );
}

/**
 * A border around each of a batch of images, which may have channels last.
 * @type {(dtype: DType, shape: number[], border: number, mode: 'constant' | 'reflect') => Computation}
 */
function pad(dtype, shape, border, mode) {
  const [, height, width, channels = 1] = shape;
  const borders = shape.map((_, axis) => (axis === 1 || axis === 2 ? border : 0));
  const widths = borders.map((each) => /** @type {[number, number]} */ ([each, each]));
  const padded = shape.map((extent, axis) => extent + 2 * borders[axis]);
  const mirrored = (/** @type {number} */ i, /** @type {number} */ side) => side - 1 - Math.abs(side - 1 - Math.abs(i));
  return counted({
    name: `pad ${dtype} ${shape.join('x')} by ${border}, ${mode}`,
    input: { dtype, shape },
    dtype,
    shape: padded,
    expected: (i, at) => {
      const pixel = Math.floor(i / channels);
      const row = Math.floor(pixel / padded[2]);
      const [image, y, x] = [Math.floor(row / padded[1]), (row % padded[1]) - border, (pixel % padded[2]) - border];
      const [fromY, fromX] = [mirrored(y, height), mirrored(x, width)];
      return (y !== fromY || x !== fromX) && mode === 'constant'
        ? 0
        : at(((image * height + fromY) * width + fromX) * channels + (i % channels));
    },
    restride: (_, x, out) => x.pad(widths, { mode, out }),
    tfjs: (tf, x) => (mode === 'constant' ? tf.pad(x, widths) : tf.mirrorPad(x, widths, mode)),
    jax: mode === 'constant' ? (np, x) => np.pad(x, widths) : undefined,
    onnx: {
      constants: { pads: [...borders, ...borders].map(BigInt) },
      nodes: [['Pad', ['x', 'pads'], 'y', { mode }]],
    },
  });
}

/** @returns {Computation[]} */
export function fused() {
  const shape = [SIDE * SIDE];
  return [
    counted({
      name: 'fill',
      dtype: 'float32',
      shape,
      expected: () => 7,
      restride: (gpu, _, out) => out.set(gpu.constant(7)),
      tfjs: (tf) => tf.fill(shape, 7),
      jax: (np) => np.full(shape, 7),
    }),
    counted({
      name: 'counting',
      dtype: 'int32',
      shape,
      expected: (i) => i + 5,
      restride: (gpu, _, out) => out.set(gpu.counting(5, { shape, dtype: 'int32' })),
      jax: (np) => np.arange(5, shape[0] + 5),
    }),
    ...[false, true].flatMap((transposed) => [
      cast('int32', 'float32', transposed),
      cast('float32', 'float16', transposed),
      cast('uint8', 'float32', transposed),
    ]),
    normalize(8, 1080, 1920),
    concat('float32', [64, 256, 56, 56], 1),
    concat('float32', [512, 1024, 101], 2),
    concat('float16', [1024, 1024, 101], 2),
    concat('uint8', [2048, 1024, 101], 2),
    pad('float32', [48, 1024, 1024], 16, 'constant'),
    pad('uint8', [36, 1080, 1920, 3], 16, 'constant'),
    .../** @type {const} */ (['constant', 'reflect']).flatMap((mode) => [
      pad('float32', [1024, 224, 224], 3, mode),
      pad('float16', [2048, 224, 224], 3, mode),
      pad('uint8', [4096, 224, 224], 3, mode),
      pad('uint8', [1400, 224, 224, 3], 3, mode),
    ]),
  ];
}

/** @type {(shape: number[], axis: number) => Computation} */
export function argmax(shape, axis) {
  const inner = product(shape.slice(axis + 1));
  return counted({
    name: `argmax ${shape.join('x')} along ${axis}`,
    input: { dtype: 'float32', shape },
    dtype: 'int32',
    shape: shape.filter((_, k) => k !== axis),
    expected: (i, at) => {
      const value = (/** @type {number} */ k) => at((Math.floor(i / inner) * shape[axis] + k) * inner + (i % inner));
      let best = 0;
      for (let k = 1; k < shape[axis]; k++) if (value(k) > value(best)) best = k;
      return best;
    },
    restride: (_, x, out) => x.argmax(axis, { out: /** @type {import('restride').Tensor<'int32'>} */ (out) }),
    tfjs: (tf, x) => tf.argMax(x, axis),
    jax: (np, x) => np.argmax(x, axis),
    onnx: { nodes: [['ArgMax', ['x'], 'y', { axis, keepdims: 0 }]], dtype: 'int64' },
  });
}

export const extrema = () => [
  argmax([8, 512, 512, 21], 3),
  argmax([8, 21, 512, 512], 1),
  argmax([1, 150_000], 1),
  argmax([16, 150_000], 1),
];

const USER_KERNELS = {
  float32: {
    body: 'o = a * 2.0 + 1.0',
    byHand: 'bitcast<vec4u>(bitcast<vec4f>(a) * 2.0 + 1.0)',
    value: (/** @type {number} */ a) => a * 2 + 1,
  },
  uint8: { body: 'o = 255u - a', byHand: '~a', value: (/** @type {number} */ a) => 255 - a },
};

/**
 * One elementwise kernel, through `gpu.kernel` and written by hand.
 * @param {keyof typeof USER_KERNELS} dtype
 */
export function userKernel(dtype, size = SIDE * SIDE) {
  const { body, byHand, value } = USER_KERNELS[dtype];
  /** @type {import('restride').Kernel | undefined} */
  let kernel;
  return counted({
    name: body,
    input: { dtype, shape: [size] },
    dtype,
    shape: [size],
    expected: (i, at) => value(at(i)),
    restride: (gpu, a, o) =>
      (kernel ??= gpu.kernel({ inputs: { a: dtype }, outputs: { o: dtype }, body: `${body};` })).run({ a, o }),
    byHand,
  });
}
