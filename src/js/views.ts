// What a source is, and its views: the same elements in another arrangement, with nothing copied.

import { classes, derive, sources, stateOf } from './calls.js';
import { atMost, classOf, fail, integer, integers, isList, isPrimitive, optional, options, refuse } from './check.js';
import type { DType } from './dtypes.js';
import { positionOf, type Engine } from './generated/main.js';
import { DISPOSE } from './handle.js';
import { dtypeOf, shapeOf, summaryOf } from './packed.js';
import type { State } from './session.js';
import type { Source } from './source.js';
import type { Integer, Integers, SliceSpec } from './types.js';

/** A view of a tensor is a tensor. */
const like = <Kind>(source: Kind, state: State): Kind =>
  (source instanceof classes.Tensor ? new classes.Tensor(state) : new classes.Source(state)) as Kind;

/** @internal */
export const view = <Kind>(source: Kind, call: (engine: Engine, packed: Uint8Array) => Uint8Array): Kind =>
  like(source, derive(source, call));

function cut<Kind>(source: Kind, count: number | undefined, sizes: Float64Array | undefined, axis: unknown): Kind[] {
  const { session, packed: whole, owners } = stateOf(source);
  const parts = session.engine.cut(whole, count, sizes, integer(axis, 'axis')) as Uint8Array[];
  return parts.map((packed) => like(source, { session, packed, owners }));
}

/** A spec as NumPy's text. */
function subscript(spec: unknown): string {
  if (typeof spec === 'string') return spec || refuse('a slice', spec, "text such as ':' or '1:-1'");
  if (isPrimitive(spec)) return `${integer(spec, 'an index')}`;
  if (spec === null) fail("slice takes 'None', as text, for a new axis");
  if (isList(spec) || sources.find(spec))
    fail('slice takes one argument for each axis; for a list of indices, call take()');
  if (classOf(spec) !== 'Object') refuse('a slice', spec, "an index, text such as '1:-1', or { start, stop, step }");
  const { start, stop, step = 1 } = options(spec, 'a slice', ['start', 'stop', 'step']);
  return `${optional(integer, start, 'start') ?? ''}:${optional(integer, stop, 'stop') ?? ''}:${integer(step, 'step')}`;
}

/** Takes both `f(a, b)` and `f([a, b])`. */
const variadic = (values: unknown[]): unknown =>
  values.length === 1 && typeof values[0] === 'object' ? values[0] : values;

/** No arguments at all stand for every axis. */
const someAxes = (axes: unknown[]): Float64Array | undefined =>
  axes.length <= 1 && axes[0] === undefined ? undefined : integers(variadic(axes), 'axes');

/** The facts and views of a `Source`. */
export abstract class Views<T extends DType> {
  /** The dtype and the shape, such as `float32[2, 3]`. It is there for the console to show. */
  declare readonly summary: string;

  /** @internal */
  constructor(state: State) {
    if (!state?.packed) refuse('a source', state, 'made by a call such as gpu.from(), and not by new');
    this.summary = summaryOf(state.packed);
    sources.attach(this, state);
    const [owner] = state.owners;
    if (owner?.state === state) owner.handle = this;
  }

  /** The extent of each axis, outermost first. */
  get shape(): readonly number[] {
    const state = sources.of(this);
    return (state.shape ??= Object.freeze(shapeOf(state.packed)));
  }

  /** The type of its elements. */
  get dtype(): T {
    return dtypeOf(sources.of(this).packed) as T;
  }

  /** The number of elements. */
  get size(): number {
    return this.shape.reduce((a, b) => a * b, 1);
  }

  /** How far a 1-D source has advanced. */
  get position(): number {
    return positionOf(sources.of(this).packed);
  }

  /** Such as `Tensor float32[2, 3]`. */
  toString(): string {
    return `${classOf(this)} ${this.summary}`;
  }

  /** Axis `k` of the result is axis `axes[k]`. No axes reverses them all. */
  permute(...axes: Integer[] | [Integers]): this {
    return view(this, (engine, packed) => engine.permute(packed, integers(variadic(axes), 'axes')));
  }

