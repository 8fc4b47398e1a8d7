// The packed package outside an ordinary page: Node.js, a service worker, compatibility mode and a strict policy.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launch, serve } from '../../scripts/browser.js';
import { freshEnv, pack } from './packed.js';

/** Dawn refuses Debian's Mesa, and runs on the software Vulkan that comes with Chromium. */
const SWIFTSHADER = '/usr/lib/chromium/vk_swiftshader_icd.json';

const app = mkdtempSync(join(tmpdir(), 'restride-hosts-'));
const env = { ...freshEnv, ...(existsSync(SWIFTSHADER) && { VK_ICD_FILENAMES: SWIFTSHADER }) };
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', timeout: 300_000 });
const write = (name, text) => writeFileSync(join(app, name), text);

write('package.json', '{ "private": true, "type": "module" }');
run(app, 'npm', 'install', '--silent', pack(join(app, 'staged')), 'webgpu@0.6');

/** A transpose, a resize and a reduction, small and then large enough for the tuned kernels. */
async function work(gpu) {
  const small = gpu.from(Uint8Array.of(0, 255, 0, 0, 255, 0, 0, 255, 0), { shape: [1, 9] });
  const large = gpu.counting(0, { shape: [512, 512], dtype: 'int32' }).copy();
  const [transposed, ones] = [large.transpose(0, 1).copy(), gpu.zeros([512, 512]).set(1)];
  const answers = [
    await small.reshape(3, 3).transpose(0, 1).copy().toArray(),
    await small.resize([1, 3]).toArray(),
    await small.sum(undefined, { dtype: 'int32' }).item(),
    await transposed.slice('511, :2').toArray(),
    Math.round(await ones.resize([100, 100]).sum().item()),
    await transposed.max().item(),
  ];
  await gpu.synchronize();
  gpu.dispose();
  return JSON.stringify(answers);
}

const ANSWERS = '[[[0,0,0],[255,255,255],[0,0,0]],[[96,85,96]],765,[511,1023],10000,262143]';
const PRELUDE = `import { init } from './node_modules/restride/dist/index.js'; ${work}`;

const server = await serve(app);
const browsers = { chromium: await launch('chromium'), firefox: await launch('firefox') };
after(async () => {
  await Promise.all(Object.values(browsers).map((browser) => browser.close()));
  server.close();
  rmSync(app, { recursive: true });
});

/** Runs the body of an async function as a page's module, and gives its result or its error as text. */
async function inPage(browser, name, body, policy) {
  const meta = policy ? `<meta http-equiv="content-security-policy" content="${policy}">` : '';
  write(`${name}.html`, `<!doctype html>${meta}<script type="module" src="${name}.js"></script>`);
  write(`${name}.js`, `${PRELUDE} (async () => { ${body} })().catch(String).then((text) => (document.title = text));`);
  const page = await browsers[browser].newPage();
  await page.goto(`${server.url}${name}.html`);
  // Waiting with a function would itself need `eval`.
  await page.waitForSelector('title', { timeout: 120_000 });
  return page.title().finally(() => page.close());
}

test('Node.js with Dawn, whose globals stay as they were', () => {
  write(
    'node.js',
    `import { init } from 'restride'; import { create } from 'webgpu'; ${work}
    const dawn = create([]);
    const device = await (await dawn.requestAdapter()).requestDevice();
    const borrowed = () => String(['navigator', 'WorkerGlobalScope', 'OffscreenCanvas'].filter((name) => name in globalThis));
    const before = borrowed();
    console.log(await work(await init({ device, kernels: 'tuned' })));
    console.log(borrowed() === before);
    device.destroy();`,
  );
  assert.equal(run(app, 'node', 'node.js'), `${ANSWERS}\ntrue\n`);
});

test("the manual's example for Node.js", () => {
  write('example.js', /^```mjs\n(.*?)^```$/ms.exec(readFileSync('docs/setup.md', 'utf8'))[1]);
  assert.equal(run(app, 'node', 'example.js'), '6\n');
});

test('a service worker', async () => {
  write(
    'service.js',
    `${PRELUDE} onmessage = (event) =>
      event.waitUntil(init().then(work).catch(String).then((text) => event.source.postMessage(text)));`,
  );
  const body = `await navigator.serviceWorker.register('service.js', { type: 'module' });
    (await navigator.serviceWorker.ready).active.postMessage('');
    return new Promise((resolve) => (navigator.serviceWorker.onmessage = ({ data }) => resolve(data)));`;
  assert.equal(await inPage('chromium', 'registering', body), ANSWERS);
});

test('compatibility mode, where there is no other adapter', async () => {
  const body = `const request = navigator.gpu.requestAdapter.bind(navigator.gpu);
    navigator.gpu.requestAdapter = async (options) => (options.featureLevel === 'compatibility' ? request(options) : null);
    const gpu = await init({ kernels: 'tuned' });
    return gpu.device.features.has('core-features-and-limits') + await work(gpu);`;
  assert.equal(await inPage('chromium', 'only-compatible', body), `false${ANSWERS}`);
});

test("a borrowed device with compatibility mode's default limits", async () => {
  const body = `const device = await (await navigator.gpu.requestAdapter({ featureLevel: 'compatibility' })).requestDevice();
    return device.limits.maxComputeInvocationsPerWorkgroup + await work(await init({ device, kernels: 'tuned' }));`;
  assert.equal(await inPage('chromium', 'compatible', body), `128${ANSWERS}`);
});

for (const browser of Object.keys(browsers)) {
  test(`a strict Content Security Policy, in ${browser}`, async () => {
    const policy = "default-src 'none'; require-trusted-types-for 'script'; script-src 'self'";
    const body = 'return work(await init());';
    assert.equal(await inPage(browser, 'strict', body, `${policy} 'wasm-unsafe-eval'`), ANSWERS);
    assert.match(await inPage(browser, 'too-strict', body, policy), /^RestrideError: .*Policy has 'wasm-unsafe-eval'/);
  });
}
