// How many submits, dispatches and uploads the work takes, and that saving them changes no result.

import { appBuffer, each, equal, iota, nextTask, ok, rejects, seeded, spy, throws } from './support.js';

/** Counts what `work` asks of the GPU, up to a flush after it. */
function traffic(gpu, work) {
  const methods = {
    submits: [GPUQueue, 'submit'],
    writes: [GPUQueue, 'writeBuffer'],
    dispatches: [GPUComputePassEncoder, 'dispatchWorkgroups'],
    maps: [GPUBuffer, 'mapAsync'],
  };
  const counts = { submits: 0, writes: 0, dispatches: 0, maps: 0 };
  const restorers = Object.entries(methods).map(([kind, [{ prototype }, name]]) => {
    const original = prototype[name];
    prototype[name] = function (...args) {
      // Uniforms are not the caller's data.
      if (args[0]?.label !== 'restride uniforms') counts[kind]++;
      return original.apply(this, args);
    };
    return () => (prototype[name] = original);
  });
  try {
    work();
    gpu.flush();
  } finally {
    for (const restore of restorers) restore();
  }
  return counts;
}

/** Each tensor becomes the one before it, plus 1. */
function relay(tensors) {
  tensors.forEach((tensor, k) => tensor.set(tensors.at(k - 1).add(1)));
}

export async function aBatchIsOneSubmitAcrossTwentySharedBuffers(gpu) {
  const buffers = Array.from({ length: 20 }, (_, k) => (k % 2 ? appBuffer(gpu) : gpu.zeros([4]).buffer));
  const wrapAll = () => buffers.map((buffer) => gpu.wrap(buffer, { dtype: 'int32' }));
  const frame = () => gpu.batch(() => relay(wrapAll()));
  // A buffer goes apart until it has worked once, so that a bad one fails alone.
  frame();
  await gpu.synchronize();
  equal([traffic(gpu, frame).submits, traffic(gpu, frame).submits], [1, 1]);
  equal(traffic(gpu, () => relay(wrapAll())).submits, 20, 'the submits without a batch');
  each(await gpu.stack(wrapAll()).read(), 80, (i) => 61 + (i >> 2));
}

export async function aBatchIsOneSubmitAcrossTwentyLentBuffersFromTheStart(gpu) {
  const tensors = Array.from({ length: 20 }, () => iota(gpu, [4]));
  ok(tensors.every((tensor) => tensor.buffer));
  await gpu.synchronize();
  equal(traffic(gpu, () => gpu.batch(() => relay(tensors))).submits, 1);
  each(await gpu.stack(tensors).read(), 80, (i) => 1 + (i >> 2) + (i % 4));
}

export async function aLongBatchOfEveryKindOfCallIsOneSubmit(gpu) {
  const [shared, index] = [gpu.wrap(appBuffer(gpu), { dtype: 'int32' }), gpu.from([3, 2, 1, 0], { dtype: 'int32' })];
  const program = gpu.record(() => shared.set(shared.add(1)));
  program.run();
  await gpu.synchronize();
  function step(k) {
    program.run();
    shared.slice(':1').write([k]);
    gpu.batch(() => shared.set(gpu.concat([shared.take(index, 0), gpu.zeros([1], 'int32')]).slice(':4')));
  }
  const work = () => {
    for (let k = 0; k < 100; k++) gpu.scope(() => step(k));
  };
  equal(traffic(gpu, () => gpu.batch(work)).submits, 1);
  equal(await shared.read(), [99, 101, 101, 99]);
}

export async function aBatchThatThrowsSubmitsWhatCameBefore(gpu) {
  const shared = gpu.wrap(appBuffer(gpu), { dtype: 'int32' });
  const submits = spy(gpu.device.queue, 'submit');
  throws(() => gpu.batch(() => shared.set(shared.add(1)).reshape(3)), 'invalid-dimensions');
  equal(submits.length, 1);
  shared.set(shared.add(1));
  equal(submits.length, 2);
  equal(await shared.read(), [2, 2, 2, 2]);
}

