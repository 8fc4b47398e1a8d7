// `Source`: its lazy chains, and the calls that consume it.

import { derive, make, outOf, sources, stateOf } from './calls.js';
import {
  atMost,
  choice,
  dtypeName,
  integers,
  isList,
  list,
  optional,
  options,
  refuse,
  scalar,
  some,
  usage,
  fail,
} from './check.js';
import type { ArrayOf, DType, MeanOf, SumOf, ValueOf } from './dtypes.js';
import { checkItem } from './generated/main.js';
import { nameClass } from './handle.js';
import { take } from './indexing.js';
import { addMaths, clamp, type Maths } from './maths.js';
import { read, readNested } from './reading.js';
import { argExtremum, cumsum, flatnonzero, histogram, reduce, topk } from './reductions.js';
import { resize, warp } from './resampling.js';
import type { Tensor } from './tensor.js';
import type {
  Axes,
  Indices,
  Integer,
  Integers,
  NestedOf,
  Operand,
  OutOption,
  Owning,
  ReduceOptions,
  ResizeOptions,
  Scalar,
  SumOptions,
  UsageOption,
  WarpOptions,
} from './types.js';
import { Views } from './views.js';

const PAD_MODES = ['constant', 'edge', 'reflect', 'wrap'] as const;

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-empty-object-type -- `addMaths` adds them. */
export interface Source<T extends DType = DType> extends Maths<T> {}

/** Anything with a shape and a value at each index. It owns no memory, and reads its inputs when it is consumed. */
export class Source<T extends DType = DType> extends Views<T> {
  static {
    nameClass(this, 'Source');
    addMaths(this.prototype);
  }

  /** Converts exactly: to floats by rounding to nearest even, from floats to integers by saturating, and between integers by wrapping. */
  cast<To extends DType>(dtype: To): Source<To> {
    atMost(arguments.length, 1, 'cast');
    return new Source(derive(this, (engine, packed) => engine.cast(packed, dtypeName(dtype))));
  }

  /** At least `low`, and then at most `high`. */
  clamp(low: Operand<T>, high: Operand<T>): Source<T> {
    atMost(arguments.length, 2, 'clamp');
    return clamp(this, low, high);
  }

  /** Each element's row-major index, and the element. */
  argIndex(): { index: Source<'int32'>; value: Source<T> } {
    atMost(arguments.length, 0, 'argIndex');
    return {
      index: new Source({ ...derive(this, (engine, packed) => engine.index(packed)), owners: [] }),
      value: this,
    };
  }

  /** A snapshot that is read through a texture of its own. Dispose it like a tensor. */
  bindTexture(): Source<T> {
    atMost(arguments.length, 0, 'bindTexture');
    const { session, packed } = stateOf(this);
    return new Source(session.own(session.engine.bindTexture(packed)));
  }

  /** A new dense tensor. */
  copy(settings?: UsageOption & OutOption<T>): Tensor<T> {
    atMost(arguments.length, 1, 'copy');
    const { usage: bits, out } = options(settings, 'copy', ['usage', 'out']);
    if (out !== undefined && bits !== undefined) fail('copy takes out or usage, not both: out has its usage already');
    return make(this, out, (engine, packed, target) => engine.copy(packed, usage(bits), target));
  }

  /** A border of `[before, after]` elements around each axis. The default is zeros. */
  pad(
    widths: readonly Integers[],
    settings?: { mode?: (typeof PAD_MODES)[number]; value?: Scalar } & OutOption<T>,
  ): Tensor<T> {
    atMost(arguments.length, 2, 'pad');
    const { mode = 'constant', value, out } = options(settings, 'pad', ['mode', 'value', 'out']);
    const isPair = (pair: unknown): boolean => isList(pair) && pair.length === 2;
    if (!Array.isArray(widths) || !list(widths, 'widths').every(isPair))
      refuse('widths', widths, 'a [before, after] for each axis, such as [[0, 0], [1, 1]]');
    const pairs = widths.flatMap((pair) => list(pair, 'widths'));
    if (mode !== 'constant' && value !== undefined) refuse('mode', mode, "'constant' where a value is given");
    const [border, filler] = [choice(mode, 'mode', PAD_MODES), optional(scalar, value, 'value') ?? 0];
    return make(this, out, (engine, packed, target) =>
      engine.pad(packed, integers(pairs, 'widths'), border, filler, target),
    );
  }

