import { init } from 'restride';
import { nameOf } from './adapter.js';
import { startBenchmark } from './benchmark.js';
import { startCheck } from './check/check.js';
import { startExplorer } from './explorer/explorer.js';
import { find, messageOf, startCopyButtons, tell } from './page.js';
import { startPicture } from './picture/picture.js';
import { causeOf, showTrouble } from './trouble.js';

/** @param {import('restride').Gpu} gpu */
function start(gpu) {
  gpu.device.lost.then(({ message }) => showTrouble('lost', message));
  find('main').hidden = false;
  tell('status', `Running on ${nameOf(gpu.device)}.`, 'done');
  for (const startPart of [startExplorer, startPicture, startBenchmark, startCheck]) startPart(gpu);
}

startCopyButtons();
try {
  start(await init());
} catch (error) {
  showTrouble(causeOf(error), messageOf(error));
}
