// node benches/report.js [RESULTS]: rewrites the tables in docs/speed.md, and draws docs/speed.svg.

import { readFileSync, writeFileSync } from 'node:fs';
import { downloadBytes } from '../scripts/size.js';
import { geometricMean, percent, spread } from './figures.js';

/** @import { Results, Row } from './types.js' */

const { adapter, browser, groups } = /** @type {Results} */ (
  JSON.parse(readFileSync(process.argv[2] ?? 'build/results.json', 'utf8'))
);
const CONTESTANTS = ['restride', 'ONNX Runtime Web', 'TensorFlow.js', 'jax-js'];
const TITLES = {
  ttc57: 'TTC-57',
  layouts: 'Layouts',
  nchw: 'NCHW and CNHW',
  stepped: 'The same at stride 2',
  padded: 'Padded and odd',
  random: 'Random',
};

const whole = (/** @type {number | undefined} */ value) => (value ? `${value.toFixed(0)}%` : '–');

/** @param {number | undefined} micros */
function duration(micros) {
  if (!micros) return '–';
  return micros < 1000 ? `${micros.toFixed(0)} µs` : `${(micros / 1000).toFixed(micros < 1e5 ? 1 : 0)} ms`;
}

/** @type {(head: string[], rows: (string | number | undefined)[][]) => string} */
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** @type {(rows: Row[], cell: (row: Row, contestant: string) => string) => string} */
function byCase(rows, cell) {
  const ran = new Set(rows.flatMap((row) => Object.keys(row.times)));
  const names = [...new Set([...CONTESTANTS, ...ran])].filter((name) => ran.has(name) && name !== 'copy');
  return table(
    ['Case', ...names],
    rows.map((row) => [row.name, ...names.map((name) => cell(row, name))]),
  );
}

const ofCopy = (/** @type {Row[]} */ rows) => byCase(rows, (row, name) => whole(percent(row, name)));
const wall = (/** @type {Row[]} */ rows) => byCase(rows, (row, name) => duration(row.times[name]?.wall));
/** @type {(rows: Row[], name: string) => number} */
const wallShare = (rows, name) => geometricMean(rows.map(({ times }) => (100 * times.copy.wall) / times[name].wall));
const bestPeer = groups.ttc57.map((row) => ({
  ...row,
  times: {
    ...row.times,
    best: CONTESTANTS.slice(1)
      .map((name) => row.times[name])
      .filter(Boolean)
      .sort((a, b) => Number(a.gpu) - Number(b.gpu))[0],
  },
}));

/** @type {Record<string, string>} */
const SECTIONS = {
  machine: `${adapter}, ${browser}. The main entry's download is ${(downloadBytes('dist') / 1000).toFixed(0)} KB gzipped.`,
  groups: table(
    ['Group', 'Cases', 'Geometric mean', 'In wall time', 'Worst', 'The worst case'],
    Object.entries(TITLES).map(([group, title]) => {
      const figures = spread(groups[group], 'restride');
      return [
        title,
        figures?.cases,
        whole(figures?.mean),
        whole(wallShare(groups[group], 'restride')),
        whole(figures?.worst),
        figures?.worstCase,
      ];
    }),
  ),
  peers: table(
    ['TTC-57', ...CONTESTANTS, 'The best peer of each case'],
    /** @type {const} */ (['mean', 'worst']).map((figure) => [
      figure,
      ...[...CONTESTANTS, 'best'].map((name) => whole(spread(bestPeer, name)?.[figure])),
    ]),
  ),
  layouts: ofCopy([...groups.layouts, ...groups.padded]),
  fused: ofCopy([...groups.fused, ...groups.kernel]),
  argmax: byCase(groups.argmax, (row, name) => duration(row.times[name]?.gpu)),
  calls: wall([...groups.small, ...groups.image, ...groups.startup]),
  transfers: wall(groups.transfers),
};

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
writeFileSync(
  'docs/speed.md',
  page.replace(
    /<!-- (\w+) -->[^]*?<!-- end -->/g,
    (_, name) => `<!-- ${name} -->\n\n${SECTIONS[name]}\n\n<!-- end -->`,
  ),
);
writeFileSync('docs/speed.svg', chart());
