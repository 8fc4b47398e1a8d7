//! The WGSL of a tuned kernel: its cursor, its `load_block` and `store_block`, and its body from `shaders/`.

use super::block::{Element, Loads, Operand, Spread, pack};
use super::unroll::unroll;
use super::value::{Value, input_in_block, value_in_block};
use super::{Access, Program, TensorArgument, Word, Writer, emit, list, shader};
use crate::dtype::{DType, Kind};
use crate::source::{Term, is_plain_move};
use std::hash::{Hash, Hasher};

/// The hand-written part of a kernel.
pub(crate) struct Template {
    pub name: &'static str,
    pub shaders: &'static [&'static str],
    /// Its operands after the source's. Most hold no data, and only count along with its position.
    /// One that a consumer binds holds the source's dtype, unless it has a word here.
    pub extras: &'static [(&'static str, Option<Word>)],
    /// Every element that it loads is one that it moves.
    pub loads_exactly: bool,
}

impl PartialEq for Template {
    fn eq(&self, other: &Template) -> bool {
        self.name == other.name
    }
}

impl Eq for Template {}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Everything that decides a tuned kernel's WGSL, and so the key of its pipeline.
///
/// Its scalars are its parameters; then an inverse and a shift for each axis past the block's; and
/// then the source's constants.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub template: &'static Template,
    /// Its loops are left to the driver, which then compiles it sooner.
    pub keeps_loops: bool,
    pub rank: usize,
    pub workgroup_size: i64,
    pub dst_dtype: DType,
    /// The elements that `load_block` takes along axes 0 and 1.
    pub block: [i64; 2],
    /// The elements in a row that `store_block` stores, and the rows, which lie along axis 1.
    pub stored: [i64; 2],
    /// How often `load_block` gives each run along axis 0.
    pub copies: i64,
    /// How `load_block` lays its elements out, if not side by side.
    pub spread: Option<Spread>,
    /// The destination's, then one for each term that has a layout.
    pub accesses: Vec<Access>,
    /// Some input's layout reaches outside its buffer, where the values do not matter.
    pub overruns: bool,
    /// A block may have fewer rows, whose count `store_rows` takes.
    pub has_ragged_rows: bool,
    /// A bit for each input that `load_across` takes from the earlier row, for a block's first elements.
    pub seams: u32,
    /// The neighbours along axis 0 that the source gives at once: a word's worth, or 1.
    pub per_value: i64,
    pub constants: Vec<(&'static str, i64)>,
    /// The names of its own `i32` uniforms.
    pub parameters: Vec<&'static str>,
    pub terms: Vec<Term>,
}

/// The arguments `dst`, `src0`, `src1`, … of one of the library's kernels.
pub(super) struct Operands(Vec<(String, i64, Access)>);

impl Operands {
    pub fn declare(dst: DType, terms: &[Term], accesses: &[Access], writer: &mut Writer) -> Operands {
        let sources = terms.iter().filter(|term| term.op.has_layout()).enumerate();
        let mut arguments = vec![TensorArgument::of_any_shape("dst".into(), dst)];
        arguments[0].writable = true;
        for (k, term) in sources {
            arguments.push(TensorArgument::of_any_shape(format!("src{k}"), term.dtype));
        }
        arguments.iter_mut().zip(accesses).for_each(|(argument, access)| argument.word = access.word);
        let named = arguments.iter().zip(accesses);
        let operands =
            named.map(|(argument, &access)| (argument.stem.clone(), argument.dtype.width(), access)).collect();
        writer.program.arguments = arguments;
        Operands(operands)
    }

    pub fn list(&self) -> Vec<Operand<'_>> {
        let operands = self.0.iter();
        operands
            .map(|&(ref name, width, access)| Operand { name, holder: &self.0[access.via].0, width, access })
            .collect()
    }
}

impl Kernel {
    pub fn write(&self) -> Program {
        let mut writer = Writer::default();
        let declared = Operands::declare(self.dst_dtype, &self.terms, &self.accesses, &mut writer);
        let operands = declared.list();
        let mut names: Vec<&str> = operands.iter().map(|operand| operand.name).collect();
        for &(counter, _) in self.template.extras {
            writer.program.arguments.push(TensorArgument::of_any_shape(counter.into(), DType::Int32));
            names.push(counter);
        }
        writer.scalars.extend(self.parameters.iter().map(|&name| (name.into(), "i32")));
        for axis in 2..self.rank {
            writer.scalars.extend([(format!("inverse{axis}"), "u32"), (format!("shift{axis}"), "u32")]);
        }

        let mut generated = String::new();
        write_cursor(&names, self.rank, &mut generated);
        write_inputs(names.len(), operands.len() - 1, &mut generated);
        let mut constants = self.constants.clone();
        constants.extend([
            ("packed_words", self.write_load_block(&operands[1..], &mut generated)),
            ("stored_words", self.write_store_block(&operands[0], &mut generated)),
            ("width", self.dst_dtype.width()),
            ("rank", self.rank as i64),
            ("threads", self.workgroup_size),
        ]);
        writer.add_constants(&constants);
        let row_ends =
            if self.accesses[0].word == Word::Atomic { shader!("shared_words") } else { shader!("whole_words") };
        for shader in [shader!("cursor"), row_ends].iter().chain(self.template.shaders) {
            unroll(shader, if self.keeps_loops { &[] } else { &constants }, &mut writer.code);
        }
        writer.code += &generated;
        // A cast of floats alone keeps to our own conversions, so that it gives a NaN the same bits in every kernel.
        let reads_floats = self.terms.iter().any(|term| term.op.has_layout() && term.dtype.kind() == Kind::Float);
        writer.add_start(&self.terms, !reads_floats || self.terms.iter().any(|term| term.op.is_arithmetic()));
        let (terms, by_words) = (&self.terms, self.per_value > 1);
        writer.add_value(&Value { name: "value", terms, operands: &operands[1..], by_words });
        writer.finish()
    }

