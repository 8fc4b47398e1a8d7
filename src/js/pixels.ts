// The pixels of the browser's images and canvases.

import { classOf, fail, refuse, unproxied } from './check.js';

/** What `fromImage` reads. */
export type ImageSource =
  | HTMLImageElement
  | ImageBitmap
  | ImageData
  | HTMLCanvasElement
  | OffscreenCanvas
  | HTMLVideoElement
  | VideoFrame
  | GPUTexture;

/** `COPY_DST` and `RENDER_ATTACHMENT`. */
const CANVAS_USAGE = 0x12;
const HAVE_CURRENT_DATA = 2;
/** HTML's size for a picture that has none. */
const [DEFAULT_HEIGHT, DEFAULT_WIDTH] = [150, 300];

/** The names of each kind of image's height and width. */
const SIDES: Record<string, [string, string] | undefined> = {
  HTMLImageElement: ['naturalHeight', 'naturalWidth'],
  HTMLVideoElement: ['videoHeight', 'videoWidth'],
  VideoFrame: ['displayHeight', 'displayWidth'],
  ImageBitmap: ['height', 'width'],
  GPUTexture: ['height', 'width'],
  ImageData: ['height', 'width'],
  HTMLCanvasElement: ['height', 'width'],
  OffscreenCanvas: ['height', 'width'],
};

/** @internal */
export interface Picture {
  image: ImageSource;
  height: number;
  width: number;
  /** The browser would copy other pixels than these sides describe. */
  mustBeDrawn: boolean;
}

/** An element's natural size is divided by the density of its `srcset`, and that of a plain twin is not. */
function ofElement(element: HTMLImageElement): Picture {
  const { currentSrc, crossOrigin, referrerPolicy, naturalHeight, naturalWidth, complete } = element;
  const hasDensity = !!element.srcset || classOf(element.parentNode) === 'HTMLPictureElement';
  if (hasDensity && currentSrc) {
    const twin = Object.assign(element.ownerDocument.createElement('img'), { crossOrigin, referrerPolicy });
    twin.src = currentSrc;
    if (twin.naturalWidth) return ofElement(twin);
  }
  // A drawing with only a viewBox has no size of its own in Firefox.
  const isLoaded = complete && !!currentSrc;
  const height = naturalHeight || (isLoaded ? element.height || DEFAULT_HEIGHT : 0);
  const width = naturalWidth || (isLoaded ? element.width || DEFAULT_WIDTH : 0);
  return { image: element, height, width, mustBeDrawn: hasDensity || !naturalWidth || !naturalHeight };
}

let canvasesFitTheirBitmaps: boolean | undefined;

function canvasFitsItsBitmap(): boolean {
  const [from, to] = [new OffscreenCanvas(2, 2), new OffscreenCanvas(1, 1)];
  from.getContext('2d');
  to.getContext('bitmaprenderer')?.transferFromImageBitmap(from.transferToImageBitmap());
  return to.width === from.width;
}

/**
 * Chromium keeps a `bitmaprenderer` canvas's sides when it takes a bitmap, and crops copies to them. A frame has the
 * bitmap's. Asking for that context would tell too, but would give it to a canvas that has none yet.
 */
function ofCanvas(canvas: HTMLCanvasElement | OffscreenCanvas): Picture {
  const plain = { image: canvas, height: canvas.height, width: canvas.width, mustBeDrawn: false };
  let frame: VideoFrame | undefined;
  try {
    if ((canvasesFitTheirBitmaps ??= canvasFitsItsBitmap())) return plain;
    frame = new VideoFrame(canvas, { timestamp: 0 });
    const whole = { ...plain, image: frame, height: frame.displayHeight, width: frame.displayWidth };
    return whole.height === plain.height && whole.width === plain.width ? plain : { ...whole, image: drawn(whole) };
  } catch {
    // The copy says what is wrong with a tainted or empty canvas.
    return plain;
  } finally {
    frame?.close();
  }
}

