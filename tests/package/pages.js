// A folder of files for a blank page, and that page in each browser.

import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { after, before, describe } from 'node:test';
import { launch, serve } from '../../scripts/browser.js';

/** All of the names, or those that a variable of the environment lists. */
export function chosen(variable, names) {
  const wanted = process.env[variable]?.split(',') ?? names;
  for (const name of wanted) assert.ok(names.includes(name), `${variable} must list some of ${names}, not ${name}`);
  return wanted;
}

/** It is new for each run, so that several may go on at once. */
export function pageFolder() {
  mkdirSync('build', { recursive: true });
  const folder = mkdtempSync('build/page-');
  process.on('exit', () => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/index.html`, '<!doctype html><link rel="icon" href="data:,">');
  return folder;
}

/** The browsers run side by side. `defineTests` gets a tab, whose `page` is open once its tests start. */
export function describeInBrowsers(title, folder, defineTests) {
  const browserNames = chosen('ONLY_BROWSERS', ['chromium', 'firefox']);
  describe(title, { concurrency: true }, () => {
    for (const browserName of browserNames) {
      describe(browserName, { concurrency: false }, () => {
        let server, browser;
        const tab = { reload: () => tab.page.goto(server.url) };
        before(async () => {
          [server, browser] = [await serve(folder), await launch(browserName)];
          tab.page = await browser.newPage();
          await tab.reload();
        });
        after(() => (server.close(), browser.close()));
        defineTests(tab);
      });
    }
  });
}
