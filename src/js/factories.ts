// The arguments of the calls that make a tensor or a source from the app's data, or from nothing.

import { admit, classes, lazy, owned, ownersOf } from './calls.js';
import {
  dtypeName,
  entries,
  gpuObject,
  integer,
  integers,
  isPrimitive,
  optional,
  options,
  refuse,
  scalar,
  text,
  usage,
} from './check.js';
import { FACTS, type DType } from './dtypes.js';
import { ownDType, unchunk } from './host-data.js';
import { dtypeOf } from './packed.js';
import { hostData } from './plain-data.js';
import type { Session } from './session.js';
import type { Source } from './source.js';
import type { Tensor } from './tensor.js';

/** The whole elements from an offset to the end. */
function remaining(bytes: number, dtype: DType, offset = 0): number {
  return Math.max(Math.floor(bytes / FACTS[dtype][0]) - offset, 0);
}

export function from<T extends DType>(session: Session, data: unknown, settings: unknown): Tensor<T> {
  const {
    dtype: named,
    usage: bits,
    ...layout
  } = options(settings, 'from', ['shape', 'dtype', 'strides', 'offset', 'usage']);
  const [inner, placed] = unchunk(data, layout);
  const dtype = dtypeName(named === undefined ? ownDType(inner) : named);
  const { bytes, shape: own } = hostData(inner, dtype);
  const strides = optional(integers, placed.strides, 'strides');
  const offset = optional(integer, placed.offset, 'offset');
  const { shape = own ?? [remaining(bytes.length, dtype, offset)] } = placed;
  return owned(session, session.engine.upload(bytes, dtype, integers(shape, 'shape'), strides, offset, usage(bits)));
}

export function zeros<T extends DType>(
  session: Session,
  call: string,
  shape: unknown,
  dtype: unknown = 'float32',
  settings: unknown,
): Tensor<T> {
  const bits = usage(options(settings, call, ['usage']).usage);
  return owned(session, session.engine.zeros(integers(shape, 'shape'), dtypeName(dtype), bits));
}

export function wrap<T extends DType>(session: Session, buffer: GPUBuffer, settings: unknown): Tensor<T> {
  const given = options(settings, 'wrap', ['shape', 'dtype', 'strides', 'offset']);
  const { mapState, size } = gpuObject<GPUBuffer>(buffer, 'buffer', 'GPUBuffer');
  if (mapState !== 'unmapped') refuse("the buffer's mapState", mapState, "'unmapped'");
  const dtype = optional(dtypeName, given.dtype, 'dtype') ?? 'float32';
  const strides = optional(integers, given.strides, 'strides');
  const offset = optional(integer, given.offset, 'offset') ?? 0;
  const { shape = [remaining(size, dtype, offset)] } = given;
  const packed = session.engine.wrap(buffer, dtype, integers(shape, 'shape'), strides, offset);
  return new classes.Tensor(session.own(packed, buffer));
}

export function constant<T extends DType>(session: Session, value: unknown, settings: unknown): Source<T> {
  const { shape = [], dtype = 'float32' } = options(settings, 'constant', ['shape', 'dtype']);
  const packed = session.engine.constant(scalar(value, 'value'), integers(shape, 'shape'), dtypeName(dtype));
  return lazy({ session, packed, owners: [] });
}

export function counting<T extends DType>(session: Session, start: unknown, settings: unknown): Source<T> {
  const { shape, dtype = 'float32', step = 1 } = options(settings, 'counting', ['shape', 'dtype', 'step']);
  const [first, distance] = [scalar(start, 'start'), scalar(step, 'step')];
  const packed = session.engine.counting(first, distance, integers(shape, 'shape'), dtypeName(dtype));
  return lazy({ session, packed, owners: [] });
}

export function transform(session: Session, inputs: unknown, expression: unknown, dtype: unknown): Source {
  const named = entries(inputs, 'inputs');
  const states = named.map(([name, source]) =>
    isPrimitive(source) ? refuse(name, source, 'a source, such as gpu.constant() gives') : admit(session, source, name),
  );
  const packed = session.engine.transform(
    named.map(([name]) => name),
    states.map((state) => state.packed),
    text(expression, 'expression'),
    optional(dtypeName, dtype, 'dtype') ?? (states[0] ? dtypeOf(states[0].packed) : 'float32'),
  );
  return lazy({ session, packed, owners: ownersOf(states) });
}
