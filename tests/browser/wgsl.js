// A user's WGSL means what WGSL says it means.

import { each, equal, iota, onBothTiers, open, rejects, throws } from './support.js';

/** What an elementwise kernel from `a` to `o` makes of 1, 2 and 3. Each parameter is 10. */
function resultOf(gpu, spec) {
  const [a, o] = [gpu.from([1, 2, 3]), gpu.empty([3])];
  const values = Object.fromEntries(Object.keys(spec.params ?? {}).map((name) => [name, 10]));
  gpu.kernel({ inputs: { a: 'float32' }, outputs: { o: 'float32' }, ...spec }).run({ a, o, ...values });
  return o.read();
}

/** Each case is a header, a body and its result, with a parameter `scale`. */
async function checkAll(gpu, cases) {
  for (const [header, body, expected] of cases)
    equal(await resultOf(gpu, { params: { scale: 'float32' }, header, body }), expected, `${header} ${body}`);
}

export const aDeclarationHidesAParameter = (gpu) =>
  checkAll(gpu, [
    ['fn mul(v: f32, scale: f32) -> f32 { return v * scale; }', 'o = mul(a, scale * 2.0);', [20, 40, 60]],
    ['fn f() -> f32 { return scale; }', 'let scale = 2.0; o = a * scale + f();', [12, 14, 16]],
    ['', 'let scale = scale + 1.0; o = a * scale;', [11, 22, 33]],
    ['', '{ var scale: f32 = 2.0; o = scale; } o += scale;', [12, 12, 12]],
    ['', 'for (var scale = 0; scale < 3; scale++) { o += f32(scale); } o += scale;', [13, 13, 13]],
    ['', 'loop { let scale = 1.0; continuing { o += scale; break if o > 2.0 * scale; } } o += scale;', [13, 13, 13]],
    ['', 'switch index { case 0: { const scale = 5.0; o = scale; } default { o = scale; } }', [5, 10, 10]],
    ['struct S { scale: f32, a: f32 }', 'let s = S(2.0, scale); o = s.scale * a + s . /* */ a;', [12, 14, 16]],
  ]);

export const aDeclarationHidesAPiece = (gpu) =>
  checkAll(gpu, [
    ['', 'var a_size: i32 = 7; o = a + f32(a_size);', [8, 9, 10]],
    ['', 'let before = a_size; let a_size = 7; o = f32(10 * before + a_size);', [37, 37, 37]],
    ['const a_dim0 = 7;', 'o = f32(10 * a_size + a_dim0);', [37, 37, 37]],
    [
      'fn f(a_size: i32) -> i32 { return a_size; } fn g() -> i32 { return a_size; }',
      'o = f32(f(7) * g());',
      [21, 21, 21],
    ],
    ['fn a_load(i: i32) -> f32 { return 5.0; }', 'o = a + a_load(0);', [6, 7, 8]],
    ['struct S { a_size: i32 }', 'o = f32(S(7).a_size + a_size);', [10, 10, 10]],
    ['', 'let a = 2.0 * a; let index = index + 1; o = a + f32(index);', [3, 6, 9]],
  ]);

export async function anArgumentMayBeNamedLikeAnothersPiece(gpu) {
  const [img, other, o] = [gpu.from([1, 2]), gpu.from([10, 20]), gpu.empty([2])];
  for (const name of ['img_size', 'img_dim0', 'img_load', 'img_ptr', 'o_store']) {
    const inputs = { img: 'float32', [name]: 'float32' };
    gpu.kernel({ inputs, outputs: { o: 'float32' }, body: `o = img + ${name};` }).run({ img, [name]: other, o });
    equal(await o.read(), [11, 22], name);
    equal(await gpu.transform({ img, [name]: other }, `img + ${name}`).read(), [11, 22], name);
  }
  equal(await resultOf(gpu, { params: { a_size: 'float32' }, body: 'o = a + a_size;' }), [11, 12, 13]);
}

