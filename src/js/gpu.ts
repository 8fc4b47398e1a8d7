// The context, and the calls that make sources on it.

import { admit, ownersOf, produce } from './calls.js';
import {
  atMost,
  dtypeName,
  entries,
  finished,
  gpuObject,
  integer,
  integers,
  isList,
  isPrimitive,
  list,
  optional,
  options,
  refuse,
  scalar,
  synchronous,
  text,
  usage,
} from './check.js';
import { FACTS, type DType, type DTypeOf } from './dtypes.js';
import { DISPOSE, Inside, nameClass } from './handle.js';
import { ownDType, unchunk } from './host-data.js';
import { draw, fromImage, type ImageMapping, type ImageOptions } from './images.js';
import { Kernel, type KernelSpec, type KernelValues } from './kernel.js';
import { where } from './maths.js';
import { Operands } from './operands.js';
import { panicked, unlessPanicked } from './panic.js';
import type { ImageSource } from './pixels.js';
import { hostData } from './plain-data.js';
import { Program } from './program.js';
import { scope } from './scope.js';
import type { Session, State } from './session.js';
import { Source } from './source.js';
import { Tensor } from './tensor.js';
import { fromTexture, toTexture } from './textures.js';
import type {
  Chunk,
  HostData,
  Integer,
  Integers,
  Operand,
  OutOption,
  Scalar,
  Strided,
  TextureOptions,
  TextureRegion,
  UsageOption,
} from './types.js';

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

/** `Pick` settles each method's `this` as a plain tensor, since a view has no `mapping`. */
export interface ImageTensor<T extends DType = DType> extends Pick<Tensor<T>, keyof Tensor> {
  /** Takes its points back to the image. */
  mapping: ImageMapping;
}

/** A spatial stride: one number, or `[sh, sw]`. */
type Stride = Integer | Integers;

const contexts = new Inside<Session>('a context');

function lazy<T extends DType>(session: Session, packed: Uint8Array, inputs: State[] = []): Source<T> {
  return new Source({ session, packed, owners: ownersOf(inputs) });
}

/** The whole elements from an offset to the end. */
function remaining(bytes: number, dtype: DType, offset = 0): number {
  return Math.max(Math.floor(bytes / FACTS[dtype][0]) - offset, 0);
}

function zeros<T extends DType>(
  gpu: Gpu,
  call: string,
  shape: unknown,
  dtype: unknown = 'float32',
  settings: unknown,
): Tensor<T> {
  const bits = usage(options(settings, call, ['usage']).usage);
  return produce(contexts.of(gpu), undefined, (engine) =>
    engine.zeros(integers(shape, 'shape'), dtypeName(dtype), bits),
  );
}

function join<T extends DType>(
  gpu: Gpu,
  call: 'concat' | 'stack',
  sources: unknown,
  axis: unknown = 0,
  settings: unknown,
): Tensor<T> {
  const session = contexts.of(gpu);
  const parts = list(sources, 'sources').map((source) => admit(session, source, 'each item of sources').packed);
  const { out } = options(settings, call, ['out']);
  return produce(session, out, (engine, target) => engine[call](parts, integer(axis, 'axis'), target));
}

function swap<T extends DType>(
  gpu: Gpu,
  call: 'nchwToCnhw' | 'cnhwToNchw',
  source: unknown,
  settings: unknown,
): Tensor<T> {
  const [session, { stride = 1, out }] = [contexts.of(gpu), options(settings, call, ['stride', 'out'])];
  const [sh, sw, more] = integers(isList(stride) ? stride : [stride, stride], 'stride');
  if (sh === undefined || sw === undefined || more !== undefined) refuse('stride', stride, 'a number or [sh, sw]');
  return produce(session, out, (engine, target) =>
    engine[call](admit(session, source, 'source').packed, sh, sw, target),
  );
}

/** A GPU device with its allocator, pipelines and queued work. `init()` gives one. */
export class Gpu {
  /** @internal */
  constructor(session: Session) {
    contexts.attach(this, session);
  }

