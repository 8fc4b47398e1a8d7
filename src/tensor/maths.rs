//! Lazy sources that are computed element by element.

use super::{Gpu, Lazy, Operand, Source};
use crate::dtype::DType;
use crate::error::Result;
use crate::source::{BinaryOp, UnaryOp};

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident => $op:ident;)*) => {
        $($(#[$doc])*
        pub fn $name(&self) -> Result<Source> {
            self.unary(UnaryOp::$op)
        })*
    };
}

macro_rules! binary {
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

    /// Any of the functions of one element below.
    pub fn unary(&self, op: UnaryOp) -> Result<Source> {
        Ok(self.derive(self.live()?.unary(op)?))
    }

    unary! {
        /// The negative. Integers wrap.
        neg => Neg;
        /// The magnitude. The least signed integer wraps to itself.
        abs => Abs;
        /// Rounded down to a whole number.
        floor => Floor;
        /// Rounded up to a whole number.
        ceil => Ceil;
        /// Rounded to the nearest whole number, with ties to even.
        round => Round;
        /// The square root of a float.
        sqrt => Sqrt;
        /// e to the power of a float.
        exp => Exp;
        /// The natural logarithm of a float.
        log => Log;
        /// The hyperbolic tangent of a float.
        tanh => Tanh;
        /// `1 / (1 + exp(-x))` of a float.
        sigmoid => Sigmoid;
        /// Logical on bool, and bitwise on integers.
        not => Not;
    }

    /// Any of the functions of two elements below, broadcasting as NumPy does.
    pub fn binary(&self, op: BinaryOp, other: impl Operand) -> Result<Source> {
        let other = other.into_source(&self.gpu, self.dtype())?;
        let mut result: Source<Lazy> = self.derive(self.live()?.binary(op, self.gpu.admit(&other)?)?);
        result.hold_too(&other);
        Ok(result)
    }

    binary! {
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
        /// A float to a power.
        pow => Pow;
        /// `==` as bool. NaN equals nothing.
        eq => Eq;
        /// `!=` as bool. NaN differs from everything.
        ne => Ne;
        /// `<` as bool, which is false if either is NaN.
        lt => Lt;
        /// `<=` as bool, which is false if either is NaN.
        le => Le;
        /// `>` as bool, which is false if either is NaN.
        gt => Gt;
        /// `>=` as bool, which is false if either is NaN.
        ge => Ge;
        /// Logical on bool, and bitwise on integers.
        and => And;
        /// Logical on bool, and bitwise on integers.
        or => Or;
        /// Logical on bool, and bitwise on integers.
        xor => Xor;
        /// `<<` of an integer. A count that is negative, or the width or more, gives 0.
        shift_left => ShiftLeft;
        /// `>>` of an integer, which keeps its sign. A count that is negative, or the width or more, gives 0 or -1.
        shift_right => ShiftRight;
    }

    /// At least `low`, and then at most `high`.
    pub fn clamp(&self, low: impl Operand, high: impl Operand) -> Result<Source> {
        self.maximum(low)?.minimum(high)
    }
}

impl Gpu {
    /// NumPy's `where`: `a` where a bool condition is true, and else `b`. If neither is a source, they are float32.
    pub fn select<Kind>(&self, condition: &Source<Kind>, a: impl Operand, b: impl Operand) -> Result<Source> {
        let dtype = a.own_dtype().or(b.own_dtype()).unwrap_or(DType::Float32);
        let (a, b) = (a.into_source(self, dtype)?, b.into_source(self, dtype)?);
        let mut result: Source<Lazy> =
            condition.derive(self.admit(condition)?.choose(self.admit(&a)?, self.admit(&b)?)?);
        result.hold_too(&a);
        result.hold_too(&b);
        Ok(result)
    }
}
