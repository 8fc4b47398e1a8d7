// The functions of docs/interop.md, against the real libraries.

import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web/webgpu';
import { init } from 'restride';
import * as THREE from 'three/webgpu';
import * as recipes from '../../docs/interop.md';
import { onnxSession } from './fixtures/jobs.js';
import { each, equal, iota, pixelsOf, seeded, spy } from './support.js';

/** Each class scores one colour channel, but for the last, which wins where all are dark. */
const WEIGHTS = [
  [1000, 0, 0],
  [0, 1000, 0],
  [0, 0, 1000],
  [-1000, -1000, -1000],
];

/** The nodes compute `y` from `x` as the weights, `w`, say. */
async function checkSegment({ nodes, weights = WEIGHTS, input = 'float32', output = input }) {
  const session = await onnxSession(
    { nodes, constants: { w: weights.map((row) => row.map((weight) => [[weight]])) } },
    { dtype: input, shape: [1, 3, 64, 64] },
    { dtype: output, shape: [1, weights.length, 64, 64] },
  );
  const gpu = await init({ device: await ort.env.webgpu.device });

  const [draw, frame] = [seeded(5), new ImageData(64, 64)];
  frame.data.forEach((_, i) => (frame.data[i] = i % 4 === 3 ? 255 : 12 * draw(21) + 3 * (i % 4)));
  const colours = [
    [255, 0, 0],
    [0, 200, 0],
    [0, 0, 150],
    [9, 9, 9],
  ];
  const [palette, canvas] = [gpu.from(colours, { dtype: 'uint8' }), new OffscreenCanvas(1, 1)];
  const created = spy(gpu.device, 'createBuffer');
  await recipes.segment(gpu, session, frame, palette, canvas);
  const shown = await pixelsOf(canvas);
  equal(
    created.filter(([{ usage, size }]) => usage & GPUBufferUsage.MAP_READ && size > 16),
    [],
    'the buffers for reading back',
  );

  each(shown, 64 * 64 * 4, (i) => {
    const scores = weights.map((row) =>
      row.reduce((sum, weight, c) => sum + (weight * (frame.data[(i & ~3) + c] / 255 - 0.5)) / 0.25, 0),
    );
    return [...colours[scores.indexOf(Math.max(...scores))], 255][i % 4];
  });
  await gpu.synchronize();
  palette.dispose();
  equal(gpu.memory().liveBytes, 0);
  gpu.dispose();
  await session.release();
}

export const frameToModelToMask = () => checkSegment({ nodes: [['Conv', ['x', 'w'], 'y']] });

export function frameToModelToMaskWithIntegerScores() {
  const toInt32 = ['Cast', ['scores'], 'y', { to: 6 }];
  return checkSegment({ nodes: [['Conv', ['x', 'w'], 'scores'], toInt32], output: 'int32' });
}

// The model only copies, since ONNX Runtime needs `shader-f16` for anything more.
export const frameToModelToMaskInFloat16 = () =>
  checkSegment({ nodes: [['Identity', ['x'], 'y']], weights: WEIGHTS.slice(0, 3), input: 'float16' });

/** `makeImage` gives a square image of three channels, with `valueAt` each flat index. */
async function checkChannelsFirst(makeImage, valueAt) {
  await tf.setBackend('webgpu');
  const gpu = await init({ device: tf.backend().device });
  const { numTensors } = tf.memory();
  const image = makeImage();
  const [{ dtype, size, shape }, planar] = [image, recipes.channelsFirst(gpu, image)];
  equal([planar.dtype, planar.shape], [dtype, [3, shape[0], shape[1]]]);
  const expected = (i) => valueAt((i % (size / 3)) * 3 + Math.floor(i / (size / 3)));

  // TensorFlow.js has not submitted this when its inputs are disposed.
  const doubled = tf.add(planar, planar);
  tf.dispose([image, planar]);
  const again = tf.tidy(() => recipes.channelsFirst(gpu, makeImage()));
  each(await doubled.data(), size, (i) => 2 * expected(i));
  each(await again.data(), size, expected);
  tf.dispose([doubled, again]);
  await gpu.synchronize();
  equal([tf.memory().numTensors, gpu.memory().liveBytes], [numTensors, 0]);
  gpu.dispose();
}

const ramp = (shape) =>
  tf.tensor(
    Float32Array.from({ length: shape[0] * shape[1] * 3 }, (_, i) => i),
    shape,
  );

export const tensorFlowFloatsWithWorkPending = () =>
  checkChannelsFirst(
    () => tf.tidy(() => tf.mul(ramp([224, 224, 3]), 0.5)),
    (i) => i / 2,
  );

export const tensorFlowFloatsThatAreStillOnTheCpu = () =>
  checkChannelsFirst(
    () => ramp([5, 7, 3]),
    (i) => i,
  );

export function tensorFlowIntegersFromPixels() {
  const pixels = new ImageData(224, 224);
  pixels.data.forEach((_, i) => (pixels.data[i] = i % 4 === 3 ? 255 : i % 251));
  return checkChannelsFirst(
    () => tf.browser.fromPixels(pixels),
    (i) => (i + Math.floor(i / 3)) % 251,
  );
}

const toLinear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);

