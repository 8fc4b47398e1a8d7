// Each page of the manual runs from top to bottom, and its `// →` comments are assertions.

export const readme = () => import('../../README.md');
export const api = () => import('../../docs/api.md');
export const iterators = () => import('../../docs/iterators.md');
export const kernels = () => import('../../docs/kernels.md');
export const guarantees = () => import('../../docs/guarantees.md');
