//! Shapes, strides and offsets, and the views that rearrange them without moving data.

mod footprint;
#[cfg(test)]
pub(crate) mod laws;
mod parts;
mod reshape;
mod slice;
mod space;

pub(crate) use footprint::Footprint;
pub(crate) use parts::Cut;
pub use slice::Slice;
pub(crate) use space::{Axis, Space};

use crate::error::{Result, ensure};

/// The most axes that a tensor or source may have.
pub const MAX_RANK: usize = 32;
/// The most elements that a tensor or source may have.
pub const MAX_ELEMENTS: i64 = u32::MAX as i64;
/// Far past any buffer, and low enough that no view's arithmetic overflows or loses bits in JavaScript.
const MAX_POSITION: i64 = 1 << 44;

/// Maps an index to the position `offset + Σ index[k] · strides[k]`, counted in elements.
///
/// 1. `shape` passes [`element_count`].
/// 2. There is one stride for each axis.
/// 3. Every stride and position is within `MAX_POSITION` of zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Layout {
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
    pub offset: i64,
}

/// The product of the extents, if they form a shape within the limits.
pub(crate) fn element_count(shape: &[i64]) -> Result<i64> {
    let rank = shape.len();
    ensure!(
        rank <= MAX_RANK,
        LimitExceeded,
        "rank {rank} is past the limit of {MAX_RANK} axes; join some with reshape()"
    );
    let mut count = 1i64;
    for &extent in shape {
        ensure!(
            extent >= 0,
            InvalidArgument,
            "shape {shape:?} has a negative extent; only reshape() takes a -1, and only one"
        );
        count = count.saturating_mul(extent.max(1));
    }
    ensure!(
        count <= MAX_ELEMENTS,
        LimitExceeded,
        "shape {shape:?} is past the limit of {MAX_ELEMENTS} elements; work in parts"
    );
    Ok(if shape.contains(&0) { 0 } else { count })
}

/// Counts a negative axis from the end.
pub(crate) fn resolve_axis(axis: i64, rank: usize) -> Result<usize> {
    let rank = rank as i64;
    ensure!((-rank..rank).contains(&axis), InvalidArgument, "axis {axis} is out of range for rank {rank}");
    Ok(if axis < 0 { axis + rank } else { axis } as usize)
}

/// As [`resolve_axis`], for axes that must all differ.
pub(crate) fn resolve_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let mut resolved = Vec::with_capacity(axes.len());
    for &axis in axes {
        let axis = resolve_axis(axis, rank)?;
        ensure!(!resolved.contains(&axis), InvalidArgument, "the axes {axes:?} name axis {axis} twice");
        resolved.push(axis);
    }
    Ok(resolved)
}

/// The shape that NumPy broadcasts two shapes to.
pub(crate) fn broadcast_shapes(a: &[i64], b: &[i64]) -> Result<Vec<i64>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (extent, &other) in shape[long.len() - short.len()..].iter_mut().zip(short) {
        if *extent == 1 {
            *extent = other;
        }
        ensure!(
            other == 1 || other == *extent,
            InvalidDimensions,
            "shapes {a:?} and {b:?} do not broadcast together: from the last axis back, the extents must be equal or 1"
        );
    }
    Ok(shape)
}

impl Layout {
    /// Row-major strides where none are given.
    pub fn new(shape: &[i64], strides: Option<&[i64]>, offset: i64) -> Result<Layout> {
        element_count(shape)?;
        let mut layout = Layout::dense(shape);
        if let Some(strides) = strides {
            ensure!(
                strides.len() == shape.len(),
                InvalidDimensions,
                "strides {strides:?} do not match shape {shape:?}; give one for each axis"
            );
            layout.strides = strides.to_vec();
        }
        layout.offset = offset;
        let mut reach = offset.saturating_abs();
        for (&extent, &stride) in shape.iter().zip(&layout.strides) {
            reach = reach.saturating_add(stride.saturating_abs().saturating_mul((extent - 1).max(1)));
        }
        ensure!(reach <= MAX_POSITION, OutOfBounds, "{layout} reaches outside any buffer");
        Ok(layout)
    }

    /// The row-major layout of a shape that is already checked.
    pub fn dense(shape: &[i64]) -> Layout {
        let mut layout = Layout::flat(shape);
        let mut stride = 1;
        for axis in (0..shape.len()).rev() {
            layout.strides[axis] = stride;
            stride *= shape[axis].max(1);
        }
        layout
    }

