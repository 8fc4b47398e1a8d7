// restride's calls on the CPU, one element at a time, so that a case is written once and checks itself.
// It has only what the cases use, and shares no code with any contestant.

import { denseStrides, permuted, product } from '../cases/moves.js';
import { counted, FOLDS, largest, lazily, nonzeroPositions, reduced, scanned } from './consumers.js';
import { resampled } from './resize.js';

/** @typedef {(at: number[]) => number} Lookup */
/** @typedef {Oracle | number} Operand */

/** @type {Record<string, number | undefined>} How far arithmetic in each dtype may stray, relative to 1 or more. */
const TOLERANCES = { float32: 1e-4, float16: 2e-3, bfloat16: 2e-2 };

/** @type {Record<string, [low: number, high: number]>} */
const RANGES = {
  uint8: [0, 255],
  int8: [-128, 127],
  uint16: [0, 65535],
  int16: [-32768, 32767],
  int32: [-(2 ** 31), 2 ** 31 - 1],
};

const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);

/** @type {(dtype: string, value: number, saturates?: boolean) => number} */
function stored(dtype, value, saturates = false) {
  if (dtype === 'float32') return Math.fround(value);
  if (dtype === 'float16') return Math.f16round(value);
  if (dtype === 'bfloat16') {
    float[0] = value;
    bits[0] = (bits[0] + 0x7fff + ((bits[0] >>> 16) & 1)) & ~0xffff;
    return float[0];
  }
  if (!RANGES[dtype]) return Math.trunc(value);
  const [[low, high], whole] = [RANGES[dtype], Math.trunc(value)];
  if (saturates) return Math.min(Math.max(whole, low), high);
  return whole - (high - low + 1) * Math.floor((whole - low) / (high - low + 1));
}

/** @type {(shape: number[], index: number) => number[]} */
function coordinates(shape, index) {
  const at = shape.slice();
  for (let k = shape.length - 1; k >= 0; index = Math.floor(index / shape[k--])) at[k] = index % shape[k];
  return at;
}

export class Oracle {
  /** @param {string} dtype @param {number[]} shape @param {Lookup} at @param {number} tolerance */
  constructor(dtype, shape, at, tolerance = 0) {
    this.dtype = dtype;
    this.shape = shape;
    this.at = at;
    this.tolerance = tolerance;
    this.element = (/** @type {number} */ index) => at(coordinates(shape, index));
  }

  /** @type {(dtype: string, shape: number[], element: (index: number) => number, tolerance?: number) => Oracle} */
  static dense(dtype, shape, element, tolerance) {
    const strides = denseStrides(shape);
    const lookup = (/** @type {number[]} */ at) => element(at.reduce((sum, i, k) => sum + i * strides[k], 0));
    return Object.assign(new Oracle(dtype, shape, lookup, tolerance), { element });
  }

  /** @type {(sources: Oracle[], value: (...values: number[]) => number, dtype?: string) => Oracle} */
  static map(sources, value, dtype = sources[0].dtype) {
    const rank = Math.max(...sources.map(({ shape }) => shape.length));
    const shape = Array.from({ length: rank }, (_, k) => Math.max(...sources.map((x) => x.shape.at(k - rank) ?? 1)));
    const spread = sources.map((source) => source.broadcastTo(shape));
    const tolerance = Math.max(TOLERANCES[dtype] ?? 0, ...sources.map((source) => source.tolerance));
    return new Oracle(dtype, shape, (at) => stored(dtype, value(...spread.map((source) => source.at(at)))), tolerance);
  }

  /** @type {(sources: Oracle[], axis: number) => Oracle} */
  static concat(sources, axis) {
    const [{ dtype, shape }] = sources;
    const length = sources.reduce((sum, source) => sum + source.shape[axis], 0);
    /** @type {Lookup} */
    const lookup = (at) => {
      let [k, i] = [0, at[axis]];
      while (i >= sources[k].shape[axis]) i -= sources[k++].shape[axis];
      return sources[k].at(at.with(axis, i));
    };
    return new Oracle(dtype, shape.with(axis, length), lookup, Math.max(...sources.map((x) => x.tolerance)));
  }

  /** @type {(sources: Oracle[], axis: number) => Oracle} */
  static stack = (sources, axis) =>
    Oracle.concat(
      sources.map((source) => source.unsqueeze(axis)),
      axis,
    );

  /** @param {number[]} shape @param {(at: number[]) => number[]} place */
  moved(shape, place) {
    return new Oracle(this.dtype, shape, (at) => this.at(place(at)), this.tolerance);
  }

  /** @param {number[]} axes */
  permute(...axes) {
    const inverse = axes.map((_, k) => axes.indexOf(k));
    return this.moved(permuted(this.shape, axes), (at) => permuted(at, inverse));
  }

  /** @param {number} axis */
  flip(axis) {
    return this.moved(this.shape, (at) => at.with(axis, this.shape[axis] - 1 - at[axis]));
  }

  /** @param {number} axis */
  unsqueeze(axis) {
    return this.moved(this.shape.toSpliced(axis, 0, 1), (at) => at.toSpliced(axis, 1));
  }

  /** @param {number[]} shape */
  broadcastTo(shape) {
    const added = shape.length - this.shape.length;
    return this.moved(shape, (at) => this.shape.map((extent, k) => (extent > 1 ? at[added + k] : 0)));
  }

