// The lazy maths through the JavaScript API. tests/gpu compares every dtype and special value with the reference.

import { DTYPES } from 'restride';
import { each, equal, onBothTiers, throws } from './support.js';

const FLOATS = [0.25, 0.5, 1.5, 2, 2.5, 7.75];
const INTEGERS = [-128, -5, 0, 2, 6, 127];
const toInt8 = (value) => (value << 24) >> 24;

const OF_FLOATS = {
  floor: Math.floor,
  ceil: Math.ceil,
  round: (x) => (x % 1 === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  tanh: Math.tanh,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  pow: (x, y) => x ** y,
};

const OF_INT8 = {
  neg: (x) => toInt8(-x),
  abs: (x) => toInt8(Math.abs(x)),
  not: (x) => ~x,
  eq: (x, y) => x === y,
  ne: (x, y) => x !== y,
  lt: (x, y) => x < y,
  le: (x, y) => x <= y,
  gt: (x, y) => x > y,
  ge: (x, y) => x >= y,
  and: (x, y) => x & y,
  or: (x, y) => x | y,
  xor: (x, y) => x ^ y,
  shiftLeft: (x, y) => toInt8(x << y),
  shiftRight: (x, y) => x >> y,
};

const operandsOf = (name) => ({ ...OF_FLOATS, ...OF_INT8 })[name].length - 1;
const call = (source, name, operand) => source[name](...Array(operandsOf(name)).fill(operand));

export async function functionsOfFloats(gpu) {
  const x = gpu.from(FLOATS);
  for (const [name, expected] of Object.entries(OF_FLOATS)) {
    const ratios = (await call(x, name, 2).toArray()).map((got, i) => (got + 9) / (expected(FLOATS[i], 2) + 9));
    each(ratios, FLOATS.length, () => 1, 1e-5);
  }
}

export async function functionsOfIntegers(gpu) {
  const x = gpu.from(INTEGERS, { dtype: 'int8' });
  for (const [name, expected] of Object.entries(OF_INT8)) {
    equal(
      await call(x, name, 2).toArray(),
      INTEGERS.map((value) => expected(value, 2)),
      name,
    );
  }
}

export function eachCallTakesTheDtypesThatTheManualLists(gpu) {
  const [integer, float] = ['u?int\\d+', 'b?float16|float32'];
  for (const [names, taken] of [
    ['neg abs', `${integer}|${float}|float64`],
    ['floor ceil round', `${integer}|${float}`],
    ['sqrt exp log tanh sigmoid pow', float],
    ['eq ne lt le gt ge', `bool|${integer}|${float}|float64`],
    ['and or xor not', `bool|${integer}`],
    ['shiftLeft shiftRight', integer],
  ]) {
    for (const name of names.split(' ')) {
      for (const dtype of DTYPES) {
        const x = gpu.constant(1, { shape: [2], dtype });
        if (!new RegExp(`^(${taken})$`).test(dtype)) throws(() => call(x, name, x), 'unsupported', dtype);
        else equal(call(x, name, x).dtype, names.startsWith('eq') ? 'bool' : dtype, name);
      }
    }
  }
}

export async function everyFormOfOperand(gpu) {
  // A short array becomes constants, and a long one a tensor.
  for (const length of [3, 40]) {
    const list = Array.from({ length }, (_, i) => 2 * i);
    const x = gpu.counting(1, { shape: [2, length], dtype: 'int32' });
    const expected = (i) => Math.min(i + 1, list[i % length]);
    for (const operand of [list, [list], [list, list], Int32Array.from(list), list.map(BigInt)]) {
      using chain = gpu.where(x.lt(list.at(-1) + 1), x, 999).minimum(operand);
      each(await chain.read(), 2 * length, expected);
    }
    equal(gpu.memory().liveBytes, 0);
  }
  const large = gpu.constant(2n ** 60n + 1n, { dtype: 'int64' });
  equal([await large.gt(2n ** 60n).item(), await large.gt(2n ** 60n + 1n).item()], [true, false]);
  equal(await gpu.from([true, false], { dtype: 'bool' }).xor(true).toArray(), [false, true]);
}

export async function whereKeepsEveryBit(gpu) {
  const mask = gpu.from([[true], [false]], { dtype: 'bool' });
  const nans = gpu.from(Uint32Array.of(0x7fc0_1234, 0xffa0_0001)).view('float32');
  const chosen = gpu.where(mask, nans, -0).copy();
  equal(await chosen.view('uint32').read(), [0x7fc0_1234, 0xffa0_0001, 2 ** 31, 2 ** 31]);
  equal(await gpu.where(mask, [1, 2], nans).slice(0).toArray(), [1, 2]);
  throws(() => gpu.where(nans, nans, 0), 'dtype-mismatch', 'bool');
  throws(() => gpu.where(mask, nans, nans.cast('int32')), 'dtype-mismatch', 'float32', 'int32');
}

export async function chainsInScopesProgramsAndOut(gpu) {
  const weights = Array.from({ length: 20 }, (_, i) => i - 10);
  const [x, out] = [gpu.zeros([20]), gpu.zeros([20, 2])];
  const chain = () => gpu.where(x.gt(0).and(x.ne(3.5)), x.sqrt().floor(), x.abs().neg()).mul(weights);
  const { liveBytes } = gpu.memory();

  const program = gpu.record(() => chain().copy({ out: out.slice(':, 1') }));
  for (const start of [-4.5, -3.25]) {
    const values = weights.map((_, i) => start + 2 * i);
    const expected = (i) =>
      (values[i] > 0 && values[i] !== 3.5 ? Math.floor(Math.sqrt(values[i])) : -Math.abs(values[i])) * weights[i];
    x.write(values);
    program.run();
    each(await out.read(), 40, (i) => (i % 2 ? expected(i >> 1) : 0));
    using kept = gpu.scope(() => chain().copy());
    each(await kept.read(), 20, expected);
  }
  program.dispose();
  equal(gpu.memory().liveBytes, liveBytes);
}

/** Chromium's software adapter would never finish these compiles if each value's branches lay side by side in a loop. */
export const sumsOfTermsWithBranchesCompile = () =>
  onBothTiers(async (gpu) => {
    const a = gpu.from(
      Uint8Array.from({ length: 8 * 1024 }, (_, i) => i % 8),
      { shape: [8, 1024] },
    );
    each(await a.cast('float32').pow(2).sum(1).read(), 8, () => 128 * 140);
    each(await gpu.transform({ a }, 'a > 0 && a < 5', 'bool').sum(1, { dtype: 'int32' }).read(), 8, () => 512);
  });
