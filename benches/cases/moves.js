// Copies from one strided view to another, and the memory traffic that each needs.

/** @import { DType } from 'restride' */
/** @import { Case, Input, Move, Side } from '../types.js' */

export const widthOf = (/** @type {DType} */ dtype) => Number(dtype.match(/\d+/) ?? 8) / 8;
export const product = (/** @type {readonly number[]} */ shape) => shape.reduce((a, b) => a * b, 1);
export const denseStrides = (/** @type {number[]} */ shape) => shape.map((_, axis) => product(shape.slice(axis + 1)));
/** @type {(values: number[], axes: number[]) => number[]} */
export const permuted = (values, axes) => axes.map((axis) => values[axis]);
/** @type {(shape: number[], offset?: number) => Side} */
export const dense = (shape, offset = 0) => ({ strides: denseStrides(shape), offset });

export const bytesOf = (/** @type {Input} */ { dtype, shape }) => product(shape) * widthOf(dtype);

/**
 * A buffer from its start to the last element that a side reaches.
 * @type {(move: Move, side: Side) => Input}
 */
export const spanOf = ({ dtype, shape }, { strides, offset }) => ({
  dtype,
  shape: [shape.reduce((sum, extent, k) => sum + (extent - 1) * Math.max(strides[k], 0), offset + 1)],
});

/** @type {(job: Case) => Input[]} */
export const inputsOf = (job) =>
  'from' in job ? [job.peers ? { dtype: job.dtype, shape: job.peers.shape } : spanOf(job, job.from)] : job.inputs;

const SECTOR = 32;

/**
 * The bytes of every 32-byte sector that a side touches, with a partly written one counted twice.
 * @param {number[]} shape @param {Side} side @param {number} width @param {boolean} isWritten
 */
function traffic(shape, { strides, offset }, width, isWritten) {
  const axes = shape
    .map((extent, k) => [extent, Math.abs(strides[k]) * width])
    .filter(([extent, step]) => extent > 1 && step > 0);
  axes.sort((a, b) => a[1] - b[1]);
  // A span is elements with no whole sector between them; a run, with nothing between them.
  let [span, run, runs] = [width, width, 1];
  while (axes.length && axes[0][1] < span + SECTOR) {
    const [[extent, step]] = axes.splice(0, 1);
    if (runs === 1 && step === run) run *= extent;
    else runs *= extent;
    span += (extent - 1) * step;
  }
  const isAligned = [offset * width, ...axes.map(([, step]) => step)].every((bytes) => bytes % SECTOR === 0);
  const sectors = isAligned ? Math.ceil(span / SECTOR) : (span + SECTOR - width) / SECTOR;
  const whole =
    isAligned && runs === 1 ? Math.floor(run / SECTOR) : (runs * Math.max(run - SECTOR + width, 0)) / SECTOR;
  return product(axes.map(([extent]) => extent)) * SECTOR * (isWritten ? 2 * sectors - whole : sectors);
}

/** @type {(name: string, dtype: DType, shape: number[], from: Side, to: Side) => Move} */
export function move(name, dtype, shape, from, to) {
  const width = widthOf(dtype);
  return { name, dtype, shape, from, to, bytes: traffic(shape, from, width, false) + traffic(shape, to, width, true) };
}

/** @type {(permutation: import('./permutations.js').Permutation) => Move} */
export function permutation([name, dtype, shape, axes]) {
  const result = permuted(shape, axes);
  return {
    ...move(name, dtype, result, { strides: permuted(denseStrides(shape), axes), offset: 0 }, dense(result)),
    peers: { shape, axes },
  };
}

// prettier-ignore
const NCHW_SHAPES = [
  [64, 64, 56, 56], [64, 2048, 7, 7], [64, 256, 28, 28], [64, 1024, 14, 14], [128, 127, 28, 28], [256, 255, 14, 14],
  [511, 511, 7, 7], [64, 63, 56, 28], [64, 256, 56, 56], [64, 64, 55, 55], [64, 256, 55, 55], [64, 128, 28, 28],
  [64, 512, 28, 28], [64, 640, 28, 28], [64, 256, 14, 14], [64, 512, 14, 14], [64, 1280, 14, 14], [64, 512, 7, 7],
  [64, 1024, 7, 7], [64, 2560, 7, 7], [512, 511, 7, 7], [63, 63, 56, 56], [127, 127, 28, 28], [255, 255, 14, 14],
  [128, 127, 28, 14], [256, 255, 14, 7],
];

/**
 * MIOpen's NCHW and CNHW shapes, both ways. N grows until the large side has 200 MB, past any cache.
 * @param {number} step
 */
export function nchw(step) {
  return NCHW_SHAPES.flatMap((listed) =>
    /** @type {DType[]} */ (['int8', 'float16', 'float32']).flatMap((dtype) => {
      const [n, c, h, w] = [listed[0] * Math.ceil(2e8 / product(listed) / widthOf(dtype)), ...listed.slice(1)];
      const shape = [c, n, Math.floor(h / step), Math.floor(w / step)];
      const large = { strides: [h * w, c * h * w, step * w, step], offset: 0 };
      const name = `${n}x${c}x${h}x${w} ${dtype}`;
      return [
        move(`${name} forward`, dtype, shape, large, dense(shape)),
        move(`${name} backward`, dtype, shape, dense(shape), large),
      ];
    }),
  );
}

/** Padded complex batches, sub-tensors at odd offsets, and planes to interleaved channels. */
export function padded() {
  /** @type {(dtype: DType, m: number, n: number, lda: number, ldb: number, batch: number) => Move} */
  const matrices = (dtype, m, n, lda, ldb, batch) =>
    move(
      `${batch} ${dtype} ${m}x${n} in ${lda}, ${ldb}`,
      dtype,
      [batch, m, n],
      { strides: [n * lda, 1, lda], offset: 0 },
      { strides: [m * ldb, ldb, 1], offset: 0 },
    );
  const subTensor = (/** @type {DType} */ dtype) => {
    const shape = [1280 / widthOf(dtype), 200, 801];
    return move(
      `sub-tensor ${dtype}`,
      dtype,
      shape,
      { strides: [208 * 832, 832, 1], offset: 7 },
      { strides: [256 * 816, 816, 1], offset: 11 },
    );
  };
  return [
    matrices('complex64', 1024, 1024, 1032, 1040, 24),
    matrices('complex64', 1000, 513, 1001, 515, 50),
    matrices('complex64', 61, 67, 64, 68, 6200),
    matrices('complex128', 1024, 512, 1025, 513, 24),
    matrices('complex128', 127, 131, 130, 131, 760),
    .../** @type {DType[]} */ (['int8', 'float16', 'float32']).map(subTensor),
    permutation(['chw-hwc-f32', 'float32', [8, 3, 1080, 1920], [0, 2, 3, 1]]),
    permutation(['chw-hwc-u8', 'uint8', [32, 3, 1080, 1920], [0, 2, 3, 1]]),
    permutation(['rotate-rgb-u8', 'uint8', [32, 1080, 1920, 3], [0, 2, 1, 3]]),
    permutation(['2d-odd-u8', 'uint8', [16383, 16385], [1, 0]]),
    permutation(['2d-odd-f16', 'float16', [8191, 16385], [1, 0]]),
  ];
}
