// Writes the static files of the demo and the manual to build/www, and serves them unless `--build` is given.

import { build } from 'esbuild';
import { rmSync } from 'node:fs';
import { serve } from './browser.js';
import { writeManual } from './manual.js';

const outdir = 'build/www';

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: ['www/index.html', 'www/style.css', 'www/main.js'],
  loader: { '.html': 'copy' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
});
await writeManual(outdir);
if (!process.argv.includes('--build'))
  console.log(`The demo is at ${(await serve(outdir, Number(process.env.PORT ?? 8080))).url}`);