    /// `fn load_block(at, packed)`: the source's block at a cursor, packed with axis 0 fastest. Gives its words.
    /// `load_across` does the same for a block whose `first` few elements are those of another.
    // It fills a pointer, since Safari has miscompiled functions that return 128 bytes or more.
    fn write_load_block(&self, operands: &[Operand], out: &mut String) -> i64 {
        let mut loads = Loads::new(self.block, self.overruns || self.has_ragged_rows || !self.template.loads_exactly);
        let firsts = (0..self.block[0] * self.block[1] * self.copies).step_by(self.per_value as usize);
        let mut elements: Vec<Element> = firsts
            .map(|n| self.element(operands, [n % self.block[0], n / self.block[0] / self.copies], &mut loads))
            .collect();
        let width = self.terms[self.terms.len() - 1].dtype.width() * self.per_value;
        if let Some(spread) = self.spread {
            elements = spread.apply(elements, width);
        }
        let words = (elements.len() as i64 * width + 3) / 4;
        let packed = list(words as usize, &mut |n| pack(&elements, width, n as i64));
        emit!(*out, "alias Packed = array<u32, PACKED_WORDS>;");
        emit!(*out, "fn load_block(at: Cursor, block: ptr<function, Packed>) {{\nload_across(at, 0, at, block);\n}}");
        emit!(*out, "fn load_across(earlier: Cursor, first: i32, at: Cursor, block: ptr<function, Packed>) {{");
        emit!(*out, "{}*block = array<u32, PACKED_WORDS>({packed});\n}}", loads.code);
        words
    }

    fn element(&self, operands: &[Operand], index: [i64; 2], loads: &mut Loads) -> Element {
        if is_plain_move(&self.terms) {
            return loads.element(&operands[0], "at.src0", index);
        }
        value_in_block(&self.terms, index, loads, &|k, term, loads| {
            let mut from = |cursor| {
                loads.cursor = cursor;
                input_in_block(term, &operands[k], &format!("{cursor}.src{k}"), index, self.per_value, loads)
            };
            match self.seams >> k & 1 {
                0 => from("at"),
                _ => format!("select({}, {}, first > {})", from("at"), from("earlier"), index[0]),
            }
        })
    }

    /// `fn store_block(position, Stored)`, and `store_rows` for the first few of its rows. Gives its words.
    /// `fn stored(position)` gives what one row holds now.
    fn write_store_block(&self, dst: &Operand, out: &mut String) -> i64 {
        let [length, rows] = self.stored;
        let words = length * dst.width / 4;
        emit!(*out, "alias Stored = array<u32, STORED_WORDS>;\nfn store_block(position: i32, words: Stored) {{");
        emit!(
            *out,
            "store_rows(position, {rows}, words);\n}}\nfn store_rows(position: i32, rows: i32, words: Stored) {{"
        );
        for row in 0..rows {
            let position = if row == 0 { "position".into() } else { format!("(position + {row} * dst_stride1)") };
            if self.has_ragged_rows && row > 0 {
                emit!(*out, "if (rows == {row}) {{\nreturn;\n}}");
            }
            dst.store(&position, words, &|n| format!("words[{}]", row * words + n), out);
        }
        let mut loads = Loads::new([length, 1], true);
        let old = list(words as usize, &mut |n| loads.word(dst, "position", n as i64));
        emit!(*out, "}}\nfn stored(position: i32) -> Stored {{");
        emit!(*out, "{}return array<u32, STORED_WORDS>({old});\n}}", loads.code);
        words * rows
    }
}

/// The rank-generic helpers that `shaders/cursor.wgsl` describes.
fn write_cursor(names: &[&str], rank: usize, out: &mut String) {
    let each = |field: &dyn Fn(&str) -> String| list(names.len(), &mut |k| field(names[k]));
    emit!(*out, "struct Cursor {{ {} }}", each(&|name| format!("{name}: i32")));
    let origin = each(&|name| format!("{name}_offset_first_element"));
    emit!(*out, "fn origin() -> Cursor {{\nreturn Cursor({origin});\n}}");
    let moved = each(&|name| format!("at.{name} + by.{name} * steps"));
    emit!(*out, "fn moved(at: Cursor, by: Cursor, steps: i32) -> Cursor {{\nreturn Cursor({moved});\n}}");
    emit!(*out, "fn load_axes() {{");
    for axis in 2..rank {
        let strides = each(&|name| format!("{name}_stride{axis}"));
        emit!(*out, "axes[{}] = Axis(dst_dim{axis}, inverse{axis}, shift{axis}, Cursor({strides}));", axis - 2);
    }
    emit!(*out, "}}");
}

/// `Inputs`, which is the part of a cursor that loads need, for tables in workgroup memory.
fn write_inputs(operands: usize, inputs: usize, out: &mut String) {
    let fields = list(inputs, &mut |k| format!("at.src{k}"));
    emit!(*out, "alias Inputs = array<i32, {inputs}>;");
    emit!(*out, "fn inputs_of(at: Cursor) -> Inputs {{\nreturn array<i32, {inputs}>({fields});\n}}");
    let item = |k: usize| if (1..=inputs).contains(&k) { format!("inputs[{}]", k - 1) } else { "0".into() };
    emit!(*out, "fn at_inputs(inputs: Inputs) -> Cursor {{\nreturn Cursor({});\n}}", list(operands, &mut |k| item(k)));
}
