// The inputs: seeded noise, which the GPU and the checks each work out for themselves.

import { widthOf } from './cases/moves.js';

/** @import { Input } from './types.js' */

/**
 * The bits that vary in even words and in odd ones, and those that are always set.
 * Floats have either sign and a size from 1/128 to 2, as activations do. Wide integers are small, as ids are.
 * @type {Record<string, number[] | undefined>}
 */
const MASKS = {
  float32: [0x83ffffff, 0x83ffffff, 0x3c000000],
  float16: [0x9fff9fff, 0x9fff9fff, 0x20002000],
  bfloat16: [0x83ff83ff, 0x83ff83ff, 0x3c003c00],
  bool: [0x01010101, 0x01010101, 0],
  uint16: [0x0fff0fff, 0x0fff0fff, 0],
  int32: [0x7fff, 0x7fff, 0],
  int64: [0x7fff, 0, 0],
};

/** What `noise` needs for the input that comes `place`th: its masks, and a salt. */
export const noiseKey = (/** @type {string} */ dtype, place = 0) =>
  Uint32Array.of(...(MASKS[dtype] ?? [~0, ~0, 0]), Math.imul(place, 0x9e3779b9));

/** @type {(i: number, key: Uint32Array) => number} */
export function noise(i, key) {
  const salted = i + key[3];
  const once = Math.imul(salted ^ (salted >>> 15), 0x2c1b3c6d);
  const twice = Math.imul(once ^ (once >>> 13), 0x297a2d39);
  return (((twice ^ (twice >>> 16)) & key[i & 1]) | key[2]) >>> 0;
}

export const NOISE_WGSL = `fn noise(i: u32, key: vec4u) -> u32 {
  let salted = i + key.w;
  let once = (salted ^ (salted >> 15u)) * 0x2c1b3c6du;
  let twice = (once ^ (once >> 13u)) * 0x297a2d39u;
  return ((twice ^ (twice >> 16u)) & key[i & 1u]) | key.z;
}`;

/** @type {Map<string, ArrayBuffer>} */
const made = new Map();

/**
 * At least this many bytes.
 * @type {(bytes: number, key: Uint32Array) => ArrayBuffer}
 */
export function hostNoise(bytes, key) {
  const known = made.get(key.join());
  if (known && known.byteLength >= bytes) return known;
  const words = new Uint32Array(Math.ceil(bytes / 4));
  for (let i = 0; i < words.length; i++) words[i] = noise(i, key);
  made.set(key.join(), words.buffer);
  return words.buffer;
}

/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayLike<number | bigint>>} */
const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  float16: Float16Array,
  bfloat16: Uint16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
};
const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);

/** @type {(dtype: string, buffer: ArrayBuffer) => (index: number) => number} */
export function numbersIn(dtype, buffer) {
  const array = new ARRAYS[dtype](buffer);
  if (dtype !== 'bfloat16') return (index) => Number(array[index]);
  return (index) => ((bits[0] = Number(array[index]) << 16), float[0]);
}

/** @type {(input: Input, place: number) => (index: number) => number} */
export function elementsOf({ dtype, values }, place) {
  if (values) return values;
  const [key, words, inPair] = [noiseKey(dtype, place), new Uint32Array(2), 8 / widthOf(dtype)];
  const read = numbersIn(dtype, words.buffer);
  let held = -1;
  return (index) => {
    const pair = Math.floor(index / inPair);
    if (pair !== held) {
      words[0] = noise(2 * pair, key);
      words[1] = noise(2 * pair + 1, key);
      held = pair;
    }
    return read(index - pair * inPair);
  };
}
