//! What may stand where a source is an operand.

use super::{Gpu, Source};
use crate::context::encode;
use crate::dtype::DType;
use crate::error::Result;
use crate::scalar::Scalar;

/// A source; or a number, or an array or a slice of numbers, which takes the other operand's dtype.
pub trait Operand {
    /// This as a source that goes with `dtype`.
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source>;

    /// Its dtype, if it does not take another's.
    fn own_dtype(&self) -> Option<DType> {
        None
    }
}

impl<Kind> Operand for &Source<Kind> {
    fn into_source(self, _: &Gpu, _: DType) -> Result<Source> {
        Ok(self.lazy())
    }

    fn own_dtype(&self) -> Option<DType> {
        Some(self.dtype())
    }
}

/// As an iterator over references gives it.
impl<Kind> Operand for &&Source<Kind> {
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source> {
        (*self).into_source(gpu, dtype)
    }

    fn own_dtype(&self) -> Option<DType> {
        Some(self.dtype())
    }
}

impl<Number: Into<Scalar>> Operand for Number {
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source> {
        gpu.constant(self, &[], dtype)
    }
}

impl<Number: Into<Scalar> + Copy> Operand for &[Number] {
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source> {
        let bytes = encode(&mut self.iter().map(|&number| number.into()), dtype)?;
        Ok(gpu.own(gpu.context.literal(&&bytes[..], dtype, &[self.len() as i64])?))
    }
}

impl<Number: Into<Scalar> + Copy, const N: usize> Operand for [Number; N] {
    fn into_source(self, gpu: &Gpu, dtype: DType) -> Result<Source> {
        self.as_slice().into_source(gpu, dtype)
    }
}
