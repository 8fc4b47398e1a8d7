//! The choices that JavaScript makes by name: elementwise maths with the dtypes that each takes, reductions and filters.

use crate::dtype::{DType, Kind};
use crate::error::{Error, Result, ensure, error};

/// The dtypes that an operation takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    /// Integers, and floats up to 32 bits.
    Numbers,
    /// Those and float64, whose sign is one bit.
    Signed,
    Floats,
    Integers,
    /// Integers and bool.
    Bits,
    /// Anything but complex. The result is bool.
    Ordered,
}

impl Domain {
    pub(crate) fn check(self, name: &str, dtype: DType) -> Result<()> {
        let (is_integer, is_float) = (dtype.is_integer(), dtype.is_computable_float());
        let (fits, remedy) = match self {
            Domain::Numbers => (is_integer || is_float, "an integer or to float32"),
            Domain::Signed => (is_integer || dtype.kind() == Kind::Float, "an integer or to a float"),
            Domain::Floats => (is_float, "float32"),
            Domain::Integers => (is_integer, "an integer"),
            Domain::Bits => (is_integer || dtype == DType::Bool, "an integer or to bool"),
            Domain::Ordered => return check_real(name, dtype),
        };
        ensure!(fits, Unsupported, "{name}() does not take {dtype}; cast to {remedy} first");
        Ok(())
    }
}

pub(crate) fn check_real(name: &str, dtype: DType) -> Result<()> {
    ensure!(dtype.kind() != Kind::Complex, Unsupported, "{name} cannot take {dtype}; use view() to reach its parts");
    Ok(())
}

/// Declares a public enum whose variants JavaScript knows by name.
macro_rules! named_choices {
    ($(#[$doc:meta])* $choices:ident: $($variant:ident $name:literal $($domain:ident)?,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum $choices {
            $($variant,)*
        }

        impl $choices {
            /// Each of them, in the order of declaration.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];
            #[allow(dead_code, reason = "only maths has domains")]
            pub(super) const DOMAINS: &[Domain] = &[$($(Domain::$domain,)?)*];

            /// As JavaScript spells it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }

        impl std::str::FromStr for $choices {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                let found = Self::ALL.into_iter().find(|choice| choice.name() == name);
                found.ok_or_else(|| error!(InvalidArgument, "'{name}' is not one of{}", concat!($(" ", $name),*)))
            }
        }
    };
}

named_choices! {
    /// A function of each element.
    UnaryOp:
    Neg "neg" Signed,
    Abs "abs" Signed,
    Floor "floor" Numbers,
    Ceil "ceil" Numbers,
    Round "round" Numbers,
    Sqrt "sqrt" Floats,
    Exp "exp" Floats,
    Log "log" Floats,
    Tanh "tanh" Floats,
    Sigmoid "sigmoid" Floats,
    Not "not" Bits,
}

named_choices! {
    /// A function of the elements of two sources of one dtype.
    BinaryOp:
    Add "add" Numbers,
    Sub "sub" Numbers,
    Mul "mul" Numbers,
    Div "div" Numbers,
    Minimum "minimum" Numbers,
    Maximum "maximum" Numbers,
    Pow "pow" Floats,
    Eq "eq" Ordered,
    Ne "ne" Ordered,
    Lt "lt" Ordered,
    Le "le" Ordered,
    Gt "gt" Ordered,
    Ge "ge" Ordered,
    And "and" Bits,
    Or "or" Bits,
    Xor "xor" Bits,
    ShiftLeft "shiftLeft" Integers,
    ShiftRight "shiftRight" Integers,
}

named_choices! {
    /// What to make of the elements along some axes.
    Reduction:
    Sum "sum",
    Mean "mean",
    Min "min",
    Max "max",
    Any "any",
    All "all",
}

named_choices! {
    /// How a pixel is made from those around it.
    Filter:
    Nearest "nearest",
    Bilinear "bilinear",
    Bicubic "bicubic",
    Lanczos "lanczos",
}
