//! The source that can also be a destination: a layout over a buffer.

use super::{Expr, Memory, Node, Op};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::layout::Layout;

#[derive(Clone)]
pub(crate) struct View {
    pub memory: Memory,
    pub dtype: DType,
    pub layout: Layout,
    /// Loads and stores go through atomic words.
    pub atomic: bool,
}

impl View {
    pub fn dense(memory: Memory, dtype: DType, shape: &[i64]) -> View {
        View { memory, dtype, layout: Layout::dense(shape), atomic: false }
    }

    /// Another layout over the same buffer, which the caller keeps inside it.
    pub fn with_layout(&self, layout: Layout) -> View {
        View { layout, ..*self }
    }

    /// `count` indices of an axis, from `start` in steps of `step`. The caller keeps them in range.
    pub fn narrow(&self, axis: usize, start: i64, count: i64, step: i64) -> View {
        self.with_layout(self.layout.narrow(axis, start, count, step))
    }

    pub fn as_strided(&self, layout: Layout) -> Result<View> {
        layout.check_within(self.memory.bytes / self.dtype.width())?;
        Ok(self.with_layout(layout))
    }

    /// The same bytes as another dtype.
    pub fn reinterpret(&self, dtype: DType) -> Result<View> {
        let layout = self.layout.with_width(self.dtype.width(), dtype.width())?;
        Ok(View { dtype, layout, ..*self })
    }

    /// Whether writing it replaces every byte of the buffer.
    pub fn fills_memory(&self) -> bool {
        let width = self.dtype.width();
        self.layout.size() * width == self.memory.bytes && self.layout.offset * width < self.memory.bytes
    }

    pub fn expr(&self) -> Expr {
        let mut node = Node::new(if self.atomic { Op::AtomicLoad } else { Op::Load }, self.dtype);
        node.memory = Some(self.memory);
        node.layout = Some(self.layout.clone());
        Expr::leaf(&self.layout.shape, node)
    }
}

impl Node {
    /// The view that a load reads.
    pub fn view(&self) -> Option<View> {
        let (memory, layout) = (self.memory.filter(|_| self.term.op.is_load())?, self.layout.clone()?);
        Some(View { memory, dtype: self.term.dtype, layout, atomic: self.term.op == Op::AtomicLoad })
    }
}

impl Expr {
    /// The view, if this source is nothing more.
    pub fn as_view(&self) -> Option<View> {
        self.nodes.last()?.view()
    }

    pub fn view(&self) -> Result<View> {
        self.as_view().ok_or_else(|| error!(InvalidArgument, "a lazy source is not a tensor; call copy() first"))
    }
}
