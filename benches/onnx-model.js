// A small ONNX model as protobuf bytes, with the inputs `x`, `x1`, `x2`… and one output `y`.

/** @typedef {[op: string, inputs: string[], output: string | string[], attributes?: Record<string, number | number[] | string>]} Node */
/**
 * Constants are nested arrays: BigInts for int64, and numbers for float32.
 * @typedef {{ nodes: Node[], constants?: Record<string, unknown[]> }} Graph
 */

/** @type {Record<string, number>} */
const ELEMENT_TYPES = { float32: 1, int32: 6, int64: 7, float16: 10 };

/** @type {(value: number) => number[]} */
const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]);

/**
 * A message from its fields. An array of bytes is a nested message.
 * @param {[number, number | string | number[]][]} fields
 * @returns {number[]}
 */
function message(...fields) {
  return fields.flatMap(([tag, value]) => {
    if (typeof value === 'number') return [...varint(8 * tag), ...varint(value)];
    const bytes = typeof value === 'string' ? new TextEncoder().encode(value) : value;
    return [...varint(8 * tag + 2), ...varint(bytes.length), ...bytes];
  });
}

/** @type {(tag: number, values: (number | string | number[])[]) => [number, number | string | number[]][]} */
const repeated = (tag, values) => values.map((value) => [tag, value]);

/** @param {[string, number | number[] | string]} entry */
function attribute([name, value]) {
  if (Array.isArray(value)) return message([1, name], ...repeated(8, value), [20, 7]);
  return typeof value === 'string' ? message([1, name], [4, value], [20, 3]) : message([1, name], [3, value], [20, 2]);
}

/** @param {[string, unknown[]]} entry */
function constant([name, nested]) {
  const shape = [];
  for (let level = /** @type {unknown} */ (nested); Array.isArray(level); level = level[0]) shape.push(level.length);
  const items = nested.flat(8);
  const isInteger = typeof items[0] === 'bigint';
  const data = isInteger ? BigInt64Array.from(/** @type {bigint[]} */ (items)) : Float32Array.from(items, Number);
  return message(...repeated(1, shape), [2, isInteger ? 7 : 1], [8, name], [9, [...new Uint8Array(data.buffer)]]);
}

/** @typedef {{ dtype: string, shape: readonly number[] }} Value */

/** @type {(name: string, value: Value) => number[]} */
function declaration(name, { dtype, shape }) {
  const dimensions = message(
    ...repeated(
      1,
      shape.map((extent) => message([1, extent])),
    ),
  );
  return message([1, name], [2, message([1, message([1, ELEMENT_TYPES[dtype]], [2, dimensions])])]);
}

export const inputName = (/** @type {number} */ place) => `x${place || ''}`;

/** @type {(graph: Graph, x: Value | Value[], y: Value) => Uint8Array} */
export function onnxModel({ nodes, constants = {} }, x, y) {
  const encoded = nodes.map(([op, inputs, output, attributes = {}]) =>
    message(
      ...repeated(1, inputs),
      ...repeated(2, [output].flat()),
      [4, op],
      ...repeated(5, Object.entries(attributes).map(attribute)),
    ),
  );
  const graph = message(
    ...repeated(1, encoded),
    [2, 'graph'],
    ...repeated(5, Object.entries(constants).map(constant)),
    ...repeated(
      11,
      [x].flat().map((value, place) => declaration(inputName(place), value)),
    ),
    [12, declaration('y', y)],
  );
  return Uint8Array.from(message([1, 8], [7, graph], [8, message([2, 14])]));
}
