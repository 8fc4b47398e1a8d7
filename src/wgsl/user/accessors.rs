//! The loads and stores of one argument of a user's kernel.

use super::{Role, UserText, leaves, stem};
use crate::dtype::DType;
use crate::source::{Op, Term};
use crate::wgsl::block::{Operand, bits_type};
use crate::wgsl::general::position;
use crate::wgsl::numbers::{from_user, to_user, user_type};
use crate::wgsl::value::Value;
use crate::wgsl::{Access, TensorArgument, Word, Writer, emit, list};

impl UserText {
    /// Adds an argument's hidden operands, its scalars and its functions. A `Place` opens with whether it is in range.
    pub(super) fn write_accessors(&self, index: usize, terms: &[Term], writer: &mut Writer) {
        let declared = &self.spec.tensors[index];
        let (name, dtype) = (stem(index, declared), declared.dtype);
        let holders = self.declare_holders(index, terms, writer);
        let mut operands = Vec::new();
        for ((holder, word), leaf) in holders.iter().zip(leaves(terms)) {
            let width = leaf.dtype.width();
            let access = Access { word: *word, ..Access::single(0, width) };
            operands.push(Operand { name: holder, holder, width, access });
        }
        for scalar in ["size", "position", "is_packed", "first_row"] {
            writer.scalars.push((format!("{name}_{scalar}"), "i32"));
        }
        writer.add_value_at(&Value { name: &format!("{name}_value"), terms, operands: &operands, by_words: false }, 0);

        let (out, value) = (&mut writer.code, user_type(dtype));
        emit!(*out, "fn {name}_seek(index: i32, at: ptr<function, Place>) {{");
        emit!(
            *out,
            "find_place(u32({name}_first_row), u32(index), at);\n(*at)[0].x = i32(u32(index) < u32({name}_size));\n}}"
        );
        emit!(*out, "fn {name}_read(at: Place) -> {value} {{");
        emit!(*out, "let bits = select({}(), {name}_value_at(at), at[0].x != 0);", bits_type(dtype.width()));
        emit!(*out, "return {};\n}}", to_user(dtype, "bits"));
        emit!(*out, "fn {name}_get(position: i32) -> {value} {{\nreturn {name}_load(position - {name}_position);\n}}");
        if declared.role == Role::Output {
            write_store(&name, dtype, &operands[0], out);
        }
        write_ways(&name, "", "index: i32", &format!("{name}_seek(index, &at);\n"), value, out);
        if let Some(shape) = &declared.shape {
            let coordinates = list(shape.len(), &mut |k| format!("i{}: i32", shape.len() - 1 - k));
            write_ways(&name, "_at", &coordinates, &place_at_coordinates(&name, shape.len(), &operands), value, out);
        }
    }

    /// For each leaf, the argument whose binding holds it, and that binding's word.
    fn declare_holders(&self, index: usize, terms: &[Term], writer: &mut Writer) -> Vec<(String, Word)> {
        let declared = &self.spec.tensors[index];
        let is_output = declared.role == Role::Output;
        let stores = is_output && self.names(index, &["", "store", "store_at"]);
        let is_direct = is_output || matches!(terms, [Term { op: Op::Load { atomic: false }, .. }]);
        let mut holders = Vec::new();
        for (k, leaf) in leaves(terms).into_iter().enumerate() {
            let mut hidden = TensorArgument::of_any_shape(format!("leaf{index}_{k}"), leaf.dtype);
            let holder = if is_direct { &mut writer.program.arguments[index] } else { &mut hidden };
            if declared.atomic || leaf.op == (Op::Load { atomic: true }) || stores && leaf.dtype.width() < 4 {
                holder.word = Word::Atomic;
            }
            holders.push((holder.stem.clone(), holder.word));
            writer.program.arguments.push(hidden);
        }
        holders
    }
}

fn write_store(name: &str, dtype: DType, operand: &Operand, out: &mut String) {
    emit!(*out, "fn {name}_write(at: Place, value: {}) {{\nif (at[0].x == 0) {{\nreturn;\n}}", user_type(dtype));
    emit!(*out, "let bits = {};", from_user(dtype, "value"));
    match (dtype.width(), position(0)) {
        (width @ ..4, position) => {
            // Each thread changes only its own bits of a word, so the two steps cannot race.
            emit!(*out, "let byte = {position} * {width} % 4;\nlet word = &{name}_ptr[{position} / {}];", 4 / width);
            emit!(*out, "atomicAnd(word, ~byte_mask(byte, byte + {width}));\natomicOr(word, bits << u32(8 * byte));");
        }
        (_, position) => operand.store_element(&position, "bits", out),
    }
    emit!(*out, "}}");
}

/// A load and a store, whose parameters `find` turns into the `Place` named `at`.
fn write_ways(name: &str, suffix: &str, parameters: &str, find: &str, value: &str, out: &mut String) {
    let comma = if parameters.is_empty() { "" } else { ", " };
    emit!(
        *out,
        "fn {name}_load{suffix}({parameters}) -> {value} {{\nvar at: Place;\n{find}return {name}_read(at);\n}}"
    );
    emit!(*out, "fn {name}_store{suffix}({parameters}{comma}value: {value}) {{");
    emit!(*out, "var at: Place;\n{find}{name}_write(at, value);\n}}");
}

fn place_at_coordinates(name: &str, rank: usize, operands: &[Operand]) -> String {
    let mut code = String::new();
    for (k, Operand { holder, .. }) in operands.iter().enumerate() {
        let steps: String = (0..rank).map(|axis| format!(" + i{axis} * {holder}_stride{axis}")).collect();
        emit!(code, "{} = {holder}_offset_first_element{steps};", position(k));
    }
    let inside: String = (0..rank).map(|axis| format!(" && u32(i{axis}) < u32({name}_dim{axis})")).collect();
    emit!(code, "at[0].x = i32(true{inside});");
    code
}
