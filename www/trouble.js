// Why the live demo cannot run. index.html has the words for each cause.

import { find, messageOf } from './page.js';

/** @typedef {'download' | 'insecure' | 'no-webgpu' | 'no-gpu' | 'lost'} Cause */

/** @param {unknown} error What the start threw. @returns {Cause} */
export function causeOf(error) {
  if (!isSecureContext) return 'insecure';
  if (!navigator.gpu) return 'no-webgpu';
  return /\bwasm\b/.test(messageOf(error)) ? 'download' : 'no-gpu';
}

/** @param {Cause} cause @param {string} detail */
export function showTrouble(cause, detail) {
  document.body.dataset.trouble = cause;
  const addsNothing = !detail || cause === 'insecure' || cause === 'no-webgpu';
  find('#trouble-detail').textContent = addsNothing ? '' : `Details: ${detail}`;
}
