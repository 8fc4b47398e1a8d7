// The everyday calls: showing and reading values, more views, tile and roll, plain operands, and streams.

import { DTYPES, RestrideError, Source, Tensor } from 'restride';
import { each, equal, iota, nextTask, ok, rejects, seeded, spy, throws, watchBuffers } from './support.js';

const shapes = (sources) => sources.map(({ shape }) => shape);
const arrays = (sources) => Promise.all(sources.map((source) => source.toArray()));
const range = (length) => Array.from({ length }, (_, i) => i);

export function aSourceShowsItsDtypeAndShape(gpu) {
  const x = gpu.zeros([2, 3]);
  equal([String(x), `${x.add(1).permute()}`], ['Tensor float32[2, 3]', 'Source float32[3, 2]']);
  equal(Object.entries(x), [['summary', 'float32[2, 3]']], 'what a console lists');
  for (const dtype of DTYPES) equal(String(gpu.constant(0, { dtype })), `Source ${dtype}[]`);
  for (const shape of [[0], [63, 64], [8191, 0, 8192], [2 ** 20, 1, 3], [2 ** 32 - 1], Array(32).fill(1)])
    equal(gpu.constant(0, { shape }).shape, shape);
  x.dispose();
  equal(String(x), 'Tensor float32[2, 3]');
}

export function classesKeepTheirNames(gpu) {
  const kernel = gpu.kernel({ outputs: { o: 'float32' }, body: 'o = 1;' });
  equal(
    [gpu, kernel, gpu.record(() => 0)].map((made) => made.constructor.name),
    ['Gpu', 'Kernel', 'Program'],
  );
  equal([Source.name, Tensor.name, RestrideError.name], ['Source', 'Tensor', 'RestrideError']);
}

export async function itemAndToArrayGivePlainValues(gpu) {
  const floats = [0, -0, 1.5, -2, 2 ** -24, 2 ** -14, 49152, Infinity, -Infinity, NaN];
  const cases = [
    ...['float16', 'bfloat16', 'float32', 'float64'].map((dtype) => [dtype, floats]),
    ['bool', [true, false]],
    ['int8', [-128, 127]],
    ['uint32', [0, 2 ** 32 - 1]],
    ['int64', [-(2n ** 63n), 5n]],
    ['uint64', [2n ** 64n - 1n]],
    ...['complex64', 'complex128'].map((dtype) => [dtype, range(2).map((i) => [i, -2.5])]),
  ];
  for (const [dtype, values] of cases) {
    const x = gpu.from(values, { dtype });
    equal(await x.toArray(), values, dtype);
    equal(await x.slice('-1:').item(), values.at(-1), dtype);
  }
  const x = iota(gpu, [2, 3]);
  equal(await x.permute().toArray(), [
    [0, 3],
    [1, 4],
    [2, 5],
  ]);
  equal(await arrays([x.slice(1, 1), x.slice(':, :0'), x.slice(':0')]), [4, [[], []], []]);
  for (const many of [x, x.slice(':0')]) await rejects(many.item(), 'invalid-dimensions', 'one element');
  await rejects(gpu.constant(0, { shape: [2 ** 30, 0] }).toArray(), 'limit-exceeded', 'read()');
}

export async function transposeAndFlattenAreViews(gpu) {
  const x = iota(gpu, [2, 3, 4]);
  ok(x.transpose(0, -1).equals(x.permute(2, 1, 0)) && x.transpose(1, 1).equals(x));
  equal(shapes([x.flatten(), x.flatten(1), x.flatten(0, -2), x.flatten(1, 1), x.slice(0, 0, 0).flatten()]), [
    [24],
    [2, 12],
    [6, 4],
    [2, 3, 4],
    [1],
  ]);
  ok(x.flatten().base === x);
  equal(await x.add(1).slice(':, :, 0').flatten().read(), [1, 5, 9, 13, 17, 21]);
  throws(() => x.transpose(0, 1).flatten(), 'invalid-argument', 'copy()');
  throws(() => x.flatten(2, 1), 'invalid-argument', 'axis 2');
  throws(() => x.transpose(), 'invalid-argument', 'permute()');
  throws(() => x.transpose(0, 3), 'invalid-argument', 'axis 3');
  equal(
    [x, x.slice(1), x.slice(':, :0'), x.unsqueeze(1), x.transpose(0, 1), x.flip(0), x.slice('..., :2')].map(
      (view) => view.isContiguous,
    ),
    [true, true, true, true, false, false, false],
  );
}

