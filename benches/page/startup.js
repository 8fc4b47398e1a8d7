// From a library's set-up call to its first result, in a page that has loaded its JavaScript and done nothing else.

import { init } from 'restride';
import { jax, jaxDevice, onnxSession, ort, tf, tfjsBackend } from '../contestants/peers.js';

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
};

/** @param {string} name */
async function firstResult(name) {
  const start = performance.now();
  const result = await FIRST_RESULTS[name]();
  const wall = 1000 * (performance.now() - start);
  if (result[1] !== 48) throw new Error(`${name} is wrong`);
  return wall;
}

Object.assign(globalThis, { bench: { contestants: Object.keys(FIRST_RESULTS), firstResult } });
