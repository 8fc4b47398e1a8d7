// Frees what a function allocated, except what it returns.

import { refuse } from './check.js';
import type { Session } from './session.js';
import { stateOf } from './source.js';

/** The result, its members at any depth, and the owners of the sources among them. */
function reachable(result: unknown): Set<unknown> {
  const found = new Set([result]);
  for (const value of found) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    const members = value instanceof Map || value instanceof Set ? [...value] : [];
    // An owner's members are its handle and its buffer, and so a wrap keeps the tensor that it wraps.
    for (const member of [...members, ...Object.values(value), ...(stateOf(value)?.owners ?? [])]) found.add(member);
  }
  return found;
}

/** Catches the promise of a plain function that calls an async one. */
export function finished<T>(result: T, name: string): T {
  return typeof (result as { then?: unknown } | undefined)?.then === 'function'
    ? refuse(`the result of ${name}`, result, 'ready at once')
    : result;
}

export function scope<T>(session: Session, work: () => T): T {
  let kept = new Set<unknown>();
  session.scopes.push([]);
  try {
    const result = finished(work(), 'scope');
    kept = reachable(result);
    return result;
  } finally {
    // In reverse, so that the next such scope gets the same buffers in the same order.
    for (const owner of session.scopes.pop()?.reverse() ?? []) {
      if (kept.has(owner) || (owner.buffer && kept.has(owner.buffer))) session.scopes.at(-1)?.push(owner);
      else session.free(owner);
    }
  }
}
