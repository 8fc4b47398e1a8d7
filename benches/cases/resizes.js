// Antialiased shrinks of bytes. The peers are given float32, and take four taps.

import { computation, input, sizable } from './computation.js';

/** @import { Computation } from '../types.js' */

/** @typedef {'planar' | 'RGB' | 'RGBA'} Layout */

/** The taps that a check may visit. */
const CHECKED_TAPS = 4e6;

/** @type {(isPlanar: boolean, shape: number[], to: [number, number]) => import('../types.js').PeerForms} */
const fourTaps = (isPlanar, shape, to) => ({
  tfjs(tf, x) {
    const images = isPlanar ? tf.reshape(x, [-1, ...x.shape.slice(2), 1]) : x;
    return tf.image.resizeBilinear(/** @type {never} */ (images), to, false, true);
  },
  // It gives wrong values with channels last.
  onnx: isPlanar
    ? { constants: { sizes: shape.map(BigInt) }, nodes: [['Resize', ['x', '', '', 'sizes'], 'y', { mode: 'linear' }]] }
    : undefined,
});

/** @type {(layout: Layout, filter: 'bilinear' | 'bicubic', count: number, from: number[], to: [number, number]) => Computation} */
export function shrink(layout, filter, count, from, to) {
  const isPlanar = layout === 'planar';
  const shapeOf = (/** @type {number[]} */ sides) =>
    isPlanar ? [count, 3, ...sides] : [count, ...sides, layout.length];
  const axes = /** @type {[number, number]} */ (isPlanar ? [2, 3] : [1, 2]);
  const taps = ((filter === 'bicubic' ? 16 : 4) * from[0] * from[1]) / to[0] / to[1];
  const sizes = [from, to].map(([height, width]) => `${width}x${height}`);
  return computation(
    `shrink ${count} ${layout} ${sizes.join(' to ')}, ${filter}`,
    [{ ...input('uint8', ...shapeOf(from)), peerDType: 'float32' }],
    ({ a, out }) => a.resize(to, { axes, filter, out }),
    {
      windows: taps > CHECKED_TAPS ? [1, 1] : [8, Math.min(Math.ceil(CHECKED_TAPS / taps / 8), 256)],
      ...(filter === 'bilinear' && to[0] > 1 && fourTaps(isPlanar, shapeOf(to), to)),
    },
  );
}

/** @type {(layout: Layout, filter: 'bilinear' | 'bicubic', from: number[], to: [number, number], bytes: number) => (scale: number) => Computation} */
const batch = (layout, filter, from, to, bytes) => (scale) =>
  sizable(from, (count, ...sides) =>
    shrink(layout, filter, count, sides, [Math.min(to[0], sides[0] >> 1), Math.min(to[1], sides[1] >> 1)]),
  )(scale * bytes);

const [FRAME, PHOTO, LARGE_PHOTO] = [
  [1080, 1920],
  [3000, 4000],
  [6000, 8000],
];

export const RESIZES = /** @type {Layout[]} */ (['planar', 'RGB', 'RGBA']).flatMap((layout) => [
  batch(layout, 'bilinear', FRAME, [360, 640], 1e8),
  batch(layout, 'bicubic', FRAME, [224, 224], 1e8),
  batch(layout, 'bilinear', PHOTO, [768, 1024], 1e8),
  batch(layout, 'bicubic', LARGE_PHOTO, [384, 512], 1.7e8),
  ...(layout === 'RGB'
    ? [
        batch(layout, 'bicubic', FRAME, [540, 960], 1e8),
        batch(layout, 'bilinear', FRAME, [224, 224], 6e6),
        batch(layout, 'bilinear', LARGE_PHOTO, [1, 1], 1.7e8),
      ]
    : []),
]);
