// The handles that users hold: `Source`, and `Tensor` for a source that is a view of a buffer.

import {
  atMost,
  choice,
  classOf,
  dtypeName,
  integer,
  integers,
  list,
  optional,
  options,
  refuse,
  scalar,
  text,
  usage,
} from './check.js';
import { FACTS, typedArray, type ArrayOf, type DType } from './dtypes.js';
import { dtypeOf, offsetOf, positionOf, shapeOf, stridesOf, type Engine } from './generated/main.js';
import { DISPOSE, Inside } from './handle.js';
import { flatten, unchunk, viewBytes } from './host-data.js';
import { unlessPanicked } from './panic.js';
import { hostData } from './plain-data.js';
import type { Owner, Session, State } from './session.js';
import type {
  CacheMode,
  Chunk,
  HostData,
  Integer,
  Integers,
  Nested,
  OutOption,
  Scalar,
  SliceSpec,
  Strided,
  UsageOption,
} from './types.js';

const PAD_MODES = ['constant', 'edge', 'reflect', 'wrap'] as const;

/** @internal */
export const sources = new Inside<State>('a tensor or a source');

function stateOf(value: unknown, name?: string): State {
  const state = sources.of(value, name);
  const { recorded } = state.session;
  if (recorded) for (const owner of state.owners) recorded.add(owner);
  return state;
}

/**
 * Refuses a source of another context.
 * @internal
 */
export function admit(session: Session, value: unknown, name: string): State {
  const state = stateOf(value, name);
  return state.session === session ? state : refuse(name, value, 'from this context');
}

/** @internal */
export const ownersOf = (states: readonly State[]): Owner[] => [...new Set(states.flatMap((state) => state.owners))];

/**
 * Runs a call that fills `out`, or else makes a new tensor.
 * @internal
 */
export function produce<T extends DType>(
  session: Session,
  out: unknown,
  run: (engine: Engine, out?: Uint8Array) => Uint8Array,
): Tensor<T> {
  const packed = run(session.engine, out === undefined ? out : admit(session, out, 'out').packed);
  return (out as Tensor<T> | undefined) ?? new Tensor(session.own(packed));
}

type Call = (engine: Engine, packed: Uint8Array) => Uint8Array;

/** The state of another source over the same memory. */
function derive(source: Source, call: Call): State {
  const { session, packed, owners } = stateOf(source);
  return { session, packed: call(session.engine, packed), owners };
}

function view<Kind extends Source>(source: Kind, call: Call): Kind {
  return new (source instanceof Tensor ? Tensor : Source)(derive(source, call)) as Kind;
}

function make<T extends DType>(
  source: Source,
  out: unknown,
  call: (engine: Engine, packed: Uint8Array, out?: Uint8Array) => Uint8Array,
): Tensor<T> {
  const { session, packed } = stateOf(source);
  return produce(session, out, (engine, target) => call(engine, packed, target));
}

function binary<T extends DType>(op: string, left: Source<T>, right: unknown, given: number): Source<T> {
  atMost(given, 1, op);
  if (!sources.find(right)) {
    const value = scalar(right, 'an operand that is not a source');
    return new Source(derive(left, (engine, packed) => engine.binaryWithScalar(op, packed, value)));
  }
  const operand = admit(stateOf(left).session, right, 'the operand');
  const state = derive(left, (engine, packed) => engine.binary(op, packed, operand.packed));
  return new Source({ ...state, owners: ownersOf([state, operand]) });
}

/** A spec as NumPy's text, with a comma after it. */
function subscript(spec: unknown): string {
  if (typeof spec === 'string') return `${spec},`;
  if (classOf(spec) !== 'Object') return `${integer(spec, 'a slice that is not a string or a range')},`;
  const { start, stop, step = 1 } = options(spec, 'a slice', ['start', 'stop', 'step']);
  return `${optional(integer, start, 'start') ?? ''}:${optional(integer, stop, 'stop') ?? ''}:${integer(step, 'step')},`;
}

