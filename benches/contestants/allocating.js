// restride as an app calls it: the input comes from the host, and each call makes its result.

import { product, widthOf } from '../cases/moves.js';
import { hostNoise } from '../page/raw.js';

/** @import { Gpu, Tensor } from 'restride' */
/** @import { Case, Move, Run } from '../types.js' */

/** @type {(gpu: Gpu, x: Tensor, move: Move) => Tensor} */
function moved(gpu, x, { peers, dtype, shape, from, to }) {
  if (peers) return x.permute(peers.axes).copy();
  const last = shape.reduce((sum, extent, k) => sum + (extent - 1) * to.strides[k], to.offset);
  const y = gpu.zeros([last + 1], dtype);
  y.asStrided({ shape, ...to }).set(x.asStrided({ shape, ...from }));
  return y;
}

/**
 * A move's source must be dense, in some order.
 * @type {(gpu: Gpu, job: Case) => Run}
 */
export function allocating(gpu, job) {
  const { dtype, shape } = 'from' in job ? { ...job, ...job.peers } : (job.input ?? job);
  const bytes = product(shape) * widthOf(dtype);
  const x = gpu.from(hostNoise(bytes).slice(0, bytes), { dtype, shape });
  gpu.flush();
  /** @type {Tensor | undefined} */
  let y;
  return {
    device: gpu.device,
    once() {
      y?.dispose();
      if ('from' in job) y = moved(gpu, x, job);
      else job.restride(gpu, x, (y = gpu.empty(job.shape, job.dtype)));
      gpu.flush();
    },
    result: () => /** @type {Tensor} */ (y).buffer,
    done: () => [x, y].forEach((tensor) => tensor?.dispose()),
  };
}
