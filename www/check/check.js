// Runs every kind of kernel in the visitor's browser, and writes a report.

import { init } from 'restride';
import { version } from '../../package.json';
import { nameOf } from '../adapter.js';
import { find, messageOf, onLongRun, tell } from '../page.js';
import { CONSUMERS } from './consumers.js';
import { checkFamily, FAMILIES } from './families.js';
import { IMAGES } from './images.js';

/** @import { Gpu, InitOptions } from 'restride' */

/** @typedef {(gpu: Gpu) => Promise<unknown>} Check It rejects if a result is wrong, and may give a remark. */

/** @type {{ name: string, kernels: string, check: Check }[]} */
const CHECKS = [
  ...FAMILIES.map((copy) => ({
    name: `${copy.family} kernel, ${copy.dtype}`,
    kernels: copy.family,
    check: (/** @type {Gpu} */ gpu) => checkFamily(gpu, copy),
  })),
  ...['general', 'tuned'].flatMap((kernels) =>
    Object.entries({ ...CONSUMERS, ...IMAGES }).map(([name, check]) => ({
      name: `${name}, ${kernels}`,
      kernels,
      check,
    })),
  ),
];

/** A context of its own keeps one check's failure from the next. @param {GPUDevice} device @param {(typeof CHECKS)[number]} job */
async function lineOf(device, { name, kernels, check }) {
  try {
    // A family's name is for tests, so the types leave it out.
    using gpu = await init({ device, kernels: /** @type {InitOptions['kernels']} */ (kernels), onError() {} });
    const remark = await check(gpu);
    await gpu.synchronize();
    return `ok    ${name}${remark ? ` (${remark})` : ''}`;
  } catch (error) {
    return `FAIL  ${name}: ${messageOf(error)}`;
  }
}

/** @param {GPUDevice} device */
function describe(device) {
  const { maxStorageBufferBindingSize, maxComputeInvocationsPerWorkgroup, maxTextureDimension2D } = device.limits;
  return [
    navigator.userAgent,
    `Adapter: ${nameOf(device)}`,
    `Features: ${[...device.features].sort().join(', ') || 'none'}`,
    `Limits: bindings of ${maxStorageBufferBindingSize} bytes, workgroups of ${maxComputeInvocationsPerWorkgroup}, textures of ${maxTextureDimension2D}`,
  ];
}

/** @param {Gpu} gpu */
export function startCheck({ device }) {
  onLongRun('check', async (setProgress) => {
    /** @type {string[]} */
    const lines = [];
    for (const job of CHECKS) {
      tell('check-result', `Checking ${job.name}…`, 'working');
      lines.push(await lineOf(device, job));
      setProgress(lines.length / CHECKS.length);
    }
    const [failed, passed] = ['FAIL', 'ok'].map((word) => lines.filter((line) => line.startsWith(word)));
    const verdict = failed.length
      ? `${failed.length} of ${lines.length} checks FAILED.`
      : `All ${lines.length} checks passed.`;
    const heading = [`restride ${version}: ${verdict}`, ...describe(device)];
    find('#check-report').textContent = [...heading, '', ...failed, ...passed].join('\n');
    return verdict;
  });
}
