// The context, and the calls that make sources on it.

import {
  choice,
  dtypeCode,
  entries,
  integer,
  integers,
  isList,
  list,
  ofClass,
  options,
  refuse,
  synchronous,
  text,
  usage,
} from './check.js';
import { DTYPES, FACTS, type DType, type DTypeOf } from './dtypes.js';
import { Exchange, Make, Perform } from './generated/main.js';
import { hostData, offsetPart, ownDType, stridesPart, unchunk } from './host-data.js';
import { draw, fromImage, type ImageMapping, type ImageOptions, type ImageSource } from './images.js';
import { Kernel, type KernelSpec } from './kernel.js';
import { finished, scope } from './scope.js';
import type { Session } from './session.js';
import { admit, ownersOf, produce, Source, Tensor } from './source.js';
import type { Chunk, HostData, Integer, Integers, OutOption, Scalar, Strided, UsageOption } from './types.js';
import { optional, scalar, spread, type Part, type Words } from './wire.js';

/** One dispatch of a plan. */
export interface Step {
  /** The kernel's family, such as `'blocks'`. */
  kernel: string;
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

export interface TextureOptions {
  /** By default the plainest that fits the dtype and the channels. */
  format?: GPUTextureFormat;
  /** `'3d'` reads a rank-3 source as `[depth, height, width]`, whatever its last extent. */
  dimension?: '2d' | '3d';
  /** `GPUTextureUsage` bits beside binding and copying. */
  usage?: number;
  /** A texture of your own to fill, in place of all the above. */
  out?: GPUTexture;
}

/** A spatial stride: one number, or `[sh, sw]`. */
type Stride = Integer | Integers;

/** A GPU device with its allocator, pipelines and queued work. `init()` gives one. */
export class Gpu {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session) {
    this.#session = session;
  }

  /** The device that it runs on. */
  get device(): GPUDevice {
    return this.#session.device;
  }

  #words(source: unknown, name: string): Words {
    return admit(this.#session, source, name).words;
  }

  #make<T extends DType>(call: Make, out: unknown, ...parts: Part[]): Tensor<T> {
    return produce(this.#session, out, (target) => this.#session.make(call, [target, ...parts]));
  }

