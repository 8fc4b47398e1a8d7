// A smooth picture, on which every resampler agrees, and what it is as a model's input.

/** @type {(x: number, y: number) => number[]} Both, and each of red, green and blue, are from 0 to 1. */
const colour = (x, y) => [x, y, (x + y) / 2];

/** @type {(width: number, height: number) => ImageData} */
export function picture(width, height) {
  const pixels = new Uint8ClampedArray(4 * width * height).fill(255);
  for (let y = 0, at = 0; y < height; y++)
    for (let x = 0; x < width; x++, at += 4) {
      const rgb = colour(x / width, y / height);
      for (let c = 0; c < 3; c++) pixels[at + c] = 255 * rgb[c];
    }
  return new ImageData(pixels, width, height);
}

/**
 * A maker of frames of the picture as a software decoder gives them: I420, in BT.709's limited range.
 * @type {(width: number, height: number) => () => VideoFrame}
 */
export function videoFrames(width, height) {
  const pixels = width * height;
  const planes = new Uint8ClampedArray(1.5 * pixels);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const [r, g, b] = colour(x / width, y / height);
      const [luma, chroma] = [0.2126 * r + 0.7152 * g + 0.0722 * b, pixels + (y >> 1) * (width / 2) + (x >> 1)];
      planes[y * width + x] = 16 + 219 * luma;
      planes[chroma] = 128 + (224 * (b - luma)) / 1.8556;
      planes[chroma + pixels / 4] = 128 + (224 * (r - luma)) / 1.5748;
    }
  /** @type {VideoColorSpaceInit} */
  const colorSpace = { matrix: 'bt709', primaries: 'bt709', transfer: 'iec61966-2-1', fullRange: false };
  return () =>
    new VideoFrame(planes, { format: 'I420', codedWidth: width, codedHeight: height, timestamp: 0, colorSpace });
}

/** Four levels, which a round trip through YUV may take. */
const TOLERANCE = 4 / 255;

/**
 * Whether these are the picture's three square planes, from 0 to 1.
 * @type {(values: ArrayLike<number>, side: number) => boolean}
 */
export const arePlanes = (values, side) =>
  values.length === 3 * side * side &&
  Array.from(values).every((value, i) => {
    const [x, y] = [i % side, Math.floor(i / side) % side];
    return Math.abs(value - colour((x + 0.5) / side, (y + 0.5) / side)[Math.floor(i / side / side)]) < TOLERANCE;
  });
