// A copy for each family of kernels. Each writes 256 KiB or more, below which every copy is general.

import { checkCopy } from '../measure.js';

/** @import { DType, Gpu } from 'restride' */

/** @type {{ family: string, dtype: DType, shape: number[], slice?: string, axes: number[] }[]} */
export const FAMILIES = [
  { family: 'general', dtype: 'uint8', shape: [67, 63, 71], slice: '::-1', axes: [2, 0, 1] },
  { family: 'general', dtype: 'float64', shape: [211, 173], axes: [1, 0] },
  { family: 'runs', dtype: 'float16', shape: [48, 48, 64], axes: [1, 0, 2] },
  { family: 'blocks', dtype: 'float32', shape: [256, 320], axes: [1, 0] },
  { family: 'blocks', dtype: 'uint8', shape: [512, 640], axes: [1, 0] },
  { family: 'short-axis', dtype: 'uint8', shape: [320, 320, 3], axes: [2, 0, 1] },
  { family: 'staged', dtype: 'float32', shape: [3, 160, 160], axes: [1, 2, 0] },
  { family: 'tiles', dtype: 'float16', shape: [401, 367], axes: [1, 0] },
  { family: 'boxes', dtype: 'uint8', shape: [301, 311, 3], axes: [1, 0, 2] },
  { family: 'gather-runs', dtype: 'uint8', shape: [19, 17, 1001], axes: [1, 0, 2] },
  { family: 'gather-elements', dtype: 'int16', shape: [211, 223, 3], slice: '::-1', axes: [1, 0, 2] },
  { family: 'elements', dtype: 'float32', shape: [263, 271], axes: [1, 0] },
];

/** @param {Gpu} gpu @param {(typeof FAMILIES)[number]} copy */
export async function checkFamily(gpu, { family, dtype, shape, slice = ':', axes }) {
  const src = gpu.empty(shape, dtype).slice(slice).permute(axes);
  const dst = gpu.empty(src.shape, dtype);
  await checkCopy(gpu, dst, src);
  const kernels = gpu.explain(dst, src).map((step) => step.kernel);
  return kernels.includes(family) ? undefined : `this device ran ${kernels.join(' and ')} instead`;
}
