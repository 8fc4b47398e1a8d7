//! Views that cut a layout into parts, which together hold each of its indices once.

use super::{Layout, resolve_axis};
use crate::error::{Result, ensure};
use std::ops::Range;

/// Each part is a handle on the host, and an empty or repeated axis can be far longer than any list.
const MOST_PARTS: i64 = 1 << 20;

/// How to cut an axis.
#[derive(Clone, Copy)]
pub(crate) enum Cut<'a> {
    /// This many parts of one size.
    Equal(i64),
    Sizes(&'a [i64]),
    /// One part for each index, without the axis.
    Each,
}

/// Gives one part of a layout.
pub(crate) type Part<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;

impl Cut<'_> {
    /// Calls `visit` for each part of a shape, in order.
    pub fn for_each(self, shape: &[i64], axis: i64, visit: &mut dyn FnMut(Part) -> Result<()>) -> Result<()> {
        let at = resolve_axis(axis, shape.len())?;
        let extent = shape[at];
        let count = match self {
            Cut::Equal(count) => {
                ensure!(count > 0, InvalidArgument, "split needs 1 part or more, not {count}");
                ensure!(
                    extent % count == 0,
                    InvalidDimensions,
                    "axis {axis} of shape {shape:?} does not split into {count} equal parts; list their sizes instead"
                );
                count
            }
            Cut::Sizes(sizes) => {
                let is_each_in_range = sizes.iter().all(|size| (0..=extent).contains(size));
                ensure!(
                    is_each_in_range && sizes.iter().sum::<i64>() == extent,
                    InvalidDimensions,
                    "the sizes {sizes:?} must be 0 or more, and add up to {extent} for axis {axis} of shape {shape:?}"
                );
                sizes.len() as i64
            }
            Cut::Each => extent,
        };
        ensure!(count <= MOST_PARTS, LimitExceeded, "{count} parts are past the limit of {MOST_PARTS}; use slice()");
        let mut start = 0;
        for index in 0..count {
            let size = if let Cut::Sizes(sizes) = self { sizes[index as usize] } else { extent / count };
            visit(&|layout| {
                let part = layout.narrow(at, start, size, 1);
                if matches!(self, Cut::Each) { part.squeeze(Some(&[axis])) } else { Ok(part) }
            })?;
            start += size;
        }
        Ok(())
    }
}

impl Layout {
    /// Views that hold a range of row-major indices, in order: at most two for each axis.
    pub fn cover(&self, mut range: Range<i64>) -> Vec<Layout> {
        if self.is_dense() {
            return vec![Layout { offset: self.offset + range.start, ..Layout::dense(&[range.end - range.start]) }];
        }
        let (steps, mut views) = (Layout::dense(&self.shape).strides, Vec::new());
        while range.start < range.end {
            let (mut view, left) = (self.clone(), range.end - range.start);
            for (axis, &step) in steps.iter().enumerate() {
                let index = range.start / step % self.shape[axis];
                let starts_here = range.start % step == 0 && step <= left;
                let count = if starts_here { (left / step).min(self.shape[axis] - index) } else { 1 };
                view = view.narrow(axis, index, count, 1);
                if starts_here {
                    break;
                }
            }
            range.start += view.size();
            views.push(view);
        }
        views
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cover_holds_the_positions_of_its_range_in_order() {
        let dense = Layout::dense(&[3, 1, 4, 2]);
        for layout in [dense.permute(&[]).unwrap(), dense.flip(Some(&[2])).unwrap(), dense] {
            let positions: Vec<i64> = layout.positions().collect();
            for (start, end) in (0..=24).flat_map(|end| (0..=end).map(move |start| (start, end))) {
                let views = layout.cover(start as i64..end as i64);
                assert_eq!(views.iter().flat_map(Layout::positions).collect::<Vec<_>>(), positions[start..end]);
                assert!(views.len() < 2 * layout.rank());
            }
        }
    }
}
