// The kinds of table in docs/speed.md.

import { duration, geometricMean, median, megabytes, PEER_NAMES, percent, spread } from '../figures.js';

/** @import { Row } from '../types.js' */

export const CONTESTANTS = ['restride', ...PEER_NAMES];
const SLOWEST_SHOWN = 2;

export const whole = (/** @type {number | undefined} */ value) => (value ? `${value.toFixed(0)}%` : '–');

/** @type {(head: string[], rows: (string | number | undefined)[][]) => string} */
const table = (head, rows) =>
  rows.length ? [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n') : '';

/** @param {Row[]} rows */
function contestantsIn(rows) {
  const ran = new Set(rows.flatMap((row) => Object.keys({ ...row.times, ...row.failures })));
  return [...new Set([...CONTESTANTS, ...ran])].filter((name) => ran.has(name) && name !== 'copy');
}

/** @type {(row: Row, contestant: string) => string} */
function timeOf({ times, failures }, contestant) {
  if (failures?.[contestant]) return 'failed';
  const { gpu, wall, pipelines, peakBytes } = times[contestant] ?? {};
  const remark = peakBytes ? megabytes(peakBytes) : pipelines;
  return duration(gpu ?? wall) + (remark === undefined ? '' : ` (${remark})`);
}

/** @param {Row[]} rows */
export function times(rows) {
  const names = contestantsIn(rows);
  return table(
    ['Case', ...names],
    rows.map((row) => [row.name, ...names.map((name) => timeOf(row, name))]),
  );
}

/** For more contestants than cases. */
export const timesAcross = (/** @type {Row[]} */ rows) =>
  table(
    ['', ...rows.map(({ name }) => name)],
    contestantsIn(rows).map((name) => [name, ...rows.map((row) => timeOf(row, name))]),
  );

/** @param {Row[]} rows */
export function timesBesideACopy(rows) {
  const names = contestantsIn(rows);
  return table(
    ['Case', 'Of a copy', ...names],
    rows.map((row) => [row.name, whole(percent(row, 'restride')), ...names.map((name) => timeOf(row, name))]),
  );
}

/**
 * The fastest peer's time over restride's, in the cases that both ran.
 * @param {Row[]} rows
 */
function lead(rows) {
  const ratios = rows
    .map(
      ({ times }) => Math.min(...PEER_NAMES.map((name) => times[name]?.gpu ?? Infinity)) / Number(times.restride?.gpu),
    )
    .filter(Number.isFinite);
  if (!ratios.length) return '–';
  return `${geometricMean(ratios).toFixed(1)}× (least ${Math.min(...ratios).toFixed(1)}×, of ${ratios.length})`;
}

const slowest = (/** @type {Row[]} */ rows) =>
  rows
    .map((row) => ({ name: row.name.replace(/, \d+ MB$/, ''), share: percent(row, 'restride') ?? 0 }))
    .sort((a, b) => a.share - b.share)
    .slice(0, SLOWEST_SHOWN)
    .map(({ name, share }) => `${share ? whole(share) : 'failed'}: ${name}`)
    .join('<br>');

/** @param {Record<string, Row[]>} sets */
export function means(sets) {
  const measured = Object.entries(sets).filter(([, rows]) => rows.length);
  const hasPeers = measured.some(([, rows]) => lead(rows) !== '–');
  return table(
    ['', 'Cases', 'Mean', ...(hasPeers ? ['Against the fastest peer'] : []), 'The worst cases'],
    measured.map(([title, rows]) => [
      title,
      rows.length,
      whole(spread(rows, 'restride')?.mean),
      ...(hasPeers ? [lead(rows)] : []),
      slowest(rows),
    ]),
  );
}

/** @param {Row[]} rows */
export function waysToTunedKernels(rows) {
  const followed = rows.flatMap(({ tuning }) => tuning ?? []);
  if (!followed.length) return '';
  const compiles = followed.flatMap((tuning) => tuning.compiles.map(({ wall }) => wall));
  /** @type {(title: string, values: number[], show: (value: number) => string) => string[]} */
  const line = (title, values, show) => [title, show(median(values)), show(Math.max(...values))];
  return table(
    [`Over ${followed.length} moves`, 'Median', 'Most'],
    [
      line(
        'Calls until it asks for its tuned kernel',
        followed.map(({ askedAt }) => askedAt),
        String,
      ),
      line('The compile, in the background', compiles, duration),
      line(
        'The longest wait for a call meanwhile',
        followed.map(({ longestWait }) => longestWait),
        duration,
      ),
    ],
  );
}
