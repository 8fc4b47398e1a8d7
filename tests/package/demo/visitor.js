// Builds and serves the demo, and opens its page.

import { execFileSync } from 'node:child_process';
import { after } from 'node:test';
import { launch, serve } from '../../../scripts/browser.js';

execFileSync('node', ['scripts/demo.js', '--build']);
export const server = await serve('build/www');
const browser = await launch('chromium');
await browser.defaultBrowserContext().overridePermissions(server.url, ['clipboard-read', 'clipboard-sanitized-write']);
after(() => (server.close(), browser.close()));

/** The page, with shorthands for reading it. `prepare(page)` runs before it loads. */
export async function visit(prepare = () => {}, using = browser) {
  const page = await using.newPage();
  page.setDefaultTimeout(120_000);
  await page.setViewport({ width: 1050, height: 800 });
  await prepare(page);
  await page.goto(server.url);

  const textOf = (selector) => page.$eval(selector, (element) => element.innerText);
  return Object.assign(page, {
    textOf,
    shows: (selector) => page.$eval(selector, (element) => element.checkVisibility()),

    /** What a section's status line says once the action has changed it. */
    async resultOf(section, action) {
      if (action) await page.$eval(`#${section}-result`, (element) => (element.className = ''));
      await action?.();
      await page.waitForSelector(`#${section}-result:is(.done, .failed)`);
      return textOf(`#${section}-result`);
    },

    /** What the button beside a block of text puts on the clipboard. */
    async copied(id) {
      await page.click(`[data-copies=${id}]`);
      await page.waitForSelector(`[data-copies=${id}]::-p-text(Copied)`);
      return page.evaluate(() => navigator.clipboard.readText());
    },

    /** The RGBA of a canvas, at shares of its width and height. */
    colourOf: (selector, across, down) =>
      page.$eval(
        selector,
        async (canvas, across, down) => {
          const context = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
          context.drawImage(await createImageBitmap(await new Promise((done) => canvas.toBlob(done))), 0, 0);
          return [...context.getImageData(across * canvas.width, down * canvas.height, 1, 1).data];
        },
        across,
        down,
      ),
  });
}

/** The page once its first results are up. */
export async function settledVisit(prepare, using) {
  const page = await visit(prepare, using);
  await Promise.all([page.resultOf('explorer'), page.resultOf('picture')]);
  return page;
}
