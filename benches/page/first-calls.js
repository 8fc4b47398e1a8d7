// From the first call of each operation until the GPU is done, for one contestant.

import { init } from 'restride';
import { FIRST_CALLS } from '../cases/first.js';
import { arePlanes, picture } from '../cases/picture.js';
import { allocating } from '../contestants/allocating.js';
import { firstByHand, requestDevice } from '../contestants/by-hand.js';
import { byOnnx, byRestride, byTfjs } from '../contestants/frames.js';
import { PEERS } from '../contestants/peers.js';
import { check } from './check.js';
import { compiles } from './compiles.js';
import { wallTime } from './race.js';
import { filled } from './raw.js';

/** @import { Gpu } from 'restride' */
/** @import { Case, Run, Task, Trial } from '../types.js' */

const SIZES = { width: 640, height: 480, side: 224 };

/** @type {Promise<Gpu> | undefined} */
let gpuOnce;
const readyGpu = () => (gpuOnce ??= init().then((gpu) => gpu.compiled().then(() => gpu)));

/** @type {Promise<GPUDevice> | undefined} */
let deviceOnce;

/** @type {Record<string, (job: Case) => Promise<Run | undefined>>} */
const RUNS = {
  restride: async (job) => allocating(await readyGpu(), job),
  ...PEERS,
  'by hand': async (job) => firstByHand(await (deviceOnce ??= requestDevice()), job),
};

/** @type {Record<string, ((sizes: typeof SIZES) => Promise<import('../contestants/frames.js').Converter>) | undefined>} */
const CONVERTERS = {
  restride: async (sizes) => byRestride(await readyGpu(), sizes),
  'TensorFlow.js': byTfjs,
  'ONNX Runtime Web': byOnnx,
};

/** @type {(contestant: string) => Promise<Trial | undefined>} */
async function imageTrial(contestant) {
  const converter = await CONVERTERS[contestant]?.(SIZES);
  const bitmap = await createImageBitmap(picture(SIZES.width, SIZES.height));
  /** @type {import('../contestants/frames.js').Read} */
  let read;
  return (
    converter && {
      device: converter.device,
      once: async () => (read = await converter.convert(bitmap)),
      async check() {
        if (!arePlanes(await read(), SIZES.side)) throw new Error('its result is wrong');
      },
    }
  );
}

/** @type {(name: string, contestant: string, prepare: () => Promise<Trial | undefined>) => Task} */
const firstCall = (name, contestant, prepare) => ({
  name,
  contestant,
  async run() {
    const trial = await prepare();
    if (!trial) return { name, times: {} };
    // A process's first compile also loads the compiler. restride has paid for that in `init`, so all do beforehand.
    filled(trial.device, { dtype: 'float32', shape: [4] });
    await trial.device.queue.onSubmittedWorkDone();
    const before = compiles.length;
    const timing = { wall: await wallTime(trial, 1), pipelines: compiles.length - before };
    await trial.check();
    return { name, times: { [contestant]: timing } };
  },
});

/** @type {(contestant: string) => Task[]} */
export const firstCalls = (contestant) => [
  ...FIRST_CALLS.map((job) =>
    firstCall(job.name, contestant, async () => {
      const run = await RUNS[contestant](job);
      return run && { ...run, check: () => check(job, run) };
    }),
  ),
  firstCall('a 640x480 bitmap to 224x224 planes', contestant, () => imageTrial(contestant)),
];
