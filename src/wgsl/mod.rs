//! Writes WGSL. The library's kernels and users' kernels come from the same [`Writer`].
//!
//! Code asks for a piece of a tensor argument by naming it, as in `src_dim0`. The writer keeps the
//! declarations that `main` reaches, and declares only the pieces that those name.

mod argument;
mod block;
mod consumer;
pub(crate) mod files;
mod general;
mod maths;
mod names;
mod numbers;
mod order;
mod planned;
mod print;
mod program;
mod quote;
mod statements;
mod unroll;
mod user;
mod value;

pub use argument::{Component, Storage, TensorArgument};
pub(crate) use argument::{Texture, Word};
pub(crate) use block::{Access, Spread};
pub(crate) use consumer::{Consumer, Stores};
pub(crate) use files::shader;
pub(crate) use general::{ENTRY_ROWS, GENERAL_THREADS, GeneralKernel, place_rows};
pub(crate) use planned::{Kernel, Template};
pub(crate) use program::{Program, TABLE_ROWS, Uniform};
pub use user::{Declaration, KernelSpec};
pub(crate) use user::{Role, UserText, Variant};

use crate::dtype::DType;
use crate::source::{Op, Term};
use quote::Quote;

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {
        $crate::wgsl::append_line(&mut $out, format_args!($($text)+))
    };
}
pub(crate) use emit;

pub(crate) fn append_line(out: &mut String, text: std::fmt::Arguments) {
    // Writing to a `String` cannot fail.
    let _ = std::fmt::write(out, text);
    out.push('\n');
}

/// Helpers that any kernel may call.
const LIBRARY: [&str; 7] = [
    shader!("branches"),
    shader!("words"),
    shader!("integers"),
    shader!("floats"),
    shader!("keys"),
    shader!("maths"),
    shader!("pixels"),
];

/// WGSL under construction.
#[derive(Default)]
struct Writer {
    /// Declarations in any order, with a statement to a line.
    code: String,
    quotes: Vec<Quote>,
    /// The name and WGSL type of each one-word parameter.
    scalars: Vec<(String, &'static str)>,
    /// Its arguments, and what has been asked of them.
    program: Program,
}

impl Writer {
    fn add_constants(&mut self, constants: &[(&str, i64)]) {
        for (name, value) in constants {
            emit!(self.code, "const {} = {value};", name.to_ascii_uppercase());
        }
    }

    /// Adds `start_thread`, which calls `run_thread`. With `may_probe`, it asks the device about what the terms convert.
    fn add_start(&mut self, terms: &[Term], may_probe: bool) {
        let is_rounded_word = |term: &Term| match term.op {
            Op::Cast { input } => {
                terms[input].dtype.is_integer() && terms[input].dtype.width() == 4 && term.dtype.is_computable_float()
            }
            _ => false,
        };
        let computes = |term: &Term| matches!(term.op, Op::Cast { .. }) || term.op.is_arithmetic();
        let converts_halves = terms.iter().any(|term| term.dtype == DType::Float16) && terms.iter().any(computes);
        let probes = may_probe && (converts_halves || terms.iter().any(is_rounded_word));
        self.code += if probes { shader!("probe") } else { shader!("no_probe") };
    }

    /// Puts a user's text here.
    fn add_quote(&mut self, quote: Quote) {
        emit!(self.code, "{}{}", print::QUOTE_MARK, self.quotes.len());
        self.quotes.push(quote);
    }

    /// Records the piece or scalar that a word names. If that is a uniform, it gives the code that reads it.
    // Reading a uniform in place keeps a barrier legal in a loop that a dimension bounds.
    fn ask(&mut self, word: &str) -> Option<String> {
        if word == "table" {
            self.program.has_table = true;
            return Some("uniforms.table".into());
        }
        let scalar = self.scalars.iter().position(|(name, _)| name == word).map(Uniform::Scalar);
        let uniform = scalar.or_else(|| self.program.ask_for_piece(word))?;
        Some(self.program.path_to(uniform, word))
    }

    fn finish(mut self) -> Program {
        let (code, mut quotes) = (std::mem::take(&mut self.code), std::mem::take(&mut self.quotes));
        let texts: Vec<&str> = [code.as_str()].into_iter().chain(LIBRARY).collect();
        let mut wgsl = print::print(&texts, &mut quotes, &mut |word| self.ask(word));
        wgsl += &self.program.interface(&self.scalars);
        quotes.retain(|quote| quote.start.is_some());
        Program { wgsl, quotes, ..self.program }
    }
}

/// Keeps each item once, in the order of first use, and gives its place.
fn remember<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// `item(0), item(1), …`
fn list(count: usize, item: &mut dyn FnMut(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}