/** Takes both `f(a, b)` and `f([a, b])`. */
const variadic = (values: unknown[]): unknown =>
  values.length === 1 && typeof values[0] === 'object' ? values[0] : values;

/** No arguments at all stand for every axis. */
const someAxes = (axes: unknown[]): Float64Array | undefined =>
  axes.length <= 1 && axes[0] === undefined ? undefined : integers(variadic(axes), 'axes');

/** Anything with a shape and a value at each index. It owns no memory, and reads its inputs when it is consumed. */
export class Source<T extends DType = DType> {
  /** @internal */
  constructor(state: State) {
    if (!state?.packed) refuse('a source', state, 'made by a context');
    sources.attach(this, state);
    const [owner] = state.owners;
    if (owner?.state === state) owner.handle = this;
  }

  /** Vue and its like leave an object with a tag of its own unwrapped. */
  get [Symbol.toStringTag](): string {
    return this instanceof Tensor ? 'Tensor' : 'Source';
  }

  /** The extent of each axis, outermost first. */
  get shape(): readonly number[] {
    const state = sources.of(this);
    return (state.shape ??= Object.freeze([...shapeOf(state.packed)]));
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

  /** Axis `k` of the result is axis `axes[k]`. No axes reverses them all. */
  permute(...axes: Integer[] | [Integers]): this {
    return view(this, (engine, packed) => engine.permute(packed, integers(variadic(axes), 'axes')));
  }

  /** NumPy's basic indexing, with one spec for each leading axis. */
  slice(...specs: SliceSpec[]): this {
    return view(this, (engine, packed) => engine.slice(packed, specs.map(subscript).join('')));
  }

  /** Reverses some axes, or all of them. */
  flip(...axes: Integer[] | [Integers | undefined]): this {
    return view(this, (engine, packed) => engine.flip(packed, someAxes(axes)));
  }

  /** The same elements in another shape, with one extent -1 if you like. It throws where that would need a `copy()`. */
  reshape(...shape: Integer[] | [Integers]): this {
    return view(this, (engine, packed) => engine.reshape(packed, integers(variadic(shape), 'shape')));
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

  /** Converts exactly: to floats by rounding to nearest even, from floats to integers by saturating, and between integers by wrapping. */
  cast<To extends DType>(dtype: To): Source<To> {
    atMost(arguments.length, 1, 'cast');
    return new Source(derive(this, (engine, packed) => engine.cast(packed, dtypeName(dtype))));
  }

  /** The sum, broadcasting as NumPy does. Integers wrap. */
  add(other: Source<T> | number | bigint): Source<T> {
    return binary('add', this, other, arguments.length);
  }

  /** The difference. Integers wrap. */
  sub(other: Source<T> | number | bigint): Source<T> {
    return binary('sub', this, other, arguments.length);
  }

  /** The product. Integers wrap. */
  mul(other: Source<T> | number | bigint): Source<T> {
    return binary('mul', this, other, arguments.length);
  }

  /** The quotient. Integers truncate, and give 0 for a divisor of 0. */
  div(other: Source<T> | number | bigint): Source<T> {
    return binary('div', this, other, arguments.length);
  }

  /** The lesser, or NaN if either is. */
  minimum(other: Source<T> | number | bigint): Source<T> {
    return binary('minimum', this, other, arguments.length);
  }

  /** The greater, or NaN if either is. */
  maximum(other: Source<T> | number | bigint): Source<T> {
    return binary('maximum', this, other, arguments.length);
  }

  /** At least `low`, and then at most `high`. */
  clamp(low: Source<T> | number | bigint, high: Source<T> | number | bigint): Source<T> {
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
    if (out !== undefined && bits !== undefined) refuse('out', out, 'the only option');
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
    if (mode !== 'constant' && value !== undefined) refuse('mode', mode, "'constant' to take a value");
    const [border, filler] = [choice(mode, 'mode', PAD_MODES), optional(scalar, value, 'value') ?? 0];
    return make(this, out, (engine, packed, target) =>
      engine.pad(packed, integers(pairs, 'widths'), border, filler, target),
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
    const [{ session, packed }, { out }, { dtype }] = [stateOf(this), options(settings, 'read', ['out']), this];
    if (out === undefined)
      return unlessPanicked(session.engine.read(packed, (bytes: Uint8Array) => typedArray(dtype, bytes)));
    const target = (): Uint8Array => {
      const [bytes, wanted] = [viewBytes(out, dtype, 'out'), this.size * FACTS[dtype][0]];
      return bytes.length === wanted
        ? bytes
        : refuse('the bytes of out', bytes.length, `${wanted}`, 'invalid-dimensions');
    };
    target();
    return unlessPanicked(session.engine.read(packed, (bytes: Uint8Array) => (target().set(bytes), out)));
  }

  /** Frees the memory, if this allocated it. Later use of it or its views throws. On a view it does nothing. */
  dispose(): void {
    atMost(arguments.length, 0, 'dispose');
    const state = sources.of(this);
    const [owner] = state.owners;
    if (owner?.state === state) state.session.free(owner);
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

/** A dtype, a shape, signed strides and an offset over a GPU buffer. */
export class Tensor<T extends DType = DType> extends Source<T> {
  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    return [...stridesOf(sources.of(this).packed)];
  }

  /** The first element's position in the buffer, in elements. */
  get offset(): number {
    return offsetOf(sources.of(this).packed);
  }

  /** The tensor that owns the buffer. */
  get base(): Tensor {
    return sources.of(this).owners[0]?.handle as Tensor;
  }

  /** The buffer, with all queued work submitted. From now on work on it is submitted at once. */
  get buffer(): GPUBuffer {
    const { session, packed, owners } = stateOf(this);
    return ((owners[0] as Owner).buffer = session.engine.buffer(packed) as GPUBuffer);
  }

  /** Any layout inside the same buffer. The offset counts from the buffer's start, and is this tensor's by default. */
  asStrided(layout: { shape: Integers } & Strided): Tensor<T> {
    atMost(arguments.length, 1, 'asStrided');
    const { shape, strides, offset } = options(layout, 'asStrided', ['shape', 'strides', 'offset']);
    const [steps, first] = [optional(integers, strides, 'strides'), optional(integer, offset, 'offset')];
    return view(this, (engine, packed) => engine.asStrided(packed, integers(shape, 'shape'), steps, first));
  }

  /** The same bytes as another dtype. If the width differs, the last axis takes up the difference. */
  view<As extends DType>(dtype: As): Tensor<As> {
    atMost(arguments.length, 1, 'view');
    return new Tensor(derive(this, (engine, packed) => engine.view(packed, dtypeName(dtype))));
  }

  /** The same view, loaded and stored under one of CUB's cache modes. */
  cacheModified(mode: CacheMode): Tensor<T> {
    atMost(arguments.length, 1, 'cacheModified');
    return view(this, (engine, packed) => engine.cacheModified(packed, text(mode, 'mode')));
  }

  /** Stores a source of the same dtype, broadcast to this shape, as if it were read in full first. */
  set(source: Source<T>): this {
    atMost(arguments.length, 1, 'set');
    const { session, packed } = stateOf(this);
    session.engine.set(packed, admit(session, source, 'source').packed);
    return this;
  }

  /** Stores host data of this tensor's shape. The options describe the host's layout. */
  write(data: HostData | Chunk, layout?: Strided): this {
    atMost(arguments.length, 2, 'write');
    const { session, packed } = stateOf(this);
    const [inner, placed] = unchunk(data, options(layout, 'write', ['strides', 'offset']));
    const host = hostData(inner, this.dtype);
    const shape = placed.shape ?? (placed.strides ? undefined : host.shape);
    if (shape && `${shape as number[]}` !== `${this.shape}`)
      refuse("the data's shape", shape, `[${this.shape.join(', ')}]`, 'invalid-dimensions');
    const [strides, offset] = [
      optional(integers, placed.strides, 'strides'),
      optional(integer, placed.offset, 'offset'),
    ];
    session.engine.write(packed, host.bytes, strides, offset);
    return this;
  }
}
