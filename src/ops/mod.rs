//! The library's operations on plain sources. The Rust and JavaScript APIs are handles over these.

mod assembly;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod draw;
mod extrema;
mod host;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod image;
mod kernel;
mod named;
mod pad;
mod take;
mod textures;

pub(crate) use extrema::Extremum;
pub use kernel::Grid;
pub(crate) use kernel::{Argument, UserKernel};
pub use named::Matrices;
pub use pad::PadMode;
pub use textures::TextureOptions;

use crate::dtype::DType;
use crate::error::{List, Result, ensure};
use crate::gpu::{Context, Recipe};
use crate::layout::{Layout, element_count};
use crate::plan::{Plan, check_writable};
use crate::source::{Expr, View};
use std::rc::Rc;
use wgpu::BufferUsages;

/// One dispatch of a plan, for the curious.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The kernel's family, such as `"blocks"`.
    pub kernel: &'static str,
    /// Its complete source.
    pub wgsl: String,
    /// The workgroups along each axis.
    pub grid: [u32; 3],
}

/// What an operation makes: a new tensor, or the one in `out`.
pub(crate) struct Product<'a> {
    pub shape: &'a [i64],
    pub dtype: DType,
    pub out: Option<&'a Expr>,
}

/// The first of a cached plan's settings.
#[derive(Clone, Copy)]
enum Operation {
    Concat,
    Pad,
    Take,
    Extremum,
    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    Image,
}

impl Context {
    pub fn plan(&self) -> Plan {
        Plan::new(self.limits)
    }

    fn new_view(self: &Rc<Self>, shape: &[i64], dtype: DType, usage: BufferUsages, zeroed: bool) -> Result<View> {
        let bytes = element_count(shape)? * dtype.width();
        Ok(View::dense(self.allocate(bytes, usage, zeroed)?, dtype, shape))
    }

    /// Keeps a new tensor only if filling it worked.
    fn keep_if(&self, view: &View, filled: Result<()>) -> Result<Expr> {
        if filled.is_err() {
            self.release(view.memory.id, true);
        }
        filled.map(|()| view.expr())
    }

    pub fn zeros(self: &Rc<Self>, shape: &[i64], dtype: DType, usage: BufferUsages) -> Result<Expr> {
        Ok(self.new_view(shape, dtype, usage, true)?.expr())
    }

    pub fn set(self: &Rc<Self>, dst: &Expr, source: &Expr) -> Result<()> {
        self.run_set(&dst.view()?, source)
    }

    pub fn explain(&self, dst: &Expr, source: &Expr) -> Result<Vec<Step>> {
        let mut plan = self.plan();
        plan.set(&dst.view()?, source)?;
        let mut steps = Vec::new();
        for dispatch in &plan.dispatches {
            steps.push(Step {
                kernel: dispatch.shader.name(),
                wgsl: dispatch.shader.program().wgsl.clone(),
                grid: dispatch.grid,
            });
        }
        Ok(steps)
    }

    pub fn copy(self: &Rc<Self>, source: &Expr, usage: BufferUsages) -> Result<Expr> {
        let copy = self.new_view(&source.shape, source.dtype(), usage, false)?;
        self.keep_if(&copy, self.run_set(&copy, source))
    }

    /// Runs `fill` on a new tensor, which is kept only if that worked, or on an `out` that fits.
    fn fill(self: &Rc<Self>, product: Product, fill: &dyn Fn(&View) -> Result<()>) -> Result<Expr> {
        let Product { shape, dtype, out } = product;
        let Some(out) = out else {
            let view = self.new_view(shape, dtype, BufferUsages::empty(), false)?;
            return self.keep_if(&view, fill(&view));
        };
        let view = out.view()?;
        ensure!(
            out.shape == shape,
            InvalidDimensions,
            "out has shape {}, and the result {}",
            List(&out.shape),
            List(shape)
        );
        ensure!(view.dtype == dtype, DtypeMismatch, "out is {}, and the result {dtype}", view.dtype);
        fill(&view).map(|()| out.clone())
    }

    /// Runs what `write` plans, which is every element of the product, as if `sources` were read in full first.
    /// The plan is cached, so `write` depends on nothing but the sources, the `settings` and the view.
    fn produce(
        self: &Rc<Self>,
        product: Product,
        sources: &[&Expr],
        settings: &[i64],
        write: &dyn Fn(&mut Plan, &View) -> Result<()>,
    ) -> Result<Expr> {
        self.fill(product, &|dst| {
            let recipe = Recipe { dst, sources, settings };
            self.run_recipe(recipe, &|plan| {
                check_writable(dst)?;
                if !recipe.reads_dst() {
                    return write(plan, dst);
                }
                let apart = plan.temporary(dst.dtype, &dst.layout.shape);
                write(plan, &apart)?;
                plan.assign(dst, &apart.expr());
                Ok(())
            })
        })
    }

    pub fn wrap(&self, buffer: &wgpu::Buffer, dtype: DType, layout: Layout) -> Result<Expr> {
        let view = View::dense(self.borrow_buffer(buffer)?, dtype, &[]).with_layout(layout);
        self.keep_if(&view, view.as_strided(view.layout.clone()).map(drop))
    }

    /// The tensor's buffer for other code. Its spare end may hold an old tensor's data, and is cleared first.
    pub fn expose(self: &Rc<Self>, tensor: &Expr) -> Result<wgpu::Buffer> {
        let memory = tensor.view()?.memory;
        if !self.is_shared(&memory)? {
            let last_word_end = (memory.bytes + 3) & -4;
            let mut spare = View::dense(memory, DType::Uint8, &[last_word_end - memory.bytes]);
            spare.layout.offset = memory.bytes;
            self.run_set(&spare, &Expr::constant(0.into(), &[], DType::Uint8)?)?;
            self.clear(&memory, last_word_end, memory.capacity)?;
        }
        self.share(&memory)
    }

    /// Runs `work` with a tensor that is freed afterwards.
    fn with_scratch<T>(&self, scratch: Expr, work: impl FnOnce(&Expr) -> Result<T>) -> Result<T> {
        let result = work(&scratch);
        scratch.memories().for_each(|memory| self.release(memory.id, true));
        result
    }
}
