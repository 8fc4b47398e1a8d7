// A panic leaves the wasm in no known state, so from then on everything fails with its message.

import { RestrideError } from './error.js';

export let panicked: RestrideError | undefined;
const pending = new Set<(error: unknown) => void>();

export function onPanic(message: string): never {
  panicked ??= new RestrideError(
    'internal',
    `restride has a fault, and needs the page to be reloaded; please report it: ${message}`,
  );
  for (const reject of pending) reject(panicked);
  pending.clear();
  throw panicked;
}

/** A promise of the wasm's, which a panic would otherwise leave pending for ever. */
export function unlessPanicked<T>(promise: Promise<unknown>): Promise<T> {
  return new Promise((resolve, reject) => {
    pending.add(reject);
    const settling = (settle: (value: never) => void) => (value: unknown) => {
      pending.delete(reject);
      settle(value as never);
    };
    promise.then(settling(resolve), settling(reject));
  });
}
