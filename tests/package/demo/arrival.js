// What a visitor first sees, also where the live demo cannot run.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { visit } from './visitor.js';

const isLoaded = (image) => image.decode().then(() => image.checkVisibility());

const running = (script) => (page) => page.evaluateOnNewDocument(script);
const failing = (path) => async (page) => {
  await page.setRequestInterception(true);
  page.on('request', (request) => (path.test(request.url()) ? request.abort() : request.continue()));
};

const DOWNLOAD = /^Part of this page did not download\s+Check your connection, and reload/;
const TROUBLES = {
  'no WebGPU': [running(() => delete Navigator.prototype.gpu), /^This browser has no WebGPU\s+Open the page in/],
  'an insecure address': [
    running(() => Object.defineProperty(window, 'isSecureContext', { value: false })),
    /^The live demo needs a secure address.*HTTPS/s,
  ],
  'no adapter': [running(() => (GPU.prototype.requestAdapter = async () => null)), /no GPU\s+Turn on graphics acc/],
  'a failed download of the script': [failing(/main\.js/), DOWNLOAD],
  'a failed download of the wasm': [failing(/main-wasm/), DOWNLOAD],
  'a lost device': [
    running(() => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (descriptor) {
        const device = await requestDevice.call(this, descriptor);
        new MutationObserver(() => device.destroy()).observe(document.querySelector('#status'), { childList: true });
        return device;
      };
    }),
    /^The browser took the GPU away.*Reload the page/s,
  ],
};

describe('on arrival', () => {
  test('it says what restride is, how to get it, and how it compares', async () => {
    const page = await visit();
    await page.waitForSelector('#status.done');
    assert.match(await page.textOf('#status'), /software adapter/);
    assert.match(await page.textOf('header'), /JavaScript library.*WebGPU/);
    assert.equal(await page.copied('install'), 'npm install restride');
    assert.ok(await page.$eval('#peers img', isLoaded));
    const chart = await page.$eval('#peers img', async ({ src }) => (await fetch(src)).text());
    assert.equal(chart, readFileSync('docs/speed.svg', 'utf8'));

    for (const link of await page.$$eval('header a', (links) => links.map(({ href }) => href))) {
      await page.goto(link);
      assert.ok(await page.$(new URL(link).hash || '.manual h1'), link);
      assert.equal(await page.$('a[href*=".md"]:not([href^=http])'), null, link);
    }
    await page.close();
  });

  for (const [trouble, [prepare, advice]] of Object.entries(TROUBLES)) {
    test(`with ${trouble}, it gives a picture, the cause and a next step`, async () => {
      const page = await visit(prepare);
      await page.waitForSelector('#trouble', { visible: true });
      assert.match(await page.textOf('#trouble'), advice);
      assert.ok(await page.$eval('#trouble img', isLoaded));
      assert.match(await page.textOf('body'), /JavaScript library.*npm install restride/s);
      assert.doesNotMatch(await page.textOf('body'), /new context|Starting WebGPU|Where does each element go/);
      await page.close();
    });
  }
});
