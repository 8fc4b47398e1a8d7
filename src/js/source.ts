// The handles that users hold: `Source`, and `Tensor` for a source that is a view of a buffer.

/// <reference lib="esnext.disposable" preserve="true" />

import { choice, classOf, dtypeCode, integer, integers, list, options, refuse, text, usage } from './check.js';
import { DTYPES, FACTS, typedArray, type ArrayOf, type DType } from './dtypes.js';
import { Derive, Exchange, Make, Perform } from './generated/main.js';
import { flatten, hostData, offsetPart, stridesPart, unchunk, viewBytes } from './host-data.js';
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
import { DTYPE, optional, POSITION, RANK, scalar, spread, type Part, type Words } from './wire.js';

const PAD_MODES = ['constant', 'edge', 'reflect', 'wrap'] as const;

/**
 * What is behind a value, if it is a source.
 * @internal
 */
export let stateOf: (value: unknown) => State | undefined;

/** @internal */
export const admit = (session: Session, value: unknown, name: string): State =>
  session.admit(stateOf(value), value, name);

/** @internal */
export const ownersOf = (states: readonly State[]): Owner[] => [...new Set(states.flatMap((state) => state.owners))];

/**
 * Runs a call that fills `out`, or else makes a new tensor.
 * @internal
 */
export function produce<T extends DType>(session: Session, out: unknown, run: (out: Part) => Words): Tensor<T> {
  const words = run(optional(out, () => admit(session, out, 'out').words));
  return (out as Tensor<T> | undefined) ?? new Tensor(session.own(words));
}

function slicePart(spec: unknown): Part {
  if (typeof spec === 'string') return spread(1, spec);
  if (classOf(spec) !== 'Object') return spread(0, integer(spec, 'a slice that is not a string or a range'));
  const { start, stop, step = 1 } = options(spec, 'a slice', ['start', 'stop', 'step']);
  return spread(
    2,
    optional(start, () => integer(start, 'start')),
    optional(stop, () => integer(stop, 'stop')),
    integer(step, 'step'),
  );
}

/** Takes both `f(a, b)` and `f([a, b])`. */
const variadic = (values: unknown[]): unknown =>
  values.length === 1 && typeof values[0] === 'object' ? values[0] : values;

const axisPart = (axis: unknown): Part => optional(axis, () => integer(axis, 'axis'));

/** Anything with a shape and a value at each index. It owns no memory, and reads its inputs when it is consumed. */
export class Source<T extends DType = DType> {
  readonly #state: State;
  #shape?: readonly number[];

  static {
    stateOf = (value) =>
      Object(value) === value && #state in (value as object) ? (value as Source).#state : undefined;
  }

  /** @internal */
  constructor(state: State) {
    if (!state?.words) refuse('a source', state, 'made by a context');
    this.#state = state;
    if (state.owners[0]) state.owners[0].handle ??= this;
  }

