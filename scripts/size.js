// The download of the package's main entry.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

/** Stops further growth. The aim is 250,000; docs/architecture.md says where the bytes go. */
export const BUDGET_BYTES = 337_000;

/**
 * The gzipped bytes of index.js and of every module that it loads, the wasm among them.
 * @param {string} dist
 */
export function downloadBytes(dist) {
  const files = new Set(['index.js']);
  let bytes = 0;
  for (const file of files) {
    const code = readFileSync(`${dist}/${file}`, 'utf8');
    bytes += gzipSync(code, { level: 9 }).length;
    for (const [, imported = ''] of code.matchAll(/(?:from|import\(?)"\.\/([^"]+)"/g)) files.add(imported);
  }
  return bytes;
}