  /** @param {(number | string)[]} specs Indices, and ranges that count upwards from the start. */
  slice(...specs) {
    const cuts = this.shape.map((extent, k) => {
      const spec = specs[k] ?? ':';
      if (typeof spec === 'number') return { start: spec, step: 0, length: 0 };
      const [start, stop, step] = [0, extent, 1].map((usual, part) => Number(spec.split(':')[part] || usual));
      return { start, step, length: Math.ceil((stop - start) / step) };
    });
    const shape = cuts.flatMap(({ step, length }) => (step ? length : []));
    return this.moved(shape, (at, k = 0) => cuts.map(({ start, step }) => start + (step && step * at[k++])));
  }

  /** @param {Oracle} indices @param {number} axis */
  take(indices, axis) {
    const rank = indices.shape.length;
    return this.moved(this.shape.toSpliced(axis, 1, ...indices.shape), (at) =>
      at.toSpliced(axis, rank, indices.at(at.slice(axis, axis + rank))),
    );
  }

  /** @param {number[][]} widths @param {{ mode: 'constant' | 'reflect' }} options */
  pad(widths, { mode }) {
    const shape = this.shape.map((extent, k) => widths[k][0] + extent + widths[k][1]);
    return new Oracle(this.dtype, shape, (at) => {
      const inside = at.map((i, k) => i - widths[k][0]);
      const mirrored = this.shape.map((extent, k) => extent - 1 - Math.abs(extent - 1 - Math.abs(inside[k])));
      return mode === 'constant' && inside.some((i, k) => i !== mirrored[k]) ? 0 : this.at(mirrored);
    });
  }

  /** @param {string} dtype */
  cast(dtype) {
    const tolerance = this.tolerance && Math.max(this.tolerance, TOLERANCES[dtype] ?? 0);
    return new Oracle(dtype, this.shape, (at) => stored(dtype, this.at(at), this.dtype in TOLERANCES), tolerance);
  }

  /** @param {(a: number, b: number) => number} value @param {string} [dtype] @returns {(other: Operand) => Oracle} */
  binary(value, dtype) {
    const scalar = (/** @type {number} */ number) => new Oracle(this.dtype, [], () => stored(this.dtype, number));
    return (other) => Oracle.map([this, typeof other === 'number' ? scalar(other) : other], value, dtype);
  }

  add = this.binary((a, b) => a + b);
  sub = this.binary((a, b) => a - b);
  mul = this.binary((a, b) => a * b);
  div = this.binary((a, b) => a / b);
  minimum = this.binary(Math.min);
  maximum = this.binary(Math.max);

  /** @param {number} low @param {number} high */
  clamp(low, high) {
    return this.maximum(low).minimum(high);
  }

  exp() {
    return Oracle.map([this], Math.exp);
  }

  /** @param {number} threshold */
  gt(threshold) {
    const bound = stored(this.dtype, threshold);
    return Oracle.dense('bool', this.shape, (index) => Number(this.element(index) > bound));
  }

  /** @param {number | number[]} axes @param {import('./consumers.js').Fold} fold */
  reduce(axes, fold, dtype = this.dtype, tolerance = 0) {
    const shape = this.shape.filter((_, axis) => ![axes].flat().includes(axis));
    return Oracle.dense(dtype, shape, reduced(this.element, this.shape, [axes].flat(), fold), tolerance);
  }

  min = (/** @type {number[]} */ axes) => this.reduce(axes, FOLDS.min);
  max = (/** @type {number[]} */ axes) => this.reduce(axes, FOLDS.max);
  any = this.max;
  argmax = (/** @type {number} */ axis) => this.reduce(axis, FOLDS.argmax, 'int32');
  sum = (/** @type {number[]} */ axes) =>
    this.reduce(axes, FOLDS.sum, this.dtype in TOLERANCES ? this.dtype : 'uint64', TOLERANCES[this.dtype]);

  /** @param {number[]} axes */
  mean(axes) {
    const [dtype, length] = [this.dtype in TOLERANCES ? this.dtype : 'float32', product(permuted(this.shape, axes))];
    return this.reduce(axes, (forEach) => FOLDS.sum(forEach) / length, dtype, TOLERANCES[dtype]);
  }

  /** @param {number} axis */
  cumsum(axis) {
    return Oracle.dense(this.dtype, this.shape, scanned(this.element, this.shape, axis), TOLERANCES[this.dtype]);
  }

  flatnonzero() {
    const size = product(this.shape);
    return { indices: Oracle.dense('int32', [size], nonzeroPositions(this.element, size)) };
  }

  /** @param {number} bins @param {{ range: number[] }} options */
  histogram(bins, { range }) {
    return Oracle.dense('uint32', [bins], counted(this.element, product(this.shape), bins, range));
  }

  /** @param {number} k */
  topk(k) {
    const length = this.shape[this.shape.length - 1];
    return { values: Oracle.dense(this.dtype, this.shape.with(-1, k), largest(this.element, length, k)) };
  }

  /**
   * What `put` of these rows leaves in a tensor of their shape.
   * @param {Oracle} indices A permutation.
   */
  scattered(indices) {
    const origin = lazily(() => {
      const rows = new Int32Array(this.shape[0]);
      for (let row = 0; row < rows.length; row++) rows[indices.element(row)] = row;
      return rows;
    });
    return this.moved(this.shape, (at) => at.with(0, origin(at[0])));
  }

  /** @param {number[]} sizes @param {{ axes: number[], filter: string }} options */
  resize(sizes, { axes, filter }) {
    const isBytes = this.dtype === 'uint8';
    let { shape, element } = this;
    for (const k of [1, 0]) {
      element = resampled(element, shape, axes[k], sizes[k], filter, isBytes);
      shape = shape.with(axes[k], sizes[k]);
    }
    // The peers place their taps in float32, which on a wide image is only good to a thousandth of a pixel.
    return Oracle.dense(this.dtype, shape, element, isBytes ? 0 : 1e-2);
  }
}
