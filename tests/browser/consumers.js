// Reductions, selections and indexing through the JavaScript API: alone, into `out`, in a scope and in a program.
// tests/gpu compares every dtype and layout with the reference.

import { equal, ok, rejects, seeded, throws, watchBuffers } from './support.js';

const [ROWS, COLUMNS] = [3, 8];

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const columnsOf = (rows) => rows[0].map((_, k) => rows.map((row) => row[k]));
const ranked = (row, sign) => [...row.keys()].sort((a, b) => sign * (row[b] - row[a]));

/** Few values, so that there are ties and zeros. */
function drawRows(seed) {
  const draw = seeded(seed);
  return Array.from({ length: ROWS }, () => Array.from({ length: COLUMNS }, () => draw(7) - 2));
}

/**
 * `call` takes a source and more options, and gives a tensor or an object of them.
 * `expected` takes the source's rows, and gives the same as plain values.
 */
async function checkEveryWay(gpu, call, expected) {
  const valuesOf = async (result) =>
    result.toArray?.() ??
    Object.fromEntries(
      await Promise.all(Object.entries(result).map(async ([name, part]) => [name, await part.toArray()])),
    );
  using stored = gpu.from(columnsOf(drawRows(1)), { dtype: 'int8' });
  const source = stored.transpose(0, 1).cast('float32');
  const { liveBytes } = gpu.memory();

  const alone = call(source, {});
  equal(await valuesOf(alone), expected(drawRows(1)), `${call} alone`);
  const kept = gpu.scope(() => (call(source, {}), call(source, {})));
  equal(await valuesOf(kept), expected(drawRows(1)), `${call} in a scope`);

  if (alone.shape) {
    using pairs = gpu.zeros([...alone.shape, 2], alone.dtype);
    const out = pairs.slice('..., 1');
    ok(call(source, { out }) === out, `${call} returning out`);
    equal(await out.toArray(), expected(drawRows(1)), `${call} into out`);
    equal(
      (await pairs.read()).filter((value, i) => i % 2 === 0 && value),
      [],
      `${call} beside out`,
    );
  }

  const program = gpu.record(() => call(source, {}));
  for (const seed of [2, 3]) {
    stored.write(columnsOf(drawRows(seed)));
    program.run();
    equal(await valuesOf(program.result), expected(drawRows(seed)), `${call} in a program`);
  }
  for (const owner of [alone, kept, program]) owner.dispose();
  equal(gpu.memory().liveBytes, liveBytes, `the bytes left by ${call}`);
}

async function checkAll(gpu, cases) {
  for (const [call, expected] of cases) await checkEveryWay(gpu, call, expected);
  equal(gpu.errors, []);
}

export const reductions = (gpu) =>
  checkAll(gpu, [
    [(x, more) => x.sum(undefined, more), (rows) => total(rows.flat())],
    [
      (x, more) => x.gt(0).sum([0], more),
      (rows) => columnsOf(rows).map((column) => BigInt(column.filter((v) => v > 0).length)),
    ],
    [(x, more) => x.sum(-1, { dtype: 'int16', keepDims: true, ...more }), (rows) => rows.map((row) => [total(row)])],
    [(x, more) => x.mean(1, more), (rows) => rows.map((row) => total(row) / COLUMNS)],
    [(x, more) => x.min(0, more), (rows) => columnsOf(rows).map((column) => Math.min(...column))],
    [(x, more) => x.max([0, 1], { keepDims: true, ...more }), (rows) => [[Math.max(...rows.flat())]]],
    [(x, more) => x.gt(2).any(0, more), (rows) => columnsOf(rows).map((column) => column.some((v) => v > 2))],
    [(x, more) => x.all(0, more), (rows) => columnsOf(rows).map((column) => column.every(Boolean))],
    [(x, more) => x.argmax(1, { keepDims: true, ...more }), (rows) => rows.map((row) => [ranked(row, 1)[0]])],
  ]);

export const scansAndCounts = (gpu) =>
  checkAll(gpu, [
    [(x, more) => x.cumsum(1, more), (rows) => rows.map((row) => row.map((_, k) => total(row.slice(0, k + 1))))],
    [
      (x) => x.flatnonzero({ size: 23, fill: -1 }),
      (rows) => {
        const found = [...rows.flat().keys()].filter((i) => rows.flat()[i]);
        return { indices: Array.from({ length: 23 }, (_, k) => found[k] ?? -1), count: found.length };
      },
    ],
    [
      (x, more) => x.histogram(2, { range: [-1, 3], ...more }),
      (rows) =>
        [
          [-1, 0],
          [1, 2, 3],
        ].map((bin) => rows.flat().filter((v) => bin.includes(v)).length),
    ],
  ]);