  /** The extent of each axis, outermost first. */
  get shape(): readonly number[] {
    const { numbers } = this.#state.words;
    return (this.#shape ??= Object.freeze(numbers.slice(RANK + 1, RANK + 1 + (numbers[RANK] as number))));
  }

  /** The type of its elements. */
  get dtype(): T {
    return DTYPES[this.#state.words.numbers[DTYPE] as number] as T;
  }

  /** The number of elements. */
  get size(): number {
    return this.shape.reduce((a, b) => a * b, 1);
  }

  /** How far a 1-D source has advanced. */
  get position(): number {
    return this.#state.words.numbers[POSITION] as number;
  }

  /** @internal */
  protected derived(call: Derive, ...parts: Part[]): State {
    const { session, words, owners } = this.#state;
    return { session, words: session.derive(call, [words, ...parts]), owners };
  }

  /** @internal */
  protected viewed(call: Derive, ...parts: Part[]): this {
    return new (this.constructor as new (state: State) => this)(this.derived(call, ...parts));
  }

  /** Axis `k` of the result is axis `axes[k]`. No axes reverses them all. */
  permute(...axes: Integer[] | [Integers]): this {
    return this.viewed(Derive.Permute, integers(variadic(axes), 'axes'));
  }

  /** NumPy's basic indexing, with one spec for each leading axis. */
  slice(...specs: SliceSpec[]): this {
    return this.viewed(Derive.Slice, specs.map(slicePart));
  }

  /** Reverses an axis, or all of them. */
  flip(axis?: Integer): this {
    return axis === undefined
      ? this.slice(...this.shape.map(() => '::-1'))
      : this.viewed(Derive.Flip, integer(axis, 'axis'));
  }

  /** The same elements in another shape, with one extent -1 if you like. It throws where that would need a `copy()`. */
  reshape(...shape: Integer[] | [Integers]): this {
    return this.viewed(Derive.Reshape, integers(variadic(shape), 'shape'));
  }

  /** Repeats unit and missing axes. */
  broadcastTo(shape: Integers): this {
    return this.viewed(Derive.BroadcastTo, integers(shape, 'shape'));
  }

  /** Drops one unit axis, or all of them. */
  squeeze(axis?: Integer): this {
    return this.viewed(Derive.Squeeze, axisPart(axis));
  }

  /** Inserts a unit axis. */
  unsqueeze(axis: Integer): this {
    return this.viewed(Derive.Unsqueeze, integer(axis, 'axis'));
  }

  /** Moves the start of a 1-D source, forwards or back towards where it began. */
  advance(steps: Integer): this {
    return this.viewed(Derive.Advance, integer(steps, 'steps'));
  }

  /** Whether both are the same iterator at the same position. No data is compared. */
  equals(other: Source): boolean {
    const { session, words } = stateOf(other) ?? refuse('other', other, 'a source');
    return session === this.#state.session && `${words.numbers}` === `${this.#state.words.numbers}`;
  }

  /** Converts exactly: to floats by rounding to nearest even, from floats to integers by saturating, and between integers by wrapping. */
  cast<To extends DType>(dtype: To): Source<To> {
    return new Source(this.derived(Derive.Cast, dtypeCode(dtype)));
  }

  #binary(op: number, other: unknown): Source<T> {
    if (!stateOf(other))
      return new Source(this.derived(Derive.BinaryScalar, op, scalar(other, 'an operand that is not a source')));
    const operand = admit(this.#state.session, other, 'the operand');
    return new Source({ ...this.derived(Derive.Binary, op, operand.words), owners: ownersOf([this.#state, operand]) });
  }

  /** The sum, broadcasting as NumPy does. Integers wrap. */
  add(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(0, other);
  }

  /** The difference. Integers wrap. */
  sub(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(1, other);
  }

  /** The product. Integers wrap. */
  mul(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(2, other);
  }

  /** The quotient. Integers truncate, and give 0 for a divisor of 0. */
  div(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(3, other);
  }

  /** The lesser, or NaN if either is. */
  minimum(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(4, other);
  }

  /** The greater, or NaN if either is. */
  maximum(other: Source<T> | number | bigint): Source<T> {
    return this.#binary(5, other);
  }

  /** At least `low`, and then at most `high`. */
  clamp(low: Source<T> | number | bigint, high: Source<T> | number | bigint): Source<T> {
    return this.maximum(low).minimum(high);
  }

  /** Each element's row-major index, and the element. */
  argIndex(): { index: Source<'int32'>; value: Source<T> } {
    return { index: new Source({ ...this.derived(Derive.Index), owners: [] }), value: this };
  }

  /** A snapshot that is read through a texture of its own. Dispose it like a tensor. */
  bindTexture(): Source<T> {
    const { session, words } = this.#state;
    return new Source(session.own(session.make(Make.BindTexture, [[], words])));
  }

  #produce<Made extends DType>(call: Make, out: unknown, ...parts: Part[]): Tensor<Made> {
    const { session, words } = this.#state;
    return produce(session, out, (target) => session.make(call, [target, words, ...parts]));
  }

  /** A new dense tensor. */
  copy(settings?: UsageOption): Tensor<T> {
    return this.#produce(Make.Copy, undefined, usage(options(settings, 'copy', ['usage']).usage));
  }

  /** A border of `[before, after]` elements around each axis. The default is zeros. */
  pad(
    widths: readonly Integers[],
    settings?: { mode?: (typeof PAD_MODES)[number]; value?: Scalar } & OutOption<T>,
  ): Tensor<T> {
    const { mode = 'constant', value, out } = options(settings, 'pad', ['mode', 'value', 'out']);
    const pairs = list(widths, 'widths').flatMap((pair) =>
      integers(pair, 'widths').length === 2
        ? integers(pair, 'widths')
        : refuse('each of widths', pair, '[before, after]'),
    );
    if (mode !== 'constant' && value !== undefined) refuse('mode', mode, "'constant' to take a value");
    return this.#produce(
      Make.Pad,
      out,
      pairs,
      scalar(value === undefined ? 0 : value, 'value'),
      choice(mode, 'mode', PAD_MODES),
    );
  }

  /** The elements at `indices` along an axis; negative ones count from the end. An index out of range is an error. */
  take(indices: Source | Nested | Integers, axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    const { out } = options(settings, 'take', ['out']);
    if (stateOf(indices))
      return this.#produce(Make.Take, out, admit(this.#state.session, indices, 'indices').words, axisPart(axis));
    const { items, shape } = flatten(indices, 'indices');
    return this.#produce(Make.TakeListed, out, integers(items, 'indices'), shape, axisPart(axis));
  }

  /** The index of the first greatest element along an axis, or in all. NaN beats any number. */
  argmax(axis?: Integer, settings?: OutOption<'int32'>): Tensor<'int32'> {
    return this.#produce(Make.Argmax, options(settings, 'argmax', ['out']).out, axisPart(axis));
  }

  /** The index of the first least element along an axis, or in all. NaN beats any number. */
  argmin(axis?: Integer, settings?: OutOption<'int32'>): Tensor<'int32'> {
    return this.#produce(Make.Argmin, options(settings, 'argmin', ['out']).out, axisPart(axis));
  }

  /** The elements in row-major order as of this call, in a new array or in `out`. */
  read(): Promise<ArrayOf[T]>;
  read<Out extends ArrayBufferView | ArrayBufferLike>(settings: { out: Out }): Promise<Out>;
  async read(settings?: unknown): Promise<unknown> {
    const { session, words } = this.#state;
    const { out } = options(settings, 'read', ['out']);
    if (out === undefined)
      return session.download(Exchange.Read, [words], (bytes) => typedArray(this.dtype, bytes.slice().buffer));
    const target = (): Uint8Array => {
      const bytes = viewBytes(out, this.dtype, 'out');
      const wanted = this.size * FACTS[this.dtype][0];
      return bytes.length === wanted
        ? bytes
        : refuse('the bytes of out', bytes.length, `${wanted}`, 'invalid-dimensions');
    };
    target();
    await session.download(Exchange.Read, [words], (bytes) => target().set(bytes));
    return out;
  }

  /** Frees the memory, if this allocated it. Later use of it or its views throws. On a view it does nothing. */
  dispose(): void {
    const { session, owners } = this.#state;
    if (owners[0]?.handle === this) session.free(owners[0]);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A dtype, a shape, signed strides and an offset over a GPU buffer. */
export class Tensor<T extends DType = DType> extends Source<T> {
  get #state(): State {
    return stateOf(this) as State;
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    return this.#state.words.numbers.slice(-1 - this.shape.length, -1);
  }

  /** The first element's position in the buffer, in elements. */
  get offset(): number {
    return this.#state.words.numbers.at(-1) as number;
  }

  /** The tensor that owns the buffer. */
  get base(): Tensor {
    return this.#state.owners[0]?.handle as Tensor;
  }

  /** The buffer, with all queued work submitted. From now on work on it is submitted at once. */
  get buffer(): GPUBuffer {
    const { session, words, owners } = this.#state;
    return ((owners[0] as Owner).buffer = session.exchange(Exchange.Buffer, [words]) as GPUBuffer);
  }

  /** Any layout inside the same buffer. The offset counts from the buffer's start, and is this tensor's by default. */
  asStrided(layout: { shape: Integers } & Strided): Tensor<T> {
    const { shape, strides, offset = this.offset } = options(layout, 'asStrided', ['shape', 'strides', 'offset']);
    return this.viewed(Derive.AsStrided, integers(shape, 'shape'), stridesPart(strides), integer(offset, 'offset'));
  }

  /** The same bytes as another dtype. If the width differs, the last axis takes up the difference. */
  view<As extends DType>(dtype: As): Tensor<As> {
    return new Tensor(this.derived(Derive.View, dtypeCode(dtype)));
  }

  /** The same view, loaded and stored under one of CUB's cache modes. */
  cacheModified(mode: CacheMode): Tensor<T> {
    return this.viewed(Derive.CacheModified, text(mode, 'mode'));
  }

  /** Stores a source of the same dtype, broadcast to this shape, as if it were read in full first. */
  set(source: Source<T>): this {
    const { session, words } = this.#state;
    session.perform(Perform.Set, words, admit(session, source, 'source').words);
    return this;
  }

  /** Stores host data of this tensor's shape. The options describe the host's layout. */
  write(data: HostData | Chunk, layout?: Strided): this {
    const { session, words } = this.#state;
    const [inner, placed] = unchunk(data, options(layout, 'write', ['strides', 'offset']));
    const host = hostData(inner, this.dtype, session.convert);
    const shape = placed.shape ?? (placed.strides ? undefined : host.shape);
    if (shape && `${shape as number[]}` !== `${this.shape}`)
      refuse("the data's shape", shape, `[${this.shape.join(', ')}]`, 'invalid-dimensions');
    session.exchange(Exchange.Write, [words, stridesPart(placed.strides), offsetPart(placed.offset)], host.bytes);
    return this;
  }
}
