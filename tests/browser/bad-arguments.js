// Every public function, with each argument and option replaced by what users really pass.

import { init, isSupported, RestrideError } from 'restride';
import * as reference from 'restride/reference';
import { each, equal, iota, ok, rejects, seeded, throws } from './support.js';

function oddValues(gpu) {
  const [detached, loop, disposed] = [new Int32Array(6), [], gpu.zeros([2, 3], 'int32')];
  detached.buffer.transfer();
  loop.push(loop);
  disposed.dispose();
  const numbers = [
    NaN,
    Infinity,
    -Infinity,
    0.5,
    -1,
    -7,
    0,
    3,
    2 ** 31,
    2 ** 32,
    2 ** 32 + 1,
    2 ** 53 - 1,
    1 - 2 ** 53,
    2 ** 53 + 2,
    2n ** 70n,
  ];
  const others = [
    null,
    undefined,
    true,
    '',
    '2',
    'float33',
    '\ud800',
    Symbol('s'),
    {},
    Object.create(Object.create(null)),
    { shap: [1] },
    () => 0,
    async () => 0,
    new Map(),
  ];
  const arrays = [
    [],
    [[]],
    loop,
    detached,
    detached.buffer,
    new Float64Array(3),
    Array(40).fill(1),
    Array(3),
    [2 ** 16, 2 ** 16],
    [0, 2 ** 40],
  ];
  return [
    ...numbers,
    ...numbers.map((number) => [number, number]),
    ...others,
    ...arrays,
    disposed,
    gpu.zeros([0], 'complex64'),
    gpu.constant(1),
    gpu.device,
    ...[new ArrayBuffer(24), new ImageData(3, 2), new OffscreenCanvas(1, 1)].map((item) => new Proxy(item, {})),
  ];
}

const alike = (names, args) => Object.fromEntries(names.split(' ').map((name) => [name, args]));