  #lazy<T extends DType>(call: Make, inputs: unknown[], ...parts: Part[]): Source<T> {
    const session = this.#session;
    return new Source({
      session,
      words: session.make(call, [[], ...parts]),
      owners: ownersOf(inputs.map((input) => admit(session, input, 'an input'))),
    });
  }

  /** A new tensor that views a copy of host data. By default it has the data's own dtype and shape. */
  from<Data extends HostData | Chunk, T extends DType = DTypeOf<Data>>(
    data: Data,
    settings?: { shape?: Integers; dtype?: T } & Strided & UsageOption,
  ): Tensor<T> {
    const session = this.#session;
    const {
      dtype: named,
      usage: bits,
      ...layout
    } = options(settings, 'from', ['shape', 'dtype', 'strides', 'offset', 'usage']);
    const [inner, placed] = unchunk(data, layout);
    const code = dtypeCode(named === undefined ? ownDType(inner) : named);
    const { bytes, dtype, shape: own } = hostData(inner, DTYPES[code] as DType, session.convert);
    const { shape = own ?? [remaining(bytes.length, dtype, placed.offset)] } = placed;
    const parts = [code, integers(shape, 'shape'), stridesPart(placed.strides), offsetPart(placed.offset), usage(bits)];
    return new Tensor(session.own(session.exchange(Exchange.From, parts, bytes) as Words));
  }

  /** A new tensor of zeros. */
  zeros<T extends DType = 'float32'>(shape: Integers, dtype = 'float32' as T, settings?: UsageOption): Tensor<T> {
    return this.#make(
      Make.Zeros,
      undefined,
      integers(shape, 'shape'),
      dtypeCode(dtype),
      usage(options(settings, 'zeros', ['usage']).usage),
    );
  }

  /** A new tensor to be written. It never shows an old tensor's data. */
  empty<T extends DType = 'float32'>(shape: Integers, dtype?: T, settings?: UsageOption): Tensor<T> {
    return this.zeros(shape, dtype, settings);
  }

  /** A view of your own buffer, which needs the usage `STORAGE` and is never destroyed. */
  wrap<T extends DType = 'float32'>(
    buffer: GPUBuffer,
    settings?: { shape?: Integers; dtype?: T } & Strided,
  ): Tensor<T> {
    const session = this.#session;
    const {
      dtype = 'float32',
      strides,
      offset = 0,
      ...rest
    } = options(settings, 'wrap', ['shape', 'dtype', 'strides', 'offset']);
    const { mapState, size } = ofClass<GPUBuffer>(buffer, 'buffer', 'GPUBuffer');
    if (mapState !== 'unmapped') refuse("the buffer's mapState", mapState, "'unmapped'");
    const code = dtypeCode(dtype);
    const { shape = [remaining(size, dtype as DType, offset)] } = rest;
    const words = session.exchange(
      Exchange.Wrap,
      [code, integers(shape, 'shape'), stridesPart(strides), integer(offset, 'offset')],
      buffer,
    );
    return new Tensor(session.own(words as Words, buffer));
  }

  /** One value at every index. */
  constant<T extends DType = 'float32'>(value: Scalar, settings?: { shape?: Integers; dtype?: T }): Source<T> {
    const { shape = [], dtype = 'float32' } = options(settings, 'constant', ['shape', 'dtype']);
    return this.#lazy(Make.Constant, [], scalar(value, 'value'), integers(shape, 'shape'), dtypeCode(dtype));
  }

  /** `start + i * step` in row-major order, wrapping in an integer dtype. */
  counting<T extends DType = 'float32'>(
    start: number | bigint,
    settings: { shape: Integers; dtype?: T; step?: number | bigint },
  ): Source<T> {
    const { shape, dtype = 'float32', step = 1 } = options(settings, 'counting', ['shape', 'dtype', 'step']);
    return this.#lazy(
      Make.Counting,
      [],
      scalar(start, 'start'),
      scalar(step, 'step'),
      integers(shape, 'shape'),
      dtypeCode(dtype),
    );
  }

  /** A WGSL expression over named sources, which are broadcast together. By default it has the first one's dtype. */
  transform<T extends DType = DType>(inputs: Record<string, Source>, expression: string, dtype?: T): Source<T> {
    const named = entries(inputs, 'inputs');
    const [sources, names] = [named.map(([name, source]) => this.#words(source, name)), named.map(([name]) => name)];
    const code = dtypeCode(dtype === undefined ? (Object.values(inputs)[0]?.dtype ?? 'float32') : dtype);
    return this.#lazy(Make.Transform, Object.values(inputs), sources, names, text(expression, 'expression'), code);
  }

  #join<T extends DType>(call: Make, sources: unknown, axis: unknown, settings: unknown): Tensor<T> {
    const parts = list(sources, 'sources').map((source) => this.#words(source, 'each of sources'));
    return this.#make(call, options(settings, 'the join', ['out']).out, parts, integer(axis, 'axis'));
  }

  /** The sources end to end along an axis. */
  concat<T extends DType>(sources: readonly Source<T>[], axis: Integer = 0, settings?: OutOption<T>): Tensor<T> {
    return this.#join(Make.Concat, sources, axis, settings);
  }

  /** The sources side by side along a new axis. */
  stack<T extends DType>(sources: readonly Source<T>[], axis: Integer = 0, settings?: OutOption<T>): Tensor<T> {
    return this.#join(Make.Stack, sources, axis, settings);
  }

  #swap<T extends DType>(call: Make, source: unknown, settings: unknown): Tensor<T> {
    const { stride = 1, out } = options(settings, 'the transpose', ['stride', 'out']);
    const pair = integers(isList(stride) ? stride : [stride, stride], 'stride');
    if (pair.length !== 2) refuse('stride', stride, 'a number or [sh, sw]');
    return this.#make(call, out, this.#words(source, 'source'), spread(...pair));
  }

  /** `small[c, n, y, x] = large[n, c, y * sh, x * sw]`, rounding the extents down. */
  nchwToCnhw<T extends DType>(large: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    return this.#swap(Make.NchwToCnhw, large, settings);
  }

  /** The inverse of `nchwToCnhw`. The gaps keep `out`'s values, or are zero. */
  cnhwToNchw<T extends DType>(small: Source<T>, settings?: { stride?: Stride } & OutOption<T>): Tensor<T> {
    return this.#swap(Make.CnhwToNchw, small, settings);
  }

  /** Transposes column-major `m`×`n` matrices from `a` to `b`, both dense and read flat. Padding keeps its value. */
  transposeBatched<T extends DType>(
    a: Tensor<T>,
    b: Tensor<T>,
    sizes: { m: Integer; n: Integer; lda?: Integer; ldb?: Integer; batch?: Integer },
  ): Tensor<T> {
    const { m, n, lda = m, ldb = n, batch = 1 } = options(sizes, 'transposeBatched', ['m', 'n', 'lda', 'ldb', 'batch']);
    const counts = Object.entries({ m, n, lda, ldb, batch }).map(([name, value]) => integer(value, name));
    this.#session.perform(Perform.TransposeBatched, this.#words(a, 'a'), this.#words(b, 'b'), ...counts);
    return b;
  }

  /** An image as a model's input, `[1, C, H, W]` or `[1, H, W, C]`. `mapping` takes its points back to the image. */
  fromImage<T extends DType = 'float32'>(
    image: ImageSource,
    settings?: ImageOptions<T>,
  ): Tensor<T> & { mapping: ImageMapping } {
    return fromImage(this.#session, image, settings);
  }

  /** A texture's texels as `[height, width, channels]`, with a depth before if it has one. */
  fromTexture<T extends DType = DType>(texture: GPUTexture, settings?: OutOption<T>): Tensor<T> {
    ofClass(texture, 'texture', 'GPUTexture');
    return produce(
      this.#session,
      options(settings, 'fromTexture', ['out']).out,
      (out) => this.#session.exchange(Exchange.FromTexture, [out], texture) as Words,
    );
  }

  /** A texture of `[height, width]`, with a depth before or channels after. A new one is yours to destroy. */
  toTexture(source: Source, settings?: TextureOptions): GPUTexture {
    const { out, ...made } = options(settings, 'toTexture', ['format', 'dimension', 'usage', 'out']);
    const words = this.#words(source, 'source');
    if (out !== undefined) {
      if (Object.values(made).some((value) => value !== undefined)) refuse('out', out, 'the only option');
      this.#session.exchange(Exchange.WriteTexture, [words], ofClass<GPUTexture>(out, 'out', 'GPUTexture'));
      return out as GPUTexture;
    }
    const { format, dimension = '2d' } = made;
    const parts = [
      words,
      optional(format, () => text(format, 'format')),
      choice(dimension, 'dimension', ['2d', '3d']),
      usage(made.usage),
    ];
    return this.#session.exchange(Exchange.ToTexture, parts) as GPUTexture;
  }

  /** Shows `[height, width]` with 1, 3 or 4 channels, as uint8 or as floats from 0 to 1. The canvas takes that size. */
  draw(source: Source, canvas: HTMLCanvasElement | OffscreenCanvas): void {
    draw(this.#session, source, canvas);
  }

  /** Wraps your own WGSL in a complete kernel. */
  kernel(spec: KernelSpec): Kernel {
    return new Kernel(this.#session, spec);
  }

  /** The dispatches that `dst.set(source)` would run. */
  explain<T extends DType>(dst: Tensor<T>, source: Source<T>): Step[] {
    const steps = this.#session.perform(Perform.Explain, this.#words(dst, 'dst'), this.#words(source, 'source')) as [
      string,
      string,
      Words,
    ][];
    return steps.map(([kernel, wgsl, grid]) => ({ kernel, wgsl, grid: [...grid.numbers] }));
  }

  /** Defers to the end of `work` the submissions that shared buffers would cause. */
  batch<T>(work: () => T): T {
    synchronous(work, 'batch');
    this.#session.perform(Perform.BeginBatch);
    try {
      return finished(work(), 'batch');
    } finally {
      this.#session.perform(Perform.EndBatch);
    }
  }

  /** Frees what `work` allocates, except what its result or that result's members refer to. */
  scope<T>(work: () => T): T {
    synchronous(work, 'scope');
    return scope(this.#session, work);
  }

  /** Submits what is queued. That also happens by the end of the current task. */
  flush(): void {
    this.#session.perform(Perform.Flush);
  }

  /** Waits for all work so far. It rejects with the first failure since the last such call. */
  async synchronize(): Promise<void> {
    await this.#session.download(Exchange.Synchronize, [], () => undefined);
  }

  /** The memory and pipelines in use. */
  memory(): MemoryUse {
    const [liveBytes = 0, cachedBytes = 0, pipelines = 0] = (this.#session.perform(Perform.Memory) as Words).numbers;
    return { liveBytes, cachedBytes, pipelines };
  }

  /** Frees everything that it made. A borrowed device and wrapped buffers live on. */
  dispose(): void {
    this.#session.perform(Perform.Dispose);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** The whole elements from an offset to the end. */
function remaining(bytes: number, dtype: DType, offset: unknown = 0): number {
  return Math.max(Math.floor(bytes / FACTS[dtype][0]) - integer(offset, 'offset'), 0);
}
