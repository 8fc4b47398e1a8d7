// General kernels serve at once, and tuned ones take over when they have compiled in the background.

import { DTYPES } from 'restride';
import { defaultDevice, each, equal, ok, open, rejects, seeded, spy, throws } from './support.js';

/** Waits for the compile that `init` starts. Gives the calls that compile from then on. */
async function watchCompiles(gpu) {
  await gpu.compiled();
  return {
    blocking: spy(gpu.device, 'createComputePipeline'),
    background: spy(gpu.device, 'createComputePipelineAsync'),
  };
}

/** Keeps each background compile from ending until `release` is called. */
function holdCompiles({ device }) {
  const [started, released] = [Promise.withResolvers(), Promise.withResolvers()];
  device.createComputePipelineAsync = async (descriptor) => {
    const pipeline = await GPUDevice.prototype.createComputePipelineAsync.call(device, descriptor);
    started.resolve();
    await released.promise;
    return pipeline;
  };
  return { started: started.promise, release: released.resolve };
}

/** The labels of the pipelines that `work` runs on. */
function pipelinesOf(gpu, work) {
  const { prototype } = GPUComputePassEncoder;
  const [labels, { setPipeline }] = [new Set(), prototype];
  gpu.flush();
  prototype.setPipeline = function (pipeline) {
    labels.add(pipeline.label);
    setPipeline.call(this, pipeline);
  };
  try {
    work();
    gpu.flush();
  } finally {
    prototype.setPipeline = setPipeline;
  }
  return [...labels];
}

const repeat = (length, call) => Array.from({ length }, call);

function randomBytes(seed, length) {
  const draw = seeded(seed);
  return Uint8Array.from({ length }, () => draw(256));
}

const bytesOf = async (tensor) => new Uint8Array((await tensor.read()).buffer);

/** Large enough for a tuned kernel. */
function transposition(gpu) {
  const x = gpu.from(
    Int32Array.from({ length: 256 * 512 }, (_, i) => i),
    { shape: [256, 512] },
  );
  return {
    transpose: () => x.permute(1, 0).copy(),
    check: async (result) => each(await result.read(), x.size, (i) => (i % 256) * 512 + (i >> 8)),
  };
}

export async function aPlainMoveOfAnyDtypeAndRankCompilesNothing(gpu) {
  const { blocking, background } = await watchCompiles(gpu);
  const data = randomBytes(1, 2 ** 19);
  for (const dtype of DTYPES) {
    const flat = gpu.from(dtype === 'bool' ? data.map((byte) => byte & 1).buffer : data.buffer, { dtype });
    const [expected, width] = [await bytesOf(flat), data.length / flat.size];
    for (const rank of [0, 1, 2, 3, 5, 8, 12, 32]) {
      const shape = repeat(rank, (_, axis) => (axis < 8 ? 2 + (axis % 2) : 1));
      const x = flat.asStrided({ shape });
      const back = gpu.empty(shape, dtype).set(x.permute().flip().copy().flip().permute());
      equal(await bytesOf(back), expected.subarray(0, x.size * width), `${dtype} of rank ${rank}:`);
    }
    const turned = flat.reshape(128, -1).permute(1, 0).copy();
    equal(await bytesOf(turned.slice(':', 0)), expected.subarray(0, data.length / 128), `a large ${dtype}:`);
  }
  equal([blocking.length, background.length, gpu.memory().pipelines], [0, 0, 0]);
}

export async function aRepeatedOperationAsksForItsTunedKernelByTheTenthCall(gpu) {
  const { blocking, background } = await watchCompiles(gpu);
  const { transpose, check } = transposition(gpu);
  await check(transpose());
  equal(background.length, 0, 'the compiles after one call');
  repeat(9, transpose);
  await gpu.compiled();
  equal(background.length, 1, 'the compiles after ten calls');
  equal(pipelinesOf(gpu, transpose), [background[0][0].label]);
  await check(repeat(20, transpose).at(-1));
  equal([blocking.length, background.length, gpu.memory().pipelines], [0, 1, 1]);
}

export async function callsWhoseExtentsChangeCountTowardsOneTunedKernel(gpu) {
  const { background } = await watchCompiles(gpu);
  const transpose = (k) =>
    gpu
      .zeros([256, 512 + 64 * k])
      .permute(1, 0)
      .copy();
  repeat(10, (_, k) => transpose(k));
  await gpu.compiled();
  equal(
    pipelinesOf(gpu, () => transpose(10)),
    background.map(([{ label }]) => label),
  );
}

export async function aPinnedKindCompilesNothingInTheBackground() {
  const used = {};
  for (const kernels of ['general', 'tuned']) {
    const gpu = await open({ kernels });
    const [{ background }, { transpose, check }] = [await watchCompiles(gpu), transposition(gpu)];
    used[kernels] = pipelinesOf(gpu, () => repeat(12, transpose));
    await gpu.compiled();
    equal([pipelinesOf(gpu, transpose), background.length], [used[kernels], 0]);
    await check(transpose());
    gpu.device.destroy();
  }
  ok(used.general[0] !== used.tuned[0], 'another kernel for each kind');
  await rejects(open({ kernels: 'fastest' }), 'invalid-argument', 'fastest');
}

