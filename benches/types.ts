// What the benchmark's cases and contestants say to each other.

import type * as jax from '@jax-js/jax';
import type * as tf from '@tensorflow/tfjs-core';
import type { DType, Gpu, init, Source, Tensor } from 'restride';
import type { Graph } from './onnx-model.js';
import type { Oracle } from './oracle/oracle.js';

/** What the driver's command line tells a page. */
export interface Options {
  withPeers: boolean;
  /** A pattern for the names of the cases to run. */
  only?: string;
  kernels?: NonNullable<Parameters<typeof init>[0]>['kernels'];
  seed?: number;
  /** Shrinks the cases that can shrink, to try them on a software adapter. */
  scale: number;
  contestant?: string;
}

/** A dense tensor of noise. */
export interface Input {
  dtype: DType;
  shape: number[];
  /** What the peers start from, since none has bytes on the GPU. */
  peerDType?: DType;
  /** In place of noise, for int32 indices. */
  values?: (index: number) => number;
}

export interface Side {
  strides: number[];
  offset: number;
}

interface Common {
  name: string;
  /** Of the result. */
  dtype: DType;
  shape: number[];
  /** Read plus written. */
  bytes: number;
}

export interface Move extends Common {
  from: Side;
  to: Side;
  /** Set if it is a dense permutation, which is all that the peers can do. */
  peers?: { shape: number[]; axes: number[] };
}

/** How each peer computes the result from the inputs. */
export interface PeerForms {
  tfjs?: (library: typeof tf, ...inputs: tf.Tensor[]) => tf.Tensor;
  jax?: (library: typeof jax.numpy, ...inputs: jax.Array[]) => jax.Array;
  /** jax-js should compile it as one function. */
  fuses?: boolean;
  onnx?: Graph & { dtype?: DType };
  /** The WGSL for four results from the `vec4u` named `a`. */
  byHand?: string;
}

/** A user's kernel with the output `o`, and the same in JavaScript. */
export interface Elementwise {
  dtype: DType;
  body: string;
  value: (...inputs: number[]) => number;
}

/** A case gives its dtypes as data, and this type fits beside any. */
type AnyTensor = Tensor<never>;

/** What a formula works on: restride's objects when it is timed, and the oracle's when it is checked. */
export interface Scope {
  a: AnyTensor;
  b: AnyTensor;
  c: AnyTensor;
  gpu: Gpu;
  /** Each call wants its own dtype here. */
  out: never;
  kernel: (kernel: Elementwise, inputs: Record<string, Source>) => Source;
}

/** Gives a source to store in `out`, or `out` once it is filled. */
export type Formula = (scope: Scope) => Source;

export interface Computation extends Common, PeerForms {
  inputs: Input[];
  formula: Formula;
  oracle: (inputs: Input[]) => Oracle;
  /** The result goes to the start of the first input's buffer. */
  inPlace?: boolean;
  /** The formula has no `out`, and makes its result. */
  allocates?: boolean;
  /** It runs inside `gpu.batch`. */
  isBatched?: boolean;
  /** The size of a usual result. A smaller one may be as far off as one of this size. */
  typical?: number;
  /** In place of the oracle's. */
  tolerance?: number;
  /** How many windows to check and their length, where an element is dear to work out. */
  windows?: [count: number, length: number];
}

export type Case = Move | Computation;

/** A case that a contestant is ready to run. */
export interface Run {
  device: GPUDevice;
  /** Runs it once, and submits. */
  once: () => unknown;
  /** Called once, after the last run. */
  result: () => GPUBuffer;
  /** Where the contestant's dtypes differ from the case's. */
  inputs?: Input[];
  resultDType?: DType;
  /** Restores an input that it overwrites. */
  reset?: () => void;
  done?: () => unknown;
}

/** In microseconds. */
export interface Timing {
  gpu?: number;
  wall: number;
  /** The pipelines that a first call made. */
  pipelines?: number;
  /** The most GPU memory that it held at once. */
  peakBytes?: number;
}

/** A contestant that is ready for a first call. */
export interface Trial {
  device: GPUDevice;
  /** Makes the call, and submits. */
  once: () => unknown;
  /** Throws if the result is wrong. */
  check: () => Promise<void>;
}

/** How a repeated operation reached its tuned kernels. Times are in microseconds. */
export interface Tuning {
  /** The call that asked for them, counted from 1. */
  askedAt: number;
  /** The longest round trip of a call, from that one until the tuned kernels have run. */
  longestWait: number;
  compiles: { family: string; wall: number }[];
}

export interface Row {
  name: string;
  /** restride's kernels. */
  kernels?: string;
  /** By contestant. One that cannot run the case is left out. */
  times: Record<string, Timing>;
  failures?: Record<string, string>;
  tuning?: Tuning;
}

export interface Task {
  name: string;
  /** Whose failure it is if this throws or hangs. */
  contestant?: string;
  run: () => Promise<Row | Row[]>;
}

export interface Results {
  adapter: string;
  browser: string;
  options: Options;
  groups: Record<string, Row[]>;
}

/** Makes its small calls, waits for the GPU, and gives the way to read the result. */
export type Turn = () => Promise<() => Promise<ArrayLike<unknown>>>;
