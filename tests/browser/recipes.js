// The functions of docs/recipes.md, against values worked out in plain JavaScript.

import * as ort from 'onnxruntime-web/webgpu';
import { init } from 'restride';
import * as recipes from '../../docs/recipes.md';
import { listOf, onnxSession, readBackBytes } from './fixtures/jobs.js';
import { painted } from './fixtures/pictures.js';
import { each, equal, ok, open, pixelsOf, seeded, watchBuffers } from './support.js';

const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The positions of the `k` greatest values. A stable sort puts the lower position first in a tie. */
const greatest = (values, k) => [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, k);

async function checkNothingLeft(gpu, ...owned) {
  await gpu.synchronize();
  for (const handle of owned) handle.dispose();
  equal(gpu.memory().liveBytes, 0, 'the bytes left');
}

export async function detection(gpu) {
  const [draw, boxes] = [seeded(1), 8400];
  // Most boxes score low, and scores are coarse, so that both boxes and classes tie.
  const ceilings = listOf(boxes, () => (draw(40) ? 8 : 8 + draw(56)));
  const data = Float32Array.from({ length: 84 * boxes }, (_, i) =>
    i < 4 * boxes ? draw(640) : draw(ceilings[i % boxes]) / 64,
  );
  const all = listOf(boxes, (box) => {
    const column = listOf(84, (row) => data[row * boxes + box]);
    const score = Math.max(...column.slice(4));
    return { score, label: column.slice(4).indexOf(score), box: column.slice(0, 4) };
  }).sort((a, b) => b.score - a.score);

  const output = gpu.from(data, { shape: [84, boxes] });
  const readBack = readBackBytes(gpu.device);
  const counts = [];
  for (const threshold of [undefined, 0.75, 2]) {
    const found = await recipes.detect(gpu, output, { threshold });
    equal(found, all.filter(({ score }) => score >= (threshold ?? 0.25)).slice(0, 100));
    counts.push(found.length);
  }
  ok(
    counts[0] === 100 && counts[1] > 0 && counts[1] < 100 && counts[2] === 0,
    `a full, a short and no list: ${counts}`,
  );
  ok(readBack() < 3 * 4096, `reading back only the rows, not ${readBack()} bytes,`);
  await checkNothingLeft(gpu, output);
}

/** Bilinear between pixel centres, which is all that growing an image takes. */
function sampled(rows, x, y) {
  const between = (length, at, valueAt) => {
    const inside = Math.min(Math.max(at * length - 0.5, 0), length - 1);
    const [first, share] = [Math.floor(inside), inside % 1];
    return valueAt(first) * (1 - share) + valueAt(Math.ceil(inside)) * share;
  };
  return between(rows.length, y, (row) => between(rows[0].length, x, (column) => rows[row][column]));
}

export async function matting(gpu) {
  const [draw, width, height] = [seeded(2), 75, 50];
  const rows = listOf(12, () => listOf(16, () => draw(1000) / 250 - 2));
  const photo = painted(width, height, (x, y) => [3 * x, 5 * y, 200, 255]);
  const sigmoids = rows.map((row) => row.map((logit) => 1 / (1 + Math.exp(-logit))));
  const [low, high] = [Math.min(...sigmoids.flat()), Math.max(...sigmoids.flat())];
  const alphaAt = (i) =>
    (sampled(sigmoids, ((i % width) + 0.5) / width, (Math.floor(i / width) + 0.5) / height) - low) / (high - low);

  const [logits, canvas] = [gpu.from(rows), new OffscreenCanvas(1, 1)];
  const readBack = readBackBytes(gpu.device);
  recipes.cutOut(gpu, logits, photo, canvas);
  const shown = await pixelsOf(canvas);
  equal([canvas.width, canvas.height, readBack()], [width, height, 0]);
  each(
    shown.filter((_, i) => i % 4 === 3),
    width * height,
    (i) => 255 * alphaAt(i),
    0.51,
  );
  // A canvas holds colours times alpha, so they are only as exact as that product.
  const timesAlpha = (data, i) => (data[i] * shown[i | 3]) / 255;
  each(
    listOf(shown.length, (i) => (i % 4 === 3 ? 0 : timesAlpha(shown, i))),
    shown.length,
    (i) => (i % 4 === 3 ? 0 : timesAlpha(photo.data, i)),
    1.5,
  );
  await checkNothingLeft(gpu, logits);
}

