// Each consumer beside a plain loop. The data is whole numbers with many ties, so that sums are exact in any order.

import { mustMatch, randomBytes } from '../measure.js';

/** @import { Gpu, Source, Tensor } from 'restride' */
/** @import { Check } from './check.js' */

const [ROWS, COLUMNS] = [131, 521];
const values = Array.from(randomBytes(ROWS * COLUMNS), (byte) => byte - 128);

/** @type {<Item>(length: number, at: (i: number) => Item) => Item[]} */
const tabulate = (length, at) => Array.from({ length }, (_, i) => at(i));
const rows = tabulate(ROWS, (i) => values.slice(i * COLUMNS, (i + 1) * COLUMNS));
const columns = tabulate(COLUMNS, (j) => rows.map((row) => row[j]));
/** Places in a row, some of them twice. */
const places = tabulate(COLUMNS, (j) => (j * j) % COLUMNS);

/** @type {(line: number[]) => number} */
const sum = (line) => line.reduce((a, b) => a + b);
/** @type {(line: number[]) => number} */
const least = (line) => line.reduce((a, b) => Math.min(a, b));
/** @type {(line: number[]) => number} */
const most = (line) => line.reduce((a, b) => Math.max(a, b));
/** @type {(line: number[], total?: number) => number[]} */
const runningSums = (line, total = 0) => line.map((value) => (total += value));
/** @type {(row: number[]) => number[]} */
const scattered = (row) => places.reduce((result, place, j) => ((result[place] = -row[j]), result), [...row]);

/**
 * @param {(x: Tensor<'float32'>, gpu: Gpu) => Source} onGpu Takes the values as a matrix.
 * @param {() => number[]} onCpu @returns {Check}
 */
function same(onGpu, onCpu, tolerance = 0) {
  return async (gpu) =>
    mustMatch(await onGpu(gpu.from(values, { shape: [ROWS, COLUMNS] }), gpu).read(), onCpu(), tolerance);
}

/** @type {(gpu: Gpu) => Tensor<'int32'>} */
const placesOn = (gpu) => gpu.from(places, { dtype: 'int32' });

/** @type {Record<string, Check>} */
export const CONSUMERS = {
  'sum of everything': same(
    (x) => x.sum(),
    () => [sum(values)],
  ),
  'sum of columns, int64': same(
    (x) => x.cast('int8').sum(0),
    () => columns.map(sum),
  ),
  mean: same(
    (x) => x.mean(1),
    () => rows.map((row) => sum(row) / COLUMNS),
    1e-4,
  ),
  min: same(
    (x) => x.min(0),
    () => columns.map(least),
  ),
  max: same(
    (x) => x.max(1),
    () => rows.map(most),
  ),
  any: same(
    (x) => x.gt(126).any(0),
    () => columns.map((line) => Number(most(line) > 126)),
  ),
  all: same(
    (x) => x.ne(0).all(1),
    () => rows.map((row) => Number(!row.includes(0))),
  ),
  argmax: same(
    (x) => x.argmax(1),
    () => rows.map((row) => row.indexOf(most(row))),
  ),
  argmin: same(
    (x) => x.argmin(0),
    () => columns.map((line) => line.indexOf(least(line))),
  ),
  cumsum: same(
    (x) => x.cumsum(),
    () => runningSums(values),
  ),
  topk: same(
    (x) => x.topk(40).indices,
    () => rows.flatMap((row) => [...row.keys()].sort((a, b) => row[b] - row[a]).slice(0, 40)),
  ),
  flatnonzero: same(
    (x) => x.gt(0).flatnonzero({ size: 9000 }).indices,
    () => [...values.keys()].filter((i) => values[i] > 0).slice(0, 9000),
  ),
  histogram: same(
    (x) => x.histogram(16, { range: [-128, 128] }),
    () => tabulate(16, (bin) => values.filter((value) => (value + 128) >> 4 === bin).length),
  ),
  take: same(
    (x, gpu) => x.take(placesOn(gpu), 1),
    () => rows.flatMap((row) => places.map((place) => row[place])),
  ),
  takeAlongAxis: same(
    (x) => x.takeAlongAxis(x.abs().cast('int32'), 1),
    () => rows.flatMap((row) => row.map((value) => row[Math.abs(value)])),
  ),
  put: same(
    (x, gpu) => {
      const narrow = x.cast('int16').copy();
      narrow.put(placesOn(gpu), narrow.neg(), 1);
      return narrow;
    },
    () => rows.flatMap(scattered),
  ),
  putAlongAxis: same(
    (x, gpu) => {
      x.putAlongAxis(placesOn(gpu).unsqueeze(0), x.neg(), 1);
      return x;
    },
    () => rows.flatMap(scattered),
  ),
  pad: same(
    (x) =>
      x.pad(
        [
          [0, 0],
          [1, 0],
        ],
        { mode: 'reflect' },
      ),
    () => rows.flatMap((row) => [row[1], ...row]),
  ),
  'maths and casts': same(
    (x, gpu) => gpu.where(x.lt(0), x.div(16).sigmoid(), x.cast('float16').cast('float32').abs().sqrt()).copy(),
    () => values.map((value) => (value < 0 ? 1 / (1 + Math.exp(-value / 16)) : Math.sqrt(value))),
    1e-4,
  ),
  'your own WGSL': same(
    (x, gpu) => gpu.transform({ x }, 'x * x + 1.0').copy(),
    () => values.map((value) => value * value + 1),
  ),
};
