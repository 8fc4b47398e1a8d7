//! Affine warps in float64, as OpenCV's with a constant border.

use super::array::Array;
use super::resize::level;
use super::values::to_f64;
use crate::dtype::DType;
use crate::source::Filter;

/// What to warp, and how.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    /// Each result's height and width.
    pub size: [usize; 2],
    /// The source's vertical axis and its horizontal one.
    pub axes: [usize; 2],
    /// Nearest, or else bilinear.
    pub filter: Filter,
    /// The bits of every pixel outside the source.
    pub fill: u128,
}

/// One result for each matrix, which takes its `(x + ½, y + ½, 1)` to a point of the source.
pub fn warp(image: &Array<u128>, dtype: DType, matrices: &[[[f32; 3]; 2]], how: &Warp) -> Array<u128> {
    let [vertical, horizontal] = how.axes;
    let mut shape = image.shape.clone();
    [shape[vertical], shape[horizontal]] = how.size;
    Array::from_fn(&[&[matrices.len()], &shape[..]].concat(), |index| {
        let (matrix, index) = (matrices[index[0]], &index[1..]);
        let (x, y) = (index[horizontal] as f64 + 0.5, index[vertical] as f64 + 0.5);
        let [u, v] = matrix.map(|row| f64::from(row[0]) * x + f64::from(row[1]) * y + f64::from(row[2]));
        let pixel = |column: f64, row: f64| {
            let is_inside = |at: f64, axis: usize| (0.0..image.shape[axis] as f64).contains(&at);
            if !is_inside(column, horizontal) || !is_inside(row, vertical) {
                return how.fill;
            }
            let mut from = index.to_vec();
            [from[horizontal], from[vertical]] = [column as usize, row as usize];
            image.at(&from)
        };
        if how.filter == Filter::Nearest || !(u + v).is_finite() {
            return pixel(u, v);
        }
        let taps = |at: f64| {
            let (first, beyond) = ((at - 0.5).floor(), (at - 0.5).rem_euclid(1.0));
            [(first, 1.0 - beyond), (first + 1.0, beyond)]
        };
        let along =
            |row| taps(u).map(|(column, weight)| weight * to_f64(pixel(column, row), dtype)).iter().sum::<f64>();
        level(taps(v).map(|(row, weight)| weight * along(row)).iter().sum(), dtype)
    })
}