export async function mattingOfAFlatMask(gpu) {
  const canvas = new OffscreenCanvas(1, 1);
  recipes.cutOut(
    gpu,
    gpu.constant(3, { shape: [2, 2], dtype: 'float16' }),
    painted(3, 3, () => [9, 9, 9, 255]),
    canvas,
  );
  each(await pixelsOf(canvas), 36, () => 0);
  await checkNothingLeft(gpu);
}

export async function embeddings() {
  const [draw, lengths, tokens, size] = [seeded(3), [11, 4, 1, 0], 11, 96];
  const table = listOf(50, () => listOf(size, () => draw(2000) / 1024 - 1));
  const sentences = lengths.map(() => listOf(tokens, () => draw(table.length)));
  const dims = [lengths.length, tokens];
  const session = await onnxSession(
    {
      nodes: [
        ['Gather', ['table', 'x'], 'rows'],
        ['Add', ['rows', 'rows'], 'y'],
      ],
      constants: { table },
    },
    { dtype: 'int32', shape: dims },
    { dtype: 'float32', shape: [...dims, size] },
  );
  const gpu = await init({ device: await ort.env.webgpu.device });
  const { y } = await session.run({ x: new ort.Tensor('int32', sentences.flat(), dims) });
  const mask = lengths.flatMap((length) => listOf(tokens, (k) => BigInt(k < length)));

  const readBack = readBackBytes(gpu.device);
  const vectors = await recipes.embed(gpu, y, new ort.Tensor('int64', mask, dims));
  equal([y.location, readBack(), vectors.length], ['gpu-buffer', 4 * lengths.length * size, lengths.length]);
  vectors.forEach((vector, k) => {
    // Scaling to length 1 undoes both the model's doubling and the mean's divisor.
    const sum = listOf(size, (i) => total(sentences[k].slice(0, lengths[k]).map((id) => table[id][i])));
    each(vector, size, (i) => sum[i] / (Math.hypot(...sum) || 1), 1e-6);
  });
  y.dispose();
  await checkNothingLeft(gpu);
  gpu.dispose();
  await session.release();
}

const [PAGE_SIZE, HEADS, HEAD_SIZE, VOCABULARY] = [4, 2, 33, 5000];

const decodingTensors = (gpu, pages, pageTable) => ({
  cache: gpu.zeros([pages, PAGE_SIZE, HEADS, HEAD_SIZE], 'float16'),
  pageTable: gpu.from(pageTable, { dtype: 'int32' }),
  position: gpu.zeros([], 'int32'),
  entry: gpu.zeros([HEADS, HEAD_SIZE]),
  logits: gpu.zeros([VOCABULARY]),
  temperature: gpu.from(1),
});

export async function decoding(gpu) {
  const [draw, pages, pageTable, steps, entrySize] = [seeded(4), 6, [4, 0, 3], 10, HEADS * HEAD_SIZE];
  const tensors = decodingTensors(gpu, pages, pageTable);
  const program = recipes.recordDecoding(gpu, tensors);
  const cache = Array(tensors.cache.size).fill(0);
  for (let step = 0; step < steps; step++) {
    const [entry, logits] = [listOf(entrySize, () => draw(2048) / 8), listOf(VOCABULARY, () => draw(1024) / 64 - 8)];
    const temperature = [0.5, 1, 0.7, 2][step % 4];
    cache.splice(
      (pageTable[Math.floor(step / PAGE_SIZE)] * PAGE_SIZE + (step % PAGE_SIZE)) * entrySize,
      entrySize,
      ...entry,
    );
    const tokens = greatest(logits, 40);
    const weights = tokens.map((token) => Math.exp(logits[token] / temperature));
    // The middle of one token's share of the probability.
    const pick = draw(40);
    const random = (total(weights.slice(0, pick)) + weights[pick] / 2) / total(weights);

    tensors.entry.write(entry);
    tensors.logits.write(logits);
    tensors.temperature.set(temperature);
    equal(await recipes.nextToken(program, random), tokens[pick]);
    equal(await program.result.tokens.read(), tokens);
    each(await program.result.probabilities.read(), 40, (k) => weights[k] / total(weights), 1e-6);
  }
  equal(await tensors.position.item(), steps);
  each(await tensors.cache.flatten().toArray(), cache.length, (i) => cache[i]);
  await checkNothingLeft(gpu, program, ...Object.values(tensors));
}

