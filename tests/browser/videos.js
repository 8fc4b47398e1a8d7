// Video frames, whose route to the GPU differs from browser to browser.

import { bytesOf, canvasOf, loaded, painted, picture } from './fixtures/pictures.js';
import { each, equal, throws } from './support.js';

const [WIDTH, HEIGHT] = [32, 16];
const BT709 = { primaries: 'bt709', transfer: 'iec61966-2-1', matrix: 'bt709', fullRange: false };
/** The Y, U and V of a frame's four quarters. */
const QUARTERS = [
  [120, 100, 180],
  [150, 110, 90],
  [70, 150, 120],
  [200, 128, 128],
];
/** Browsers convert YUV in fixed point, each in its own way. */
const YUV_TOLERANCE = 4;

function rgbOf([y, u, v]) {
  const [luma, blue, red] = [(y - 16) / 219, (u - 128) / 224, (v - 128) / 224];
  return [luma + 1.5748 * red, luma - 0.1873 * blue - 0.4681 * red, luma + 1.8556 * blue].map((level) => 255 * level);
}

function quarteredFrame(format, settings) {
  const plane = (width, height, pick) =>
    Array.from({ length: width * height }, (_, i) =>
      pick(QUARTERS[2 * (i >= (width * height) / 2) + (i % width >= width / 2)]),
    ).flat();
  const chroma = format === 'NV12' ? [([, u, v]) => [u, v]] : [([, u]) => u, ([, , v]) => v];
  const planes = [plane(WIDTH, HEIGHT, ([y]) => y), ...chroma.map((pick) => plane(WIDTH / 2, HEIGHT / 2, pick))];
  const layout = { format, codedWidth: WIDTH, codedHeight: HEIGHT, colorSpace: BT709, timestamp: 0 };
  return new VideoFrame(Uint8Array.from(planes.flat()), { ...layout, ...settings });
}

const frameOf = ({ data, width, height }, settings) =>
  new VideoFrame(data, { format: 'RGBA', codedWidth: width, codedHeight: height, timestamp: 0, ...settings });

/** The middles of the quarters, away from the edges at which browsers blend the chroma differently. */
async function checkQuarters(gpu, frame, quarters, settings) {
  const bytes = bytesOf(gpu, frame, { channels: 'rgb', ...settings });
  frame.close();
  const [, height, width] = bytes.shape;
  const middles = bytes.slice(0, `${height / 4}::${height / 2}`, `${width / 4}::${width / 2}`);
  const expected = quarters.flatMap((k) => rgbOf(QUARTERS[k]));
  each(await middles.read(), 12, (i) => expected[i], YUV_TOLERANCE);
  return [height, width];
}

export async function yuvFramesBecomeRgb(gpu) {
  for (const format of ['I420', 'NV12']) {
    equal(await checkQuarters(gpu, quarteredFrame(format), [0, 1, 2, 3]), [HEIGHT, WIDTH]);
    await checkQuarters(gpu, quarteredFrame(format), [0, 1, 2, 3], { width: 16, height: 12 });
    await checkQuarters(gpu, quarteredFrame(format), [1, 1, 3, 3], { box: [16, 0, 32, 16] });
  }
}

export async function aFrameGivesItsVisiblePartAtItsDisplaySize(gpu) {
  const visibleRect = { x: 16, y: 0, width: 16, height: 16 };
  const whole = quarteredFrame('I420');
  equal(await checkQuarters(gpu, new VideoFrame(whole, { visibleRect }), [1, 1, 3, 3]), [16, 16]);
  whole.close();
  const stretched = quarteredFrame('I420', { displayWidth: 64, displayHeight: 16 });
  equal(await checkQuarters(gpu, stretched, [0, 1, 2, 3]), [16, 64]);
}

export async function aTurnedFrameIsUpright(gpu) {
  const frame = quarteredFrame('NV12', { rotation: 90 });
  // A browser without rotations ignores the setting.
  const [quarters, size] = frame.rotation
    ? [
        [2, 0, 3, 1],
        [WIDTH, HEIGHT],
      ]
    : [
        [0, 1, 2, 3],
        [HEIGHT, WIDTH],
      ];
  equal(await checkQuarters(gpu, frame, quarters), size);
}

export async function anRgbFrameIsResizedAsItsPixelsAre(gpu) {
  const [pixels, settings] = [picture(37, 21), { width: 12, height: 12, fit: 'crop', resize: 'bicubic' }];
  const frame = frameOf(pixels);
  equal(await bytesOf(gpu, frame, settings).read(), await bytesOf(gpu, pixels, settings).read());
  frame.close();
}

export async function aFramesAlphaDoesNotDarkenIt(gpu) {
  const pixels = painted(4, 2, (x) => [200, 100, 50, x < 2 ? 255 : 128]);
  // Firefox itself misdraws a translucent frame that was made from bytes.
  const frame = new VideoFrame(canvasOf(pixels), { timestamp: 0 });
  // A browser may premultiply and divide again on the way.
  each(await bytesOf(gpu, frame).read(), 32, (i) => pixels.data[i], 1);
  each(await bytesOf(gpu, frame, { channels: 'rgb' }).read(), 24, (i) => pixels.data[i % 3], 1);
  frame.close();
}

export async function aFrameMayBeClosedAsSoonAsTheCallReturns(gpu) {
  const frames = [quarteredFrame('I420'), frameOf(painted(2, 2, () => [20, 0, 0, 255])), quarteredFrame('NV12')];
  const reds = gpu.batch(() =>
    frames.map((frame) => {
      const red = bytesOf(gpu, frame).slice(0, 0, 0, 0);
      frame.close();
      return red;
    }),
  );
  each(await gpu.stack(reds).read(), 3, (i) => (i === 1 ? 20 : rgbOf(QUARTERS[0])[0]), YUV_TOLERANCE);
  throws(() => gpu.fromImage(frames[0]), 'invalid-argument', 'image');
  await gpu.synchronize();
  equal(gpu.errors, []);
}

export async function aVideoGivesItsCurrentFrame(gpu) {
  throws(() => gpu.fromImage(document.createElement('video')), 'invalid-argument', 'image');
  const video = await loaded(
    document.createElement('video'),
    { muted: true, loop: true, src: 'orange.webm' },
    'onloadeddata',
  );
  await Promise.all([video.play(), new Promise((resolve) => video.requestVideoFrameCallback(resolve))]);
  const isOrange = async (settings, pixels) =>
    each(
      await bytesOf(gpu, video, { channels: 'rgb', ...settings }).read(),
      3 * pixels,
      (i) => [200, 100, 50][i % 3],
      12,
    );
  await isOrange({}, 32 * 16);
  await isOrange({ width: 5, height: 3 }, 15);
  video.pause();
  await isOrange({ box: [4, 4, 8, 8] }, 16);
}