export async function aBufferThatWorkedAndIsThenDestroyedFailsOneWholeBatch(gpu) {
  const shared = gpu.wrap(appBuffer(gpu), { dtype: 'int32' });
  await shared.add(1).read();
  await gpu.synchronize();
  shared.buffer.destroy();
  const work = () => [shared.copy(), iota(gpu, [4])];
  const [before, failed] = [iota(gpu, [4]), gpu.batch(work)];
  for (const result of failed) await rejects(result.read(), 'gpu');

  const [dependent, unrelated] = gpu.batch(work);
  await rejects(dependent.read(), 'gpu');
  equal(
    [await before.read(), await unrelated.read()],
    [
      [0, 1, 2, 3],
      [0, 1, 2, 3],
    ],
  );
}

export async function readsInsideABatchSeeTheDataOfTheirCall(gpu) {
  const shared = gpu.wrap(appBuffer(gpu), { dtype: 'int32' });
  const reads = gpu.batch(() => [1, 2, 3].map((k) => shared.write([k, 0, 0, 0]).set(shared.mul(10)).slice(0).read()));
  equal(await Promise.all(reads), [[10], [20], [30]]);
}

export async function takeWithTensorIndicesNeitherSubmitsNorReadsBack(gpu) {
  const next = gpu.from([1, 2, 3, 4, 5, 6, 0], { dtype: 'int32' });
  let at = next.take(gpu.from([6], { dtype: 'int32' }), 0);
  await gpu.synchronize();
  const { submits, maps } = traffic(gpu, () => {
    for (let k = 0; k < 100; k++) at = next.take(at, 0);
  });
  equal({ submits, maps }, { submits: 1, maps: 0 });
  equal(await at.read(), [100 % 7]);
}

const takeAt = (gpu, index) => gpu.from([10, 20, 30]).take(gpu.from([index], { dtype: 'int32' }), 0);

export async function aBadIndexRejectsTheReadsThatDependOnItAndTheNextSynchronize(gpu) {
  const [before, bad, after] = gpu.batch(() => [0, -4, 2].map((index) => takeAt(gpu, index)));
  await rejects(gpu.concat([before, bad]).read(), 'out-of-bounds', '-4');
  equal([await before.read(), await after.read()], [[10], [30]]);
  await rejects(gpu.synchronize(), 'out-of-bounds', '-4');
  await gpu.synchronize();
  equal(gpu.errors.length, 1);
}

export async function aBadIndexIsFoundAmongMoreTakesThanOneStatusBufferHolds(gpu) {
  for (const badAt of [0, 511, 512, 1099]) {
    const results = Array.from({ length: 1100 }, (_, k) => takeAt(gpu, k === badAt ? 1000 + k : k % 3));
    await rejects(gpu.synchronize(), 'out-of-bounds', `${1000 + badAt}`);
    await rejects(results.splice(badAt, 1)[0].read(), 'out-of-bounds');
    each(await gpu.concat(results).read(), 1099, (i) => 10 + 10 * ((i < badAt ? i : i + 1) % 3));
  }
}

export async function aBadIndexReachesOnErrorInAnAppThatNeverReads(gpu) {
  takeAt(gpu, 3).dispose();
  while (!gpu.errors.length) await nextTask(20);
  equal(gpu.errors[0].code, 'out-of-bounds');
}

export async function smallCopiesBetweenTwoTensorsShareDispatches(gpu) {
  const [tiles, atlas] = [iota(gpu, [32, 32, 3, 3], 'uint8'), gpu.zeros([32, 3, 32, 3], 'uint8')];
  await gpu.synchronize();
  const { submits, dispatches } = traffic(gpu, () => {
    for (let k = 0; k < 1024; k++) atlas.slice(k >> 5, ':', k & 31).set(tiles.slice(k >> 5, k & 31));
  });
  equal(submits, 1);
  ok(dispatches <= 8, `at most 8 dispatches, where there are ${dispatches},`);
  each(await atlas.permute(0, 2, 1, 3).read(), atlas.size, (i) => i % 256);
}

