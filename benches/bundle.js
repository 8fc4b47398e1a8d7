// node benches/bundle.js [--package FILE] [--name NAME]
// Bundles the benchmark's pages into build/NAME, with the peers and the built package, or another build of it.

import { build } from 'esbuild';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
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

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: pages.map((page) => `benches/page/${page}.js`),
  alias: { restride: resolve(values.package) },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  logLevel: 'error',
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