export async function splitAndUnbindAreViews(gpu) {
  const x = iota(gpu, [2, 4]);
  equal(await arrays(x.split(2, -1)), [
    [
      [0, 1],
      [4, 5],
    ],
    [
      [2, 3],
      [6, 7],
    ],
  ]);
  equal(shapes(x.split([1, 0, 3], 1)), [
    [2, 1],
    [2, 0],
    [2, 3],
  ]);
  equal(shapes(x.split(2)), [
    [1, 4],
    [1, 4],
  ]);
  equal(await arrays(x.mul(2).unbind(1)), [
    [0, 8],
    [2, 10],
    [4, 12],
    [6, 14],
  ]);
  equal(x.slice(':0').unbind(), []);
  const [top, bottom] = x.unbind();
  top.set(bottom);
  equal(await x.read(), [4, 5, 6, 7, 4, 5, 6, 7]);
  throws(() => x.split(3, 1), 'invalid-dimensions', '3 equal parts');
  for (const sizes of [[1, 2], [5, -1], []]) throws(() => x.split(sizes, 1), 'invalid-dimensions', 'add up to 4');
  throws(() => x.split(0), 'invalid-argument');
  throws(() => gpu.constant(0, { shape: [2 ** 31] }).unbind(), 'limit-exceeded');
}

export async function sliceTakesNumPysSubscript(gpu) {
  const x = iota(gpu, [2, 3, 4]);
  for (const text of [':, 1, ::2', '[:, 1, ::2]', ' [ :,1,::2, ] ']) ok(x.slice(text).equals(x.slice(':', 1, '::2')));
  equal(
    shapes([x.slice('None'), x.slice('..., None'), x.slice(':, None, 1, None'), x.slice('None', '...', 'None', 0)]),
    [
      [1, 2, 3, 4],
      [2, 3, 4, 1],
      [2, 1, 1, 4],
      [1, 2, 3, 1],
    ],
  );
  equal(await x.add(0).slice('1, ::-1, None, 0').toArray(), [[20], [16], [12]]);
  for (const text of ['', '[]', '[0', '0,,1', 'none', '0, 0, 0, None, 0'])
    throws(() => x.slice(text), 'invalid-argument');
}

export async function tileRepeatsAsNumPyDoes(gpu) {
  const x = iota(gpu, [2, 2]);
  equal(await x.tile(2).toArray(), [
    [0, 1, 0, 1],
    [2, 3, 2, 3],
  ]);
  equal(await x.permute().tile([2, 1]).read(), [0, 2, 1, 3, 0, 2, 1, 3]);
  equal(shapes([x.tile([3, 1, 2]), x.tile([]), x.tile([0, 2]), x.slice(0, 0).tile(3)]), [
    [3, 2, 4],
    [2, 2],
    [0, 4],
    [3],
  ]);
  const out = iota(gpu, [4, 2]);
  ok(out.slice('2:').permute().tile([1, 2], { out: out.permute() }).base === out);
  equal(await out.read(), [4, 5, 6, 7, 4, 5, 6, 7]);
  throws(() => x.tile(-1), 'invalid-argument');
  throws(() => x.tile([2 ** 40, 2 ** 40]), 'limit-exceeded');
}

export async function rollMovesAsNumPyDoes(gpu) {
  const x = iota(gpu, [2, 3]);
  for (const [args, expected] of [
    [[1], [5, 0, 1, 2, 3, 4]],
    [[[-3, 1]], [2, 3, 4, 5, 0, 1]],
    [
      [4, -1],
      [2, 0, 1, 5, 3, 4],
    ],
    [
      [1, [0, 1]],
      [5, 3, 4, 2, 0, 1],
    ],
    [
      [
        [1, -1],
        [0, 1],
      ],
      [4, 5, 3, 1, 2, 0],
    ],
    [
      [[1, 1], 1],
      [1, 2, 0, 4, 5, 3],
    ],
    [
      [0, 0],
      [0, 1, 2, 3, 4, 5],
    ],
  ])
    equal(await x.roll(...args).read(), expected, JSON.stringify(args));
  equal(await x.permute().roll(1).read(), [5, 0, 3, 1, 4, 2]);
  equal(x.slice(':0').roll(3, 0).shape, [0, 3]);
  equal(await x.roll(1, 1, { out: x }).read(), [2, 0, 1, 5, 3, 4]);
  throws(() => x.roll([1, 2, 3], [0, 1]), 'invalid-argument', 'one shift');
}

