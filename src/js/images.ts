// Images and canvases, which only the browser can read and write.

import { choice, classOf, count, dtypeCode, isList, list, options, refuse } from './check.js';
import type { DType } from './dtypes.js';
import { Exchange } from './generated/main.js';
import type { Session } from './session.js';
import { admit, Tensor } from './source.js';
import type { Integer, OutOption } from './types.js';
import { optional, spread, type Part, type Words } from './wire.js';

/** What `fromImage` reads. */
export type ImageSource =
  HTMLImageElement | ImageBitmap | ImageData | HTMLCanvasElement | OffscreenCanvas | HTMLVideoElement | VideoFrame;

export interface ImageOptions<T extends DType> extends OutOption<T> {
  /** Of the result. By default `out`'s, or else the image's. */
  width?: Integer;
  /** Of the result. By default `out`'s, or else the image's. */
  height?: Integer;
  /** The default is `'bilinear'`. */
  resize?: 'nearest' | 'bilinear';
  /** What to do where the aspect differs. The default is `'stretch'`. */
  fit?: 'stretch' | 'letterbox' | 'crop';
  /** The default is `'nchw'`. */
  layout?: 'nchw' | 'nhwc';
  /** The default is `'rgb'`. */
  channels?: 'rgb' | 'bgr' | 'rgba';
  /** uint8 runs from 0 to 255, and floats from 0 to 1. By default `out`'s, or else float32. */
  dtype?: T;
  /** Subtracted from the values from 0 to 1: one number, or one for each channel of the result. */
  mean?: number | ArrayLike<number>;
  /** Divides them after that. */
  std?: number | ArrayLike<number>;
  /** The grey of a letterbox's bars, from 0 to 255. The default is 0. */
  fill?: number;
}

/** A point of the tensor is at `x * scaleX + offsetX`, `y * scaleY + offsetY` in the image. */
export interface ImageMapping {
  scaleX: number;
  scaleY: number;
  offsetX: number;
  offsetY: number;
}

/** `COPY_DST` and `RENDER_ATTACHMENT`. */
const CANVAS_USAGE = 0x12;

const HAVE_CURRENT_DATA = 2;

/** The names of each kind of image's height and width. */
const SIDES: Record<string, [string, string] | undefined> = {
  HTMLImageElement: ['naturalHeight', 'naturalWidth'],
  HTMLVideoElement: ['videoHeight', 'videoWidth'],
  VideoFrame: ['displayHeight', 'displayWidth'],
  ImageBitmap: ['height', 'width'],
  ImageData: ['height', 'width'],
  HTMLCanvasElement: ['height', 'width'],
  OffscreenCanvas: ['height', 'width'],
};

/** Turns the browser's exception into the string that the engine reports. */
const reporting =
  <A, R>(what: string, call: (argument: A) => R) =>
  (argument: A): R => {
    try {
      return call(argument);
    } catch (error) {
      throw `${what}: ${String(error)}`;
    }
  };

function upload({ queue }: GPUDevice, image: ImageSource, texture: GPUTexture): void {
  const size = [texture.width, texture.height];
  const pixels = (image as ImageData).data;
  if (pixels?.length === 0) throw new TypeError('its data is detached');
  if (classOf(pixels) === 'Uint8ClampedArray' && (image as ImageData).colorSpace !== 'display-p3') {
    return queue.writeTexture({ texture }, pixels, { bytesPerRow: 4 * texture.width }, size);
  }
  try {
    queue.copyExternalImageToTexture({ source: image }, { texture }, size);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    // Firefox does not copy from a video or a frame, but draws them.
    const source = new OffscreenCanvas(texture.width, texture.height);
    source.getContext('2d')?.drawImage(image as CanvasImageSource, 0, 0);
    queue.copyExternalImageToTexture({ source }, { texture }, size);
  }
}

function perChannel(value: unknown, name: string, channels: number, neutral: number): Part {
  const values = isList(value) ? list(value, name) : Array<unknown>(channels).fill(value);
  const isValid =
    values.length === channels &&
    values.every(
      (item) =>
        typeof item === 'number' && Number.isFinite(Math.fround(item)) && (Math.fround(item) !== 0 || neutral === 0),
    );
  return isValid
    ? spread(...([...values, neutral].slice(0, 4) as number[]))
    : refuse(name, value, `a usable number, or ${channels} of them`);
}

