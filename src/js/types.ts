// The shapes of arguments and results that many calls share.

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

/** Tensors that were made together. `dispose()` or `using` frees them all. */
export type Owning<Tensors> = Tensors & Disposable & { dispose(): void };

/** One axis or a list of them. */
export type Axes = Integer | Integers;

/** Positions along an axis, in a source of integers or on the host. Negative ones count from the end. */
export type Indices = Source | Nested | Integers;

export interface ReduceOptions<T extends DType> extends OutOption<T> {
  /** Leaves each reduced axis as a unit one, so that the result broadcasts with the source. */
  keepDims?: boolean;
}

export interface SumOptions<T extends DType> extends OutOption<NoInfer<T>> {
  /** Each element is cast to this before it is added, and the result has it. */
  dtype?: T;
}

export interface ResizeOptions<T extends DType> extends OutOption<T> {
  /** The vertical axis and the horizontal one. The default is `[-2, -1]`; for `[H, W, C]` give `[0, 1]`. */
  axes?: Integers;
  /** The default is `'bilinear'`. `'nearest'` takes any dtype, and the others uint8 and the floats up to 32 bits. */
  filter?: 'nearest' | 'bilinear' | 'bicubic' | 'lanczos';
  /** On by default: shrinking widens the filter, as in Pillow. Without it, the result is OpenCV's. */
  antialias?: boolean;
  /** The part to resize, as `[left, top, right, bottom]` in source pixels, which may be fractions. */
  box?: ArrayLike<number>;
}

export interface WarpOptions<T extends DType> extends Pick<ResizeOptions<T>, 'axes' | 'out'> {
  /** The default is `'bilinear'`, for uint8 and the floats up to 32 bits. `'nearest'` takes any dtype. */
  filter?: 'nearest' | 'bilinear';
  /** The value of the pixels outside the source. The default is 0. */
  fill?: Scalar;
}

/** A place in a texture. */
export interface TextureRegion {
  /** The first texel's `[x, y, z]`. The default is zeros. */
  origin?: Integers | GPUOrigin3DDict;
  /** The default is 0. */
  mipLevel?: Integer;
}

export interface TextureOptions extends TextureRegion {
  /** By default the plainest that fits the dtype and the channels. */
  format?: GPUTextureFormat;
  /** `'3d'` reads a rank-3 source as `[depth, height, width]`, whatever its last extent. */
  dimension?: '2d' | '3d';
  /** `GPUTextureUsage` bits beside binding and copying. */
  usage?: number;
  /** A texture of your own to fill, in place of the three above. With an `origin`, the source may be a part of it. */
  out?: GPUTexture;
}

export interface StreamOptions {
  /** Called after each chunk, with the bytes so far and the tensor's bytes in all. */
  onProgress?: (received: number, total: number) => void;
  /** Aborting it rejects the call with its reason. */
  signal?: AbortSignal;
}

/** CUB's load and store modes. `cv`, `wt` and `volatile` use atomics, and the rest plain storage. */
export type CacheMode = 'default' | 'ca' | 'cg' | 'cs' | 'cv' | 'ldg' | 'volatile' | 'wb' | 'wt';

/** One dispatch of a plan. */
export interface Step {
  /** The kernel's family, such as `'blocks'`. */
  kernel: string;
  /** Why that family was chosen. */
  reason: string;
  wgsl: string;
  /** The workgroups along each axis. */
  grid: number[];
}

/** What a context holds. */
export interface MemoryUse {
  /** The GPU bytes of its live tensors, in whole size classes. Wrapped buffers do not count. */
  liveBytes: number;
  /** The GPU bytes of freed buffers that wait for reuse. */
  cachedBytes: number;
  /** The compiled kernels in its cache. */
  pipelines: number;
}
