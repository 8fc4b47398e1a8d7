// Seeded chains: two or three inputs in different orders, broadcasts, joins, work in place and users' kernels.

import { computation, input, sizable } from './computation.js';
import { permuted } from './moves.js';
import { generator } from './random.js';

/** @import { DType } from 'restride' */
/** @import { Formula } from '../types.js' */

/** @type {DType[][]} By width. */
const DTYPES = [
  ['uint8', 'int8'],
  ['float16', 'float16', 'bfloat16', 'uint16'],
  ['float32', 'float32', 'int32'],
];
const CHANNELS = [2, 3, 4, 16, 21, 64, 96];
const SIDES = [28, 56, 77, 100, 128, 197, 224, 255, 512];
/** How an input is stored, as the order of the result's axes. */
const ORDERS = ['nchw', 'nhwc', 'ncwh', 'nhcw'];
/** The axes that a broadcast input has. */
const BROADCASTS = ['c', 'w', 'nch', 'nhw'];
/** Seven kinds and nine pairs of widths, so that seeds in a row meet every mixture. */
const KINDS = ['chain', 'kernel', 'chain', 'join', 'chain', 'in place', 'chain'];

/** @type {Record<string, number | undefined>} Brings an integer input to about 1, so that results seldom saturate. */
const UNITS = { uint8: 2 ** -8, int8: 2 ** -7, uint16: 2 ** -12, int32: 2 ** -14 };

const short = (/** @type {string} */ dtype) => dtype.replace(/loat|nt/, '').replace('ui', 'u');

/** @param {number} seed */
export function randomChain(seed) {
  const draw = generator(seed);
  /** @type {<T>(choices: T[]) => T} */
  const pick = (choices) => choices[draw(choices.length)];
  const kind = KINDS[seed % KINDS.length];
  const from = pick(DTYPES[seed % 3]);
  const to = kind === 'in place' ? from : pick(DTYPES[Math.floor(seed / 3) % 3]);
  /** @type {DType} */
  const working = [from, to].includes('float16') || draw(4) === 0 ? 'float16' : 'float32';
  const resultOrder = pick(['nchw', 'nchw', 'nhwc']);
  const stored = Array.from({ length: 2 + draw(2) }, (_, place) => {
    const isBroadcast = kind !== 'join' && place > 0 && draw(5) < 2 * place - 1;
    const isAligned = place === 0 ? kind === 'in place' || draw(2) : draw(3) === 0;
    return {
      dtype: place === 0 || kind === 'join' ? from : pick([from, working]),
      order: isBroadcast || isAligned ? resultOrder : pick(ORDERS),
      has: isBroadcast ? pick(BROADCASTS) : 'nchw',
    };
  });
  const axis = 1 + draw(3);

  /** @type {Formula} */
  function formula({ a, b, c, gpu, out, kernel }) {
    const views = stored.map(({ order }, k) => [a, b, c][k].permute(...[...resultOrder].map((x) => order.indexOf(x))));
    if (kind === 'join') {
      const parts = views.map((view) => view.cast(to));
      return gpu.concat(parts, axis, { out });
    }
    if (kind === 'kernel') {
      const type = to.includes('float') ? 'f32' : to[0] === 'u' ? 'u32' : 'i32';
      const weights = views.map(({ dtype }, k) => [40, 20, -10][k] * (UNITS[dtype] ?? 1));
      const sum = weights.map((weight, k) => `f32(${'abc'[k]}) * ${weight}`).join(' + ');
      const body = `o = ${type}(clamp(${sum}, 0.0, 127.0))`;
      /** @type {(...values: number[]) => number} */
      const value = (...values) =>
        Math.min(
          Math.max(
            values.reduce((total, x, k) => total + x * weights[k], 0),
            0,
          ),
          127,
        );
      return kernel({ dtype: to, body, value }, Object.fromEntries(views.map((view, k) => ['abc'[k], view])));
    }
    const [x, y, z] = views.map((view) => {
      const unit = UNITS[view.dtype];
      return unit ? view.cast(working).mul(unit) : view.cast(working);
    });
    const sum = z ? x.mul(y).add(z) : x.add(y);
    return (to.includes('float') ? sum : sum.mul(40).clamp(0, 127)).cast(to);
  }

  const sides = [pick(CHANNELS), pick(SIDES), pick(SIDES)];
  const parts = stored.map(({ dtype, order, has }) => `${short(dtype)} ${has === 'nchw' ? order : has}`);
  const name = `seed ${seed}: ${kind} ${sides.join('x')} of ${parts.join(' + ')} to ${short(to)} ${resultOrder}`;
  return sizable(sides, (...extents) => {
    const inputs = stored.map(({ dtype, order, has }) => {
      const shape = extents.map((extent, k) => (has.includes('nchw'[k]) ? extent : 1));
      const axes = [...order].map((letter) => 'nchw'.indexOf(letter));
      return input(dtype, ...permuted(shape, axes));
    });
    return computation(name, inputs, formula, { inPlace: kind === 'in place' });
  });
}
