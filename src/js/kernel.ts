// Kernels in the user's own WGSL.

import { classOf, dtypeCode, entries, flag, integers, isList, options, refuse, text } from './check.js';
import type { DType } from './dtypes.js';
import { KernelHandle } from './generated/main.js';
import type { Session } from './session.js';
import { admit, stateOf, type Source } from './source.js';
import type { Integer, Integers } from './types.js';
import { encode, optional, scalar, spread, type Part } from './wire.js';

/** A tensor argument: a dtype, or a dtype and more. */
export type Declaration =
  | DType
  | {
      dtype: DType;
      /** Fixes the rank and the extents, row-major. An extent of -1 is dynamic. */
      shape?: Integers;
      /** The format of `img2d`. The default is one channel of the dtype. */
      texture?: GPUTextureFormat;
    };

export interface KernelSpec {
  inputs?: Record<string, Declaration>;
  outputs: Record<string, Declaration>;
  /** Scalars, which the WGSL names directly. */
  params?: Record<string, 'int32' | 'uint32' | 'float32'>;
  /** Module-level WGSL: functions, constants and workgroup memory. */
  header?: string;
  /** The statements for one element, or with a `workgroupSize` for one thread. */
  body: string;
  /** Selects the general form. */
  workgroupSize?: Integer | Integers;
  /** Makes static dimensions WGSL constants. */
  dimensionsByValue?: boolean;
}

/** The general form's grid, along up to three axes: whole workgroups, or at least this many threads. */
export type Grid = { workgroups: Integer | Integers } | { threads: Integer | Integers };

/** The pieces of an argument that reach the shader, in the order of first use. */
export interface Recorded {
  components: string[];
  storages: { name: string; kind: 'buffer' | 'read-texture' | 'write-texture' }[];
}

function threeAxes(value: unknown, name: string): Part {
  const [x, y = 1, z = 1, more] = integers(isList(value) ? value : [value], name);
  return x !== undefined && more === undefined ? spread(x, y, z) : refuse(name, value, 'one to three counts');
}

function declarations(value: unknown, what: string): Part {
  return entries(value, what).map(([name, declared]) => {
    const { dtype, shape, texture } =
      typeof declared === 'string' ? { dtype: declared } : options(declared, name, ['dtype', 'shape', 'texture']);
    return spread(
      name,
      dtypeCode(dtype, `${name}'s dtype`),
      optional(shape, () => integers(shape, 'shape')),
      optional(texture, () => text(texture, 'texture')),
    );
  });
}

/** A user's WGSL with its plumbing written. It compiles once, and runs on any shapes that its declarations allow. */
export class Kernel {
  readonly #session: Session;
  readonly #handle: KernelHandle;

  /** @internal */
  constructor(session: Session, spec: KernelSpec) {
    const given = options(spec, 'kernel', [
      'inputs',
      'outputs',
      'params',
      'header',
      'body',
      'workgroupSize',
      'dimensionsByValue',
    ]);
    const { inputs = {}, outputs, params = {}, header = '', body, workgroupSize, dimensionsByValue = false } = given;
    const parts = [
      spread(text(header, 'header'), text(body, 'body'), flag(dimensionsByValue, 'dimensionsByValue')),
      optional(workgroupSize, () => threeAxes(workgroupSize, 'workgroupSize')),
      declarations(inputs, 'inputs'),
      declarations(outputs, 'outputs'),
      entries(params, 'params').map(([name, dtype]) => spread(name, dtypeCode(dtype, `${name}'s dtype`))),
    ];
    this.#session = session;
    this.#handle = new KernelHandle(session.engine, encode(parts));
  }

  /** The complete shader, as it runs on tensors. */
  get wgsl(): string {
    return this.#handle.wgsl();
  }

  /** What the kernel asked of each argument. */
  get arguments(): Record<string, Recorded> {
    return JSON.parse(this.#handle.recorded()) as Record<string, Recorded>;
  }

  /** Compiles it ahead of its first run. A mistake in the WGSL rejects, with its line and column. */
  async compile(): Promise<void> {
    await this.#handle.compile();
  }

  /** Queues one run. The general form needs a grid, and the elementwise form takes none. */
  run(values: Record<string, Source | GPUTexture | number>, grid?: Grid): void {
    const { workgroups, threads } = options(grid, 'the grid', ['workgroups', 'threads']);
    if (workgroups !== undefined && threads !== undefined) refuse('the grid', grid, 'workgroups or threads alone');
    const counts = threads === undefined ? workgroups : threads;
    const textures: unknown[] = [];
    const named = entries(values, 'the arguments').map(([name, value]) => {
      if (stateOf(value)) return spread(name, 0, admit(this.#session, value, name).words);
      return classOf(value) === 'GPUTexture'
        ? spread(name, 1, textures.push(value) - 1)
        : spread(name, 2, scalar(value, `${name}, if not a source or a texture,`));
    });
    this.#handle.run(
      encode([optional(counts, () => spread(threads !== undefined, threeAxes(counts, 'the grid'))), named]),
      textures,
    );
  }
}
