//! Reductions, running sums and histograms. Floats add in float64, so ask for that dtype to see a sum unrounded.

use super::array::Array;
use super::maths::binary;
use super::values::{cast, compare, from_f64, is_float, is_nan, to_f64};
use crate::dtype::DType::{self, *};
use crate::source::{BinaryOp, Reduction};
use std::cmp::Ordering;

/// The dtype that a reduction gives when none is asked for.
pub fn reduced_dtype(reduction: Reduction, dtype: DType) -> DType {
    match (reduction, dtype) {
        (Reduction::Any | Reduction::All, _) => Bool,
        (Reduction::Sum, Bool | Int8 | Int16 | Int32) => Int64,
        (Reduction::Sum, Uint8 | Uint16 | Uint32) => Uint64,
        (Reduction::Mean, _) if !is_float(dtype) => Float32,
        _ => dtype,
    }
}

fn running_sums(line: &[u128], dtype: DType) -> Vec<u128> {
    let (mut real, mut whole) = (0.0, 0);
    let add = |&item: &u128| {
        if is_float(dtype) {
            real += to_f64(item, dtype);
            return from_f64(real, dtype);
        }
        whole = binary(BinaryOp::Add, whole, item, dtype);
        whole
    };
    line.iter().map(add).collect()
}

/// The index of the first NaN, or else of the first greatest or least element.
pub fn arg_extremum(line: &[u128], dtype: DType, greatest: bool) -> usize {
    let better = if greatest { Ordering::Greater } else { Ordering::Less };
    let beats = |a, b| !is_nan(b, dtype) && compare(a, b, dtype).is_none_or(|order| order == better);
    (1..line.len()).fold(0, |best, i| if beats(line[i], line[best]) { i } else { best })
}

/// Any NaN, or else the least or greatest element, with -0 below +0.
fn extreme(line: &[u128], dtype: DType, greatest: bool) -> u128 {
    let first = line[arg_extremum(line, dtype, greatest)];
    let outer_zero = from_f64(if greatest { 0.0 } else { -0.0 }, dtype);
    if to_f64(first, dtype) == 0.0 && line.contains(&outer_zero) { outer_zero } else { first }
}

/// Reduces the listed axes away. Cast the elements to the [dtype of the result](reduced_dtype) first.
pub fn reduce(reduction: Reduction, array: &Array<u128>, dtype: DType, axes: &[usize]) -> Array<u128> {
    let is_true = |&item: &u128| cast(item, dtype, Bool) == 1;
    array.fold_axes(axes, |line| match reduction {
        Reduction::Sum => running_sums(line, dtype).pop().unwrap_or(0),
        Reduction::Mean => {
            from_f64(line.iter().map(|&item| to_f64(item, dtype)).sum::<f64>() / line.len() as f64, dtype)
        }
        Reduction::Min => extreme(line, dtype, false),
        Reduction::Max => extreme(line, dtype, true),
        Reduction::Any => line.iter().any(is_true).into(),
        Reduction::All => line.iter().all(is_true).into(),
    })
}

/// Each element plus those before it along an axis. Cast the elements as for a sum first.
pub fn cumsum(array: &Array<u128>, dtype: DType, axis: usize) -> Array<u128> {
    array.map_lines(axis, array.shape[axis], |line| running_sums(line, dtype))
}

/// The least and greatest finite values, or 0 and 1 if there are none.
pub fn finite_range(values: &[f64]) -> [f64; 2] {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    [finite().reduce(f64::min).unwrap_or(0.0), finite().reduce(f64::max).unwrap_or(1.0)]
}

/// The `bins + 1` edges that NumPy gives a range, rounded to float32 for float data.
pub fn bin_edges(bins: usize, [low, high]: [f64; 2], dtype: DType) -> Vec<f64> {
    let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
    let edges = (0..bins).map(|i| i as f64 * ((high - low) / bins as f64) + low).chain([high]);
    edges.map(|edge| if is_float(dtype) { f64::from(edge as f32) } else { edge }).collect()
}

/// The counts of equal bins. Each holds its lower edge, and the last its upper edge too.
pub fn histogram(items: &[u128], dtype: DType, bins: usize, range: Option<[f64; 2]>) -> Vec<u32> {
    let values: Vec<f64> = items.iter().map(|&item| to_f64(item, dtype)).collect();
    let edges = bin_edges(bins, range.unwrap_or_else(|| finite_range(&values)), dtype);
    let mut counts = vec![0; bins];
    for value in values.into_iter().filter(|value| (edges[0]..=edges[bins]).contains(value)) {
        counts[edges[..bins].partition_point(|&edge| edge <= value) - 1] += 1;
    }
    counts
}
