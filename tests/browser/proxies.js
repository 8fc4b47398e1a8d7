// Handles inside the proxies that state libraries make.

import { computed, reactive, readonly, ref, shallowRef } from 'vue';
import { equal, iota, open, throws } from './support.js';

const isObject = (value) => Object(value) === value;

/** Wraps each member as it is read, functions too. The methods of promises and iterators need the object itself. */
const deep = (value, traps = {}) =>
  isObject(value) && !(value instanceof Promise || value instanceof Iterator)
    ? new Proxy(value, {
        get(target, key, receiver) {
          const member = Reflect.get(target, key, receiver);
          return key === 'prototype' ? member : deep(member, traps);
        },
        ...traps,
      })
    : value;

/** Wraps the results of calls as well. */
const membrane = (value) => deep(value, { apply: (...call) => membrane(Reflect.apply(...call)) });

/** Uses each kind of handle through `hold`, as a receiver and as an argument. */
async function worksInside(hold) {
  const raw = await open();
  const gpu = hold(raw);
  const [x, out] = [hold(iota(raw, [2, 2])), hold(raw.zeros([2, 2], 'int32'))];
  equal([x.shape, x.strides, x.dtype, x.size, x.offset, x.base.equals(x)], [[2, 2], [2, 1], 'int32', 4, 0, true]);
  equal(
    await x
      .permute(hold([1, 0]))
      .add(x)
      .read(),
    [0, 3, 3, 6],
  );
  equal(await x.flip().copy(hold({ out })).read(), [3, 2, 1, 0]);
  equal(
    await gpu
      .concat(hold([x, out]))
      .take(x)
      .read(),
    [0, 1, 2, 3],
  );
  equal(await gpu.transform(hold({ x }), 'x * x').read(), [0, 1, 4, 9]);
  equal(await gpu.from(hold([[1], [2]])).read(), [1, 2]);

  const kernel = hold(gpu.kernel(hold({ inputs: { x: 'int32' }, outputs: { out: 'int32' }, body: 'out = -x;' })));
  await kernel.compile();
  kernel.run(hold({ x, out }));
  const program = hold(gpu.record(() => out.flip().copy()));
  program.run();
  equal(await program.result.read(), [-3, -2, -1, 0]);
  program.dispose();

  const { kept } = gpu.scope(() => (raw.zeros([400]), hold({ kept: x.copy() })));
  equal(await kept.read(), [0, 1, 2, 3]);
  const before = gpu.memory().liveBytes;
  kept[Symbol.dispose]();
  equal([before < 1600, before - gpu.memory().liveBytes], [true, 16]);
  throws(() => kept.copy(), 'disposed');
  await gpu.synchronize();
  gpu.dispose();
  raw.device.destroy();
}

export const inVuesRef = () => worksInside((value) => ref(value).value);
export const inVuesReactive = () => worksInside((value) => reactive({ value }).value);
export const inVuesReadonly = () => worksInside((value) => readonly({ value }).value);
export const inAPlainProxy = () => worksInside((value) => new Proxy(value, {}));
export const inADeepProxy = () => worksInside(deep);
export const inAMembrane = () => worksInside(membrane);

export async function vueFollowsATensorThatIsReplaced(gpu) {
  for (const make of [ref, shallowRef]) {
    const x = make(iota(gpu, [2]));
    const reversed = computed(() => x.value.flip());
    equal(await reversed.value.read(), [1, 0]);
    x.value = iota(gpu, [3]);
    equal(await gpu.scope(() => reactive({ y: ref(reversed.value.copy()) })).y.read(), [2, 1, 0]);
  }
}

export function aProxyThatHidesOrInventsMembersIsRefused(gpu) {
  const x = iota(gpu, [2]);
  const hiding = new Proxy(x, { get: (target, key) => (typeof key === 'string' ? target[key] : undefined) });
  const inventing = new Proxy(x, { get: () => () => ({}) });
  throws(() => hiding.flip(), 'invalid-argument');
  for (const source of [hiding, inventing]) throws(() => x.set(source), 'invalid-argument');
}

export function aProxyOfTheBrowsersOwnObjectIsRefused(gpu) {
  const wrapped = (value) => new Proxy(value, {});
  const x = gpu.zeros([2, 2]);
  for (const call of [
    () => gpu.wrap(wrapped(x.buffer)),
    () => gpu.fromTexture(wrapped(gpu.toTexture(x))),
    () => gpu.from(wrapped(new ArrayBuffer(8))),
    () => gpu.fromImage(wrapped(new ImageData(1, 1))),
    () => gpu.draw(x, wrapped(new OffscreenCanvas(1, 1))),
  ])
    throws(call, 'invalid-argument', 'Proxy');
}
