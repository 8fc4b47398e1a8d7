// Textures as images, their regions and mip levels, and the formats that need a feature.

import { bytesOf, picture, tensorOf } from './fixtures/pictures.js';
import { each, equal, init, iota, open, throws } from './support.js';

const { COPY_SRC, COPY_DST, TEXTURE_BINDING } = GPUTextureUsage;
const textureOf = (gpu, size, format, settings) =>
  gpu.device.createTexture({ size, format, usage: COPY_SRC | COPY_DST | TEXTURE_BINDING, ...settings });

export async function aTextureIsAnImageOfItsStoredBytes(gpu) {
  const [pixels, settings] = [picture(37, 21), { width: 9, height: 9, fit: 'letterbox', resize: 'bicubic' }];
  const [rgba, expected] = [tensorOf(gpu, pixels), await bytesOf(gpu, pixels, settings).read()];
  for (const format of ['rgba8unorm', 'bgra8unorm', 'rgba8unorm-srgb', 'bgra8unorm-srgb']) {
    const stored = format.startsWith('bgra') ? rgba.take([2, 1, 0, 3], 2) : rgba;
    const texture = gpu.toTexture(stored, { out: textureOf(gpu, [37, 21], format) });
    equal(await bytesOf(gpu, texture).read(), pixels.data, format);
    equal(await bytesOf(gpu, texture, settings).read(), expected, format);
  }
  equal(gpu.errors, []);
}

export async function greyAndFloatTexturesAreImagesToo(gpu) {
  const grey = gpu.toTexture(gpu.from([[7, 200]], { dtype: 'uint8' }));
  equal(await bytesOf(gpu, grey).read(), [7, 7, 7, 255, 200, 200, 200, 255]);
  const floats = gpu.toTexture(gpu.from([[[0.2, 3, -1, 1]]], { dtype: 'float16' }));
  equal(await bytesOf(gpu, floats, { channels: 'bgr' }).read(), [0, 255, 51]);
}

export async function aTextureMayChangeAsSoonAsFromImageReturns(gpu) {
  const [pixels, texture] = [picture(3, 2), textureOf(gpu, [3, 2], 'rgba8unorm')];
  gpu.device.queue.writeTexture({ texture }, pixels.data, { bytesPerRow: 12 }, [3, 2]);
  const bytes = bytesOf(gpu, texture);
  gpu.device.queue.writeTexture({ texture }, new Uint8Array(24), { bytesPerRow: 12 }, [3, 2]);
  texture.destroy();
  equal(await bytes.read(), pixels.data);
}

export async function aTextureThatIsNoPictureIsRefused(gpu) {
  throws(() => gpu.fromImage(textureOf(gpu, [2, 2], 'rgba32uint')), 'unsupported', 'rgba32uint');
  throws(() => gpu.fromImage(textureOf(gpu, [2, 2], 'rgba8unorm', { usage: COPY_DST })), 'invalid-argument', 'usage');
}

export async function aChunkChangesOnlyItsRegion(gpu) {
  for (const dimension of ['3d', '2d']) {
    const [volume, chunk] = [
      iota(gpu, [4, 5, 7, 1], 'uint16'),
      gpu.counting(1000, { shape: [2, 3, 3, 1], dtype: 'uint16' }),
    ];
    const texture = gpu.toTexture(volume, { out: textureOf(gpu, [7, 5, 4], 'r16uint', { dimension }) });
    gpu.toTexture(chunk, { out: texture, origin: [3, 2, 1] });
    volume.slice('1:3, 2:5, 3:6').set(chunk);
    equal(await gpu.fromTexture(texture).read(), await volume.read(), dimension);
    const region = gpu.fromTexture(texture, { origin: [2, 1, 2], size: [3, 4, 2] });
    equal([region.shape, await region.read()], [[2, 4, 3, 1], await volume.slice('2:, 1:, 2:5').read()], dimension);
    equal(await gpu.fromTexture(texture, { origin: [6, 3, 2] }).read(), await volume.slice('2:, 3:, 6:').read());
  }
}

