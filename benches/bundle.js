// node benches/bundle.js [--package FILE] [--name NAME]
// Bundles the benchmark's pages into build/NAME, with the peers and the built package, or another build of it.

import { build } from 'esbuild';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

const { values } = parseArgs({
  options: {
    package: { type: 'string', default: 'dist/index.js' },
    name: { type: 'string', default: 'bench' },
  },
});
const outdir = `build/${values.name}`;
const pages = ['main', 'first', 'small'];

/**
 * The recipes are timed as the manual prints them.
 * @param {{ path: string }} page
 */
const codeBlocks = ({ path }) => ({
  contents: readFileSync(path, 'utf8')
    .match(/(?<=^```js\n).*?(?=^```$)/gms)
    ?.join('\n'),
});

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: pages.map((page) => `benches/page/${page}.js`),
  alias: { restride: resolve(values.package) },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2022',
  logLevel: 'error',
  plugins: [{ name: 'docs', setup: (plugin) => plugin.onLoad({ filter: /\.md$/ }, codeBlocks) }],
});
for (const page of pages)
  writeFileSync(
    `${outdir}/${page}.html`,
    `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${page}.js"></script>`,
  );
for (const ending of ['wasm', 'mjs']) {
  const file = `ort-wasm-simd-threaded.asyncify.${ending}`;
  copyFileSync(`node_modules/onnxruntime-web/dist/${file}`, `${outdir}/${file}`);
}
