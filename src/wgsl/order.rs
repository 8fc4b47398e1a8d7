//! Comparisons of elements, and their keys, as WGSL expressions on bits.

use super::numbers::{extend, to_user};
use crate::dtype::{DType, Kind};
use crate::source::{BinaryOp, Extremum};

fn flip(extremum: Extremum) -> &'static str {
    if extremum == Extremum::Min { "~0u" } else { "0u" }
}

/// What turns an integer into its key, and back.
fn integer_mask(extremum: Extremum, dtype: DType) -> String {
    let (flip, sign) = (flip(extremum), if dtype.kind() == Kind::Signed { "SIGN_BIT" } else { "0u" });
    if dtype.width() == 8 { format!("vec2u({flip}, {flip} ^ {sign})") } else { format!("({flip} ^ {sign})") }
}

fn spare_bits(dtype: DType) -> i64 {
    32 - 8 * dtype.width().min(4)
}

/// The key of every NaN of up to 32 bits: one step above that of infinity.
fn nan_key(dtype: DType, gap: u32) -> u32 {
    2 * dtype.infinite_word() + gap + (1 << spare_bits(dtype))
}

pub(super) fn key(extremum: Extremum, tells_zeros_apart: bool, dtype: DType, x: &str) -> String {
    let (flip, gap, spare) = (flip(extremum), u32::from(tells_zeros_apart), spare_bits(dtype));
    let x = if dtype == DType::Bool { extend(dtype, x) } else { x.into() };
    let high = if spare > 0 { format!("({x} << {spare}u)") } else { x };
    match (dtype.kind(), dtype.width()) {
        (Kind::Float, 8) => format!("key64({high}, {flip}, {gap}u)"),
        (Kind::Float, _) => {
            format!("key32({high}, {:#x}u, {:#x}u, {flip}, {gap}u)", dtype.infinite_word(), nan_key(dtype, gap))
        }
        _ => format!("({high} ^ {})", integer_mask(extremum, dtype)),
    }
}

pub(super) fn keyed_value(extremum: Extremum, dtype: DType, key: &str) -> String {
    let (width, spare) = (dtype.width(), spare_bits(dtype));
    let high = match dtype.kind() {
        Kind::Float if width == 8 => format!("keyed64({key} ^ vec2u({}))", flip(extremum)),
        Kind::Float => format!("(keyed32({key}, {:#x}u) ^ ({} & SIGN_BIT))", dtype.infinite_word(), flip(extremum)),
        _ => format!("({key} ^ {})", integer_mask(extremum, dtype)),
    };
    if spare > 0 { format!("{high} >> {spare}u") } else { high }
}

/// Compares integers or keys, and gives a `bool`.
pub(super) fn less(dtype: DType, a: &str, b: &str) -> String {
    match (dtype.kind(), dtype.width()) {
        (_, 16) => format!("less96({a}, {b})"),
        (kind, 8) => format!("less64({a}, {b}, {})", kind == Kind::Signed),
        (Kind::Signed, _) => format!("(({}) < ({}))", to_user(dtype, a), to_user(dtype, b)),
        _ => format!("(({}) < ({}))", extend(dtype, a), extend(dtype, b)),
    }
}

/// The lesser or the greater. It is the first of two equals, and NaN if either is.
pub(super) fn extreme(extremum: Extremum, dtype: DType, a: &str, b: &str) -> String {
    let is_second = match (dtype.kind(), extremum) {
        (Kind::Float, _) => less(DType::Uint32, &key(extremum, false, dtype, a), &key(extremum, false, dtype, b)),
        (_, Extremum::Max) => less(dtype, a, b),
        (_, Extremum::Min) => less(dtype, b, a),
    };
    format!("select({a}, {b}, {is_second})")
}

/// One of the six comparisons, as a `bool`.
pub(super) fn compare(op: BinaryOp, dtype: DType, a: &str, b: &str) -> String {
    let (a, b) = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { (b, a) } else { (a, b) };
    let (keys, [a, b]) = match dtype.kind() {
        Kind::Float => (DType::carrier(dtype.width().max(4)), [a, b].map(|x| key(Extremum::Max, false, dtype, x))),
        Kind::Bool => (DType::Uint32, [a, b].map(|x| extend(dtype, x))),
        _ => (dtype, [a, b].map(String::from)),
    };
    // The one NaN that could pass any of these is `b`, whose key is then the greatest.
    let is_number = match (dtype.kind(), dtype.width()) {
        (Kind::Float, 8) => format!(" & any({b} != vec2u(~0u))"),
        (Kind::Float, _) => format!(" & ({b} != {:#x}u)", nan_key(dtype, 0)),
        _ => String::new(),
    };
    match op {
        BinaryOp::Eq => format!("(all({a} == {b}){is_number})"),
        BinaryOp::Ne => format!("!(all({a} == {b}){is_number})"),
        BinaryOp::Lt | BinaryOp::Gt => format!("({}{is_number})", less(keys, &a, &b)),
        _ => format!("(!{}{is_number})", less(keys, &b, &a)),
    }
}
