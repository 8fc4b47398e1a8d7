//! Finding elements, and reading and writing them by index. A negative index counts from the end.

use super::array::Array;
use super::values::{cast, compare, is_nan};
use crate::dtype::DType;

/// The `k` greatest or least elements along an axis in order, and their indices.
/// NaN is the greatest, and the lower index wins a tie.
pub fn topk(array: &Array<u128>, dtype: DType, k: usize, axis: usize, largest: bool) -> (Array<u128>, Array<i64>) {
    let rising = |a, b| compare(a, b, dtype).unwrap_or_else(|| is_nan(a, dtype).cmp(&is_nan(b, dtype)));
    let best = array.map_lines(axis, k, |line| {
        let mut pairs: Vec<(u128, i64)> = line.iter().copied().zip(0..).collect();
        pairs.sort_by(|a, b| if largest { rising(b.0, a.0) } else { rising(a.0, b.0) });
        pairs.truncate(k);
        pairs
    });
    (best.map(|(value, _)| value), best.map(|(_, index)| index))
}

/// The first `size` positions that are not zero, then `fill`; and how many there are in all.
pub fn flatnonzero(items: &[u128], dtype: DType, size: usize, fill: i64) -> (Vec<i64>, usize) {
    let nonzero = (0..).zip(items).filter(|&(_, &item)| cast(item, dtype, DType::Bool) == 1);
    let mut positions: Vec<i64> = nonzero.map(|(position, _)| position).collect();
    let count = positions.len();
    positions.resize(size, fill);
    (positions, count)
}

fn inside(index: i64, extent: usize) -> usize {
    let placed = if index < 0 { index + extent as i64 } else { index };
    assert!((0..extent as i64).contains(&placed), "index {index} is outside an axis of {extent}");
    placed as usize
}

/// `array[…, indices, …]`, or with no axis `array.flat[indices]`. Panics on an index out of range.
pub fn take<T: Copy>(array: &Array<T>, indices: &Array<i64>, axis: Option<usize>) -> Array<T> {
    let Some(axis) = axis else { return indices.map(|index| array.items[inside(index, array.items.len())]) };
    let picked = array.pick(axis, &indices.map(|index| inside(index, array.shape[axis])).items);
    picked.reshape(&[&array.shape[..axis], &indices.shape, &array.shape[axis + 1..]].concat())
}

/// Each element's own index along an axis. The other axes of both broadcast. Panics on an index out of range.
pub fn take_along_axis<T: Copy>(array: &Array<T>, indices: &Array<i64>, axis: usize) -> Array<T> {
    let extent = |k: usize| if k == axis || array.shape[k] == 1 { indices.shape[k] } else { array.shape[k] };
    let shape: Vec<usize> = (0..array.shape.len()).map(extent).collect();
    let indices = indices.broadcast_to(&shape);
    Array::from_fn(&shape, |index| {
        let mut from: Vec<usize> = index.iter().zip(&array.shape).map(|(&i, &extent)| i % extent).collect();
        from[axis] = inside(indices.at(index), array.shape[axis]);
        array.at(&from)
    })
}

/// Stores a source, broadcast, wherever `read` would read. The last in row-major order wins.
fn scatter<T: Copy>(dst: &mut Array<T>, source: &Array<T>, read: impl FnOnce(&Array<usize>) -> Array<usize>) {
    let positions = Array { shape: dst.shape.clone(), items: (0..dst.items.len()).collect() };
    read(&positions).zip(source, |position, value| dst.items[position] = value);
}

/// The inverse of [`take`]. Where indices repeat, the last wins.
pub fn put<T: Copy>(dst: &mut Array<T>, indices: &Array<i64>, source: &Array<T>, axis: Option<usize>) {
    scatter(dst, source, |positions| take(positions, indices, axis));
}

/// The inverse of [`take_along_axis`]. Where indices repeat, the last wins.
pub fn put_along_axis<T: Copy>(dst: &mut Array<T>, indices: &Array<i64>, source: &Array<T>, axis: usize) {
    scatter(dst, source, |positions| take_along_axis(positions, indices, axis));
}
