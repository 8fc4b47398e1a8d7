//! The kernel families. Each says what it can run and works out its launch; `plan` chooses among them.

pub(crate) mod blocks;
mod box_shape;
pub(crate) mod boxes;
pub(crate) mod consumers;
mod copies;
pub(crate) mod gather;
pub(crate) mod general;
mod launch;
mod piece;
mod task;
pub(crate) mod tiles;
mod walk;

pub(crate) use copies::{CopyTable, SmallCopy};
pub(crate) use launch::Launch;
pub(crate) use piece::{Piece, SECTOR};
pub(crate) use task::Task;

use crate::error::{Error, Result, error};

/// The threads that share a tile or a box. A device with fewer runs neither.
const THREADS: i64 = 256;

/// A kind of tuned kernel. docs/architecture.md describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Family {
    Runs,
    Blocks,
    ShortAxis,
    Staged,
    Elements,
    Tiles,
    Boxes,
    GatherRuns,
    GatherElements,
}

impl Family {
    /// Every family, in the order of declaration.
    pub const ALL: [Family; 9] = {
        use Family::*;
        [Runs, Blocks, ShortAxis, Staged, Elements, Tiles, Boxes, GatherRuns, GatherElements]
    };

    /// As `explain` shows it.
    pub const fn name(self) -> &'static str {
        ["runs", "blocks", "short-axis", "staged", "elements", "tiles", "boxes", "gather-runs", "gather-elements"]
            [self as usize]
    }
}

impl std::str::FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Family> {
        let found = Family::ALL.into_iter().find(|family| family.name() == name);
        found.ok_or_else(|| {
            error!(InvalidArgument, "kernels must be 'auto', 'general', 'tuned' or a family, not '{name}'")
        })
    }
}

/// Declares a struct of numbers that a shader knows by the names of its fields.
macro_rules! shader_values {
    ($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        struct $name {
            $($(#[$field_doc])* $field: i64,)*
        }

        impl $name {
            fn named(&self) -> Vec<(&'static str, i64)> {
                vec![$((stringify!($field), self.$field)),*]
            }
        }
    };
}
use shader_values;

/// The greatest power of two that divides a number other than 0.
fn power_of_two_in(value: i64) -> i64 {
    value.isolate_lowest_one()
}
