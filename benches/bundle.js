// Bundles the benchmark's pages, with the built package and the peers, into build/bench.

import { build } from 'esbuild';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';

const outdir = 'build/bench';
const pages = ['main', 'startup'];

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: pages.map((page) => `benches/page/${page}.js`),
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
