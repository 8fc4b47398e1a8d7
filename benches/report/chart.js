import { percent, spread } from '../figures.js';
import { CONTESTANTS, whole } from './tables.js';

/**
 * Each TTC-57 case as a dot, and the geometric mean as a bar.
 * @param {import('../types.js').Row[]} rows @param {string} adapter
 */
export function chart(rows, adapter) {
  const x = (/** @type {number} */ value) => (150 + 5 * value).toFixed(1);
  const bars = CONTESTANTS.map((name, k) => {
    const [y, mean] = [40 + 40 * k, spread(rows, name)?.mean ?? 0];
    const dots = rows
      .flatMap((row) => percent(row, name) ?? [])
      .map((value, i) => `<circle cx="${x(value)}" cy="${y + 4 + (i % 7) * 3.3}" r="1.7" opacity=".55"/>`);
    return `<text x="140" y="${y + 19}" text-anchor="end">${name}</text><rect x="150" y="${y}" width="${(5 * mean).toFixed(1)}" height="28" fill="${k ? '#c5ccd6' : '#7fb0ff'}"/>${dots.join('')}<text x="690" y="${y + 19}" font-weight="bold">${whole(mean)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 225" font-family="sans-serif" font-size="14" fill="#222"><rect width="740" height="225" fill="#fff"/>
<text x="150" y="24" font-weight="bold">57 float32 transposes, as a share of a plain copy's speed</text>
${bars.join('\n')}
<path d="M${x(100)} 34v166" stroke="#222" stroke-dasharray="3"/><text x="${x(100)}" y="215" text-anchor="middle">plain copy</text><text x="150" y="215">${adapter}</text></svg>\n`;
}
