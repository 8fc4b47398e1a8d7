// Programs in the app's own encoder, between its passes.

import { each, equal, iota, spy, submitEncoded, withCommands } from './support.js';

function bind(device, pass, pipeline, buffer) {
  const entries = [{ binding: 0, resource: { buffer } }];
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
}

/** The app's compute pass, which counts from `first`. */
function encodeCounting(device, encoder, buffer, first) {
  const module = device.createShaderModule({
    code: `@group(0) @binding(0) var<storage, read_write> values: array<u32>;
      @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = id.x + ${first}; }`,
  });
  const pass = encoder.beginComputePass();
  bind(device, pass, device.createComputePipeline({ layout: 'auto', compute: { module } }), buffer);
  pass.dispatchWorkgroups(buffer.size / 4);
  pass.end();
}

/** The app's render pass, which draws one value on each pixel. */
function encodeDrawing(device, encoder, buffer, target) {
  const module = device.createShaderModule({
    code: `@group(0) @binding(0) var<storage> values: array<u32>;
      @vertex fn vertex(@builtin(vertex_index) k: u32) -> @builtin(position) vec4f {
        return vec4f(f32(k & 1) * 4 - 1, f32(k >> 1) * 4 - 1, 0, 1);
      }
      @fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) u32 {
        return values[u32(at.y) * ${target.width} + u32(at.x)];
      }`,
  });
  const fragment = { module, targets: [{ format: target.format }] };
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
  });
  bind(device, pass, device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment }), buffer);
  pass.draw(3);
  pass.end();
}

export async function betweenTheAppsComputePassAndItsRenderPassInOneSubmit(gpu) {
  const { device } = gpu;
  const computed = device.createBuffer({ size: 4 * 6 * 10, usage: GPUBufferUsage.STORAGE });
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const target = device.createTexture({ size: [8, 10], format: 'r32uint', usage });
  const values = gpu.wrap(computed, { shape: [6, 10], dtype: 'uint32' });
  const program = gpu.record(() =>
    values
      .permute(1, 0)
      .mul(3)
      .pad(
        [
          [0, 0],
          [1, 1],
        ],
        { value: 7 },
      ),
  );

  for (const first of [100, 2000]) {
    const submits = spy(device.queue, 'submit');
    const encoder = device.createCommandEncoder();
    encodeCounting(device, encoder, computed, first);
    program.encode(encoder);
    encodeDrawing(device, encoder, program.result.buffer, target);
    device.queue.submit([encoder.finish()]);
    equal(withCommands(submits), 1, 'the submits');
    each(await gpu.fromTexture(target).read(), 80, (i) =>
      (i % 8) % 7 ? 3 * (first + 10 * ((i % 8) - 1) + (i >> 3)) : 7,
    );
  }
}

export async function twiceInAnEncoderThatIsSubmittedAfterOtherWork(gpu) {
  const state = iota(gpu, [4, 4]);
  // Writing over its own source takes a temporary, which other work must not get.
  const program = gpu.record(() => state.set(state.permute(1, 0).mul(2).add(1)).flip(0).copy());
  const encoder = gpu.device.createCommandEncoder();
  program.encode(encoder);
  program.encode(encoder);
  const commands = encoder.finish();

  const others = Array.from({ length: 300 }, (_, k) => {
    const other = iota(gpu, [4, 4]);
    return other.set(other.permute(1, 0).mul(k).add(5));
  });
  state.set(state.add(100));
  each(await state.read(), 16, (i) => i + 100);

  gpu.device.queue.submit([commands]);
  each(await state.read(), 16, (i) => 4 * (i + 100) + 3);
  each(await program.result.flip(0).read(), 16, (i) => 4 * (i + 100) + 3);
  each(await gpu.stack(others).permute(0, 2, 1).read(), 300 * 16, (i) => (i % 16) * (i >> 4) + 5);
}

export async function encodeSubmitsQueuedWorkAndSharesWhatTheProgramTouches(gpu) {
  const x = gpu.zeros([2], 'int32');
  const program = gpu.record(() => x.add(1).copy());
  const encoder = gpu.device.createCommandEncoder();
  x.set(gpu.constant(10, { dtype: 'int32' }));
  program.encode(encoder);
  x.set(x.mul(2));
  gpu.device.queue.submit([encoder.finish()]);
  equal(await program.result.read(), [21, 21]);
}

export async function encodingSharesNoOtherTensor(gpu) {
  const shift = (tensor) => tensor.slice(':2').set(tensor.slice('2:'));
  const [ours, other] = [iota(gpu, [4]), iota(gpu, [4])];
  submitEncoded(
    gpu.device,
    gpu.record(() => shift(ours)),
  );
  const submits = spy(gpu.device.queue, 'submit');
  shift(other);
  equal(submits.length, 0, 'the submits');
  equal(
    [await ours.read(), await other.read()],
    [
      [2, 3, 2, 3],
      [2, 3, 2, 3],
    ],
  );
}
