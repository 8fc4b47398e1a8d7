// Any host data as the bytes of a dtype, with plain numbers converted.

import { sources } from './calls.js';
import { fail, isPrimitive, refuse, scalar } from './check.js';
import { FACTS, type DType } from './dtypes.js';
import { encodeNumbers, encodeScalars } from './generated/main.js';
import { flatten, isBytes, viewBytes } from './host-data.js';

/** Plain numbers pass through wasm memory in slices of this many. */
const CONVERTED_AT_ONCE = 4096;

export interface Host {
  bytes: Uint8Array;
  /** The shape that the data has by itself, if it is more than a flat list. */
  shape?: number[];
}

function areNumbers(items: unknown[]): items is number[] {
  for (let i = 0; i < items.length; i++) if (typeof items[i] !== 'number') return false;
  return true;
}

/** The commonest conversion, in one pass. It gives nothing unless all are numbers. */
function asFloat32(items: unknown[]): Uint8Array | undefined {
  const floats = new Float32Array(items.length);
  for (let i = 0; i < floats.length; i++) {
    const item = items[i];
    if (typeof item !== 'number') return undefined;
    floats[i] = item;
  }
  return new Uint8Array(floats.buffer);
}

function convert(items: unknown[], dtype: DType, name: string): Uint8Array {
  const floats = dtype === 'float32' && asFloat32(items);
  if (floats) return floats;
  const isNumbers = areNumbers(items);
  const stray = isNumbers ? -1 : items.findIndex((item) => !isPrimitive(item));
  if (stray >= 0 && sources.find(items[stray]))
    fail(`${name} holds sources; join them with gpu.stack() or gpu.concat()`);
  if (stray >= 0) refuse(`each item of ${name}`, items[stray], 'a number, a BigInt or a boolean');
  const [width] = FACTS[dtype];
  const bytes = new Uint8Array(items.length * width);
  for (let start = 0; start < items.length; start += CONVERTED_AT_ONCE) {
    const part = items.slice(start, start + CONVERTED_AT_ONCE);
    const encoded = isNumbers
      ? encodeNumbers(part as unknown as Float64Array, dtype)
      : encodeScalars(
          Array.from(part, (item) => scalar(item, `each item of ${name}`)),
          dtype,
        );
    bytes.set(encoded, start * width);
  }
  return bytes;
}

export function hostData(data: unknown, dtype: DType, name = 'data'): Host {
  if (!Array.isArray(data) && !isPrimitive(data)) {
    if (sources.find(data)) fail(`${name} is on the GPU already; use copy() or set()`);
    if (!isBytes(data)) refuse(name, data, 'an array, a typed array, an ArrayBuffer or a number');
    const bytes = viewBytes(data, dtype, name);
    const buffer = bytes.buffer as { resizable?: boolean; growable?: boolean };
    // WebGPU refuses a buffer whose length can change.
    return { bytes: buffer.resizable || buffer.growable ? bytes.slice() : bytes };
  }
  const { items, shape } = flatten(data, name);
  const [isFlat, isComplex] = [shape.length === 1, dtype.startsWith('complex')];
  if (isComplex && !isFlat && shape.pop() !== 2)
    refuse(`complex ${name}`, data, 'interleaved parts, or arrays of [real, imaginary]', 'invalid-dimensions');
  const parts = dtype === 'complex64' ? 'float32' : 'float64';
  return { bytes: convert(items, isComplex ? parts : dtype, name), shape: isFlat ? undefined : shape };
}
