// From rows of times to the figures that are quoted.

/** @import { Row } from './types.js' */

export const PEER_NAMES = ['ONNX Runtime Web', 'TensorFlow.js', 'jax-js'];

export const isSoftware = (/** @type {string} */ adapter) => /swiftshader|llvmpipe/i.test(adapter);

export const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * One row for each name, with each contestant's median timing among the rows of that name.
 * @type {(rows: Row[]) => Row[]}
 */
export function medianRows(rows) {
  return [...new Set(rows.map((row) => row.name))].map((name) => {
    const alike = rows.filter((row) => row.name === name);
    const times = [...new Set(alike.flatMap((row) => Object.keys(row.times)))].map((contestant) => {
      const timings = alike.flatMap((row) => row.times[contestant] ?? []).sort((a, b) => a.wall - b.wall);
      return [contestant, timings[timings.length >> 1]];
    });
    const failures = Object.assign({}, ...alike.map((row) => row.failures));
    return Object.assign({}, ...alike, { times: Object.fromEntries(times), failures });
  });
}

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

/** @param {number | undefined} micros */
export function duration(micros) {
  if (!micros) return '–';
  if (micros < 1000) return `${micros.toFixed(micros < 1 ? 2 : micros < 10 ? 1 : 0)} µs`;
  return `${(micros / 1000).toFixed(micros < 1e5 ? 1 : 0)} ms`;
}

export const megabytes = (/** @type {number} */ bytes) => `${(bytes / 1e6).toFixed(0)} MB`;

/** @type {Record<string, string | undefined>} */
const SHORT_NAMES = { 'ONNX Runtime Web': 'ort', 'TensorFlow.js': 'tfjs', 'jax-js': 'jax' };

/** @param {Row} row */
export function describe(row) {
  const times = Object.entries(row.times)
    .filter(([contestant]) => contestant !== 'copy')
    .sort(([a], [b]) => Number(b === 'restride') - Number(a === 'restride'))
    .map(([contestant, { gpu, wall, pipelines, peakBytes }]) => {
      const figures = gpu
        ? `${percent(row, contestant)?.toFixed(0)}% ${duration(gpu)}`
        : `${duration(wall)}${pipelines === undefined ? '' : ` (${pipelines})`}`;
      if (contestant === 'restride')
        return `${figures} ${row.kernels ?? (peakBytes ? megabytes(peakBytes) : '')}`.trim();
      return `${SHORT_NAMES[contestant] ?? contestant} ${figures}`;
    });
  if (row.tuning) {
    const { askedAt, longestWait, compiles } = row.tuning;
    times.push(`asked at call ${askedAt}`, `longest wait ${duration(longestWait)}`);
    times.push(...compiles.map(({ family, wall }) => `${family} compiled in ${duration(wall)}`));
  }
  const failures = Object.entries(row.failures ?? {}).map(([contestant, reason]) => `${contestant} FAILED: ${reason}`);
  return [row.name, ...times, ...failures].join(' | ');
}

/** The size that ends the name of a case which is timed at two. */
export const sizeOf = (/** @type {Row} */ { name }) => name.match(/, (\d+ MB)$/)?.[1];

/** @type {(rows: Row[]) => string[]} */
export const summary = (rows) =>
  [...new Set(rows.map(sizeOf))].flatMap((size) =>
    ['restride', ...PEER_NAMES].flatMap((contestant) => {
      const figures = spread(
        rows.filter((row) => sizeOf(row) === size),
        contestant,
      );
      if (!figures) return [];
      const who = size ? `${contestant} at ${size}` : contestant;
      return `${who}: geometric mean ${figures.mean.toFixed(1)}%, worst ${figures.worst.toFixed(1)}%, of ${figures.cases}`;
    }),
  );