    /// Every index maps to position 0.
    pub fn flat(shape: &[i64]) -> Layout {
        Layout { shape: shape.to_vec(), strides: vec![0; shape.len()], offset: 0 }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn push_axis(&mut self, extent: i64, stride: i64) {
        self.shape.push(extent);
        self.strides.push(stride);
    }

    /// As `unsqueeze`, also past the limit of the rank, which a plan's own axes may pass.
    pub fn with_unit_axis(&self, axis: usize) -> Layout {
        let mut result = self.clone();
        result.shape.insert(axis, 1);
        result.strides.insert(axis, 0);
        result
    }

    /// No axes yet, and the same offset.
    fn origin(&self) -> Layout {
        Layout { offset: self.offset, ..Layout::flat(&[]) }
    }

    /// The lowest position, and one past the highest, of a layout that is not empty.
    pub fn span(&self) -> (i64, i64) {
        let (mut low, mut high) = (self.offset, self.offset + 1);
        for (extent, stride) in self.shape.iter().zip(&self.strides) {
            *(if *stride < 0 { &mut low } else { &mut high }) += (extent - 1) * stride;
        }
        (low, high)
    }

    /// Every position, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = i64> {
        (0..self.size()).map(|mut index| {
            let mut position = self.offset;
            for (extent, stride) in self.shape.iter().zip(&self.strides).rev() {
                position += index % extent * stride;
                index /= extent;
            }
            position
        })
    }

    pub fn check_within(&self, length: i64) -> Result<()> {
        let (low, high) = if self.size() == 0 { (self.offset, 0) } else { self.span() };
        ensure!(
            low >= 0 && high <= length,
            OutOfBounds,
            "{self} reaches from element {low} to {}, outside the {length} there are",
            high - 1
        );
        Ok(())
    }

    /// Whether row-major order visits consecutive positions.
    pub fn is_dense(&self) -> bool {
        let mut expected = 1;
        self.shape.iter().zip(&self.strides).rev().all(|(&extent, &stride)| {
            let fits = extent == 1 || stride == expected;
            expected *= extent;
            fits
        })
    }

    /// Axis `k` of the result is axis `axes[k]`. No axes at all reverses them, as in NumPy.
    pub fn permute(&self, axes: &[i64]) -> Result<Layout> {
        let rank = self.rank();
        let mut result = self.origin();
        let mut seen = 0u64;
        for k in 0..rank {
            let axis = axes.get(k).map_or(Ok(rank - 1 - k), |&axis| resolve_axis(axis, rank));
            if let Ok(axis) = axis {
                seen |= 1 << axis;
                result.push_axis(self.shape[axis], self.strides[axis]);
            }
        }
        let complete = seen == (1 << rank) - 1 && (axes.is_empty() || axes.len() == rank);
        ensure!(
            complete,
            InvalidArgument,
            "{axes:?} is not a permutation of the axes of shape {:?}; name each axis once",
            self.shape
        );
        Ok(result)
    }

    /// `count` indices of an axis, from `start` in steps of `step`. The caller keeps them in range.
    pub fn narrow(&self, axis: usize, start: i64, count: i64, step: i64) -> Layout {
        let mut result = self.clone();
        result.shape[axis] = count;
        // A unit axis may have any stride, so stretching it must not multiply that.
        if self.shape[axis] == 1 && count > 1 {
            result.strides[axis] = 0;
        }
        if count > 0 {
            result.offset += start * result.strides[axis];
        }
        if count > 1 {
            result.strides[axis] *= step;
        }
        result
    }

    /// Reverses the given axes, or all of them.
    pub fn flip(&self, axes: Option<&[i64]>) -> Result<Layout> {
        let chosen = axes.map_or(Ok((0..self.rank()).collect()), |axes| resolve_axes(axes, self.rank()))?;
        let flip = |layout: Layout, axis: usize| layout.narrow(axis, self.shape[axis] - 1, self.shape[axis], -1);
        Ok(chosen.into_iter().fold(self.clone(), flip))
    }

    /// Repeats unit and missing axes with stride 0.
    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Layout> {
        element_count(shape)?;
        let mut result = Layout { offset: self.offset, ..Layout::flat(shape) };
        let mut fits = self.rank() <= shape.len();
        for (from, to) in (0..self.rank()).rev().zip((0..shape.len()).rev()) {
            if self.shape[from] == shape[to] {
                result.strides[to] = self.strides[from];
            } else {
                fits &= self.shape[from] == 1;
            }
        }
        ensure!(
            fits,
            InvalidDimensions,
            "shape {:?} does not broadcast to {shape:?}: from the last axis back, each extent must be equal or 1",
            self.shape
        );
        Ok(result)
    }

    /// Drops the given unit axes, or all of them.
    pub fn squeeze(&self, axes: Option<&[i64]>) -> Result<Layout> {
        let only = axes.map(|axes| resolve_axes(axes, self.rank())).transpose()?;
        let mut result = self.origin();
        for (axis, &extent) in self.shape.iter().enumerate() {
            if only.as_ref().map_or(extent != 1, |only| !only.contains(&axis)) {
                result.push_axis(extent, self.strides[axis]);
            } else {
                ensure!(
                    extent == 1,
                    InvalidDimensions,
                    "axis {axis} of shape {:?} is not 1; to drop it, slice one index",
                    self.shape
                );
            }
        }
        Ok(result)
    }

    pub fn unsqueeze(&self, axis: i64) -> Result<Layout> {
        let mut shape = self.shape.clone();
        shape.insert(resolve_axis(axis, self.rank() + 1)?, 1);
        self.reshape(&shape)
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "shape {:?} with strides {:?} at offset {}", self.shape, self.strides, self.offset)
    }
}
