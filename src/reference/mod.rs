//! The CPU reference: plain loops, written from the definitions, that the GPU's results must equal.
//!
//! It shares no code with the layouts, the planner or the writer, and nothing here is fast.

mod array;
mod copies;
mod maths;
mod reductions;
mod resize;
mod selection;
mod values;
mod warp;

pub use array::Array;
pub use copies::{Side, cnhw_to_nchw, copy_tensor, nchw_to_cnhw, permute, transpose_batched};
pub use maths::{binary, unary};
pub use reductions::{arg_extremum, bin_edges, cumsum, finite_range, histogram, reduce, reduced_dtype};
pub use resize::{Resize, level, resize};
pub use selection::{flatnonzero, put, put_along_axis, take, take_along_axis, topk};
pub use values::{cast, from_f64, is_nan, to_f64};
pub use warp::{Warp, warp};
