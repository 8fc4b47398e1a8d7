//! A source's terms as WGSL. Every value is an element's bits, padded with zeros to whole words.

use super::block::{Loads, Operand, bits_type, list};
use super::{Writer, emit, shader};
use crate::dtype::{DType, Kind};
use crate::source::{BinaryOp, Op, Term};

/// The helpers that every cast and operation relies on.
pub(super) const NUMERICS: &str = concat!(shader!("integers"), shader!("floats"));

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
fn extend(dtype: DType, bits: &str) -> String {
    let spare = 32 - 8 * dtype.width();
    match dtype.kind() {
        Kind::Bool => format!("min({bits}, 1u)"),
        Kind::Signed if spare > 0 => format!("u32(i32({bits} << {spare}u) >> {spare}u)"),
        Kind::Float if spare > 0 => format!("{dtype}_to_f32({bits})"),
        _ => bits.into(),
    }
}

/// The inverse of `extend`: integers wrap, and floats round.
fn shorten(dtype: DType, bits: &str) -> String {
    match (dtype.kind(), dtype.width()) {
        (_, 4..) => bits.into(),
        (Kind::Float, _) => format!("f32_to_{dtype}({bits})"),
        (_, width) => format!("(({bits}) & {}u)", (1i64 << (8 * width)) - 1),
    }
}

fn cast(from: DType, to: DType, x: &str) -> String {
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
        (Kind::Float, _) if !wide => format!("word_to_f32({x}, {signed}, {to_odd})"),
        (Kind::Float, _) => format!("integer_to_f32({long}, {signed}, {to_odd})"),
        (_, true) if wide || to_wide => format!("f64_to_integer({long}, vec2u({low}u, {high}u), {to_signed}){word}"),
        (_, true) => format!("f32_to_integer({x}, {low}u, {to_signed})"),
        _ => format!("{long}{word}"),
    };
    shorten(to, &result)
}

fn binary(op: BinaryOp, dtype: DType, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let (name, signed) = (op.name(), dtype.kind() == Kind::Signed);
    let (x, y) = (to_user(dtype, a), to_user(dtype, b));
    let (low, high) = if op == Minimum { (a, b) } else { (b, a) };
    match (op, dtype.width(), dtype.kind()) {
        (Minimum | Maximum, _, Kind::Float) => {
            let flip = if op == Minimum { "~0u" } else { "0u" };
            format!("select({b}, {a}, rank32({}, {flip}) >= rank32({}, {flip}))", extend(dtype, a), extend(dtype, b))
        }
        (Minimum | Maximum, 8, _) => format!("select({high}, {low}, less64({a}, {b}, {signed}))"),
        (Minimum | Maximum, ..) => format!("select({high}, {low}, ({x}) < ({y}))"),
        (Div, 8, _) => format!("div64({a}, {b}, {signed})"),
        (_, 8, _) => format!("{name}64({a}, {b})"),
        (Div, _, Kind::Signed | Kind::Unsigned) => from_user(dtype, &format!("select({x} / {y}, 0, {b} == 0u)")),
        _ => from_user(dtype, &format!("{x} {} {y}", ["+", "-", "*", "/"][op as usize])),
    }
}

/// Writes `fn {name}(position) -> bits`, which loads one element of a buffer or a texture.
pub(super) fn write_fetch(name: &str, op: Op, operand: &Operand, out: &mut String) {
    let (width, bits) = (operand.width, bits_type(operand.width));
    emit!(*out, "fn {name}(position: i32) -> {bits} {{\n");
    if op == Op::Texel {
        let texture = operand.holder;
        emit!(*out, "  let size = textureDimensions({texture}_img2d);\n  let byte = u32(position) * {width}u;\n");
        emit!(*out, "  let row = min((byte / 16u) >> firstTrailingBit(size.x), size.y - 1u);\n");
        emit!(*out, "  let texel = textureLoad({texture}_img2d, vec2u((byte / 16u) & (size.x - 1u), row), 0);\n");
        match width {
            16 => emit!(*out, "  return texel;\n}}\n"),
            8 => emit!(*out, "  return select(texel.xy, texel.zw, byte % 16u != 0u);\n}}\n"),
            _ => emit!(*out, "  return extractBits(texel[byte / 4u % 4u], byte % 4u * 8u, {}u);\n}}\n", 8 * width),
        }
    } else {
        let mut loads = Loads::new([1, 1], true);
        let element = loads.element(operand, "position", [0, 0]);
        emit!(*out, "{}  return {};\n}}\n", loads.code, element.text);
    }
}

