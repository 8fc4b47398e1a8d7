// What every object that users hold has in common.

/// <reference lib="esnext.disposable" preserve="true" />

import { refuse } from './check.js';

/** Where the symbol is missing, bundlers look for this one. */
export const DISPOSE: typeof Symbol.dispose = (Symbol.dispose ?? Symbol.for('Symbol.dispose')) as typeof Symbol.dispose;

/**
 * Keeps a class's name through minifying. Vue and its like also leave an object with a tag of its own unwrapped.
 * @internal
 */
export function nameClass(made: { prototype: object }, value: string): void {
  Object.defineProperty(made, 'name', { value });
  Object.defineProperty(made.prototype, Symbol.toStringTag, { value, configurable: true });
}

/**
 * Finds what is behind one kind of handle. A private field would not be found through a Proxy, and a
 * plain one would itself be wrapped by a deep one, so each handle holds a function that hands it over.
 * @internal
 */
export class Inside<Inner> {
  readonly #key = Symbol();
  /** The function leaves it here, since some proxies wrap results too, and others invent them. */
  #handed: Inner | undefined;

  constructor(readonly wanted: string) {}

  attach(handle: object, inner: Inner): void {
    (handle as Record<symbol, unknown>)[this.#key] = () => void (this.#handed = inner);
  }

  find(value: unknown): Inner | undefined {
    const handOver = (value as Record<symbol, unknown> | undefined)?.[this.#key];
    if (typeof handOver !== 'function') return undefined;
    (handOver as () => void)();
    const inner = this.#handed;
    this.#handed = undefined;
    return inner;
  }

  of(value: unknown, name = 'this'): Inner {
    return this.find(value) ?? refuse(name, value, this.wanted);
  }
}
