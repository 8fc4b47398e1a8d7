// The functions of docs/recipes.md, against the real libraries.

import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web/webgpu';
import { init } from 'restride';
import { onnxModel } from '../../benches/onnx-model.js';
import * as recipes from '../../docs/recipes.md';
import { each, equal, iota, ok, pixelsOf, seeded, spy } from './support.js';

export async function frameToModelToMask() {
  // Each class scores one colour channel, but for the last, which wins where all are dark.
  const weights = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
    [-1, -1, -1],
  ];
  const graph = {
    constants: { w: weights.map((row) => row.map((weight) => [[weight]])) },
    nodes: [['Conv', ['x', 'w'], 'y']],
  };
  const model = onnxModel(
    graph,
    { dtype: 'float32', shape: [1, 3, 64, 64] },
    { dtype: 'float32', shape: [1, 4, 64, 64] },
  );
  Object.assign(ort.env.wasm, { wasmPaths: new URL('./', location.href).href, numThreads: 1 });
  const session = await ort.InferenceSession.create(model, {
    executionProviders: ['webgpu'],
    preferredOutputLocation: 'gpu-buffer',
  });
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
}

export async function kvCache(gpu) {
  const [beams, heads, size, longest] = [3, 2, 64, 700];
  const draw = seeded(6);
  let [cache, expected] = [gpu.zeros([beams, heads, 0, size], 'float16'), [[], [], []]];
  for (let step = 0; step < 1000; step++) {
    const [values, survivors] = [expected.map(() => draw(1000)), expected.map(() => draw(beams))];
    const token = gpu.from(values, { shape: [beams, 1, 1, 1], dtype: 'float16' });
    cache = recipes.decodeStep(gpu, cache, token.broadcastTo([beams, heads, 1, size]), survivors, longest);
    token.dispose();
    expected = survivors.map((beam) => [...expected[beam].slice(1 - longest), values[beam]]);
    if (step % 100 === 0) await gpu.synchronize();
  }
  each(
    await cache.read(),
    beams * heads * longest * size,
    (i) => expected[Math.floor(i / size / longest / heads)][Math.floor(i / size) % longest],
  );
  const { liveBytes, cachedBytes, pipelines } = gpu.memory();
  ok(pipelines <= 8, `at most 8 pipelines in all, where there are ${pipelines},`);
  ok(liveBytes < 2 ** 20 && cachedBytes < 2 ** 24, 'bounded memory');
}

export async function tensorFlowThereAndBack() {
  await tf.setBackend('webgpu');
  tf.env().set('WEBGPU_CPU_FORWARD', false);
  const gpu = await init({ device: tf.backend().device });
  const image = tf.mul(
    tf.tensor(
      Float32Array.from({ length: 105 }, (_, i) => i),
      [5, 7, 3],
    ),
    2,
  );
  const { tensor } = recipes.channelsFirst(gpu, image);
  each(await tf.add(tensor, 1).data(), 105, (i) => 2 * ((i % 35) * 3 + Math.floor(i / 35)) + 1);
}

export async function volume(gpu) {
  const [side, extents] = [512, [200, 150, 300]];
  const voxel = (z, y, x) => (z * 7919 + y * 523 + x) & 0xffff;
  function* chunks() {
    const starts = extents.map((extent) => Array.from({ length: Math.ceil(side / extent) }, (_, k) => k * extent));
    for (const origin of starts[0].flatMap((z) => starts[1].flatMap((y) => starts[2].map((x) => [z, y, x])))) {
      const data = new Uint16Array(200 * 150 * 300);
      for (let i = 0, z = 0; z < 200; z++)
        for (let y = 0; y < 150; y++)
          for (let x = 0; x < 300; x++) data[i++] = voxel(origin[0] + z, origin[1] + y, origin[2] + x);
      yield { origin, chunk: { data, shape: extents, stride: [150 * 300, 300, 1] } };
    }
  }
  const whole = recipes.assemble(gpu, [side, side, side], chunks());
  for (const axis of [0, 1, 2]) {
    each(await recipes.reslice(whole, axis, 401).read(), side * side, (i) =>
      voxel(...[i >> 9, i & 511].toSpliced(axis, 0, 401)),
    );
  }
  const texture = recipes.asTexture(gpu, whole);
  equal([texture.dimension, texture.format, texture.depthOrArrayLayers], ['3d', 'r16uint', side]);
  each(await gpu.fromTexture(texture).read(), side ** 3, (i) => voxel(i >> 18, (i >> 9) & 511, i & 511));
  texture.destroy();
}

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

  const module = device.createShaderModule({
    code: `struct Out { @builtin(position) at: vec4f, @location(0) colour: vec3f }
      @vertex fn vertex(@location(0) at: vec2f, @location(1) colour: vec3f) -> Out { return Out(vec4f(at, 0, 1), colour); }
      @fragment fn fragment(out: Out) -> @location(0) vec4f { return vec4f(out.colour, 1); }`,
  });
  const attributes = [
    { shaderLocation: 0, offset: 0, format: 'float32x2' },
    { shaderLocation: 1, offset: 8, format: 'float32x3' },
  ];
  const format = 'rgba8unorm';
  const target = device.createTexture({
    size: [100, 100],
    format,
    usage: GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC,
  });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
  });
  pass.setPipeline(
    device.createRenderPipeline({
      layout: 'auto',
      vertex: { module, buffers: [{ arrayStride: 20, attributes }] },
      fragment: { module, targets: [{ format }] },
    }),
  );
  pass.setVertexBuffer(0, vertices);
  pass.draw(3);
  pass.end();
  device.queue.submit([encoder.finish()]);
  each(await recipes.readTarget(gpu, target), 40_000, (i) => ((i >> 2) % 100 < 50 ? [0, 51, 102, 255][i % 4] : 0));
}
