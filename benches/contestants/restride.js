// restride's tuned kernels through its public API, and hand-written WebGPU on the same device.

import { init } from 'restride';
import { bytesOf, inputsOf, spanOf } from '../cases/moves.js';
import { fill, storage, submit, vectorKernel } from '../page/raw.js';
import { options } from '../page/tasks.js';
import { formulaRunner } from './formula.js';

/** @import { Tensor } from 'restride' */
/** @import { Case, Input, Run } from '../types.js' */

export const gpu = await init({ kernels: options.kernels ?? 'tuned' });
const { device } = gpu;

/** @type {Tensor[]} The result's, and then one for each input. Every case of a group uses them. */
let buffers = [];

/** @param {Case[]} jobs */
export function reserve(jobs) {
  const needs = jobs.map((job) => {
    const [first = 0, ...others] = inputsOf(job).map(bytesOf);
    return [bytesOf('to' in job ? spanOf(job, job.to) : job), Math.max(first, job.bytes / 2), ...others];
  });
  buffers.forEach((buffer) => buffer.dispose());
  buffers = [0, 1, 2, 3].map((k) => {
    const most = Math.max(1, ...needs.map((bytes) => bytes[k] ?? 0));
    return gpu.empty([256 * Math.ceil(most / 256)], 'uint8');
  });
}

/** @type {(buffer: Tensor, layout: Input) => Tensor} */
const viewOf = (buffer, { dtype, shape }) => buffer.view(dtype).asStrided({ shape });

/** @type {(job: Case) => { once: () => void, output: Tensor }} */
function callOf(job) {
  const output = buffers['inPlace' in job && job.inPlace ? 1 : 0];
  if ('from' in job) {
    const src = buffers[1].view(job.dtype).asStrided({ shape: job.shape, ...job.from });
    const dst = output.view(job.dtype).asStrided({ shape: job.shape, ...job.to });
    return { output, once: () => dst.set(src) };
  }
  const inputs = job.inputs.map((input, k) => viewOf(buffers[k + 1], input));
  const [run, out] = [formulaRunner(gpu, job, inputs), viewOf(output, job)];
  return { output, once: () => run(out) };
}

/**
 * A case that fails here fails again when it is timed, and is reported then.
 * @param {Case[]} jobs
 */
export const compileAhead = (jobs) =>
  Promise.allSettled(
    jobs.map(async (job) => {
      const program = gpu.record(callOf(job).once);
      await program.compile().finally(() => program.dispose());
    }),
  );

/** @type {(job: Case) => Run} */
export function restride(job) {
  const { once, output } = callOf(job);
  const reset = () => inputsOf(job).forEach((input, k) => fill(device, buffers[k + 1].buffer, input, k));
  submit(device, (encoder) => encoder.clearBuffer(buffers[0].buffer));
  reset();
  return { device, once, result: () => output.buffer, reset: output === buffers[0] ? undefined : reset };
}

/**
 * The plain copy that reads and writes as many bytes in all, or another expression of each vector.
 * @type {(job: Pick<Case, 'bytes'>, expression?: string) => Run}
 */
export function plainCopy({ bytes }, expression) {
  const dst = storage(device, bytes / 2);
  const once = vectorKernel(device, buffers[1].buffer, dst, expression);
  return { device, once, result: () => dst, done: () => dst.destroy() };
}

/** @type {(() => void) | undefined} */
let heat;

export function heater() {
  const buffer = () => storage(device, 2 ** 28 * options.scale);
  return { device, once: (heat ??= vectorKernel(device, buffer(), buffer())) };
}
