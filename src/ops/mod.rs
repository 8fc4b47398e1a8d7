//! The library's operations, as pure functions from sources to a recording.

pub(crate) mod assembly;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod draw;
mod explain;
pub(crate) mod extrema;
pub(crate) mod host;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod image;
mod job;
pub(crate) mod kernel;
pub(crate) mod named;
pub(crate) mod pad;
pub(crate) mod roll;
pub(crate) mod take;
pub(crate) mod textures;

pub use explain::Step;
pub(crate) use explain::explain;
pub(crate) use job::{Fill, Job, Key, Operation, Outline, Set};