/** Over random bits, which include NaN payloads and subnormals. */
const OPERATIONS = {
  'an aligned transpose': (bits) => bits('float32', [256, 512]).permute(1, 0).copy(),
  'an unaligned transpose': (bits) => bits('float16', [401, 403]).permute(1, 0).copy(),
  'pixels to planes': (bits) => bits('uint8', [301, 303, 3]).permute(2, 0, 1).copy(),
  'short axes': (bits) => bits('float64', [7, 9, 11, 5, 13]).permute(3, 0, 4, 2, 1).copy(),
  'a store with gaps': (bits) =>
    bits('uint8', [600, 999])
      .copy()
      .slice(':', '::2')
      .set(bits('uint8', [600, 500]).flip(1)).base,
  'a cast': (bits) => bits('float32', [400, 400]).cast('float16').copy(),
  'integer arithmetic': (bits) =>
    bits('int16', [400, 401])
      .mul(bits('int16', [401]))
      .add(7)
      .copy(),
  'a pad': (bits) =>
    bits('uint8', [601, 601]).pad(
      [
        [1, 2],
        [3, 4],
      ],
      { mode: 'reflect' },
    ),
  'a take': (bits) => bits('uint32', [256, 300]).take(bits('uint8', [300]), 0),
};

export async function theBitsAreTheSameBeforeAndAfterTheSwitch(gpu) {
  const data = randomBytes(2, 2 ** 20);
  const source = gpu.from(data);
  const bits = (dtype, shape) => source.view(dtype).asStrided({ shape });
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    const results = [];
    const run = () => results.push(operation(bits));
    const before = pipelinesOf(gpu, run);
    gpu.batch(() => repeat(9, run));
    await gpu.compiled();
    const after = pipelinesOf(gpu, () => gpu.batch(run));
    ok(
      after.some((label) => !before.includes(label)),
      `a tuned kernel for ${name}`,
    );
    const [first, ...later] = await Promise.all([results[0], ...results.slice(-2)].map(bytesOf));
    for (const bytes of later)
      ok(
        bytes.every((byte, i) => byte === first[i]),
        `the same bits for ${name}`,
      );
    for (const result of results) result.dispose();
  }
}

export async function oneBatchMixesBothKindsOfKernel(gpu) {
  await gpu.compiled();
  const { transpose, check } = transposition(gpu);
  const held = holdCompiles(gpu);
  const general = pipelinesOf(gpu, () => repeat(10, transpose));
  await held.started;
  let result;
  equal(
    pipelinesOf(gpu, () => gpu.batch(() => (result = transpose()))),
    general,
    'the kernels while it compiles',
  );
  await check(result);

  held.release();
  await gpu.compiled();
  const mixed = pipelinesOf(gpu, () => gpu.batch(() => (result = transpose().flip(1).copy().flip(1))));
  equal([mixed.length, mixed[1]], [2, general[0]]);
  await check(result);
}

const FAILURES = {
  rejects: () => Promise.reject(new GPUPipelineError('simulated', { reason: 'internal' })),
  'is refused by the device'(descriptor) {
    const compute = { ...descriptor.compute, entryPoint: 'missing' };
    return GPUDevice.prototype.createComputePipelineAsync.call(this, { ...descriptor, compute });
  },
};

export async function aFailedTunedCompileLeavesTheGeneralKernelWorking() {
  for (const [how, fail] of Object.entries(FAILURES)) {
    const gpu = await open();
    await gpu.compiled();
    gpu.device.createComputePipelineAsync = fail;
    const [{ blocking, background }, { transpose, check }] = [await watchCompiles(gpu), transposition(gpu)];
    for (let round = 0; round < 3; round++) {
      await check(repeat(10, transpose).at(-1));
      await gpu.compiled();
    }
    const program = gpu.record(transpose);
    await program.compile();
    program.run();
    await check(program.result);
    await gpu.synchronize();
    equal([background.length, blocking.length, gpu.errors], [1, 0, []], `a compile that ${how}:`);
    gpu.device.destroy();
  }
}

export async function movesWorkWhileTheFirstCompileIsUnderWayOrAfterItFailed() {
  for (const compile of [() => new Promise(() => {}), FAILURES.rejects]) {
    const device = await defaultDevice();
    device.createComputePipelineAsync = compile;
    const gpu = await open({ device });
    equal(await gpu.from([1, 2, 3]).flip(0).read(), [3, 2, 1]);
    await gpu.synchronize();
    device.destroy();
  }
}

export async function disposingTheTensorsDuringACompileHarmsNothing(gpu) {
  await gpu.compiled();
  const held = holdCompiles(gpu);
  const general = pipelinesOf(gpu, () => gpu.scope(() => void repeat(10, transposition(gpu).transpose)));
  await held.started;
  equal(gpu.memory().liveBytes, 0);
  held.release();
  await gpu.compiled();
  const { transpose, check } = transposition(gpu);
  ok(pipelinesOf(gpu, transpose)[0] !== general[0], 'the tuned kernel');
  await check(transpose());
}

export async function disposalOrDeviceLossDuringACompileRejectsThoseWhoWait() {
  for (const code of ['disposed', 'device-lost']) {
    const gpu = await open();
    await gpu.compiled();
    const [held, { transpose }] = [holdCompiles(gpu), transposition(gpu)];
    const waits = [gpu.record(transpose).compile(), gpu.compiled()].map((wait) => rejects(wait, code));
    await held.started;
    if (code === 'disposed') gpu.dispose();
    else await (gpu.device.destroy(), gpu.device.lost);
    held.release();
    await Promise.all(waits);
    throws(transpose, code);
    await rejects(gpu.compiled(), code);
    equal(gpu.memory().pipelines, 0);
    gpu.device.destroy();
  }
}
