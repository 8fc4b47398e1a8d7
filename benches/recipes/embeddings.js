import { embed } from '../../docs/recipes.md';
import { tf } from '../contestants/peers.js';
import { raceJob, scattered } from './job.js';

const [SENTENCES, TOKENS, SIZE] = [32, 128, 384];

/** @param {Float32Array} hidden @param {BigInt64Array} mask */
function embedByLoop(hidden, mask) {
  const sums = new Float32Array(SENTENCES * SIZE);
  for (let sentence = 0; sentence < SENTENCES; sentence++) {
    const sum = sums.subarray(sentence * SIZE, (sentence + 1) * SIZE);
    for (let token = sentence * TOKENS; token < (sentence + 1) * TOKENS; token++)
      if (mask[token]) for (let k = 0; k < SIZE; k++) sum[k] += hidden[token * SIZE + k];
    // The mean's divisor cancels.
    const length = Math.hypot(...sum);
    for (let k = 0; k < SIZE; k++) sum[k] /= length;
  }
  return sums;
}

/** @param {tf.Tensor} hidden @param {BigInt64Array} mask */
function embedByTfjs(hidden, mask) {
  const isToken = tf.tensor(Float32Array.from(mask, Number), [SENTENCES, TOKENS, 1]);
  const mean = tf.div(tf.sum(tf.mul(hidden, isToken), 1), tf.sum(isToken, 1));
  return tf.div(mean, tf.sqrt(tf.sum(tf.square(mean), 1, true)));
}

/** @param {import('restride').Gpu} gpu */
export function embeddings(gpu) {
  const [dims, data] = [[SENTENCES, TOKENS, SIZE], scattered(SENTENCES * TOKENS * SIZE, -1, 1)];
  const mask = new BigInt64Array(SENTENCES * TOKENS).map((_, i) =>
    BigInt(i % TOKENS < 32 + 3 * Math.floor(i / TOKENS)),
  );
  const [hidden, tfHidden] = [gpu.from(data, { shape: dims }), tf.tensor(data, dims)];
  // The members of ONNX Runtime's tensors that the recipe reads.
  const onnxTensors = [
    { gpuBuffer: hidden.buffer, dims, type: 'float32' },
    { data: mask, dims: dims.slice(0, 2) },
  ];
  const attempts = {
    async restride() {
      const rows = await embed(gpu, ...onnxTensors);
      return () => rows.flat();
    },
    async tfjs() {
      const result = tf.tidy(() => embedByTfjs(tfHidden, mask));
      const rows = /** @type {number[][]} */ (await result.array());
      result.dispose();
      return () => rows.flat();
    },
    async loop() {
      const result = embedByLoop(await hidden.read(), mask);
      return () => result;
    },
  };
  return raceJob(gpu, `embeddings: pooling ${dims.join('x')}`, attempts, embedByLoop(data, mask), 1e-4);
}
