// Scalars and plain arrays, where a source is an operand.

import { admit, ownersOf, sources } from './calls.js';
import { isList, isPrimitive, refuse, scalar } from './check.js';
import { FACTS, type DType } from './dtypes.js';
import { capacityOf } from './generated/main.js';
import { hostData } from './plain-data.js';
import type { Owner, Session, State } from './session.js';

/** The operands of one call, and the tensors that it made to hold plain arrays. */
export class Operands {
  readonly #states: State[] = [];
  readonly #made: Owner[] = [];

  /** A call that is not lazy stores every array, since its kernel is then the same for any length. */
  private constructor(
    readonly session: Session,
    readonly isLazy: boolean,
  ) {}

  /** Runs a call that reads its operands at once. */
  static consume<Result>(session: Session, call: (operands: Operands) => Result): Result {
    const operands = new Operands(session, false);
    try {
      return call(operands);
    } finally {
      operands.#free();
    }
  }

  /** Runs a call that gives a lazy source, which then owns what was made for it. */
  static combine(session: Session, call: (operands: Operands) => Uint8Array): State {
    const operands = new Operands(session, true);
    try {
      return { session, packed: call(operands), owners: ownersOf(operands.#states), arrays: operands.#made };
    } catch (error) {
      operands.#free();
      throw error;
    }
  }

  /** The value as a packed source. Unless it is a source already, it takes the dtype. */
  pack(value: unknown, dtype: DType, name: string): Uint8Array {
    if (sources.find(value)) return this.#add(admit(this.session, value, name));
    const { engine } = this.session;
    const isPair = dtype.startsWith('complex') && Array.isArray(value) && value.length === 2 && !isList(value[0]);
    if (isPair || isPrimitive(value)) return engine.constant(scalar(value, name), NO_AXES, dtype);
    if (!isList(value)) refuse(name, value, 'a source, a number or an array');
    const { bytes, shape: own } = hostData(value, dtype, name);
    const shape = Float64Array.from(own ?? [bytes.length / FACTS[dtype][0]]);
    const packed = this.isLazy
      ? engine.literal(bytes, dtype, shape)
      : engine.upload(bytes, dtype, shape, undefined, undefined, 0);
    if (!capacityOf(packed)) return packed;
    const state = this.session.own(packed);
    this.#made.push(...state.owners);
    return this.#add(state);
  }

  #add(state: State): Uint8Array {
    this.#states.push(state);
    return state.packed;
  }

  #free(): void {
    for (const owner of this.#made) this.session.free(owner);
  }
}

const NO_AXES = new Float64Array(0);
