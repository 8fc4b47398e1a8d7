// Runs a layout change that the visitor types, and draws where its elements go.

import { DTYPES } from 'restride';
import { copyTensor } from 'restride/reference';
import { byId, element, milliseconds, mustMatch, randomBytes, report, widthOf } from './page.js';

/** @import { DType, Gpu, Tensor } from 'restride' */

const MOST_CELLS = 96;
const PRESETS = {
  Transpose: { shape: '4, 6', axes: '1, 0' },
  'HWC to CHW': { shape: '2, 4, 3', axes: '2, 0, 1', dtype: 'uint8' },
  Slice: { shape: '4, 6', slice: '1:, ::-2' },
  'Sub-tensor copy': { shape: '4, 6', slice: ':2, 1:4', intoShape: '3, 8', intoSlice: '1:, ::3' },
  'A large one': { shape: '1024, 1024', axes: '1, 0', dtype: 'float16' },
};

const parts = (/** @type {string} */ text) => text.split(',').filter((part) => part.trim());
const numbers = (/** @type {string} */ text) => parts(text).map(Number);

/**
 * Both sides of the copy that the form describes, over new buffers.
 * @param {Gpu} gpu @param {Record<string, string>} fields @param {DType} dtype
 */
function sides(gpu, { shape, slice, axes, intoShape, intoSlice }, dtype) {
  const sliced = gpu.empty(numbers(shape), dtype).slice(...parts(slice));
  const src = axes.trim() ? sliced.permute(numbers(axes)) : sliced;
  const dst = gpu.empty(intoShape.trim() ? numbers(intoShape) : src.shape, dtype).slice(...parts(intoSlice));
  return [src.broadcastTo(dst.shape), dst];
}

/** @param {string} id @param {number[]} positions Source positions, or -1 where nothing moves. @param {number} total @param {number} spread */
function drawCells(id, positions, total, spread) {
  const cells = positions.map((position) => {
    const cell = element(
      'li',
      position < 0 ? {} : { textContent: String(position), title: String(position), className: 'moved' },
    );
    cell.style.setProperty('--hue', String(((300 * position) / spread) % 360));
    return cell;
  });
  byId(id).replaceChildren(...cells, ...(total > cells.length ? [element('li', { textContent: '…' })] : []));
}

/** Repeats the copy on the elements' own positions. @param {Gpu} gpu @param {Record<string, string>} fields */
async function drawMoves(gpu, fields) {
  const [[sources, total], [destinations, targetTotal]] = gpu.scope(() => {
    const [src, dst] = sides(gpu, fields, 'int32');
    const start = (/** @type {Tensor} */ { base }) =>
      /** @type {const} */ ([base.reshape(-1).slice({ stop: MOST_CELLS }).read(), base.size]);
    src.base.set(gpu.counting(0, { shape: src.base.shape, dtype: 'int32' }));
    dst.base.set(gpu.constant(-1, { dtype: 'int32' }));
    dst.set(src);
    // Marks the source's elements that are read, by way of its view without repeats.
    const read = src.asStrided({
      shape: src.shape.map((extent, k) => (src.strides[k] ? extent : Math.min(extent, 1))),
      strides: src.strides,
    });
    const kept = read.copy();
    src.base.set(gpu.constant(-1, { dtype: 'int32' }));
    read.set(kept);
    return [start(src), start(dst)];
  });
  const spread = Math.min(total, MOST_CELLS);
  drawCells('source-cells', Array.from(await sources, Number), total, spread);
  drawCells('destination-cells', Array.from(await destinations, Number), targetTotal, spread);
}

/** @param {Gpu} gpu @param {Record<string, string>} fields */
async function run(gpu, fields) {
  const dtype = /** @type {DType} */ (fields.dtype);
  const [src, dst] = gpu.scope(() => sides(gpu, fields, dtype));
  try {
    const [from, to] = [src, dst].map(({ base }) => new DataView(randomBytes(base.size * widthOf(gpu, dtype)).buffer));
    src.base.write(from);
    dst.base.write(to);
    const time = await milliseconds(gpu, () => dst.set(src));
    const side = (/** @type {Tensor} */ { strides, offset }) => ({ strides, offset });
    mustMatch(
      await dst.base.read(),
      await copyTensor(to, from, { shape: dst.shape, from: side(src), to: side(dst), dtype }),
    );

    const steps = gpu.explain(dst, src);
    byId('kernel').textContent = [...new Set(steps.map((step) => step.kernel))].join(', ') || 'none';
    byId('wgsl').textContent = steps[0]?.wgsl ?? '';
    await drawMoves(gpu, fields);
    return `[${dst.shape.join(', ')}] ${dtype} in ${(1000 * time).toFixed(1)} µs. Every bit matches the CPU reference.`;
  } finally {
    [src, dst].forEach(({ base }) => base.dispose());
  }
}

/** @param {Gpu} gpu */
export function startExplorer(gpu) {
  const form = /** @type {HTMLFormElement} */ (byId('explorer'));
  form.dtype.append(
    ...DTYPES.map((name) => element('option', { textContent: name, defaultSelected: name === 'float32' })),
  );
  // One run at a time, so that the last one asked for is the one shown.
  let running = Promise.resolve();
  form.onsubmit = (event) => {
    event.preventDefault();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    running = running.then(() => report('explorer-result', () => run(gpu, fields)));
  };
  const buttons = Object.entries(PRESETS).map(([textContent, fields]) => {
    const onclick = () => {
      form.reset();
      for (const [name, value] of Object.entries(fields)) form[name].value = value;
      form.requestSubmit();
    };
    return element('button', { textContent, onclick });
  });
  byId('presets').append(...buttons);
  buttons[0].click();
}
