// The browser's half of src/gpu/adopt.rs.

/** Hides a property behind another value, until the returned function is called. */
function shadow(target: object, key: string, value: unknown): () => void {
  const own = Object.getOwnPropertyDescriptor(target, key);
  Object.defineProperty(target, key, { value, configurable: true });
  return () => (own ? Object.defineProperty(target, key, own) : Reflect.deleteProperty(target, key));
}

export function offerDevice(device: GPUDevice): () => void {
  const adapter = { limits: device.limits, requestDevice: () => Promise.resolve(device) };
  return shadow(navigator, 'gpu', { requestAdapter: () => Promise.resolve(adapter) });
}

export function offerBuffer(device: GPUDevice, buffer: GPUBuffer): () => void {
  return shadow(device, 'createBuffer', () => buffer);
}