export async function scalarsAndArraysAreOperands(gpu) {
  const [x, long] = [iota(gpu, [2, 3]), iota(gpu, [40])];
  const before = gpu.memory().liveBytes;
  equal(await x.add([10, 20, 30]).read(), [10, 21, 32, 13, 24, 35]);
  equal(
    await x
      .mul([[2], [-1]])
      .clamp(-4n, Int32Array.of(1, 2, 3))
      .read(),
    [0, 2, 3, -3, -4, -4],
  );
  equal(gpu.explain(x, 7).length, 1);
  equal(await x.set(7).read(), Array(6).fill(7));
  equal(await x.set([1, 2, 3]).read(), [1, 2, 3, 1, 2, 3]);
  equal(await long.set(range(40).reverse()).read(), range(40).reverse());
  throws(() => x.add(range(40)), 'invalid-dimensions', '[40]');
  throws(() => x.set(range(40)), 'invalid-dimensions');
  throws(() => x.add([0.5]), 'dtype-mismatch', '0.5');
  throws(() => x.set(new Float32Array(3)), 'dtype-mismatch', 'Int32Array');
  throws(() => x.add('1'), 'invalid-argument', 'a source, a number or an array');
  equal(gpu.memory().liveBytes, before, 'the bytes left behind');

  const sum = long.add(range(40));
  equal(await sum.flip().read(), Array(40).fill(39));
  sum.dispose();
  long.clamp(range(40), range(40)).dispose();
  gpu.where(range(40), range(40), long).dispose();
  gpu.scope(() => void long.add(range(40)).copy({ out: long }));
  equal(gpu.memory().liveBytes, before, 'the bytes left behind by long arrays');
  equal(await gpu.scope(() => long.sub(range(40)).flip()).read(), range(40));

  const pairs = gpu.zeros([2], 'complex64');
  equal(await pairs.set([1, 2]).read(), [1, 2, 1, 2]);
  equal(
    await pairs
      .set([
        [1, 2],
        [3, 4],
      ])
      .read(),
    [1, 2, 3, 4],
  );
  equal(await gpu.zeros([2], 'bool').set([true, false]).toArray(), [true, false]);
}

export async function aMistakeSaysWhatToDo(gpu) {
  const x = iota(gpu, [2, 3]);
  for (const [call, ...naming] of [
    [() => gpu.from(new Float32Array(6), [2, 3]), '{ shape,', 'not [2, 3]'],
    [() => gpu.zeros({}), 'not an object'],
    [() => gpu.zeros([2, NaN]), 'each item of shape must be an integer, not NaN'],
    [() => gpu.from({}), 'an array, a typed array'],
    [() => gpu.from([1, 'a']), 'a BigInt or a boolean', "'a'"],
    [() => gpu.transform({ x, k: 2 }, 'x * k'), 'gpu.constant()'],
    [() => gpu.from(x), 'copy()'],
    [() => gpu.from([x, x]), 'stack()'],
    [() => x.add(Promise.resolve(1)), 'await'],
    [() => x.transpose(2, 0, 1), 'permute()'],
    [() => x.slice([0, 1]), 'take()'],
    [() => x.slice(x), 'take()'],
    [() => x.slice(':, [0, 2]'), 'take()'],
    [() => x.slice(null), "'None'"],
    [() => x.pad([1, 1]), '[before, after] for each axis'],
    [() => x.sum({ keepDims: true }), 'sum(undefined, {'],
    [() => x.sum(0, { keepdims: true }), "no option 'keepdims'", 'keepDims'],
    [() => x.roll(1, { axis: 1 }), 'before any options'],
    [() => x.max(x), 'maximum()'],
    [() => x.min(0.5), 'minimum()'],
    [() => x.resize(224), '[height, width]'],
    [() => x.add([1, 2, 3]).reshape(6), 'broadcast', 'copy()'],
    [() => gpu.toTexture(x, { origin: [1, 1] }), 'out'],
  ])
    throws(call, 'invalid-argument', ...naming);
  throws(() => gpu.from(new Uint8Array(4), { dtype: 'bfloat16' }), 'dtype-mismatch', 'DataView');
  await rejects(gpu.transform({ s: x.cast('float32') }, 's > 0.25').read(), 'shader', 'f32', "'bool'");
}

export function aPairOfResultsIsDisposedTogether(gpu) {
  const x = iota(gpu, [4]);
  const before = gpu.memory().liveBytes;
  const [best, found] = [x.topk(2), x.flatnonzero()];
  equal(Object.keys(best), ['values', 'indices']);
  best.dispose();
  found[Symbol.dispose]();
  equal(gpu.memory().liveBytes, before);
}

export async function aProgramKeepsItsPlainOperands(gpu) {
  const [x, y] = [gpu.zeros([40], 'int32'), gpu.zeros([40], 'int32')];
  const before = gpu.memory().liveBytes;
  const program = gpu.record(() => {
    y.set(range(40));
    y.slice(':2').set([100, 200]);
    x.set(x.add(range(40)).add(y));
    return x.roll(1).tile(2);
  });
  // These would take over any buffer that the program had let go.
  gpu.scope(() => range(4).forEach(() => gpu.from(new Int32Array(40).fill(-1))));
  program.run();
  program.run();
  equal(await program.result.slice(':4').read(), [156, 200, 402, 8]);
  program.dispose();
  equal(gpu.memory().liveBytes, before);
}

