//! Views that regroup the same bytes: a new shape, or a new element width.

use super::{Layout, Space, element_count};
use crate::error::{Result, ensure};

impl Layout {
    /// The same positions in the same row-major order. One extent may be -1.
    pub fn reshape(&self, wanted: &[i64]) -> Result<Layout> {
        let size = self.size();
        let mut shape = wanted.to_vec();
        if let Some(unknown) = shape.iter().position(|&extent| extent == -1) {
            shape[unknown] = 1;
            let known = element_count(&shape)?;
            ensure!(known > 0, InvalidDimensions, "the -1 in shape {wanted:?} is ambiguous");
            shape[unknown] = size / known;
        }
        ensure!(element_count(&shape)? == size, InvalidDimensions, "cannot reshape {:?} to {wanted:?}", self.shape);
        let mut result = Layout { offset: self.offset, ..Layout::dense(&shape) };
        if size == 0 {
            return Ok(result);
        }
        // Each new axis must divide what is left of one evenly spaced run of the old ones.
        let mut space = Space::new(&[self]);
        space.coalesce();
        let mut runs = space.axes.iter();
        let (mut left, mut stride) = (1, 1);
        for axis in (0..shape.len()).rev() {
            if left == 1
                && let Some(run) = runs.next()
            {
                (left, stride) = (run.extent, run.strides[0]);
            }
            ensure!(
                left % shape[axis] == 0,
                InvalidArgument,
                "{self} has no view of shape {wanted:?}; call copy() first"
            );
            result.strides[axis] = stride;
            left /= shape[axis];
            stride *= shape[axis];
        }
        Ok(result)
    }

    /// The same bytes as elements of another width. The last axis takes up the difference.
    pub fn with_width(&self, from: i64, to: i64) -> Result<Layout> {
        let mut result = self.clone();
        if from == to {
            return Ok(result);
        }
        let mut whole = self.rank() > 0;
        let mut rescale = |count: &mut i64, matters: bool| {
            whole &= !matters || *count * from % to == 0;
            *count = *count * from / to;
        };
        rescale(&mut result.offset, true);
        let mut contiguous = true;
        for (axis, &extent) in self.shape.iter().enumerate() {
            if axis + 1 < self.rank() {
                rescale(&mut result.strides[axis], extent > 1);
            } else {
                rescale(&mut result.shape[axis], true);
                contiguous = extent <= 1 || self.strides[axis] == 1;
                result.strides[axis] = 1;
            }
        }
        ensure!(
            whole && contiguous,
            InvalidArgument,
            "{self} of {from}-byte elements is no whole run of {to}-byte ones; call copy() first"
        );
        element_count(&result.shape)?;
        Ok(result)
    }
}
