// Headless browsers with WebGPU, and a loopback server for their pages.

import { once } from 'node:events';
import { createServer } from 'node:http';
import puppeteer from 'puppeteer-core';
import sirv from 'sirv';
import which from 'which';
import webdriver from '../webdriver.json' with { type: 'json' };

const ON_HARDWARE = [
  '--enable-unsafe-webgpu',
  '--enable-webgpu-developer-features',
  '--enable-gpu',
  '--ignore-gpu-blocklist',
  ...(process.platform === 'linux'
    ? ['--use-angle=vulkan', '--enable-features=Vulkan', '--disable-vulkan-surface']
    : []),
  '--enable-dawn-features=vulkan_enable_f16_on_nvidia',
];

/**
 * The browser is the one on the PATH, or the one that $CHROMIUM or $FIREFOX names.
 * @param {'chromium' | 'firefox'} name
 * @param {boolean} onHardware
 */
export function launch(name, onHardware = false) {
  const common = { executablePath: which.sync(process.env[name.toUpperCase()] ?? name), protocolTimeout: 1_800_000 };
  if (name === 'firefox')
    return puppeteer.launch({ ...common, browser: name, extraPrefsFirefox: webdriver['moz:firefoxOptions'].prefs });
  const flags = onHardware ? ON_HARDWARE : webdriver['goog:chromeOptions'].args;
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  return puppeteer.launch({ ...common, args: [...flags, ...asRoot, '--js-flags=--expose-gc'] });
}

/**
 * Isolation gives pages precise timers and shared memory.
 * @param {string} folder
 */
export async function serve(folder, port = 0) {
  const setHeaders = (/** @type {import('node:http').ServerResponse} */ response) => {
    response.setHeader('cross-origin-opener-policy', 'same-origin');
    response.setHeader('cross-origin-embedder-policy', 'require-corp');
    response.setHeader('cross-origin-resource-policy', 'cross-origin');
  };
  const server = createServer(sirv(folder, { dev: true, setHeaders })).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${address.port}/`, close: () => server.close().closeAllConnections() };
}
