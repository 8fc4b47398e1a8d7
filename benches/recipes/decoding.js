import { nextToken, recordDecoding } from '../../docs/recipes.md';
import { tf } from '../contestants/peers.js';
import { bestOf, raceJob, scattered } from './job.js';

const [PAGE_SIZE, HEADS, SIZE, VOCABULARY, TOP, TEMPERATURE] = [16, 8, 128, 150_000, 40, 0.7];
/** In place of a random number, so that every contestant picks the same token. */
const DRAW = 0.51;

/** @type {(tokens: ArrayLike<number>, chances: ArrayLike<number>) => number} */
function pick(tokens, chances) {
  let left = DRAW;
  return Array.from(tokens).find((_, k) => (left -= chances[k]) < 0) ?? tokens[0];
}

/** @param {Float32Array} logits */
function sampleByLoop(logits) {
  const tokens = bestOf(logits, TOP);
  const weights = tokens.map((token) => Math.exp((logits[token] - logits[tokens[0]]) / TEMPERATURE));
  const total = weights.reduce((a, b) => a + b);
  return pick(
    tokens,
    weights.map((weight) => weight / total),
  );
}

/**
 * An answer is the token, and then the cache's entry at the last position.
 * @param {import('restride').Gpu} gpu @param {number} length The tokens that the cache holds.
 */
export async function decoding(gpu, length) {
  const pages = length / PAGE_SIZE;
  const table = Array.from({ length: pages }, (_, page) => pages - 1 - page);
  const slotOf = (/** @type {number} */ at) => table[Math.floor(at / PAGE_SIZE)] * PAGE_SIZE + (at % PAGE_SIZE);
  const [scores, values] = [scattered(VOCABULARY, -20, 20), scattered(HEADS * SIZE)];
  const [cache, plainCache] = [0, 1].map(() => gpu.zeros([pages, PAGE_SIZE, HEADS, SIZE], 'float16'));
  const [entry, logits] = [gpu.from(values, { shape: [HEADS, SIZE] }), gpu.from(scores)];
  const program = recordDecoding(gpu, {
    cache,
    entry,
    logits,
    pageTable: gpu.from(table, { dtype: 'int32' }),
    position: gpu.zeros([], 'int32'),
    temperature: gpu.constant(TEMPERATURE).copy(),
  });
  await program.compile();
  const rowOf = (/** @type {typeof cache} */ paged, /** @type {number} */ slot) =>
    paged.reshape([length, HEADS * SIZE]).slice(slot);

  const [tfEntry, tfLogits] = [tf.tensor(values, [1, HEADS * SIZE]), tf.tensor(scores)];
  /** @type {tf.Tensor} */
  let tfCache = tf.zeros([length, HEADS * SIZE]);
  const positions = { restride: 0, tfjs: 0, loop: 0 };
  const attempts = {
    async restride() {
      const [slot, token] = [slotOf(positions.restride++), await nextToken(program, DRAW)];
      return async () => [token, ...(await rowOf(cache, slot).read())];
    },
    async tfjs() {
      const [slot, old] = [slotOf(positions.tfjs++), tfCache];
      const [next, tokens, chances] = tf.tidy(() => {
        const { values: best, indices } = tf.topk(tf.div(tfLogits, TEMPERATURE), TOP);
        // It cannot write in place, and has no float16.
        return [tf.tensorScatterUpdate(old, tf.tensor([[slot]], [1, 1], 'int32'), tfEntry), indices, tf.softmax(best)];
      });
      tfCache = next;
      const token = pick(...(await Promise.all([tokens.data(), chances.data()])));
      tf.dispose([old, tokens, chances]);
      return async () => [token, ...(await tf.slice(next, slot, 1).data())];
    },
    async loop() {
      const row = rowOf(plainCache, slotOf(positions.loop++));
      const [newEntry, newLogits] = await Promise.all([entry.read(), logits.read()]);
      row.write(new Float16Array(newEntry));
      const token = sampleByLoop(newLogits);
      return async () => [token, ...(await row.read())];
    },
  };
  const name = `decoding: a token, with a cache of ${length.toLocaleString('en')}`;
  return raceJob(gpu, name, attempts, [sampleByLoop(scores), ...values], 1e-3);
}
