// Runs each export of tests/browser/*.js against the built package, in both browsers.
// To run some: ONLY_BROWSERS=firefox ONLY_SUITES=api,images node --test tests/package/browsers.test.js

import { build } from 'esbuild';
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { before, describe, test } from 'node:test';
import { anchorOf } from '../../scripts/manual.js';
import { chosen, describeInBrowsers, pageFolder } from './pages.js';

const suites = chosen(
  'ONLY_SUITES',
  readdirSync('tests/browser')
    .filter((file) => file.endsWith('.js') && file !== 'support.js')
    .map((file) => file.slice(0, -3)),
).map((name) => `${name}.js`);

/** These make each call once, so by default they would meet only the general kernels. */
const ALSO_TUNED = ['pitfalls.js'];

const OUT = pageFolder();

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
    const anchorsIn = (path) => [...proseOf(path).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => anchorOf(heading));
    for (const page of pages) {
      for (const [link, file, anchor] of proseOf(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)) {
        const target = file ? join(dirname(page), file) : page;
        assert.ok(existsSync(target), `${page}: ${link}`);
        if (anchor) assert.ok(anchorsIn(target).includes(anchor), `${page}: ${link}`);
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

describeInBrowsers('in a browser', OUT, (tab) => {
  for (const suite of suites) {
    describe(suite, () => {
      before(tab.reload);
      for (const name of metafile.outputs[`${OUT}/${suite}`].exports) {
        const add = (title, kernels) =>
          test(title, { timeout: 180_000 }, () => tab.page.evaluate(runInPage, suite, name, kernels));
        add(name, 'auto');
        if (ALSO_TUNED.includes(suite)) add(`${name}, tuned`, 'tuned');
      }
    });
  }
});
