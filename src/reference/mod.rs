//! The CPU reference: plain loops, written from the definitions, that the GPU's results must equal.
//!
//! It shares no code with the layouts, the planner or the writer, and nothing here is fast.

mod array;
mod copies;
mod values;

pub use array::Array;
pub use copies::{Side, cnhw_to_nchw, copy_tensor, nchw_to_cnhw, permute, transpose_batched};
pub use values::{arg_extremum, binary, cast, is_nan, to_f64};
