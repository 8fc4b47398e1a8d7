// From rows of times to the figures that are quoted.

/** @import { Row } from './types.js' */

export const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (/** @type {number[]} */ values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/**
 * The plain copy's GPU time over a contestant's, in percent.
 * @type {(row: Row, contestant: string) => number | undefined}
 */
export function percent({ times }, contestant) {
  const [copy, own] = [times.copy?.gpu, times[contestant]?.gpu];
  return copy && own ? (100 * copy) / own : undefined;
}

/** @type {(rows: Row[], contestant: string) => { mean: number, worst: number, worstCase: string, cases: number } | undefined} */
export function spread(rows, contestant) {
  const ran = rows
    .map((row) => ({ name: row.name, value: percent(row, contestant) ?? 0 }))
    .filter(({ value }) => value);
  const [worst] = ran.sort((a, b) => a.value - b.value);
  const mean = geometricMean(ran.map(({ value }) => value));
  return worst && { mean, worst: worst.value, worstCase: worst.name, cases: ran.length };
}

/** @param {Row} row */
export function describe(row) {
  const times = Object.entries(row.times).map(([contestant, { gpu, wall }]) =>
    gpu
      ? `${contestant} ${percent(row, contestant)?.toFixed(0)}% (${gpu.toFixed(0)} µs, wall ${wall.toFixed(0)})`
      : `${contestant} ${wall.toFixed(0)} µs`,
  );
  const failures = Object.entries(row.failures ?? {}).map(([contestant, reason]) => `${contestant} FAILED: ${reason}`);
  return `${row.name.padEnd(40)} ${[row.kernels, ...times, ...failures].filter(Boolean).join(' | ')}`;
}

/** @param {Row[]} rows */
export function summary(rows) {
  const contestants = new Set(rows.flatMap((row) => Object.keys(row.times)).filter((name) => name !== 'copy'));
  const lines = [...contestants].flatMap((contestant) => {
    const figures = spread(rows, contestant);
    return figures
      ? [
          `${contestant}: geometric mean ${figures.mean.toFixed(1)}%, worst ${figures.worst.toFixed(1)}%, of ${figures.cases} cases`,
        ]
      : [];
  });
  return lines.join('\n');
}
