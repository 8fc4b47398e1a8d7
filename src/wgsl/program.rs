//! A finished shader, and the record of what to bind to it.

use super::{Component, Quote, Storage, TensorArgument, emit, remember};
use crate::error::{Error, error};

/// The `vec4i`s in `table`. With a few other uniforms they fit the 16 KiB that every device can bind.
pub(crate) const TABLE_ROWS: usize = 960;
/// WGSL promises a struct only 1,023 members, so more uniforms than this go in nested ones.
const PAGE_WORDS: usize = 512;

/// Where one word of the uniform buffer comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Uniform {
    Component(usize, Component),
    Scalar(usize),
}

/// Binding 0 holds `uniforms` and then any table, and binding `n + 1` is `bindings[n]`.
#[derive(Default)]
pub(crate) struct Program {
    pub wgsl: String,
    pub arguments: Vec<TensorArgument>,
    pub uniforms: Vec<Uniform>,
    pub has_table: bool,
    pub bindings: Vec<(usize, Storage)>,
    pub(super) quotes: Vec<Quote>,
}

impl Program {
    /// The word of the uniform buffer at which the table starts.
    pub fn table_start(&self) -> usize {
        self.uniforms.len().next_multiple_of(4)
    }

    pub fn uniform_bytes(&self) -> usize {
        (4 * self.table_start() + if self.has_table { 16 * TABLE_ROWS } else { 0 }).max(16)
    }

    /// Whether a user wrote part of it, so that it may not compile.
    pub fn has_user_text(&self) -> bool {
        !self.quotes.is_empty()
    }

    /// The error for a compiler's message about a byte offset of the program.
    pub fn blame(&self, offset: usize, message: &str) -> Error {
        // A message about the code around a quote, such as a wrong result type, goes to the nearest.
        match self.quotes.iter().min_by_key(|quote| quote.distance_to(offset)) {
            Some(quote) => quote.blame(offset, &self.without_stems(message)),
            None => error!(Shader, "a kernel did not compile: {message}"),
        }
    }

    fn without_stems(&self, message: &str) -> String {
        let mut out = String::new();
        for word in message.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
            let renamed =
                self.arguments.iter().find_map(|argument| Some([&argument.name, word.strip_prefix(&argument.stem)?]));
            out.extend(renamed.unwrap_or(["", word]));
        }
        out
    }

    /// Records the piece that a word names, and gives it if it is a uniform.
    pub(super) fn ask_for_piece(&mut self, word: &str) -> Option<Uniform> {
        for (index, argument) in self.arguments.iter_mut().enumerate() {
            let Some(suffix) = argument.suffix_of(word) else { continue };
            if let Some(storage) = argument.storage_named(suffix) {
                argument.storage(storage);
                remember(&mut self.bindings, (index, storage));
            } else if let Some(component) = Component::named(suffix) {
                return argument.record(component).then_some(Uniform::Component(index, component));
            }
        }
        None
    }

    pub(super) fn path_to(&mut self, uniform: Uniform, name: &str) -> String {
        match remember(&mut self.uniforms, uniform) / PAGE_WORDS {
            0 => format!("uniforms.{name}"),
            page => format!("uniforms.page{page}.{name}"),
        }
    }

    /// Declares what was asked for.
    pub(super) fn interface(&self, scalars: &[(String, &str)]) -> String {
        let mut pages = vec![String::new(); self.uniforms.len().div_ceil(PAGE_WORDS).max(1)];
        for (place, uniform) in self.uniforms.iter().enumerate() {
            let page = &mut pages[place / PAGE_WORDS];
            match *uniform {
                Uniform::Component(index, piece) => emit!(*page, "    {}_{piece}: i32,", self.arguments[index].stem),
                Uniform::Scalar(index) => emit!(*page, "    {}: {},", scalars[index].0, scalars[index].1),
            }
        }
        let (mut out, mut members) = (String::new(), pages.remove(0));
        for (number, page) in (1..).zip(pages) {
            emit!(out, "struct UniformPage{number} {{\n{page}}}\n");
            emit!(members, "    @align(16) page{number}: UniformPage{number},");
        }
        if self.has_table {
            emit!(members, "    table: array<vec4i, {TABLE_ROWS}>,");
        }
        if !members.is_empty() {
            emit!(out, "struct Uniforms {{\n{members}}}\n\n@group(0) @binding(0) var<uniform> uniforms: Uniforms;");
        }
        for (slot, &(index, storage)) in (1..).zip(&self.bindings) {
            emit!(out, "@group(0) @binding({slot}) {};", self.arguments[index].declaration(storage));
        }
        self.arguments.iter().for_each(|argument| argument.declare_constants(&mut out));
        out
    }
}
