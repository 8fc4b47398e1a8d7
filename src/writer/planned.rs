//! Turns a planned kernel into WGSL: its cursor, its `load_block` and `store_block`, and its body from `shaders/`.

use super::block::{Element, Loads, Operand, Spread, list, pack};
use super::formula::NUMERICS;
use super::unroll::unroll;
use super::{Access, Program, TensorArgument, Texture, Word, Writer, emit, shader};
use crate::dtype::DType;
use crate::source::{Op, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Runs,
    Blocks,
    ShortAxis,
    Staged,
    Elements,
    Tiles,
    Boxes,
    GatherRuns,
    GatherElements,
    Reduce,
}

impl Family {
    pub fn name(self) -> &'static str {
        [
            "runs",
            "blocks",
            "short-axis",
            "staged",
            "elements",
            "tiles",
            "boxes",
            "gather-runs",
            "gather-elements",
            "reduce",
        ][self as usize]
    }

    /// Its operands that hold no data: they let it count along with its cursor.
    fn counters(self) -> &'static [&'static str] {
        match self {
            Family::Boxes => &["edge0", "edge1", "inverse", "shift", "image", "row_start", "step", "last"],
            _ => &["edge0", "edge1", "inverse", "shift", "segment_end"],
        }
    }

    /// Whether every element that it reads is one that it moves.
    fn reads_exactly(self) -> bool {
        !matches!(self, Family::Tiles | Family::GatherRuns | Family::GatherElements)
    }

    fn shaders(self, dst: Word) -> &'static [&'static str] {
        const WALK: &str = shader!("walk");
        const GATHER: &str = shader!("gather");
        const TILES: &str = shader!("tiles");
        const BOXES: &str = shader!("boxes");
        const SHARED: &str = shader!("shared_words");
        const WHOLE: &str = shader!("whole_words");
        match self {
            Family::Runs | Family::Blocks | Family::ShortAxis | Family::Elements => &[WALK, shader!("blocks")],
            Family::Staged => &[shader!("staged")],
            Family::Tiles if dst == Word::Atomic => &[TILES, SHARED],
            Family::Tiles => &[TILES, WHOLE],
            Family::Boxes if dst == Word::Atomic => &[BOXES, SHARED],
            Family::Boxes => &[BOXES, WHOLE],
            Family::GatherRuns => &[WALK, GATHER, shader!("gather_runs")],
            Family::GatherElements => &[WALK, GATHER, shader!("gather_elements")],
            Family::Reduce => &[shader!("reduce")],
        }
    }
}

/// Everything that decides a planned kernel's WGSL, and so the key of its pipeline.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Kernel {
    pub family: Family,
    pub rank: usize,
    pub workgroup_size: i64,
    pub dst_dtype: DType,
    /// The elements that `load_block` takes along axes 0 and 1.
    pub block: [i64; 2],
    /// The elements in a row that `store_block` stores, and the rows, which lie along axis 1.
    pub stored: [i64; 2],
    /// How `load_block` lays its elements out, if not side by side.
    pub spread: Option<Spread>,
    /// The destination's, then one for each term that has a layout.
    pub accesses: Vec<Access>,
    pub counters: usize,
    /// Some input's layout reaches outside its buffer, where the values do not matter.
    pub strays: bool,
    /// The neighbours along axis 0 that the source gives at once: a word's worth, or 1.
    pub per_value: i64,
    pub constants: Vec<(&'static str, i64)>,
    /// The names of its own `i32` uniforms.
    pub parameters: Vec<&'static str>,
    pub terms: Vec<Term>,
}

impl Kernel {
    pub fn write(&self) -> Program {
        let sources: Vec<&Term> = self.terms.iter().filter(|term| term.op.has_layout()).collect();
        let mut writer = Writer::default();
        for &name in &self.parameters {
            writer.scalars.push((name.into(), "i32"));
        }
        let mut names = Vec::new();
        for index in 0..self.accesses.len() + self.counters {
            let (name, dtype) = match index.checked_sub(1) {
                None => ("dst".into(), self.dst_dtype),
                Some(k) if k < sources.len() => (format!("src{k}"), sources[k].dtype),
                Some(k) => (self.family.counters()[k - sources.len()].into(), DType::Int32),
            };
            let mut argument = TensorArgument::of_any_shape(String::clone(&name), dtype);
            argument.writable = index == 0;
            argument.word = self.accesses.get(index).map_or(argument.word, |access| access.word);
            if sources.get(index.wrapping_sub(1)).is_some_and(|term| term.op == Op::Pixel) {
                argument.texture = Texture::Read("f32");
            }
            writer.arguments.push(argument);
            names.push(name);
        }
        let mut operands = Vec::new();
        for (index, &access) in self.accesses.iter().enumerate() {
            let width = writer.arguments[index].dtype.width();
            operands.push(Operand { name: &names[index], holder: &names[access.via], width, access });
        }

        let mut text = String::new();
        let mut constants = self.constants.clone();
        write_cursor(&names, self.rank, &mut text);
        if matches!(self.family, Family::Tiles | Family::Boxes) {
            write_inputs(names.len() as i64, sources.len() as i64, &mut text);
        }
        constants.push(("PACKED_WORDS", self.write_read(&sources, &operands[1..], &mut text)));
        constants.push(("STORED_WORDS", self.write_destination(&operands[0], &mut text)));
        constants.extend([
            ("WIDTH", self.dst_dtype.width()),
            ("RANK", self.rank as i64),
            ("THREADS", self.workgroup_size),
        ]);
        for (name, value) in &constants {
            emit!(text, "const {name} = {value};\n");
        }
        for shader in [shader!("cursor"), shader!("words")].iter().chain(self.family.shaders(self.accesses[0].word)) {
            unroll(shader, &constants, &mut text);
        }
        writer.push(&text);
        if !self.is_plain_move() {
            let mut formula = Writer::formula("value", &self.terms, &operands[1..], self.per_value > 1);
            writer.scalars.append(&mut formula.scalars);
            writer.absorb(formula);
            writer.wgsl += NUMERICS;
            if self.terms.iter().any(|term| term.op == Op::Pixel) {
                writer.wgsl += shader!("image");
            }
        }
        writer.finish()
    }

