// The arguments of the calls that read a whole source and give an answer.

import { make, owned, stateOf } from './calls.js';
import { classOf, dtypeName, exactly, fail, flag, integer, numbers, optional, options, some } from './check.js';
import type { DType } from './dtypes.js';
import type { Engine } from './generated/main.js';
import type { Tensor } from './tensor.js';

/** Catches options in the place of the axis. */
function checkAxis(call: string, axis: unknown): void {
  if (classOf(axis) === 'Object')
    fail(`${call} takes its options after the axis; for all axes, write ${call}(undefined, { … })`);
}

export function reduce<T extends DType>(call: string, source: unknown, axes: unknown, settings: unknown): Tensor<T> {
  checkAxis(call, axes);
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
  checkAxis(call, axis);
  const { keepDims = false, out } = options(settings, call, ['keepDims', 'out']);
  return make(source, out, (engine, packed, target) =>
    engine.argExtremum(call === 'argmax', packed, optional(integer, axis, 'axis'), flag(keepDims, 'keepDims'), target),
  );
}

export function cumsum<T extends DType>(source: unknown, axis: unknown, settings: unknown): Tensor<T> {
  checkAxis('cumsum', axis);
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

export function topk<T extends DType>(source: unknown, k: unknown, axis: unknown, settings: unknown) {
  if (classOf(axis) === 'Object') fail('topk takes its options after the axis, as in topk(k, -1, { … })');
  const { largest = true } = options(settings, 'topk', ['largest']);
  const [values, indices] = makeTwo<T>(source, (engine, packed) =>
    engine.topk(packed, integer(k, 'k'), integer(axis, 'axis'), flag(largest, 'largest')),
  );
  return { values, indices };
}

export function flatnonzero(source: unknown, settings: unknown) {
  const { size, fill = 0 } = options(settings, 'flatnonzero', ['size', 'fill']);
  const [indices, count] = makeTwo<'int32'>(source, (engine, packed) =>
    engine.flatnonzero(packed, optional(integer, size, 'size'), integer(fill, 'fill')),
  );
  return { indices, count };
}

export function histogram(source: unknown, bins: unknown, settings: unknown): Tensor<'uint32'> {
  const { range, out } = options(settings, 'histogram', ['range', 'out']);
  const ends = range === undefined ? range : exactly(numbers, range, 'range', 'low, high');
  return make(source, out, (engine, packed, target) => engine.histogram(packed, integer(bins, 'bins'), ends, target));
}
