// restride as an app calls it: the input comes from the host, and each call makes its result.

import { bytesOf, inputsOf, spanOf } from '../cases/moves.js';
import { hostNoise, noiseKey } from '../noise.js';
import { formulaRunner } from './formula.js';

/** @import { Gpu, Tensor } from 'restride' */
/** @import { Case, Move, Run } from '../types.js' */

/** @type {(gpu: Gpu, x: Tensor, move: Move) => Tensor} */
function moved(gpu, x, move) {
  const { peers, dtype, shape, from, to } = move;
  if (peers) return x.permute(peers.axes).copy();
  const y = gpu.zeros(spanOf(move, to).shape, dtype);
  y.asStrided({ shape, ...to }).set(x.asStrided({ shape, ...from }));
  return y;
}

/** @type {(gpu: Gpu, job: Case) => Run} */
export function allocating(gpu, job) {
  const inputs = inputsOf(job).map((input, place) =>
    gpu.from(new DataView(hostNoise(bytesOf(input), noiseKey(input.dtype, place)), 0, bytesOf(input)), {
      dtype: input.dtype,
      shape: input.shape,
    }),
  );
  const compute = 'from' in job ? undefined : formulaRunner(gpu, job, inputs);
  gpu.flush();
  /** @type {Tensor | undefined} */
  let y;
  return {
    device: gpu.device,
    once() {
      y?.dispose();
      y = gpu.scope(() => ('from' in job ? moved(gpu, inputs[0], job) : compute?.(gpu.empty(job.shape, job.dtype))));
      gpu.flush();
    },
    result: () => /** @type {Tensor} */ (y).buffer,
    done: () => [...inputs, y].forEach((tensor) => tensor?.dispose()),
  };
}
