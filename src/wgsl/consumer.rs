//! The WGSL of a consumer: a kernel that walks the lines of a source, as `shaders/lines.wgsl` describes.

use super::block::{Element, Loads, Operand, bits_type, pack};
use super::general::position;
use super::maths::binary;
use super::order::less;
use super::planned::Operands;
use super::unroll::unroll;
use super::value::{Value, input_in_block, value_in_block};
use super::{Access, Program, Template, TensorArgument, Word, Writer, emit, list, place_rows, shader};
use crate::dtype::DType;
use crate::source::{BinaryOp, Term};

/// Everything that decides a consumer's WGSL. Its scalars are its parameters, and then the constants of its terms.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Consumer {
    pub template: &'static Template,
    pub terms: Vec<Term>,
    /// Makes an element of the destination from its one load, a total.
    pub finish: Vec<Term>,
    pub combine: BinaryOp,
    /// It may take a second copy of the kernel to use the device's own conversions.
    pub may_probe: bool,
    /// The destination's, then one for each term that has a layout.
    pub accesses: Vec<Access>,
    /// The values in a run, and the runs that `load_values` takes.
    pub block: [i64; 2],
    /// The elements that `store_values` takes.
    pub stored: i64,
    pub stores: Stores,
    pub constants: Vec<(&'static str, i64)>,
    /// The names of its `i32` uniforms.
    pub parameters: Vec<String>,
}

/// Where the elements of one `store_values` lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stores {
    /// Anywhere.
    Apart,
    /// Side by side, from anywhere in a word. They are narrow.
    Unaligned,
    /// Side by side, from the start of the destination's word.
    Aligned,
    /// The same, and they are always all there.
    Whole,
}

fn result(terms: &[Term]) -> DType {
    terms[terms.len() - 1].dtype
}

impl Consumer {
    pub fn write(&self) -> Program {
        let (mut writer, dtype) = (Writer::default(), result(&self.terms));
        let declared = Operands::declare(result(&self.finish), &self.terms, &self.accesses, &mut writer);
        let operands = declared.list();
        let mut code = String::new();
        emit!(code, "fn dst_at(at: Place) -> i32 {{\nreturn {};\n}}", position(0));
        for (&(name, word), operand) in self.template.extras.iter().zip(operands.len()..) {
            let mut argument = TensorArgument::of_any_shape(name.into(), dtype);
            argument.word = word.unwrap_or(Word::within(dtype.width()));
            argument.writable = argument.word == Word::Atomic;
            writer.program.arguments.push(argument);
            emit!(code, "fn {name}_at(at: Place) -> i32 {{\nreturn {};\n}}", position(operand));
        }
        self.write_values(&operands[1..], &mut code);
        self.write_stores(&operands[0], &mut code);

        let mut constants = self.constants.clone();
        constants.extend([
            ("run", self.block[0]),
            ("results", self.block[1]),
            ("stored", self.stored),
            ("width", operands[0].width),
            ("value_width", dtype.width()),
        ]);
        writer.add_constants(&constants);
        for text in [shader!("lines"), shader!("shared_words"), &code].iter().chain(self.template.shaders) {
            unroll(text, &constants, &mut writer.code);
        }
        writer.add_start(&self.terms, self.may_probe);
        writer.add_places(place_rows(writer.program.arguments.len()));
        writer.scalars.extend(self.parameters.iter().map(|name| (name.clone(), "i32")));
        writer.add_value(&Value { name: "value", terms: &self.terms, operands: &operands[1..], by_words: false });
        writer.add_value(&Value { name: "finish", terms: &self.finish, operands: &[], by_words: false });
        writer.finish()
    }

    fn write_values(&self, operands: &[Operand], out: &mut String) {
        let (dtype, [run, runs]) = (result(&self.terms), self.block);
        let bits = bits_type(dtype.width());
        emit!(*out, "alias Value = {bits};\nalias Values = array<Value, RUN * RESULTS>;\nconst NOTHING = {bits}();");
        emit!(*out, "const LOW_WORD = {bits}(1u{});", ", 0u".repeat(dtype.words() - 1));
        emit!(
            *out,
            "fn combine(a: Value, b: Value) -> Value {{\nreturn {};\n}}",
            binary(self.combine, dtype, "a", "b")
        );
        emit!(*out, "fn precedes(a: Value, b: Value) -> bool {{\nreturn {};\n}}", less(dtype, "a", "b"));
        let mut loads = Loads::new(self.block, !self.template.loads_exactly);
        let values = list((run * runs) as usize, &mut |n| {
            let index = [n as i64 % run, n as i64 / run];
            let input =
                |k, term: &_, loads: &mut _| input_in_block(term, &operands[k], &position(1 + k), index, 1, loads);
            value_in_block(&self.terms, index, &mut loads, &input).text
        });
        emit!(*out, "fn load_values(at: Place, values: ptr<function, Values>) {{");
        emit!(*out, "{}*values = array<Value, RUN * RESULTS>({values});\n}}", loads.code);
    }

    /// `store_value` and `store_values`, which finish the totals that they are given.
    fn write_stores(&self, dst: &Operand, out: &mut String) {
        if dst.width < 4 {
            *out += shader!("narrow_stores");
        } else {
            emit!(*out, "fn store_value(position: i32, total: Value) {{\nlet element = finish(total);");
            dst.store_element("position", "element", out);
            emit!(*out, "}}");
        }
        emit!(*out, "fn store_values(position: i32, spacing: i32, count: i32, totals: array<Value, STORED>) {{");
        if self.stores == Stores::Apart {
            emit!(*out, "for (var n = 0; n < STORED; n++) {{\nif (n < count) {{");
            return emit!(*out, "store_value(position + n * spacing, totals[n]);\n}}\n}}\n}}");
        }
        let elements: Vec<Element> =
            (0..self.stored).map(|n| Element { text: format!("element{n}"), origin: None }).collect();
        (0..self.stored).for_each(|n| emit!(*out, "let element{n} = finish(totals[{n}]);"));
        let (words, word) = (self.stored * dst.width / 4, |n| pack(&elements, dst.width, n));
        match self.stores {
            Stores::Unaligned => (0..=words).for_each(|n| {
                let [low, high] = [n - 1, n].map(|n| if (0..words).contains(&n) { word(n) } else { "0u".into() });
                emit!(*out, "store_shifted(position, count, {n}, {low}, {high});");
            }),
            Stores::Aligned => {
                emit!(*out, "if (count >= STORED) {{");
                dst.store("position", words, &word, out);
                emit!(*out, "}} else {{");
                dst.store_first("position", "count", words, &word, out);
                emit!(*out, "}}");
            }
            _ => dst.store("position", words, &word, out),
        }
        emit!(*out, "}}");
    }
}
