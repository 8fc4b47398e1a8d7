//! The WGSL of the general kernels, whose body is `shaders/general.wgsl`.

use super::planned::Operands;
use super::unroll::unroll;
use super::value::Value;
use super::{Access, Program, TensorArgument, Word, Writer, emit, shader};
use crate::dtype::DType;
use crate::source::Term;

/// The most that every device allows.
pub(crate) const GENERAL_THREADS: i64 = 128;
/// The rows of the table from one move to the next.
pub(crate) const ENTRY_ROWS: usize = 6;

/// The rows of the table that hold one number, and then one for each of some operands.
pub(crate) fn place_rows(operands: usize) -> usize {
    (1 + operands).div_ceil(4)
}

/// The code for an operand's position in the `Place` named `at`.
pub(super) fn position(operand: usize) -> String {
    format!("at[{}][{}]", (1 + operand) / 4, (1 + operand) % 4)
}

impl Writer {
    /// The functions that find a `Place` of so many rows.
    pub(super) fn add_places(&mut self, rows: usize) {
        let constants = [("place_rows", rows as i64)];
        self.add_constants(&constants);
        unroll(shader!("places"), &constants, &mut self.code);
    }
}

/// Everything that decides a general kernel's WGSL. No rank or extent is part of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum GeneralKernel {
    /// Every plain move, of any width.
    Moves,
    /// The accesses are the destination's, and then one for each term that has a layout.
    Computed { accesses: Vec<Access>, terms: Vec<Term> },
}

impl GeneralKernel {
    pub fn write(&self) -> Program {
        let mut writer = Writer { code: shader!("general").into(), ..Writer::default() };
        let operands = match self {
            GeneralKernel::Moves => write_moves(&mut writer),
            GeneralKernel::Computed { accesses, terms } => write_computed(accesses, terms, &mut writer),
        };
        writer.code += shader!("shared_words");
        writer.add_constants(&[("threads", GENERAL_THREADS), ("entry_rows", ENTRY_ROWS as i64)]);
        writer.add_places(place_rows(operands));
        writer.finish()
    }
}

fn write_moves(writer: &mut Writer) -> usize {
    let [mut dst, src] = ["dst", "src"].map(|name| TensorArgument::of_any_shape(name.into(), DType::Uint32));
    (dst.word, dst.writable) = (Word::Atomic, true);
    writer.program.arguments = vec![dst, src];
    writer.code += shader!("general_moves");
    writer.code += shader!("general_words");
    2
}

fn write_computed(accesses: &[Access], terms: &[Term], writer: &mut Writer) -> usize {
    let dtype = terms[terms.len() - 1].dtype;
    let declared = Operands::declare(dtype, terms, accesses, writer);
    let operands = declared.list();
    writer.add_value_at(&Value { name: "value", terms, operands: &operands[1..], by_words: false }, 1);
    let out = &mut writer.code;
    if dtype.width() < 4 {
        emit!(*out, "fn width_of(entry: u32) -> i32 {{\nreturn {};\n}}", dtype.width());
        emit!(*out, "fn load_element(entry: u32, at: Place) -> u32 {{\nreturn value_at(at);\n}}");
        *out += shader!("general_words");
    } else {
        emit!(*out, "fn move_unit(entry: u32, unit: u32) {{\nvar at: Place;\nfind_place(entry + 1u, unit, &at);");
        emit!(*out, "let element = value_at(at);");
        operands[0].store_element(&position(0), "element", out);
        emit!(*out, "}}");
    }
    operands.len()
}
