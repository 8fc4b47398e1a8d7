/**
 * The most bytes that the buffers and textures made during `work` hold at once. Textures are taken to be RGBA bytes.
 * @param {GPUDevice} device @param {() => Promise<unknown>} work
 */
export async function peakBytes(device, work) {
  let [held, peak] = [0, 0];
  /** @type {<T extends GPUBuffer | GPUTexture>(made: T, bytes: number) => T} */
  function counted(made, bytes) {
    peak = Math.max(peak, (held += bytes));
    const destroy = made.destroy.bind(made);
    made.destroy = () => ((held -= bytes), (bytes = 0), void destroy());
    return made;
  }
  const { createBuffer, createTexture } = GPUDevice.prototype;
  device.createBuffer = (descriptor) => counted(createBuffer.call(device, descriptor), descriptor.size);
  device.createTexture = (descriptor) => {
    const texture = createTexture.call(device, descriptor);
    return counted(texture, 4 * texture.width * texture.height * texture.depthOrArrayLayers);
  };
  try {
    await work();
  } finally {
    for (const method of ['createBuffer', 'createTexture']) Reflect.deleteProperty(device, method);
  }
  return peak;
}