export async function eachMipLevelHasItsOwnTexels(gpu) {
  const texture = textureOf(gpu, [11, 6], 'rgba8unorm', { mipLevelCount: 4 });
  const levels = [picture(11, 6), picture(5, 3), picture(2, 1), picture(1, 1)];
  levels.forEach((pixels, mipLevel) => gpu.toTexture(tensorOf(gpu, pixels), { out: texture, mipLevel }));
  gpu.toTexture(gpu.from([[[1, 2, 3]]], { dtype: 'uint8' }), { out: texture, mipLevel: 1, origin: [4, 2] });
  levels[1].data.set([1, 2, 3, 255], 4 * 14);
  for (const [mipLevel, { width, height, data }] of levels.entries()) {
    const texels = gpu.fromTexture(texture, { mipLevel });
    equal([texels.shape, await texels.read()], [[height, width, 4], data], `level ${mipLevel}`);
  }
}

export async function aRegionOutsideItsLevelIsRefused(gpu) {
  const [texture, patch] = [textureOf(gpu, [8, 4], 'r32float', { mipLevelCount: 2 }), gpu.zeros([2, 2])];
  throws(() => gpu.toTexture(patch, { out: texture, origin: [7, 0] }), 'out-of-bounds');
  throws(() => gpu.toTexture(patch, { out: texture, origin: [3, 0], mipLevel: 1 }), 'out-of-bounds');
  throws(() => gpu.fromTexture(texture, { origin: [0, 3], size: [1, 2] }), 'out-of-bounds');
  throws(() => gpu.fromTexture(texture, { mipLevel: 2 }), 'out-of-bounds', '2');
  throws(() => gpu.toTexture(patch, { out: texture }), 'invalid-dimensions');
  throws(() => gpu.toTexture(patch, { origin: [1, 1] }), 'invalid-argument', 'out');
  await gpu.synchronize();
}

const NORMALISED = { r16unorm: 1, rg16unorm: 2, rgba16unorm: 4, r16snorm: 1, rg16snorm: 2, rgba16snorm: 4 };
const TIER_1 = 'texture-formats-tier1';

/** No software adapter has the feature, so this device keeps such textures as integers, which have the same bytes. */
async function pretendingDevice() {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const create = device.createTexture.bind(device);
  device.createTexture = ({ format, ...rest }) =>
    Object.defineProperty(create({ ...rest, format: format.replace(/(16.)norm/, '$1int') }), 'format', {
      value: format,
    });
  return Object.defineProperty(device, 'features', { value: new Set([...device.features, TIER_1]) });
}

export async function normalised16BitFormatsNeedTheirFeature() {
  const adapter = await navigator.gpu.requestAdapter();
  const best = await adapter.requestDevice({ requiredFeatures: adapter.features.has(TIER_1) ? [TIER_1] : [] });
  for (const gpu of [await open(), await init({ device: best }), await init({ device: await pretendingDevice() })]) {
    for (const [format, channels] of Object.entries(NORMALISED)) {
      const [dtype, first] = format.endsWith('unorm') ? ['uint16', 0] : ['int16', -32768];
      const texels = gpu.counting(first, { shape: [2, 3, channels], dtype, step: 2849 });
      if (gpu.device.features.has(TIER_1)) {
        const texture = gpu.toTexture(texels, { format });
        const back = gpu.fromTexture(texture);
        equal([texture.format, back.dtype], [format, dtype]);
        each(await back.read(), 6 * channels, (i) => first + 2849 * i);
      } else throws(() => gpu.toTexture(texels, { format }), 'unsupported', format, TIER_1);
    }
    await gpu.synchronize();
    gpu.device.destroy();
  }
}

export async function initAsksForTheAdaptersTextureLimitsAndFormats() {
  const [adapter, gpu] = [await navigator.gpu.requestAdapter(), await init()];
  for (const name of ['maxTextureDimension2D', 'maxTextureDimension3D', 'maxTextureArrayLayers'])
    equal(gpu.device.limits[name], adapter.limits[name], name);
  equal(gpu.device.features.has(TIER_1), adapter.features.has(TIER_1));
  gpu.dispose();
}
