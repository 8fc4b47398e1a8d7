// Layouts of real models and formats. Each shape follows a count of items, which sets its size, and so do its axes.

import { sizable } from './computation.js';
import { permutation } from './moves.js';

/** @import { Permutation } from './permutations.js' */

/** @type {(layout: Permutation) => import('./computation.js').Sizable} */
const layout = ([name, dtype, item, axes]) => sizable(item, (...shape) => permutation([name, dtype, shape, axes]));

/** The planner was tuned on these. */
// prettier-ignore
export const TUNED_APPS = /** @type {Permutation[]} */ ([
  ['Bayer mosaic to four planes, uint16', 'uint16', [1520, 2, 2028, 2], [0, 2, 4, 1, 3]],
  ['pixel shuffle by 4 to RGB, uint8', 'uint8', [3, 4, 4, 270, 480], [0, 4, 2, 5, 3, 1]],
  ['DINOv2 patches of 14, float16', 'float16', [3, 37, 14, 37, 14], [0, 2, 4, 1, 3, 5]],
  ['odd square transposed, uint8', 'uint8', [1501, 1501], [0, 2, 1]],
  ['ViT patches of 16, channels last, float32', 'float32', [3, 14, 16, 14, 16], [0, 2, 4, 3, 5, 1]],
  ['pixel shuffle by 2, float16', 'float16', [64, 2, 2, 135, 240], [0, 1, 4, 2, 5, 3]],
  ['YOLOv5 focus, float32', 'float32', [3, 320, 2, 320, 2], [0, 5, 3, 1, 2, 4]],
  ['BERT heads split, float16', 'float16', [512, 12, 64], [0, 2, 1, 3]],
  ['GPT-2 keys transposed, float16', 'float16', [1024, 12, 64], [0, 2, 3, 1]],
  ['Swin windows of 7, float16', 'float16', [8, 7, 8, 7, 96], [0, 1, 3, 2, 4, 5]],
  ['NV12 chroma to planes, uint8', 'uint8', [540, 960, 2], [0, 3, 1, 2]],
  ['stereo interleaved, int16', 'int16', [2, 44100], [0, 2, 1]],
  ['5.1 audio to planes, float32', 'float32', [48000, 6], [0, 2, 1]],
  ['NIfTI MNI volume to C order, int16', 'int16', [182, 218, 182], [0, 3, 2, 1]],
  ['Zarr chunks of 64 joined, uint8', 'uint8', [4, 4, 64, 64, 64], [0, 3, 1, 4, 2, 5]],
  ['3x3 weights OIHW to OHWI, float16', 'float16', [512, 3, 3], [0, 2, 3, 1]],
  ['YOLOv8 head to rows, float32', 'float32', [84, 8400], [0, 2, 1]],
  ['RGB photo transposed, uint8', 'uint8', [1512, 2016, 3], [0, 2, 1, 3]],
  ['JPEG blocks of 8 to rows, int16', 'int16', [135, 240, 8, 8], [0, 1, 3, 2, 4]],
  ['Blosc byte shuffle of float32, uint8', 'uint8', [65536, 4], [0, 2, 1]],
  ['rotary pairs to halves, float16', 'float16', [32, 64, 2], [0, 1, 3, 2]],
  ['DeepLab scores to channels last, float16', 'float16', [21, 513, 513], [0, 2, 3, 1]],
  ['Gaussian splat harmonics, float32', 'float32', [3, 15], [0, 2, 1]],
  ['Whisper mel frames, float32', 'float32', [3000, 80], [0, 2, 1]],
]).map(layout);

// prettier-ignore
export const HELD_OUT_APPS = /** @type {Permutation[]} */ ([
  ['four planes to a Bayer mosaic, uint16', 'uint16', [2, 2, 1232, 1640], [0, 3, 1, 4, 2]],
  ['pixel shuffle by 3, float32', 'float32', [3, 3, 3, 224, 224], [0, 1, 4, 2, 5, 3]],
  ['pixel unshuffle by 2, float16', 'float16', [3, 360, 2, 640, 2], [0, 1, 3, 5, 2, 4]],
  ['SigLIP patches of 14 from RGB, uint8', 'uint8', [27, 14, 27, 14, 3], [0, 1, 3, 5, 2, 4]],
  ['CLIP patches of 32, float16', 'float16', [3, 7, 32, 7, 32], [0, 2, 4, 1, 3, 5]],
  ['DiT patches of 2 to latents, float16', 'float16', [64, 64, 2, 2, 16], [0, 5, 1, 3, 2, 4]],
  ['ViT fused QKV split, float16', 'float16', [197, 3, 12, 64], [2, 0, 3, 1, 4]],
  ['Stable Diffusion heads of 40 merged, float16', 'float16', [8, 4096, 40], [0, 2, 1, 3]],
  ['Whisper keys transposed, float32', 'float32', [1500, 6, 64], [0, 2, 3, 1]],
  ['SAM windows of 14 from planes, float32', 'float32', [256, 5, 14, 5, 14], [0, 2, 4, 3, 5, 1]],
  ['ShuffleNet channel shuffle, float16', 'float16', [2, 58, 28, 28], [0, 2, 1, 3, 4]],
  ['YUYV to luma and chroma, uint8', 'uint8', [720, 1280, 2], [0, 3, 1, 2]],
  ['planes to RGBA, uint8', 'uint8', [4, 1080, 1920], [0, 2, 3, 1]],
  ['video frames to CTHW, uint8', 'uint8', [16, 224, 224, 3], [0, 4, 1, 2, 3]],
  ['7.1 audio interleaved, int16', 'int16', [8, 48000], [0, 2, 1]],
  ['STFT frames to bins, complex64', 'complex64', [431, 1025], [0, 2, 1]],
  ['BraTS volume to C order, float32', 'float32', [155, 240, 240], [0, 3, 2, 1]],
  ['a volume cut into Zarr chunks of 32, uint16', 'uint16', [32, 8, 32, 8, 32], [0, 2, 4, 1, 3, 5]],
  ['AVIRIS lines to pixels, int16', 'int16', [224, 614], [0, 2, 1]],
  ['Sentinel-2 bands to planes, uint16', 'uint16', [512, 512, 13], [0, 3, 1, 2]],
  ['3x3 weights OIHW to HWIO, float32', 'float32', [256, 256, 3, 3], [0, 3, 4, 2, 1]],
  ['linear weights transposed, int8', 'int8', [4864, 896], [0, 2, 1]],
  ['YOLOv5 anchors to rows, float16', 'float16', [3, 85, 80, 80], [0, 1, 3, 4, 2]],
  ['LiDAR points to planes, float32', 'float32', [34720, 5], [0, 2, 1]],
]).map(layout);
