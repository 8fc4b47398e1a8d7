// Runs each export of tests/browser/*.js against the built package, in both browsers.
// To run some: ONLY_BROWSERS=firefox ONLY_SUITES=api,images node --test tests/package/browsers.test.js

import { build } from 'esbuild';
import assert from 'node:assert/strict';
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { launch, serve } from '../../scripts/browser.js';

/** All of the names, or those that a variable of the environment lists. */
function chosen(variable, names) {
  const wanted = process.env[variable]?.split(',') ?? names;
  for (const name of wanted) assert.ok(names.includes(name), `${variable} must list some of ${names}, not ${name}`);
  return wanted;
}

const browsers = chosen('ONLY_BROWSERS', ['chromium', 'firefox']);
const suites = chosen(
  'ONLY_SUITES',
  readdirSync('tests/browser')
    .filter((file) => file.endsWith('.js') && file !== 'support.js')
    .map((file) => file.slice(0, -3)),
).map((name) => `${name}.js`);

/** These make each call once, so by default they would meet only the general kernels. */
const ALSO_TUNED = ['pitfalls.js'];

// A folder for each run, so that several may go on at once.
mkdirSync('build', { recursive: true });
const OUT = mkdtempSync('build/browser-tests-');
process.on('exit', () => rmSync(OUT, { recursive: true }));

const blocksOf = (path) => [...readFileSync(path, 'utf8').matchAll(/^```js\n(.*?)^```$/gms)].map(([, code]) => code);

/** A page's code blocks as one module. */
function moduleOf(path) {
  const checked = blocksOf(path)
    .join('\n')
    .replace(/^(.*); \/\/ → (.*)$/gm, (_, code, value) => `shows(String(${code}), ${JSON.stringify(value)});`);
  return `import { equal as shows } from '${process.cwd()}/tests/browser/support.js';\n${checked}`;
}

const { metafile } = await build({
  entryPoints: ['support.js', ...suites].map((file) => `tests/browser/${file}`),
  outdir: OUT,
  bundle: true,
  splitting: true,
  format: 'esm',
  metafile: true,
  logLevel: 'error',
  plugins: [
    {
      name: 'docs',
      setup: (plugin) => plugin.onLoad({ filter: /\.md$/ }, ({ path }) => ({ contents: moduleOf(path) })),
    },
  ],
});
writeFileSync(`${OUT}/index.html`, '<!doctype html><link rel="icon" href="data:,">');
cpSync('tests/browser/media', OUT, { recursive: true });
for (const file of readdirSync('node_modules/onnxruntime-web/dist').filter((name) => name.includes('.asyncify.'))) {
  copyFileSync(`node_modules/onnxruntime-web/dist/${file}`, `${OUT}/${file}`);
}

test('every page with code is run', { skip: !!process.env.ONLY_SUITES }, () => {
  const pages = ['README.md', ...readdirSync('docs').map((file) => `docs/${file}`)].filter((path) =>
    path.endsWith('.md'),
  );
  assert.deepEqual(
    pages.filter((path) => blocksOf(path).length && !metafile.inputs[path]),
    [],
  );
});

async function runInPage(suite, name, kernels) {
  const { open } = await import('./support.js');
  const run = (await import(`./${suite}`))[name];
  const gpu = run.length ? await open({ kernels }) : undefined;
  try {
    await run(gpu);
  } finally {
    gpu?.device.destroy();
  }
}

describe('in a browser', { concurrency: true }, () => {
  for (const browserName of browsers) {
    describe(browserName, { concurrency: false }, () => {
      let server, browser, page;
      before(async () => {
        [server, browser] = [await serve(OUT), await launch(browserName)];
        page = await browser.newPage();
      });
      after(() => (server.close(), browser.close()));
      for (const suite of suites) {
        describe(suite, () => {
          before(() => page.goto(server.url));
          for (const name of metafile.outputs[`${OUT}/${suite}`].exports) {
            const add = (title, kernels) =>
              test(title, { timeout: 180_000 }, () => page.evaluate(runInPage, suite, name, kernels));
            add(name, 'auto');
            if (ALSO_TUNED.includes(suite)) add(`${name}, tuned`, 'tuned');
          }
        });
      }
    });
  }
});
