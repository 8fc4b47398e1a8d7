// Each dtype's typed arrays.

/// <reference lib="es2025.float16" preserve="true" />

/** The array that `read()` gives for each dtype: its own, or its carrier where JavaScript has none. */
export interface ArrayOf {
  bool: Uint8Array<ArrayBuffer>;
  int8: Int8Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  int16: Int16Array<ArrayBuffer>;
  uint16: Uint16Array<ArrayBuffer>;
  float16: Float16Array<ArrayBuffer>;
  /** The bits. */
  bfloat16: Uint16Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  float32: Float32Array<ArrayBuffer>;
  int64: BigInt64Array<ArrayBuffer>;
  uint64: BigUint64Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  /** Real and imaginary parts, interleaved. */
  complex64: Float32Array<ArrayBuffer>;
  /** Real and imaginary parts, interleaved. */
  complex128: Float64Array<ArrayBuffer>;
}

/** The type of a tensor's elements. */
export type DType = keyof ArrayOf;

/** One element as a JavaScript value. */
export type ValueOf<T extends DType> = T extends 'bool'
  ? boolean
  : T extends 'int64' | 'uint64'
    ? bigint
    : T extends 'complex64' | 'complex128'
      ? [real: number, imaginary: number]
      : number;

type Float = 'float16' | 'bfloat16' | 'float32';

/** The dtype of a sum, as in NumPy. */
export type SumOf<T extends DType> = T extends Float ? T : T extends `uint${string}` ? 'uint64' : 'int64';

/** The dtype of a mean. */
export type MeanOf<T extends DType> = T extends Float ? T : 'float32';

/** The dtype that host data has when none is named. */
export type DTypeOf<Data> = Data extends { data: infer Inner }
  ? DTypeOf<Inner>
  : Data extends { [Symbol.toStringTag]: infer Tag extends keyof OwnDTypes }
    ? OwnDTypes[Tag]
    : 'float32';

interface OwnDTypes {
  Int8Array: 'int8';
  Uint8Array: 'uint8';
  Uint8ClampedArray: 'uint8';
  Int16Array: 'int16';
  Uint16Array: 'uint16';
  Float16Array: 'float16';
  Int32Array: 'int32';
  Uint32Array: 'uint32';
  BigInt64Array: 'int64';
  BigUint64Array: 'uint64';
  Float64Array: 'float64';
}

/**
 * The bytes in an element, and the arrays that may hold them.
 * @internal
 */
export const FACTS: Record<DType, readonly [width: number, read: string, ...alsoTaken: string[]]> = {
  bool: [1, 'Uint8', 'Uint8Clamped'],
  int8: [1, 'Int8'],
  uint8: [1, 'Uint8', 'Uint8Clamped'],
  int16: [2, 'Int16'],
  uint16: [2, 'Uint16'],
  float16: [2, 'Float16', 'Uint16'],
  bfloat16: [2, 'Uint16'],
  int32: [4, 'Int32'],
  uint32: [4, 'Uint32'],
  float32: [4, 'Float32'],
  int64: [8, 'BigInt64'],
  uint64: [8, 'BigUint64'],
  float64: [8, 'Float64'],
  complex64: [8, 'Float32'],
  complex128: [16, 'Float64'],
};

/** Every dtype's name. */
export const DTYPES = Object.freeze(Object.keys(FACTS)) as readonly DType[];

/**
 * A copy of the bytes.
 * @internal
 */
export function typedArray<T extends DType>(dtype: T, bytes: Uint8Array): ArrayOf[T] {
  const constructors = globalThis as unknown as Record<string, (new (buffer: ArrayBuffer) => ArrayOf[T]) | undefined>;
  return new (constructors[`${FACTS[dtype][1]}Array`] ?? Uint16Array)(bytes.slice().buffer) as ArrayOf[T];
}
