//! Each operation of the table of maths, as a WGSL expression on bits.

use super::block::bits_type;
use super::numbers::{extend, from_user, shorten, to_user};
use super::order::{compare, extreme};
use crate::dtype::{DType, Kind};
use crate::source::{BinaryOp, Extremum, UnaryOp};

pub(super) fn unary(op: UnaryOp, dtype: DType, x: &str) -> String {
    use UnaryOp::*;
    let width = dtype.width();
    let sign = if width == 8 { "vec2u(0u, SIGN_BIT)".into() } else { format!("{}u", 1i64 << (8 * width - 1)) };
    let negated = || binary(BinaryOp::Sub, dtype, &format!("{}()", bits_type(width)), x);
    match (op, dtype.kind()) {
        (Neg, Kind::Float) => format!("{x} ^ {sign}"),
        (Abs, Kind::Float) => format!("{x} & ~{sign}"),
        (_, Kind::Float) => shorten(dtype, &format!("{}_f32({})", op.name(), extend(dtype, x))),
        (Neg, _) => negated(),
        (Abs, Kind::Signed) => format!("select({}, {x}, all(({x} & {sign}) == {}()))", negated(), bits_type(width)),
        (Not, Kind::Bool) => format!("u32({x} == 0u)"),
        (Not, _) => shorten(dtype, &format!("~{x}")),
        _ => x.into(),
    }
}

pub(super) fn binary(op: BinaryOp, dtype: DType, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let (name, signed) = (op.name(), dtype.kind() == Kind::Signed);
    let (x, y) = (to_user(dtype, a), to_user(dtype, b));
    let (long_a, long_b) = (extend(dtype, a), extend(dtype, b));
    match (op, dtype.width(), dtype.is_integer()) {
        (Eq | Ne | Lt | Le | Gt | Ge, ..) => format!("u32({})", compare(op, dtype, a, b)),
        (Minimum | Maximum, ..=4, true) => from_user(dtype, &format!("{}({x}, {y})", &name[..3])),
        (Minimum, ..) => extreme(Extremum::Min, dtype, a, b),
        (Maximum, ..) => extreme(Extremum::Max, dtype, a, b),
        (And | Or | Xor, ..) => {
            let symbol = ["&", "|", "^"][op as usize - And as usize];
            shorten(dtype, &format!("({long_a}) {symbol} ({long_b})"))
        }
        (Pow, ..) => shorten(dtype, &format!("pow_f32({long_a}, {long_b})")),
        (ShiftLeft, 8, _) => format!("select(vec2u(), shift_left64({a}, {b}.x), ({b}.x >> 6u) == 0u && {b}.y == 0u)"),
        (ShiftRight, 8, _) => format!("shift_down64({a}, {b}, {signed})"),
        (ShiftLeft, ..) => shorten(dtype, &format!("select(0u, {a} << {b}, {b} < 32u)")),
        (ShiftRight, ..) if signed => from_user(dtype, &format!("{x} >> min({b}, 31u)")),
        (ShiftRight, ..) => format!("select(0u, {a} >> {b}, {b} < 32u)"),
        (Div, 8, _) => format!("div64({a}, {b}, {signed})"),
        (_, 8, _) => format!("{name}64({a}, {b})"),
        (Div, _, true) => from_user(dtype, &format!("select({x} / {y}, 0, {b} == 0u)")),
        _ => from_user(dtype, &format!("{x} {} {y}", ["+", "-", "*", "/"][op as usize])),
    }
}
