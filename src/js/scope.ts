// Frees what a function allocated, except what it returns.

import { sources } from './calls.js';
import { classOf, finished } from './check.js';
import { programs } from './program.js';
import type { Owner, Session } from './session.js';

const LONGEST_LISTED = 4096;

/** The objects in a result at any depth, with the owners and buffers behind them. */
function reachable(result: unknown): Set<unknown> {
  const [found, owners] = [new Set<object>(), new Set<Owner>()];
  const add = (value: unknown): void => {
    if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) found.add(value);
  };
  // Only these members of an owner count: its state leads to the session, and from there to everything.
  const addOwner = (owner: Owner | undefined): void => {
    if (!owner || owners.has(owner)) return;
    owners.add(owner);
    add(owner.handle);
    add(owner.buffer);
    owner.uses?.forEach(addOwner);
    addOwner(owner.program?.deref());
  };
  add(result);
  for (const value of found) {
    if (['Map', 'Set'].includes(classOf(value)))
      (value as Map<unknown, unknown>).forEach((member, key) => (add(member), add(key)));
    // Looking for named members on a long list of numbers would cost many times this walk.
    if (Array.isArray(value) && value.length > LONGEST_LISTED && typeof value[0] === 'number') value.forEach(add);
    else Object.values(value).forEach(add);
    sources.find(value)?.owners.forEach(addOwner);
    addOwner(programs.find(value)?.owner);
  }
  for (const owner of owners) found.add(owner);
  return found;
}

export function scope<T>(session: Session, work: () => T): T {
  const made: Owner[] = [];
  let kept = new Set<unknown>();
  session.scopes.push(made);
  try {
    const result = finished(work(), 'scope');
    if (made.length) kept = reachable(result);
    return result;
  } finally {
    session.scopes.pop();
    // In reverse, so that the next such scope gets the same buffers in the same order.
    for (const owner of made.reverse()) {
      // A wrap keeps the tensor whose buffer it wraps.
      if (kept.has(owner) || kept.has(owner.buffer)) session.scopes.at(-1)?.push(owner);
      else session.free(owner);
    }
  }
}
