// Arguments as the flat list of numbers that src/js/wire.rs reads.

import { isList, refuse } from './check.js';

/** A list or a string travels with its length first. `Words` are spliced in as they are. */
export type Part = number | boolean | string | readonly Part[] | Words | Spread;

interface Spread {
  readonly spread: readonly Part[];
}

/** What the engine returns: a source, or a few numbers. */
export interface Words {
  readonly numbers: readonly number[];
}

export function keep(view: Float64Array): Words {
  const numbers = new Array<number>(view.length);
  for (let i = 0; i < view.length; i++) numbers[i] = view[i] as number;
  return { numbers };
}

/** Where a source's words hold what TypeScript shows of it. */
export const [DTYPE, POSITION, MEMORY, RANK] = [0, 1, 2, 3];

const SCRATCH_WORDS = 4096;
const scratch = new Float64Array(SCRATCH_WORDS);
let words = scratch;
let length = 0;

function reserve(count: number): number {
  if (length + count > words.length) {
    const larger = new Float64Array(2 * (length + count));
    larger.set(words);
    words = larger;
  }
  return (length += count) - count;
}

function push(part: Part): void {
  if (typeof part === 'number') {
    const at = reserve(1);
    words[at] = part;
  } else if (Array.isArray(part)) {
    push(part.length);
    for (const item of part as Part[]) push(item);
  } else if (typeof part !== 'object') {
    push(typeof part === 'string' ? [...new TextEncoder().encode(part)] : Number(part));
  } else if ('numbers' in part) {
    const at = reserve(part.numbers.length);
    words.set(part.numbers, at);
  } else {
    for (const item of (part as Spread).spread) push(item);
  }
}

/** The result is good until the next call. */
export function encode(parts: readonly Part[]): Float64Array {
  words = scratch;
  length = 0;
  for (const part of parts) push(part);
  return words.subarray(0, length);
}

/** Several parts that count as one item of a list. */
export const spread = (...parts: Part[]): Part => ({ spread: parts });

/** A list of one, or of none. */
export const optional = (value: unknown, convert: (value: unknown) => Part): Part =>
  value === undefined ? [] : [convert(value)];

export function scalar(value: unknown, name: string): Part {
  if (typeof value === 'number' || typeof value === 'boolean') return spread(0, value, 0);
  if (typeof value === 'bigint' && value >= -(2n ** 63n) && value < 2n ** 64n)
    return spread(1, Number(value >> 32n), Number(value & 0xffffffffn));
  if (isList(value) && value.length === 2 && typeof value[0] === 'number' && typeof value[1] === 'number')
    return spread(2, value[0], value[1]);
  return refuse(name, value, 'a number, a 64-bit BigInt, or [real, imaginary]');
}
