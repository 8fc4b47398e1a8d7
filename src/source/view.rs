//! The source that can also be a destination: a layout over a buffer.

use super::{Expr, Memory, Node, Op};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Layout, Space};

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

    /// The place of each of its bytes in the buffer.
    pub fn bytes(&self) -> impl Iterator<Item = i64> {
        let width = self.dtype.width();
        self.layout.positions().flat_map(move |position| position * width..(position + 1) * width)
    }

    /// Whether a node of a source with this shape loads each element from where this view stores it.
    pub fn is_loaded_by(&self, node: &Node) -> bool {
        let own = &self.layout;
        let is_same = |layout: &Layout| {
            layout.offset == own.offset
                && (0..own.rank()).all(|k| own.shape[k] == 1 || layout.strides[k] == own.strides[k])
        };
        let is_here = node.memory.is_some_and(|memory| memory.identity == self.memory.identity);
        is_here && node.term.dtype.width() == self.dtype.width() && node.layout.as_ref().is_some_and(is_same)
    }

    /// Refuses a destination in which two indices share an element.
    pub fn check_writable(&self) -> Result<()> {
        if self.layout.is_dense() {
            return Ok(());
        }
        let mut space = Space::new(&[&self.layout]);
        space.normalize();
        let is_writable = space.size() == 0 || !space.overlaps();
        ensure!(
            is_writable,
            InvalidArgument,
            "the destination, {}, overlaps itself, as a broadcast does; write to a copy()",
            self.layout
        );
        Ok(())
    }

    pub fn expr(&self) -> Expr {
        let load = Node::reading(Op::Load { atomic: self.atomic }, self.dtype, self.memory, self.layout.clone());
        Expr::leaf(&self.layout.shape, load)
    }
}

impl Expr {
    /// The view, if this source is nothing more.
    pub fn as_view(&self) -> Option<View> {
        let node = self.result();
        let Op::Load { atomic } = node.term.op else { return None };
        Some(View { memory: node.memory?, dtype: node.term.dtype, layout: node.layout.clone()?, atomic })
    }

    pub fn view(&self) -> Result<View> {
        self.as_view().ok_or_else(|| error!(InvalidArgument, "a lazy source is not a tensor; call copy() first"))
    }
}
