//! Where a resized image lies in a model's input, by the rules of the Python libraries that train them.

use super::resize::check_sides;
use crate::error::{Result, ensure};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fit {
    Stretch,
    /// As Ultralytics does.
    Letterbox,
    /// As transformers does. Without a shortest side, the image just covers the result.
    Crop {
        shortest_side: Option<i64>,
    },
}

/// Each member is for the rows, and then for the columns.
pub(crate) struct Placement {
    /// The part of the image that is resized.
    pub spans: [[f32; 2]; 2],
    pub resized: [i64; 2],
    /// Where that starts, in the result's pixels.
    pub corner: [i64; 2],
}

impl Placement {
    pub fn new(spans: [[f32; 2]; 2], size: [i64; 2], fit: Fit) -> Result<Placement> {
        check_sides(size)?;
        let sides = spans.map(|[start, end]| f64::from(end - start));
        // One side is given, and the other keeps the aspect and is truncated.
        let scaled_to = |axis: usize, side: i64| {
            [0, 1].map(|k| if k == axis { side } else { (side as f64 * sides[k] / sides[axis]) as i64 })
        };
        let resized = match fit {
            Fit::Stretch => size,
            Fit::Letterbox => {
                let ratio = (size[0] as f64 / sides[0]).min(size[1] as f64 / sides[1]);
                sides.map(|side| ((side * ratio).round_ties_even() as i64).max(1))
            }
            Fit::Crop { shortest_side: Some(side) } => {
                ensure!(side > 0, InvalidArgument, "shortestSide must be at least 1, not {side}");
                scaled_to(usize::from(sides[1] <= sides[0]), side)
            }
            Fit::Crop { .. } => {
                let axis = usize::from(sides[1] * size[0] as f64 <= sides[0] * size[1] as f64);
                let covering = scaled_to(axis, size[axis]);
                [0, 1].map(|k| covering[k].max(size[k]))
            }
        };
        check_sides(resized)?;
        let corner = |k: usize| match fit {
            Fit::Crop { .. } => -(resized[k] - size[k]).div_euclid(2),
            _ => (size[k] - resized[k]) / 2,
        };
        Ok(Placement { spans, resized, corner: [0, 1].map(corner) })
    }
}
