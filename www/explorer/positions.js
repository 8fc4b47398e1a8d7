// The arithmetic of strides. A position counts elements from the start of a buffer.

/** @typedef {{ shape: readonly number[], strides: readonly number[], offset: number }} View */

/** @type {(view: View, index: number[]) => number} */
export const positionOf = ({ strides, offset }, index) => index.reduce((sum, at, k) => sum + at * strides[k], offset);

/** The index of a shape's `count`th element. @param {readonly number[]} shape @param {number} count */
export function unravel(shape, count) {
  const index = [];
  for (let k = shape.length - 1; k >= 0; k--) {
    index[k] = count % shape[k];
    count = Math.floor(count / shape[k]);
  }
  return index;
}

/** The lowest and the highest position that a view reaches. @param {View} view */
export function spanOf({ shape, strides, offset }) {
  const reaches = strides.map((stride, k) => stride * (shape[k] - 1));
  return [Math.min, Math.max].map((pick) => reaches.reduce((sum, reach) => sum + pick(reach, 0), offset));
}

/**
 * The inverse of `positionOf`, for slices, permutations and broadcasts of a dense tensor.
 * @param {View} view @returns {(position: number) => number[] | undefined} The first index there, if there is one.
 */
export function finderOf(view) {
  const { shape, strides } = view;
  const [lowest] = spanOf(view);
  const slowestFirst = [...shape.keys()]
    .filter((k) => strides[k] && shape[k] > 1)
    .sort((a, b) => Math.abs(strides[b]) - Math.abs(strides[a]));
  return (position) => {
    if (position < lowest || shape.includes(0)) return undefined;
    const index = shape.map(() => 0);
    let rest = position - lowest;
    for (const k of slowestFirst) {
      const steps = Math.min(Math.floor(rest / Math.abs(strides[k])), shape[k] - 1);
      index[k] = strides[k] > 0 ? steps : shape[k] - 1 - steps;
      rest -= steps * Math.abs(strides[k]);
    }
    return rest ? undefined : index;
  };
}
