//! Lazy sources that are computed element by element.

use super::{Lazy, Operand, Source};
use crate::dtype::DType;
use crate::error::Result;
use crate::source::BinaryOp;

macro_rules! arithmetic {
    ($($(#[$doc:meta])* $name:ident => $op:ident;)*) => {
        $($(#[$doc])*
        pub fn $name(&self, other: impl Operand) -> Result<Source> {
            self.binary(BinaryOp::$op, other)
        })*
    };
}

impl<Kind> Source<Kind> {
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
}