  static {
    nameClass(this, 'Gpu');
  }

  /** The device that it runs on. */
  get device(): GPUDevice {
    return contexts.of(this).device;
  }

  /** A new tensor over a copy of the host data that it reaches. By default it has the data's own dtype and shape. */
  from<Data extends HostData | Chunk, T extends DType = DTypeOf<Data>>(
    data: Data,
    settings?: { shape?: Integers; dtype?: T } & Strided & UsageOption,
  ): Tensor<T> {
    atMost(arguments.length, 2, 'from');
    const {
      dtype: named,
      usage: bits,
      ...layout
    } = options(settings, 'from', ['shape', 'dtype', 'strides', 'offset', 'usage']);
    const [inner, placed] = unchunk(data, layout);
    const dtype = dtypeName(named === undefined ? ownDType(inner) : named);
    const { bytes, shape: own } = hostData(inner, dtype);
    const [strides, offset] = [
      optional(integers, placed.strides, 'strides'),
      optional(integer, placed.offset, 'offset'),
    ];
    const { shape = own ?? [remaining(bytes.length, dtype, offset)] } = placed;
    return produce(contexts.of(this), undefined, (engine) =>
      engine.upload(bytes, dtype, integers(shape, 'shape'), strides, offset, usage(bits)),
    );
  }

  /** A new tensor of zeros. */
  zeros<T extends DType = 'float32'>(shape: Integers, dtype?: T, settings?: UsageOption): Tensor<T> {
    atMost(arguments.length, 3, 'zeros');
    return zeros(this, 'zeros', shape, dtype, settings);
  }

  /** A new tensor to be written. It never shows an old tensor's data. */
  empty<T extends DType = 'float32'>(shape: Integers, dtype?: T, settings?: UsageOption): Tensor<T> {
    atMost(arguments.length, 3, 'empty');
    return zeros(this, 'empty', shape, dtype, settings);
  }

  /** A view of your own buffer, which needs the usage `STORAGE` and is never destroyed. */
  wrap<T extends DType = 'float32'>(
    buffer: GPUBuffer,
    settings?: { shape?: Integers; dtype?: T } & Strided,
  ): Tensor<T> {
    atMost(arguments.length, 2, 'wrap');
    const [session, given] = [contexts.of(this), options(settings, 'wrap', ['shape', 'dtype', 'strides', 'offset'])];
    const { mapState, size } = gpuObject<GPUBuffer>(buffer, 'buffer', 'GPUBuffer');
    if (mapState !== 'unmapped') refuse("the buffer's mapState", mapState, "'unmapped'");
    const [dtype, offset] = [
      optional(dtypeName, given.dtype, 'dtype') ?? 'float32',
      optional(integer, given.offset, 'offset') ?? 0,
    ];
    const { shape = [remaining(size, dtype, offset)], strides } = given;
    const packed = session.engine.wrap(
      buffer,
      dtype,
      integers(shape, 'shape'),
      optional(integers, strides, 'strides'),
      offset,
    );
    return new Tensor(session.own(packed, buffer));
  }

  /** One value at every index. */
  constant<T extends DType = 'float32'>(value: Scalar, settings?: { shape?: Integers; dtype?: T }): Source<T> {
    atMost(arguments.length, 2, 'constant');
    const [session, { shape = [], dtype = 'float32' }] = [
      contexts.of(this),
      options(settings, 'constant', ['shape', 'dtype']),
    ];
    return lazy(session, session.engine.constant(scalar(value, 'value'), integers(shape, 'shape'), dtypeName(dtype)));
  }

  /** `start + i * step` in row-major order, wrapping in an integer dtype. */
  counting<T extends DType = 'float32'>(
    start: number | bigint,
    settings: { shape: Integers; dtype?: T; step?: number | bigint },
  ): Source<T> {
    atMost(arguments.length, 2, 'counting');
    const { shape, dtype = 'float32', step = 1 } = options(settings, 'counting', ['shape', 'dtype', 'step']);
    const [session, first, distance] = [contexts.of(this), scalar(start, 'start'), scalar(step, 'step')];
    return lazy(session, session.engine.counting(first, distance, integers(shape, 'shape'), dtypeName(dtype)));
  }

