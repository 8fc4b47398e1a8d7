// restride's tuned kernels through its public API, and hand-written WebGPU on the same device.

import { init } from 'restride';
import { fillWithNoise, storage, submit, vectorKernel } from '../page/raw.js';

/** @import { Case, Run } from '../types.js' */

/** Holds the widest view of any case. */
const BUFFER_BYTES = 640 * 2 ** 20;

export const gpu = await init({ kernels: 'tuned' });
const { device } = gpu;

/** @type {import('restride').Tensor[] | undefined} */
let buffers;

function inputAndOutput() {
  if (!buffers) {
    buffers = [gpu.empty([BUFFER_BYTES], 'uint8'), gpu.empty([BUFFER_BYTES], 'uint8')];
    fillWithNoise(device, buffers[0].buffer);
  }
  return buffers;
}

/** @type {(job: Case) => Run & { kernels?: string }} */
export function restride(job) {
  const [input, output] = inputAndOutput();
  const { dtype, shape } = job;
  submit(device, (encoder) => encoder.clearBuffer(output.buffer));
  const run = { device, result: () => output.buffer };
  if ('from' in job) {
    const [src, dst] = [
      input.view(dtype).asStrided({ shape, ...job.from }),
      output.view(dtype).asStrided({ shape, ...job.to }),
    ];
    return {
      ...run,
      once: () => dst.set(src),
      kernels: [...new Set(gpu.explain(dst, src).map((step) => step.kernel))].join(),
    };
  }
  const x = input.view(job.input?.dtype ?? 'uint8').asStrided({ shape: job.input?.shape ?? [] });
  const out = output.view(dtype).asStrided({ shape });
  return { ...run, once: () => job.restride(gpu, x, out) };
}

/**
 * The plain copy that reads and writes as many bytes in all, or another expression of each vector.
 * @type {(job: Pick<Case, 'bytes'>, expression?: string) => Run}
 */
export function plainCopy({ bytes }, expression) {
  const dst = storage(device, bytes / 2);
  return {
    device,
    once: vectorKernel(device, inputAndOutput()[0].buffer, dst, expression),
    result: () => dst,
    done: () => dst.destroy(),
  };
}
