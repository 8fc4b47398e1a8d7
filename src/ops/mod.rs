//! The library's operations, as pure functions from sources to a recording.

pub(crate) mod assembly;
#[cfg(test)]
mod coverage;
pub(crate) mod cumsum;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod draw;
mod explain;
pub(crate) mod extrema;
#[cfg(test)]
mod extremes;
mod filters;
pub(crate) mod histogram;
pub(crate) mod host;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod image;
mod indexed;
pub(crate) mod indexing;
mod job;
pub(crate) mod kernel;
pub(crate) mod named;
pub(crate) mod pad;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod placement;
pub(crate) mod put;
pub(crate) mod reduce;
pub(crate) mod resize;
pub(crate) mod roll;
pub(crate) mod take;
pub(crate) mod textures;
pub(crate) mod topk;
pub(crate) mod warp;

pub use explain::Step;
pub(crate) use explain::explain;
pub(crate) use job::{Fill, Job, Key, Operation, Outline, Set};