/** Shows an image of each dtype on a plane that fills the canvas, texel for pixel. */
async function showInThree(openBoth) {
  const [width, height] = [8, 4];
  const canvas = new OffscreenCanvas(width, height);
  const { gpu, renderer } = await openBoth(canvas);
  const camera = new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1);
  const levels = Array.from({ length: height * width * 3 }, (_, i) => 20 + 2 * i);
  for (const dtype of ['uint8', 'float16', 'float32']) {
    const values = dtype === 'uint8' ? levels : levels.map((level) => toLinear(level / 255));
    using image = gpu.from(values, { shape: [height, width, 3], dtype });
    gpu.device.pushErrorScope('validation');
    const map = recipes.toThree(gpu, image);
    const plane = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), new THREE.MeshBasicMaterial({ map }));
    renderer.render(new THREE.Scene().add(plane), camera);
    const [shown, error] = await Promise.all([pixelsOf(canvas), gpu.device.popErrorScope()]);
    equal(error?.message, undefined, dtype);
    each(shown, height * width * 4, (i) => (i % 4 === 3 ? 255 : levels[i - (i >> 2)]), 1);

    const destroyed = spy(map.sourceTexture, 'destroy');
    for (const part of [map, plane.material, plane.geometry]) part.dispose();
    equal(destroyed.length, 1);
  }
  await gpu.synchronize();
  equal(gpu.memory().liveBytes, 0);
  gpu.dispose();
  renderer.dispose();
}

export const threeOnItsOwnDevice = () =>
  showInThree(async (canvas) => {
    const renderer = await new THREE.WebGPURenderer({ canvas }).init();
    return { renderer, gpu: await init({ device: renderer.backend.device }) };
  });

export const threeOnOurDevice = () =>
  showInThree(async (canvas) => {
    const gpu = await init();
    return { gpu, renderer: await new THREE.WebGPURenderer({ canvas, device: gpu.device }).init() };
  });

const createTarget = (device) =>
  device.createTexture({
    size: [100, 100],
    format: 'rgba8unorm',
    usage: GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC,
  });

/** Draws a triangle of the vertices, with the module's entry points. */
function encodeTriangle(device, encoder, { code, layout, vertices, target }) {
  const module = device.createShaderModule({ code });
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
  });
  pass.setPipeline(
    device.createRenderPipeline({
      layout: 'auto',
      vertex: { module, buffers: [layout] },
      fragment: { module, targets: [{ format: target.format }] },
    }),
  );
  pass.setVertexBuffer(0, vertices);
  pass.draw(3);
  pass.end();
}

const POSITION = { shaderLocation: 0, offset: 0, format: 'float32x2' };

export async function renderer(gpu) {
  const { device } = gpu;
  const vertices = device.createBuffer({ size: 3 * 20, usage: GPUBufferUsage.VERTEX | GPUBufferUsage.STORAGE });
  const colours = iota(gpu, [3], 'float32').mul(0.2).broadcastTo([3, 3]);
  // A triangle that covers the left half.
  recipes.interleave(gpu, vertices, [
    gpu.from([
      [0, -9],
      [0, 9],
      [-9, 0],
    ]),
    colours,
  ]);

  const code = `struct Out { @builtin(position) at: vec4f, @location(0) colour: vec3f }
    @vertex fn vertex(@location(0) at: vec2f, @location(1) colour: vec3f) -> Out { return Out(vec4f(at, 0, 1), colour); }
    @fragment fn fragment(out: Out) -> @location(0) vec4f { return vec4f(out.colour, 1); }`;
  const layout = { arrayStride: 20, attributes: [POSITION, { shaderLocation: 1, offset: 8, format: 'float32x3' }] };
  const [encoder, target] = [device.createCommandEncoder(), createTarget(device)];
  encodeTriangle(device, encoder, { code, layout, vertices, target });
  device.queue.submit([encoder.finish()]);
  each(await recipes.readTarget(gpu, target), 40_000, (i) => ((i >> 2) % 100 < 50 ? [0, 51, 102, 255][i % 4] : 0));
}

export async function programBetweenTwoPasses(gpu) {
  const { device } = gpu;
  const planes = device.createBuffer({ size: 24, usage: GPUBufferUsage.STORAGE });
  // A triangle that covers the left half, and moves right by a fifth of the target in each frame.
  gpu.wrap(planes).write([0, 0, -9, -9, 9, 0]);
  const module = device.createShaderModule({
    code: `@group(0) @binding(0) var<storage, read_write> planes: array<f32>;
      @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) k: u32) { planes[k] += 0.4; }`,
  });
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });
  const entries = [{ binding: 0, resource: { buffer: planes } }];
  function simulate(encoder) {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
  }
  const code = `@vertex fn vertex(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fragment() -> @location(0) vec4f { return vec4f(1); }`;
  const [layout, target] = [{ arrayStride: 8, attributes: [POSITION] }, createTarget(device)];
  const render = (encoder, vertices) => encodeTriangle(device, encoder, { code, layout, vertices, target });

  const program = recipes.recordVertices(gpu, planes, 3);
  for (const edge of [70, 90]) {
    recipes.drawFrame(device, program, simulate, render);
    each(await recipes.readTarget(gpu, target), 40_000, (i) => ((i >> 2) % 100 < edge ? 255 : 0));
  }
  program.dispose();
  equal(gpu.memory().liveBytes, 0);
}
