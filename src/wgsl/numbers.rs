//! Casts of the bits of elements, as WGSL expressions.

use super::block::bits_type;
use crate::dtype::{DType, Kind};

/// The type that a user's WGSL sees an element as.
pub(super) fn user_type(dtype: DType) -> &'static str {
    match (dtype.kind(), dtype.width()) {
        (Kind::Bool, _) => "bool",
        (Kind::Complex, 8) => "vec2f",
        (_, 16) => "vec4u",
        (_, 8) => "Bits64",
        (Kind::Signed, _) => "i32",
        (Kind::Unsigned, _) => "u32",
        _ => "f32",
    }
}

pub(super) fn to_user(dtype: DType, bits: &str) -> String {
    match user_type(dtype) {
        "Bits64" => format!("to_bits64({bits})"),
        "bool" => format!("bool({bits})"),
        name => format!("bitcast<{name}>({})", extend(dtype, bits)),
    }
}

pub(super) fn from_user(dtype: DType, value: &str) -> String {
    match user_type(dtype) {
        "Bits64" => format!("from_bits64({value})"),
        "bool" => format!("u32({value})"),
        _ => shorten(dtype, &format!("bitcast<{}>({value})", bits_type(dtype.width()))),
    }
}

/// A narrow element as the bits of an equal 32-bit one.
pub(super) fn extend(dtype: DType, bits: &str) -> String {
    let spare = 32 - 8 * dtype.width();
    match dtype.kind() {
        Kind::Bool => format!("min({bits}, 1u)"),
        Kind::Signed if spare > 0 => format!("u32(i32({bits} << {spare}u) >> {spare}u)"),
        Kind::Float if spare > 0 => format!("{dtype}_to_f32({bits})"),
        _ => bits.into(),
    }
}

/// The inverse of `extend`: integers wrap, and floats round.
pub(super) fn shorten(dtype: DType, bits: &str) -> String {
    match (dtype.kind(), dtype.width()) {
        (_, 4..) => bits.into(),
        (Kind::Float, _) => format!("f32_to_{dtype}({bits})"),
        (_, width) => format!("(({bits}) & {}u)", (1i64 << (8 * width)) - 1),
    }
}

pub(super) fn cast(from: DType, to: DType, x: &str) -> String {
    let (signed, to_signed) = (from.kind() == Kind::Signed, to.kind() == Kind::Signed);
    let (wide, to_wide) = (from.width() == 8, to.width() == 8);
    let x = extend(from, x);
    let float = from.kind() == Kind::Float;
    // The value in 64 bits: an integer or a float64.
    let long = match (wide, float) {
        (true, _) => x.clone(),
        (_, true) => format!("f32_to_f64({x})"),
        _ => format!("widen({x}, {signed})"),
    };
    let to_odd = to.width() < 4;
    let highest = u64::MAX >> (64 - 8 * to.width().min(8) + i64::from(to_signed));
    let (low, high) = (highest & 0xffff_ffff, highest >> 32);
    let word = if to_wide { "" } else { ".x" };
    let result = match (to.kind(), float) {
        (Kind::Complex, _) if wide => format!("vec4u(f32_to_f64({x}.x), f32_to_f64({x}.y))"),
        (Kind::Complex, _) => format!("vec2u(f64_to_f32({x}.xy, false), f64_to_f32({x}.zw, false))"),
        (Kind::Bool, true) if !wide => format!("u32(({x} << 1u) != 0u)"),
        (Kind::Bool, _) => format!("u32(({long}.x | ({long}.y << {}u)) != 0u)", i64::from(float)),
        (Kind::Float, true) if to_wide => long,
        (Kind::Float, true) if wide => format!("f64_to_f32({x}, {to_odd})"),
        (Kind::Float, true) => x,
        (Kind::Float, _) if to_wide => format!("integer_to_f64({long}, {signed})"),
        (Kind::Float, _) if from.width() < 4 => format!("bitcast<u32>(f32(i32({x})))"),
        // What float32 must round is past float16's range anyway.
        (Kind::Float, _) if !wide => format!("word_to_f32({x}, {signed}, {})", to == DType::Bfloat16),
        (Kind::Float, _) => format!("integer_to_f32({long}, {signed}, {to_odd})"),
        (_, true) if wide || to_wide => format!("f64_to_integer({long}, vec2u({low}u, {high}u), {to_signed}){word}"),
        (_, true) => {
            let (sign, length) =
                (if to_signed { "signed" } else { "unsigned" }, if to.width() < 4 { "short" } else { "word" });
            format!("f32_to_{sign}_{length}({x}, {low}u)")
        }
        _ if !wide && !to_wide => x,
        _ => format!("{long}{word}"),
    };
    shorten(to, &result)
}
