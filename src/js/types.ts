// The shapes of arguments that many calls share.

import type { DType } from './dtypes.js';
import type { Source } from './source.js';
import type { Tensor } from './tensor.js';

/** An extent, an axis, a stride or an index. */
export type Integer = number | bigint;

/** A shape, or strides: an array or a typed array. */
export type Integers = ArrayLike<Integer>;

/** A value that takes its dtype from where it is used. A pair is a complex number. */
export type Scalar = number | bigint | boolean | readonly [real: number, imaginary: number];

/** An index (which drops the axis), NumPy's text such as `'1:-1'` or `'...'`, or a range. */
export type SliceSpec = Integer | string | { start?: Integer; stop?: Integer; step?: Integer };

/** Plain arrays of any depth. */
export type Nested = number | bigint | boolean | readonly Nested[];

/** Plain arrays of one kind of value, as deep as the rank. */
export type NestedOf<Value> = Value | NestedOf<Value>[];

/** A source of the dtype, or a scalar or an array that takes it. */
export type Operand<T extends DType> = Source<T> | Nested | ArrayLike<number> | ArrayLike<bigint>;

/** A typed array of the dtype or its carrier, raw bytes, or plain numbers to convert. */
export type HostData = ArrayBufferView | ArrayBufferLike | Nested;

/** Strided host data, as zarrita and ndarray give it. */
export interface Chunk {
  data: HostData;
  shape: Integers;
  stride: Integers;
  offset?: Integer;
}

/** Where elements lie, counted in elements. The default is row-major from the start. */
export interface Strided {
  strides?: Integers;
  offset?: Integer;
}

export interface UsageOption {
  /** More `GPUBufferUsage` bits for the buffer: `VERTEX`, `INDEX`, `UNIFORM` or `INDIRECT`. */
  usage?: number;
}

export interface OutOption<T extends DType> {
  /** A tensor of the result's shape and dtype, to fill and return in place of a new one. */
  out?: Tensor<T>;
}

export interface StreamOptions {
  /** Called after each chunk, with the bytes so far and the tensor's bytes in all. */
  onProgress?: (received: number, total: number) => void;
  /** Aborting it rejects the call with its reason. */
  signal?: AbortSignal;
}

/** CUB's load and store modes. `cv`, `wt` and `volatile` use atomics, and the rest plain storage. */
export type CacheMode = 'default' | 'ca' | 'cg' | 'cs' | 'cv' | 'ldg' | 'volatile' | 'wb' | 'wt';
