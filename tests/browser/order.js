// Work happens in the order of its calls, and leaves its neighbours alone.

import { appBuffer, each, equal, iota, open, pixelsOf } from './support.js';

export async function aWriteThroughANewWrapComesAfterWorkOnADisposedOne(gpu) {
  // Small writes are staged, and large ones go straight to the queue.
  for (const length of [4, 100_000]) {
    const filled = (value) => new Float32Array(length).fill(value);
    for (const buffer of [appBuffer(gpu, filled(1)), gpu.from(filled(1)).buffer]) {
      for (const [k, consume] of [(w) => w.copy(), (w) => w.flip().copy(), (w) => w.add(0).copy()].entries()) {
        const y = gpu.batch(() => {
          const w = gpu.wrap(buffer, { shape: [length] });
          const y = consume(w);
          w.dispose();
          gpu
            .wrap(buffer, { shape: [length] })
            .write(filled(k + 2))
            .dispose();
          return y;
        });
        each(await y.read(), length, () => k + 1);
        each(await gpu.wrap(buffer, { shape: [length] }).read(), length, () => k + 2);
      }
    }
  }
}

export async function aWriteThroughANewWrapComesAfterAStoreThroughADisposedOne(gpu) {
  const buffer = appBuffer(gpu, new Float32Array(2));
  gpu.batch(() => {
    gpu.wrap(buffer).set(gpu.constant(1)).dispose();
    gpu.wrap(buffer).slice('1:').write([2]);
  });
  equal(await gpu.wrap(buffer).read(), [1, 2]);
}

export async function aTextureIsReadBeforeItIsFilledAgain(gpu) {
  const texture = gpu.toTexture(gpu.from([[1, 2]]));
  const seen = gpu.batch(() =>
    [3, 5, 7].map((value) => {
      const before = gpu.fromTexture(texture);
      gpu.toTexture(gpu.from([[value, value + 1]]), { out: texture });
      return before;
    }),
  );
  equal(await gpu.concat(seen).read(), [1, 2, 3, 4, 5, 6]);
}

export async function aStoreLeavesTheRestOfItsLastWord(gpu) {
  const kernels = Object.fromEntries(
    ['uint8', 'uint16'].map((o) => [o, gpu.kernel({ outputs: { o }, body: 'o = 1u;' })]),
  );
  const ones = ({ shape, dtype }) => gpu.constant(1, { shape, dtype });
  const stores = {
    write: (t) => t.write(Array(t.size).fill(1)),
    constant: (t) => t.set(ones(t)),
    tensor: (t) => t.set(ones(t).copy()),
    reversed: (t) => t.set(ones(t).copy().flip()),
    concat: (t) => gpu.concat([ones(t).copy()], 0, { out: t }),
    take: (t) => ones(t).copy().take(gpu.zeros(t.shape, 'int32'), 0, { out: t }),
    kernel: (t) => kernels[t.dtype].run({ o: t }),
  };
  for (const [dtype, length, spare] of [
    ['uint8', 3, 1],
    ['uint8', 5, 3],
    ['uint16', 1, 1],
    ['uint8', 200_001, 3],
  ]) {
    for (const [name, store] of Object.entries(stores)) {
      const t = gpu.zeros([length], dtype);
      const whole = gpu.wrap(t.buffer, { dtype, shape: [length + spare] }).write(Array(length + spare).fill(9));
      store(t);
      equal((await whole.read()).slice(length - 1), [1, ...Array(spare).fill(9)], `${name} of ${length} ${dtype}`);
      t.dispose();
    }
  }
}

export async function theLastDrawOfABatchShows(gpu) {
  const grey = (level, shape) => gpu.constant(level, { shape, dtype: 'uint8' }).copy();
  const [canvas, other] = [new OffscreenCanvas(1, 1), new OffscreenCanvas(1, 1)];
  for (const [first, second] of [
    [
      [2, 2],
      [2, 2],
    ],
    [
      [2, 2],
      [3, 5],
    ],
    [
      [4, 4],
      [3, 5],
    ],
  ]) {
    const result = gpu.batch(() => {
      const result = iota(gpu, [2]);
      gpu.draw(grey(10, first), canvas);
      gpu.draw(grey(30, first), other);
      gpu.draw(grey(20, second), canvas);
      return result;
    });
    const [ours, theirs] = await Promise.all([canvas, other].map(pixelsOf));
    each(ours, 4 * second[0] * second[1], (i) => (i % 4 === 3 ? 255 : 20));
    each(theirs, 4 * first[0] * first[1], (i) => (i % 4 === 3 ? 255 : 30));
    equal(await result.read(), [0, 1]);
  }
  await gpu.synchronize();
}

export async function boxesThatOverlapStoreTheRightValues(gpu) {
  const [height, width] = [301, 307];
  for (const dtype of ['uint8', 'int16', 'int32']) {
    const boxed = await open({ kernels: 'boxes' });
    const x = iota(boxed, [3, height, width], dtype).permute(2, 0, 1);
    const out = boxed.empty(x.shape, dtype);
    const [{ kernel, wgsl }] = boxed.explain(out, x);
    equal([kernel, wgsl.includes('atomicStore')], ['boxes', true]);
    equal(await out.set(x).read(), await iota(gpu, [3, height, width], dtype).permute(2, 0, 1).read());
    boxed.device.destroy();
  }
}
