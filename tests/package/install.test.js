// The packed tarball, and this repository by its git URL, in fresh projects outside the checkout.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { launch, serve } from '../../scripts/browser.js';
import { BUDGET_BYTES, downloadBytes } from '../../scripts/size.js';
import { freshEnv, pack } from './packed.js';

const checkout = process.cwd();
const root = mkdtempSync(join(tmpdir(), 'restride-'));
const env = {
  ...freshEnv,
  NEXT_TELEMETRY_DISABLED: '1',
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(checkout, 'target'),
};
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, folder, name)), { recursive: true });
    writeFileSync(join(root, folder, name), text);
  }
  return join(root, folder);
}

const TRANSPOSE = `import { init } from 'restride';
  const transposed = async (options) => String(await (await init(options)).from([[1, 2, 3], [4, 5, 6]]).permute(1, 0).read());`;
const SHOW = `${TRANSPOSE} transposed().then((text) => (document.title = text), (error) => (document.title = error));`;
const html = (script) =>
  `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${script}"></script>`;

const tarball = pack(join(root, 'staged'));
const apps = write('apps', { 'package.json': '{ "private": true }' });
run(
  apps,
  'npm',
  'install',
  tarball,
  'vite@8',
  'webpack@5',
  'webpack-cli@8',
  'esbuild@0.28',
  'next@16',
  'react@19',
  'react-dom@19',
);
const tool = (name) => join(apps, 'node_modules/.bin', name);

const browser = await launch('chromium');
after(() => browser.close().then(() => rmSync(root, { recursive: true })));

/** Bundlers emit the .wasm file for service workers. A page has it inside the JavaScript, and must not fetch it too. */
async function expectTitle(url, title, wasmFetches = 0) {
  const [page, fetched] = [await browser.newPage(), []];
  page.on('request', (request) => request.url().includes('.wasm') && fetched.push(request.url()));
  await page.goto(url);
  await page.waitForFunction('document.title', { timeout: 90_000 });
  assert.equal(await page.title(), title);
  assert.equal(fetched.length, wasmFetches, `it fetched [${fetched}]`);
  await page.close();
}

const expectTranspose = (url, wasmFetches) => expectTitle(url, '1,4,2,5,3,6', wasmFetches);

async function fromFolder(folder, path = '', wasmFetches = 0) {
  const server = await serve(folder);
  await expectTranspose(server.url + path, wasmFetches).finally(server.close);
}