export async function smallWritesShareOneUploadAndKeepTheDataOfTheirCall(gpu) {
  const [table, column] = [gpu.zeros([5, 1000], 'int16'), new Int16Array(5)];
  await gpu.synchronize();
  const { submits, writes, dispatches } = traffic(gpu, () => {
    for (let k = 0; k < 1000; k++) table.slice(':', k).write(column.fill(k));
  });
  equal({ submits, writes }, { submits: 1, writes: 1 });
  ok(dispatches <= 8, `at most 8 dispatches, where there are ${dispatches},`);
  each(await table.read(), 5000, (i) => i % 1000);
}

export async function aBatchWithMegabytesOfSmallWritesIsOneSubmit(gpu) {
  const [table, column] = [gpu.zeros([10_000, 100], 'int32'), new Int32Array(10_000)];
  await gpu.synchronize();
  const work = () => {
    for (let k = 0; k < 100; k++) table.slice(':', k).write(column.fill(k));
  };
  equal(traffic(gpu, () => gpu.batch(work)).submits, 1);
  each(await table.read(), table.size, (i) => i % 100);
}

const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array };
const BYTES = 384;

/** A random strided view of bytes that are both on the GPU and on the host, with the places of its elements. */
function randomView(draw, { tensor, bytes }, dtype, shape) {
  const host = new ARRAYS[dtype](bytes.buffer);
  const strides = (draw(2) ? [12, 1 + draw(2)] : [1 + draw(2), 12]).map((stride) => (draw(4) ? stride : -stride));
  const steps = Array.from({ length: shape[0] * shape[1] }, (_, i) => {
    return Math.floor(i / shape[1]) * strides[0] + (i % shape[1]) * strides[1];
  });
  const [least, most] = [Math.min(...steps), Math.max(...steps)];
  const offset = draw(host.length - most + least) - least;
  const view = tensor.view(dtype).asStrided({ shape, strides, offset });
  return { view, host, places: steps.map((step) => offset + step) };
}

/** Moves come in runs between the same two buffers, since only those can merge. */
function randomMoves(draw, memories) {
  let [to, from] = memories;
  for (let move = 0; move < 300; move++) {
    if (!draw(12)) [to, from] = [memories[draw(2)], [...memories, 'host'][draw(3)]];
    const [dtype, shape] = [['uint8', 'uint8', ...Object.keys(ARRAYS)][draw(6)], [1 + draw(4), 1 + draw(4)]];
    const { view, host, places } = randomView(draw, to, dtype, shape);
    let values;
    if (from === 'host') {
      const length = places.length * host.BYTES_PER_ELEMENT;
      values = new ARRAYS[dtype](Uint8Array.from({ length }, () => draw(256)).buffer);
      view.write(values);
    } else {
      const source = randomView(draw, from, dtype, shape);
      values = source.places.map((place) => source.host[place]);
      view.set(source.view);
    }
    places.forEach((place, i) => (host[place] = values[i]));
  }
}

export async function randomOverlappingCopiesAndWritesKeepProgramOrder(gpu) {
  for (let seed = 1; seed <= 40; seed++) {
    const draw = seeded(seed);
    const memories = [0, 1].map(() => {
      const bytes = Uint8Array.from({ length: BYTES }, () => draw(256));
      return { bytes, tensor: gpu.from(bytes) };
    });
    if (seed % 4 < 2) ok(memories[0].tensor.buffer);
    const work = () => randomMoves(draw, memories);
    const { dispatches } = traffic(gpu, seed % 2 ? () => gpu.batch(work) : work);
    if (seed % 2) ok(dispatches < 300, 'some merging');
    for (const { tensor, bytes } of memories) equal(await tensor.read(), bytes, `seed ${seed}:`);
  }
}
