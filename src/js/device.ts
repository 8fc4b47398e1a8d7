// Asks WebGPU for a device. That is done here and not in Rust, so that the GPU starts while the wasm loads.

import { fail } from './check.js';

/** Each is raised to the adapter's best, where the browser knows it. */
const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxStorageBuffersInFragmentStage',
  'maxTextureDimension2D',
  'maxTextureDimension3D',
  'maxTextureArrayLayers',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupSizeY',
];

/** It gives the 16-bit `unorm` and `snorm` formats. */
const FEATURES: GPUFeatureName[] = ['texture-formats-tier1'];

export function whatIsMissing(): string | undefined {
  if (globalThis.isSecureContext === false)
    return 'WebGPU needs a secure context; serve the page over HTTPS or from localhost';
  if (globalThis.navigator?.gpu) return undefined;
  return "this environment has no WebGPU; use a browser that has it, or in Node.js pass init() a device from the package 'webgpu'";
}

/** Some phones and older GPUs have only compatibility mode. */
export async function requestAdapter(): Promise<GPUAdapter | null> {
  const wanted = { powerPreference: 'high-performance' } as const;
  const compatible = { ...wanted, featureLevel: 'compatibility' };
  return (await navigator.gpu.requestAdapter(wanted)) ?? navigator.gpu.requestAdapter(compatible);
}

export async function requestDevice(found: Promise<GPUAdapter | null>): Promise<GPUDevice> {
  let reason = 'it found no adapter';
  try {
    const adapter = await found;
    if (adapter) {
      const best = adapter.limits as unknown as Record<string, number>;
      return await adapter.requestDevice({
        requiredLimits: Object.fromEntries(LIMITS.filter((name) => best[name]).map((name) => [name, best[name]])),
        requiredFeatures: FEATURES.filter((name) => adapter.features.has(name)),
      });
    }
  } catch (error) {
    reason = String(error);
  }
  fail(`WebGPU gave no device (${reason}); check that the browser's hardware acceleration is on`, 'unsupported');
}