async function fromServer(cwd, command, args, visit = expectTranspose) {
  const server = spawn(command, args, {
    cwd,
    env: { ...env, NO_COLOR: '1' },
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    let output = '';
    await new Promise((resolve, reject) =>
      server
        .on('exit', reject)
        .stdout.on('data', (text) => /ready.*http:|http:.*ready/is.test((output += text)) && resolve()),
    );
    await visit(/http:\/\/127\.0\.0\.1:\d+/.exec(output)[0]);
  } finally {
    process.kill(-server.pid);
  }
}

test('the main entry is within its download budget', () => {
  assert.ok(downloadBytes('dist') > 100_000 && downloadBytes('dist') <= BUDGET_BYTES, `${downloadBytes('dist')} bytes`);
});

test('publint and attw pass, and nothing is needed at install or at run time', () => {
  run(checkout, 'publint', 'run', '--strict', tarball);
  run(checkout, 'attw', tarball, '--profile', 'esm-only', '--exclude-entrypoints', 'restride.wasm');
  const { dependencies, scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  assert.deepEqual([dependencies, Object.keys(scripts).filter((name) => name.includes('install'))], [undefined, []]);
});

test("a tensor's dtype decides what it reads as, and no type is any", () => {
  const folder = write('apps/types', {
    'main.mts': `import { init } from 'restride';
      const gpu = await init();
      const exactly = <T,>() => <Got extends T,>(_: 0 extends 1 & Got ? never : Got) => {};
      exactly<Int16Array>()(await gpu.from(new Int16Array(2)).flip(0).read());
      exactly<Float32Array>()(await gpu.from([1]).read());
      exactly<BigInt64Array>()(await gpu.from([1], { dtype: 'int64' }).add(1n).read());
      exactly<Float16Array>()(await gpu.zeros([1]).cast('float16').copy().read());
      exactly<Int32Array>()(await gpu.zeros([1], 'uint8').argmax(0).read());
      exactly<Uint8Array>()(await gpu.fromImage(new ImageData(1, 1), { dtype: 'uint8' }).read());
      const bytes = gpu.zeros([2], 'uint8');
      exactly<bigint>()(await bytes.sum().item());
      exactly<Float32Array>()(await bytes.mean().read());
      exactly<Int32Array>()(await bytes.cumsum(0, { dtype: 'int32' }).read());
      exactly<boolean>()(await bytes.gt(1).any().item());
      exactly<Uint8Array>()(await gpu.where(bytes.eq([0, 1]), 0, bytes).topk(1).values.read());
      exactly<Uint8Array>()(await gpu.transform({ bytes }, 'bytes').read());
      // @ts-expect-error: a view has no mapping
      gpu.fromImage(new ImageData(1, 1)).squeeze(0).mapping;
      // @ts-expect-error: the output has another name
      gpu.kernel({ outputs: { y: 'uint8' }, body: '' }).run({ z: bytes });
      // @ts-expect-error: the dtypes differ
      gpu.zeros([1], 'int8').set(gpu.zeros([1], 'float32'));`,
  });
  run(folder, 'tsc', '--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022', 'main.mts');
  assert.throws(() => run(checkout, 'grep', '-rE', '^[^*]*[:<|=] ?any\\b', 'dist/types'), { status: 1 });
});

test('importing it on a server is harmless, and the reference runs there', () => {
  const code = `import { init, isSupported } from 'restride'; import { permute } from 'restride/reference';
    console.log(isSupported(), await init().catch((error) => error.code), String(await permute(Int8Array.of(1, 2, 3, 4), { shape: [2, 2], axes: [1, 0] })));`;
  assert.equal(run(apps, 'node', '--input-type=module', '-e', code), 'false unsupported 1,3,2,4\n');
});

test('Vite, as a dev server and built', async () => {
  const folder = write('apps/vite', { 'index.html': html('/main.js'), 'main.js': SHOW });
  await fromServer(folder, tool('vite'), ['--host', '127.0.0.1']);
  run(folder, tool('vite'), 'build');
  await fromFolder(join(folder, 'dist'));
});

test('the tutorial, with its own page and under Vite', async () => {
  const tutorial = readFileSync('docs/tutorial.md', 'utf8');
  const code = [...tutorial.matchAll(/^```js\n(.*?)^```$/gms)].map(([, block]) => block).join('\n');
  const folder = write('apps/tutorial', {
    'index.html': /^echo '(.*)' > index\.html$/m.exec(tutorial)[1],
    'main.js': `${code} document.title = \`\${canvas.isConnected},\${canvas.width}\`;`,
  });
  await fromServer(folder, tool('vite'), ['--host', '127.0.0.1'], (url) => expectTitle(url, 'true,256'));
});

test('webpack', async () => {
  const folder = write('apps/webpack', {
    'dist/index.html': html('main.js').replace('type="module"', 'defer'),
    'src/index.js': SHOW,
  });
  run(folder, tool('webpack'), '--mode', 'production');
  await fromFolder(join(folder, 'dist'));
});

test('esbuild, in a page and in a module worker', async () => {
  const folder = write('apps/esbuild', {
    'dist/index.html': html('main.js'),
    'dist/worker.html': html('starter.js'),
    'main.js': SHOW,
    'starter.js': `new Worker('worker.js', { type: 'module' }).onmessage = ({ data }) => (document.title = data);`,
    'worker.js': `${TRANSPOSE} transposed().catch(String).then(postMessage);`,
  });
  run(folder, tool('esbuild'), 'main.js', 'starter.js', 'worker.js', '--bundle', '--outdir=dist');
  await fromFolder(join(folder, 'dist'));
  await fromFolder(join(folder, 'dist'), 'worker.html');
});

test('Next.js, with server rendering', async () => {
  write('apps', {
    'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
    'app/page.js': `'use client'; import { useEffect } from 'react'; ${TRANSPOSE}
      export default function Page() {
        useEffect(() => void transposed().catch(String).then((text) => (document.title = text)), []);
        return <p>{'init is a ' + typeof init}</p>;
      }`,
  });
  run(apps, tool('next'), 'build');
  await fromServer(apps, tool('next'), ['start', '--hostname', '127.0.0.1', '--port', '0'], async (url) => {
    assert.match(await (await fetch(url)).text(), /init is a function/);
    await expectTranspose(url);
  });
});

test('a plain module script, also with the wasm hosted apart', async () => {
  const plain = SHOW.replace("'restride'", "'./node_modules/restride/dist/index.js'");
  const hosted = plain.replace('transposed()', "transposed({ wasm: 'node_modules/restride/dist/restride.wasm' })");
  write('apps', {
    'plain.html': html('plain.js'),
    'plain.js': plain,
    'hosted.html': html('hosted.js'),
    'hosted.js': hosted,
  });
  await fromFolder(apps, 'plain.html');
  await fromFolder(apps, 'hosted.html', 1);
});

test('npm installs the last commit from its git URL', async () => {
  const folder = write('from-git', {
    'package.json': '{}',
    'index.html': html('main.js'),
    'main.js': SHOW.replace("'restride'", "'./node_modules/restride/dist/index.js'"),
  });
  run(folder, 'npm', 'install', `git+file://${checkout}`);
  await fromFolder(folder);
});

test('cargo packages the crate, and another crate runs it from its git URL', () => {
  run(checkout, 'cargo', 'package', '--allow-dirty', '--no-verify');
  const folder = write('dependent', {
    'Cargo.toml': `[package]\nname = "dependent"\nedition = "2024"\n[dependencies]\npollster = "1"\nrestride = { git = "file://${checkout}" }\n${/\[profile\.dev\][^]*?(?=\n# )/.exec(readFileSync('Cargo.toml', 'utf8'))[0]}`,
    'Cargo.lock': readFileSync('Cargo.lock', 'utf8'),
    'src/main.rs': readFileSync('examples/transpose.rs', 'utf8'),
  });
  assert.match(run(folder, 'cargo', 'run'), /\[3, 1080, 1920\], and matches the reference/);
});