  /** A WGSL expression over named sources, which are broadcast together. By default it has the first one's dtype. */
  transform<T extends DType>(inputs: Record<string, Source<T>>, expression: string): Source<T>;
  transform<T extends DType = DType>(inputs: Record<string, Source>, expression: string, dtype?: T): Source<T>;
  transform(inputs: Record<string, Source>, expression: string, dtype?: DType): Source {
    atMost(arguments.length, 3, 'transform');
    const [session, named] = [contexts.of(this), entries(inputs, 'inputs')];
    const states = named.map(([name, source]) =>
      isPrimitive(source)
        ? refuse(name, source, 'a source, such as gpu.constant() gives')
        : admit(session, source, name),
    );
    const packed = session.engine.transform(
      named.map(([name]) => name),
      states.map((state) => state.packed),
      text(expression, 'expression'),
      dtypeName(dtype === undefined ? (Object.values(inputs)[0]?.dtype ?? 'float32') : dtype),
    );
    return lazy(session, packed, states);
  }

  /** `a` where a bool condition is true, and else `b`, bit for bit. If neither is a source, they are float32. */
  where<T extends DType = 'float32'>(condition: Operand<'bool'>, a: Operand<T>, b: Operand<T>): Source<T> {
    atMost(arguments.length, 3, 'where');
    return where(contexts.of(this), condition, a, b);
  }

