//! The calls that read a source on the GPU. Each that makes one tensor fills `out` if there is one.

use super::{Source, Tensor};
use crate::error::Result;
use crate::ops::extrema::ArgExtremum;
use crate::ops::pad::PadMode;
use crate::ops::roll::Roll;
use crate::ops::take::Take;
use crate::source::Extremum;

impl<Kind> Source<Kind> {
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
        self.gpu
            .produce(out, |context, out| context.produce(Roll::new(&self.expr, shifts, axes)?, &[self.live()?], out))
    }

    /// The elements at integer `indices` along an axis, or in all. An index out of range fails the result's read.
    pub fn take<Other>(&self, indices: &Source<Other>, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        let take = Take { axis, is_checked: false };
        self.gpu.produce(out, |context, out| context.produce(take, &[self.live()?, self.gpu.admit(indices)?], out))
    }

    /// As [`take`](Source::take), with indices on the host, which are checked at once.
    pub fn take_listed(&self, indices: &[i64], axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu
            .produce(out, |context, out| context.take_listed(self.live()?, indices, &[indices.len() as i64], axis, out))
    }

    /// The int32 index of the first greatest element along an axis, or in all. NaN beats any number.
    pub fn argmax(&self, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        let operation = ArgExtremum { extremum: Extremum::Max, axis };
        self.gpu.produce(out, |context, out| context.produce(operation, &[self.live()?], out))
    }

    /// The int32 index of the first least element along an axis, or in all. NaN beats any number.
    pub fn argmin(&self, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        let operation = ArgExtremum { extremum: Extremum::Min, axis };
        self.gpu.produce(out, |context, out| context.produce(operation, &[self.live()?], out))
    }
}
