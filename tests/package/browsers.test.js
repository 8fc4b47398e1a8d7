// Runs each export of tests/browser/*.js against the built package, in both browsers.
// To run some: ONLY_BROWSERS=firefox ONLY_SUITES=api,images node --test tests/package/browsers.test.js

import { build } from 'esbuild';
import assert from 'node:assert/strict';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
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

/* global check -- `showsAbout` runs in a page's module. */
function showsAbout(got, expected) {
  const flat = (value) => (value.length === undefined ? [value] : [...value].flatMap(flat));
  check.each(flat(got), flat(expected).length, (i) => flat(expected)[i], 0.001);
}

/** A page's code blocks as one module, in which each comment that states a result is an assertion. */
function moduleOf(path) {
  const checked = blocksOf(path)
    .join('\n')
    .replace(/^([^/\s].*); \/\/ (→|≈|throws) (.*)$/gm, (_, statement, claim, result) => {
      const code = statement.replace(/^console\.log\((.*)\)$/, '$1');
      const what = JSON.stringify(code);
      if (claim === '→') return `check.equal(${code}, ${result}, ${what});`;
      if (claim === '≈') return `showsAbout(${code}, ${result});`;
      return `await check.rejects((async () => ${code})(), ${result});`;
    });
  assert.doesNotMatch(checked, /\/\/ (→|≈|throws) /, `${path} states a result that is not checked`);
  return `import * as check from '${process.cwd()}/tests/browser/support.js';\n${showsAbout}\n${checked}`;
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

describe('the manual', () => {
  const pages = ['README.md', 'CHANGELOG.md', ...readdirSync('docs').map((file) => `docs/${file}`)].filter((path) =>
    path.endsWith('.md'),
  );

  test('has every page with code run', { skip: !!process.env.ONLY_SUITES }, () => {
    assert.deepEqual(
      pages.filter((path) => blocksOf(path).length && !metafile.inputs[path]),
      [],
    );
  });

  test('has every method in its index and in an example', () => {
    const classes = ['gpu', 'views', 'maths', 'source', 'tensor', 'program', 'kernel'];
    const types = classes.map((name) => readFileSync(`dist/types/${name}.d.ts`, 'utf8'));
    const methods = [...types.join('').matchAll(/^ {4}(?:get )?(\w+)[(<]/gm)].map(([, name]) => name);
    const [index, examples] = [readFileSync('docs/api.md', 'utf8'), pages.flatMap(blocksOf).join('')];
    assert.deepEqual(
      methods.filter((name) => !index.includes(`\`${name}\``) || !new RegExp(`\\.${name}\\b`).test(examples)),
      [],
    );
  });

  test('links only to files and headings that exist', () => {
    const proseOf = (path) => readFileSync(path, 'utf8').replace(/^```.*?^```$/gms, '');
    const anchorOf = ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-');
    for (const page of pages) {
      for (const [link, file, anchor] of proseOf(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)) {
        const target = file ? join(dirname(page), file) : page;
        assert.ok(existsSync(target), `${page}: ${link}`);
        if (anchor)
          assert.ok([...proseOf(target).matchAll(/^#+ (.*)$/gm)].map(anchorOf).includes(anchor), `${page}: ${link}`);
      }
    }
  });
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