  /** The whole source repeated along each axis, as `np.tile`. A shorter list of repeats is for the last axes. */
  tile(repeats: Integer | Integers, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 2, 'tile');
    return make(this, outOf(settings, 'tile'), (engine, packed, out) =>
      engine.tile(packed, some(repeats, 'repeats'), out),
    );
  }

  /** The elements moved along one axis or several, and round from the end to the start. With no axis, in row-major order. */
  roll(shift: Integer | Integers, axis?: Axes, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'roll');
    return make(this, outOf(settings, 'roll'), (engine, packed, out) =>
      engine.roll(packed, some(shift, 'shift'), optional(some, axis, 'axis'), out),
    );
  }

  /** The elements at `indices` along an axis, or in row-major order. An index out of range is an error. */
  take(indices: Indices, axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'take');
    return take('take', this, indices, axis, settings);
  }

  /** From each line along an axis, by default the last, the elements at that line's own indices, such as `topk` gives. */
  takeAlongAxis(indices: Indices, axis: Integer = -1, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'takeAlongAxis');
    return take('takeAlongAxis', this, indices, axis, settings);
  }

  /** The sum over some axes, or all. Floats keep their dtype and add in float32; the rest give int64 or uint64. */
  sum<To extends DType = SumOf<T>>(
    axes?: Axes,
    settings?: SumOptions<To> & ReduceOptions<NoInfer<To>>,
  ): Tensor<NoInfer<To>> {
    atMost(arguments.length, 2, 'sum');
    return reduce('sum', this, axes, settings);
  }

  /** The mean over some axes, or all. Floats keep their dtype, and the rest give float32. */
  mean<To extends DType = MeanOf<T>>(
    axes?: Axes,
    settings?: SumOptions<To> & ReduceOptions<NoInfer<To>>,
  ): Tensor<NoInfer<To>> {
    atMost(arguments.length, 2, 'mean');
    return reduce('mean', this, axes, settings);
  }

  /** The least element over some axes, or all; NaN if there is one. An empty axis is an error. */
  min(axes?: Axes, settings?: ReduceOptions<T>): Tensor<T> {
    atMost(arguments.length, 2, 'min');
    return reduce('min', this, axes, settings);
  }

  /** The greatest element over some axes, or all; NaN if there is one. An empty axis is an error. */
  max(axes?: Axes, settings?: ReduceOptions<T>): Tensor<T> {
    atMost(arguments.length, 2, 'max');
    return reduce('max', this, axes, settings);
  }

  /** Whether any element over some axes, or all, is not zero. */
  any(axes?: Axes, settings?: ReduceOptions<'bool'>): Tensor<'bool'> {
    atMost(arguments.length, 2, 'any');
    return reduce('any', this, axes, settings);
  }

  /** Whether no element over some axes, or all, is zero. */
  all(axes?: Axes, settings?: ReduceOptions<'bool'>): Tensor<'bool'> {
    atMost(arguments.length, 2, 'all');
    return reduce('all', this, axes, settings);
  }

  /** The index of the first greatest element along an axis, or in all. NaN beats any number. */
  argmax(axis?: Integer, settings?: ReduceOptions<'int32'>): Tensor<'int32'> {
    atMost(arguments.length, 2, 'argmax');
    return argExtremum('argmax', this, axis, settings);
  }

  /** The index of the first least element along an axis, or in all. NaN beats any number. */
  argmin(axis?: Integer, settings?: ReduceOptions<'int32'>): Tensor<'int32'> {
    atMost(arguments.length, 2, 'argmin');
    return argExtremum('argmin', this, axis, settings);
  }

  /** The sum up to and including each element along an axis, or of the flattened source. The dtypes are `sum`'s. */
  cumsum<To extends DType = SumOf<T>>(axis?: Integer, settings?: SumOptions<To>): Tensor<NoInfer<To>> {
    atMost(arguments.length, 2, 'cumsum');
    return cumsum(this, axis, settings);
  }

  /** The `k` largest along an axis, by default the last, in order. The lower index wins a tie, and NaN is the greatest. */
  topk(
    k: Integer,
    axis: Integer = -1,
    settings?: { largest?: boolean },
  ): Owning<{ values: Tensor<T>; indices: Tensor<'int32'> }> {
    atMost(arguments.length, 3, 'topk');
    return topk(this, k, axis, settings);
  }

  /**
   * The first `size` row-major indices of the elements that are not zero, and then `fill`.
   * By default `size` is the source's and `fill` is 0. `count` has rank 0, and counts them all.
   */
  flatnonzero(settings?: {
    size?: Integer;
    fill?: Integer;
  }): Owning<{ indices: Tensor<'int32'>; count: Tensor<'int32'> }> {
    atMost(arguments.length, 1, 'flatnonzero');
    return flatnonzero(this, settings);
  }

  /** The counts of equal bins, as `np.histogram`. By default the range, `[low, high]`, is that of the finite elements. */
  histogram(bins: Integer, settings?: { range?: ArrayLike<number | bigint> } & OutOption<'uint32'>): Tensor<'uint32'> {
    atMost(arguments.length, 2, 'histogram');
    return histogram(this, bins, settings);
  }

  /** Two axes, by default the last, resampled to `[height, width]` as Pillow does it. */
  resize(size: Integers, settings?: ResizeOptions<T>): Tensor<T> {
    atMost(arguments.length, 2, 'resize');
    return resize(this, size, settings);
  }

  /**
   * One crop of `[height, width]` for each of the float32 `[N, 2, 3]` matrices, along a new first axis.
   * A matrix takes the crop's `(x + ½, y + ½, 1)` to a point of the source, whose pixel centres are also at halves.
   */
  warp(matrices: Operand<'float32'>, size: Integers, settings?: WarpOptions<T>): Tensor<T> {
    atMost(arguments.length, 3, 'warp');
    return warp(this, matrices, size, settings);
  }

  /** The elements in row-major order as of this call, in a new array or in `out`. */
  read(): Promise<ArrayOf[T]>;
  read<Out extends ArrayBufferView | ArrayBufferLike>(settings: { out: Out }): Promise<Out>;
  async read(settings?: unknown): Promise<unknown> {
    atMost(arguments.length, 1, 'read');
    return read(this, outOf(settings, 'read'));
  }

  /** The only element: a number, also for the 16-bit floats; a BigInt for 64-bit integers; a boolean for bool. */
  async item(): Promise<ValueOf<T>> {
    atMost(arguments.length, 0, 'item');
    checkItem(sources.of(this).packed);
    return readNested(this, []) as Promise<ValueOf<T>>;
  }

  /** The elements as nested plain arrays, with the values that `item` gives. Rank 0 gives the value itself. */
  async toArray(): Promise<NestedOf<ValueOf<T>>> {
    atMost(arguments.length, 0, 'toArray');
    return readNested(this, this.shape) as Promise<NestedOf<ValueOf<T>>>;
  }
}
