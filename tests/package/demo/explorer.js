// The form that runs a copy, and its diagram.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { settledVisit } from './visitor.js';

/** Keeps on each canvas the numbers that were written on it, as rows of text. */
function recordNumbers() {
  const { fillText, scale } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.scale = function (...args) {
    this.canvas.rows = {};
    scale.apply(this, args);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    (this.canvas.rows[Math.round(y)] ??= []).push(text);
    fillText.call(this, text, x, y);
  };
}

describe('the explorer', () => {
  let page;
  before(async () => (page = await settledVisit((page) => page.evaluateOnNewDocument(recordNumbers))));
  after(() => page.close());

  const numbersIn = (side) =>
    page.$eval(`#${side} canvas`, ({ rows }) => Object.values(rows).map((row) => row.join(' ')));
  const run = (fields) =>
    page.resultOf('explorer', async () => {
      await page.$eval('#fields', (form) => form.reset());
      for (const [name, text] of Object.entries(fields)) await page.type(`[name=${name}]`, text);
      await page.keyboard.press('Enter');
    });
  async function pointAt(side, across, down) {
    const canvas = await page.$(`#${side} canvas`);
    await canvas.scrollIntoView();
    const { x, y, width, height } = await canvas.boundingBox();
    await page.mouse.move(x + across * width, y + down * height);
    return page.textOf('#partner');
  }
  const isColoured = async (...place) => (await page.colourOf(...place))[3] === 255;

  test('it draws both tensors in their shape, with a legend', async () => {
    assert.match(await page.resultOf('explorer'), /^\[6, 4\] float32 in .* matches/);
    assert.deepEqual(await numbersIn('source'), [
      '0 1 2 3 4 5',
      '6 7 8 9 10 11',
      '12 13 14 15 16 17',
      '18 19 20 21 22 23',
    ]);
    assert.deepEqual((await numbersIn('destination')).slice(0, 2), ['0 6 12 18', '1 7 13 19']);
    assert.match(await page.textOf('#legend'), /Copied.*position in the source.*Left alone/s);
  });

  test('each preset runs', async () => {
    for (const button of await page.$$('#presets button'))
      assert.match(await page.resultOf('explorer', () => button.click()), /matches/);
    assert.match(await page.textOf('#kernel'), /^blocks, since /);
    assert.match(await page.$eval('#wgsl', (pre) => pre.textContent), /@compute/);
  });

  test("it takes Python's and people's spellings, and its own placeholders", async () => {
    const placeholders = await page.$$eval('#fields [placeholder]', (inputs) =>
      Object.fromEntries(inputs.map(({ name, placeholder }) => [name, placeholder])),
    );
    for (const [fields, shape] of [
      [{ shape: '(2,3,4)', axes: '(2, 0, 1)' }, '[4, 2, 3]'],
      [{ shape: '2x3x4', ...placeholders }, '[2, 3, 4]'],
      [{ shape: '2 × 3', slice: 'x[1, None]' }, '[1, 3]'],
      [{ shape: 'torch.Size([5, 0])' }, '[5, 0]'],
      [{ shape: '(7,)', slice: '-1' }, '[]'],
      [{ shape: '[2, 3]', slice: '[:, ::-1]' }, '[2, 3]'],
    ])
      assert.equal((await run(fields)).split(' float32 in ')[0], shape);
    assert.deepEqual(await numbersIn('destination'), ['2 1 0', '5 4 3']);
  });

  test('a mistake names its field, and takes the old result down', async () => {
    for (const [fields, message] of [
      [{ shape: '2, three' }, /^Shape: 'three' is not a whole number/],
      [{ shape: ' ' }, /^Shape: type one/],
      [{ shape: '99999, 99999' }, /^Shape: .*256 MiB/],
      [{ shape: '4', slice: '<img src=x>' }, /^Slice: .*<img src=x>/],
      [{ shape: '4, 6', axes: '0, 0' }, /^Permutation: /],
      [{ shape: '4', intoShape: '5' }, /^Into shape: the source is \[4\], which does not fit \[5\]/],
      [{ shape: '4', intoShape: '9', intoSlice: '9' }, /^Into slice: /],
    ]) {
      assert.match(await run(fields), message);
      assert.deepEqual(
        await page.$$eval('[aria-invalid]', (inputs) => inputs.map(({ name }) => name)),
        Object.keys(fields).slice(-1),
      );
      assert.equal(await page.shows('#explorer-output'), false);
    }
    assert.equal(await page.$('#explorer img'), null);
    await run({ shape: '4' });
    assert.deepEqual([await page.shows('#explorer-output'), await page.$('[aria-invalid]')], [true, null]);
  });

  test('a copy shows wherever it lands', async () => {
    await run({ shape: '4, 4', intoShape: '16, 16', intoSlice: '8:12, 8:12' });
    assert.deepEqual(
      [await isColoured('#destination canvas', 0.51, 0.51), await isColoured('#destination canvas', 0.47, 0.51)],
      [true, false],
    );
    await run({ shape: '2, 2', intoShape: '2000, 2000', intoSlice: '1001:1003, 1001:1003' });
    assert.deepEqual(
      [await isColoured('#destination canvas', 0.5, 0.5), await isColoured('#destination canvas', 0.4, 0.5)],
      [true, false],
    );
  });

  test('a large tensor is drawn whole, and its numbers are never cut', async () => {
    await run({ shape: '3,224,224', axes: '1, 2, 0' });
    assert.deepEqual(await numbersIn('source'), []);
    for (const across of [0.01, 0.5, 0.99]) assert.ok(await isColoured('#source canvas', across, 0.9));
    await page.focus('#destination canvas');
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('ArrowRight');
    assert.equal(
      await page.textOf('#partner'),
      'destination[0, 0, 2] (position 2) comes from source[2, 0, 0] (position 100352).',
    );
  });

  test("pointing and focus show a cell's partner", async () => {
    await run({ shape: '4, 6', slice: '1:, ::-2', intoShape: '2, 3, 3' });
    assert.equal(
      await pointAt('source', 0.6, 0.6),
      'source[2, 3] (position 15) goes to destination[0, 1, 1] (position 4), and to 1 more.',
    );
    const [canvas, marker] = await Promise.all(
      ['canvas', 'mark'].map(async (tag) => (await page.$(`#destination ${tag}`)).boundingBox()),
    );
    assert.deepEqual(
      [(marker.x - canvas.x) / marker.width, (marker.y - canvas.y) / marker.height].map(Math.round),
      [1, 1],
    );
    assert.equal(await pointAt('source', 0.4, 0.6), 'source[2, 2] (position 14) is left alone.');
    assert.equal(await page.shows('#destination mark'), false);

    await page.focus('#source canvas');
    await page.keyboard.press('Tab');
    await page.keyboard.press('ArrowDown');
    assert.equal(
      await page.textOf('#partner'),
      'destination[0, 1, 0] (position 3) comes from source[2, 5] (position 17).',
    );
  });

  test('it gives the JavaScript for what was typed', async () => {
    await run({ shape: '2x3', slice: '[:, ::-1]', axes: '1 0' });
    assert.match(
      await page.copied('explorer-code'),
      /gpu.zeros\(\[2, 3\], 'float32'\).*\n.* = source.slice\(':, ::-1'\).permute\(1, 0\).copy\(\);$/,
    );
    await run({ shape: '2', intoShape: '3, 4', intoSlice: '1, ::2' });
    assert.match(
      await page.copied('explorer-code'),
      /gpu.zeros\(\[3, 4\], 'float32'\);\ndestination.slice\('1, ::2'\).set\(source\);$/,
    );
  });
});
