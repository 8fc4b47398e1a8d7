//! A tensor's elements at indices that the GPU works out.

use crate::error::Result;
use crate::source::BinaryOp::{Add, Mul};
use crate::source::{Expr, View};

/// The elements of `base`, each moved on by a distance.
pub(super) struct Indexed {
    pub base: View,
    distance: Option<Expr>,
    /// The greatest distance of indices that are in range.
    pub reach: i64,
    /// Every distance is a multiple of this.
    pub grain: i64,
}

impl Indexed {
    pub fn new(base: View) -> Indexed {
        Indexed { base, distance: None, reach: 0, grain: 0 }
    }

    /// Moves each element by its uint32 index along an axis of the tensor.
    pub fn move_along(&mut self, index: &Expr, extent: i64, stride: i64) -> Result<()> {
        // A distance only goes forwards, so `base` starts from the lowest position along each axis.
        let (lowest, mut steps) = (((extent - 1) * stride).min(0), index.with_scalar(Mul, stride as u32)?);
        if lowest < 0 {
            steps = steps.with_scalar(Add, -lowest as u32)?;
        }
        self.base.layout.offset += lowest;
        self.reach += (extent - 1) * stride.abs();
        self.grain = common_divisor(self.grain, stride.abs());
        self.distance = Some(match &self.distance {
            Some(earlier) => earlier.binary(Add, &steps)?,
            None => steps,
        });
        Ok(())
    }

    /// uint32, with the rank of `base`, and an extent of 1 along each axis that no index varies along.
    pub fn distance(&self) -> &Expr {
        self.distance.as_ref().expect("an axis is indexed")
    }
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
