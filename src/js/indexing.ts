// The arguments of the calls that read or write at indices.

import { admit, make, outOf, sources, stateOf } from './calls.js';
import { integer, integers, optional } from './check.js';
import type { DType } from './dtypes.js';
import { flatten } from './host-data.js';
import { Operands } from './operands.js';
import { dtypeOf } from './packed.js';
import type { Session } from './session.js';
import type { Tensor } from './tensor.js';

/** A packed source, or else the items and the shape of a list. */
export interface CheckedIndices {
  source?: Uint8Array;
  items?: Float64Array;
  shape?: Float64Array;
  axis?: number;
  isAlongAxis: boolean;
}

function checked(session: Session, call: string, indices: unknown, given: unknown): CheckedIndices {
  const [axis, isAlongAxis] = [optional(integer, given, 'axis'), call.endsWith('AlongAxis')];
  if (sources.find(indices)) return { axis, isAlongAxis, source: admit(session, indices, 'indices').packed };
  const { items, shape } = flatten(indices, 'indices');
  return { axis, isAlongAxis, items: integers(items, 'indices'), shape: integers(shape, 'indices') };
}

export function take<T extends DType>(
  call: string,
  table: unknown,
  indices: unknown,
  axis: unknown,
  settings: unknown,
): Tensor<T> {
  const picked = checked(stateOf(table).session, call, indices, axis);
  return make(table, outOf(settings, call), (engine, packed, out) => engine.take(packed, picked, out));
}

export function put(call: string, dst: unknown, indices: unknown, source: unknown, axis: unknown): void {
  const { session, packed } = stateOf(dst);
  const picked = checked(session, call, indices, axis);
  Operands.consume(session, (operands) =>
    session.engine.put(packed, picked, operands.pack(source, dtypeOf(packed), 'source')),
  );
}
