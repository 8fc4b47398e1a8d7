// Host data in the forms that users have it: typed arrays, raw bytes, nested arrays and chunks.

import { classOf, detached, fail, integers, isList, list, refuse, unproxied, withArticle } from './check.js';
import { DTYPES, FACTS, type DType } from './dtypes.js';

/** Deeper than any rank, so that an array that holds itself is refused. */
const DEEPEST = 33;

/** A loop, since `some` boxes each number. */
function holdsObjects(items: unknown[]): boolean {
  for (let i = 0; i < items.length; i++) if (typeof items[i] === 'object') return true;
  return false;
}

export function flatten(data: unknown, name: string): { items: unknown[]; shape: number[] } {
  // A detached array looks empty, and `list` refuses it.
  if (isList(data) && !data.length) list(data, name);
  const shape: number[] = [];
  for (let level = data; isList(level) && shape.length < DEEPEST; level = level[0]) shape.push(level.length);
  if (shape.reduce((a, b) => a * b, 1) > 2 ** 27)
    refuse(name, data, 'a typed array, since it has over 2^27 items', 'limit-exceeded');
  if (Array.isArray(data) && shape.length === 1 && !holdsObjects(data)) return { items: data, shape };
  const items: unknown[] = [];
  const visit = (level: unknown, depth: number): void => {
    if (isList(level) ? level.length !== shape[depth] : depth < shape.length) {
      const wanted = depth < shape.length ? `an array of ${shape[depth]}` : 'one value';
      refuse(
        `in ${name} of shape [${shape.join(', ')}], each item at depth ${depth}`,
        level,
        wanted,
        'invalid-dimensions',
      );
    }
    if (!isList(level)) items.push(level);
    else for (let i = 0; i < level.length; i++) visit(level[i], depth + 1);
  };
  visit(data, 0);
  return { items, shape };
}

export const isBytes = (data: unknown): boolean => ArrayBuffer.isView(data) || classOf(data).endsWith('ArrayBuffer');

/** The bytes of any typed array or buffer. */
export function rawBytes(data: unknown, name: string): Uint8Array {
  const view = ArrayBuffer.isView(data) ? data : undefined;
  if (!isBytes(data)) refuse(name, data, 'a typed array or an ArrayBuffer');
  if (!view) unproxied(data, name, 'byteLength');
  try {
    return view ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength) : new Uint8Array(data as ArrayBuffer);
  } catch {
    return detached(name);
  }
}

/** The bytes of a typed array that may hold the dtype, or of a raw buffer. */
export function viewBytes(data: unknown, dtype: DType, name: string): Uint8Array {
  const [, ...arrays] = FACTS[dtype];
  if (ArrayBuffer.isView(data) && isList(data) && !arrays.includes(classOf(data).slice(0, -5)))
    fail(
      `${name} for ${dtype} must be ${withArticle(arrays.join('Array or '))}Array, not ${withArticle(classOf(data))}; ` +
        'pass raw bytes as a DataView or an ArrayBuffer, and use cast() to convert values',
      'dtype-mismatch',
    );
  return rawBytes(data, name);
}

export function ownDType(data: unknown): DType {
  const kind = classOf(data).replace('Clamped', '').slice(0, -5);
  return DTYPES.find((dtype) => dtype !== 'bool' && FACTS[dtype][1] === kind) ?? 'float32';
}

interface Placed {
  shape?: unknown;
  strides?: unknown;
  offset?: unknown;
}

/** Spreads a chunk into its data and the options that it stands for. */
export function unchunk(data: unknown, given: Placed): [data: unknown, placed: Placed] {
  if (classOf(data) !== 'Object' || !('data' in (data as object))) return [data, given];
  const chunk = data as Record<string, unknown>;
  if (Object.values(given).some((value) => value !== undefined))
    fail('a chunk has its own shape, strides and offset; leave out those options, or pass its data alone');
  return [
    chunk.data,
    { shape: integers(chunk.shape, 'shape'), strides: integers(chunk.stride, 'stride'), offset: chunk.offset },
  ];
}
