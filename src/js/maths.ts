// The lazy functions of each element. The engine knows each by its method's name.

import { derive, lazy, stateOf } from './calls.js';
import { atMost } from './check.js';
import type { DType } from './dtypes.js';
import { Operands } from './operands.js';
import { dtypeOf } from './packed.js';
import type { Source } from './source.js';
import type { Operand } from './types.js';

/** These are lazy, and broadcast as NumPy does. A scalar or a plain array takes the source's dtype. */
export interface Maths<T extends DType> {
  /** The sum. Integers wrap. */
  add(other: Operand<T>): Source<T>;
  /** The difference. Integers wrap. */
  sub(other: Operand<T>): Source<T>;
  /** The product. Integers wrap. */
  mul(other: Operand<T>): Source<T>;
  /** The quotient. Integers truncate, and give 0 for a divisor of 0. */
  div(other: Operand<T>): Source<T>;
  /** The lesser, or NaN if either is. */
  minimum(other: Operand<T>): Source<T>;
  /** The greater, or NaN if either is. */
  maximum(other: Operand<T>): Source<T>;
}

const BINARY = 'add sub mul div minimum maximum';

function binary(op: string, left: unknown, right: unknown): Source {
  // The commonest case takes one call.
  if (typeof right === 'number')
    return lazy(derive(left, (engine, packed) => engine.binaryWithNumber(op, packed, right)));
  const { session, packed } = stateOf(left);
  const dtype = dtypeOf(packed);
  return lazy(
    Operands.combine(session, (operands) =>
      session.engine.binary(op, operands.pack(left, dtype, 'this'), operands.pack(right, dtype, 'the operand')),
    ),
  );
}

/** @internal */
export function addMaths(prototype: object): void {
  const define = (name: string, value: unknown) =>
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  for (const op of BINARY.split(' ')) {
    define(op, function (this: unknown, other: unknown) {
      atMost(arguments.length, 1, op);
      return binary(op, this, other);
    });
  }
}
