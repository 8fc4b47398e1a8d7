// From the first call of each operation until the GPU is done, for one contestant.

import { init } from 'restride';
import { FIRST_CALLS } from '../cases/first.js';
import { arePlanes, picture, tfjsPlanes } from '../cases/picture.js';
import { allocating } from '../contestants/allocating.js';
import { firstByHand, requestDevice } from '../contestants/by-hand.js';
import { onnxDevice, onnxSession, ort, PEERS, tf, tfjsBackend, tfjsFlush } from '../contestants/peers.js';
import { check } from './check.js';
import { compiles } from './compiles.js';
import { wallTime } from './race.js';
import { filled } from './raw.js';

/** @import { Gpu } from 'restride' */
/** @import { Case, Run, Task, Trial } from '../types.js' */

const [WIDTH, HEIGHT, SIDE] = [640, 480, 224];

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

/**
 * `call` submits its work, and gives the way to read its planes.
 * @type {(device: GPUDevice, call: () => Promise<() => Promise<unknown>>) => Trial}
 */
function resizeTrial(device, call) {
  /** @type {() => Promise<unknown>} */
  let read;
  return {
    device,
    once: async () => (read = await call()),
    async check() {
      if (!arePlanes(/** @type {Float32Array} */ (await read()), SIDE)) throw new Error('its result is wrong');
    },
  };
}

/** @type {Record<string, ((frame: ImageBitmap) => Promise<Trial>) | undefined>} */
const RESIZES = {
  async restride(frame) {
    const gpu = await readyGpu();
    return resizeTrial(gpu.device, async () => {
      const y = gpu.fromImage(frame, { width: SIDE, height: SIDE });
      gpu.flush();
      return () => y.read();
    });
  },
  async 'TensorFlow.js'(frame) {
    const backend = await tfjsBackend();
    return resizeTrial(backend.device, async () => {
      const y = tfjsPlanes(tf, frame, SIDE);
      tfjsFlush(backend);
      return () => y.data();
    });
  },
  async 'ONNX Runtime Web'(frame) {
    const shape = [1, 3, SIDE, SIDE];
    const session = await onnxSession(
      { constants: { sizes: shape.map(BigInt) }, nodes: [['Resize', ['x', '', '', 'sizes'], 'y', { mode: 'linear' }]] },
      { dtype: 'float32', shape: [1, 3, HEIGHT, WIDTH] },
      { dtype: 'float32', shape },
    );
    return resizeTrial(await onnxDevice(), async () => {
      const { y } = await session.run({ x: await ort.Tensor.fromImage(frame, {}) });
      return () => y.getData();
    });
  },
};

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
  firstCall(`resize a ${WIDTH}x${HEIGHT} bitmap to ${SIDE}x${SIDE} planes`, contestant, async () =>
    RESIZES[contestant]?.(await createImageBitmap(picture(WIDTH, HEIGHT))),
  ),
];
