// Hand-written WebGPU: the inputs, the plain copy, and reading back.

import { bytesOf } from '../cases/moves.js';
import { NOISE_WGSL, noiseKey } from '../noise.js';

/** `GPUBufferUsage` bits. */
export const [MAP_READ, COPY_SRC, COPY_DST, STORAGE, QUERY_RESOLVE] = [1, 4, 8, 128, 512];

/** @type {(device: GPUDevice, bytes: number) => GPUBuffer} */
export const storage = (device, bytes) =>
  device.createBuffer({ size: 16 * Math.ceil(bytes / 16), usage: STORAGE | COPY_SRC | COPY_DST });

/** @type {(device: GPUDevice, data: ArrayBufferView<ArrayBuffer>) => GPUBuffer} */
export function upload(device, data) {
  const buffer = storage(device, data.byteLength);
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

/** @type {(device: GPUDevice, record: (encoder: GPUCommandEncoder) => void) => void} */
export function submit(device, record) {
  const encoder = device.createCommandEncoder();
  record(encoder);
  device.queue.submit([encoder.finish()]);
}

/** @type {WeakMap<GPUDevice, Map<string, GPUComputePipeline>>} */
const compiled = new WeakMap();

/**
 * A function that runs `body` for each `i` below `threads`, in one or more dispatches of one pass.
 * @param {GPUDevice} device @param {string} header @param {string} body
 * @param {(GPUBuffer | GPUTextureView | GPUExternalTexture)[]} resources @param {number} threads
 */
export function kernel(device, header, body, resources, threads) {
  const code = `${header}
    @compute @workgroup_size(256)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
      let i = id.y * grid.x * 256u + id.x;
      ${body}
    }`;
  const cache = compiled.get(device) ?? new Map();
  const pipeline =
    cache.get(code) ??
    device.createComputePipeline({ layout: 'auto', compute: { module: device.createShaderModule({ code }) } });
  compiled.set(device, cache.set(code, pipeline));
  const group = device.createBindGroup({
    layout: pipeline.getBindGroupLayout(0),
    entries: resources.map((each, binding) => ({
      binding,
      resource: each instanceof GPUBuffer ? { buffer: each } : each,
    })),
  });
  const rows = Math.ceil(threads / 256 / 65535);
  return (dispatches = 1) =>
    submit(device, (encoder) => {
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      for (let k = 0; k < dispatches; k++) {
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(Math.ceil(threads / 256 / rows), rows);
      }
      pass.end();
    });
}

/**
 * `dst[i] = expression`, sixteen bytes a thread, over the whole of `dst`.
 * @param {GPUDevice} device @param {GPUBuffer} src @param {GPUBuffer} dst
 */
export function vectorKernel(device, src, dst, expression = 'a') {
  const header = `@group(0) @binding(0) var<storage> src: array<vec4u>;
    @group(0) @binding(1) var<storage, read_write> dst: array<vec4u>;`;
  return kernel(
    device,
    header,
    `if (i < arrayLength(&dst)) { let a = src[i]; dst[i] = ${expression}; }`,
    [src, dst],
    dst.size / 16,
  );
}

/**
 * Writes the input that comes `place`th at the start of a buffer.
 * @type {(device: GPUDevice, buffer: GPUBuffer, input: import('../types.js').Input, place?: number) => GPUBuffer}
 */
export function fill(device, buffer, input, place = 0) {
  const [words, { values }] = [Math.ceil(bytesOf(input) / 4), input];
  if (values) {
    device.queue.writeBuffer(
      buffer,
      0,
      new Int32Array(words).map((_, i) => values(i)),
    );
    return buffer;
  }
  const header = `${NOISE_WGSL}
    @group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @group(0) @binding(1) var<storage> key: vec4u;`;
  const key = upload(device, noiseKey(input.dtype, place));
  kernel(device, header, 'if (i < arrayLength(&words)) { words[i] = noise(i, key); }', [buffer, key], words)();
  return buffer;
}

/** @type {(device: GPUDevice, input: import('../types.js').Input, place?: number) => GPUBuffer} */
export const filled = (device, input, place) => fill(device, storage(device, bytesOf(input)), input, place);

/**
 * Ranges of equal length from a buffer, end to end.
 * @param {GPUDevice} device @param {GPUBuffer} buffer @param {number[]} starts @param {number} bytes
 */
export async function readRanges(device, buffer, starts, bytes) {
  const staging = device.createBuffer({ size: starts.length * bytes, usage: MAP_READ | COPY_DST });
  submit(device, (encoder) =>
    starts.forEach((start, k) => encoder.copyBufferToBuffer(buffer, start, staging, k * bytes, bytes)),
  );
  await staging.mapAsync(MAP_READ);
  const data = staging.getMappedRange().slice(0);
  staging.destroy();
  return data;
}