export function aNameWithTwoMeaningsIsRefusedAtTheCall(gpu) {
  const outputs = { o: 'float32' };
  for (const spec of [
    { inputs: { k: 'float32' }, params: { k: 'float32' } },
    { params: { k: 'float32' }, header: 'const k = 1.0;' },
    { inputs: { k: 'float32' }, outputs: { k: 'float32' } },
  ])
    throws(() => gpu.kernel({ outputs, body: '', ...spec }), 'invalid-argument', "'k'");
}

export const aReservedWordWorksAsAName = () =>
  onBothTiers(async (gpu) => {
    const [x, mean, std] = [gpu.from([5, 9]), gpu.from([1]), gpu.from([2])];
    equal(await gpu.transform({ x, mean, std }, '(x - mean) / std').read(), [2, 4]);
    const names = ['std', 'filter', 'target', 'self', 'set', 'type', 'mod', 'new', 'ref', 'from', 'shared', 'layout'];
    const sum = names.join(' + ');
    const all = (value) => Object.fromEntries(names.map((name) => [name, value]));
    equal(await gpu.transform(all(gpu.constant(1)), sum).read(), [12]);
    equal(await resultOf(gpu, { params: all('float32'), body: `o = a + ${sum};` }), [121, 122, 123]);
    const target = gpu.empty([2]);
    const body = 'target = filter + filter_load(0);';
    gpu.kernel({ inputs: { filter: 'float32' }, outputs: { target: 'float32' }, body }).run({ filter: x, target });
    equal(await target.read(), [10, 14]);
  });

export const aHeaderMayDeclareEachOfTheWritersNames = () =>
  onBothTiers(async (gpu) => {
    const { wgsl } = gpu.kernel({ inputs: { a: 'float32' }, outputs: { o: 'float32' }, body: 'o = a;' });
    const declared = wgsl.matchAll(/\b(?:fn|struct|alias|const|let|var(?:<[^>]*>)?) (\w+)/g);
    const names = [...new Set(['join', 'widen', 'main', ...Array.from(declared, ([, name]) => name)])];
    const header = names.map((name) => `fn ${name}(v: f32) -> f32 { return v + 1.0; }`).join('\n');
    const body = `o = a; ${names.map((name) => `o = ${name}(o);`).join(' ')}`;
    each(await resultOf(gpu, { header, body }), 3, (i) => i + 1 + names.length);
  });

export const aHeaderMayHideABuiltInFunction = (gpu) =>
  checkAll(gpu, [
    [
      'fn select(v: f32) -> f32 { return -v; } fn min(v: f32) -> f32 { return v + v; }',
      'o = select(min(a));',
      [-2, -4, -6],
    ],
  ]);

export const aPrivateVariableStartsAfreshForEachElement = () =>
  onBothTiers(async (gpu) => {
    for (const dtype of ['uint32', 'uint8']) {
      const o = gpu.empty([9001], dtype);
      const header = `var<private> calls: u32; var <private> seeds = array(5u, 6u);
        fn next() -> u32 { calls++; seeds[1] *= 2u; return calls + seeds[1]; }`;
      gpu.kernel({ outputs: { o: dtype }, header, body: 'o = next();' }).run({ o });
      each(await o.read(), 9001, () => 13);
    }
  });

export async function everyLineBreakEndsAComment(gpu) {
  const x = gpu.from([1]);
  for (const lineBreak of ['\n', '\v', '\f', '\r', '\r\n', '\x85', '\u2028', '\u2029']) {
    const [header, body] = [`// ${lineBreak}fn f() -> f32 { return scale; }`, `// }${lineBreak}o = a * f(); // {`];
    await checkAll(gpu, [[header, body, [10, 20, 30]]]);
    equal(await gpu.transform({ x }, `x // )${lineBreak} + x // (`).read(), [2]);
  }
  await checkAll(gpu, [['/* /* fn */ var<private> */', 'o = /* /* */ let scale */ a * scale;', [10, 20, 30]]]);
}

