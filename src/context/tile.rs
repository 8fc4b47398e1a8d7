//! A source repeated whole along each axis, which is one broadcast copy.

use super::{Context, Target};
use crate::error::{Result, ensure};
use crate::source::Expr;

impl Context {
    /// As in NumPy, the shorter of the shape and the repeats gains leading ones.
    pub fn tile(&self, source: &Expr, repeats: &[i64], target: Target) -> Result<Expr> {
        ensure!(repeats.iter().all(|&count| count >= 0), InvalidArgument, "the repeats {repeats:?} must be 0 or more");
        let rank = repeats.len().max(source.shape.len());
        let at = |list: &[i64], axis: usize| (axis + list.len()).checked_sub(rank).map_or(1, |axis| list[axis]);
        // Each axis is split in two. Leaving out the unit ones keeps the rank within the limit.
        let (mut shape, mut split, mut once) = (Vec::new(), Vec::new(), Vec::new());
        for axis in 0..rank {
            let (count, extent) = (at(repeats, axis), at(&source.shape, axis));
            shape.push(count.saturating_mul(extent));
            for (whole, own) in [(count, 1), (extent, extent)] {
                if whole != 1 {
                    split.push(whole);
                    once.push(own);
                }
            }
        }
        self.fill(&shape, source.dtype(), target, &|dst| match dst.size() {
            0 => Ok(()),
            _ => self.set(&dst.reshape(&split)?, &source.reshape(&once)?),
        })
    }
}
