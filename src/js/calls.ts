// Between the handles of sources and their states: what every call does with its arguments and its result.

import { options } from './check.js';
import type { DType } from './dtypes.js';
import { RestrideError } from './error.js';
import type { Engine } from './generated/main.js';
import { Inside } from './handle.js';
import type { Owner, Session, State } from './session.js';
import type { Source } from './source.js';
import type { Tensor } from './tensor.js';

export const sources = new Inside<State>('a tensor or a source');

/** The methods of a class make objects of the classes that extend it, which it cannot import. `tensor.ts` fills this in. */
export const classes = {} as { Source: typeof Source; Tensor: typeof Tensor };

export function stateOf(value: unknown, name?: string): State {
  const state = sources.of(value, name);
  const { recorded } = state.session;
  if (recorded) for (const owner of state.owners) recorded.add(owner);
  return state;
}

/** Refuses a source of another context. */
export function admit(session: Session, value: unknown, name: string): State {
  const state = stateOf(value, name);
  if (state.session === session) return state;
  throw new RestrideError(
    'invalid-argument',
    `${name} must be from this context; read() it, and upload it with from()`,
  );
}

export const ownersOf = (states: readonly State[]): Owner[] => [...new Set(states.flatMap((state) => state.owners))];

/** The state of another source over the same memory. */
export function derive(source: unknown, call: (engine: Engine, packed: Uint8Array) => Uint8Array): State {
  const { session, packed, owners } = stateOf(source);
  return { session, packed: call(session.engine, packed), owners };
}

export const lazy = <T extends DType>(state: State): Source<T> => new classes.Source(state);

/** The handle of a new tensor, which owns its memory. */
export const owned = <T extends DType>(session: Session, packed: Uint8Array): Tensor<T> =>
  new classes.Tensor(session.own(packed));

/** Runs a call that fills `out`, or else makes a new tensor. */
export function produce<T extends DType>(
  session: Session,
  out: unknown,
  run: (engine: Engine, out?: Uint8Array) => Uint8Array,
): Tensor<T> {
  const packed = run(session.engine, out === undefined ? out : admit(session, out, 'out').packed);
  return (out as Tensor<T> | undefined) ?? owned(session, packed);
}

/** As `produce`, for a call that reads one source. */
export function make<T extends DType>(
  source: unknown,
  out: unknown,
  call: (engine: Engine, packed: Uint8Array, out?: Uint8Array) => Uint8Array,
): Tensor<T> {
  const { session, packed } = stateOf(source);
  return produce(session, out, (engine, target) => call(engine, packed, target));
}

/** The `out` of a call that has no other option. */
export const outOf = (settings: unknown, call: string): unknown => options(settings, call, ['out']).out;
