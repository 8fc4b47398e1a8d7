//! What the plans of all consumers need: a source that they can bind, and its axes in the order of its memory.

use super::Plan;
use super::choose::MOST_TUNED_OPERANDS;
use crate::dtype::DType;
use crate::kernels::Task;
use crate::kernels::consumers::Work;
use crate::layout::{Axis, Space};
use crate::source::{BinaryOp, Expr};

/// Threads that fill a large GPU. Fewer lines than this are shared out in parts.
pub(super) const BUSY_THREADS: i64 = 1 << 18;
/// Few threads walk a small source, so each of its elements takes as long as a copy of this many bytes.
const BYTES_PER_WALKED_ELEMENT: i64 = 64;

impl Plan {
    /// The source, through a temporary if it cannot be bound beside so many other buffers.
    pub(super) fn bindable(&mut self, source: &Expr, others: usize) -> Expr {
        let fits = self.can_bind(source, others) && source.layouts().count() < MOST_TUNED_OPERANDS;
        if fits { source.clone() } else { self.materialize(source).expr() }
    }

    /// The most neighbours along an axis that are sure to fit a binding, with room for the other axes.
    pub fn bindable_length(&self, source: &Expr, axis: usize) -> i64 {
        let large = source
            .nodes
            .iter()
            .filter(|node| node.memory.is_some_and(|memory| memory.capacity > self.limits.binding_bytes));
        let steps = large
            .flat_map(|node| node.layout.iter().map(|layout| layout.strides[axis].abs() * node.term.dtype.width()));
        steps.max().filter(|&step| step > 0).map_or(i64::MAX, |step| (self.limits.binding_bytes / 2 / step).max(1))
    }

    /// The longest of a shape's axes, if a temporary of so many bytes is too large and halving that axis helps.
    pub(super) fn axis_to_shrink(&self, bytes: i64, shape: &[i64]) -> Option<usize> {
        let longest = (0..shape.len()).max_by_key(|&axis| shape[axis]);
        longest.filter(|&axis| shape[axis] > 1 && bytes > self.limits.buffer_bytes / 4)
    }

    /// A consumer is tuned only for a source that repays a kernel of its own.
    pub(super) fn work(&self, source: &Expr, combine: BinaryOp, finish: Expr) -> Work {
        Work {
            is_tuned: self.tuning.allows_tuned_kernels
                && source.size() * BYTES_PER_WALKED_ELEMENT >= self.limits.small_bytes,
            combine,
            finish,
        }
    }
}

/// Stands for a total in what finishes it.
pub(super) fn total(dtype: DType) -> Expr {
    Expr::outline(&[], dtype)
}

/// The bytes that the main input moves along an axis. If it stays, the axis counts as the slowest.
pub(super) fn source_step(task: &Task, axis: &Axis) -> i64 {
    Some(axis.strides[task.main].abs() * task.operands[task.main].width).filter(|&step| step > 0).unwrap_or(i64::MAX)
}

/// Some of a space's axes, the main input's fastest first, and merged where they can be. There is at least one.
pub(super) fn in_source_order(task: &Task, space: &Space, axes: &[Axis]) -> Vec<Axis> {
    let mut ordered = Space { axes: Vec::new(), offsets: Vec::new() };
    for axis in axes {
        let place = ordered.axes.partition_point(|known| source_step(task, known) <= source_step(task, axis));
        ordered.axes.insert(place, axis.clone());
    }
    ordered.coalesce();
    if ordered.axes.is_empty() { vec![space.still_axis(1)] } else { ordered.axes }
}

/// Takes out the axis that was the last of a shape, which a space leaves out if it is 1.
pub(super) fn take_last_axis(space: &mut Space, shape: &[i64]) -> Axis {
    if shape[shape.len() - 1] == 1 { space.still_axis(1) } else { space.axes.remove(0) }
}

/// The greatest power of two up to a count, and at least 1.
pub(super) fn power_of_two_within(count: i64) -> i64 {
    1 << count.max(1).ilog2()
}
