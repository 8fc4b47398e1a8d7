//! Lazy operations on one element's bits.

use super::values::{Number, compare, encode, number, to_f64};
use crate::dtype::DType;
use crate::source::{BinaryOp, UnaryOp};
use std::cmp::Ordering::{Equal, Greater, Less};

/// Integers wrap. Floats are computed in float64 and rounded to the dtype.
pub fn unary(op: UnaryOp, bits: u128, dtype: DType) -> u128 {
    let sign = 1 << (8 * dtype.width() - 1);
    let result = match number(bits, dtype) {
        Number::Integer(x) => Number::Integer(match op {
            UnaryOp::Neg => -x,
            UnaryOp::Abs => x.abs(),
            UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Round => x,
            UnaryOp::Not if dtype == DType::Bool => 1 - x,
            UnaryOp::Not => !x,
            _ => panic!("{op:?} is not for {dtype}"),
        }),
        Number::Real(x) => Number::Real(match op {
            UnaryOp::Neg => return bits ^ sign,
            UnaryOp::Abs => return bits & !sign,
            UnaryOp::Floor => x.floor(),
            UnaryOp::Ceil => x.ceil(),
            UnaryOp::Round => x.round_ties_even(),
            UnaryOp::Sqrt => x.sqrt(),
            UnaryOp::Exp => x.exp(),
            UnaryOp::Log => x.ln(),
            UnaryOp::Tanh => x.tanh(),
            UnaryOp::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            UnaryOp::Not => panic!("{op:?} is not for {dtype}"),
        }),
    };
    encode(result, dtype)
}

fn of_integers(op: BinaryOp, x: i128, y: i128, dtype: DType) -> i128 {
    let width = i128::from(8 * dtype.width());
    let count = if (0..width).contains(&y) { y } else { width };
    match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::Div => x.checked_div(y).unwrap_or(0),
        BinaryOp::Minimum => x.min(y),
        BinaryOp::Maximum => x.max(y),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::ShiftLeft => x << count,
        BinaryOp::ShiftRight => x >> count,
        _ => panic!("{op:?} is not for {dtype}"),
    }
}

fn of_floats(op: BinaryOp, a: u128, b: u128, dtype: DType) -> u128 {
    let (x, y) = (to_f64(a, dtype) as f32, to_f64(b, dtype) as f32);
    let result = match op {
        BinaryOp::Add => (x + y).into(),
        BinaryOp::Sub => (x - y).into(),
        BinaryOp::Mul => (x * y).into(),
        BinaryOp::Div => (x / y).into(),
        BinaryOp::Minimum => return if x.is_nan() || x <= y { a } else { b },
        BinaryOp::Maximum => return if x.is_nan() || x >= y { a } else { b },
        // These hold for every NaN, but some C libraries keep them only for quiet ones.
        BinaryOp::Pow if x == 1.0 || y == 0.0 => 1.0,
        BinaryOp::Pow => f64::from(x).powf(y.into()),
        _ => panic!("{op:?} is not for {dtype}"),
    };
    encode(Number::Real(result), dtype)
}

/// A comparison gives a bool. Integers wrap, and floats are computed in float32 and rounded to the dtype.
pub fn binary(op: BinaryOp, a: u128, b: u128, dtype: DType) -> u128 {
    let order = compare(a, b, dtype);
    match op {
        BinaryOp::Eq => (order == Some(Equal)).into(),
        BinaryOp::Ne => (order != Some(Equal)).into(),
        BinaryOp::Lt => (order == Some(Less)).into(),
        BinaryOp::Le => matches!(order, Some(Less | Equal)).into(),
        BinaryOp::Gt => (order == Some(Greater)).into(),
        BinaryOp::Ge => matches!(order, Some(Greater | Equal)).into(),
        _ => match (number(a, dtype), number(b, dtype)) {
            (Number::Integer(x), Number::Integer(y)) => encode(Number::Integer(of_integers(op, x, y, dtype)), dtype),
            _ => of_floats(op, a, b, dtype),
        },
    }
}
