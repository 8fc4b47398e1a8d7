// The benchmark, and the check of the visitor's browser.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { launch } from '../../../scripts/browser.js';
import { settledVisit } from './visitor.js';

describe('the benchmark', () => {
  let page;
  before(async () => (page = await settledVisit()));
  after(() => page.close());
  const start = () => page.click('#benchmark .primary');

  test('it charts checked results to scale, says what they mean, and locks the page meanwhile', async () => {
    // By this clock each plain copy takes 600 ms, and each layout change 200 ms.
    await page.evaluate(() => {
      let calls = 0;
      performance.now = () => [0, 600, 0, 200][calls++ % 4];
    });
    const controlsInUse = () => document.querySelectorAll('main :is(input, select, button):enabled').length;
    await page.evaluate(
      `new MutationObserver(() => (window.inUse = (${controlsInUse})())).observe(document.querySelector('#chart'), { childList: true })`,
    );
    assert.match(await page.resultOf('benchmark', start), /matches the CPU reference.*software adapter/);
    assert.equal(await page.evaluate(() => window.inUse), 0);
    assert.ok((await page.evaluate(controlsInUse)) > 0);
    assert.match(await page.textOf('#benchmark'), /percentage of a plain copy/);
    const shares = await page.$$eval('#chart meter', (meters) => meters.map(({ value, max }) => value / max));
    assert.deepEqual(shares, [1 / 3, ...Array(6).fill(1)]);
  });

  test('copying the results keeps the note about a software adapter', async () => {
    assert.match(await page.copied('benchmark-report'), /software adapter.*HWC to CHW, uint8: 300% of a plain copy/s);
    assert.match(await page.resultOf('benchmark'), /software adapter/);
  });

  test('a run in a hidden page gives no figures', async () => {
    await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
    assert.match(await page.resultOf('benchmark', start), /hidden during the run/);
    assert.deepEqual([await page.textOf('#chart'), await page.shows('#benchmark-output')], ['', false]);
  });
});

// Firefox's software adapter is much the faster for kernels with barriers.
describe('the check of a browser', () => {
  let firefox, page;
  before(async () => {
    page = await settledVisit(undefined, (firefox = await launch('firefox')));
    // Headless Firefox crashes when any WebGPU canvas scrolls into view.
    await page.addStyleTag({ content: '#picture { display: none }' });
  });
  after(() => firefox.close());
  const check = () => page.resultOf('check', () => page.click('#check .primary'));

  test('it passes every family and consumer', async () => {
    const [verdict, report] = [await check(), await page.textOf('#check-report')];
    assert.match(verdict, /^All \d+ checks passed/, report);
    assert.match(report, /^restride \d.*Firefox.*Adapter: /s);
    assert.doesNotMatch(report, /instead/);
    const [, names] = readFileSync('src/kernels/mod.rs', 'utf8').match(/fn name\(self\).*?\[(.*?)\]/s);
    for (const family of names.match(/[\w-]+/g)) assert.match(report, new RegExp(`^ok +${family} kernel`, 'm'));
    const consumers =
      'sum mean min max any all argmax argmin cumsum topk flatnonzero histogram take takeAlongAxis put putAlongAxis resize warp';
    for (const name of consumers.split(' ')) assert.match(report, new RegExp(`^ok +${name}\\b.*tuned$`, 'm'));
  });

  test('it reports a GPU that gives wrong results', async () => {
    await page.evaluate(() => {
      GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};
      const { createShaderModule } = GPUDevice.prototype;
      // Nothing runs, so every shader may be the same quick one.
      GPUDevice.prototype.createShaderModule = function () {
        return createShaderModule.call(this, { code: '@compute @workgroup_size(1) fn main() {}' });
      };
    });
    assert.match(await check(), /^\d+ of \d+ checks FAILED/);
    assert.match(await page.textOf('#check-report'), /^FAIL +cumsum, tuned: At \d+ the GPU gave 0, and the CPU/m);
  });
});