export const theBestFew = (gpu) =>
  checkAll(
    gpu,
    [true, false].map((largest) => [
      (x) => x.topk(5, -1, { largest }),
      (rows) => {
        const indices = rows.map((row) => ranked(row, largest ? 1 : -1).slice(0, 5));
        return { values: indices.map((best, k) => best.map((i) => rows[k][i])), indices };
      },
    ]),
  );

export function picksAndPlaces(gpu) {
  const picks = [
    [7, 0],
    [-1, 2],
    [3, 3],
  ];
  const onGpu = gpu.from(picks, { dtype: 'int16' });
  const picked = (rows) => rows.map((row, k) => picks[k].map((i) => row.at(i)));
  return checkAll(gpu, [
    [(x, more) => x.takeAlongAxis(picks, 1, more), picked],
    [(x, more) => x.takeAlongAxis(onGpu, undefined, more), picked],
    [(x, more) => x.copy(more).put([2, 0, 2], x, 0), (rows) => [rows[1], rows[1], rows[2]]],
    [(x, more) => x.copy(more).put(onGpu.slice(0), 9), (rows) => rows.with(0, rows[0].with(7, 9).with(0, 9))],
    [
      (x, more) => x.copy(more).putAlongAxis(onGpu, [8, 9], 1),
      (rows) => rows.map((row, k) => row.with(picks[k][0], 8).with(picks[k][1], 9)),
    ],
  ]);
}

export async function emptyAxes(gpu) {
  const none = gpu.zeros([2, 0]);
  const results = [none.sum(1), none.mean(1), none.any(1), none.all(1), none.max(0), none.cumsum(1), none.histogram(2)];
  equal(await Promise.all(results.map((result) => result.toArray())), [
    [0, 0],
    [NaN, NaN],
    [false, false],
    [true, true],
    [],
    [[], []],
    [0, 0],
  ]);
  equal([await none.topk(0).values.toArray(), await none.flatnonzero().count.item()], [[[], []], 0]);
  throws(() => none.min(1), 'invalid-dimensions');
}

export async function aChainIsConsumedInPlace(gpu) {
  const x = gpu.counting(0, { shape: [4, 2 ** 17] }).copy();
  const buffers = watchBuffers(gpu.device);
  const chain = x.sub(x.max(1, { keepDims: true })).ge(-9);
  equal(await chain.sum(1, { dtype: 'int32' }).toArray(), [10, 10, 10, 10]);
  equal(await chain.flatnonzero({ size: 1 }).indices.toArray(), [2 ** 17 - 10]);
  equal(await chain.cast('uint8').histogram(2).toArray(), [x.size - 40, 40]);
  ok(buffers.peakBytes < x.size, `allocating less than the chain's size, not ${buffers.peakBytes} bytes,`);
}

export async function aGrowingTensorNeedsFewKernels(gpu) {
  let rows = gpu.zeros([2, 0, 8], 'float16');
  for (let step = 0; step < 300; step++) {
    using shorter = rows;
    const added = gpu.constant(1, { shape: [2, 1, 8], dtype: 'float16' });
    rows = gpu.scope(() => gpu.concat([shorter, added], 1).take([1, 0], 0));
    using totals = rows.sum(1);
    if (step % 100 === 99) equal(await totals.read(), Array(16).fill(step + 1));
  }
  const { pipelines } = gpu.memory();
  ok(pipelines <= 8, `at most 8 pipelines in all, where there are ${pipelines},`);
}

export async function refusalsLeaveNothingBehind(gpu) {
  const x = gpu.zeros([2, 9000]);
  const { liveBytes } = gpu.memory();
  throws(() => x.cast('float64').sum(), 'unsupported', 'float64');
  throws(() => x.cast('float64').histogram(4), 'unsupported', 'float64');
  throws(() => x.sum([1, -1]), 'invalid-argument');
  throws(() => x.sum(0, { keepdims: true }), 'invalid-argument', 'keepdims');
  throws(() => x.sum(0, { out: x }), 'invalid-dimensions');
  throws(() => x.topk(8193), 'limit-exceeded', '8193');
  throws(() => x.histogram(2 ** 20 + 1), 'limit-exceeded');
  throws(() => x.put([2], Array(9000).fill(1), 0), 'out-of-bounds', '2');
  throws(() => x.takeAlongAxis([0], 1), 'invalid-dimensions');
  equal(gpu.memory().liveBytes, liveBytes);
  await gpu.synchronize();
}

export async function aBadIndexInATensorFailsLaterReads(gpu) {
  const x = gpu.zeros([3]).put(gpu.from([1, 3], { dtype: 'int32' }), 5);
  await rejects(x.sum().item(), 'out-of-bounds', '3');
  equal(await x.set(1).toArray(), [1, 1, 1]);
}
