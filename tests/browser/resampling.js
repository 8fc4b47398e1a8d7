// `resize` and `warp`, on values that can be worked out by hand.

import { picture, tensorOf } from './fixtures/pictures.js';
import { each, equal, iota, throws } from './support.js';

export async function aChainIsResizedIntoAView(gpu) {
  const [ramp, out] = [gpu.counting(0, { shape: [2, 1, 2] }).mul(4), gpu.zeros([4, 1, 2])];
  ramp.resize([1, 4], { out: out.permute(2, 1, 0) });
  equal(await out.read(), [0, 8, 1, 9, 3, 11, 4, 12]);
}

export async function nearestResizesAnyDtype(gpu) {
  const labels = gpu.from([[2n ** 60n + 1n, -7n]], { dtype: 'int64' });
  equal(await labels.resize([2, 3], { filter: 'nearest' }).slice(1).read(), [2n ** 60n + 1n, -7n, -7n]);
  throws(() => labels.resize([2, 3]), 'unsupported', 'int64', 'nearest');
}

export async function aDetectorsBoxesBecomeABatchOfCrops(gpu) {
  const image = tensorOf(gpu, picture(40, 30)).permute(2, 0, 1);
  const corners = gpu.from([
    [5, 7],
    [30, 20],
  ]);
  const matrices = gpu.concat(
    [
      gpu
        .from([
          [1, 0],
          [0, 1],
        ])
        .broadcastTo([2, 2, 2]),
      corners.unsqueeze(2),
    ],
    2,
  );
  const expected = await gpu.stack([image.slice(':, 7:13, 5:13'), image.slice(':, 20:26, 30:38')]).read();
  for (const filter of ['bilinear', 'nearest']) {
    const crops = image.warp(matrices, [6, 8], { filter });
    equal([crops.shape, await crops.read()], [[2, 4, 6, 8], expected], filter);
  }
}

export async function aWarpTurnsAndScales(gpu) {
  const image = iota(gpu, [4, 6], 'float32');
  const quarterTurn = gpu.from([
    [
      [0, -1, 6],
      [1, 0, 0],
    ],
  ]);
  equal(await image.warp(quarterTurn, [6, 4]).read(), await image.permute(1, 0).flip(0).read());
  // Bilinear sampling is exact on a ramp.
  const [a, b, c, d, e, f] = [0.8, -0.6, 3, 0.6, 0.8, 0.25];
  each(
    await image
      .warp(
        gpu.from([
          [
            [a, b, c],
            [d, e, f],
          ],
        ]),
        [2, 3],
      )
      .read(),
    6,
    (i) => {
      const [x, y] = [(i % 3) + 0.5, Math.floor(i / 3) + 0.5];
      return a * x + b * y + c - 0.5 + 6 * (d * x + e * y + f - 0.5);
    },
    1e-4,
  );
}

export async function whatLiesOutsideIsTheFill(gpu) {
  const pixels = gpu.from([[[100], [200]]], { dtype: 'uint8' });
  const shifts = gpu.from(
    [-1.5, 1e30, NaN].map((x) => [
      [1, 0, x],
      [0, 1, 0],
    ]),
  );
  const warped = pixels.warp(shifts, [1, 4], { axes: [0, 1], fill: 10 });
  equal(
    [warped.shape, await warped.read()],
    [
      [3, 1, 4, 1],
      [10, 55, 150, 105, ...Array(8).fill(10)],
    ],
  );
}

export async function aProgramWarpsByItsMatricesAsTheyAreThen(gpu) {
  const [image, matrices] = [iota(gpu, [3, 3], 'float32'), gpu.zeros([1, 2, 3])];
  const crop = gpu.record(() => image.warp(matrices, [2, 2]).resize([1, 1]));
  for (const [left, mean] of [
    [0, 2],
    [1, 3],
  ]) {
    matrices.write([
      [
        [1, 0, left],
        [0, 1, 0],
      ],
    ]);
    crop.run();
    equal(await crop.result.read(), [mean]);
  }
}

export async function misfitsAreRefused(gpu) {
  const image = gpu.zeros([4, 4]);
  throws(() => image.warp(gpu.zeros([1, 3, 3]), [2, 2]), 'invalid-dimensions', '[1, 3, 3]');
  throws(() => image.warp(gpu.zeros([1, 2, 3], 'int32'), [2, 2]), 'dtype-mismatch', 'int32');
  throws(() => image.warp(gpu.zeros([1, 2, 3]), [2, 2], { filter: 'bicubic' }), 'invalid-argument', 'bicubic');
  throws(() => image.resize([2, 2], { axes: [0, 0] }), 'invalid-argument', 'axes');
  throws(() => image.resize([2, 2], { box: [0, 0, 5, 4] }), 'out-of-bounds', 'box');
}
