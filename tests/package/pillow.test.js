// Compares `fromImage` and `resize` with real Pillow and OpenCV, on the cases that pillow/cases.py generates.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { describeInBrowsers, pageFolder } from './pages.js';

const OUT = pageFolder();
execFileSync('python3', ['tests/package/pillow/cases.py', OUT]);
cpSync('dist', `${OUT}/dist`, { recursive: true });
const groups = JSON.parse(readFileSync(`${OUT}/cases.json`, 'utf8'));

/** Runs in the page, and describes each case whose result is not Python's. */
async function differences(cases) {
  const gpu = (globalThis.gpu ??= await (await import('./dist/index.js')).init());
  const load = async ({ file, dtype }) =>
    new { uint8: Uint8ClampedArray, float32: Float32Array }[dtype](await (await fetch(file)).arrayBuffer());
  const calls = {
    fromImage: (data, [, width], options) => gpu.fromImage(new ImageData(data, width), options),
    resize: (data, shape, { size, ...options }) => gpu.from(data, { shape }).resize(size, options),
  };
  const found = await Promise.all(
    cases.map(async ({ call, input, options, answer, tolerance }) => {
      const name = `${call} of [${input.shape}] with ${JSON.stringify(options)}`;
      const [data, expected] = await Promise.all([load(input), load(answer)]);
      const result = calls[call](data, input.shape, options);
      if (`${result.shape}` !== `${answer.shape}`) return `${name}: the shape is ${result.shape}, not ${answer.shape}`;
      const got = await result.read();
      const at = got.findIndex((value, i) => !(Math.abs(value - expected[i]) <= tolerance));
      return at < 0 ? [] : `${name}: item ${at} is ${got[at]}, not ${expected[at]}`;
    }),
  );
  return found.flat();
}

describeInBrowsers('beside Python', OUT, (tab) => {
  for (const [title, cases] of Object.entries(groups))
    test(title, { timeout: 180_000 }, async () => assert.deepEqual(await tab.page.evaluate(differences, cases), []));
});
