// Kernels in the user's own WGSL.

import { admit, sources } from './calls.js';
import {
  atMost,
  classOf,
  dtypeName,
  entries,
  fail,
  flag,
  gpuObject,
  integers,
  isList,
  optional,
  options,
  refuse,
  scalar,
  text,
} from './check.js';
import type { DType } from './dtypes.js';
import type { KernelHandle } from './generated/main.js';
import { Inside, nameClass } from './handle.js';
import { unlessPanicked } from './panic.js';
import type { Session } from './session.js';
import type { Source } from './source.js';
import type { Integer, Integers, Scalar } from './types.js';

/** A tensor argument: a dtype, or a dtype and more. */
export type Declaration =
  | DType
  | {
      dtype: DType;
      /** Fixes the rank and the extents, row-major. An extent of -1 is dynamic. */
      shape?: Integers;
      /** The format of `img2d`. The default is one channel of the dtype. */
      texture?: GPUTextureFormat;
      /** Makes an output's `ptr` an array of `atomic<u32>`. */
      atomic?: boolean;
    };

export interface KernelSpec<
  Input extends string = string,
  Output extends string = string,
  Param extends string = string,
> {
  inputs?: Record<Input, Declaration>;
  outputs: Record<Output, Declaration>;
  /** Scalars, which the WGSL names directly. */
  params?: Record<Param, 'int32' | 'uint32' | 'float32'>;
  /** Module-level WGSL: functions, constants and workgroup memory. */
  header?: string;
  /** The statements for one element, or with a `workgroupSize` for one thread. */
  body: string;
  /** Selects the general form. */
  workgroupSize?: Integer | Integers;
  /** Makes static dimensions WGSL constants. */
  dimensionsByValue?: boolean;
}

/** What a run takes: a value for each name that was declared. */
export type KernelValues<Tensors extends string = string, Params extends string = string> = {
  [Name in Tensors | Params]:
    (Name extends Tensors ? Source | GPUTexture : never) | (Name extends Params ? number : never);
};

/** The general form's grid, along up to three axes: whole workgroups, or at least this many threads. */
export type Grid = { workgroups: Integer | Integers } | { threads: Integer | Integers };

/** The pieces of an argument that reach the shader, in the order of first use. */
export interface Recorded {
  components: string[];
  storages: { name: string; kind: 'buffer' | 'read-texture' | 'write-texture' }[];
}

/** @internal */
export interface CheckedDeclaration {
  name: string;
  dtype: DType;
  shape?: Float64Array;
  texture?: string;
  atomic: boolean;
}

/** @internal */
export interface CheckedArgument {
  name: string;
  source?: Uint8Array;
  texture?: GPUTexture;
  scalar?: Scalar;
}

const kernels = new Inside<{ session: Session; handle: KernelHandle }>('a kernel');

function upToThree(value: unknown, name: string): Float64Array {
  const counts = integers(isList(value) ? value : [value], name);
  return counts.length >= 1 && counts.length <= 3 ? counts : refuse(name, value, 'one to three counts');
}

function declaration(name: string, declared: unknown): CheckedDeclaration {
  const {
    dtype,
    shape,
    texture,
    atomic = false,
  } = typeof declared === 'string'
    ? { dtype: declared }
    : options(declared, name, ['dtype', 'shape', 'texture', 'atomic']);
  return {
    name,
    dtype: dtypeName(dtype, `${name}'s dtype`),
    shape: optional(integers, shape, 'shape'),
    texture: optional(text, texture, 'texture'),
    atomic: flag(atomic, 'atomic'),
  };
}

function argument(session: Session, name: string, value: unknown): CheckedArgument {
  if (sources.find(value)) return { name, source: admit(session, value, name).packed };
  if (classOf(value) === 'GPUTexture') return { name, texture: gpuObject(value, name, 'GPUTexture') };
  if (Object(value) === value && !isList(value)) refuse(name, value, 'a source, a GPUTexture or a number');
  return { name, scalar: scalar(value, `${name}, if not a source or a texture,`) };
}

/** A user's WGSL with its plumbing written. It runs on any shapes that its declarations allow. */
export class Kernel<Values extends KernelValues = KernelValues> {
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
    const handle = session.engine.kernel(
      entries(inputs, 'inputs').map((named) => declaration(...named)),
      entries(outputs, 'outputs').map((named) => declaration(...named)),
      entries(params, 'params').map(([name, dtype]) => declaration(name, { dtype })),
      text(header, 'header'),
      text(body, 'body'),
      optional(upToThree, workgroupSize, 'workgroupSize'),
      flag(dimensionsByValue, 'dimensionsByValue'),
    );
    kernels.attach(this, { session, handle });
  }

  static {
    nameClass(this, 'Kernel');
  }

  /** The complete shader, as it runs on small tensors. */
  get wgsl(): string {
    return kernels.of(this).handle.wgsl();
  }

  /** What the kernel asked of each argument. */
  get arguments(): Record<string, Recorded> {
    type Storage = Recorded['storages'][number];
    const recorded = kernels.of(this).handle.recorded() as [string, string[], [string, Storage['kind']][]][];
    return Object.fromEntries(
      recorded.map(([argument, components, storages]) => [
        argument,
        { components, storages: storages.map(([name, kind]) => ({ name, kind })) },
      ]),
    );
  }

  /** Compiles it ahead of its first run. A mistake in the WGSL rejects, with its line and column. */
  async compile(): Promise<void> {
    atMost(arguments.length, 0, 'compile');
    const { session, handle } = kernels.of(this);
    await unlessPanicked(session.engine.compileKernel(handle));
  }

  /** Queues one run. The general form needs a grid, and the elementwise form takes none. */
  run(values: Values, grid?: Grid): void {
    atMost(arguments.length, 2, 'run');
    const { session, handle } = kernels.of(this);
    const { workgroups, threads } = options(grid, 'the grid', ['workgroups', 'threads']);
    if (workgroups !== undefined && threads !== undefined) fail('the grid takes workgroups or threads, not both');
    session.engine.runKernel(
      handle,
      entries(values, 'the arguments').map(([name, value]) => argument(session, name, value)),
      optional(upToThree, workgroups, 'the grid'),
      optional(upToThree, threads, 'the grid'),
    );
  }
}
