//! Numbers from the host, and their bits in a dtype.

use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use std::fmt;

/// One element's bits as little-endian words, padded with zeros.
pub(crate) type Bits = [u32; 4];

const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

/// A number that takes its dtype from where it is used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// An exact integer.
    Int(i128),
    /// A real number.
    Float(f64),
    /// The real and imaginary parts.
    Complex(f64, f64),
}

macro_rules! scalar_from {
    ($variant:ident: $($rust:ty),*) => {
        $(impl From<$rust> for Scalar {
            fn from(value: $rust) -> Scalar {
                Scalar::$variant(value.into())
            }
        })*
    };
}

scalar_from!(Int: bool, i8, u8, i16, u16, i32, u32, i64, u64);
scalar_from!(Float: f32, f64);

impl Scalar {
    /// The value, if it is a whole number. A larger float may already have been rounded.
    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Scalar::Int(value) => Some(value),
            Scalar::Float(value) if value.abs() <= EXACT_FLOATS && value as i64 as f64 == value => {
                Some((value as i64).into())
            }
            _ => None,
        }
    }

    /// Floats round once, to nearest even. Integers must fit.
    pub(crate) fn bits(self, dtype: DType) -> Result<Bits> {
        let (real, imaginary) = match self {
            Scalar::Int(value) => (integer_to_float(value, dtype), 0.0),
            Scalar::Float(value) => (value, 0.0),
            Scalar::Complex(real, imaginary) => (real, imaginary),
        };
        let is_real = !matches!(self, Scalar::Complex(..));
        ensure!(is_real || dtype.kind() == Kind::Complex, DtypeMismatch, "{dtype} cannot hold a complex number");
        let single = |value: f64| u64::from((value as f32).to_bits());
        let (low, high) = match dtype {
            DType::Bool => (u64::from(real != 0.0), 0),
            DType::Float16 => (half::f16::from_f32(round_to_odd(real)).to_bits().into(), 0),
            DType::Bfloat16 => (half::bf16::from_f32(round_to_odd(real)).to_bits().into(), 0),
            DType::Float32 | DType::Complex64 => (single(real) | single(imaginary) << 32, 0),
            DType::Float64 | DType::Complex128 => (real.to_bits(), imaginary.to_bits()),
            _ => (self.integer_bits(dtype)?, 0),
        };
        Ok(bytemuck::cast([low, high]))
    }

    fn integer_bits(self, dtype: DType) -> Result<u64> {
        let mask = u64::MAX >> (64 - 8 * dtype.width());
        let lowest = if dtype.kind() == Kind::Signed { -1 - i128::from(mask / 2) } else { 0 };
        let fitting = self.integer().filter(|value| (lowest..=lowest + i128::from(mask)).contains(value));
        let may_be_rounded = dtype.width() == 8 && matches!(self, Scalar::Float(value) if value.abs() > EXACT_FLOATS);
        let remedy =
            if may_be_rounded { "past 2^53, give a BigInt, or in Rust an integer" } else { "cast to a dtype that can" };
        ensure!(fitting.is_some(), DtypeMismatch, "{dtype} cannot hold {self}; {remedy}");
        Ok(fitting.unwrap_or(0) as u64 & mask)
    }
}

/// Keeps a sticky bit where a second, narrower rounding follows.
fn integer_to_float(value: i128, dtype: DType) -> f64 {
    let mut magnitude = u64::try_from(value.unsigned_abs()).unwrap_or(u64::MAX);
    if magnitude >> 53 != 0 && !matches!(dtype, DType::Float64 | DType::Complex128) {
        magnitude = (magnitude & !0x7ff) | u64::from(magnitude & 0x7ff != 0) << 11;
    }
    if value < 0 { -(magnitude as f64) } else { magnitude as f64 }
}

/// The neighbour with an odd last bit, from which a narrower rounding is still right.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Scalar::Int(value) => write!(f, "{value}"),
            // Spelled as the caller's own language spells it, such as `Infinity`.
            #[cfg(target_arch = "wasm32")]
            Scalar::Float(value) => write!(f, "{}", js_sys::Array::of1(&value.into()).join("")),
            #[cfg(not(target_arch = "wasm32"))]
            Scalar::Float(value) if value.abs() >= 1e21 => write!(f, "{value:e}"),
            #[cfg(not(target_arch = "wasm32"))]
            Scalar::Float(value) => write!(f, "{value}"),
            Scalar::Complex(real, imaginary) => write!(f, "({}, {})", Scalar::Float(real), Scalar::Float(imaginary)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_floats_round_once() {
        let just_past_a_tie = Scalar::Float(1.0 + 2f64.powi(-11) + 2f64.powi(-40));
        assert_eq!(just_past_a_tie.bits(DType::Float16).unwrap()[0], 0x3c01);
        let integer = (1i64 << 60) + (1 << 36) + 1;
        assert_eq!(Scalar::from(integer).bits(DType::Float32).unwrap()[0], (integer as f32).to_bits());
        assert_eq!(Scalar::Float(1e300).bits(DType::Bfloat16).unwrap()[0], 0x7f80);
    }

    #[test]
    fn integers_must_fit() {
        assert_eq!(Scalar::from(-128).bits(DType::Int8).unwrap(), [0x80, 0, 0, 0]);
        assert_eq!(Scalar::from(u64::MAX).bits(DType::Uint64).unwrap(), [!0, !0, 0, 0]);
        for (value, dtype) in [(128.0, DType::Int8), (-1.0, DType::Uint8), (0.5, DType::Int32), (0.5, DType::Int64)] {
            assert!(Scalar::Float(value).bits(dtype).unwrap_err().message().contains("cast"));
        }
        for value in [2f64.powi(53) + 2.0, 2f64.powi(63)] {
            assert!(Scalar::Float(value).bits(DType::Int64).unwrap_err().message().contains("BigInt"));
        }
    }
}
