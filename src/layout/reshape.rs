//! Views that regroup the same bytes: a new shape, two axes swapped, or a new element width.

use super::{Layout, Space, element_count, resolve_axis};
use crate::error::{Result, ensure};

impl Layout {
    /// The same positions in the same row-major order. One extent may be -1.
    pub fn reshape(&self, wanted: &[i64]) -> Result<Layout> {
        let size = self.size();
        let mut shape = wanted.to_vec();
        if let Some(unknown) = shape.iter().position(|&extent| extent == -1) {
            shape[unknown] = 1;
            let known = element_count(&shape)?;
            ensure!(
                known > 0,
                InvalidDimensions,
                "the -1 in shape {wanted:?} could be any extent; give it as a number"
            );
            shape[unknown] = size / known;
        }
        ensure!(
            element_count(&shape)? == size,
            InvalidDimensions,
            "cannot reshape {:?} to {wanted:?}: the new shape must hold its {size} elements",
            self.shape
        );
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
                "this {:?} has no view of shape {wanted:?}, since it or an operand of it is permuted, sliced or broadcast; call copy() first",
                self.shape
            );
            result.strides[axis] = stride;
            left /= shape[axis];
            stride *= shape[axis];
        }
        Ok(result)
    }

    /// As NumPy has it: dense and row-major, or empty.
    pub fn is_contiguous(&self) -> bool {
        self.size() == 0 || self.is_dense()
    }

    /// Joins the axes from one to another, both included. Rank 0 counts as one unit axis.
    pub fn flatten(&self, from: i64, to: i64) -> Result<Layout> {
        let shape = if self.rank() == 0 { &[1] } else { &self.shape[..] };
        let (first, last) = (resolve_axis(from, shape.len())?, resolve_axis(to, shape.len())?);
        ensure!(first <= last, InvalidArgument, "cannot flatten from axis {from} to axis {to}, which comes before it");
        self.reshape(&[&shape[..first], &[shape[first..=last].iter().product()], &shape[last + 1..]].concat())
    }

    /// Swaps two axes.
    pub fn transpose(&self, a: i64, b: i64) -> Result<Layout> {
        let (mut result, a, b) = (self.clone(), resolve_axis(a, self.rank())?, resolve_axis(b, self.rank())?);
        result.shape.swap(a, b);
        result.strides.swap(a, b);
        Ok(result)
    }

    /// The same bytes as elements of another width. The last axis takes up the difference.
    pub fn with_width(&self, from: i64, to: i64) -> Result<Layout> {
        let mut result = self.clone();
        if from == to {
            return Ok(result);
        }
        let mut whole = true;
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
        let shape = &self.shape;
        let row_bytes = shape.last().map(|extent| extent * from);
        ensure!(
            row_bytes.is_some_and(|bytes| bytes % to == 0),
            InvalidArgument,
            "shape {shape:?} of {from}-byte elements needs a last axis that holds whole {to}-byte ones; reshape or slice it first"
        );
        ensure!(
            whole && contiguous,
            InvalidArgument,
            "{self} has rows that are not dense, or not aligned to {to} bytes; call copy() first"
        );
        element_count(&result.shape)?;
        Ok(result)
    }
}
