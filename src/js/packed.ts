// The facts that every handle shows, read straight from a packed source, since a call into the wasm costs more.

import { DTYPES, type DType } from './dtypes.js';

/** The last byte. Rust lists the dtypes in the same order. */
export const dtypeOf = (packed: Uint8Array): DType => DTYPES[packed[packed.length - 1] as number] as DType;

/** The rank comes first. Then each extent, doubled, takes seven bits a byte, with the top bit set on all but its last. */
export function shapeOf(packed: Uint8Array): number[] {
  const shape = [];
  for (let at = 1, extent = 0, weight = 0.5; shape.length < (packed[0] as number); at++) {
    const byte = packed[at] as number;
    extent += (byte & 127) * weight;
    weight *= 128;
    if (byte < 128) {
      shape.push(extent >>> 0);
      extent = 0;
      weight = 0.5;
    }
  }
  return shape;
}

const HASHES = 61;

/** Writing a summary costs a tenth of a small call, so the last for each hash of a shape is kept. */
const recent = new Array<{ packed: Uint8Array; summary: string } | undefined>(HASHES).fill(undefined);

/** Such as `float32[2, 3]`. */
export function summaryOf(packed: Uint8Array): string {
  let end = 1;
  let hash = packed[packed.length - 1] as number;
  for (let axes = packed[0] as number; axes; end++) {
    hash = (hash * 31 + (packed[end] as number)) % HASHES;
    if ((packed[end] as number) < 128) axes--;
  }
  const known = recent[hash];
  while (known && end && known.packed[end - 1] === packed[end - 1]) end--;
  if (known && !end && dtypeOf(known.packed) === dtypeOf(packed)) return known.summary;
  return (recent[hash] = { packed, summary: `${dtypeOf(packed)}[${shapeOf(packed).join(', ')}]` }).summary;
}
