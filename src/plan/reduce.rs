//! Cuts a reduction into rounds, so that enough threads share it and each part fits a binding.

use super::Plan;
use super::choose::MOST_TUNED_OPERANDS;
use crate::kernels::Task;
use crate::kernels::reduce::{BATCH, lanes};
use crate::layout::{Layout, Space};
use crate::limits::ceil_div;
use crate::source::{Expr, View};

/// Threads that fill a large GPU. Fewer results than this are found in parts.
const BUSY_THREADS: i64 = 1 << 17;
/// A second round needs a second kernel, and a thread scans this many in a fraction of that compile.
const LONGEST_GENERAL_SCAN: i64 = 4096;

impl Plan {
    /// Finds the greatest candidate along the last axis, which is not empty. A destination of the
    /// candidates' dtype gets it whole, and one of int32 gets the index that it holds.
    pub fn reduce(&mut self, dst: &View, candidates: &Expr) {
        if dst.layout.size() == 0 {
            return;
        }
        if candidates.reads(&dst.memory)
            || !self.can_bind(candidates)
            || candidates.layouts().count() >= MOST_TUNED_OPERANDS
        {
            let copy = self.materialize(candidates);
            return self.reduce(dst, &copy.expr());
        }
        let count = candidates.shape[dst.layout.rank()];
        let (task, space) = scan(dst, candidates);
        let step = |operand: usize| space.axes[0].strides[operand].abs() * task.operands[operand].width;
        let buffers = (1..task.operands.len()).filter(|&operand| task.operands[operand].memory.is_some());
        let bindable = (self.limits.binding_bytes / 2 / buffers.map(step).max().unwrap_or(0).max(1)).max(1);
        let lanes = lanes(count, step(task.main));
        let parts = ceil_div(BUSY_THREADS, dst.layout.size() * lanes).min(count / (lanes * BATCH)).max(1);
        let longest_whole =
            if self.tuning.allows_tuned_kernels { 64 * lanes.min(32) } else { LONGEST_GENERAL_SCAN * lanes };
        let length = ceil_div(count, if count < longest_whole { 1 } else { parts }).min(bindable);
        if length == count {
            return self.split(&task, space);
        }

        let parts = ceil_div(count, length);
        let partial = self.temporary(candidates.dtype(), &[&dst.layout.shape[..], &[parts]].concat());
        let first_part = partial.with_layout(Layout {
            shape: dst.layout.shape.clone(),
            strides: partial.layout.strides[..dst.layout.rank()].into(),
            offset: 0,
        });
        let (task, mut space) = scan(&first_part, candidates);
        let mut part_axis = space.axes[0].stepped(parts, length);
        part_axis.strides[0] = 1;
        space.axes[0].extent = length;
        space.axes.insert(1 + usize::from(lanes == 1 && space.axes.len() > 1), part_axis);
        self.split(&task, space);
        self.reduce(dst, &partial.expr());
    }
}

/// The scanned axis, and then the results in the order of the main input.
fn scan(dst: &View, candidates: &Expr) -> (Task, Space) {
    let mut layout = dst.layout.clone();
    let count = candidates.shape[layout.rank()];
    layout.push_axis(count, 0);
    let (mut task, mut space) = Task::new(&dst.with_layout(layout), candidates);
    task.reduces = true;
    let mut scanned = if count == 1 { space.still_axis(1) } else { space.axes.remove(0) };
    space.normalize();
    let edge = space.add_edges();
    scanned.strides.extend([1, 0]);
    space.offsets[edge] = -count;
    space.axes.insert(0, scanned);
    (task, space)
}
