// node benches/run.js [--no-peers] [--software] [--browser firefox] [--out FILE] [GROUP...]
// Runs the bundled pages, prints each row, and writes the results as JSON.

import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { launch, serve } from '../scripts/browser.js';
import { describe, median, summary } from './figures.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-peers': { type: 'boolean', default: false },
    software: { type: 'boolean', default: false },
    browser: { type: 'string', default: 'chromium' },
    out: { type: 'string', default: 'build/results.json' },
  },
});
const server = await serve('build/bench');
const browser = await launch(values.browser === 'firefox' ? 'firefox' : 'chromium', !values.software);

/**
 * Evaluates a call of the page's `bench` in a fresh page, so that no group inherits another's memory.
 * @param {string} name @param {string} call
 */
async function inPage(name, call) {
  const page = await browser.newPage();
  page.on('pageerror', (error) => console.error(error));
  await page.goto(`${server.url}${name}.html`);
  await page.waitForFunction('globalThis.bench');
  return /** @type {Promise<never>} */ (page.evaluate(`bench.${call}`).finally(() => page.close()));
}

async function startup() {
  /** @type {import('./types.js').Row} */
  const row = { name: 'set-up to the first result', times: {} };
  for (const contestant of /** @type {string[]} */ (await inPage('startup', 'contestants'))) {
    const walls = /** @type {number[]} */ ([]);
    for (let round = 0; round < 5; round++) walls.push(await inPage('startup', `firstResult('${contestant}')`));
    row.times[contestant] = { wall: median(walls) };
  }
  return [row];
}

try {
  /** @type {import('./types.js').Results} */
  const results = { adapter: await inPage('main', 'adapter'), browser: await browser.version(), groups: {} };
  console.log(results.adapter, results.browser);
  if (!values.software && /swiftshader|llvmpipe/i.test(results.adapter))
    throw new Error('this is a software adapter; pass --software to run on it anyway');
  for (const group of positionals.length
    ? positionals
    : [.../** @type {string[]} */ (await inPage('main', 'groups')), 'startup']) {
    const rows = (results.groups[group] =
      group === 'startup' ? await startup() : await inPage('main', `run('${group}', ${!values['no-peers']})`));
    console.log(`\n${group}\n${rows.map(describe).join('\n')}\n${summary(rows)}`);
    writeFileSync(values.out, JSON.stringify(results));
    if (rows.some((row) => row.failures?.restride)) process.exitCode = 1;
  }
} finally {
  await browser.close();
  server.close();
}
