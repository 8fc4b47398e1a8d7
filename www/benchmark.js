// Times a few layout changes on the visitor's GPU, beside a plain copy of as many bytes.

import { permute } from 'restride/reference';
import { byId, element, milliseconds, mustMatch, randomBytes, report, widthOf } from './page.js';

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
async function measure(gpu, [, dtype, [first, ...rest], axes], megabytes) {
  const shape = [first * megabytes, ...rest];
  const data = new DataView(randomBytes(shape.reduce((a, b) => a * b, widthOf(gpu, dtype))).buffer);
  using src = gpu.from(data, { shape, dtype });
  using dst = src.permute(axes).copy();
  const plain = await milliseconds(gpu, () => dst.reshape(shape).set(src));
  const time = await milliseconds(gpu, () => dst.set(src.permute(axes)));
  mustMatch(await dst.read(), await permute(data, { shape, axes, dtype }));
  return { percent: Math.round((100 * plain) / time), gigabytes: (2 * data.byteLength) / time / 1e6 };
}

/** @param {Gpu} gpu @param {string} adapter @param {boolean} isSoftware */
export function startBenchmark(gpu, adapter, isSoftware) {
  const [start, copy] = ['benchmark', 'copy'].map((id) => /** @type {HTMLButtonElement} */ (byId(id)));
  const progress = /** @type {HTMLProgressElement} */ (byId('progress'));
  const megabytes = isSoftware ? 1 : 64;
  /** @type {string[]} */
  let lines = [];
  const addBar = (/** @type {string} */ name, /** @type {number} */ value) => {
    const row = element('div', {});
    row.append(
      element('span', { textContent: name }),
      element('meter', { max: 110, value, ariaLabel: name }),
      `${value}%`,
    );
    byId('chart').append(row);
  };

  async function runAll() {
    lines = [`restride on ${adapter}, ${megabytes} MB tensors`];
    byId('chart').replaceChildren();
    addBar('Plain copy', 100);
    for (const [done, job] of CASES.entries()) {
      progress.value = done / CASES.length;
      const { percent, gigabytes } = await measure(gpu, job, megabytes);
      addBar(job[0], percent);
      lines.push(`${job[0]}: ${percent}% of a plain copy, ${gigabytes.toFixed(1)} GB/s`);
    }
    progress.value = 1;
    copy.disabled = false;
    return `Every result matches the CPU reference. These are wall times on ${adapter}.`;
  }

  start.onclick = async () => {
    start.disabled = copy.disabled = true;
    await report('benchmark-result', runAll);
    start.disabled = false;
  };
  copy.onclick = () =>
    report('benchmark-result', () => navigator.clipboard.writeText(lines.join('\n')).then(() => 'Copied.'));
}