  /** The sources end to end along an axis, by default the first. */
  concat<T extends DType>(sources: readonly Source<T>[], axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'concat');
    return join(this, 'concat', sources, axis, settings);
  }

  /** The sources side by side along a new axis, by default the first. */
  stack<T extends DType>(sources: readonly Source<T>[], axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'stack');
    return join(this, 'stack', sources, axis, settings);
  }

  /** `small[c, n, y, x] = large[n, c, y * sh, x * sw]`, rounding the extents down. */
  nchwToCnhw<T extends DType>(large: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    atMost(arguments.length, 2, 'nchwToCnhw');
    return swap(this, 'nchwToCnhw', large, settings);
  }

  /** The inverse of `nchwToCnhw`. The gaps keep `out`'s values, or are zero. */
  cnhwToNchw<T extends DType>(small: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    atMost(arguments.length, 2, 'cnhwToNchw');
    return swap(this, 'cnhwToNchw', small, settings);
  }

  /** Transposes column-major `m`×`n` matrices from `a` to `b`, both dense and read flat. Padding keeps its value. */
  transposeBatched<T extends DType>(
    a: Tensor<T>,
    b: Tensor<T>,
    sizes: { m: Integer; n: Integer; lda?: Integer; ldb?: Integer; batch?: Integer },
  ): Tensor<T> {
    atMost(arguments.length, 3, 'transposeBatched');
    const session = contexts.of(this);
    const { m, n, lda = m, ldb = n, batch = 1 } = options(sizes, 'transposeBatched', ['m', 'n', 'lda', 'ldb', 'batch']);
    session.engine.transposeBatched(
      admit(session, a, 'a').packed,
      admit(session, b, 'b').packed,
      integer(m, 'm'),
      integer(n, 'n'),
      integer(lda, 'lda'),
      integer(ldb, 'ldb'),
      integer(batch, 'batch'),
    );
    return b;
  }

  /** An image as a model's input, `[1, C, H, W]` or `[1, H, W, C]`. `mapping` takes its points back to the image. */
  fromImage<T extends DType = 'float32'>(image: ImageSource, settings?: ImageOptions<T>): ImageTensor<T> {
    atMost(arguments.length, 2, 'fromImage');
    return fromImage(contexts.of(this), image, settings);
  }

  /** A texture's texels as `[height, width, channels]`, with a depth before if it has one. By default, all from the origin on. */
  fromTexture<T extends DType = DType>(
    texture: GPUTexture,
    settings?: TextureRegion & { size?: Integers | GPUExtent3DDict } & OutOption<T>,
  ): Tensor<T> {
    atMost(arguments.length, 2, 'fromTexture');
    return fromTexture(contexts.of(this), texture, settings);
  }

  /** A texture of `[height, width]`, with a depth before or channels after. A new one is yours to destroy. */
  toTexture(source: Source, settings?: TextureOptions): GPUTexture {
    atMost(arguments.length, 2, 'toTexture');
    return toTexture(contexts.of(this), source, settings);
  }

  /** Shows `[height, width]` with 1, 3 or 4 channels, as uint8 or as floats from 0 to 1. The canvas takes that size. */
  draw(source: Source, canvas: HTMLCanvasElement | OffscreenCanvas): void {
    atMost(arguments.length, 2, 'draw');
    draw(contexts.of(this), source, canvas);
  }

  /** Wraps your own WGSL in a complete kernel. */
  kernel<Input extends string = never, Output extends string = string, Param extends string = never>(
    spec: KernelSpec<Input, Output, Param>,
  ): Kernel<KernelValues<Input | Output, Param>> {
    atMost(arguments.length, 1, 'kernel');
    return new Kernel(contexts.of(this), spec);
  }

  /** Calls `work` once, runs nothing, and gives its calls as a program to run or encode any number of times. */
  record<Result>(work: () => Result): Program<Result> {
    atMost(arguments.length, 1, 'record');
    synchronous(work, 'record');
    return new Program(contexts.of(this), work);
  }

  /** The dispatches that `dst.set(source)` settles on. */
  explain<T extends DType>(dst: Tensor<T>, source: Operand<T>): Step[] {
    atMost(arguments.length, 2, 'explain');
    const session = contexts.of(this);
    const { packed } = admit(session, dst, 'dst');
    const steps = Operands.consume(session, (operands) =>
      session.engine.explain(packed, operands.pack(source, dst.dtype, 'source')),
    );
    return (steps as [string, string, string, number[]][]).map(([kernel, reason, wgsl, grid]) => ({
      kernel,
      reason,
      wgsl,
      grid,
    }));
  }

  /** Submits what `work` queues together, at its end, also if that touches shared buffers. */
  batch<T>(work: () => T): T {
    atMost(arguments.length, 1, 'batch');
    synchronous(work, 'batch');
    const session = contexts.of(this);
    session.engine.beginBatch();
    try {
      return finished(work(), 'batch');
    } finally {
      session.engine.endBatch();
    }
  }

  /** Frees what `work` allocates, except what its result or that result's members refer to. */
  scope<T>(work: () => T): T {
    atMost(arguments.length, 1, 'scope');
    synchronous(work, 'scope');
    return scope(contexts.of(this), work);
  }

  /** Submits what is queued. That also happens by the end of the current task. */
  flush(): void {
    atMost(arguments.length, 0, 'flush');
    contexts.of(this).engine.flush();
  }

  /** Waits for all work so far. It rejects with the first failure since the last such call. */
  async synchronize(): Promise<void> {
    atMost(arguments.length, 0, 'synchronize');
    await unlessPanicked(contexts.of(this).engine.synchronize());
  }

  /** Waits for the kernels that are compiling in the background. */
  async compiled(): Promise<void> {
    atMost(arguments.length, 0, 'compiled');
    await unlessPanicked(contexts.of(this).engine.compiled());
  }

  /** The memory and pipelines in use. */
  memory(): MemoryUse {
    atMost(arguments.length, 0, 'memory');
    const [liveBytes = 0, cachedBytes = 0, pipelines = 0] = contexts.of(this).engine.memory();
    return { liveBytes, cachedBytes, pipelines };
  }

  /** Frees everything that it made. A borrowed device and wrapped buffers live on. */
  dispose(): void {
    atMost(arguments.length, 0, 'dispose');
    if (!panicked) contexts.of(this).engine.dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}
