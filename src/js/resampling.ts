// The arguments of `resize` and `warp`.

import { make, stateOf } from './calls.js';
import { choice, exactly, flag, integers, numbers, options, scalar } from './check.js';
import type { DType } from './dtypes.js';
import { Operands } from './operands.js';
import type { Tensor } from './tensor.js';

const sizeOf = (size: unknown): Float64Array => exactly(integers, size, 'the size', 'height, width');
const axesOf = (axes: unknown = [-2, -1]): Float64Array => exactly(integers, axes, 'axes', 'vertical, horizontal');

export function resize<T extends DType>(source: unknown, size: unknown, settings: unknown): Tensor<T> {
  const {
    axes,
    filter = 'bilinear',
    antialias = true,
    box,
    out,
  } = options(settings, 'resize', ['axes', 'filter', 'antialias', 'box', 'out']);
  const named = choice(filter, 'filter', ['nearest', 'bilinear', 'bicubic', 'lanczos']);
  const sides = box === undefined ? box : exactly(numbers, box, 'box', 'left, top, right, bottom');
  return make(source, out, (engine, packed, target) =>
    engine.resize(packed, sizeOf(size), axesOf(axes), named, flag(antialias, 'antialias'), sides, target),
  );
}

export function warp<T extends DType>(source: unknown, matrices: unknown, size: unknown, settings: unknown): Tensor<T> {
  const { axes, filter = 'bilinear', fill = 0, out } = options(settings, 'warp', ['axes', 'filter', 'fill', 'out']);
  const named = choice(filter, "warp's filter", ['nearest', 'bilinear']);
  return Operands.consume(stateOf(source).session, (operands) => {
    const maps = operands.pack(matrices, 'float32', 'matrices');
    return make(source, out, (engine, packed, target) =>
      engine.warp(packed, maps, sizeOf(size), axesOf(axes), named, scalar(fill, 'fill'), target),
    );
  });
}
