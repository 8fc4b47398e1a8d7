// node benches/run.js [OPTION...] [GROUP...]: runs the pages in build/NAME, and prints and saves each row as it comes.
// docs/speed.md lists the options.

import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { serve } from '../scripts/browser.js';
import { describe, isSoftware, medianRows, PEER_NAMES, summary } from './figures.js';
import { Tab } from './tab.js';

/** @import { Options, Results, Row } from './types.js' */

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-peers': { type: 'boolean', default: false },
    only: { type: 'string' },
    kernels: { type: 'string' },
    seed: { type: 'string' },
    rounds: { type: 'string', default: '3' },
    out: { type: 'string', default: 'build/results.json' },
    timeout: { type: 'string', default: '30' },
    software: { type: 'boolean', default: false },
    scale: { type: 'string', default: '1' },
    browser: { type: 'string', default: 'chromium' },
    name: { type: 'string', default: 'bench' },
  },
});
/** @type {Options} */
const options = {
  withPeers: !values['no-peers'],
  only: values.only,
  kernels: /** @type {Options['kernels']} */ (values.kernels),
  seed: values.seed === undefined ? undefined : Number(values.seed),
  scale: Number(values.scale),
};
const SMALL_GROUPS = ['small', 'mixed', 'recipes'];

// Drivers keep compiled shaders outside the browser's profile.
Object.assign(process.env, { __GL_SHADER_DISK_CACHE: '0', MESA_SHADER_CACHE_DISABLE: 'true' });
const server = await serve(`build/${values.name}`);
const tab = new Tab(values.browser === 'firefox' ? 'firefox' : 'chromium', !values.software, Number(values.timeout));

/** @type {(page: string, contestant?: string) => string} */
const address = (page, contestant) =>
  `${server.url}${page}.html?${new URLSearchParams({ options: JSON.stringify({ ...options, contestant }) })}`;

/**
 * The rows of each name in turn. A task that hangs or loses the device costs its own figures, and a new browser.
 * @param {string} url @param {string} group
 */
async function* rowsOf(url, group) {
  const open = () => tab.evaluate(url, `bench.open('${group}')`);
  const tasks = /** @type {{ name: string, contestant: string }[]} */ (await open());
  /** @type {Row[]} */
  const rows = [];
  for (const [index, { name, contestant }] of tasks.entries()) {
    if (!tab.isOpen) await open();
    try {
      rows.push(.../** @type {Row[]} */ (await tab.evaluate(url, `bench.run(${index})`)));
      if (rows.at(-1)?.failures && (await tab.evaluate(url, 'globalThis.isDeviceLost'))) await tab.close();
    } catch (error) {
      rows.push({ name, times: {}, failures: { [contestant]: String(error).slice(0, 200) } });
      await tab.close();
    }
    if (tasks[index + 1]?.name !== name) yield* medianRows(rows.splice(0));
  }
}

/** Contestants take turns, each time in a browser of their own. */
async function* firstRows() {
  for (const group of ['set-up', 'first-calls'])
    for (let round = 0; round < Number(values.rounds); round++)
      for (const contestant of ['restride', ...(options.withPeers ? PEER_NAMES : []), 'by hand']) {
        await tab.close();
        yield* rowsOf(address('first', contestant), group);
      }
}

/** @type {(group: string, results: Results) => Promise<void>} */
async function measure(group, results) {
  const page = group === 'tuning' ? 'first' : SMALL_GROUPS.includes(group) ? 'small' : 'main';
  const [start, rows] = [Date.now(), /** @type {Row[]} */ ([])];
  console.log(`\n${group}`);
  // One task there is many turns of every contestant.
  tab.seconds = Number(values.timeout) * (page === 'small' ? 3 : 1);
  try {
    for await (const row of group === 'first' ? firstRows() : rowsOf(address(page), group)) {
      rows.push(row);
      results.groups[group] = medianRows(rows);
      writeFileSync(values.out, JSON.stringify(results));
      if (group !== 'first') console.log(describe(row));
      if (row.failures?.restride) process.exitCode = 1;
    }
  } catch (error) {
    console.error(`${group} FAILED:`, error);
    process.exitCode = 1;
    await tab.close();
  }
  if (group === 'first') console.log(medianRows(rows).map(describe).join('\n'));
  console.log([...summary(rows), `${group} took ${((Date.now() - start) / 1000).toFixed(0)} s`].join('\n'));
  // The peers never give their memory back.
  if (options.withPeers || page !== 'main') await tab.close();
}

try {
  const { adapter, groups } = /** @type {{ adapter: string, groups: string[] }} */ (
    await tab.evaluate(address('main'), '({ adapter: bench.adapter, groups: bench.groups })')
  );
  /** @type {Results} */
  const results = { adapter, browser: await tab.version(), options, groups: {} };
  console.log(adapter, results.browser);
  if (!values.software && isSoftware(adapter))
    throw new Error('this is a software adapter; pass --software to run on it anyway');
  const known = [...groups, 'first', 'tuning', ...SMALL_GROUPS];
  const unknown = positionals.find((group) => !known.includes(group));
  if (unknown) throw new Error(`there is no group ${unknown}; there are ${known.join(', ')}`);
  for (const group of positionals.length ? positionals : known.filter((name) => !name.endsWith('-tune')))
    await measure(group, results);
} finally {
  await tab.close();
  server.close();
}
