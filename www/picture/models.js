// The rows of the table in docs/images.md.

/** @typedef {import('restride').ImageOptions<'float32'> & { mean?: number | number[], std?: number | number[] }} Options */

const SQUARE = { width: 224, height: 224 };
const IMAGENET = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

/** @type {Record<string, Options>} */
export const MODELS = {
  CLIP: {
    ...SQUARE,
    resize: 'bicubic',
    fit: 'crop',
    mean: [0.48145466, 0.4578275, 0.40821073],
    std: [0.26862954, 0.26130258, 0.27577711],
  },
  DINOv2: { ...SQUARE, resize: 'bicubic', fit: 'crop', shortestSide: 256, ...IMAGENET },
  ResNet: { ...SQUARE, resize: 'bicubic', fit: 'crop', shortestSide: 256, ...IMAGENET },
  SigLIP: { ...SQUARE, resize: 'bicubic', mean: 0.5, std: 0.5 },
  ViT: { ...SQUARE, mean: 0.5, std: 0.5 },
  YOLO: { width: 640, height: 640, fit: 'letterbox', fill: 114, antialias: false },
};