    fn is_plain_move(&self) -> bool {
        self.terms.len() == 1 && self.terms[0].op.is_load()
    }

    /// `fn load_block(at) -> Packed`: the source's block at a cursor, packed with axis 0 fastest.
    fn write_read(&self, sources: &[&Term], operands: &[Operand], out: &mut String) -> i64 {
        let mut loads = Loads::new(self.block, self.strays || !self.family.reads_exactly());
        let mut elements = Vec::new();
        for n in 0..self.block[0] * self.block[1] / self.per_value {
            let index = [n * self.per_value % self.block[0], n * self.per_value / self.block[0]];
            if self.is_plain_move() {
                elements.push(loads.element(&operands[0], "at.src0", index));
                continue;
            }
            let inputs = list(operands.len() as i64, &mut |k| {
                let (operand, first) = (&operands[k as usize], format!("at.src{k}"));
                if sources[k as usize].op.is_load() {
                    if self.per_value == 1 {
                        return loads.element(operand, &first, index).text;
                    }
                    let mut parts = Vec::new();
                    for next in 0..self.per_value {
                        parts.push(loads.element(operand, &first, [index[0] + next, index[1]]));
                    }
                    return pack(&parts, operand.width, 0);
                }
                let (row, distance) = loads.row(operand, &first, index);
                format!("{row} + {distance}")
            });
            elements.push(Element {
                text: loads.bind(format!("element{n}"), format_args!("value({inputs})")),
                origin: None,
            });
        }
        let width = self.terms[self.terms.len() - 1].dtype.width() * self.per_value;
        if let Some(spread) = self.spread {
            elements = spread.apply(elements, width);
        }
        let words = (elements.len() as i64 * width + 3) / 4;
        let packed = list(words, &mut |n| pack(&elements, width, n));
        emit!(
            *out,
            "alias Packed = array<u32, PACKED_WORDS>;\nfn load_block(at: Cursor) -> Packed {{\n{}  return Packed({packed});\n}}\n",
            loads.code
        );
        words
    }

    /// `fn store_block(position, Stored)`, and `fn stored(position)` for what one row holds now.
    fn write_destination(&self, dst: &Operand, out: &mut String) -> i64 {
        let [length, rows] = self.stored;
        let words = length * dst.width / 4;
        *out += "alias Stored = array<u32, STORED_WORDS>;\nfn store_block(position: i32, words: Stored) {\n";
        for row in 0..rows {
            let position = format!("(position + {row} * dst_stride1)");
            dst.store(&position, words, &|n| format!("words[{}]", row * words + n), out);
        }
        *out += "}\n";
        if rows == 1 {
            let mut loads = Loads::new(self.stored, true);
            let old = list(words, &mut |n| loads.word(dst, "position", n));
            emit!(*out, "fn stored(position: i32) -> Stored {{\n{}  return Stored({old});\n}}\n", loads.code);
        }
        words * rows
    }
}

/// The rank-generic helpers that `shaders/cursor.wgsl` describes.
fn write_cursor(names: &[String], rank: usize, out: &mut String) {
    let each = |field: &dyn Fn(&str) -> String| list(names.len() as i64, &mut |k| field(&names[k as usize]));
    emit!(*out, "struct Cursor {{ {} }}\n", each(&|name| format!("{name}: i32")));
    emit!(
        *out,
        "fn origin() -> Cursor {{\n  return Cursor({});\n}}\n",
        each(&|name| format!("{name}_offset_first_element"))
    );
    let moved = each(&|name| format!("at.{name} + by.{name} * steps"));
    emit!(*out, "fn moved(at: Cursor, by: Cursor, steps: i32) -> Cursor {{\n  return Cursor({moved});\n}}\n");
    // Axes 0 and 1 belong to the block.
    let axes = |item: &dyn Fn(i64) -> String| list(rank as i64 - 2, &mut |k| item(k + 2));
    let extents = axes(&|axis| format!("dst_dim{axis}"));
    let strides = axes(&|axis| format!("Cursor({})", each(&|name| format!("{name}_stride{axis}"))));
    emit!(*out, "fn load_axes() {{\n  extents = array({extents});\n  strides = array({strides});\n}}\n");
}

/// `Inputs`, which is the part of a cursor that loads need, for tables in workgroup memory.
fn write_inputs(operands: i64, inputs: i64, out: &mut String) {
    let fields = list(inputs, &mut |k| format!("at.src{k}"));
    let items =
        list(operands, &mut |k| if (1..=inputs).contains(&k) { format!("inputs[{}]", k - 1) } else { "0".into() });
    emit!(
        *out,
        "alias Inputs = array<i32, {inputs}>;\nfn inputs_of(at: Cursor) -> Inputs {{\n  return Inputs({fields});\n}}\n"
    );
    emit!(*out, "fn at_inputs(inputs: Inputs) -> Cursor {{\n  return Cursor({items});\n}}\n");
}
