//! Counts a source's keys into bins, in any order.

use super::Plan;
use super::lines::{in_source_order, total};
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::count::{Bins, launch};
use crate::layout::Layout;
use crate::source::{BinaryOp, Expr, View};

impl Plan {
    /// Adds to the dense `dst`. It and the edges, which `shaders/count.wgsl` describes, each fit a binding.
    pub fn count(&mut self, dst: &View, keys: &Expr, edges: &View, bins: Bins) -> Result<()> {
        let keys = self.bindable(keys, 2);
        let still = Layout::flat(&keys.shape);
        let (mut task, mut space) =
            Task::new(&dst.with_layout(Layout { offset: dst.layout.offset, ..still.clone() }), &keys);
        task.operands[0].reach = bins.count;
        task.add_operand(&mut space, &still, Some(edges), bins.count);
        space.axes = in_source_order(&task, &space, &space.axes);
        task.add_counter(&mut space, 0, 1);
        let work = self.work(&keys, BinaryOp::Add, total(dst.dtype));
        self.consume(&task, &space, 0, &|piece| launch(piece, &work, bins));
        Ok(())
    }
}
