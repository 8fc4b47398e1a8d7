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

/** Such as `float32[2, 3]`. */
export function summaryOf(packed: Uint8Array): string {
  let extents = '';
  for (const extent of shapeOf(packed)) extents += extents ? `, ${extent}` : extent;
  return `${dtypeOf(packed)}[${extents}]`;
}
