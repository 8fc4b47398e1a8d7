// restride as an app calls it: the input comes from the host, and each call makes its result.

import { product, widthOf } from '../cases/moves.js';
import { hostNoise } from '../page/raw.js';

/** @import { Gpu, Tensor } from 'restride' */
/** @import { Case, Run } from '../types.js' */

/** @type {(gpu: Gpu, job: Case) => Run} */
export function allocating(gpu, job) {
  const input = 'from' in job ? job.peers && { ...job.peers, dtype: job.dtype } : job.input;
  if (!input) throw new Error(`${job.name} has no dense input`);
  const { dtype, shape } = input;
  const bytes = product(shape) * widthOf(dtype);
  const x = gpu.from(hostNoise(bytes).slice(0, bytes), { dtype, shape });
  gpu.flush();
  /** @type {Tensor | undefined} */
  let y;
  return {
    device: gpu.device,
    once() {
      y?.dispose();
      if ('from' in job) y = x.permute(job.peers?.axes ?? []).copy();
      else job.restride(gpu, x, (y = gpu.empty(job.shape, job.dtype)));
      gpu.flush();
    },
    result: () => /** @type {Tensor} */ (y).buffer,
    done: () => [x, y].forEach((tensor) => tensor?.dispose()),
  };
}
