//! Tensors on WebGPU: bit-exact layout changes in any dtype, maths, reductions and resizing.
//!
//! Most operations are `destination view ← source`. A [`Tensor`] is a view of a GPU buffer, and a
//! [`Source`] is anything with a value at each index. Sources are lazy, so a chain is one pass.
//!
//! ```
//! use restride::{DType, Gpu};
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::new().await?;
//! let pixels = gpu.from_slice(&[1u8, 2, 3, 4, 5, 6], &[2, 3])?;
//! let planes = pixels.permute(&[1, 0])?.cast(DType::Float32)?.mul(0.5)?;
//! assert_eq!(planes.read::<f32>().await?, [0.5, 2.0, 1.0, 2.5, 1.5, 3.0]);
//! # Ok::<(), restride::Error>(())
//! # }).unwrap();
//! ```

#![warn(missing_docs)]
// Only in a browser is an engine bound to its thread.
#![cfg_attr(target_arch = "wasm32", allow(clippy::arc_with_non_send_sync))]

// Each module imports only from those above it.
mod error;

mod dtype;

mod scalar;

mod texel;

mod limits;

mod tokens;

mod layout;

mod source;

mod wgsl;

mod recording;

mod kernels;

mod plan;

mod ops;

mod engine;

mod context;

mod tensor;

pub mod reference;

#[cfg(all(target_arch = "wasm32", any(feature = "js", feature = "js-reference")))]
mod wasm;

pub use context::TextureOptions;
pub use dtype::{DType, Element};
pub use engine::{ErrorHandler, Kernels, MemoryUse, Options};
pub use error::{Code, Error, Result};
pub use half;
pub use kernels::Family;
pub use layout::{MAX_ELEMENTS, MAX_RANK, Slice};
pub use limits::Limits;
pub use ops::{
    Step, host::Strided, kernel::Grid, named::Matrices, pad::PadMode, resize::ResizeOptions, warp::WarpOptions,
};
pub use scalar::Scalar;
pub use source::{BinaryOp, CacheMode, Filter, MAX_INPUTS, MAX_NODES, Reduction, UnaryOp};
pub use tensor::{Gpu, Kernel, Lazy, Operand, Program, ReduceOptions, Source, Stored, Tensor, Value};
pub use texel::Region;
pub use wgpu;
pub use wgsl::{Component, Declaration, KernelSpec, Storage, TensorArgument};
