// What the browser says of its GPU.

/** @type {(device: GPUDevice) => string} */
const modelOf = ({ adapterInfo: { vendor, architecture, description } }) =>
  description || `${vendor} ${architecture}`.trim() || 'an unnamed adapter';

/** @type {(device: GPUDevice) => boolean} */
export const isSoftware = (device) =>
  device.adapterInfo.isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(modelOf(device));

/** @type {(device: GPUDevice) => string} */
export const nameOf = (device) =>
  modelOf(device) + (isSoftware(device) ? ', a software adapter, whose times say nothing about a GPU' : '');
