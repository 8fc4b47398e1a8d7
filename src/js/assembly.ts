// The arguments of the calls that join sources, and of MIOpen's and rocFFT's layout changes.

import { admit, outOf, produce } from './calls.js';
import { integer, integers, isList, list, options, refuse } from './check.js';
import type { DType } from './dtypes.js';
import type { Session } from './session.js';
import type { Tensor } from './tensor.js';

export function join<T extends DType>(
  session: Session,
  call: 'concat' | 'stack',
  sources: unknown,
  axis: unknown = 0,
  settings: unknown,
): Tensor<T> {
  const parts = list(sources, 'sources').map((source) => admit(session, source, 'each item of sources').packed);
  return produce(session, outOf(settings, call), (engine, out) => engine[call](parts, integer(axis, 'axis'), out));
}

export function swap<T extends DType>(
  session: Session,
  call: 'nchwToCnhw' | 'cnhwToNchw',
  source: unknown,
  settings: unknown,
): Tensor<T> {
  const { stride = 1, out } = options(settings, call, ['stride', 'out']);
  const [sh, sw, more] = integers(isList(stride) ? stride : [stride, stride], 'stride');
  if (sh === undefined || sw === undefined || more !== undefined) refuse('stride', stride, 'a number or [sh, sw]');
  return produce(session, out, (engine, target) =>
    engine[call](admit(session, source, 'source').packed, sh, sw, target),
  );
}

export function transposeBatched(session: Session, a: unknown, b: unknown, sizes: unknown): void {
  const { m, n, lda = m, ldb = n, batch = 1 } = options(sizes, 'transposeBatched', ['m', 'n', 'lda', 'ldb', 'batch']);
  session.engine.transposeBatched(
    admit(session, a, 'a').packed,
    admit(session, b, 'b').packed,
    integer(m, 'm'),
    integer(n, 'n'),
    integer(lda, 'lda'),
    integer(ldb, 'ldb'),
    integer(batch, 'batch'),
  );
}
