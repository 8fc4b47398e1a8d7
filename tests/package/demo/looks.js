// Screenshots to look at. docs/demo.png is a copy of build/demo.png.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { settledVisit } from './visitor.js';

test('it fits a desktop and a phone, in light and dark', async () => {
  const page = await settledVisit();
  const [top, bottom] = await Promise.all(['#explorer', '#planes'].map(async (id) => (await page.$(id)).boundingBox()));
  const clip = { x: 0, y: top.y - 12, width: 1050, height: bottom.y + bottom.height + 20 - top.y };
  await page.screenshot({ path: 'build/demo.png', clip });
  for (const [device, width] of Object.entries({ desktop: 1050, phone: 360 })) {
    await page.setViewport({ width, height: 740 });
    for (const value of ['light', 'dark']) {
      await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value }]);
      await page.screenshot({ path: `build/demo-${device}-${value}.png`, fullPage: true });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    }
  }
  await page.close();
});
