// What the parts of the page share.

/** @type {<Found extends Element = HTMLElement>(selector: string) => Found} */
export const find = (selector) => /** @type {never} */ (document.querySelector(selector));

/**
 * Text goes in as text, never as markup.
 * @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) => HTMLElementTagNameMap[Tag]}
 */
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(values: readonly number[]) => string} */
export const listed = (values) => `[${values.join(', ')}]`;

/** @type {(id: string, text: string, state: 'working' | 'done' | 'failed') => unknown} */
export const tell = (id, textContent, className) => Object.assign(find(`#${id}`), { textContent, className });

/** @type {Map<string, unknown>} */
const latestWork = new Map();

/**
 * Shows what `work` says in a section's status line, with the section's output; or why it failed, without.
 * Work that was asked for later supersedes it.
 * @param {string} section @param {(isSuperseded: () => boolean) => Promise<string>} work
 */
export async function report(section, work) {
  const isSuperseded = () => latestWork.get(section) !== work;
  latestWork.set(section, work);
  tell(`${section}-result`, 'Working…', 'working');
  const [text, hasFailed] = await work(isSuperseded).then(
    (text) => /** @type {const} */ ([text, false]),
    (error) => /** @type {const} */ ([messageOf(error), true]),
  );
  if (isSuperseded()) return;
  tell(`${section}-result`, text, hasFailed ? 'failed' : 'done');
  find(`#${section}-output`).hidden = hasFailed;
}

/** @type {Promise<unknown>} */
let lastTurn = Promise.resolve();

/**
 * One part of the page uses the GPU at a time, so that none spoils another's timings.
 * @template Result @param {() => Promise<Result>} work
 */
export function inTurn(work) {
  const result = lastTurn.then(work);
  lastTurn = result.catch(() => {});
  return result;
}

/**
 * Makes a section's button start a long run, during which the page's controls are locked.
 * @param {string} section @param {(setProgress: (fraction: number) => void) => Promise<string>} run
 */
export function onLongRun(section, run) {
  const [button, controls] = [find(`#${section} .primary`), find('#controls')];
  button.onclick = async () => {
    find(`#${section}-output`).hidden = controls.toggleAttribute('disabled', true);
    await report(section, () => inTurn(() => run((value) => Object.assign(find(`#${section} progress`), { value }))));
    controls.removeAttribute('disabled');
    if (document.activeElement === document.body) button.focus({ preventScroll: true });
  };
}

export function startCopyButtons() {
  for (const button of document.querySelectorAll('button')) {
    if (!button.dataset.copies) continue;
    const text = find(`#${button.dataset.copies}`);
    button.ariaLive = 'polite';
    button.onblur = () => (button.textContent = 'Copy');
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        button.textContent = 'Copied';
      } catch {
        getSelection()?.selectAllChildren(text);
        button.textContent = 'Selected';
      }
    };
  }
}