const counter = (gpu, o) =>
  gpu.kernel({ outputs: { o }, workgroupSize: 64, body: 'atomicAdd(&o_ptr[o_offset_first_element], 1u);' });

export async function anAtomicOutputCompilesAndCounts(gpu) {
  const [kernel, o] = [counter(gpu, { dtype: 'uint32', atomic: true }), gpu.zeros([2], 'uint32')];
  await kernel.compile();
  kernel.run({ o: o.slice('1:') }, { workgroups: 3 });
  equal(await o.read(), [0, 192]);
  throws(
    () => gpu.kernel({ inputs: { a: { dtype: 'uint32', atomic: true } }, outputs: { o: 'uint32' }, body: 'o = a;' }),
    'invalid-argument',
    'atomic',
  );
}

export async function compileAcceptsWhatRunsOnAVolatileOutput(gpu) {
  const [kernel, o] = [counter(gpu, 'uint32'), gpu.zeros([1], 'uint32')];
  await kernel.compile();
  kernel.run({ o: o.cacheModified('volatile') }, { workgroups: 2 });
  equal(await o.read(), [128]);
  await gpu.synchronize();
  equal(gpu.errors, []);
}

export async function compileRejectsOnceTheContextIsGone() {
  for (const [code, end] of [
    ['device-lost', (gpu) => (gpu.device.destroy(), gpu.device.lost)],
    ['disposed', (gpu) => gpu.dispose()],
  ]) {
    const gpu = await open();
    const make = (value) => gpu.kernel({ outputs: { o: 'int32' }, body: `o = ${value};` });
    const [compiled, fresh, program] = [make(1), make(2), gpu.record(() => iota(gpu, [2]))];
    await compiled.compile();
    await end(gpu);
    for (const target of [compiled, fresh, program]) await rejects(target.compile(), code);
    await rejects(gpu.compiled(), code);
  }
}

export async function aGridPastTheDevicesLimitIsFolded(gpu) {
  // One thread in 4,096 adds to the count, and the last one says where it is.
  const kernel = gpu.kernel({
    outputs: { o: { dtype: 'uint32', atomic: true } },
    workgroupSize: 64,
    body: `
      if (global_id.x % 4096u == 0u && local_index == 0u) { atomicAdd(&o_ptr[0], 1u); }
      if (all(workgroup_id + 1u == num_workgroups) && local_id.x == 63u) {
        atomicAdd(&o_ptr[1], global_id.x);
        atomicAdd(&o_ptr[2], global_id.y);
        atomicAdd(&o_ptr[3], global_id.z);
      }`,
  });
  for (const [grid, expected] of [
    [{ threads: 256 ** 3 }, [4096, 256 ** 3 - 1, 0, 0]],
    [{ workgroups: 65537 }, [1025, 64 * 65537 - 1, 0, 0]],
    [{ workgroups: [1, 65537] }, [65537, 63, 65536, 0]],
    [{ workgroups: [1, 1, 65537] }, [65537, 63, 0, 65536]],
  ]) {
    const o = gpu.zeros([4], 'uint32');
    kernel.run({ o }, grid);
    equal(await o.read(), expected, JSON.stringify(grid));
  }
}

export async function moreUniformsThanOneStructHolds(gpu) {
  const names = Array.from({ length: 1100 }, (_, k) => `p${k}`);
  const kernel = gpu.kernel({
    outputs: { o: 'int32' },
    params: Object.fromEntries(names.map((name) => [name, 'int32'])),
    body: names.map((name) => `o += ${name};`).join('\n'),
  });
  const members = Array.from(kernel.wgsl.matchAll(/struct \w+ \{(.*?)\}/gs), ([, list]) => list.split(':').length - 1);
  equal(
    members.filter((count) => count > 1023),
    [],
  );
  const o = gpu.empty([1], 'int32');
  kernel.run({ o, ...Object.fromEntries(names.map((name, k) => [name, k])) });
  equal(await o.read(), [(1099 * 1100) / 2]);
}