/** The bytes in chunks of drawn sizes. `state` tells how far it was read, and why it was cancelled. */
function chunked(bytes, nextSize) {
  const state = { sent: 0 };
  const source = {
    pull(controller) {
      if (state.sent === bytes.length) return controller.close();
      const chunk = bytes.slice(state.sent, state.sent + nextSize());
      state.sent += chunk.length;
      controller.enqueue(chunk);
    },
    cancel: (reason) => void (state.reason = reason),
  };
  return Object.assign(new ReadableStream(source, { highWaterMark: 0 }), { state });
}

export async function writeStreamTakesAnyChunksIntoAnyView(gpu) {
  const [draw, values] = [seeded(3), Int16Array.from(range(15), (i) => 1000 + i)];
  const bytes = new Uint8Array(values.buffer);
  const inputs = [() => chunked(bytes, () => draw(4)), () => new Response(bytes), () => new File([bytes], 'weights')];
  for (const input of inputs) {
    for (const viewOf of [(x) => x.slice('1:16'), (x) => x.slice(':30').reshape(5, 6).slice(':, ::-2').permute()]) {
      const [x, heard] = [gpu.zeros([31], 'int16'), []];
      await viewOf(x).writeStream(input(), { onProgress: (...bytes) => heard.push(bytes) });
      equal(await viewOf(x).read(), values);
      equal((await x.read()).filter(Boolean).length, 15, 'the elements written');
      equal(heard.at(-1), [30, 30]);
    }
  }
  await gpu.zeros([0, 3]).permute().writeStream(new Response(null));
}

export async function writeStreamHoldsOnlyAFewParts(gpu) {
  const [rows, columns, draw] = [2731, 3001, seeded(5)];
  const bytes = new Uint8Array(new Uint32Array(rows * columns).map((_, i) => i).buffer);
  const x = gpu.empty([columns, rows], 'uint32');
  const [buffers, writes] = [watchBuffers(gpu.device), spy(gpu.device.queue, 'writeBuffer')];
  await x.permute().writeStream(chunked(bytes, () => 1 + draw(2 ** 22)));
  ok(buffers.peakBytes < bytes.length / 3, `${buffers.peakBytes} bytes of staging`);
  ok(writes.every(([, , data]) => data.buffer.byteLength < bytes.length / 3));
  each(await x.read(), x.size, (i) => (i % rows) * columns + Math.floor(i / rows));
}

export async function writeStreamRefusesTheWrongLength(gpu) {
  const x = iota(gpu, [4], 'uint8');
  const [short, long] = [3, 100].map((length) => chunked(new Uint8Array(length), () => 1));
  await rejects(x.writeStream(short), 'invalid-dimensions', 'too few', '3', 'uint8[4]');
  await rejects(x.writeStream(long), 'invalid-dimensions', 'too many');
  equal([long.state.sent, long.state.reason.code, long.locked], [5, 'invalid-dimensions', false]);
  await rejects(x.writeStream(new Blob(['12345'])), 'invalid-dimensions', 'too many');
  await rejects(x.writeStream(new Response('1234', { status: 404 })), 'invalid-argument', '404');
  await rejects(x.writeStream(Promise.resolve()), 'invalid-argument', 'await');
  await rejects(x.writeStream(new Blob(['1234']).stream().pipeThrough(new TextDecoderStream())), 'invalid-argument');
  await rejects(x.broadcastTo([2, 4]).writeStream(new Blob(['12345678'])), 'invalid-argument');
  const used = new Response('1234');
  await used.text();
  await rejects(x.writeStream(used), 'invalid-argument', 'fetch');
  const [recorded] = gpu.record(() => [x.writeStream(new Blob(['1234']))]).result;
  await rejects(recorded, 'invalid-argument', 'program');
  equal(await x.read(), [0, 1, 2, 3]);
}

export async function writeStreamStopsWhenAbortedOrBroken(gpu) {
  const [x, reason, aborter] = [gpu.zeros([4], 'uint8'), new Error('enough'), new AbortController()];
  const failureOf = (promise) => promise.catch((error) => error);
  let cancelled;
  const stalled = failureOf(
    x.writeStream(new ReadableStream({ cancel: (why) => void (cancelled = why) }), { signal: aborter.signal }),
  );
  await nextTask();
  aborter.abort(reason);
  ok((await stalled) === reason && cancelled === reason);
  ok((await failureOf(x.writeStream(new Blob(['1234']), { signal: aborter.signal }))) === reason);
  ok((await failureOf(x.writeStream(new ReadableStream({ pull: (stream) => stream.error(reason) })))) === reason);
  equal(await x.read(), [0, 0, 0, 0]);
  await rejects(x.writeStream(new Blob(['1234']), { onProgress: () => x.dispose() }), 'disposed');
}