/** For each class, good arguments of each method, as many as it takes. They write only to scratch tensors. */
function goodCalls(gpu, x) {
  const [shape, dtype] = [[2, 3], 'int32'];
  const scratch = (extents = shape, type = dtype) => gpu.zeros(extents, type);
  const [layout, pixels] = [{ shape, strides: [1, 2], offset: 0 }, scratch([2, 3], 'uint8')];
  const spec = {
    inputs: { a: { dtype, shape: [-1, 3] } },
    outputs: { o: { dtype, atomic: true } },
    params: { k: dtype },
    header: '',
    body: 'o_store(0, a_load(k));',
    workgroupSize: [1],
    dimensionsByValue: true,
  };
  const image = {
    width: 2,
    height: 2,
    resize: 'nearest',
    fit: 'crop',
    layout: 'nhwc',
    channels: 'bgr',
    dtype: 'float32',
    mean: [0, 0, 0],
    std: 1,
    fill: 0,
    out: scratch([2, 2, 3], 'float32'),
  };
  const context = {
    from: [new Int32Array(6), { ...layout, dtype, usage: 0 }],
    zeros: [shape, dtype, { usage: 0 }],
    empty: [shape, dtype, {}],
    wrap: [scratch().buffer, { ...layout, dtype }],
    constant: [1, { shape, dtype }],
    counting: [1, { shape, dtype, step: 2 }],
    transform: [{ x }, 'x', dtype],
    where: [x.gt(2), x, [1, 2, 3]],
    concat: [[x, x], 0, { out: scratch([4, 3]) }],
    stack: [[x, x], 0, {}],
    nchwToCnhw: [x.reshape(1, 1, 2, 3), { stride: [1, 2] }],
    cnhwToNchw: [x.reshape(1, 1, 2, 3), { stride: 1, out: scratch([1, 1, 2, 3]) }],
    transposeBatched: [x, scratch(), { m: 2, n: 3, lda: 2, ldb: 3, batch: 1 }],
    fromImage: [new ImageData(3, 2), image],
    fromTexture: [gpu.toTexture(x), { origin: [1, 0, 0], size: [2, 2, 1], mipLevel: 0, out: scratch([2, 2, 1]) }],
    toTexture: [x, { format: 'r32sint', dimension: '2d', usage: 0 }],
    draw: [pixels, new OffscreenCanvas(1, 1)],
    kernel: [spec],
    explain: [x, x],
    batch: [() => 0],
    scope: [() => 0],
    record: [() => 0],
    compiled: [],
    flush: [],
    synchronize: [],
    memory: [],
  };
  const source = {
    permute: [1, 0],
    slice: [{ start: 0, stop: 2, step: 1 }, '1:'],
    transpose: [0, 1],
    flatten: [0, -1],
    split: [[1, 2], 1],
    unbind: [0],
    flip: [0, 1],
    reshape: [[3, 2]],
    broadcastTo: [[2, 2, 3]],
    squeeze: [undefined],
    unsqueeze: [0],
    equals: [x],
    cast: ['uint8'],
    ...alike('neg abs floor ceil round not', []),
    ...alike('add sub mul div minimum maximum eq ne lt le gt ge and or xor shiftLeft shiftRight', [x]),
    clamp: [[0, 1, 2], x],
    argIndex: [],
    bindTexture: [],
    copy: [{ usage: undefined, out: scratch() }],
    pad: [
      [
        [0, 1],
        [1, 0],
      ],
      { mode: 'constant', value: 1, out: scratch([3, 4]) },
    ],
    tile: [[2, 1], { out: scratch([4, 3]) }],
    roll: [[1, 2], [0, 1], { out: scratch() }],
    toArray: [],
    take: [[0, 1], 0, { out: scratch() }],
    takeAlongAxis: [[[0], [2]], 1, { out: scratch([2, 1]) }],
    argmax: [0, { keepDims: false, out: scratch([3]) }],
    argmin: [1, {}],
    sum: [[0], { keepDims: true, dtype, out: scratch([1, 3]) }],
    ...alike('mean min max any all', [0, { keepDims: true }]),
    cumsum: [1, { dtype, out: scratch() }],
    topk: [2, 1, { largest: false }],
    flatnonzero: [{ size: 4, fill: -1 }],
    histogram: [3, { range: [0, 6], out: scratch([3], 'uint32') }],
    read: [{ out: new Int32Array(6) }],
    asStrided: [layout],
    view: ['uint8'],
    cacheModified: ['cg'],
  };
  const floats = {
    ...alike('sqrt exp log tanh sigmoid', []),
    pow: [2],
    resize: [
      [3, 2],
      { axes: [0, 1], filter: 'bicubic', antialias: true, box: [0, 0, 2.5, 2], out: scratch([3, 2], 'float32') },
    ],
    warp: [
      [
        [
          [1, 0, 0],
          [0, 1, 0],
        ],
      ],
      [2, 2],
      { axes: [0, 1], filter: 'nearest', fill: 1, out: scratch([1, 2, 2], 'float32') },
    ],
  };
  return [
    [gpu, context],
    [gpu, { toTexture: [x.slice(':, 1:'), { out: gpu.toTexture(x), origin: [1, 0], mipLevel: 0 }] }],
    [x, source],
    [scratch(shape, 'float32'), floats],
    [x.reshape(6).slice(':1'), { advance: [1], item: [] }],
    [
      scratch(),
      {
        set: [x],
        put: [[1, 0], x, 0],
        putAlongAxis: [[[0], [2]], 7, 1],
        writeStream: [new Blob([new Int32Array(6)]), { onProgress() {}, signal: new AbortController().signal }],
        write: [{ data: new Int32Array(6), shape, stride: [3, 1] }, {}],
      },
    ],
    [gpu.kernel(spec), { run: [{ a: x, o: scratch(), k: 1 }, { threads: [1] }], compile: [] }],
    [gpu.record(() => x.flip().copy()), { run: [], encode: [gpu.device.createCommandEncoder()], compile: [] }],
  ];
}

const isPlain = (value) => Array.isArray(value) || value?.constructor === Object;

/** Each way of putting another value at one place inside the arguments. */
function replacements(value) {
  if (!isPlain(value)) return [];
  const withMember = (key, member) =>
    Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: member });
  return Object.keys(value).flatMap((key) =>
    [(odd) => odd, ...replacements(value[key])].map((inner) => (odd) => withMember(key, inner(odd))),
  );
}

async function onlyRestrideErrors(what, call) {
  try {
    await call();
    return 0;
  } catch (error) {
    ok(
      error instanceof RestrideError && !['gpu', 'device-lost'].includes(error.code),
      `for ${what}, a RestrideError in place of ${error}`,
    );
    return 1;
  }
}

