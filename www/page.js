// What the parts of the page share.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Text goes in as text, never as markup.
 * @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) => HTMLElementTagNameMap[Tag]}
 */
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/**
 * Shows what `work` says, or why it failed.
 * @param {string} id @param {() => Promise<string>} work
 */
export async function report(id, work) {
  Object.assign(byId(id), { textContent: 'Working…', className: '' });
  try {
    Object.assign(byId(id), { textContent: await work(), className: 'done' });
  } catch (error) {
    Object.assign(byId(id), { textContent: /** @type {Error} */ (error).message, className: 'failed' });
  }
}

/** @param {number} length */
export function randomBytes(length) {
  const bytes = new Uint8Array(length);
  for (let start = 0; start < length; start += 65536) crypto.getRandomValues(bytes.subarray(start, start + 65536));
  return bytes;
}

/** @param {ArrayBufferView} got @param {ArrayBufferView} expected */
export function mustMatch(got, expected) {
  const [a, b] = [got, expected].map(
    ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength),
  );
  if (a.length !== b.length || a.some((byte, i) => byte !== b[i]))
    throw new Error('The result differs from the CPU reference.');
}

/**
 * The milliseconds of one run, among as many as fill a tenth of a second.
 * @param {import('restride').Gpu} gpu @param {() => unknown} run
 */
export async function milliseconds(gpu, run) {
  run();
  await gpu.synchronize();
  for (let repeats = 1; ; repeats *= 4) {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) run();
    await gpu.synchronize();
    const elapsed = performance.now() - start;
    if (elapsed > 100) return elapsed / repeats;
  }
}

/** @type {(gpu: import('restride').Gpu, dtype: import('restride').DType) => number} */
export const widthOf = (gpu, dtype) => gpu.scope(() => gpu.empty([1], dtype).view('uint8').size);
