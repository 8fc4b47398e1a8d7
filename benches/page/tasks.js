// What a page offers the driver: groups of tasks, which it runs one at a time so that a hang loses only one.

/** @import { Options, Row, Task } from '../types.js' */

/** @type {Options} */
export const options = JSON.parse(new URLSearchParams(location.search).get('options') ?? '{ "scale": 1 }');

export const isWanted = (/** @type {{ name: string }} */ { name }) => new RegExp(options.only ?? '', 'i').test(name);

/** @type {(name: string, contestant: string, error: unknown) => Row} */
export const failure = (name, contestant, error) => ({
  name,
  times: {},
  failures: { [contestant]: String(error).slice(0, 200) },
});

/** @param {Record<string, () => Task[] | Promise<Task[]>>} groups @param {object} facts */
export function offer(groups, facts = {}) {
  /** @type {Task[]} */
  let tasks = [];
  const bench = {
    ...facts,
    groups: Object.keys(groups),
    async open(/** @type {string} */ group) {
      tasks = (await groups[group]()).filter(isWanted);
      return tasks.map(({ name, contestant = 'restride' }) => ({ name, contestant }));
    },
    async run(/** @type {number} */ index) {
      const { name, contestant = 'restride', run } = tasks[index];
      return [await run().catch((error) => failure(name, contestant, error))].flat();
    },
  };
  Object.assign(globalThis, { bench });
}
