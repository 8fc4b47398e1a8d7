// The lazy functions of each element. The engine knows each by its method's name.

import { derive, lazy, sources, stateOf } from './calls.js';
import { atMost, isList } from './check.js';
import type { DType } from './dtypes.js';
import { ownDType } from './host-data.js';
import { Operands } from './operands.js';
import { dtypeOf } from './packed.js';
import type { Session } from './session.js';
import type { Source } from './source.js';
import type { Operand } from './types.js';

/** These are lazy, and broadcast as NumPy does. A scalar or a plain array takes the source's dtype. */
export interface Maths<T extends DType> {
  /** The negative. Integers wrap. */
  neg(): Source<T>;
  /** The magnitude. The least signed integer wraps to itself. */
  abs(): Source<T>;
  /** Rounded down to a whole number. */
  floor(): Source<T>;
  /** Rounded up to a whole number. */
  ceil(): Source<T>;
  /** Rounded to the nearest whole number, with ties to even. */
  round(): Source<T>;
  /** The square root of a float. */
  sqrt(): Source<T>;
  /** e to the power of a float. */
  exp(): Source<T>;
  /** The natural logarithm of a float. */
  log(): Source<T>;
  /** The hyperbolic tangent of a float. */
  tanh(): Source<T>;
  /** `1 / (1 + exp(-x))` of a float. */
  sigmoid(): Source<T>;
  /** Logical on bool, and bitwise on integers. */
  not(): Source<T>;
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
  /** A float to a power. */
  pow(exponent: Operand<T>): Source<T>;
  /** `===`, exactly. NaN equals nothing. */
  eq(other: Operand<T>): Source<'bool'>;
  /** `!==`, exactly. NaN differs from everything. */
  ne(other: Operand<T>): Source<'bool'>;
  /** `<`, which is false if either is NaN. */
  lt(other: Operand<T>): Source<'bool'>;
  /** `<=`, which is false if either is NaN. */
  le(other: Operand<T>): Source<'bool'>;
  /** `>`, which is false if either is NaN. */
  gt(other: Operand<T>): Source<'bool'>;
  /** `>=`, which is false if either is NaN. */
  ge(other: Operand<T>): Source<'bool'>;
  /** Logical on bool, and bitwise on integers. */
  and(other: Operand<T>): Source<T>;
  /** Logical on bool, and bitwise on integers. */
  or(other: Operand<T>): Source<T>;
  /** Logical on bool, and bitwise on integers. */
  xor(other: Operand<T>): Source<T>;
  /** `<<` of an integer. A count that is negative, or the width or more, gives 0. */
  shiftLeft(count: Operand<T>): Source<T>;
  /** `>>` of an integer, which keeps its sign. A count that is negative, or the width or more, gives 0 or -1. */
  shiftRight(count: Operand<T>): Source<T>;
}

const UNARY = 'neg abs floor ceil round sqrt exp log tanh sigmoid not';
const BINARY = 'add sub mul div minimum maximum pow eq ne lt le gt ge and or xor shiftLeft shiftRight';

function binary(op: string, left: unknown, right: unknown): Source {
  // The commonest case takes one call.
  if (typeof right === 'number')
    return lazy(derive(left, (engine, packed) => engine.binaryWithNumber(op, packed, right)));
  const { session, packed } = stateOf(left);
  const dtype = dtypeOf(packed);
  return lazy(
    Operands.combine(session, (operands) =>
      session.engine.binary(op, operands.pack(left, dtype, 'this'), operands.pack(right, dtype, `${op}'s operand`)),
    ),
  );
}

/** @internal */
export function clamp<T extends DType>(source: unknown, low: unknown, high: unknown): Source<T> {
  const { session, packed } = stateOf(source);
  return lazy(
    Operands.combine(session, (operands) => {
      const pack = (value: unknown, name: string): Uint8Array => operands.pack(value, dtypeOf(packed), name);
      const raised = session.engine.binary('maximum', pack(source, 'this'), pack(low, 'low'));
      return session.engine.binary('minimum', raised, pack(high, 'high'));
    }),
  );
}

/** @internal */
export function where<T extends DType>(session: Session, condition: unknown, a: unknown, b: unknown): Source<T> {
  const typed = sources.find(a) ?? sources.find(b);
  const dtype = typed ? dtypeOf(typed.packed) : ownDType(isList(a) && !Array.isArray(a) ? a : b);
  return lazy(
    Operands.combine(session, (operands) =>
      session.engine.choose(
        operands.pack(condition, 'bool', 'condition'),
        operands.pack(a, dtype, 'a'),
        operands.pack(b, dtype, 'b'),
      ),
    ),
  );
}

/** @internal */
export function addMaths(prototype: object): void {
  const define = (name: string, value: unknown) =>
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  for (const op of UNARY.split(' ')) {
    define(op, function (this: unknown) {
      atMost(arguments.length, 0, op);
      return lazy(derive(this, (engine, packed) => engine.unary(op, packed)));
    });
  }
  for (const op of BINARY.split(' ')) {
    define(op, function (this: unknown, other: unknown) {
      atMost(arguments.length, 1, op);
      return binary(op, this, other);
    });
  }
}