export async function everyFunctionRefusesOrWorks(gpu) {
  const [x, odd, draw] = [iota(gpu, [2, 3]), oddValues(gpu), seeded(7)];
  const calls = goodCalls(gpu, x);
  let refused = 0;
  for (const [target, methods] of calls) {
    for (const [name, good] of Object.entries(methods)) {
      await target[name](...good);
      const ways = replacements(good);
      for (const [place, replace] of ways.entries()) {
        for (const [k, value] of odd.entries()) {
          const run = (args) =>
            onlyRestrideErrors(
              `${name} with odd value ${k} at place ${place}`,
              () => gpu.scope(() => [target[name](...args)].filter((result) => result?.then))[0],
            );
          refused += await run(replace(value));
          if (good.length > 1 && draw(4) === 0) await run([...replace(value).slice(0, -1), odd[draw(odd.length)]]);
        }
      }
    }
  }
  for (const key of ['device', 'onError', 'cacheBytes', 'kernels', 'wasm']) {
    for (const value of [null, NaN, -1, {}, true])
      refused += await onlyRestrideErrors(`init's ${key}`, () => init({ [key]: value }));
  }
  ok(refused > 8000, `${refused} refusals`);
  each(await x.read(), 6, (i) => i);
  equal(gpu.errors.filter((error) => error.code !== 'shader' && error.code !== 'out-of-bounds').map(String), []);
}

function methodsOf(object) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(([, { value }]) => value);
  return [...own.map(([name]) => name), ...methodsOf(prototype)];
}

export function noMethodIsLeftOut(gpu) {
  const calls = goodCalls(gpu, iota(gpu, [2, 3]));
  for (const [target] of calls) {
    const ofItsClass = calls.filter(([other]) => other.constructor === target.constructor);
    const covered = [
      'constructor',
      'dispose',
      'toString',
      ...ofItsClass.flatMap(([, methods]) => Object.keys(methods)),
    ];
    equal(
      methodsOf(target).filter((name) => !covered.includes(name)),
      [],
      'the methods left out',
    );
  }
}

const refuses = (call, ...naming) => rejects((async () => call())(), 'invalid-argument', ...naming);

export async function everyCallRefusesASurplusArgument(gpu) {
  const x = iota(gpu, [2, 3]);
  const out = gpu.zeros([2, 3], 'int32');
  const wordedOtherwise = ['permute', 'slice', 'flip', 'reshape', 'squeeze', 'transpose'];
  for (const [target, methods] of goodCalls(gpu, x)) {
    for (const [name, good] of Object.entries({ ...methods, ...(target.dispose && { dispose: [] }) })) {
      await refuses(
        () => target[name](...good, { out }),
        ...(wordedOtherwise.includes(name) ? [] : [`${name} takes`, `not ${good.length + 1}`]),
      );
    }
  }
  await refuses(() => init({}, {}), 'init', 'at most');
  await refuses(() => isSupported(1), 'isSupported', 'no arguments');
  for (const [name, call] of Object.entries(reference).filter(([name]) => /^[a-z]/.test(name)))
    await refuses(() => call(...Array(4).fill(new Int32Array(1))), name, 'at most');
  equal([await x.read(), await out.read()], [[0, 1, 2, 3, 4, 5], Array(6).fill(0)]);
}

export async function everyObjectOfOptionsRefusesAnUnknownKey(gpu) {
  const notOptions = ['transform 0', 'write 0'];
  for (const [target, methods] of goodCalls(gpu, iota(gpu, [2, 3]))) {
    for (const [name, good] of Object.entries(methods)) {
      for (const [k, value] of good.entries()) {
        if (value?.constructor !== Object || notOptions.includes(`${name} ${k}`)) continue;
        await refuses(() => target[name](...good.with(k, { ...value, unknown: 1 })), 'unknown');
      }
    }
  }
}

export async function flipAndSqueezeTakeSeveralAxes(gpu) {
  const x = iota(gpu, [2, 3]);
  for (const flipped of [x.flip(0, 1), x.flip([1, 0]), x.flip(-1, 0), x.flip(), x.add(0).flip(0, 1)])
    equal(await flipped.read(), [5, 4, 3, 2, 1, 0]);
  equal(await x.flip([]).read(), [0, 1, 2, 3, 4, 5]);
  const padded = x.reshape(1, 1, 6, 1);
  equal(
    [padded.squeeze(0, 1), padded.squeeze([-1, 0]), padded.squeeze(), padded.squeeze([])].map(({ shape }) => shape),
    [[6, 1], [1, 6], [6], [1, 1, 6, 1]],
  );
  for (const call of [
    () => x.flip(0, -2),
    () => x.flip(0, 2),
    () => x.flip([0], 1),
    () => x.flip(undefined, 1),
    () => padded.squeeze(0, 0),
  ])
    throws(call, 'invalid-argument');
  throws(() => padded.squeeze(0, 2), 'invalid-dimensions');
}
