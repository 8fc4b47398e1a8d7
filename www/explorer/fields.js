// From what was typed to the two sides of a copy, and to its JavaScript.

import { sizeOf, widthOf } from '../measure.js';
import { listed, messageOf } from '../page.js';

/** @import { DType, Gpu } from 'restride' */

/**
 * @typedef {object} Copy
 * @property {DType} dtype
 * @property {number[]} shape
 * @property {string | undefined} slice
 * @property {number[] | undefined} axes
 * @property {number[] | undefined} intoShape
 * @property {string | undefined} intoSlice
 */

/** The page holds several copies of each tensor on the CPU, to check the result. */
const MOST_MEBIBYTES = 256;

export class FieldError extends Error {
  /** @param {string} field The input's name. @param {string} message */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

/** @template Result @param {keyof Copy} field @param {() => Result} work */
function blaming(field, work) {
  try {
    return work();
  } catch (error) {
    throw new FieldError(field, messageOf(error));
  }
}

/** Takes off what Python or JavaScript puts around a list, as in `(2, 3)`, `x[:, 0]` and `torch.Size([2])`. @param {string} text */
function unwrapped(text) {
  const inner = text.trim().replace(/^[\w.]*[([]+(.*?)[)\]]+$/, '$1');
  return inner.replace(/['"]/g, '').replace(/,\s*$/, '').trim();
}

/** @param {string} text */
function numbersIn(text) {
  return unwrapped(text)
    .split(/[\s,x×*]+/i)
    .filter(Boolean)
    .map((part) => {
      if (!/^-?\d+$/.test(part)) throw new Error(`'${part}' is not a whole number`);
      return Number(part);
    });
}

/** @param {Record<string, string>} fields @returns {Copy} */
export function parse(fields) {
  /** @template Value @param {keyof Copy} field @param {(text: string) => Value} read */
  const optional = (field, read) =>
    /^\s*(none)?\s*$/i.test(fields[field]) ? undefined : blaming(field, () => read(fields[field]));
  const shape = optional('shape', numbersIn);
  if (!shape) throw new FieldError('shape', 'type one, such as 2, 3, 4');
  return {
    dtype: /** @type {DType} */ (fields.dtype),
    shape,
    slice: optional('slice', unwrapped),
    axes: optional('axes', numbersIn),
    intoShape: optional('intoShape', numbersIn),
    intoSlice: optional('intoSlice', unwrapped),
  };
}

/**
 * The source and the destination, as views of one shape over new buffers.
 * @param {Gpu} gpu @param {Copy} copy
 */
export function sidesOf(gpu, { dtype, shape, slice, axes, intoShape, intoSlice }) {
  const allocate = (/** @type {readonly number[]} */ extents) => {
    if (sizeOf(extents) * widthOf(gpu, dtype) > MOST_MEBIBYTES * 2 ** 20)
      throw new Error(`this page checks each result on the CPU, so it takes up to ${MOST_MEBIBYTES} MiB`);
    return gpu.empty(extents, dtype);
  };
  const whole = blaming('shape', () => allocate(shape));
  const sliced = slice ? blaming('slice', () => whole.slice(slice)) : whole;
  const src = axes ? blaming('axes', () => sliced.permute(axes)) : sliced;
  const target = blaming('intoShape', () => allocate(intoShape ?? src.shape));
  const dst = intoSlice ? blaming('intoSlice', () => target.slice(intoSlice)) : target;
  try {
    return [src.broadcastTo(dst.shape), dst];
  } catch {
    const message = `the source is ${listed(src.shape)}, which does not fit ${listed(dst.shape)}`;
    throw new FieldError(intoSlice ? 'intoSlice' : 'intoShape', message);
  }
}

/** @param {Copy} copy @param {readonly number[]} targetShape */
export function codeOf({ dtype, shape, slice, axes, intoShape, intoSlice }, targetShape) {
  const slicing = (/** @type {string | undefined} */ text) => (text ? `.slice('${text}')` : '');
  const view = `source${slicing(slice)}${axes ? `.permute(${axes.join(', ')})` : ''}`;
  const move =
    intoShape || intoSlice
      ? `const destination = gpu.zeros(${listed(targetShape)}, '${dtype}');\ndestination${slicing(intoSlice)}.set(${view});`
      : `const destination = ${view}.copy();`;
  return `import { init } from 'restride';

const gpu = await init();
const source = gpu.zeros(${listed(shape)}, '${dtype}'); // Or gpu.from(data, { shape })
${move}`;
}
