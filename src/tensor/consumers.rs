//! The calls that make a tensor from a source's elements. Each fills `out` if there is one.

use super::{Source, Tensor};
use crate::context::Indices;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::indexing::Indexing;
use crate::ops::pad::PadMode;
use crate::ops::resize::{Resize, ResizeOptions};
use crate::ops::roll::Roll;
use crate::ops::warp::WarpOptions;

impl<Kind> Source<Kind> {
    pub(super) fn consume(&self, operation: impl Operation, out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.produce(operation, &[self.live()?], out))
    }

    /// A new dense tensor.
    pub fn copy(&self) -> Result<Tensor> {
        self.gpu.produce(None, |context, target| context.copy(self.live()?, target))
    }

    /// A border of `[before, after]` elements around each axis.
    pub fn pad(&self, widths: &[[i64; 2]], mode: PadMode, out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.pad(self.live()?, widths, mode, out))
    }

    /// The whole source repeated along each axis. A shorter list of repeats is for the last axes.
    pub fn tile(&self, repeats: &[i64], out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.tile(self.live()?, repeats, out))
    }

    /// The elements moved along axes, or in row-major order, and round from the end to the start.
    /// There is one shift, or one for each axis.
    pub fn roll(&self, shifts: &[i64], axes: Option<&[i64]>, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(Roll::new(&self.expr, shifts, axes)?, out)
    }

    /// The elements at integer `indices` along an axis, or in all. An index out of range fails the result's read.
    pub fn take<Other>(&self, indices: &Source<Other>, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        self.take_at(Indices::Source(self.gpu.admit(indices)?), axis.map_or(Indexing::Flat, Indexing::Axis), out)
    }

    /// As [`take`](Source::take), with indices on the host, which are checked at once.
    pub fn take_listed(&self, indices: &[i64], axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        let listed = Indices::Listed { items: indices, shape: &[indices.len() as i64] };
        self.take_at(listed, axis.map_or(Indexing::Flat, Indexing::Axis), out)
    }

    /// From each line along an axis, the elements at that line's own indices, as `np.take_along_axis`.
    pub fn take_along_axis<Other>(&self, indices: &Source<Other>, axis: i64, out: Option<&Tensor>) -> Result<Tensor> {
        self.take_at(Indices::Source(self.gpu.admit(indices)?), Indexing::AlongAxis(axis), out)
    }

    fn take_at(&self, indices: Indices, indexing: Indexing, out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.take(self.live()?, indices, indexing, out))
    }

    /// Two axes resampled to `[height, width]`, by default as Pillow does it.
    pub fn resize(&self, size: [i64; 2], options: ResizeOptions, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(Resize::new(size, options)?, out)
    }

    /// One crop of `[height, width]` for each of the float32 `[N, 2, 3]` matrices, along a new first axis.
    ///
    /// A matrix takes the crop's `(x + ½, y + ½, 1)` to a point of the source, whose pixel centres are also at halves.
    pub fn warp<Other>(
        &self,
        matrices: &Source<Other>,
        size: [i64; 2],
        options: WarpOptions,
        out: Option<&Tensor>,
    ) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.warp(self.live()?, self.gpu.admit(matrices)?, size, options, out))
    }
}
