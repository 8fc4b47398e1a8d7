// The context, and the calls that make sources on it.

import { join, swap, transposeBatched } from './assembly.js';
import { admit } from './calls.js';
import { atMost, finished, synchronous } from './check.js';
import type { DType, DTypeOf } from './dtypes.js';
import { constant, counting, from, transform, wrap, zeros } from './factories.js';
import { DISPOSE, Inside, nameClass } from './handle.js';
import { draw, fromImage, type ImageMapping, type ImageOptions } from './images.js';
import { Kernel, type KernelSpec, type KernelValues } from './kernel.js';
import { where } from './maths.js';
import { Operands } from './operands.js';
import { panicked, unlessPanicked } from './panic.js';
import type { ImageSource } from './pixels.js';
import { Program } from './program.js';
import { scope } from './scope.js';
import type { Session } from './session.js';
import type { Source } from './source.js';
import type { Tensor } from './tensor.js';
import { fromTexture, toTexture } from './textures.js';
import type {
  Chunk,
  HostData,
  Integer,
  Integers,
  MemoryUse,
  Operand,
  OutOption,
  Scalar,
  Step,
  Strided,
  TextureOptions,
  TextureRegion,
  UsageOption,
} from './types.js';

/** `Pick` settles each method's `this` as a plain tensor, since a view has no `mapping`. */
export interface ImageTensor<T extends DType = DType> extends Pick<Tensor<T>, keyof Tensor> {
  /** Takes its points back to the image. */
  mapping: ImageMapping;
}

/** A spatial stride: one number, or `[sh, sw]`. */
type Stride = Integer | Integers;

const contexts = new Inside<Session>('a context');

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
    return from(contexts.of(this), data, settings);
  }

  /** A new tensor of zeros. */
  zeros<T extends DType = 'float32'>(shape: Integers, dtype?: T, settings?: UsageOption): Tensor<T> {
    atMost(arguments.length, 3, 'zeros');
    return zeros(contexts.of(this), 'zeros', shape, dtype, settings);
  }

  /** A new tensor to be written. It never shows an old tensor's data. */
  empty<T extends DType = 'float32'>(shape: Integers, dtype?: T, settings?: UsageOption): Tensor<T> {
    atMost(arguments.length, 3, 'empty');
    return zeros(contexts.of(this), 'empty', shape, dtype, settings);
  }

  /** A view of your own buffer, which needs the usage `STORAGE` and is never destroyed. */
  wrap<T extends DType = 'float32'>(
    buffer: GPUBuffer,
    settings?: { shape?: Integers; dtype?: T } & Strided,
  ): Tensor<T> {
    atMost(arguments.length, 2, 'wrap');
    return wrap(contexts.of(this), buffer, settings);
  }

  /** One value at every index. */
  constant<T extends DType = 'float32'>(value: Scalar, settings?: { shape?: Integers; dtype?: T }): Source<T> {
    atMost(arguments.length, 2, 'constant');
    return constant(contexts.of(this), value, settings);
  }

  /** `start + i * step` in row-major order, wrapping in an integer dtype. */
  counting<T extends DType = 'float32'>(
    start: number | bigint,
    settings: { shape: Integers; dtype?: T; step?: number | bigint },
  ): Source<T> {
    atMost(arguments.length, 2, 'counting');
    return counting(contexts.of(this), start, settings);
  }

  /** A WGSL expression over named sources, which are broadcast together. By default it has the first one's dtype. */
  transform<T extends DType>(inputs: Record<string, Source<T>>, expression: string): Source<T>;
  transform<T extends DType = DType>(inputs: Record<string, Source>, expression: string, dtype?: T): Source<T>;
  transform(inputs: Record<string, Source>, expression: string, dtype?: DType): Source {
    atMost(arguments.length, 3, 'transform');
    return transform(contexts.of(this), inputs, expression, dtype);
  }

  /** `a` where a bool condition is true, and else `b`, bit for bit. If neither is a source, they are float32. */
  where<T extends DType = 'float32'>(condition: Operand<'bool'>, a: Operand<T>, b: Operand<T>): Source<T> {
    atMost(arguments.length, 3, 'where');
    return where(contexts.of(this), condition, a, b);
  }

  /** The sources end to end along an axis, by default the first. */
  concat<T extends DType>(sources: readonly Source<T>[], axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'concat');
    return join(contexts.of(this), 'concat', sources, axis, settings);
  }

  /** The sources side by side along a new axis, by default the first. */
  stack<T extends DType>(sources: readonly Source<T>[], axis?: Integer, settings?: OutOption<T>): Tensor<T> {
    atMost(arguments.length, 3, 'stack');
    return join(contexts.of(this), 'stack', sources, axis, settings);
  }

  /** `small[c, n, y, x] = large[n, c, y * sh, x * sw]`, rounding the extents down. */
  nchwToCnhw<T extends DType>(large: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    atMost(arguments.length, 2, 'nchwToCnhw');
    return swap(contexts.of(this), 'nchwToCnhw', large, settings);
  }

  /** The inverse of `nchwToCnhw`. The gaps keep `out`'s values, or are zero. */
  cnhwToNchw<T extends DType>(small: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    atMost(arguments.length, 2, 'cnhwToNchw');
    return swap(contexts.of(this), 'cnhwToNchw', small, settings);
  }

  /** Transposes column-major `m`×`n` matrices from `a` to `b`, both dense and read flat. Padding keeps its value. */
  transposeBatched<T extends DType>(
    a: Tensor<T>,
    b: Tensor<T>,
    sizes: { m: Integer; n: Integer; lda?: Integer; ldb?: Integer; batch?: Integer },
  ): Tensor<T> {
    atMost(arguments.length, 3, 'transposeBatched');
    transposeBatched(contexts.of(this), a, b, sizes);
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
