// restride's tuned kernels through its public API, and hand-written WebGPU on the same device.

import { init } from 'restride';
import { bytesOf, inputsOf, spanOf } from '../cases/moves.js';
import { fill, storage, submit, vectorKernel } from '../page/raw.js';
import { options } from '../page/tasks.js';
import { formulaRunner } from './formula.js';

/** @import { Gpu, Tensor } from 'restride' */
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

/** @type {(context: Gpu, job: Case, buffers: Tensor[]) => { out: Tensor, call: () => Tensor }} */
function callOf(context, job, [output, ...inputs]) {
  const { dtype, shape } = job;
  if ('from' in job) {
    const src = inputs[0].view(dtype).asStrided({ shape, ...job.from });
    const out = output.view(dtype).asStrided({ shape, ...job.to });
    return { out, call: () => (out.set(src), out) };
  }
  const run = formulaRunner(
    context,
    job,
    job.inputs.map((input, k) => viewOf(inputs[k], input)),
  );
  const out = viewOf(job.inPlace ? inputs[0] : output, job);
  return { out, call: () => run(out) };
}

/** @type {Gpu | undefined} */
let compiler;

/**
 * Under 'tuned', kernels compile one by one. A context with the default settings compiles them side by side, and the
 * browser then has them ready. A case that fails here fails again when it is timed, and is reported then.
 * @param {Case[]} jobs
 */
export async function compileAhead(jobs) {
  if (options.kernels) return;
  const context = (compiler ??= await init({ device, cacheBytes: 0 }));
  const borrowed = buffers.map(({ buffer, shape }) => context.wrap(buffer, { dtype: 'uint8', shape }));
  await Promise.allSettled(
    jobs.map(async (job) => {
      const program = context.record(callOf(context, job, borrowed).call);
      await program.compile().finally(() => program.dispose());
    }),
  );
  borrowed.forEach((tensor) => tensor.dispose());
}

/** @type {(job: Case) => Run} */
export function restride(job) {
  const { out, call } = callOf(gpu, job, buffers);
  const reset = () => inputsOf(job).forEach((input, k) => fill(device, buffers[k + 1].buffer, input, k));
  submit(device, (encoder) => encoder.clearBuffer(buffers[0].buffer));
  reset();
  let last = out;
  const done = () => last === out || last.dispose();
  return {
    device,
    once() {
      done();
      last = 'isBatched' in job && job.isBatched ? gpu.batch(call) : call();
      gpu.flush();
    },
    result: () => last.buffer,
    reset: 'inPlace' in job && job.inPlace ? reset : undefined,
    done,
  };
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

/** Enough arithmetic that its time follows the cores' clock as well as the memory's. */
const HEATING = Array.from({ length: 60 }).reduce((inner) => `reverseBits(${inner}) + a`, 'a');

export function heater() {
  const buffer = () => storage(device, 2 ** 28 * options.scale);
  return { device, once: (heat ??= vectorKernel(device, buffer(), buffer(), HEATING)) };
}
