// `Tensor`: a source that is a view of a buffer, and so can be written.

import { admit, classes, derive, sources, stateOf } from './calls.js';
import { atMost, dtypeName, integer, integers, optional, options, refuse, text } from './check.js';
import type { DType } from './dtypes.js';
import { isContiguous, offsetOf, stridesOf } from './generated/main.js';
import { nameClass } from './handle.js';
import { unchunk } from './host-data.js';
import { put } from './indexing.js';
import { Operands } from './operands.js';
import { dtypeOf } from './packed.js';
import { hostData } from './plain-data.js';
import type { Owner } from './session.js';
import { Source } from './source.js';
import { writeStream } from './stream.js';
import type {
  CacheMode,
  Chunk,
  HostData,
  Indices,
  Integer,
  Integers,
  Operand,
  StreamOptions,
  Strided,
} from './types.js';
import { view } from './views.js';

/** A dtype, a shape, signed strides and an offset over a GPU buffer. */
export class Tensor<T extends DType = DType> extends Source<T> {
  static {
    nameClass(this, 'Tensor');
    Object.assign(classes, { Source, Tensor: this });
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    return [...stridesOf(sources.of(this).packed)];
  }

  /** The first element's position in the buffer, in elements. */
  get offset(): number {
    return offsetOf(sources.of(this).packed);
  }

  /** Whether it is dense and row-major. */
  get isContiguous(): boolean {
    return isContiguous(sources.of(this).packed);
  }

  /** The tensor that owns the buffer. */
  get base(): Tensor {
    return sources.of(this).owners[0]?.handle as Tensor;
  }

  /** The buffer, with all queued work submitted. From now on work on it is submitted at once. */
  get buffer(): GPUBuffer {
    const { session, packed, owners } = stateOf(this);
    return ((owners[0] as Owner).buffer = session.engine.buffer(packed) as GPUBuffer);
  }

  /** Any layout inside the same buffer. The offset counts from the buffer's start, and is this tensor's by default. */
  asStrided(layout: { shape: Integers } & Strided): Tensor<T> {
    atMost(arguments.length, 1, 'asStrided');
    const { shape, strides, offset } = options(layout, 'asStrided', ['shape', 'strides', 'offset']);
    const [steps, first] = [optional(integers, strides, 'strides'), optional(integer, offset, 'offset')];
    return view(this, (engine, packed) => engine.asStrided(packed, integers(shape, 'shape'), steps, first));
  }

  /** The same bytes as another dtype. If the width differs, the last axis takes up the difference. */
  view<As extends DType>(dtype: As): Tensor<As> {
    atMost(arguments.length, 1, 'view');
    return new Tensor(derive(this, (engine, packed) => engine.view(packed, dtypeName(dtype))));
  }

  /** The same view, loaded and stored under one of CUB's cache modes. */
  cacheModified(mode: CacheMode): Tensor<T> {
    atMost(arguments.length, 1, 'cacheModified');
    return view(this, (engine, packed) => engine.cacheModified(packed, text(mode, 'mode')));
  }

  /** Stores a source of the same dtype, a scalar or a plain array, broadcast to this shape, as if it were read in full first. */
  set(source: Operand<T>): this {
    atMost(arguments.length, 1, 'set');
    const { session, packed } = stateOf(this);
    // The commonest case has nothing to free.
    if (sources.find(source)) session.engine.set(packed, admit(session, source, 'source').packed);
    else
      Operands.consume(session, (operands) =>
        session.engine.set(packed, operands.pack(source, dtypeOf(packed), 'source')),
      );
    return this;
  }

  /**
   * The inverse of `take`, in place: `this[…, indices, …] = source`, along an axis or in row-major order.
   * Where indices repeat, the last wins. An index out of range is an error.
   */
  put(indices: Indices, source: Operand<T>, axis?: Integer): this {
    atMost(arguments.length, 3, 'put');
    put('put', this, indices, source, axis);
    return this;
  }

  /** The inverse of `takeAlongAxis`, in place. By default the axis is the last. Where indices repeat, the last wins. */
  putAlongAxis(indices: Indices, source: Operand<T>, axis: Integer = -1): this {
    atMost(arguments.length, 3, 'putAlongAxis');
    put('putAlongAxis', this, indices, source, axis);
    return this;
  }

  /** Stores host data of this tensor's shape. The options describe the host's layout. */
  write(data: HostData | Chunk, layout?: Strided): this {
    atMost(arguments.length, 2, 'write');
    const { session, packed } = stateOf(this);
    const [inner, placed] = unchunk(data, options(layout, 'write', ['strides', 'offset']));
    const host = hostData(inner, this.dtype);
    const shape = placed.shape ?? (placed.strides ? undefined : host.shape);
    if (shape && `${shape as number[]}` !== `${this.shape}`)
      refuse("the data's shape", shape, `[${this.shape.join(', ')}], as the tensor's is`, 'invalid-dimensions');
    const [strides, offset] = [
      optional(integers, placed.strides, 'strides'),
      optional(integer, placed.offset, 'offset'),
    ];
    session.engine.write(packed, host.bytes, strides, offset);
    return this;
  }

  /**
   * Stores raw bytes in row-major order, a few megabytes at a time. Too few or too many is an error.
   * After a failure or an abort, the stream is cancelled, and the tensor may be partly written.
   */
  async writeStream(
    stream: ReadableStream<ArrayBufferView | ArrayBufferLike> | Response | Blob,
    settings?: StreamOptions,
  ): Promise<void> {
    atMost(arguments.length, 2, 'writeStream');
    await writeStream(this, stream, settings);
  }
}
