//! The Rust API: handles that keep buffers alive, over the calls of `context`.

mod consumers;
mod context;
mod kernel;
mod maths;
mod operand;
mod program;
mod reductions;
mod source;
mod stored;
mod views;

pub use context::Gpu;
pub use kernel::{Kernel, Value};
pub use operand::Operand;
pub use program::Program;
pub use reductions::ReduceOptions;

use crate::context::{Context, Target};
use crate::error::{Result, ensure};
use crate::source::Expr;
use std::marker::PhantomData;
use std::sync::Arc;

/// Marks a [`Source`] that computes its values when they are consumed.
#[derive(Clone, Copy, Debug)]
pub enum Lazy {}

/// Marks a [`Source`] that is a view of a buffer.
#[derive(Clone, Copy, Debug)]
pub enum Stored {}

/// Anything with a shape and a value at each index. It reads its inputs when it is consumed.
///
/// Natively it is `Send` and `Sync`, like every other handle. Clones and views share buffers.
/// A buffer is freed with the last source that refers to it.
pub struct Source<Kind = Lazy> {
    gpu: Gpu,
    expr: Expr,
    holds: Vec<Arc<Hold>>,
    kind: PhantomData<Kind>,
}

/// A dtype, a shape, signed strides and an offset over a GPU buffer.
pub type Tensor = Source<Stored>;

/// Keeps one memory from being released.
struct Hold {
    context: Context,
    id: i64,
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.context.state().release(self.id, false);
    }
}

impl<Kind> Clone for Source<Kind> {
    fn clone(&self) -> Self {
        self.derive(self.expr.clone())
    }
}

impl<Kind> std::fmt::Debug for Source<Kind> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {:?}", self.expr.dtype(), self.expr.shape)
    }
}

/// Such as `Tensor float32[2, 3]`.
impl std::fmt::Display for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Tensor {}{:?}", self.dtype(), self.shape())
    }
}

/// Such as `Source float32[2, 3]`.
impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Source {}{:?}", self.dtype(), self.shape())
    }
}

impl<Kind> Source<Kind> {
    /// Another source over the same memories.
    fn derive<Other>(&self, expr: Expr) -> Source<Other> {
        Source { gpu: self.gpu.clone(), expr, holds: self.holds.clone(), kind: PhantomData }
    }

    /// The plain data, if it is alive.
    fn live(&self) -> Result<&Expr> {
        self.gpu.admit(self)
    }
}

impl Gpu {
    /// A source's plain data, if it is alive and belongs to this context.
    fn admit<'a, Kind>(&self, source: &'a Source<Kind>) -> Result<&'a Expr> {
        ensure!(
            Arc::ptr_eq(&self.context.0, &source.gpu.context.0),
            InvalidArgument,
            "the source belongs to another context; read it there, and upload it to this one"
        );
        self.context.state().check(&source.expr)?;
        Ok(&source.expr)
    }

    fn admit_all<'a, Kind>(&self, sources: &[&'a Source<Kind>]) -> Result<Vec<&'a Expr>> {
        sources.iter().map(|source| self.admit(source)).collect()
    }

    /// The handle that owns whatever memory a new source has.
    fn own<Kind>(&self, expr: Expr) -> Source<Kind> {
        let holds =
            expr.memories().map(|memory| Arc::new(Hold { context: self.context.clone(), id: memory.id })).collect();
        Source { gpu: self.clone(), expr, holds, kind: PhantomData }
    }

    /// Runs an operation that fills `out`, or else makes a new tensor.
    fn produce(
        &self,
        out: Option<&Tensor>,
        operation: impl FnOnce(&Context, Target) -> Result<Expr>,
    ) -> Result<Tensor> {
        let made = operation(&self.context, out.map(|out| self.admit(out)).transpose()?.into())?;
        Ok(out.map_or_else(|| self.own(made), Tensor::clone))
    }
}
