import { detect } from '../../docs/recipes.md';
import { tf } from '../contestants/peers.js';
import { bestOf, raceJob, scattered } from './job.js';

const [CLASSES, BOXES, MOST, THRESHOLD] = [80, 8400, 100, 0.25];

/**
 * Each detection's score, label and box, end to end.
 * @param {Float32Array} output
 */
function detectByLoop(output) {
  const [scores, labels] = [new Float32Array(BOXES), new Int32Array(BOXES)];
  for (let label = 0; label < CLASSES; label++)
    for (let box = 0, at = (4 + label) * BOXES; box < BOXES; box++, at++)
      if (output[at] > scores[box]) {
        scores[box] = output[at];
        labels[box] = label;
      }
  return bestOf(scores, MOST)
    .filter((box) => scores[box] >= THRESHOLD)
    .flatMap((box) => [scores[box], labels[box], ...[0, 1, 2, 3].map((k) => output[k * BOXES + box])]);
}

/** @param {tf.Tensor} output */
function detectByTfjs(output) {
  const { values, indices } = tf.topk(tf.max(tf.slice(output, 4), 0), MOST);
  const best = tf.gather(output, indices, 1);
  const labels = tf.cast(tf.argMax(tf.slice(best, 4), 0), 'float32');
  return tf.transpose(tf.concat([tf.stack([values, labels]), tf.slice(best, 0, 4)]));
}

/** @param {import('restride').Gpu} gpu */
export function detection(gpu) {
  const [shape, data] = [[4 + CLASSES, BOXES], scattered((4 + CLASSES) * BOXES)];
  const [output, tfOutput] = [gpu.from(data, { shape }), tf.tensor(data, shape)];
  const attempts = {
    async restride() {
      const found = /** @type {{ score: number, label: number, box: number[] }[]} */ (await detect(gpu, output));
      return () => found.flatMap(({ score, label, box }) => [score, label, ...box]);
    },
    async tfjs() {
      const table = tf.tidy(() => detectByTfjs(tfOutput));
      const rows = /** @type {number[][]} */ (await table.array());
      table.dispose();
      return () => rows.filter(([score]) => score >= THRESHOLD).flat();
    },
    async loop() {
      const found = detectByLoop(await output.read());
      return () => found;
    },
  };
  return raceJob(gpu, `detection: the best ${MOST} of ${shape.join('x')}`, attempts, detectByLoop(data), 0);
}
