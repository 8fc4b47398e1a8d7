// Each page of the manual runs from top to bottom, and the results in its comments are assertions.
// The pages whose code is functions to copy have suites of their own: interop.js and recipes.js.

export const readme = () => import('../../README.md');
export const setup = () => import('../../docs/setup.md');
export const tensors = () => import('../../docs/tensors.md');
export const views = () => import('../../docs/views.md');
export const joining = () => import('../../docs/joining.md');
export const maths = () => import('../../docs/maths.md');
export const reductions = () => import('../../docs/reductions.md');
export const indexing = () => import('../../docs/indexing.md');
export const images = () => import('../../docs/images.md');
export const memory = () => import('../../docs/memory.md');
export const programs = () => import('../../docs/programs.md');
export const kernels = () => import('../../docs/kernels.md');
export const errors = () => import('../../docs/errors.md');
export const iterators = () => import('../../docs/iterators.md');

export function tutorial() {
  // Headless Firefox on a software adapter crashes when it shows a WebGPU canvas.
  document.body.hidden = true;
  return import('../../docs/tutorial.md');
}