impl Writer {
    /// `fn {name}(…) -> bits`, for another writer to absorb. It takes one value for each operand: the element for a load,
    /// and the position for the rest. Each word of a constant becomes a scalar. With `by_words`, a value is a
    /// whole word of narrow elements, and a position is that of its first.
    pub(super) fn formula(name: &str, terms: &[Term], operands: &[Operand], by_words: bool) -> Writer {
        let mut writer = Writer::default();
        let (mut helpers, mut parameters, mut body) = (String::new(), String::new(), String::new());
        let mut operands = operands.iter();
        for (n, term) in terms.iter().enumerate() {
            let (dtype, bits) = (term.dtype, bits_type(term.dtype.width()));
            let input = |k: usize| format!("n{}", term.inputs[k]);
            let input_dtype = |k: usize| terms[term.inputs[k]].dtype;
            let value = match term.op {
                Op::Load | Op::AtomicLoad | Op::Position | Op::Lookup | Op::Texel => {
                    let Some(operand) = operands.next() else { continue };
                    emit!(parameters, "x{n}: {}, ", if term.op.is_load() { bits } else { "i32" });
                    if term.op.is_load() || term.op == Op::Position {
                        format!("{bits}(x{n})")
                    } else {
                        write_fetch(&format!("{name}_fetch{n}"), term.op, operand, &mut helpers);
                        let shift = if term.op == Op::Lookup { input(0) } else { "0".into() };
                        format!("{name}_fetch{n}(x{n} + i32({shift}))")
                    }
                }
                Op::Pixel => {
                    let Some(Operand { holder, .. }) = operands.next() else { continue };
                    emit!(parameters, "x{n}: i32, ");
                    format!(
                        "{}({holder}_img2d, {})",
                        term.text,
                        list(term.inputs.len() as i64, &mut |k| input(k as usize))
                    )
                }
                Op::Constant => {
                    let words = list((dtype.width() + 3) / 4, &mut |w| {
                        let scalar = format!("{name}_constant{n}_{w}");
                        writer.scalars.push((scalar.clone(), "u32"));
                        scalar
                    });
                    let copies = if by_words && dtype.width() < 4 { " * (~0u / byte_mask(0, WIDTH))" } else { "" };
                    format!("{bits}({words}){copies}")
                }
                Op::Join => {
                    let (before, earlier, later) = (format!("i32({} - {})", input(3), input(0)), input(1), input(2));
                    if by_words {
                        format!("blend({earlier}, {later}, byte_mask({before} * WIDTH, 4))")
                    } else {
                        format!("select({later}, {earlier}, {before} > 0)")
                    }
                }
                Op::Cast => cast(input_dtype(0), dtype, &input(0)),
                Op::Binary(op) => binary(op, dtype, &input(0), &input(1)),
                Op::Formula => {
                    let mut text = String::new();
                    for (k, part) in term.text.split('$').enumerate() {
                        match part.as_bytes().first() {
                            Some(digit) if k > 0 => emit!(text, "{}{}", input(usize::from(digit - b'0')), &part[1..]),
                            _ => text += part,
                        }
                    }
                    text
                }
                Op::Transform => {
                    let (count, mut rest) = (term.inputs.len() as i64, term.text.as_str());
                    let declared = list(count, &mut |k| {
                        let parameter;
                        (parameter, rest) = rest.split_once(',').unwrap_or_default();
                        format!("{parameter}: {}", user_type(input_dtype(k as usize)))
                    });
                    emit!(writer.wgsl, "fn {name}_transform{n}({declared}) -> {} {{ return (\n", user_type(dtype));
                    writer.quote(rest, false);
                    writer.wgsl += "); }\n";
                    let passed = list(count, &mut |k| to_user(input_dtype(k as usize), &input(k as usize)));
                    from_user(dtype, &format!("{name}_transform{n}({passed})"))
                }
            };
            emit!(body, "  let n{n} = {value};\n");
        }
        let last = terms.len() - 1;
        let bits = bits_type(terms[last].dtype.width());
        emit!(writer.wgsl, "{helpers}fn {name}({parameters}) -> {bits} {{\n{body}  return n{last};\n}}\n");
        writer
    }
}
