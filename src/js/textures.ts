// The arguments of the calls between sources and the app's textures.

import { admit, produce } from './calls.js';
import { choice, count, fail, gpuObject, integers, optional, options, refuse, text, usage, classOf } from './check.js';
import type { DType } from './dtypes.js';
import type { Session } from './session.js';
import type { Tensor } from './tensor.js';

/** WebGPU's list or dictionary of three, where those left out have a default. */
function xyz(value: unknown, name: string, keys: string[], rest: number): Float64Array {
  const named = classOf(value) === 'Object' && options(value, name, keys);
  const given = integers(named ? keys.map((key) => (named[key] === undefined ? rest : named[key])) : value, name);
  if (given.length > 3) refuse(name, value, `[${keys.join(', ')}]`);
  return Float64Array.from(keys, (_, axis) => given[axis] ?? rest);
}

const originOf = (origin: unknown = []): Float64Array => xyz(origin, 'origin', ['x', 'y', 'z'], 0);

const levelOf = (level: unknown = 0): number =>
  count(level, 'mipLevel') < 32
    ? Number(level)
    : refuse('mipLevel', level, 'one that the texture has', 'out-of-bounds');

export function fromTexture<T extends DType>(session: Session, texture: unknown, settings: unknown): Tensor<T> {
  const { origin, size, mipLevel, out } = options(settings, 'fromTexture', ['origin', 'size', 'mipLevel', 'out']);
  const extent = size === undefined ? size : xyz(size, 'size', ['width', 'height', 'depthOrArrayLayers'], 1);
  return produce(session, out, (engine, target) =>
    engine.fromTexture(
      gpuObject(texture, 'texture', 'GPUTexture'),
      originOf(origin),
      extent,
      levelOf(mipLevel),
      target,
    ),
  );
}

export function toTexture(session: Session, source: unknown, settings: unknown): GPUTexture {
  const given = options(settings, 'toTexture', ['format', 'dimension', 'usage', 'out', 'origin', 'mipLevel']);
  const [{ format, dimension, out, origin, mipLevel }, { packed }] = [given, admit(session, source, 'source')];
  const isRegion = origin !== undefined || mipLevel !== undefined;
  if (out === undefined) {
    if (isRegion) fail('origin and mipLevel are places in a texture of your own; pass that as out');
    const isVolume = dimension !== undefined && choice(dimension, 'dimension', ['2d', '3d']) === '3d';
    return session.engine.toTexture(
      packed,
      optional(text, format, 'format'),
      isVolume,
      usage(given.usage),
    ) as GPUTexture;
  }
  if ([format, dimension, given.usage].some((value) => value !== undefined))
    fail('toTexture takes out, or the format, dimension and usage of a new texture, not both');
  session.engine.writeTexture(
    packed,
    gpuObject(out, 'out', 'GPUTexture'),
    originOf(origin),
    levelOf(mipLevel),
    isRegion,
  );
  return out as GPUTexture;
}
