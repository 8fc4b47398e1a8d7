//! The calls whose arguments and results are all numbers.

use super::engine::Engine;
use super::wire::{Reader, numbers, source_words};
use crate::error::Result;
use crate::layout::{Layout, Slice};
use crate::ops::{Extremum, Matrices, PadMode};
use crate::source::{BinaryOp, Expr};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

/// The calls of [`Engine::derive`].
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Derive {
    Permute,
    Slice,
    Flip,
    Reshape,
    BroadcastTo,
    Squeeze,
    Unsqueeze,
    AsStrided,
    View,
    CacheModified,
    Advance,
    Cast,
    Binary,
    BinaryScalar,
    Index,
}

/// The calls of [`Engine::make`].
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Make {
    Zeros,
    Constant,
    Counting,
    Transform,
    Copy,
    BindTexture,
    Concat,
    Stack,
    Pad,
    Take,
    TakeListed,
    Argmax,
    Argmin,
    NchwToCnhw,
    CnhwToNchw,
}

/// The calls of [`Engine::perform`].
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Perform {
    Set,
    TransposeBatched,
    Explain,
    Encode,
    Memory,
    Flush,
    BeginBatch,
    EndBatch,
    Dispose,
}

fn slices(input: &mut Reader) -> Result<Vec<Slice>> {
    let mut slices = Vec::new();
    for _ in 0..input.index() {
        slices.push(match input.index() {
            0 => Slice::Index(input.int()),
            1 => input.text().parse()?,
            _ => Slice::Range { start: input.optional_int(), stop: input.optional_int(), step: input.int() },
        });
    }
    Ok(slices)
}

fn borrowed(sources: &[Expr]) -> Vec<&Expr> {
    sources.iter().collect()
}

#[wasm_bindgen]
impl Engine {
    /// A source over the same memory as the one that the words start with.
    pub fn derive(&self, call: Derive, words: &[f64]) -> Result<JsValue> {
        let input = &mut Reader::new(&self.0, words);
        let source = input.source()?;
        let with_list = |list: Vec<i64>, view: fn(&Layout, &[i64]) -> Result<Layout>| {
            source.rearrange(&|layout| view(layout, &list))
        };
        let with_axis =
            |axis: i64, view: fn(&Layout, i64) -> Result<Layout>| source.rearrange(&|layout| view(layout, axis));
        let derived = match call {
            Derive::Permute => with_list(input.ints(), Layout::permute),
            Derive::Reshape => with_list(input.ints(), Layout::reshape),
            Derive::BroadcastTo => with_list(input.ints(), Layout::broadcast_to),
            Derive::Flip => with_axis(input.int(), Layout::flip),
            Derive::Unsqueeze => with_axis(input.int(), Layout::unsqueeze),
            Derive::Squeeze => {
                let axis = input.optional_int();
                source.rearrange(&|layout| layout.squeeze(axis))
            }
            Derive::Slice => {
                let slices = slices(input)?;
                source.rearrange(&|layout| layout.slice(&slices))
            }
            Derive::AsStrided => Ok(source
                .view()?
                .as_strided(Layout::new(&input.ints(), input.optional_ints().as_deref(), input.int())?)?
                .expr()),
            Derive::View => Ok(source.view()?.reinterpret(input.dtype())?.expr()),
            Derive::CacheModified => source.cache_modified(input.text().parse()?),
            Derive::Advance => source.advance(input.int()),
            Derive::Cast => source.cast(input.dtype()),
            Derive::Binary => source.binary(BinaryOp::ALL[input.index()], &input.source()?),
            Derive::BinaryScalar => source.binary(BinaryOp::ALL[input.index()], &source.scalar(input.scalar())?),
            Derive::Index => source.index(),
        };
        Ok(source_words(&derived?))
    }

