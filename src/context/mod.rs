//! Each call as an operation on an engine: it finds memory for the result, and runs the recording.
//! The Rust and JavaScript APIs are handles over these.

mod consumers;
mod host;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
mod images;
mod indexing;
mod kernel;
mod literal;
mod stream;
mod textures;
mod tile;

pub(crate) use indexing::Indices;
pub(crate) use kernel::Argument;
pub(crate) use literal::encode;
pub use textures::TextureOptions;

use crate::dtype::DType;
use crate::engine::{Engine, Locked};
use crate::error::{Result, ensure};
use crate::layout::{Layout, element_count};
use crate::ops::assembly::Concat;
use crate::ops::named::{Matrices, large_shape, small_side};
use crate::ops::pad::{Pad, PadMode};
use crate::ops::{Fill, Job, Operation, Outline, Step, explain};
use crate::source::{Expr, View};
use std::sync::Arc;
use wgpu::BufferUsages;

#[derive(Clone)]
pub(crate) struct Context(pub Arc<Engine>);

/// Where a result goes.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    /// A new tensor, with these usages beside the usual ones.
    New(BufferUsages),
    Out(&'a Expr),
}

impl<'a> From<Option<&'a Expr>> for Target<'a> {
    fn from(out: Option<&'a Expr>) -> Target<'a> {
        out.map_or(Target::New(BufferUsages::empty()), Target::Out)
    }
}

impl Context {
    pub fn state(&self) -> Locked<'_> {
        self.0.lock()
    }

    /// Keeps a new tensor only if filling it worked.
    fn keep_if<T>(&self, made: Expr, fill: impl FnOnce(&Expr) -> Result<T>) -> Result<Expr> {
        fill(&made).inspect_err(|_| self.state().release(made.memory().id, true))?;
        Ok(made)
    }

    /// Runs `work` with a tensor that is released afterwards.
    fn with_scratch<T>(&self, scratch: Expr, work: impl FnOnce(&Expr) -> Result<T>) -> Result<T> {
        let result = work(&scratch);
        self.state().release(scratch.memory().id, false);
        result
    }

    /// Runs `fill` on a new tensor, or on an `out` that fits.
    fn fill(&self, shape: &[i64], dtype: DType, target: Target, fill: &dyn Fn(&Expr) -> Result<()>) -> Result<Expr> {
        match target {
            Target::New(usage) => {
                let memory = self.state().allocate(element_count(shape)? * dtype.width(), usage)?;
                self.keep_if(View::dense(memory, dtype, shape).expr(), fill)
            }
            Target::Out(out) => {
                let given = out.view()?.dtype;
                ensure!(
                    out.shape == shape,
                    InvalidDimensions,
                    "out has shape {:?}, and the result {shape:?}; give out the result's shape",
                    out.shape
                );
                ensure!(
                    given == dtype,
                    DtypeMismatch,
                    "out is {given}, and the result {dtype}; give out the result's dtype"
                );
                fill(out).map(|()| out.clone())
            }
        }
    }

    /// The result of an operation.
    pub fn produce(&self, operation: impl Operation, sources: &[&Expr], target: Target) -> Result<Expr> {
        self.run_into(operation.outline(sources)?, &Fill(operation), sources, target)
    }

    fn run_into(
        &self,
        Outline { shape, dtype }: Outline,
        job: &dyn Job,
        sources: &[&Expr],
        target: Target,
    ) -> Result<Expr> {
        self.fill(&shape, dtype, target, &|dst| self.state().run(job, &[&[dst], sources].concat()))
    }

    pub fn set(&self, dst: &Expr, source: &Expr) -> Result<()> {
        self.state().set(&dst.view()?, source)
    }

    pub fn copy(&self, source: &Expr, target: Target) -> Result<Expr> {
        self.fill(&source.shape, source.dtype(), target, &|dst| self.set(dst, source))
    }

    pub fn zeros(&self, shape: &[i64], dtype: DType, usage: BufferUsages) -> Result<Expr> {
        let memory = self.state().allocate_zeros(element_count(shape)? * dtype.width(), usage)?;
        Ok(View::dense(memory, dtype, shape).expr())
    }

    pub fn wrap(&self, buffer: &wgpu::Buffer, dtype: DType, layout: Layout) -> Result<Expr> {
        let view = View::dense(self.state().borrow_buffer(buffer)?, dtype, &[]).with_layout(layout);
        self.keep_if(view.expr(), |_| view.as_strided(view.layout.clone()))
    }

    pub fn lend_buffer(&self, tensor: &Expr) -> Result<wgpu::Buffer> {
        self.state().lend_buffer(&tensor.view()?.memory)
    }

    pub fn explain(&self, dst: &Expr, source: &Expr) -> Result<Vec<Step>> {
        let plan = self.state().plan();
        explain(plan, dst, source)
    }

    pub fn stack(&self, sources: &[&Expr], axis: i64, target: Target) -> Result<Expr> {
        let slabs = sources.iter().map(|source| source.rearrange(&|layout| layout.unsqueeze(axis)));
        let slabs: Vec<Expr> = slabs.collect::<Result<_>>()?;
        self.produce(Concat { axis }, &slabs.iter().collect::<Vec<_>>(), target)
    }

    pub fn pad(&self, source: &Expr, widths: &[[i64; 2]], mode: PadMode, target: Target) -> Result<Expr> {
        let (pad, value) = Pad::new(source, widths, mode)?;
        self.produce(pad, &[source, &value], target)
    }

    pub fn nchw_to_cnhw(&self, large: &Expr, stride: [i64; 2], target: Target) -> Result<Expr> {
        self.copy(&small_side(large, stride)?, target)
    }

    pub fn cnhw_to_nchw(&self, small: &Expr, stride: [i64; 2], target: Target) -> Result<Expr> {
        let shape = large_shape(small, stride)?;
        let scatter = |large: &Expr| self.copy(small, Target::Out(&small_side(large, stride)?)).map(drop);
        match target {
            Target::Out(out) => scatter(out).map(|()| out.clone()),
            Target::New(_) if stride == [1, 1] => self.fill(&shape, small.dtype(), target, &scatter),
            Target::New(usage) => self.keep_if(self.zeros(&shape, small.dtype(), usage)?, scatter),
        }
    }

    pub fn transpose_batched(&self, a: &Expr, b: &Expr, matrices: Matrices) -> Result<()> {
        let [a, b] = matrices.views(a, b)?;
        self.set(&b, &a)
    }
}