/** @internal */
export function pictureOf(image: ImageSource): Picture {
  const kind = classOf(image);
  const sides =
    SIDES[kind] ??
    refuse('image', image, 'an image, a bitmap, ImageData, a canvas, a video, a VideoFrame or a GPUTexture');
  unproxied(image, 'image', sides[0]);
  const [height = 0, width = 0] = sides.map((side) => (image as unknown as Record<string, number>)[side]);
  let picture: Picture = { image, height, width, mustBeDrawn: false };
  if (kind === 'HTMLImageElement') picture = ofElement(image as HTMLImageElement);
  else if (kind.includes('Canvas')) picture = ofCanvas(image as OffscreenCanvas);
  const hasNoFrame = (image as HTMLVideoElement).readyState < HAVE_CURRENT_DATA;
  return !picture.height || !picture.width || hasNoFrame
    ? fail(`the image (${kind}) has no pixels; wait until it has loaded, and close it only after fromImage`)
    : picture;
}

/** A texture for the part of a picture from a left and a top. @internal */
export type Part = [texture: GPUTexture, left: number, top: number];

function drawn({ image, width, height }: Picture, part = { width, height }, left = 0, top = 0): OffscreenCanvas {
  const canvas = new OffscreenCanvas(part.width, part.height);
  canvas.getContext('2d')?.drawImage(image as CanvasImageSource, -left, -top, width, height);
  return canvas;
}

/** Whether a frame's planes are its whole picture: opaque, upright and not stretched. */
function isPlain(frame: VideoFrame & { rotation?: number; flip?: boolean }, { width, height }: GPUTexture): boolean {
  const [shown, isOpaque] = [frame.visibleRect, /^(I4\d\d|NV12)$/.test(frame.format ?? '')];
  const fills =
    shown?.width === width && shown.height === height && frame.displayWidth === width && frame.displayHeight === height;
  return isOpaque && fills && !frame.rotation && !frame.flip;
}

/** A video's planes reach the GPU as they are, which is faster than any copy that turns them into RGBA first. */
function imported(
  device: GPUDevice,
  video: VideoFrame | HTMLVideoElement,
  texture: GPUTexture,
): GPUExternalTexture | undefined {
  let frame: VideoFrame | undefined;
  try {
    frame = new VideoFrame(video, { timestamp: 0 });
    return isPlain(frame, texture) ? device.importExternalTexture({ source: video }) : undefined;
  } catch {
    // The copy says what is wrong with the video, or else works in a browser that cannot import it.
    return undefined;
  } finally {
    frame?.close();
  }
}

/**
 * Copies part of a picture, or gives it as a texture for the engine to copy.
 * @internal
 */
export function upload(
  device: GPUDevice,
  picture: Picture,
  [texture, left, top]: Part,
): GPUExternalTexture | undefined {
  const [{ image, width }, { queue }, size] = [picture, device, [texture.width, texture.height]];
  const pixels = (image as ImageData).data;
  if (pixels?.length === 0) throw new TypeError('its data is detached');
  if (classOf(pixels) === 'Uint8ClampedArray' && (image as ImageData).colorSpace !== 'display-p3')
    return void queue.writeTexture(
      { texture },
      pixels,
      { offset: 4 * (top * width + left), bytesPerRow: 4 * width },
      size,
    );
  const external = classOf(image).includes('Video') && imported(device, image as VideoFrame, texture);
  if (external) return external;
  const copy = (source: ImageSource, origin = [0, 0]): undefined =>
    void queue.copyExternalImageToTexture({ source: source as GPUCopyExternalImageSource, origin }, { texture }, size);
  try {
    if (!picture.mustBeDrawn) return copy(image, [left, top]);
  } catch {
    // Browsers draw more than they copy: Firefox's videos, and Chromium's SVGs.
  }
  copy(drawn(picture, texture, left, top));
}

/**
 * The texture that a canvas shows next. A new size or configuration destroys the current one, so `flush` comes first.
 * @internal
 */
export function textureOf(
  canvas: HTMLCanvasElement | OffscreenCanvas,
  [height, width]: readonly number[],
  device: GPUDevice,
  flush: () => void,
): GPUTexture {
  const context = canvas.getContext('webgpu') as GPUCanvasContext | null;
  if (!context) throw new TypeError('it has a context of another kind');
  const wanted = {
    device,
    format: 'rgba8unorm',
    usage: CANVAS_USAGE,
    alphaMode: 'premultiplied',
    colorSpace: 'srgb',
  } as const;
  const current = context.getConfiguration();
  const isConfigured = Object.entries(wanted).every(([key, value]) => current?.[key as keyof typeof wanted] === value);
  if (!isConfigured || canvas.width !== width || canvas.height !== height) {
    flush();
    Object.assign(canvas, { width, height });
    context.configure(wanted);
  }
  return context.getCurrentTexture();
}
