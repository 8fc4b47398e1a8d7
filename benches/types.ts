// What the benchmark's cases and contestants say to each other.

import type * as jax from '@jax-js/jax';
import type * as tf from '@tensorflow/tfjs-core';
import type { DType, Gpu, Tensor } from 'restride';
import type { Graph } from './onnx-model.js';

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

/** How each peer computes the result from the input `x`. */
export interface PeerForms {
  input?: { dtype: DType; peerDType?: DType; shape: number[] };
  tfjs?: (library: typeof tf, x: tf.Tensor) => tf.Tensor;
  jax?: (library: typeof jax.numpy, x: jax.Array) => jax.Array;
  /** jax-js should compile it as one function. */
  fuses?: boolean;
  onnx?: Graph & { dtype?: DType };
  /** The WGSL for four results from the `vec4u` named `a`. */
  byHand?: string;
}

export interface Computation extends Common, PeerForms {
  expected: (index: number, input: (index: number) => number) => number;
  restride: (gpu: Gpu, x: Tensor, out: Tensor) => unknown;
}

export type Case = Move | Computation;

/** A case that a contestant is ready to run. */
export interface Run {
  device: GPUDevice;
  /** Runs it once, and submits. */
  once: () => unknown;
  result: () => GPUBuffer;
  /** Where the contestant's dtypes differ from the case's. */
  inputDType?: DType;
  resultDType?: DType;
  done?: () => unknown;
}

/** In microseconds. */
export interface Timing {
  gpu?: number;
  wall: number;
  /** The pipelines that a first call made. */
  pipelines?: number;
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

export interface Results {
  adapter: string;
  browser: string;
  groups: Record<string, Row[]>;
}

/** Makes its small calls, waits for the GPU, and gives the way to read the result. */
export type Turn = () => Promise<() => Promise<ArrayLike<unknown>>>;