/** The sizes in each command that `work` encodes. */
async function commandsOf(work) {
  const commands = [];
  const watched = [
    [GPUComputePassEncoder.prototype, 'dispatchWorkgroups'],
    [GPUCommandEncoder.prototype, 'copyBufferToBuffer'],
    [GPUCommandEncoder.prototype, 'clearBuffer'],
  ].map(([prototype, name]) => [prototype, name, prototype[name]]);
  for (const [prototype, name, original] of watched) {
    prototype[name] = function (...args) {
      commands.push([name, name === 'dispatchWorkgroups' ? args : (args.at(-1).size ?? args.at(-1))]);
      return original.apply(this, args);
    };
  }
  try {
    await work();
  } finally {
    for (const [prototype, name, original] of watched) prototype[name] = original;
  }
  return commands;
}

export async function decodingCostsTheSameForAnyCache(gpu) {
  async function costOf(pages) {
    const tensors = decodingTensors(
      gpu,
      pages,
      listOf(pages, (page) => pages - 1 - page),
    );
    tensors.position.set(pages * PAGE_SIZE - 2);
    const buffers = watchBuffers(gpu.device);
    const program = recipes.recordDecoding(gpu, tensors);
    await program.compile();
    await recipes.nextToken(program);
    const commands = await commandsOf(() => recipes.nextToken(program));
    await checkNothingLeft(gpu, program, ...Object.values(tensors));
    return { commands, bytes: buffers.peakBytes };
  }
  const [small, large] = [await costOf(2), await costOf(50_000)];
  ok(
    small.commands.some(([name]) => name === 'dispatchWorkgroups'),
    'seeing the dispatches',
  );
  equal(large.commands, small.commands);
  ok(large.bytes <= small.bytes, `no more memory for a large cache, where ${small.bytes} became ${large.bytes},`);
}

export async function safetensors(gpu) {
  const [draw, rows, columns] = [seeded(5), 301, 77];
  // Eight significant bits fit both dtypes.
  const values = Float32Array.from({ length: rows * columns }, () => (draw(511) - 255) * 2 ** (draw(12) - 10));
  const upperHalves = new Uint16Array(values.buffer).filter((_, i) => i % 2);
  const header = JSON.stringify({
    before: { dtype: 'U8', shape: [3], data_offsets: [0, 3] },
    weight: { dtype: 'BF16', shape: [rows, columns], data_offsets: [3, 3 + upperHalves.byteLength] },
  });
  const url = URL.createObjectURL(
    new Blob([BigUint64Array.of(BigInt(header.length)), header, 'abc', upperHalves, 'z']),
  );

  const readBack = readBackBytes(gpu.device);
  const weight = await recipes.loadTransposed(gpu, url, 'weight');
  equal([String(weight), weight.isContiguous, readBack()], [`Tensor float16[${columns}, ${rows}]`, true, 0]);
  each(await weight.flatten().toArray(), values.length, (i) => values[(i % rows) * columns + Math.floor(i / rows)]);
  const refusal = await recipes.loadTransposed(gpu, url, 'before').catch(({ message }) => message);
  equal(refusal, `${url} has no bfloat16 tensor before`);
  URL.revokeObjectURL(url);
  await checkNothingLeft(gpu, weight);
}

export async function fourBitBlocks(gpu) {
  const [draw, count] = [seeded(6), 501];
  const scales = listOf(count, () => (draw(255) - 127) / 256);
  const levels = listOf(count, () => listOf(32, () => draw(16)));
  const bytes = levels.flatMap((block, k) => [
    ...new Uint8Array(Float16Array.of(scales[k]).buffer),
    ...listOf(16, (i) => block[i] + 16 * block[16 + i]),
  ]);
  const blocks = gpu.from(Uint8Array.from(bytes), { shape: [count, 18] });
  const weights = recipes.fromQ4(gpu, blocks);
  equal(String(weights), `Tensor float16[${count}, 32]`);
  each(await weights.read(), 32 * count, (i) => (levels[i >> 5][i % 32] - 8) * scales[i >> 5]);
  await checkNothingLeft(gpu, blocks, weights);
}

