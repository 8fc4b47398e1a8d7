//! Writes WGSL. The library's kernels and users' kernels come from the same [`Writer`].
//!
//! A text asks for a piece of a tensor argument by naming it, as in `src_dim0`. The writer records
//! the pieces, and declares only those.

mod argument;
mod block;
mod formula;
mod planned;
mod spec;
mod unroll;
mod user;

pub use argument::{Component, Storage, TensorArgument};
pub(crate) use argument::{Texture, Word};
pub(crate) use block::{Access, Spread};
pub(crate) use planned::{Family, Kernel};
pub(crate) use spec::Role;
pub use spec::{Declaration, KernelSpec};
pub(crate) use user::{ELEMENTWISE_RUNS, ELEMENTWISE_THREADS, Form};

use crate::error::{Error, error};
use crate::tokens::{Tokens, mistake};

/// Appends formatted text to a `String`.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {
        $crate::writer::append(&mut $out, format_args!($($text)+))
    };
}
pub(crate) use emit;

pub(crate) fn append(out: &mut String, text: std::fmt::Arguments) {
    // Writing to a `String` cannot fail.
    let _ = std::fmt::write(out, text);
}

/// A file of `shaders/`, without its comments.
macro_rules! shader {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".wgsl"))
    };
}
pub(crate) use shader;

/// Keeps the name of a user's parameter apart from every other.
const PARAM_PREFIX: &str = "kernel_param_";

/// Where one word of the uniform buffer comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Uniform {
    Component(usize, Component),
    Scalar(usize),
}

/// A stretch of the user's own text inside a program.
struct Quote {
    text: String,
    /// Offsets in the program and in the text, from which the two run side by side.
    anchors: Vec<(usize, usize)>,
}

/// WGSL under construction and, once finished, the record of what to bind to it.
/// Binding 0 holds `uniforms`, and binding `n + 1` is `bindings[n]`.
#[derive(Default)]
pub(crate) struct Writer {
    pub wgsl: String,
    pub arguments: Vec<TensorArgument>,
    /// The name and WGSL type of each one-word parameter.
    pub scalars: Vec<(String, &'static str)>,
    pub uniforms: Vec<Uniform>,
    pub bindings: Vec<(usize, Storage)>,
    quotes: Vec<Quote>,
}

/// A finished [`Writer`].
pub(crate) type Program = Writer;

impl Writer {
    /// Appends generated text, recording the pieces that it names.
    pub fn push(&mut self, text: &str) {
        self.scan(text, false);
    }

    /// Only the user's text can name the user's parameters. Returns its anchors.
    fn scan(&mut self, text: &str, is_users: bool) -> Vec<(usize, usize)> {
        let mut anchors = vec![(self.wgsl.len(), 0)];
        let (mut copied, mut previous) = (0, "");
        for (at, token) in Tokens::new(text) {
            // A member may share a name with a piece. Reading the uniform in place, not through a
            // private variable, keeps a barrier legal in a loop that a dimension bounds.
            let declares = text[at + token.len()..].trim_ascii_start().starts_with(':');
            let is_free = previous != "." && !declares;
            let is_param = is_free && is_users && self.ask(&format!("{PARAM_PREFIX}{token}"));
            if is_param || is_free && self.ask(token) {
                emit!(self.wgsl, "{}uniforms.{}", &text[copied..at], if is_param { PARAM_PREFIX } else { "" });
                anchors.push((self.wgsl.len(), at));
                copied = at;
            }
            previous = token;
        }
        self.wgsl += &text[copied..];
        anchors
    }

    /// Appends the user's text, so that a compiler's message can point into it.
    pub fn quote(&mut self, text: &str, may_name_pieces: bool) {
        let mut anchors = vec![(self.wgsl.len(), 0)];
        if may_name_pieces {
            anchors = self.scan(text, true);
        } else {
            self.wgsl += text;
        }
        self.quotes.push(Quote { text: text.into(), anchors });
        self.wgsl += "\n";
    }

    /// Appends what another writer holds, which had no arguments to name.
    fn absorb(&mut self, other: Writer) {
        let mut copied = 0;
        for quote in &other.quotes {
            let start = quote.anchors[0].0;
            self.push(&other.wgsl[copied..start]);
            self.quote(&quote.text, false);
            copied = start + quote.text.len() + 1;
        }
        self.push(&other.wgsl[copied..]);
    }

    /// Records the piece or scalar that a word names, and tells whether it is a uniform.
    fn ask(&mut self, word: &str) -> bool {
        let mut uniform = self.scalars.iter().position(|(name, _)| name == word).map(Uniform::Scalar);
        for (index, argument) in self.arguments.iter_mut().enumerate() {
            let Some(suffix) = argument.suffix_of(word) else { continue };
            if let Some(storage) = argument.storage_named(suffix) {
                argument.storage(storage);
                remember(&mut self.bindings, (index, storage));
            } else if let Some(component) = argument.component_named(suffix) {
                uniform = argument.record(component).then_some(Uniform::Component(index, component));
            }
        }
        uniform.is_some_and(|uniform| {
            remember(&mut self.uniforms, uniform);
            true
        })
    }

    /// Declares what was asked for.
    pub fn finish(mut self) -> Program {
        let mut out = std::mem::take(&mut self.wgsl);
        if !self.uniforms.is_empty() {
            out += "struct Uniforms {\n";
            for uniform in &self.uniforms {
                match *uniform {
                    Uniform::Component(index, component) => {
                        emit!(out, "  {}_{component}: i32,\n", self.arguments[index].name)
                    }
                    Uniform::Scalar(index) => emit!(out, "  {}: {},\n", self.scalars[index].0, self.scalars[index].1),
                }
            }
            out += "}\n@group(0) @binding(0) var<uniform> uniforms: Uniforms;\n";
        }
        for (slot, &(index, storage)) in self.bindings.iter().enumerate() {
            emit!(out, "@group(0) @binding({}) ", slot + 1);
            self.arguments[index].declare_storage(storage, &mut out);
        }
        for argument in &self.arguments {
            argument.declare_constants(&mut out);
        }
        self.wgsl = out;
        self
    }

    /// Whether a user wrote part of it, so that it may not compile.
    pub fn has_user_text(&self) -> bool {
        !self.quotes.is_empty()
    }

    /// The error for a compiler's message about a byte offset of the program.
    pub fn blame(&self, offset: usize, message: &str) -> Error {
        // A message about the code around a quote, such as a wrong result type, goes to the nearest.
        let distance = |quote: &&Quote| {
            let (start, end) = (quote.anchors[0].0, quote.anchors[quote.anchors.len() - 1]);
            start.saturating_sub(offset) + offset.saturating_sub(end.0 + quote.text.len() - end.1)
        };
        let Some(quote) = self.quotes.iter().min_by_key(distance) else {
            return error!(Shader, "a kernel did not compile: {message}");
        };
        let next = quote.anchors.iter().position(|anchor| anchor.0 > offset).unwrap_or(quote.anchors.len());
        let (generated, written) = quote.anchors[next.max(1) - 1];
        let limit = quote.anchors.get(next).map_or(quote.text.len(), |anchor| anchor.1);
        mistake(&quote.text, limit.min(written + offset.saturating_sub(generated)), message)
    }
}

/// Keeps each item once, in the order of first use. Tells whether it was new.
fn remember<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let new = !list.contains(&item);
    if new {
        list.push(item);
    }
    new
}
