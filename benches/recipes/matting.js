import { cutOut } from '../../docs/recipes.md';
import { picture } from '../cases/picture.js';
import { tf, tfjsBackend, tfjsFlush } from '../contestants/peers.js';
import { finished } from '../page/race.js';
import { raceJob } from './job.js';

const [SIDE, WIDTH, HEIGHT] = [1024, 1920, 1080];

const newCanvas = () => Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT });
const contextOf = (/** @type {HTMLCanvasElement} */ canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { willReadFrequently: true }));
const alphas = (/** @type {ImageData} */ { data }) => data.filter((_, i) => i % 4 === 3);

/** @param {HTMLCanvasElement} canvas */
function shownAlphas(canvas) {
  const context = contextOf(newCanvas());
  context.drawImage(canvas, 0, 0);
  return alphas(context.getImageData(0, 0, WIDTH, HEIGHT));
}

/** @param {Float32Array} logits @param {ImageData} pixels */
function setAlphaByLoop(logits, pixels) {
  const matte = new Float32Array(logits.length);
  let [low, high] = [1, 0];
  for (let i = 0; i < logits.length; i++) {
    const value = (matte[i] = 1 / (1 + Math.exp(-logits[i])));
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const { data } = pixels;
  const place = (/** @type {number} */ share) => Math.min(Math.max(share * SIDE - 0.5, 0), SIDE - 1.001);
  for (let y = 0; y < HEIGHT; y++) {
    const v = place((y + 0.5) / HEIGHT);
    for (let x = 0; x < WIDTH; x++) {
      const u = place((x + 0.5) / WIDTH);
      const at = (v | 0) * SIDE + (u | 0);
      const top = matte[at] + (u - (u | 0)) * (matte[at + 1] - matte[at]);
      const bottom = matte[at + SIDE] + (u - (u | 0)) * (matte[at + SIDE + 1] - matte[at + SIDE]);
      data[4 * (y * WIDTH + x) + 3] = (255 * (top + (v - (v | 0)) * (bottom - top) - low)) / (high - low);
    }
  }
  return pixels;
}

/** @param {tf.Tensor} logits @param {ImageBitmap} photo */
function cutOutByTfjs(logits, photo) {
  const matte = tf.sigmoid(logits);
  const low = tf.min(matte);
  const scaled = tf.reshape(tf.div(tf.sub(matte, low), tf.sub(tf.max(matte), low)), [SIDE, SIDE, 1]);
  const alpha = tf.image.resizeBilinear(/** @type {tf.Tensor3D} */ (scaled), [HEIGHT, WIDTH], false, true);
  return /** @type {tf.Tensor3D} */ (tf.concat([tf.div(tf.browser.fromPixels(photo), 255), alpha], 2));
}

/** @param {import('restride').Gpu} gpu */
export async function matting(gpu) {
  const shape = [SIDE, SIDE];
  const data = new Float32Array(SIDE * SIDE).map((_, i) => 3 * Math.sin((i % SIDE) / 90) * Math.cos(i / SIDE / 70));
  const [logits, tfLogits] = [gpu.from(data, { shape }), tf.tensor(data, shape)];
  const [photo, backend] = [await createImageBitmap(picture(WIDTH, HEIGHT)), await tfjsBackend()];
  const [ours, theirs, plain] = [newCanvas(), newCanvas(), newCanvas()];
  const attempts = {
    async restride() {
      cutOut(gpu, logits, photo, ours);
      gpu.flush();
      return finished(gpu.device, async () => shownAlphas(ours));
    },
    async tfjs() {
      tf.tidy(() => tf.browser.draw(cutOutByTfjs(tfLogits, photo), theirs));
      tfjsFlush(backend);
      return finished(backend.device, async () => shownAlphas(theirs));
    },
    async loop() {
      const [context, read] = [contextOf(plain), logits.read()];
      context.drawImage(photo, 0, 0);
      const pixels = context.getImageData(0, 0, WIDTH, HEIGHT);
      context.putImageData(setAlphaByLoop(await read, pixels), 0, 0);
      return () => shownAlphas(plain);
    },
  };
  const wanted = alphas(setAlphaByLoop(data, new ImageData(WIDTH, HEIGHT)));
  return raceJob(gpu, `matting: ${shape.join('x')} logits as a 1080p photo's alpha`, attempts, wanted, 1);
}
