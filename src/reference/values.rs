//! Casts and arithmetic on one element's bits. Rust's `as` and the `half` crate decide.

use crate::dtype::DType::{self, *};
use crate::source::BinaryOp;
use half::{bf16, f16};

enum Number {
    Integer(i128),
    Real(f64),
}

fn number(bits: u128, dtype: DType) -> Number {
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

/// Whether a real element is NaN, with any payload.
pub fn is_nan(bits: u128, dtype: DType) -> bool {
    to_f64(bits, dtype).is_nan()
}

/// Of the two float32s around an inexact value, the odd one. `half` rounds right only from float32.
fn odd_f32(nearest: f32, nearest_is: Option<std::cmp::Ordering>) -> f32 {
    match nearest_is {
        _ if nearest.to_bits() % 2 == 1 => nearest,
        Some(std::cmp::Ordering::Less) => nearest.next_up(),
        Some(std::cmp::Ordering::Greater) => nearest.next_down(),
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

fn encode(number: Number, to: DType) -> u128 {
    match number {
        Number::Integer(value) => convert!(value, to, i128),
        Number::Real(value) => convert!(value, to, f64),
    }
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

/// Integers wrap, and floats are computed in float32 and rounded to the dtype.
pub fn binary(op: BinaryOp, a: u128, b: u128, dtype: DType) -> u128 {
    let result = match (number(a, dtype), number(b, dtype)) {
        (Number::Integer(x), Number::Integer(y)) => Number::Integer(match op {
            BinaryOp::Add => x + y,
            BinaryOp::Sub => x - y,
            BinaryOp::Mul => x.wrapping_mul(y),
            BinaryOp::Div => x.checked_div(y).unwrap_or(0),
            BinaryOp::Minimum => x.min(y),
            BinaryOp::Maximum => x.max(y),
            _ => unimplemented!(),
        }),
        _ => {
            let (x, y) = (to_f64(a, dtype) as f32, to_f64(b, dtype) as f32);
            Number::Real(f64::from(match op {
                BinaryOp::Add => x + y,
                BinaryOp::Sub => x - y,
                BinaryOp::Mul => x * y,
                BinaryOp::Div => x / y,
                BinaryOp::Minimum => return if x.is_nan() || x <= y { a } else { b },
                BinaryOp::Maximum => return if x.is_nan() || x >= y { a } else { b },
                _ => unimplemented!(),
            }))
        }
    };
    encode(result, dtype)
}

/// The first NaN, or else the first greatest or least element.
pub fn arg_extremum(line: &[u128], dtype: DType, greatest: bool) -> usize {
    let beats = |a: u128, b: u128| match (number(a, dtype), number(b, dtype)) {
        (Number::Integer(x), Number::Integer(y)) => x != y && (x > y) == greatest,
        (Number::Real(x), Number::Real(y)) => !y.is_nan() && (x.is_nan() || x != y && (x > y) == greatest),
        _ => false,
    };
    (1..line.len()).fold(0, |best, i| if beats(line[i], line[best]) { i } else { best })
}
