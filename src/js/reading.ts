// A source's elements on the host: in a typed array, or as JavaScript's own values.

import { stateOf } from './calls.js';
import { refuse } from './check.js';
import { FACTS, typedArray, type DType } from './dtypes.js';
import { viewBytes } from './host-data.js';
import { unlessPanicked } from './panic.js';
import type { Source } from './source.js';

/** Past this, engines refuse a plain array or run out of memory. */
const MOST_ITEMS = 2 ** 25;

/** Lends the mapped bytes to `deliver`. */
function download<Result>(source: Source, deliver: (bytes: Uint8Array) => Result): Promise<Result> {
  const { session, packed } = stateOf(source);
  return unlessPanicked(session.engine.read(packed, deliver));
}

export function read(source: Source, out: unknown): Promise<unknown> {
  const { dtype } = source;
  if (out === undefined) return download(source, (bytes) => typedArray(dtype, bytes));
  const target = (): Uint8Array => {
    const [bytes, wanted] = [viewBytes(out, dtype, 'out'), source.size * FACTS[dtype][0]];
    return bytes.length === wanted
      ? bytes
      : refuse("out's byteLength", bytes.length, `${wanted} to hold ${source.summary}`, 'invalid-dimensions');
  };
  target();
  return download(source, (bytes) => (target().set(bytes), out));
}

/** Not every engine has `Float16Array`. */
function fromFloat16(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const finite = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NaN : Infinity);
}

/** Gives the value at each row-major index. */
function valuesOf(dtype: DType, bytes: Uint8Array): (index: number) => unknown {
  const items = typedArray(dtype === 'float16' ? 'uint16' : dtype, bytes);
  if (dtype === 'bool') return (index) => items[index] !== 0;
  if (dtype === 'float16') return (index) => fromFloat16(items[index] as number);
  if (dtype.startsWith('complex')) return (index) => [items[2 * index], items[2 * index + 1]];
  if (dtype !== 'bfloat16') return (index) => items[index];
  const widened = new Float32Array(Uint32Array.from(items as Uint16Array, (bits) => bits << 16).buffer);
  return (index) => widened[index];
}

/** The values as nested arrays of a shape, which has as many elements as the source. */
export function readNested(source: Source, shape: readonly number[]): Promise<unknown> {
  if (shape.reduce((count, extent) => count * (extent || 1), 1) > MOST_ITEMS)
    refuse('a source for toArray', source, `at most ${MOST_ITEMS} elements, or be read with read()`, 'limit-exceeded');
  return download(source, (bytes) => {
    const valueAt = valuesOf(source.dtype, bytes);
    let index = 0;
    const nest = (axis: number): unknown =>
      axis < shape.length ? Array.from({ length: shape[axis] as number }, () => nest(axis + 1)) : valueAt(index++);
    return nest(0);
  });
}
