// Builds the npm package into dist/: two wasm modules, the bundled TypeScript layer, and its types.

import { gzipAsync } from '@gfx/zopfli';
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { downloadBytes } from './size.js';

const GENERATED = 'src/js/generated';
// Functions that stay whole, and lie beside their like, gzip best. Low memory is the far end of the stack.
const OPTIMIZE = [
  '-Oz',
  '--skip-pass=merge-similar-functions',
  '--one-caller-inline-max-function-size=0',
  '--reorder-functions-by-name',
  '--low-memory-unused',
];
// 0 lifts the limit on blocks, each of which has its own codes.
const ZOPFLI = { numiterations: 2, blocksplittingmax: 0 };

/** @param {string} command @param {string[]} args */
const run = (command, ...args) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

/** @param {string} name @param {string} feature */
async function buildWasm(name, feature) {
  const wasm = `${GENERATED}/${name}_bg.wasm`;
  const target = ['--target=wasm32-unknown-unknown', '--crate-type=cdylib', `--features=${feature}`];
  const messages = run(
    'cargo',
    'rustc',
    '--release',
    '--locked',
    ...target,
    '--message-format=json-render-diagnostics',
  );
  const compiled = /"([^"]*restride\.wasm)"/.exec(messages)?.[1] ?? '';
  const plain = ['--target=web', '--omit-default-module-path', '--remove-producers-section'];
  run('wasm-bindgen', compiled, ...plain, `--out-dir=${GENERATED}`, `--out-name=${name}`);
  run('wasm-opt', wasm, ...OPTIMIZE, '-o', wasm);
  const packed = Buffer.from(await gzipAsync(readFileSync(wasm), ZOPFLI)).toString('base64');
  writeFileSync(`${GENERATED}/${name}-wasm.ts`, `export default '${packed}' as string;\n`);
}

await buildWasm('reference', 'js-reference');
await buildWasm('main', 'js');
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
copyFileSync(`${GENERATED}/main_bg.wasm`, 'dist/restride.wasm');

await build({
  entryPoints: ['src/js/index.ts', 'src/js/reference.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
});
execFileSync('tsc', ['--project', 'src/js'], { stdio: 'inherit' });
rmSync('dist/types/generated', { recursive: true, force: true });
console.error(`built dist/: the main entry is ${(downloadBytes('dist') / 1000).toFixed(1)} KB gzipped`);
