// Runs a layout change that the visitor types.

import { DTYPES } from 'restride';
import { checkCopy, timeCopy } from '../measure.js';
import { element, find, inTurn, listed, report } from '../page.js';
import { showDiagram } from './diagram.js';
import { codeOf, FieldError, parse, sidesOf } from './fields.js';

/** @import { Gpu } from 'restride' */

const PRESETS = {
  Transpose: { shape: '4, 6', axes: '1, 0' },
  'HWC to CHW': { shape: '2, 4, 3', axes: '2, 0, 1', dtype: 'uint8' },
  Slice: { shape: '4, 6', slice: '1:, ::-2' },
  'Sub-tensor copy': { shape: '4, 6', slice: ':2, 1:4', intoShape: '3, 8', intoSlice: '1:, ::3' },
  'A large one': { shape: '1024, 1024', axes: '1, 0', dtype: 'float16' },
};

/** @param {Gpu} gpu @param {Record<string, string>} fields */
async function run(gpu, fields) {
  const copy = parse(fields);
  const [src, dst] = gpu.scope(() => sidesOf(gpu, copy));
  try {
    const time = await timeCopy(gpu, dst, src);
    await checkCopy(gpu, dst, src);
    const steps = gpu.explain(dst, src);
    find('#kernel').textContent = steps[0] ? `${steps[0].kernel}, since ${steps[0].reason}` : 'none';
    find('#wgsl').textContent = steps[0]?.wgsl ?? '';
    find('#explorer-code').textContent = codeOf(copy, dst.base.shape);
    find('#explorer-output').hidden = false;
    showDiagram(src, dst);
    return `${listed(dst.shape)} ${copy.dtype} in ${(1000 * time).toFixed(1)} µs. Every bit matches the CPU reference.`;
  } finally {
    for (const { base } of [src, dst]) base.dispose();
  }
}

/** Marks the field that an error is about, and puts its label in the message. @param {HTMLFormElement} form @param {unknown} error */
function blamed(form, error) {
  if (!(error instanceof FieldError)) return error;
  const input = form[error.field];
  input.ariaInvalid = 'true';
  return new Error(`${input.labels[0].textContent.trim()}: ${error.message}.`);
}

/** @param {Gpu} gpu */
export function startExplorer(gpu) {
  const form = /** @type {HTMLFormElement} */ (find('#fields'));
  form.dtype.append(
    ...DTYPES.map((name) => element('option', { textContent: name, defaultSelected: name === 'float32' })),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    report('explorer', () =>
      inTurn(() => {
        for (const input of form.elements) input.ariaInvalid = null;
        return run(gpu, fields).catch((error) => Promise.reject(blamed(form, error)));
      }),
    );
  };
  const buttons = Object.entries(PRESETS).map(([textContent, fields]) => {
    const onclick = () => {
      form.reset();
      for (const [name, value] of Object.entries(fields)) form[name].value = value;
      form.requestSubmit();
    };
    return element('button', { textContent, onclick });
  });
  find('#presets').append(...buttons);
  buttons[0].click();
}
