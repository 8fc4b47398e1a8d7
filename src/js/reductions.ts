// The arguments of the calls that read a whole source and give an answer.

import { make, owned, sources, stateOf } from './calls.js';
import { atMost, dtypeName, exactly, fail, flag, integer, numbers, optional, options, some } from './check.js';
import type { DType } from './dtypes.js';
import type { Engine } from './generated/main.js';
import { DISPOSE } from './handle.js';
import type { Tensor } from './tensor.js';
import type { Owning } from './types.js';

export function reduce<T extends DType>(call: string, source: unknown, axes: unknown, settings: unknown): Tensor<T> {
  if ((call === 'min' || call === 'max') && (sources.find(axes) || (typeof axes === 'number' && axes % 1)))
    fail(`${call} takes the axes to reduce; to compare each element with a value, call ${call}imum()`);
  const keys =
    call === 'sum' || call === 'mean' ? (['keepDims', 'dtype', 'out'] as const) : (['keepDims', 'out'] as const);
  const { keepDims = false, dtype, out } = options(settings, call, keys);
  return make(source, out, (engine, packed, target) =>
    engine.reduce(
      call,
      packed,
      optional(some, axes, 'axes'),
      flag(keepDims, 'keepDims'),
      optional(dtypeName, dtype, 'dtype'),
      target,
    ),
  );
}

export function argExtremum(
  call: 'argmax' | 'argmin',
  source: unknown,
  axis: unknown,
  settings: unknown,
): Tensor<'int32'> {
  const { keepDims = false, out } = options(settings, call, ['keepDims', 'out']);
  return make(source, out, (engine, packed, target) =>
    engine.argExtremum(call === 'argmax', packed, optional(integer, axis, 'axis'), flag(keepDims, 'keepDims'), target),
  );
}

export function cumsum<T extends DType>(source: unknown, axis: unknown, settings: unknown): Tensor<T> {
  const { dtype, out } = options(settings, 'cumsum', ['dtype', 'out']);
  return make(source, out, (engine, packed, target) =>
    engine.cumsum(packed, optional(integer, axis, 'axis'), optional(dtypeName, dtype, 'dtype'), target),
  );
}

/** Runs a call that makes two tensors. */
function makeTwo<First extends DType>(
  source: unknown,
  call: (engine: Engine, packed: Uint8Array) => unknown[],
): [Tensor<First>, Tensor<'int32'>] {
  const { session, packed } = stateOf(source);
  const [first, second] = call(session.engine, packed) as [Uint8Array, Uint8Array];
  return [owned(session, first), owned(session, second)];
}

/** The methods are not enumerable, so it still lists and spreads as its tensors alone. */
function owning<Tensors extends Record<string, Tensor>>(tensors: Tensors): Owning<Tensors> {
  const members = Object.values(tensors);
  function value(): void {
    atMost(arguments.length, 0, 'dispose');
    for (const member of members) member.dispose();
  }
  const method = { value, configurable: true, writable: true };
  return Object.defineProperties(tensors, { dispose: method, [DISPOSE]: method }) as Owning<Tensors>;
}

export function topk<T extends DType>(source: unknown, k: unknown, axis: unknown, settings: unknown) {
  const { largest = true } = options(settings, 'topk', ['largest']);
  const [values, indices] = makeTwo<T>(source, (engine, packed) =>
    engine.topk(packed, integer(k, 'k'), integer(axis, 'axis'), flag(largest, 'largest')),
  );
  return owning({ values, indices });
}

export function flatnonzero(source: unknown, settings: unknown) {
  const { size, fill = 0 } = options(settings, 'flatnonzero', ['size', 'fill']);
  const [indices, count] = makeTwo<'int32'>(source, (engine, packed) =>
    engine.flatnonzero(packed, optional(integer, size, 'size'), integer(fill, 'fill')),
  );
  return owning({ indices, count });
}

export function histogram(source: unknown, bins: unknown, settings: unknown): Tensor<'uint32'> {
  const { range, out } = options(settings, 'histogram', ['range', 'out']);
  const ends = range === undefined ? range : exactly(numbers, range, 'range', 'low, high');
  return make(source, out, (engine, packed, target) => engine.histogram(packed, integer(bins, 'bins'), ends, target));
}
