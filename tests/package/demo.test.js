// Drives each part of the demo, and leaves screenshots in build/.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import { launch, serve } from '../../scripts/browser.js';

execFileSync('node', ['scripts/demo.js', '--build']);
const [server, browser] = [await serve('build/www'), await launch('chromium')];
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
await page.setViewport({ width: 1050, height: 800 });
await page.goto(server.url);
after(() => (server.close(), browser.close()));

const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
const cells = (id) => page.$$eval(`#${id} li`, (items) => items.map((item) => item.textContent || '.').join(' '));

/** What a status line says once the action has changed it. */
async function resultOf(id, action) {
  if (action) await page.$eval(`#${id}`, (element) => (element.className = ''));
  await action?.();
  await page.waitForSelector(`#${id}.done, #${id}.failed`);
  return textOf(`#${id}`);
}

async function typeAndRun(name, text) {
  await page.$eval(`[name=${name}]`, (input) => input.select());
  await page.type(`[name=${name}]`, text);
  await page.keyboard.press('Enter');
}

test('it names a software adapter', async () => {
  assert.match(await resultOf('status'), /software adapter/);
});

test('the explorer draws a permutation and a sub-tensor copy', async () => {
  assert.match(await resultOf('explorer-result'), /\[6, 4\] float32 in .* matches/);
  assert.match(await cells('destination-cells'), /^0 6 12 18 1 7/);
  await resultOf('picture-result');
  await page.screenshot({ path: 'build/demo-desktop.png', fullPage: true });
  await resultOf('explorer-result', () => page.click('::-p-text(A large one)'));
  assert.equal(await textOf('#kernel'), 'blocks');
  assert.match(await textOf('#wgsl'), /@compute/);
  await resultOf('explorer-result', () => page.click('::-p-text(Sub-tensor copy)'));
  assert.match(await cells('source-cells'), /^\. 1 2 3 \. \. \. 7 8 9 \./);
  assert.match(await cells('destination-cells'), /\. 1 \. \. 2 \. \. 3 \. 7 \. \. 8 \. \. 9 \.$/);
});

test('what is typed runs from the keyboard, and comes back as text only', async () => {
  assert.match(
    await resultOf('explorer-result', () => typeAndRun('slice', '<img src=x>')),
    /'<img src=x>' is not a slice/,
  );
  assert.equal(await page.$('img'), null);
  assert.match(await resultOf('explorer-result', () => typeAndRun('slice', '2:, 3:')), /matches/);
});

test('a generated image and a chosen one go to planes and back', async () => {
  assert.match(await resultOf('picture-result'), /256×192 pixels came back unchanged/);
  await page.screenshot({ path: 'build/demo-upload.png', clip: { x: 0, y: 0, width: 301, height: 77 } });
  const input = await page.$('#file');
  assert.match(await resultOf('picture-result', () => input.uploadFile('build/demo-upload.png')), /301×77 pixels/);
  assert.match(await resultOf('picture-result', () => input.uploadFile('package.json')), /decode/);
});

test('the benchmark charts checked results, and copies them', async () => {
  assert.match(
    await resultOf('benchmark-result', () => page.click('#benchmark')),
    /matches the CPU reference.*software adapter/,
  );
  assert.equal((await page.$$('#chart meter')).length, 7);
  await browser
    .defaultBrowserContext()
    .overridePermissions(server.url, ['clipboard-read', 'clipboard-sanitized-write']);
  assert.equal(await resultOf('benchmark-result', () => page.click('#copy')), 'Copied.');
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /HWC to CHW, uint8: \d+% of a plain copy/);
});

test('it fits a phone', async () => {
  await page.setViewport({ width: 360, height: 740 });
  await page.screenshot({ path: 'build/demo-phone.png', fullPage: true });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360));
});

test('it explains a missing WebGPU', async () => {
  await page.evaluateOnNewDocument(() => delete Navigator.prototype.gpu);
  await page.reload();
  assert.match(await resultOf('status'), /needs WebGPU, and this environment has no WebGPU/);
});
