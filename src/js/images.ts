// Images as a model's input, and sources on a canvas.

import { admit, produce } from './calls.js';
import {
  choice,
  classOf,
  count,
  dtypeName,
  flag,
  isList,
  list,
  optional,
  options,
  refuse,
  unproxied,
} from './check.js';
import type { DType } from './dtypes.js';
import { mapImage } from './generated/main.js';
import { pictureOf, textureOf, upload, type ImageSource, type Part, type Picture } from './pixels.js';
import type { Session } from './session.js';
import type { Source } from './source.js';
import type { Tensor } from './tensor.js';
import type { Integer, OutOption } from './types.js';

export interface ImageOptions<T extends DType> extends OutOption<T> {
  /** Of the result. By default `out`'s, or else that of the box or the image. */
  width?: Integer;
  /** Of the result. By default `out`'s, or else that of the box or the image. */
  height?: Integer;
  /** The default is `'bilinear'`. */
  resize?: 'nearest' | 'bilinear' | 'bicubic' | 'lanczos';
  /** On by default, which gives Pillow's bytes. `false` gives OpenCV's, as YOLO models expect. */
  antialias?: boolean;
  /** The part of the image to use: `[left, top, right, bottom]` in its pixels. */
  box?: ArrayLike<number>;
  /** With `fit: 'crop'`, the image's shorter side is resized to this before the middle is cut out. */
  shortestSide?: Integer;
  /** What to do where the aspect differs. The default is `'stretch'`. */
  fit?: 'stretch' | 'letterbox' | 'crop';
  /** The default is `'nchw'`. */
  layout?: 'nchw' | 'nhwc';
  /** The default is `'rgb'`. */
  channels?: 'rgb' | 'bgr' | 'rgba' | 'gray';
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

function perChannel(value: unknown, name: string, channels: number): number[] {
  const values = isList(value) ? list(value, name) : Array<unknown>(channels).fill(value);
  const isUsable = (item: unknown): item is number =>
    typeof item === 'number' && Number.isFinite(Math.fround(item)) && (Math.fround(item) !== 0 || name === 'mean');
  return values.length === channels && values.every(isUsable)
    ? values
    : refuse(name, value, `a finite number${name === 'std' ? ' other than 0' : ''}, or ${channels} of them`);
}

function boxOf(value: unknown, name: string): number[] {
  const sides = list(value, name);
  return sides.length === 4 && sides.every(Number.isFinite)
    ? (sides as number[])
    : refuse(name, value, '[left, top, right, bottom]');
}

const OPTIONS = [
  'width',
  'height',
  'resize',
  'antialias',
  'box',
  'shortestSide',
  'fit',
  'layout',
  'channels',
  'dtype',
  'mean',
  'std',
  'fill',
  'out',
] as const;

function checked(session: Session, picture: Picture, settings: unknown) {
  const given = options(settings, 'fromImage', OPTIONS);
  const {
    resize = 'bilinear',
    antialias = true,
    fit = 'stretch',
    layout = 'nchw',
    channels = 'rgb',
    mean = 0,
    std = 1,
    fill = 0,
  } = given;
  const out = given.out as Tensor | undefined;
  if (out !== undefined) admit(session, out, 'out');
  const [box, shortestSide] = [optional(boxOf, given.box, 'box'), optional(count, given.shortestSide, 'shortestSide')];
  if (shortestSide !== undefined && fit !== 'crop') refuse('fit', fit, "'crop' where a shortestSide is given");
  const [left = 0, top = 0, right = picture.width, bottom = picture.height] = box ?? [];
  const ownSide = (length: number): number => shortestSide ?? Math.max(Math.round(length), 1);
  const [outHeight = ownSide(bottom - top), outWidth = ownSide(right - left)] =
    out?.shape.slice(layout === 'nchw' ? -2 : -3) ?? [];
  const { height = outHeight, width = outWidth, dtype = out?.dtype ?? 'float32' } = given;
  const order = choice(channels, 'channels', ['rgb', 'bgr', 'rgba', 'gray']);
  const channelCount = order === 'gray' ? 1 : order.length;
  return {
    imageHeight: picture.height,
    imageWidth: picture.width,
    height: count(height, 'height'),
    width: count(width, 'width'),
    fit: choice(fit, 'fit', ['stretch', 'letterbox', 'crop']),
    resize: choice(resize, 'resize', ['nearest', 'bilinear', 'bicubic', 'lanczos']),
    antialias: flag(antialias, 'antialias'),
    box,
    shortestSide,
    layout: choice(layout, 'layout', ['nchw', 'nhwc']),
    channels: order,
    isBatched: out?.shape.length !== 3,
    dtype: dtypeName(dtype),
    mean: perChannel(mean, 'mean', channelCount),
    std: perChannel(std, 'std', channelCount),
    fill: typeof fill === 'number' && fill >= 0 && fill <= 255 ? fill : refuse('fill', fill, 'from 0 to 255'),
    out,
  };
}

/** @internal */
export type CheckedImageOptions = ReturnType<typeof checked>;

/** @internal */
export function fromImage<T extends DType>(
  session: Session,
  image: ImageSource,
  settings: unknown,
): Tensor<T> & { mapping: ImageMapping } {
  const picture = pictureOf(image);
  const given = checked(session, picture, settings);
  const [scaleX = 1, offsetX = 0, scaleY = 1, offsetY = 0] = mapImage(given);
  const copy = reporting('the image cannot be read', (part: Part) => upload(session.device, picture, part));
  const tensor = produce<T>(session, given.out, (engine, out) =>
    classOf(image) === 'GPUTexture' ? engine.fromImageTexture(image, given, out) : engine.fromImage(copy, given, out),
  );
  return Object.assign(tensor, { mapping: { scaleX, scaleY, offsetX, offsetY } });
}

/** @internal */
export function draw(session: Session, source: Source, canvas: HTMLCanvasElement | OffscreenCanvas): void {
  const { packed } = admit(session, source, 'source');
  if (!/Canvas(Element)?$/.test(classOf(canvas))) refuse('canvas', canvas, 'a canvas');
  unproxied(canvas, 'canvas', 'height');
  const { engine, device } = session;
  engine.draw(
    packed,
    reporting('the canvas cannot be drawn on', () => textureOf(canvas, source.shape, device, () => engine.flush())),
  );
}
