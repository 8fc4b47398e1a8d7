// Notes every compute pipeline that the page makes, whichever library makes it.

/** @type {{ label: string, wall?: number }[]} A background compile gets its microseconds when it ends. */
export const compiles = [];

const { createComputePipeline, createComputePipelineAsync } = GPUDevice.prototype;

GPUDevice.prototype.createComputePipeline = function (/** @type {GPUComputePipelineDescriptor} */ descriptor) {
  compiles.push({ label: descriptor.label ?? '', wall: 0 });
  return createComputePipeline.call(this, descriptor);
};

GPUDevice.prototype.createComputePipelineAsync = function (/** @type {GPUComputePipelineDescriptor} */ descriptor) {
  /** @type {(typeof compiles)[number]} */
  const compile = { label: descriptor.label ?? '' };
  compiles.push(compile);
  const start = performance.now();
  return createComputePipelineAsync
    .call(this, descriptor)
    .finally(() => (compile.wall = 1000 * (performance.now() - start)));
};
