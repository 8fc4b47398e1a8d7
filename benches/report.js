// node benches/report.js [RESULTS...]: rewrites the tables in docs/speed.md, and draws docs/speed.svg.
// A table whose groups were not run stays as it is.

import { readFileSync, writeFileSync } from 'node:fs';
import { downloadBytes } from '../scripts/size.js';
import { duration, geometricMean, isSoftware, median, PEER_NAMES, percent, spread } from './figures.js';

/** @import { Results, Row } from './types.js' */

const files = process.argv.length > 2 ? process.argv.slice(2) : ['build/results.json'];
const runs = files.map((file) => /** @type {Results} */ (JSON.parse(readFileSync(file, 'utf8'))));
const [{ adapter, browser }] = runs;
if (runs.some((run) => run.adapter !== adapter || isSoftware(run.adapter)))
  throw new Error('the results must all come from one hardware adapter');
/** @type {Results['groups']} */
const groups = Object.assign({}, ...runs.map((run) => run.groups));

const CONTESTANTS = ['restride', ...PEER_NAMES];
const TITLES = {
  ttc57: 'TTC-57',
  layouts: 'Layouts',
  nchw: 'NCHW and CNHW',
  stepped: 'The same at stride 2',
  padded: 'Padded and odd',
  random: 'Random',
};

const whole = (/** @type {number | undefined} */ value) => (value ? `${value.toFixed(0)}%` : '–');

/** @type {(head: string[], rows: (string | number | undefined)[][]) => string} */
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** @type {(rows: Row[], cell: (row: Row, contestant: string) => string) => string} */
function byCase(rows, cell) {
  const ran = new Set(rows.flatMap((row) => Object.keys({ ...row.times, ...row.failures })));
  const names = [...new Set([...CONTESTANTS, ...ran])].filter((name) => ran.has(name) && name !== 'copy');
  return table(
    ['Case', ...names],
    rows.map((row) => [row.name, ...names.map((name) => (row.failures?.[name] ? 'failed' : cell(row, name)))]),
  );
}

const ofCopy = (/** @type {Row[]} */ rows) => byCase(rows, (row, name) => whole(percent(row, name)));
const wall = (/** @type {Row[]} */ rows) => byCase(rows, (row, name) => duration(row.times[name]?.wall));
/** @type {(rows: Row[], name: string) => number} */
const wallShare = (rows, name) => geometricMean(rows.map(({ times }) => (100 * times.copy.wall) / times[name].wall));

/** @type {(row: Row) => Row} */
function withBestPeer(row) {
  const [best] = PEER_NAMES.flatMap((name) => row.times[name] ?? []).sort((a, b) => Number(a.gpu) - Number(b.gpu));
  return { ...row, times: { ...row.times, best } };
}

const groupMeans = () =>
  table(
    ['Group', 'Cases', 'Geometric mean', 'In wall time', 'Worst', 'The worst case'],
    Object.entries(TITLES).map(([group, title]) => {
      const rows = groups[group].filter((row) => row.times.restride);
      const figures = spread(rows, 'restride');
      return [
        title,
        figures?.cases,
        whole(figures?.mean),
        whole(wallShare(rows, 'restride')),
        whole(figures?.worst),
        figures?.worstCase,
      ];
    }),
  );

const peerMeans = (/** @type {Row[]} */ rows) =>
  table(
    ['TTC-57', ...CONTESTANTS, 'The best peer of each case'],
    /** @type {const} */ (['mean', 'worst']).map((figure) => [
      figure,
      ...[...CONTESTANTS, 'best'].map((name) => whole(spread(rows.map(withBestPeer), name)?.[figure])),
    ]),
  );

const firstCalls = (/** @type {Row[]} */ rows) =>
  byCase(
    rows.filter((row) => !row.tuning),
    (row, name) => {
      const { wall, pipelines } = row.times[name] ?? {};
      return duration(wall) + (pipelines === undefined ? '' : ` (${pipelines})`);
    },
  );

