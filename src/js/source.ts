// `Source`: its lazy chains, and the calls that consume it.

import { derive, make, outOf, sources, stateOf, admit } from './calls.js';
import {
  atMost,
  choice,
  dtypeName,
  integer,
  integers,
  list,
  optional,
  options,
  refuse,
  scalar,
  some,
  usage,
  fail,
} from './check.js';
import type { ArrayOf, DType, ValueOf } from './dtypes.js';
import { checkItem } from './generated/main.js';
import { nameClass } from './handle.js';
import { flatten } from './host-data.js';
import { addMaths, type Maths } from './maths.js';
import { read, readNested } from './reading.js';
import type { Tensor } from './tensor.js';
import type { Integer, Integers, Nested, NestedOf, Operand, OutOption, Scalar, UsageOption } from './types.js';
import { Views } from './views.js';

/** @internal */
export { admit, produce } from './calls.js';
export type { Tensor };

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
    return this.maximum(low).minimum(high);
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
    const pairs = list(widths, 'widths').flatMap((pair) =>
      list(pair, 'widths').length === 2 ? list(pair, 'widths') : refuse('each of widths', pair, '[before, after]'),
    );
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
  roll(shift: Integer | Integers, axis?: Integer | Integers, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'roll');
    return make(this, outOf(settings, 'roll'), (engine, packed, out) =>
      engine.roll(packed, some(shift, 'shift'), optional(some, axis, 'axis'), out),
    );
  }

  /** The elements at `indices` along an axis; negative ones count from the end. An index out of range is an error. */
  take(indices: Source | Nested | Integers, axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'take');
    const [{ out }, along] = [options(settings, 'take', ['out']), optional(integer, axis, 'axis')];
    if (sources.find(indices)) {
      const picked = admit(stateOf(this).session, indices, 'indices').packed;
      return make(this, out, (engine, packed, target) => engine.take(packed, picked, along, target));
    }
    const { items, shape } = flatten(indices, 'indices');
    return make(this, out, (engine, packed, target) =>
      engine.takeListed(packed, integers(items, 'indices'), integers(shape, 'indices'), along, target),
    );
  }

  /** The index of the first greatest element along an axis, or in all. NaN beats any number. */
  argmax(axis?: Integer, settings?: OutOption<'int32'>): Tensor<'int32'> {
    atMost(arguments.length, 2, 'argmax');
    const { out } = options(settings, 'argmax', ['out']);
    return make(this, out, (engine, packed, target) => engine.argmax(packed, optional(integer, axis, 'axis'), target));
  }

  /** The index of the first least element along an axis, or in all. NaN beats any number. */
  argmin(axis?: Integer, settings?: OutOption<'int32'>): Tensor<'int32'> {
    atMost(arguments.length, 2, 'argmin');
    const { out } = options(settings, 'argmin', ['out']);
    return make(this, out, (engine, packed, target) => engine.argmin(packed, optional(integer, axis, 'axis'), target));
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
