//! Casts and comparisons of one element's bits. Rust's `as` and the `half` crate decide.

use crate::dtype::DType::{self, *};
use half::{bf16, f16};
use std::cmp::Ordering;

pub(super) enum Number {
    Integer(i128),
    Real(f64),
}

pub(super) fn number(bits: u128, dtype: DType) -> Number {
    match dtype {
        Bool => Number::Integer((bits != 0).into()),
        Int8 => Number::Integer((bits as i8).into()),
        Int16 => Number::Integer((bits as i16).into()),
        Int32 => Number::Integer((bits as i32).into()),
        Int64 => Number::Integer((bits as i64).into()),
        Uint8 | Uint16 | Uint32 | Uint64 => Number::Integer(bits as i128),
        Float16 => Number::Real(f16::from_bits(bits as u16).to_f64()),
        Bfloat16 => Number::Real(bf16::from_bits(bits as u16).to_f64()),
        Float32 => Number::Real(f32::from_bits(bits as u32).into()),
        Float64 => Number::Real(f64::from_bits(bits as u64)),
        Complex64 | Complex128 => panic!("{dtype} is not a real number"),
    }
}

/// A real element's value, rounded if it is a long integer.
pub fn to_f64(bits: u128, dtype: DType) -> f64 {
    match number(bits, dtype) {
        Number::Integer(value) => value as f64,
        Number::Real(value) => value,
    }
}

pub(super) fn is_float(dtype: DType) -> bool {
    matches!(dtype, Float16 | Bfloat16 | Float32 | Float64)
}

/// Whether a real element is NaN, with any payload.
pub fn is_nan(bits: u128, dtype: DType) -> bool {
    to_f64(bits, dtype).is_nan()
}

/// Of the two float32s around an inexact value, the odd one. `half` rounds right only from float32.
fn odd_f32(nearest: f32, nearest_is: Option<Ordering>) -> f32 {
    match nearest_is {
        _ if nearest.to_bits() % 2 == 1 => nearest,
        Some(Ordering::Less) => nearest.next_up(),
        Some(Ordering::Greater) => nearest.next_down(),
        _ => nearest,
    }
}

macro_rules! convert {
    ($value:expr, $to:expr, $wide:ty) => {{
        let odd = || odd_f32($value as f32, ($value as f32 as $wide).partial_cmp(&$value));
        match $to {
            Bool => ($value != 0 as $wide).into(),
            Int8 => ($value as i8 as u8).into(),
            Uint8 => ($value as u8).into(),
            Int16 => ($value as i16 as u16).into(),
            Uint16 => ($value as u16).into(),
            Int32 => ($value as i32 as u32).into(),
            Uint32 => ($value as u32).into(),
            Int64 => ($value as i64 as u64).into(),
            Uint64 => ($value as u64).into(),
            Float16 => f16::from_f32(odd()).to_bits().into(),
            Bfloat16 => bf16::from_f32(odd()).to_bits().into(),
            Float32 => ($value as f32).to_bits().into(),
            Float64 => ($value as f64).to_bits().into(),
            Complex64 | Complex128 => panic!("{} is not a real number", $to),
        }
    }};
}

pub(super) fn encode(number: Number, to: DType) -> u128 {
    match number {
        Number::Integer(value) => convert!(value, to, i128),
        Number::Real(value) => convert!(value, to, f64),
    }
}

/// A number as an element of a real dtype: rounded to a float, or truncated and saturated to an integer.
pub fn from_f64(value: f64, dtype: DType) -> u128 {
    encode(Number::Real(value), dtype)
}

/// Between real dtypes, or between complex ones.
pub fn cast(bits: u128, from: DType, to: DType) -> u128 {
    match (from, to) {
        _ if from == to => bits,
        (Complex64, Complex128) => {
            cast(bits & 0xffff_ffff, Float32, Float64) | cast(bits >> 32, Float32, Float64) << 64
        }
        (Complex128, Complex64) => {
            cast(bits & u128::from(u64::MAX), Float64, Float32) | cast(bits >> 64, Float64, Float32) << 32
        }
        _ => encode(number(bits, from), to),
    }
}

/// The exact order of two real elements. There is none if either is NaN.
pub(super) fn compare(a: u128, b: u128, dtype: DType) -> Option<Ordering> {
    match (number(a, dtype), number(b, dtype)) {
        (Number::Integer(x), Number::Integer(y)) => Some(x.cmp(&y)),
        _ => to_f64(a, dtype).partial_cmp(&to_f64(b, dtype)),
    }
}