const waysToTunedKernels = (/** @type {Row[]} */ rows) =>
  table(
    ['Case', 'Family', 'Asked for by call', 'Median wait', 'Longest wait'],
    rows.flatMap(({ name, times, tuning }) => {
      if (!tuning) return [];
      const families = [...new Set(tuning.compiles.map(({ family }) => family))].join(', ');
      return [[name, families, tuning.askedAt, duration(times.restride.wall), duration(tuning.longestWait)]];
    }),
  );

/** @param {Row[]} rows */
function compileTimes(rows) {
  const compiles = rows.flatMap((row) => row.tuning?.compiles ?? []);
  return table(
    ['Family', 'Kernels', 'Median compile', 'Longest compile'],
    [...new Set(compiles.map(({ family }) => family))].sort().map((name) => {
      const walls = compiles.filter(({ family }) => family === name).map(({ wall }) => wall);
      return [name, walls.length, duration(median(walls)), duration(Math.max(...walls))];
    }),
  );
}

/**
 * The groups that each section needs, and its text from their rows.
 * @type {Record<string, [needs: string[], write: (rows: Row[]) => string]>}
 */
const SECTIONS = {
  machine: [
    [],
    () =>
      `${adapter}, ${browser}. The main entry's download is ${(downloadBytes('dist') / 1000).toFixed(0)} KB gzipped.`,
  ],
  groups: [Object.keys(TITLES), groupMeans],
  peers: [['ttc57'], peerMeans],
  layouts: [['layouts', 'padded'], ofCopy],
  fused: [['fused', 'kernel'], ofCopy],
  argmax: [
    ['argmax'],
    (rows) =>
      byCase(
        rows.map((row) => ({ ...row, times: { ...row.times, 'a plain copy of as many bytes': row.times.copy } })),
        (row, name) => duration(row.times[name]?.gpu),
      ),
  ],
  first: [['first'], firstCalls],
  tuning: [['first'], waysToTunedKernels],
  compiles: [['first'], compileTimes],
  small: [['small'], (rows) => wall([...rows, ...(groups.mixed ?? [])])],
  image: [['image'], wall],
  transfers: [['transfers'], wall],
};

/** @type {(old: string, name: string) => string} */
function section(old, name) {
  const [needs, write] = SECTIONS[name];
  const missing = needs.filter((group) => !groups[group]);
  if (!missing.length) return `<!-- ${name} -->\n\n${write(needs.flatMap((group) => groups[group]))}\n\n<!-- end -->`;
  console.log(`kept the table "${name}", for lack of ${missing.join(', ')}`);
  return old;
}

/** Each TTC-57 case as a dot, and the geometric mean as a bar. */
function chart() {
  const x = (/** @type {number} */ value) => (150 + 5 * value).toFixed(1);
  const bars = CONTESTANTS.map((name, k) => {
    const [y, mean] = [40 + 40 * k, spread(groups.ttc57, name)?.mean ?? 0];
    const dots = groups.ttc57
      .flatMap((row) => percent(row, name) ?? [])
      .map((value, i) => `<circle cx="${x(value)}" cy="${y + 4 + (i % 7) * 3.3}" r="1.7" opacity=".55"/>`);
    return `<text x="140" y="${y + 19}" text-anchor="end">${name}</text><rect x="150" y="${y}" width="${(5 * mean).toFixed(1)}" height="28" fill="${k ? '#c5ccd6' : '#7fb0ff'}"/>${dots.join('')}<text x="690" y="${y + 19}" font-weight="bold">${whole(mean)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 225" font-family="sans-serif" font-size="14" fill="#222"><rect width="740" height="225" fill="#fff"/>
<text x="150" y="24" font-weight="bold">57 float32 transposes, as a share of a plain copy's speed</text>
${bars.join('\n')}
<path d="M${x(100)} 34v166" stroke="#222" stroke-dasharray="3"/><text x="${x(100)}" y="215" text-anchor="middle">plain copy</text><text x="150" y="215">${adapter}</text></svg>\n`;
}

const page = readFileSync('docs/speed.md', 'utf8');
writeFileSync('docs/speed.md', page.replace(/<!-- (\w+) -->[^]*?<!-- end -->/g, section));
if (groups.ttc57) writeFileSync('docs/speed.svg', chart());
