//! Wraps a user's WGSL in a complete shader, with the loads and stores that it names.
//!
//! The program's arguments are the declared ones, and then one for each layout in each of their
//! sources. Its scalars are the parameters and the three counts of the grid; then, for each
//! argument, its `size`, `position`, `is_packed` and `first_row`, and its constants.

mod accessors;
mod entry;
mod spec;
mod text;

pub(crate) use spec::Role;
pub use spec::{Declaration, KernelSpec};
pub(crate) use text::UserText;

use super::numbers::user_type;
use super::{Program, TensorArgument, Texture, Writer, place_rows};
use crate::source::Term;

/// What the arguments of a run turned out to be. A kernel has one pipeline for each variant.
#[derive(Clone, PartialEq)]
pub(crate) struct Variant {
    /// For each argument.
    pub terms: Vec<Vec<Term>>,
    /// Each thread of the elementwise form takes several elements, which is faster and takes longer to compile.
    pub is_tuned: bool,
}

impl Variant {
    /// The rows of the table for each axis of an argument.
    pub fn place_rows(&self) -> usize {
        place_rows(self.terms.iter().map(|terms| leaves(terms).len()).max().unwrap_or(0))
    }
}

fn leaves(terms: &[Term]) -> Vec<&Term> {
    terms.iter().filter(|term| term.op.has_layout()).collect()
}

impl UserText {
    pub fn write(&self, variant: &Variant) -> Program {
        let mut writer = Writer::default();
        writer.program.arguments = (0..self.spec.tensors.len()).map(|index| self.argument(index)).collect();
        writer.scalars.extend(self.spec.params.iter().map(|(name, dtype)| (parameter_name(name), user_type(*dtype))));
        writer.scalars.extend(["grid_x", "grid_y", "grid_z"].map(|name| (name.into(), "u32")));
        for (index, terms) in variant.terms.iter().enumerate() {
            self.write_accessors(index, terms, &mut writer);
        }

        // Directives open a module, and pieces are recorded in the order that the user's text names them.
        let accessors = std::mem::take(&mut writer.code);
        let [header, body] = [&self.header, &self.body].map(|text| text.quote(&mut writer));
        writer.add_quote(header);
        self.write_entry(body, variant, &mut writer);
        writer.code += &accessors;
        writer.add_places(variant.place_rows());
        writer.finish()
    }

    fn argument(&self, index: usize) -> TensorArgument {
        let declared = &self.spec.tensors[index];
        let mut argument = TensorArgument::of_any_shape(declared.name.clone(), declared.dtype);
        argument.stem = stem(index, declared);
        (argument.shape, argument.by_value) = (declared.shape.clone(), self.spec.dimensions_by_value);
        argument.writable = declared.role == Role::Output;
        if let Some(texel) = self.texels[index] {
            argument.texture =
                if argument.writable { Texture::Write(texel) } else { Texture::Read(texel.sampled_as()) };
        }
        argument
    }
}

/// Opens the names of an argument's pieces. The number keeps them apart from every other name.
fn stem(index: usize, declared: &Declaration) -> String {
    format!("tensor{index}_{}", declared.name)
}

fn parameter_name(name: &str) -> String {
    format!("param_{name}")
}
