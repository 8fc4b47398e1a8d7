/**
 * The CPU reference: plain loops in Rust that the GPU's results must equal, bit for bit.
 * It needs no GPU, and each function leaves its arguments as they are.
 * @module
 */

import { atMost, dtypeName, integer, integers, isList, options } from './check.js';
import { FACTS, type DType } from './dtypes.js';
import start, * as raw from './generated/reference.js';
import packed from './generated/reference-wasm.js';
import { ownDType, viewBytes } from './host-data.js';
import { loader, unpack } from './load.js';
import { onPanic } from './panic.js';
import type { Integer, Integers } from './types.js';

/** Needed only where the array does not tell: for complex data, and for carriers. */
export interface DTypeOption {
  dtype?: DType;
}

/** One side of a sub-tensor copy, counted in elements. */
export interface Side {
  strides: Integers;
  offset?: Integer;
}

const load = loader(start, () => unpack(packed));

/** Runs `call` on bytes, and gives its result the class of `like`. */
async function run<Data extends ArrayBufferView>(
  like: Data,
  dtype: unknown,
  call: (bytes: (data: unknown) => Uint8Array, width: number) => Uint8Array,
): Promise<Data> {
  const named = dtypeName(dtype === undefined ? ownDType(like) : dtype);
  await load();
  raw.reportPanics(onPanic);
  const { buffer } = call((data) => viewBytes(data, named, 'data'), FACTS[named][0]);
  return (
    ArrayBuffer.isView(like) ? new (like.constructor as new (buffer: ArrayBufferLike) => Data)(buffer) : buffer
  ) as Data;
}

/** Row-major `data` of `shape`, with axis `axes[k]` as axis `k`. */
export async function permute<Data extends ArrayBufferView>(
  data: Data,
  settings: { shape: Integers; axes: Integers } & DTypeOption,
): Promise<Data> {
  atMost(arguments.length, 2, 'permute');
  const { shape, axes, dtype } = options(settings, 'permute', ['shape', 'axes', 'dtype']);
  return run(data, dtype, (bytes, width) =>
    raw.permute(bytes(data), integers(shape, 'shape'), integers(axes, 'axes'), width),
  );
}

/** What `dst` holds after a sub-tensor of `shape` is copied from `src`. */
export async function copyTensor<Data extends ArrayBufferView>(
  dst: Data,
  src: Data,
  settings: { shape: Integers; to: Side; from: Side } & DTypeOption,
): Promise<Data> {
  atMost(arguments.length, 3, 'copyTensor');
  const { shape, to, from, dtype } = options(settings, 'copyTensor', ['shape', 'to', 'from', 'dtype']);
  const side = (value: unknown, name: string): Float64Array => {
    const { strides, offset = 0 } = options(value, name, ['strides', 'offset']);
    return Float64Array.of(integer(offset, 'offset'), ...integers(strides, 'strides'));
  };
  return run(dst, dtype, (bytes, width) =>
    raw.copy_tensor(bytes(dst), side(to, 'to'), bytes(src), side(from, 'from'), integers(shape, 'shape'), width),
  );
}

/** `shape` is the large side's `[N, C, H, W]`. */
export type SwapOptions = { shape: Integers; stride?: Integer | Integers } & DTypeOption;

async function swap<Data extends ArrayBufferView>(
  dst: Data,
  src: Data,
  settings: unknown,
  forward: boolean,
): Promise<Data> {
  const { shape, stride = 1, dtype } = options(settings, 'the transpose', ['shape', 'stride', 'dtype']);
  const pair = integers(isList(stride) ? stride : [stride, stride], 'stride');
  return run(dst, dtype, (bytes, width) =>
    raw.swap_batch_and_channels(bytes(dst), bytes(src), integers(shape, 'shape'), pair, forward, width),
  );
}

/** What `small` holds after `small[c, n, y, x] = large[n, c, y * sh, x * sw]`. */
export async function nchwToCnhw<Data extends ArrayBufferView>(
  small: Data,
  large: Data,
  settings: SwapOptions,
): Promise<Data> {
  atMost(arguments.length, 3, 'nchwToCnhw');
  return swap(small, large, settings, true);
}

/** What `large` holds after `large[n, c, y * sh, x * sw] = small[c, n, y, x]`. */
export async function cnhwToNchw<Data extends ArrayBufferView>(
  large: Data,
  small: Data,
  settings: SwapOptions,
): Promise<Data> {
  atMost(arguments.length, 3, 'cnhwToNchw');
  return swap(large, small, settings, false);
}

/** What `b` holds after the column-major matrices of `a` are transposed into it. */
export async function transposeBatched<Data extends ArrayBufferView>(
  a: Data,
  b: Data,
  sizes: { m: Integer; n: Integer; lda?: Integer; ldb?: Integer; batch?: Integer } & DTypeOption,
): Promise<Data> {
  atMost(arguments.length, 3, 'transposeBatched');
  const {
    m,
    n,
    lda = m,
    ldb = n,
    batch = 1,
    dtype,
  } = options(sizes, 'transposeBatched', ['m', 'n', 'lda', 'ldb', 'batch', 'dtype']);
  return run(b, dtype, (bytes, width) =>
    raw.transpose_batched(bytes(a), bytes(b), integers([m, n, lda, ldb, batch], 'the sizes'), width),
  );
}
