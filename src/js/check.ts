// Arguments as JavaScript users really pass them: refused by name, never coerced.

import { DTYPES } from './dtypes.js';
import { RestrideError, type ErrorCode } from './error.js';

/** The built-in class of a value. Unlike `instanceof`, it holds for values from other frames. */
export const classOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `'${value.slice(0, 40)}'`;
  if (Array.isArray(value) && depth < 2)
    return `[${Array.from(value.slice(0, 12), (item) => show(item, depth + 1)).join(', ')}]`;
  return Object(value) === value ? `a ${classOf(value)}` : String(value);
}

export function refuse(name: string, value: unknown, wanted: string, code: ErrorCode = 'invalid-argument'): never {
  throw new RestrideError(code, `${name} must be ${wanted}, not ${show(value)}`);
}

export function integer(value: unknown, name: string): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  return Number.isSafeInteger(number) ? (number as number) : refuse(name, value, 'an integer below 2^53');
}

export function count(value: unknown, name: string): number {
  return integer(value, name) < 0 ? refuse(name, value, 'at least 0') : Number(value);
}

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

export function list(value: unknown, name: string): unknown[] {
  if (!isList(value) || value.length > 2 ** 24) refuse(name, value, 'an array');
  const isDetached = ArrayBuffer.isView(value) && (value.buffer as ArrayBuffer).detached;
  return isDetached ? refuse(name, value, 'in a buffer that is not detached') : [...(value as unknown[])];
}

export function integers(value: unknown, name: string): number[] {
  const each = `each of ${name}`;
  return list(value, name).map((item) => integer(item, each));
}

export const text = (value: unknown, name: string): string =>
  typeof value === 'string' ? value : refuse(name, value, 'a string');

export const flag = (value: unknown, name: string): boolean =>
  typeof value === 'boolean' ? value : refuse(name, value, 'true or false');

/** The place of a value among its choices. */
export function choice(value: unknown, name: string, choices: readonly unknown[]): number {
  const index = choices.indexOf(value);
  return index < 0 ? refuse(name, value, `one of ${choices.join(', ')}`) : index;
}

export const dtypeCode = (value: unknown, name = 'dtype'): number => choice(value, name, DTYPES);

export function entries(value: unknown, name: string): [string, unknown][] {
  return classOf(value) === 'Object' ? Object.entries(value as object) : refuse(name, value, 'an object');
}

/** An object of options, none of them misspelt. It may be left out. */
export function options<Key extends string>(
  value: unknown,
  name: string,
  keys: readonly Key[],
): Partial<Record<Key, unknown>> {
  if (value === undefined) return {};
  const isPlain =
    classOf(value) === 'Object' &&
    [null, 'Object'].includes((Object.getPrototypeOf(value) as object | null)?.constructor?.name ?? null);
  if (!isPlain) refuse(name, value, 'an object of options');
  for (const key in value as object) choice(key, `an option of ${name}`, keys);
  return value as object;
}

/** Bits of `GPUBufferUsage` or `GPUTextureUsage`. */
export function usage(value: unknown = 0): number {
  return count(value, 'usage') < 2 ** 16 ? Number(value) : refuse('usage', value, 'a set of usage bits');
}

export function ofClass<T>(value: unknown, name: string, wanted: string): T {
  return classOf(value) === wanted ? (value as T) : refuse(name, value, `a ${wanted}`);
}

/** A function that has finished when it returns. */
export function synchronous(value: unknown, name: string): void {
  if (classOf(value) !== 'Function') refuse(name, value, 'a function that is not async');
}
