// The pixels of the browser's images and canvases.

import { classOf, refuse, unproxied } from './check.js';

/** What `fromImage` reads. */
export type ImageSource =
  HTMLImageElement | ImageBitmap | ImageData | HTMLCanvasElement | OffscreenCanvas | HTMLVideoElement | VideoFrame;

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
    SIDES[kind] ?? refuse('image', image, 'an image, a bitmap, ImageData, a canvas, a video or a VideoFrame');
  unproxied(image, 'image', sides[0]);
  const [height = 0, width = 0] = sides.map((side) => (image as unknown as Record<string, number>)[side]);
  let picture: Picture = { image, height, width, mustBeDrawn: false };
  if (kind === 'HTMLImageElement') picture = ofElement(image as HTMLImageElement);
  else if (kind.includes('Canvas')) picture = ofCanvas(image as OffscreenCanvas);
  const hasNoFrame = (image as HTMLVideoElement).readyState < HAVE_CURRENT_DATA;
  return !picture.height || !picture.width || hasNoFrame
    ? refuse('image', image, 'loaded, open and not empty')
    : picture;
}

function drawn({ image, width, height }: Picture): OffscreenCanvas {
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext('2d')?.drawImage(image as CanvasImageSource, 0, 0, width, height);
  return canvas;
}

/** @internal */
export function upload({ queue }: GPUDevice, picture: Picture, texture: GPUTexture): void {
  const { image, width, height } = picture;
  const pixels = (image as ImageData).data;
  if (pixels?.length === 0) throw new TypeError('its data is detached');
  if (classOf(pixels) === 'Uint8ClampedArray' && (image as ImageData).colorSpace !== 'display-p3')
    return queue.writeTexture({ texture }, pixels, { bytesPerRow: 4 * width }, [width, height]);
  const copy = (source: ImageSource): void =>
    queue.copyExternalImageToTexture({ source }, { texture }, [width, height]);
  try {
    copy(picture.mustBeDrawn ? drawn(picture) : image);
  } catch {
    // Browsers draw more than they copy: Firefox's videos, and Chromium's SVGs.
    copy(drawn(picture));
  }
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