  /** Swaps two axes. */
  transpose(a: Integer, b: Integer): this {
    if (arguments.length !== 2)
      fail('transpose takes the two axes to swap, as in transpose(0, 1); permute() reorders them all');
    return view(this, (engine, packed) => engine.transpose(packed, integer(a, 'each axis'), integer(b, 'each axis')));
  }

  /** NumPy's basic indexing: one spec for each leading axis, or a whole subscript such as `':, None, ::2'`. */
  slice(...specs: SliceSpec[]): this {
    return view(this, (engine, packed) =>
      engine.slice(packed, specs.length === 1 ? subscript(specs[0]) : specs.map(subscript).join() || '...'),
    );
  }

  /** Reverses some axes, or all of them. */
  flip(...axes: Integer[] | [Integers | undefined]): this {
    return view(this, (engine, packed) => engine.flip(packed, someAxes(axes)));
  }

  /** The same elements in another shape, with one extent -1 if you like. It throws where that would need a `copy()`. */
  reshape(...shape: Integer[] | [Integers]): this {
    return view(this, (engine, packed) => engine.reshape(packed, integers(variadic(shape), 'shape')));
  }

  /** Joins the axes `from` to `to`, both included; by default all. It throws where that would need a `copy()`. */
  flatten(from: Integer = 0, to: Integer = -1): this {
    atMost(arguments.length, 2, 'flatten');
    return view(this, (engine, packed) => engine.flatten(packed, integer(from, 'from'), integer(to, 'to')));
  }

  /** Views that lie end to end along an axis, by default the first: a number of equal ones, or some of these sizes. */
  split(parts: Integer | Integers, axis: Integer = 0): this[] {
    atMost(arguments.length, 2, 'split');
    return isList(parts)
      ? cut(this, undefined, integers(parts, 'the sizes'), axis)
      : cut(this, integer(parts, 'the number of parts'), undefined, axis);
  }

  /** One view for each index of an axis, by default the first, without that axis. */
  unbind(axis: Integer = 0): this[] {
    atMost(arguments.length, 1, 'unbind');
    return cut(this, undefined, undefined, axis);
  }

  /** Repeats unit and missing axes. */
  broadcastTo(shape: Integers): this {
    atMost(arguments.length, 1, 'broadcastTo');
    return view(this, (engine, packed) => engine.broadcastTo(packed, integers(shape, 'shape')));
  }

  /** Drops some unit axes, or all of them. */
  squeeze(...axes: Integer[] | [Integers | undefined]): this {
    return view(this, (engine, packed) => engine.squeeze(packed, someAxes(axes)));
  }

  /** Inserts a unit axis. */
  unsqueeze(axis: Integer): this {
    atMost(arguments.length, 1, 'unsqueeze');
    return view(this, (engine, packed) => engine.unsqueeze(packed, integer(axis, 'axis')));
  }

  /** Moves the start of a 1-D source, forwards or back towards where it began. */
  advance(steps: Integer): this {
    atMost(arguments.length, 1, 'advance');
    return view(this, (engine, packed) => engine.advance(packed, integer(steps, 'steps')));
  }

  /** Whether both are the same iterator at the same position. No data is compared. */
  equals(other: Source): boolean {
    atMost(arguments.length, 1, 'equals');
    const [ours, theirs] = [sources.of(this), sources.of(other, 'other')];
    return ours.session === theirs.session && `${ours.packed}` === `${theirs.packed}`;
  }

  /** Frees the memory, if this allocated it. Later use of it or its views throws. On a view it does nothing. */
  dispose(): void {
    atMost(arguments.length, 0, 'dispose');
    const state = sources.of(this);
    const [owner] = state.owners;
    if (owner?.state === state) state.session.free(owner);
    for (const array of state.arrays ?? []) state.session.free(array);
  }

  [DISPOSE](): void {
    this.dispose();
  }
}
