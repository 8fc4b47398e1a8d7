// Times a few layout changes on the visitor's GPU, beside a plain copy of as many bytes.

import { isSoftware, nameOf } from './adapter.js';
import { checkCopy, timeCopy, widthOf } from './measure.js';
import { element, find, onLongRun } from './page.js';

/** @import { DType, Gpu } from 'restride' */

/**
 * Each shape is of about one megabyte, until its first extent is scaled.
 * @type {[name: string, dtype: DType, shape: number[], axes: number[]][]}
 */
const CASES = [
  ['Transpose, float32', 'float32', [64, 4096], [1, 0]],
  ['Transpose, uint8', 'uint8', [128, 8192], [1, 0]],
  ['NCHW to NHWC, float16', 'float16', [2, 64, 64, 64], [0, 2, 3, 1]],
  ['NCHW to CNHW, 55×55', 'float16', [1, 173, 55, 55], [1, 0, 2, 3]],
  ['HWC to CHW, uint8', 'uint8', [1, 512, 672, 3], [0, 3, 1, 2]],
  ['Attention heads, float16', 'float16', [1, 128, 32, 128], [0, 2, 1, 3]],
];

/** @param {Gpu} gpu @param {(typeof CASES)[number]} job @param {number} megabytes */
async function measure(gpu, [name, dtype, [first, ...rest], axes], megabytes) {
  using src = gpu.empty([first * megabytes, ...rest], dtype);
  const permuted = src.permute(axes);
  using dst = gpu.empty(permuted.shape, dtype);
  const plain = await timeCopy(gpu, dst.reshape(src.shape), src);
  const time = await timeCopy(gpu, dst, permuted);
  await checkCopy(gpu, dst, permuted);
  const gigabytes = (2 * src.size * widthOf(gpu, dtype)) / time / 1e6;
  return { name, percent: Math.round((100 * plain) / time), gigabytes };
}

/** @param {{ name: string, percent: number }[]} results */
function drawChart(results) {
  const bars = [{ name: 'Plain copy', percent: 100 }, ...results];
  const max = Math.max(...bars.map(({ percent }) => percent));
  find('#chart').replaceChildren(
    ...bars.flatMap(({ name, percent }) => [
      element('span', { textContent: name }),
      element('meter', { max, value: percent, ariaLabel: name }),
      element('span', { textContent: `${percent}%` }),
    ]),
  );
}

/** @param {Gpu} gpu @param {(fraction: number) => void} setProgress */
async function runAll(gpu, setProgress) {
  const megabytes = isSoftware(gpu.device) ? 1 : 64;
  const results = [];
  let wasHidden = document.hidden;
  document.onvisibilitychange = () => (wasHidden = true);
  for (const job of CASES) {
    drawChart(results);
    setProgress(results.length / CASES.length);
    results.push(await measure(gpu, job, megabytes));
    if (wasHidden) throw new Error('The page was hidden during the run, and browsers slow hidden pages. Run it again.');
  }
  drawChart(results);
  setProgress(1);
  find('#benchmark-report').textContent = [
    `restride with ${megabytes} MB tensors, on ${nameOf(gpu.device)}`,
    ...results.map(
      ({ name, percent, gigabytes }) =>
        `${name}: ${percent}% of a plain copy, ${Number(gigabytes.toPrecision(3))} GB/s`,
    ),
  ].join('\n');
  return `Every result matches the CPU reference. These are wall times on ${nameOf(gpu.device)}.`;
}

/** @param {Gpu} gpu */
export function startBenchmark(gpu) {
  onLongRun('benchmark', (setProgress) =>
    runAll(gpu, setProgress).catch((error) => {
      find('#chart').replaceChildren();
      setProgress(0);
      throw error;
    }),
  );
}
