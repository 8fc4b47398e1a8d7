// node benches/report.js [RESULTS...]: rewrites every table in docs/speed.md, and draws docs/speed.svg.
// The files must come from one build. Where two have the same figure, the later one counts.

import { readFileSync, writeFileSync } from 'node:fs';
import { downloadBytes } from '../scripts/size.js';
import { isSoftware, PEER_NAMES, sizeOf } from './figures.js';
import { chart } from './report/chart.js';
import { means, times, timesAcross, timesBesideACopy, waysToTunedKernels } from './report/tables.js';

/** @import { Results, Row } from './types.js' */

const files = process.argv.length > 2 ? process.argv.slice(2) : ['build/results.json'];
const runs = files.map((file) => /** @type {Results} */ (JSON.parse(readFileSync(file, 'utf8'))));
const [{ adapter, browser }] = runs;
if (runs.some((run) => run.adapter !== adapter || isSoftware(run.adapter)))
  throw new Error('the results must all come from one hardware adapter');
if (runs.some(({ options }) => options.kernels || options.scale !== 1))
  throw new Error('the results must come from runs without --kernels and --scale');

/** @type {(group: string, pattern?: RegExp) => Row[]} */
function rowsOf(group, pattern = /./) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  for (const row of runs.flatMap((run) => run.groups[group] ?? []).filter(({ name }) => pattern.test(name))) {
    const earlier = rows.get(row.name);
    /** @type {<T>(figures?: Record<string, T>) => Record<string, T>} */
    const kept = (figures = {}) =>
      Object.fromEntries(Object.entries(figures).filter(([name]) => !row.times[name] && !row.failures?.[name]));
    const [times, failures] = [kept(earlier?.times), kept(earlier?.failures)];
    rows.set(row.name, { ...row, times: { ...times, ...row.times }, failures: { ...failures, ...row.failures } });
  }
  return [...rows.values()];
}

/** @type {(title: string, group: string) => Record<string, Row[]>} */
const bySize = (title, group) =>
  Object.fromEntries(
    rowsOf(group)
      .map(sizeOf)
      .map((size) => [`${title}, ${size}`, rowsOf(group).filter((row) => sizeOf(row) === size)]),
  );

/** These take about as long as an empty dispatch, so a share of a copy says little. */
const SMALL_CONSUMERS = /x150000\b/;
const largeConsumers = (/** @type {RegExp} */ pattern) =>
  rowsOf('consumers', pattern).filter(({ name }) => !SMALL_CONSUMERS.test(name));

/** @type {Record<string, () => string>} */
const SECTIONS = {
  machine: () =>
    `${adapter}, ${browser}. The main entry's download is ${(downloadBytes('dist') / 1000).toFixed(0)} KB gzipped.`,
  first: () => times(rowsOf('first')),
  tuning: () => waysToTunedKernels(rowsOf('tuning')),
  small: () => times([...rowsOf('small'), ...rowsOf('mixed')]),
  recipes: () => times(rowsOf('recipes')),
  frames: () => timesAcross(rowsOf('image')),
  photos: () => times(rowsOf('resize', /megapixels/)),
  shrinks: () => timesBesideACopy(rowsOf('resize', /^shrink/)),
  consumers: () =>
    means({
      '`sum`, `mean`, `min`, `max`, `any`': largeConsumers(/^(sum|mean|min|max|any)/),
      '`argmax`': largeConsumers(/^argmax/),
      ...Object.fromEntries(
        ['put', 'cumsum', 'flatnonzero', 'histogram'].map((call) => [
          `\`${call}\``,
          largeConsumers(RegExp(`^${call}`)),
        ]),
      ),
    }),
  sampling: () => times(rowsOf('consumers', SMALL_CONSUMERS)),
  eachConsumer: () => timesBesideACopy(largeConsumers(/./)),
  chains: () => means({ ...bySize('Chains', 'chains'), 'Casts, joins and pads': rowsOf('fused') }),
  layouts: () =>
    means({
      ...bySize("Apps' layouts", 'apps'),
      'TTC-57': rowsOf('ttc57'),
      'Narrow and odd': rowsOf('layouts'),
      'NCHW and CNHW': rowsOf('nchw'),
      'The same at stride 2': rowsOf('stepped'),
      Padded: rowsOf('padded'),
      Random: rowsOf('random'),
    }),
  transfers: () => times(rowsOf('transfers')),
};

/** @type {(old: string, name: string) => string} */
function section(_, name) {
  const text = SECTIONS[name]();
  if (!text) console.log(`there are no results for the table "${name}"`);
  return `<!-- ${name} -->\n\n${text || 'Not measured for this build.'}\n\n<!-- end -->`;
}

const page = readFileSync('docs/speed.md', 'utf8');
writeFileSync('docs/speed.md', page.replace(/<!-- (\w+) -->[^]*?<!-- end -->/g, section));
if (rowsOf('ttc57').some((row) => PEER_NAMES.every((name) => row.times[name])))
  writeFileSync('docs/speed.svg', chart(rowsOf('ttc57'), adapter));
else console.log('docs/speed.svg stays as it is, for lack of ttc57 with the peers');
