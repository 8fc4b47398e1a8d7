// Random sequences as programs, against the same calls made directly.

import { each, equal, seeded, submitEncoded } from './support.js';

/** Seeded calls on square tensors, which they change. Gives the tensors that they made and kept. */
function randomCalls(gpu, seed, tensors) {
  const [draw, kept] = [seeded(seed), []];
  const [{ dtype, shape }] = tensors;
  const [side] = shape;
  const pick = (items) => items[draw(items.length)];
  const turned = (tensor) => pick([tensor, tensor.permute(1, 0), tensor.flip(0), tensor.flip(1)]);
  const any = () => turned(pick([...tensors, ...kept]));
  const range = (length, start = draw(side - length + 1)) => ({ start, stop: start + length });
  const part = (rows, columns) => any().slice(range(rows), range(columns));
  const extent = () => 1 + draw(side - 1);
  const row = () => Array.from({ length: side }, () => draw(side));
  const mix = gpu.kernel({ inputs: { a: dtype }, outputs: { o: dtype }, body: 'o = a ^ (a >> 1);' });

  const makers = [
    () => any().copy(),
    () => any().add(any()).copy(),
    () => gpu.zeros(shape, dtype),
    () => gpu.from(row(), { dtype }).add(any()).copy(),
    (rows = extent()) => gpu.concat([part(rows, side), part(side - rows, side)]),
    (rows = extent()) =>
      part(rows, side).pad(
        [
          [0, side - rows],
          [0, 0],
        ],
        { mode: pick(['constant', 'edge', 'wrap']) },
      ),
    () => any().take(row(), draw(2)),
    () => gpu.scope(() => any().take(any().argmax(1), 0)),
    () => gpu.scope(() => any().copy().flip(0).copy().add(draw(100)).copy()),
  ];
  const changes = [
    () => any().set(any()),
    () => any().set(any().add(any())),
    (rows = extent(), columns = extent()) => part(rows, columns).set(part(rows, columns)),
    () => mix.run({ a: any(), o: any() }),
    () => kept.splice(draw(kept.length), 1)[0]?.dispose(),
  ];
  for (let call = 0; call < 30; call++) {
    if (draw(3)) pick(changes)();
    else kept.push(pick(makers)());
  }
  return kept;
}

async function compareWithDirectCalls(gpu, seed, dtype, side) {
  const draw = seeded(seed);
  const data = [0, 1, 2].map(() => Array.from({ length: side * side }, () => draw(100)));
  const [direct, recorded] = [0, 1].map(() => data.map((values) => gpu.from(values, { shape: [side, side], dtype })));
  using program = gpu.record(() => randomCalls(gpu, seed, recorded));
  for (const way of ['run', 'run', 'encode', 'run']) {
    const kept = randomCalls(gpu, seed, direct);
    if (way === 'run') program.run();
    else submitEncoded(gpu.device, program);
    const [got, expected] = [gpu.stack([...recorded, ...program.result]), gpu.stack([...direct, ...kept])];
    equal(await got.read(), await expected.read(), `seed ${seed}, after ${way}:`);
    for (const tensor of [got, expected, ...kept]) tensor.dispose();
  }
}

export async function randomSequencesEqualTheSameCallsMadeDirectly(gpu) {
  for (let seed = 1; seed <= 24; seed++)
    await compareWithDirectCalls(gpu, seed, ['uint8', 'int32'][seed % 2], 3 + (seed % 7));
  equal(gpu.errors, []);
}

export async function aLargeRandomSequenceKeepsItsResultsOnTunedKernels(gpu) {
  const make = () => [0, 1, 2].map((k) => gpu.counting(k, { shape: [260, 260], dtype: 'int32', step: 7919 }).copy());
  const [direct, recorded] = [make(), make()];
  const program = gpu.record(() => randomCalls(gpu, 5, recorded));
  for (const prepare of [() => {}, () => program.compile()]) {
    await prepare();
    program.run();
    const expected = await gpu.stack([...randomCalls(gpu, 5, direct), ...direct]).read();
    each(await gpu.stack([...program.result, ...recorded]).read(), expected.length, (i) => expected[i]);
  }
}
