//! Plans for `shaders/reduce.wgsl`: how many threads and rounds share the scan of an axis.

use super::task::{Launch, Piece, SECTOR, Task};
use super::walk::{add_counters, push_padded};
use super::{Plan, THREADS, ceil_div};
use crate::layout::{Layout, Space};
use crate::source::{Expr, View};
use crate::writer::Family;

/// Threads that fill a large GPU. Fewer results than this are found in parts.
const BUSY_THREADS: i64 = 1 << 17;
/// The loads that a thread has in flight.
const BATCH: i64 = 8;

/// The threads that share a result: several only where they then load neighbouring elements.
fn lanes(count: i64, step_bytes: i64) -> i64 {
    let most = if step_bytes < SECTOR { count / BATCH } else { 1 };
    match most {
        ..4 => 1,
        4..32 => 4,
        32..THREADS => 32,
        _ => THREADS,
    }
}

impl Plan {
    /// Stores the index held by the greatest candidate along the last axis, which is not empty.
    pub fn reduce(&mut self, dst: &View, candidates: &Expr) {
        if dst.layout.size() == 0 {
            return;
        }
        if candidates.reads(&dst.memory) || !self.can_bind(candidates) {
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
        let length = ceil_div(count, if count < 64 * lanes.min(32) { 1 } else { parts }).min(bindable);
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
    let edge = add_counters(&mut space);
    scanned.strides.extend([1, 0, 0, 0]);
    space.offsets[edge] = -count;
    space.axes.insert(0, scanned);
    (task, space)
}

pub(super) fn launch(piece: &Piece) -> Launch {
    let (scanned, results) = (&piece.space.axes[0], &piece.space.axes[1..]);
    let lanes = lanes(scanned.extent, piece.source_step(scanned));
    let mut space = Space { axes: vec![piece.space.still_axis(1); 2], offsets: piece.space.offsets.clone() };
    space.axes.push(scanned.clone());
    let walk_axes = push_padded(&mut space, results);
    let threads = piece.space.size() / scanned.extent * lanes;
    let mut launch = piece.launch(Family::Reduce, space, piece.single_store(), None, threads);
    launch.kernel.constants.extend([
        ("WALK_AXES", walk_axes),
        ("LANES", lanes),
        ("BATCH", BATCH),
        ("TREE_LEVELS", lanes.ilog2().into()),
        ("SHARED_SLOTS", if lanes == 1 { 1 } else { THREADS }),
    ]);
    launch
}