/** @internal */
export function fromImage<T extends DType>(
  session: Session,
  image: ImageSource,
  settings: unknown,
): Tensor<T> & { mapping: ImageMapping } {
  const given = options(settings, 'fromImage', [
    'width',
    'height',
    'resize',
    'fit',
    'layout',
    'channels',
    'dtype',
    'mean',
    'std',
    'fill',
    'out',
  ]);
  const {
    resize = 'bilinear',
    fit = 'stretch',
    layout = 'nchw',
    channels = 'rgb',
    mean = 0,
    std = 1,
    fill = 0,
  } = given;
  const sides =
    SIDES[classOf(image)] ?? refuse('image', image, 'an image, a bitmap, ImageData, a canvas, a video or a VideoFrame');
  const [imageHeight = 0, imageWidth = 0] = sides.map((side) => (image as unknown as Record<string, number>)[side]);
  const hasNoFrame = (image as HTMLVideoElement).readyState < HAVE_CURRENT_DATA;
  if (!imageHeight || !imageWidth || hasNoFrame) refuse('image', image, 'loaded, open and not empty');
  const target = given.out === undefined ? undefined : admit(session, given.out, 'out');
  const out = given.out as Tensor | undefined;
  const [outHeight = imageHeight, outWidth = imageWidth] = out?.shape.slice(layout === 'nchw' ? -2 : -3) ?? [];
  const { height = outHeight, width = outWidth, dtype = out?.dtype ?? 'float32' } = given;
  const order = choice(channels, 'channels', ['rgb', 'bgr', 'rgba']);
  const depth = order === 2 ? 4 : 3;
  if (typeof fill !== 'number' || !(fill >= 0 && fill <= 255)) refuse('fill', fill, 'from 0 to 255');

  const parts = [
    spread(imageHeight, imageWidth, count(height, 'height'), count(width, 'width')),
    choice(fit, 'fit', ['stretch', 'letterbox', 'crop']),
    choice(resize, 'resize', ['nearest', 'bilinear']),
    choice(layout, 'layout', ['nhwc', 'nchw']),
    spread(
      depth,
      order === 1,
      dtypeCode(dtype),
      perChannel(mean, 'mean', depth, 0),
      perChannel(std, 'std', depth, 1),
      fill,
    ),
    optional(target, () => target?.words ?? 0),
  ];
  const copy = reporting('the image cannot be read', (texture: GPUTexture) => upload(session.device, image, texture));
  const [words, placement] = session.exchange(Exchange.FromImage, parts, copy) as [Words, Words];
  const [top = 0, left = 0, resizedHeight = 1, resizedWidth = 1] = placement.numbers;
  const [scaleX, scaleY] = [imageWidth / resizedWidth, imageHeight / resizedHeight];
  const mapping = { scaleX, scaleY, offsetX: 0 - left * scaleX, offsetY: 0 - top * scaleY };
  return Object.assign((out as Tensor<T> | undefined) ?? new Tensor<T>(session.own(words)), { mapping });
}

/** @internal */
export function draw(session: Session, source: unknown, canvas: HTMLCanvasElement | OffscreenCanvas): void {
  const { words } = admit(session, source, 'source');
  if (!/Canvas(Element)?$/.test(classOf(canvas))) refuse('canvas', canvas, 'a canvas');
  const prepare = reporting('the canvas cannot be drawn on', () => {
    const context = canvas.getContext('webgpu') as GPUCanvasContext | null;
    if (!context) throw new TypeError('it has a context of another kind');
    const [height = 0, width = 0] = (source as Tensor).shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.configure({
      device: session.device,
      format: 'rgba8unorm',
      usage: CANVAS_USAGE,
      alphaMode: 'premultiplied',
    });
    return context.getCurrentTexture();
  });
  session.exchange(Exchange.Draw, [words], prepare);
}
