// node benches/run.js [--no-peers] [--software] [--browser firefox] [--name NAME] [--rounds N] [--out FILE] [GROUP...]
// Runs the pages in build/NAME, prints each row, and writes the results as JSON.

import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { launch, serve } from '../scripts/browser.js';
import { describe, isSoftware, medianRows, PEER_NAMES, summary } from './figures.js';

/** @import { Results, Row } from './types.js' */

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-peers': { type: 'boolean', default: false },
    software: { type: 'boolean', default: false },
    browser: { type: 'string', default: 'chromium' },
    name: { type: 'string', default: 'bench' },
    rounds: { type: 'string', default: '3' },
    out: { type: 'string', default: 'build/results.json' },
  },
});
const withPeers = !values['no-peers'];
const SMALL_GROUPS = ['small', 'mixed'];

// Drivers keep compiled shaders outside the browser's profile.
Object.assign(process.env, { __GL_SHADER_DISK_CACHE: '0', MESA_SHADER_CACHE_DISABLE: 'true' });
const server = await serve(`build/${values.name}`);

/**
 * Opens a page in a browser with a new profile, so that nothing inherits memory or compiled shaders.
 * @template T
 * @param {string} name @param {(page: import('puppeteer-core').Page) => Promise<T>} use
 */
async function inNewBrowser(name, use) {
  const browser = await launch(values.browser === 'firefox' ? 'firefox' : 'chromium', !values.software);
  try {
    const page = await browser.newPage();
    page.on('pageerror', (error) => console.error(error));
    page.on('console', (message) => message.type() === 'error' && console.error(message.text()));
    await page.goto(`${server.url}${name}.html`);
    await page.waitForFunction('globalThis.bench');
    return await use(page);
  } finally {
    await browser.close();
  }
}

/** @type {(name: string, call: string) => Promise<Row[]>} */
const rowsOf = (name, call) =>
  inNewBrowser(name, (page) => /** @type {Promise<Row[]>} */ (page.evaluate(`bench.${call}`)));

/**
 * A page that fails costs one contestant's rows, and not the group's.
 * @type {(method: string, contestant: string) => Promise<Row[]>}
 */
const firstRows = (method, contestant) =>
  rowsOf('first', `${method}('${contestant}')`).catch((error) => [
    { name: method, times: {}, failures: { [contestant]: String(error) } },
  ]);

/** Contestants take turns, each time in a browser of their own. */
async function first() {
  const rows = [];
  for (const method of ['setUp', 'firstCalls'])
    for (let round = 0; round < Number(values.rounds); round++)
      for (const contestant of ['restride', ...(withPeers ? PEER_NAMES : []), 'by hand'])
        rows.push(...(await firstRows(method, contestant)));
  return [...medianRows(rows), ...(await firstRows('tuning', 'restride'))];
}

/** @type {(group: string) => Promise<Row[]>} */
const measure = (group) =>
  group === 'first'
    ? first()
    : rowsOf(SMALL_GROUPS.includes(group) ? 'small' : 'main', `run('${group}', ${withPeers})`);

try {
  const { known, ...machine } = await inNewBrowser('main', async (page) => ({
    adapter: String(await page.evaluate('bench.adapter')),
    browser: await page.browser().version(),
    known: [.../** @type {string[]} */ (await page.evaluate('bench.groups')), 'first', ...SMALL_GROUPS],
  }));
  console.log(machine.adapter, machine.browser);
  if (!values.software && isSoftware(machine.adapter))
    throw new Error('this is a software adapter; pass --software to run on it anyway');
  const unknown = positionals.find((group) => !known.includes(group));
  if (unknown) throw new Error(`there is no group ${unknown}; there are ${known.join(', ')}`);
  /** @type {Results} */
  const results = { ...machine, groups: {} };
  for (const group of positionals.length ? positionals : known) {
    const start = Date.now();
    try {
      const rows = (results.groups[group] = await measure(group));
      const seconds = ((Date.now() - start) / 1000).toFixed(0);
      console.log(`\n${group}, in ${seconds} s\n${rows.map(describe).join('\n')}\n${summary(rows)}`);
      writeFileSync(values.out, JSON.stringify(results));
      if (rows.some((row) => row.failures?.restride)) process.exitCode = 1;
    } catch (error) {
      console.error(`\n${group} FAILED:`, error);
      process.exitCode = 1;
    }
  }
} finally {
  server.close();
}