export async function fp8(gpu) {
  const bytes = gpu.counting(0, { shape: [16, 16], dtype: 'uint8' });
  // E4M3's fields, put in a float16, give its value over 256.
  const asFloat16 = new Float16Array(
    Uint16Array.from({ length: 256 }, (_, b) => ((b & 128) << 8) | ((b & 127) << 7)).buffer,
  );
  for (const scale of [undefined, 0.3]) {
    using weights = recipes.fromFp8(gpu, bytes, scale);
    equal(String(weights), 'Tensor float16[16, 16]');
    equal(
      await weights.read(),
      asFloat16.map((value, byte) => (byte % 128 === 127 ? NaN : value * 256 * (scale ?? 1))),
    );
  }
  await checkNothingLeft(gpu);
}

export async function scannedVolume(gpu) {
  const [draw, shape] = [seeded(7), [37, 21, 45]];
  const voxels = listOf(shape[0], (x) =>
    listOf(shape[1], (y) => listOf(shape[2], () => draw(60 * (x + y) + 9) - 1024)),
  );
  const flat = voxels.flat(2);
  const file = new DataView(new ArrayBuffer(2 * flat.length));
  voxels.forEach((plane, x) =>
    plane.forEach((row, y) => row.forEach((voxel, z) => file.setInt16(2 * (x + shape[0] * (y + shape[1] * z)), voxel))),
  );
  const [low, high] = [Math.min(...flat), Math.max(...flat)];
  const counts = Array(256).fill(0);
  for (const voxel of flat) counts[Math.min(Math.floor(((voxel - low) * 256) / (high - low)), 255)]++;

  const [canvas, readBack] = [new OffscreenCanvas(1, 1), readBackBytes(gpu.device)];
  const volume = await recipes.loadVolume(gpu, new Response(file), shape);
  const surveyed = recipes.survey(gpu, volume, canvas);
  const shown = await pixelsOf(canvas);
  equal(await surveyed, { low, high, counts });
  ok(readBack() < 2048, `reading back only the range and the counts, not ${readBack()} bytes,`);
  const peaks = voxels.flat().map((row) => Math.max(...row));
  each(shown, 4 * peaks.length, (i) => (i % 4 === 3 ? 255 : (255 * (peaks[i >> 2] - low)) / (high - low)), 0.6);
  equal(await volume.toArray(), voxels);
  await checkNothingLeft(gpu, volume);
}

async function checkVolume(gpu, side, extents) {
  const [[depth, height, width], index] = [extents, side - 111];
  const voxel = (z, y, x) => (z * 7919 + y * 523 + x) & 0xffff;
  function* chunks() {
    const starts = extents.map((extent) => Array.from({ length: Math.ceil(side / extent) }, (_, k) => k * extent));
    for (const origin of starts[0].flatMap((z) => starts[1].flatMap((y) => starts[2].map((x) => [z, y, x])))) {
      const data = new Uint16Array(depth * height * width);
      for (let i = 0, z = 0; z < depth; z++)
        for (let y = 0; y < height; y++)
          for (let x = 0; x < width; x++) data[i++] = voxel(origin[0] + z, origin[1] + y, origin[2] + x);
      yield { origin, chunk: { data, shape: extents, stride: [height * width, width, 1] } };
    }
  }
  const whole = recipes.assemble(gpu, [side, side, side], chunks());
  for (const axis of [0, 1, 2]) {
    each(await recipes.reslice(whole, axis, index).read(), side * side, (i) =>
      voxel(...[Math.floor(i / side), i % side].toSpliced(axis, 0, index)),
    );
  }
  const texture = recipes.asTexture(gpu, whole);
  equal([texture.dimension, texture.format, texture.depthOrArrayLayers], ['3d', 'r16uint', side]);
  each(await gpu.fromTexture(texture).read(), side ** 3, (i) =>
    voxel(Math.floor(i / side / side), Math.floor(i / side) % side, i % side),
  );
  texture.destroy();
}

export const chunkedVolume = (gpu) => checkVolume(gpu, 128, [50, 37, 75]);

export async function chunkedVolumeLargerThanABinding() {
  // A software adapter takes minutes to move this much with the general kernel.
  const gpu = await open({ kernels: 'tuned' });
  await checkVolume(gpu, 512, [200, 150, 300]).finally(() => gpu.device.destroy());
}
