//! What every source can do: views, arithmetic, and being consumed.

use super::{Gpu, Lazy, Source, Tensor};
use crate::context::TextureOptions;
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::layout::{Layout, Slice};
use crate::ops::extrema::ArgExtremum;
use crate::ops::pad::PadMode;
use crate::ops::take::Take;
use crate::scalar::Scalar;
use crate::source::{BinaryOp, Extremum};
use std::sync::Arc;

/// The right-hand side of arithmetic: another source, or a number that takes the left's dtype.
pub trait Operand {
    /// This as a source that goes with `dtype`.
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source>;
}

impl<Kind> Operand for &Source<Kind> {
    fn into_source(self, _: &Gpu, _: DType) -> Result<Source> {
        Ok(self.lazy())
    }
}

impl<Number: Into<Scalar>> Operand for Number {
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source> {
        gpu.constant(self, &[], dtype)
    }
}

macro_rules! arithmetic {
    ($($(#[$doc:meta])* $name:ident => $op:ident;)*) => {
        $($(#[$doc])*
        pub fn $name(&self, other: impl Operand) -> Result<Source> {
            self.binary(BinaryOp::$op, other)
        })*
    };
}

impl<Kind> Source<Kind> {
    /// The extent of each axis, outermost first.
    pub fn shape(&self) -> &[i64] {
        &self.expr.shape
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.expr.dtype()
    }

    /// The number of elements.
    pub fn size(&self) -> i64 {
        self.expr.size()
    }

    /// The same source without its kind, for a list that mixes tensors and iterators.
    pub fn lazy(&self) -> Source {
        self.derive(self.expr.clone())
    }

    pub(super) fn hold_too<Other>(&mut self, other: &Source<Other>) {
        for hold in &other.holds {
            if !self.holds.iter().any(|held| Arc::ptr_eq(held, hold)) {
                self.holds.push(hold.clone());
            }
        }
    }

    fn rearrange(&self, view: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        Ok(self.derive(self.live()?.rearrange(&view)?))
    }

    /// Axis `k` of the result is axis `axes[k]`. No axes reverses them all.
    pub fn permute(&self, axes: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.permute(axes))
    }

    /// NumPy's basic indexing.
    pub fn slice(&self, slices: &[Slice]) -> Result<Self> {
        self.rearrange(|layout| layout.slice(slices))
    }

    /// Reverses an axis.
    pub fn flip(&self, axis: i64) -> Result<Self> {
        self.rearrange(|layout| layout.flip(Some(&[axis])))
    }

    /// The same elements in another shape, with one extent -1 if you like. It never copies.
    pub fn reshape(&self, shape: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.reshape(shape))
    }

    /// Repeats unit and missing axes.
    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.broadcast_to(shape))
    }

    /// Drops one unit axis, or all of them.
    pub fn squeeze(&self, axis: Option<i64>) -> Result<Self> {
        self.rearrange(|layout| layout.squeeze(axis.as_ref().map(std::slice::from_ref)))
    }

    /// Inserts a unit axis.
    pub fn unsqueeze(&self, axis: i64) -> Result<Self> {
        self.rearrange(|layout| layout.unsqueeze(axis))
    }

    /// Moves the start of a 1-D source, forwards or back towards where it began.
    pub fn advance(&self, steps: i64) -> Result<Self> {
        Ok(self.derive(self.live()?.advance(steps)?))
    }

    /// How far it has advanced.
    pub fn position(&self) -> i64 {
        self.expr.position
    }

    /// Whether both are the same iterator at the same position. No data is compared.
    pub fn equals<Other>(&self, other: &Source<Other>) -> bool {
        Arc::ptr_eq(&self.gpu.context.0, &other.gpu.context.0) && self.expr == other.expr
    }

    /// Converts exactly: floats round to nearest even, floats saturate to integers, integers wrap.
    pub fn cast(&self, dtype: DType) -> Result<Source> {
        Ok(self.derive(self.live()?.cast(dtype)?))
    }

    /// Any of the arithmetic below, broadcasting as NumPy does.
    pub fn binary(&self, op: BinaryOp, other: impl Operand) -> Result<Source> {
        let other = other.into_source(&self.gpu, self.dtype())?;
        let mut result: Source<Lazy> = self.derive(self.live()?.binary(op, self.gpu.admit(&other)?)?);
        result.hold_too(&other);
        Ok(result)
    }

    arithmetic! {
        /// The sum. Integers wrap.
        add => Add;
        /// The difference. Integers wrap.
        sub => Sub;
        /// The product. Integers wrap.
        mul => Mul;
        /// The quotient. Integers truncate, and give 0 for a divisor of 0.
        div => Div;
        /// The lesser, or NaN if either is.
        minimum => Minimum;
        /// The greater, or NaN if either is.
        maximum => Maximum;
    }

    /// At least `low`, and then at most `high`.
    pub fn clamp(&self, low: impl Operand, high: impl Operand) -> Result<Source> {
        self.maximum(low)?.minimum(high)
    }

    /// Each element's row-major index as int32, and the element.
    pub fn arg_index(&self) -> Result<(Source, Self)> {
        Ok((self.derive(self.live()?.index()?), self.clone()))
    }

    /// A snapshot that is read through a texture of its own.
    pub fn bind_texture(&self) -> Result<Source> {
        Ok(self.gpu.own(self.gpu.context.bind_texture(self.live()?)?))
    }

    /// A new dense tensor.
    pub fn copy(&self) -> Result<Tensor> {
        self.gpu.produce(None, |context, target| context.copy(self.live()?, target))
    }

    /// A border of `[before, after]` elements around each axis.
    pub fn pad(&self, widths: &[[i64; 2]], mode: PadMode, out: Option<&Tensor>) -> Result<Tensor> {
        self.gpu.produce(out, |context, out| context.pad(self.live()?, widths, mode, out))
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

    /// A new texture of `[height, width]`, with a depth before or channels after. It is yours.
    pub fn to_texture(&self, options: TextureOptions) -> Result<wgpu::Texture> {
        self.gpu.context.to_texture(self.live()?, options)
    }

    /// Fills the first mip level of your texture.
    pub fn write_texture(&self, texture: &wgpu::Texture) -> Result<()> {
        self.gpu.context.write_texture(self.live()?, texture)
    }

    /// The elements in row-major order, as of this call.
    pub fn read<T: Element>(&self) -> impl Future<Output = Result<Vec<T>>> + use<Kind, T> {
        let check = || {
            ensure!(T::DTYPE == self.dtype(), DtypeMismatch, "cannot read {} as {}", self.dtype(), T::DTYPE);
            Ok(())
        };
        self.read_as(check())
    }

    /// The elements' little-endian bytes in row-major order, as of this call.
    pub fn read_bytes(&self) -> impl Future<Output = Result<Vec<u8>>> + use<Kind> {
        self.read_as(Ok(()))
    }

    fn read_as<T: bytemuck::Pod>(&self, allowed: Result<()>) -> impl Future<Output = Result<Vec<T>>> + use<Kind, T> {
        let started = allowed.and_then(|()| self.gpu.context.read(self.live()?));
        async move { started?.await?.to_vec() }
    }
}
