// From a library's set-up call to its first result, in a page that has loaded its JavaScript and done nothing else.

import { init } from 'restride';
import { permuteKernel, requestDevice } from '../contestants/by-hand.js';
import { jax, jaxDevice, onnxSession, ort, tf, tfjsBackend } from '../contestants/peers.js';
import { readRanges, storage, upload } from './raw.js';

const shape = [32, 48];
const data = Float32Array.from({ length: 32 * 48 }, (_, i) => i);

/** @type {Record<string, () => Promise<ArrayLike<unknown>>>} */
const FIRST_RESULTS = {
  restride: async () => (await init()).from(data, { shape }).permute(1, 0).read(),
  'TensorFlow.js': () => tfjsBackend().then(() => tf.transpose(tf.tensor(data, shape)).data()),
  'jax-js': () => jaxDevice().then(() => jax.numpy.transpose(jax.numpy.array(data, { shape })).data()),
  async 'ONNX Runtime Web'() {
    const session = await onnxSession(
      { nodes: [['Transpose', ['x'], 'y']] },
      { dtype: 'float32', shape },
      { dtype: 'float32', shape: [48, 32] },
    );
    return (await session.run({ x: new ort.Tensor(data, shape) })).y.getData();
  },
  async 'by hand'() {
    const device = await requestDevice();
    const dst = storage(device, data.byteLength);
    permuteKernel(device, upload(device, data), dst, { shape: [48, 32], from: { strides: [1, 48], offset: 0 } })();
    return new Float32Array(await readRanges(device, dst, [0], data.byteLength));
  },
};

/** @type {(contestant: string) => Promise<import('../types.js').Timing>} */
async function timeSetUp(contestant) {
  // The first request waits for the browser to start its GPU process, which no library can hasten.
  await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  const start = performance.now();
  const result = await FIRST_RESULTS[contestant]();
  const wall = 1000 * (performance.now() - start);
  if (!data.every((_, i) => result[i] === (i % 32) * 48 + Math.floor(i / 32))) throw new Error('its result is wrong');
  return { wall };
}

/** @type {(contestant: string) => import('../types.js').Task[]} */
export function setUp(contestant) {
  const name = 'set-up to the first result';
  return [{ name, contestant, run: async () => ({ name, times: { [contestant]: await timeSetUp(contestant) } }) }];
}
