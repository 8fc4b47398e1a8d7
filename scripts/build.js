// Builds the npm package into dist/: two wasm modules, the bundled TypeScript layer, and its types.

import { gzipAsync } from '@gfx/zopfli';
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { downloadBytes } from './size.js';

const GENERATED = 'src/js/generated';

/** @param {string} command @param {string[]} args */
const run = (command, ...args) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

const SHRINK = [
  // The lowest addresses are the far end of the stack, and the rest of memory starts as zeros.
  '--low-memory-unused',
  '--zero-filled-memory',
  // These passes save bytes that gzip would have saved better, and break up the repeats that it finds.
  '--one-caller-inline-max-function-size=16',
  '--skip-pass=merge-similar-functions',
  '--skip-pass=local-cse',
  '--skip-pass=code-pushing',
  // The control flow is rebuilt from scratch, and takes two rounds to tidy.
  '--flatten',
  '--rereloop',
  '-Oz',
  '-Oz',
  // Locals are merged once, at the end, by the slower and better search.
  '--skip-pass=coalesce-locals',
  '--coalesce-locals-learning',
  '--reorder-locals',
  '--vacuum',
  '--strip-debug',
  '--strip-target-features',
];

/**
 * Gives wasm-bindgen's glue the short names that wasm-opt gave the module's imports and exports.
 * @param {string} glue @param {{ imports: string[][], exports: string[][] }} names
 */
function rename(glue, { imports, exports }) {
  const short = new Map([...imports.map(([, from, to]) => [from, to]), ...exports].map(([from, to]) => [from, to]));
  const direct = imports
    .filter(([module]) => module.startsWith('../'))
    .map(([, from, to]) => `${to}: import1.${from},`);
  return glue
    .replace(/(?<=wasm\.|^ {8}(?=__wb\w+:))\w+/gm, (name) => short.get(name) ?? name)
    .replace(/"\.\/\w+\.js": import0,[^}]*/, `a: { ...import0, ${direct.join(' ')} },`);
}

/** @param {string} name @param {string} feature */
async function buildWasm(name, feature) {
  const [wasm, glue] = [`${GENERATED}/${name}_bg.wasm`, `${GENERATED}/${name}.js`];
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
  const names = run('wasm-opt', wasm, ...SHRINK, '--minify-imports-and-exports-and-modules', '-o', wasm);
  writeFileSync(glue, rename(readFileSync(glue, 'utf8'), JSON.parse(names)));
  const packed = Buffer.from(await gzipAsync(readFileSync(wasm), { numiterations: 15, blocksplittingmax: 0 })).toString(
    'base64',
  );
  writeFileSync(`${GENERATED}/${name}-wasm.ts`, `export default '${packed}' as string;\n`);
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await buildWasm('reference', 'js-reference');
await buildWasm('main', 'js');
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
