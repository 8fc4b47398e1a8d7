//! Loads and stores for a block of elements whose shape is fixed in the pipeline.
//!
//! Each word is loaded once, as widely as alignment allows. Which bits go where is known here, so
//! the shader does no index arithmetic inside a block.

use super::{Word, emit, list};

/// How a kernel reaches one operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub word: Word,
    /// The operand whose binding it reads: itself, unless they share a buffer.
    pub via: usize,
    /// The stride along each axis of the block, where the pipeline fixes it.
    pub strides: [Option<i64>; 2],
    /// Every row of a block starts on a `word`.
    pub aligned: bool,
}

impl Access {
    /// One element at a time, at any position.
    pub fn single(via: usize, width: i64) -> Access {
        Access { word: Word::within(width), via, strides: [Some(0); 2], aligned: width >= 4 }
    }

    /// The block's lowest position, relative to its first, along the fixed strides.
    pub fn lowest(&self, block: [i64; 2]) -> i64 {
        (0..2).map(|k| (block[k] - 1) * self.strides[k].unwrap_or(0).min(0)).sum()
    }

    /// The positions that one row of a block spans.
    pub fn row_span(&self, block: [i64; 2]) -> i64 {
        1 + (0..2).map(|k| (block[k] - 1) * self.strides[k].unwrap_or(0).abs()).sum::<i64>()
    }
}

/// The WGSL type of an element's bits.
pub(super) fn bits_type(width: i64) -> &'static str {
    Word::within(width).wgsl()
}

/// An element's bits in WGSL.
pub(super) struct Element {
    pub text: String,
    /// The word and the byte in it, for a narrow element that was loaded and not changed.
    pub origin: Option<(String, i64)>,
}

/// One operand, as the generated code names it.
pub(super) struct Operand<'a> {
    pub name: &'a str,
    /// The argument whose `ptr` holds it.
    pub holder: &'a str,
    pub width: i64,
    pub access: Access,
}

impl Operand<'_> {
    /// The array index of the word that holds the element at `position`.
    fn index(&self, position: &str) -> String {
        let shift = i64::from(self.access.word.bytes().ilog2()) - i64::from(self.width.ilog2());
        format!("({position} {} {}u)", if shift < 0 { "<<" } else { ">>" }, shift.abs())
    }

    /// Stores consecutive words from `position` on. `word(n)` is the n-th.
    pub fn store(&self, position: &str, count: i64, word: &dyn Fn(i64) -> String, out: &mut String) {
        let per_store = self.access.word.bytes() / 4;
        for k in 0..count / per_store {
            let place = format!("{}_ptr[{} + {k}]", self.holder, self.index(position));
            let value = vector(per_store, &mut |w| word(k * per_store + w));
            match self.access.word {
                Word::Atomic => emit!(*out, "atomicStore(&{place}, {value});"),
                _ => emit!(*out, "{place} = {value};"),
            }
        }
    }

    /// The same, for the `first` few elements alone. No other thread may store in the last vector that they reach.
    pub fn store_first(&self, position: &str, first: &str, count: i64, word: &dyn Fn(i64) -> String, out: &mut String) {
        let (per_store, width) = (self.access.word.bytes() / 4, self.width);
        for start in (0..count).step_by(per_store as usize) {
            emit!(*out, "if ({first} * {width} > {}) {{", 4 * start);
            emit!(*out, "let moved = {position} + {};", 4 * start / width);
            let mut old = Loads::new([1, 1], false);
            let olds: Vec<String> = (0..per_store).map(|n| old.word(self, "moved", n)).collect();
            *out += &old.code;
            let blended = |n| {
                let mask = format!("byte_mask(0, {first} * {width} - {})", 4 * (start + n));
                format!("blend({}, {}, {mask})", olds[n as usize], word(start + n))
            };
            self.store("moved", per_store, &blended, out);
            emit!(*out, "}}");
        }
    }

    /// Stores the bits of one element of a word or more.
    pub fn store_element(&self, position: &str, bits: &str, out: &mut String) {
        let word = |n| if self.width == 4 { bits.into() } else { format!("{bits}[{n}]") };
        self.store(position, self.width / 4, &word, out);
    }

    /// Writes `fn {name}(position) -> bits`, which loads one element from anywhere.
    pub fn write_fetch(&self, name: &str, out: &mut String) {
        let mut loads = Loads::new([1, 1], true);
        let element = loads.element(self, "position", [0, 0]).text;
        emit!(*out, "fn {name}(position: i32) -> {} {{\n{}return {element};\n}}", bits_type(self.width), loads.code);
    }
}

fn vector(words: i64, word: &mut dyn FnMut(i64) -> String) -> String {
    if words == 1 {
        return word(0);
    }
    format!("{}({})", bits_type(4 * words), list(words as usize, &mut |n| word(n as i64)))
}

/// The statements of a function that loads blocks.
pub(super) struct Loads {
    pub code: String,
    /// Starts the names of rows, so that one operand can have two blocks.
    pub cursor: &'static str,
    bound: Vec<String>,
    block: [i64; 2],
    /// Part of a block may lie outside its buffer, and is then thrown away.
    may_overrun: bool,
}

