//! A source's terms as a WGSL function. Every value is an element's bits, padded with zeros to whole words.

use super::block::{Element, Loads, Operand, bits_type, pack};
use super::maths::{binary, unary};
use super::numbers::cast;
use super::order::{key, keyed_value};
use super::statements::Call;
use super::{Writer, emit, list};
use crate::dtype::DType;
use crate::source::{NodeId, Op, Term};

/// What `add_value` writes.
pub(super) struct Value<'a> {
    pub name: &'a str,
    pub terms: &'a [Term],
    /// One for each term that has a layout.
    pub operands: &'a [Operand<'a>],
    /// A value is a whole word of narrow elements, and a position is that of its first.
    pub by_words: bool,
}

impl Writer {
    /// `fn {name}(…) -> bits`. It takes one argument for each operand: the element for a load, and the
    /// position for the rest. Each word of a constant becomes a scalar.
    pub(super) fn add_value(&mut self, value: &Value) {
        let (mut parameters, mut body) = (Vec::new(), String::new());
        for (id, term) in value.terms.iter().enumerate() {
            let operand = value.operands.get(parameters.len());
            if term.op.has_layout() {
                parameters
                    .push(format!("x{id}: {}", if term.op.is_load() { bits_type(term.dtype.width()) } else { "i32" }));
            }
            let code = self.term_code(value, id, operand);
            if term.branches() {
                let bits = bits_type(term.dtype.width());
                emit!(body, "var n{id}: {bits};\nif (!grid_is_empty) {{\nn{id} = {code};\n}}");
            } else {
                emit!(body, "let n{id} = {code};");
            }
        }
        let last = value.terms.len() - 1;
        let bits = bits_type(value.terms[last].dtype.width());
        emit!(self.code, "fn {}({}) -> {bits} {{\n{body}return n{last};\n}}", value.name, parameters.join(", "));
    }

    /// `fn {name}_at(at: Place) -> bits`, which loads what the value needs. The operands start at the `first` position.
    pub(super) fn add_value_at(&mut self, value: &Value, first: usize) {
        self.add_value(value);
        let (name, leaves): (_, Vec<_>) =
            (value.name, value.terms.iter().filter(|term| term.op.has_layout()).collect());
        let arguments = list(leaves.len(), &mut |k| {
            let position = super::general::position(first + k);
            if !leaves[k].op.is_load() {
                return position;
            }
            value.operands[k].write_fetch(&format!("{name}_load{k}"), &mut self.code);
            format!("{name}_load{k}({position})")
        });
        let bits = bits_type(value.terms[value.terms.len() - 1].dtype.width());
        emit!(self.code, "fn {name}_at(at: Place) -> {bits} {{\nreturn {name}({arguments});\n}}");
    }

    fn term_code(&mut self, value: &Value, id: NodeId, operand: Option<&Operand>) -> String {
        let (Term { op, dtype }, name) = (&value.terms[id], format!("{}_node{id}", value.name));
        let node = |id: &NodeId| format!("n{id}");
        let dtype_of = |id: &NodeId| value.terms[*id].dtype;
        let operand = || operand.expect("a term with a layout has an operand");
        let call = |inputs| Call { name: &name, dtype: *dtype, inputs, terms: value.terms };
        match op {
            Op::Load { .. } => format!("x{id}"),
            Op::Position => format!("u32(x{id})"),
            Op::Constant => self.constant_code(&name, *dtype, value.by_words),
            Op::Lookup { distance } => {
                operand().write_fetch(&name, &mut self.code);
                format!("{name}(x{id} + i32(n{distance}))")
            }
            Op::Texel => texel(operand(), &format!("x{id}")),
            Op::Cast { input } => cast(dtype_of(input), *dtype, &node(input)),
            Op::Unary { op, input } => unary(*op, *dtype, &node(input)),
            Op::Binary { op, left, right } => binary(*op, dtype_of(left), &node(left), &node(right)),
            Op::Where { condition, if_true, if_false } => {
                format!("select(n{if_false}, n{if_true}, n{condition} != 0u)")
            }
            Op::Transform { inputs, expression } => self.transform_code(&call(inputs), expression),
            Op::Statements { header, body, inputs, params, output } => {
                self.statements_code(&call(inputs), [header, body], *params, output)
            }
            Op::Join { position, start, earlier, later } => match format!("i32(n{start} - n{position})") {
                before if value.by_words => format!("blend(n{earlier}, n{later}, byte_mask({before} * WIDTH, 4))"),
                before => format!("select(n{later}, n{earlier}, {before} > 0)"),
            },
            Op::Key { extremum, tells_zeros_apart, input } => {
                key(*extremum, *tells_zeros_apart, dtype_of(input), &node(input))
            }
            Op::KeyedValue { extremum, input } => keyed_value(*extremum, *dtype, &node(input)),
            Op::Pair { low, high } if dtype.width() == 8 => format!("vec2u(n{low}, n{high})"),
            Op::Pair { low, high } => format!("vec4u(n{low}, n{high}, 0u)"),
            Op::Part { is_high, input } => {
                format!("n{input}.{}", ["x", "y", "yz"][usize::from(*is_high) * dtype.words()])
            }
            Op::UnitLevel { level } => format!("bitcast<u32>(unit_level(n{level}))"),
            Op::Premultiplied { rgba } => format!("premultiplied({})", list(4, &mut |k| node(&rgba[k]))),
        }
    }

    fn constant_code(&mut self, name: &str, dtype: DType, by_words: bool) -> String {
        let words = list(dtype.words(), &mut |word| {
            self.scalars.push((format!("{name}_word{word}"), "u32"));
            format!("{name}_word{word}")
        });
        let copies = if by_words && dtype.width() < 4 { " * (~0u / byte_mask(0, WIDTH))" } else { "" };
        format!("{}({words}){copies}", bits_type(dtype.width()))
    }
}

/// What `value` takes for an operand at an index of the block that starts at `first`. It is `per_value` elements.
pub(super) fn input_in_block(
    term: &Term,
    operand: &Operand,
    first: &str,
    index: [i64; 2],
    per_value: i64,
    loads: &mut Loads,
) -> String {
    if !term.op.is_load() {
        let (row, distance) = loads.row(operand, first, index);
        return format!("{row} + {distance}");
    }
    let mut parts: Vec<Element> =
        (0..per_value).map(|next| loads.element(operand, first, [index[0] + next, index[1]])).collect();
    if per_value == 1 { parts.remove(0).text } else { pack(&parts, operand.width, 0) }
}

/// The source's value at an index of a block. `input` gives what it takes for the k-th term that has a layout.
pub(super) fn value_in_block(
    terms: &[Term],
    index: [i64; 2],
    loads: &mut Loads,
    input: &dyn Fn(usize, &Term, &mut Loads) -> String,
) -> Element {
    let sources: Vec<&Term> = terms.iter().filter(|term| term.op.has_layout()).collect();
    let inputs = list(sources.len(), &mut |k| input(k, sources[k], loads));
    let name = format!("element{}_{}", index[0], index[1]);
    Element { text: loads.bind(name, format_args!("value({inputs})")), origin: None }
}

/// The element of a texture iterator at a position.
fn texel(Operand { holder, width, .. }: &Operand, position: &str) -> String {
    let function = match width {
        16 => "texel_at",
        8 => "texel_half_at",
        _ => "texel_part_at",
    };
    let bits = if *width < 8 { format!(", {}u", 8 * width) } else { String::new() };
    format!("{function}({holder}_img2d, u32({position}) * {width}u{bits})")
}
