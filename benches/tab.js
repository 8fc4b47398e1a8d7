// One page in a browser with a new profile, so that it inherits no memory and no compiled shaders.

import { setTimeout } from 'node:timers/promises';
import { launch } from '../scripts/browser.js';

const SECONDS_TO_CLOSE = 5;
/** One broken shader is reported again by every case that uses it, which would bury the results. */
const MOST_ERRORS_SHOWN = 4;

/** @type {<T>(seconds: number, work: Promise<T>) => Promise<T>} */
const within = (seconds, work) =>
  Promise.race([
    work,
    setTimeout(1000 * seconds, undefined, { ref: false }).then(() =>
      Promise.reject(new Error(`it took more than ${seconds} s`)),
    ),
  ]);

export class Tab {
  /** @type {import('puppeteer-core').Browser | undefined} */
  #browser;
  /** @type {{ url: string, page: import('puppeteer-core').Page } | undefined} */
  #shown;
  #launch;
  #errors = 0;
  /** For each call. */
  seconds;

  /** @param {'chromium' | 'firefox'} name @param {boolean} onHardware @param {number} seconds */
  constructor(name, onHardware, seconds) {
    this.#launch = () => launch(name, onHardware);
    this.seconds = seconds;
  }

  get isOpen() {
    return Boolean(this.#shown);
  }

  /**
   * Opens the page first, unless it is the one that is open.
   * @param {string} url @param {string} script
   */
  async evaluate(url, script) {
    if (this.#shown?.url !== url) {
      await this.close();
      this.#browser = await this.#launch();
      const page = await this.#browser.newPage();
      page.on('pageerror', (error) => this.#report(error));
      page.on('console', (message) => message.type() === 'error' && this.#report(message.text()));
      await page.goto(url);
      await page.waitForFunction('globalThis.bench', { polling: 20 });
      this.#shown = { url, page };
    }
    return within(this.seconds, this.#shown.page.evaluate(script));
  }

  /** @param {unknown} error */
  #report(error) {
    if (this.#errors++ < MOST_ERRORS_SHOWN) console.error(String(error).slice(0, 400));
  }

  async version() {
    return String(await this.#browser?.version());
  }

  async close() {
    const browser = this.#browser;
    this.#browser = this.#shown = undefined;
    if (browser) await within(SECONDS_TO_CLOSE, browser.close()).catch(() => browser.process()?.kill('SIGKILL'));
  }
}