impl Loads {
    pub fn new(block: [i64; 2], may_overrun: bool) -> Loads {
        Loads { code: String::new(), cursor: "at", bound: Vec::new(), block, may_overrun }
    }

    /// Declares a name once.
    pub fn bind(&mut self, name: String, value: std::fmt::Arguments) -> String {
        if !self.bound.contains(&name) {
            self.bound.push(name.clone());
            emit!(self.code, "let {name} = {value};");
        }
        name
    }

    /// The name of the lowest position in an element's row, and the element's distance from it.
    pub fn row(&mut self, operand: &Operand, first: &str, index: [i64; 2]) -> (String, i64) {
        let Operand { name, access, .. } = operand;
        let lowest = access.lowest(self.block);
        let (mut row, mut start, mut distance) =
            (format!("{}_{name}", self.cursor), format!("{first} + {lowest}"), -lowest);
        for (axis, stride) in access.strides.iter().enumerate() {
            match stride {
                Some(stride) => distance += index[axis] * stride,
                None => {
                    row += &format!("_{}", index[axis]);
                    start += &format!(" + {} * {name}_stride{axis}", index[axis]);
                }
            }
        }
        (self.bind(row, format_args!("{start}")), distance)
    }

    /// The n-th 32-bit word from the one that holds the start of a row.
    fn raw_word(&mut self, operand: &Operand, row: &str, n: i64) -> String {
        let (ptr, word) = (operand.holder, operand.access.word);
        let per_load = word.bytes() / 4;
        let mut index = format!("u32({} + {})", operand.index(row), n / per_load);
        if self.may_overrun || !operand.access.aligned && n > 0 {
            index = format!("min({index}, arrayLength(&{ptr}_ptr) - 1u)");
        }
        let load = if word == Word::Atomic { "atomicLoad(&" } else { "(" };
        let name = self.bind(format!("{row}_load{}", n / per_load), format_args!("{load}{ptr}_ptr[{index}])"));
        if per_load == 1 { name } else { format!("{name}[{}]", n % per_load) }
    }

    /// The n-th 32-bit word from the start of a row.
    pub fn word(&mut self, operand: &Operand, row: &str, n: i64) -> String {
        let low = self.raw_word(operand, row, n);
        if operand.access.aligned {
            return low;
        }
        let shift = format!("(u32({row} * {}) & 24u)", 8 * operand.width);
        if (operand.access.row_span(self.block) - 1) * operand.width == 4 * n {
            return format!("({low} >> {shift})");
        }
        let high = self.raw_word(operand, row, n + 1);
        self.bind(format!("{row}_word{n}"), format_args!("join({low}, {high}, {shift})"))
    }

    /// The element at `index` of the block that starts at the position `first`.
    pub fn element(&mut self, operand: &Operand, first: &str, index: [i64; 2]) -> Element {
        let (row, distance) = self.row(operand, first, index);
        let (width, byte) = (operand.width, distance * operand.width);
        if width >= 4 {
            return Element { text: vector(width / 4, &mut |w| self.word(operand, &row, byte / 4 + w)), origin: None };
        }
        let word = self.word(operand, &row, byte / 4);
        let text = format!("(({word} >> {}u) & {}u)", byte % 4 * 8, (1i64 << (8 * width)) - 1);
        Element { text, origin: Some((word, byte % 4)) }
    }
}

/// A block as runs of elements with zeros between them. Each run starts on a word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Spread {
    pub run: i64,
    pub spacing: i64,
}

impl Spread {
    pub(super) fn apply(self, elements: Vec<Element>, width: i64) -> Vec<Element> {
        let mut spread = Vec::new();
        for (n, element) in (1..).zip(elements) {
            spread.push(element);
            let zeros = if n % self.run == 0 { (-(spread.len() as i64 * width) & 3) / width } else { self.spacing - 1 };
            for _ in 0..zeros {
                spread.push(Element { text: format!("{}()", bits_type(width)), origin: None });
            }
        }
        spread
    }
}

/// The n-th word of elements laid side by side.
pub(super) fn pack(elements: &[Element], width: i64, n: i64) -> String {
    if width >= 4 {
        let element = &elements[(4 * n / width) as usize].text;
        return if width == 4 { element.clone() } else { format!("{element}[{}]", n % (width / 4)) };
    }
    let parts = &elements[(4 * n / width) as usize..];
    let mut unchanged = parts[0].origin.as_ref().map(|origin| &origin.0).filter(|_| parts.len() as i64 * width >= 4);
    let mut out = String::new();
    for (part, byte) in parts.iter().zip((0..4).step_by(width as usize)) {
        unchanged =
            unchanged.filter(|&word| matches!(&part.origin, Some(origin) if origin.0 == *word && origin.1 == byte));
        out += &if byte == 0 { part.text.clone() } else { format!(" | ({} << {}u)", part.text, 8 * byte) };
    }
    unchanged.cloned().unwrap_or(out)
}
