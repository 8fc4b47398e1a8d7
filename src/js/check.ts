// Arguments as JavaScript users really pass them: refused by name, never coerced.

import { DTYPES, type DType } from './dtypes.js';
import { RestrideError, type ErrorCode } from './error.js';
import type { Scalar } from './types.js';

/** The built-in class of a value. Unlike `instanceof`, it holds for values from other frames. */
export const classOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** Names such as `Uint8Array` and `URL` start with the sound of a consonant. */
export const withArticle = (name: string): string => `${/^[AEIO]|^HTML|^SVG/i.test(name) ? 'an' : 'a'} ${name}`;

function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `'${value.slice(0, 40)}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (Object(value) !== value) return String(value);
  if (Array.isArray(value) && depth < 2) {
    const items = Array.from(value.slice(0, 12), (item) => show(item, depth + 1));
    return `[${items.join(', ')}${value.length > 12 ? ', …' : ''}]`;
  }
  const kind = classOf(value);
  if (kind === 'Promise') return 'a Promise; await it first';
  if (kind === 'Tensor' || kind === 'Source') return `a ${String(value)}`;
  return withArticle(/^(Object|Function|Array)$/.test(kind) ? kind.toLowerCase() : kind);
}

export function fail(message: string, code: ErrorCode = 'invalid-argument'): never {
  throw new RestrideError(code, message);
}

export function refuse(name: string, value: unknown, wanted: string, code?: ErrorCode): never {
  fail(`${name} must be ${wanted}, not ${show(value)}`, code);
}

export function detached(name: string): never {
  fail(`${name} is in a detached buffer; use it before the buffer is transferred or unmapped`);
}

/** A call never drops an argument that it does not know. */
export function atMost(given: number, most: number, call: string): void {
  if (given <= most) return;
  const allowed = most ? `${most} argument${most > 1 ? 's' : ''} at most` : 'no arguments';
  fail(`${call} takes ${allowed}, not ${given}`);
}

/** Checks a value unless it was left out. */
export const optional = <T>(check: (value: unknown, name: string) => T, value: unknown, name: string): T | undefined =>
  value === undefined ? value : check(value, name);

export function integer(value: unknown, name: string): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (Number.isSafeInteger(number)) return number as number;
  if (classOf(value) === 'Object' && /^ax[ie]s$/.test(name))
    fail(`${name} must come before any options, as in sum(1, { … }), or sum(undefined, { … }) for the default`);
  return refuse(name, value, Number.isInteger(number) ? 'an integer below 2^53' : 'an integer');
}

export function count(value: unknown, name: string): number {
  return integer(value, name) < 0 ? refuse(name, value, 'at least 0') : Number(value);
}

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

/** One of the values that an element can be. */
export const isPrimitive = (value: unknown): boolean =>
  typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';

export function list(value: unknown, name: string): unknown[] {
  if (!isList(value) || value.length > 2 ** 24) refuse(name, value, 'an array');
  const isDetached = ArrayBuffer.isView(value) && (value.buffer as ArrayBuffer).detached;
  return isDetached ? detached(name) : [...(value as unknown[])];
}

/** A plain array, which is cheaper to make than the typed one that the wasm's types ask for, and serves as well. */
export function integers(value: unknown, name: string): Float64Array {
  const items = list(value, name);
  for (let i = 0; i < items.length; i++)
    if (!Number.isSafeInteger(items[i])) items[i] = integer(items[i], `each item of ${name}`);
  return items as unknown as Float64Array;
}

/** One integer, or a list of them. */
export function some(value: unknown, name: string): Float64Array {
  if (isList(value)) return integers(value, name);
  return isPrimitive(value) || classOf(value) === 'Object'
    ? ([integer(value, name)] as unknown as Float64Array)
    : refuse(name, value, 'an integer or an array of them');
}

/** As `integers`, for any finite numbers. */
export function numbers(value: unknown, name: string): Float64Array {
  const items = list(value, name).map((item) => (typeof item === 'bigint' ? Number(item) : item));
  return items.every(Number.isFinite) ? (items as unknown as Float64Array) : refuse(name, value, 'finite numbers');
}

/** A list with one item for each of some names, such as `'height, width'`. */
export function exactly(check: typeof integers, value: unknown, name: string, items: string): Float64Array {
  return isList(value) && value.length === items.split(',').length
    ? check(value, name)
    : refuse(name, value, `[${items}]`);
}

export function scalar(value: unknown, name: string): Scalar {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  if (typeof value === 'bigint' && value >= -(2n ** 63n) && value < 2n ** 64n) return value;
  if (isList(value) && value.length === 2 && typeof value[0] === 'number' && typeof value[1] === 'number')
    return [value[0], value[1]];
  return refuse(name, value, 'a number, a 64-bit BigInt, or [real, imaginary]');
}

export const text = (value: unknown, name: string): string =>
  typeof value === 'string' ? value : refuse(name, value, 'a string');

export const flag = (value: unknown, name: string): boolean =>
  typeof value === 'boolean' ? value : refuse(name, value, 'true or false');

export function choice<const T>(value: unknown, name: string, choices: readonly T[]): T {
  return choices.includes(value as T) ? (value as T) : refuse(name, value, `one of ${choices.join(', ')}`);
}

export const dtypeName = (value: unknown, name = 'dtype'): DType => choice(value, name, DTYPES);

export function entries(value: unknown, name: string): [string, unknown][] {
  return classOf(value) === 'Object' ? Object.entries(value as object) : refuse(name, value, 'an object');
}

/** An object literal, of this frame or another. */
function isPlain(value: unknown): boolean {
  const prototype: unknown = value && Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return true;
  return classOf(value) === 'Object' && [undefined, 'Object'].includes((prototype as object | null)?.constructor?.name);
}

/** An object of options, none of them misspelt. It may be left out. */
export function options<Key extends string>(
  value: unknown,
  name: string,
  keys: readonly Key[],
): Partial<Record<Key, unknown>> {
  if (value === undefined) return {};
  if (!isPlain(value)) fail(`${name} takes its options in an object, { ${keys.join(', ')} }, not ${show(value)}`);
  for (const key in value as object)
    if (!keys.includes(key as Key)) fail(`${name} has no option '${key}'; it has ${keys.join(', ')}`);
  return value as object;
}

/** Bits of `GPUBufferUsage` or `GPUTextureUsage`. */
export function usage(value: unknown = 0): number {
  return count(value, 'usage') < 2 ** 16
    ? Number(value)
    : refuse('usage', value, 'bits of GPUBufferUsage or GPUTextureUsage');
}

/** A Proxy of a built-in object has its class, but the browser refuses it, as does each of that class's getters. */
export function unproxied(value: unknown, name: string, getter: string): void {
  try {
    Reflect.get(Object.getPrototypeOf(value) as object, getter, value);
  } catch {
    fail(`${name} must be the ${classOf(value)} itself, not a Proxy of it; keep it out of reactive state`);
  }
}

export function gpuObject<T>(value: unknown, name: string, wanted: string): T {
  if (classOf(value) !== wanted) refuse(name, value, `a ${wanted}`);
  unproxied(value, name, 'label');
  return value as T;
}

export function callback(value: unknown, name: string): asserts value is (...args: never[]) => unknown {
  if (typeof value !== 'function') refuse(name, value, 'a function');
}

/** A function that has finished when it returns. */
export function synchronous(value: unknown, name: string): void {
  if (classOf(value) !== 'Function') refuse(`the argument of ${name}`, value, 'a function that is not async');
}

/** Catches the promise of a plain function that calls an async one. */
export function finished<T>(result: T, name: string): T {
  return typeof (result as { then?: unknown } | undefined)?.then === 'function'
    ? fail(`the function given to ${name} returned a Promise; it must finish at once, so await before or after ${name}`)
    : result;
}