    /// A new source. The words start with the tensor to fill, if there is one.
    pub fn make(&self, call: Make, words: &[f64]) -> Result<JsValue> {
        let context = &self.0;
        context.check_alive()?;
        let input = &mut Reader::new(context, words);
        let out = input.optional_source()?;
        let out = out.as_ref();
        let made = match call {
            Make::Zeros => context.zeros(&input.ints(), input.dtype(), input.usage()),
            Make::Constant => Expr::constant(input.scalar(), &input.ints(), input.dtype()),
            Make::Counting => Expr::counting(input.scalar(), input.scalar(), &input.ints(), input.dtype()),
            Make::Transform => {
                let sources = input.sources()?;
                let names: Vec<String> = (0..input.index()).map(|_| input.text()).collect();
                Expr::transform(
                    &names.iter().map(String::as_str).collect::<Vec<_>>(),
                    &borrowed(&sources),
                    &input.text(),
                    input.dtype(),
                )
            }
            Make::Copy => context.copy(&input.source()?, input.usage()),
            Make::BindTexture => context.bind_texture(&input.source()?),
            Make::Concat => context.concat(&borrowed(&input.sources()?), input.int(), out),
            Make::Stack => context.stack(&borrowed(&input.sources()?), input.int(), out),
            Make::Pad => {
                let (source, widths) = (input.source()?, input.ints());
                let mode =
                    [PadMode::Constant(input.scalar()), PadMode::Edge, PadMode::Reflect, PadMode::Wrap][input.index()];
                context.pad(&source, widths.as_chunks().0, mode, out)
            }
            Make::Take => {
                let (source, indices) = (input.source()?, input.source()?);
                context.along(&source, input.optional_int(), &|source, axis| context.take(source, &indices, axis, out))
            }
            Make::TakeListed => {
                let (source, indices, shape) = (input.source()?, input.ints(), input.ints());
                context.along(&source, input.optional_int(), &|source, axis| {
                    context.take_listed(source, &indices, &shape, axis, out)
                })
            }
            Make::Argmax => context.arg_extremum(&input.source()?, Extremum::Max, input.optional_int(), out),
            Make::Argmin => context.arg_extremum(&input.source()?, Extremum::Min, input.optional_int(), out),
            Make::NchwToCnhw => context.nchw_to_cnhw(&input.source()?, input.array(), out),
            Make::CnhwToNchw => context.cnhw_to_nchw(&input.source()?, input.array(), out),
        };
        Ok(source_words(&made?))
    }

    /// A call that gives no source.
    pub fn perform(&self, call: Perform, words: &[f64]) -> Result<JsValue> {
        let context = &self.0;
        let input = &mut Reader::new(context, words);
        match call {
            Perform::Set => context.set(&input.source()?, &input.source()?)?,
            Perform::TransposeBatched => {
                let (a, b, [m, n, lda, ldb, batch]) = (input.source()?, input.source()?, input.array());
                context.transpose_batched(&a, &b, Matrices { m, n, lda, ldb, batch })?;
            }
            Perform::Explain => {
                let steps = Array::new();
                for step in context.explain(&input.source()?, &input.source()?)? {
                    steps.push(&Array::of3(
                        &step.kernel.into(),
                        &step.wgsl.into(),
                        &numbers(step.grid.map(i64::from).into()),
                    ));
                }
                return Ok(steps.into());
            }
            Perform::Encode => {
                let (dtype, mut bytes) = (input.dtype(), Vec::new());
                for _ in 0..input.index() {
                    bytes
                        .extend_from_slice(&bytemuck::bytes_of(&input.scalar().bits(dtype)?)[..dtype.width() as usize]);
                }
                return Ok(Uint8Array::from(&bytes[..]).into());
            }
            Perform::Memory => {
                let used = context.memory_use();
                return Ok(numbers(vec![used.live_bytes, used.cached_bytes, used.pipelines as i64]));
            }
            Perform::Flush => context.flush(),
            Perform::BeginBatch => context.begin_batch(),
            Perform::EndBatch => context.end_batch(),
            Perform::Dispose => context.dispose(),
        }
        Ok(JsValue::UNDEFINED)
    }
}
