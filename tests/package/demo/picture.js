// The visitor's picture, prepared for a model.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { settledVisit } from './visitor.js';

const [RED, BLUE, WHITE] = [
  [255, 0, 0, 255],
  [0, 0, 255, 255],
  [255, 255, 255, 255],
];

/** Runs in the page. Drops a PNG whose left half has one colour, and whose right half has another. */
async function dropHalves(width, height, ...colours) {
  const context = new OffscreenCanvas(width, height).getContext('2d');
  colours.forEach((fillStyle, k) =>
    Object.assign(context, { fillStyle }).fillRect((k * width) / 2, 0, width / 2, height),
  );
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([await context.canvas.convertToBlob()], 'halves.png', { type: 'image/png' }));
  document.querySelector('#picture').dispatchEvent(new DragEvent('drop', { dataTransfer }));
}

describe('a picture', () => {
  let page;
  before(async () => (page = await settledVisit()));
  after(() => page.close());

  const drop = (...args) => page.resultOf('picture', () => page.evaluate(dropHalves, ...args));
  const choose = (path) => page.resultOf('picture', async () => (await page.$('#file')).uploadFile(path));
  const halvesOf = (canvas) => Promise.all([0.25, 0.75].map((across) => page.colourOf(canvas, across, 0.5)));

  test("each model has the manual's options, and shows its input", async () => {
    const rows = [...readFileSync('docs/images.md', 'utf8').matchAll(/^\| (\w+) \|.*`(\{ width.*\})` \|$/gm)];
    const names = await page.$$eval('#model option', (options) => options.map(({ value }) => value));
    assert.deepEqual(names.toSorted(), rows.map(([, name]) => name).toSorted());
    await drop(90, 60, 'red', 'blue');
    for (const [, name, options] of rows) {
      const side = options.match(/\d+/);
      assert.equal(
        await page.resultOf('picture', () => page.select('#model', name)),
        `90×60 pixels became ${name}'s input, float32 [1, 3, ${side}, ${side}].`,
      );
      const code = (await page.copied('picture-code')).replace(/,\n}/, ' }').replaceAll('\n ', '');
      assert.equal(code, `const input = gpu.fromImage(image, ${options});`);
      assert.deepEqual(await halvesOf('#prepared'), [RED, BLUE], name);
    }
  });

  test('a transparent PNG stays transparent, and the model sees it on white', async () => {
    assert.match(await drop(40, 40, 'red', 'transparent'), /put on white/);
    assert.match(await page.textOf('#round-trip'), /40×40 pixels came back unchanged/);
    for (const canvas of ['#original', '#returned']) assert.deepEqual(await halvesOf(canvas), [RED, [0, 0, 0, 0]]);
    assert.deepEqual(await halvesOf('#prepared'), [RED, WHITE]);
    assert.match(await page.textOf('#picture-code'), /'white'.*fromImage\(canvas/s);
  });

  test('a slow picture does not overwrite a later one', async () => {
    await page.evaluate(() => {
      const { decode } = HTMLImageElement.prototype;
      HTMLImageElement.prototype.decode = function () {
        HTMLImageElement.prototype.decode = decode;
        return new Promise((resolve) => (window.finishDecoding = () => decode.call(this).then(resolve)));
      };
    });
    await page.evaluate(dropHalves, 30, 30, 'red', 'red');
    await drop(20, 20, 'blue', 'blue');
    await page.evaluate(() => window.finishDecoding());
    // The explorer's turn on the GPU comes after any that the slow picture took.
    await page.resultOf('explorer', () => page.click('#presets button'));
    assert.match(await page.resultOf('picture'), /^20×20/);
    assert.deepEqual(await halvesOf('#original'), [BLUE, BLUE]);
  });

  test('an SVG and a panorama work', async () => {
    assert.match(await choose('docs/speed.svg'), /pixels became/);
    assert.match(await drop(20000, 100, 'red', 'blue'), /^20000×100 pixels became/);
    assert.deepEqual(await halvesOf('#returned'), [RED, BLUE]);
  });

  test('a file that is no picture is named, and takes the old result down', async () => {
    assert.match(await choose('package.json'), /cannot open package.json as a picture. Try/);
    assert.equal(await page.shows('#picture-output'), false);
  });
});
