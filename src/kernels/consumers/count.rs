//! Launches of `shaders/count.wgsl`.

use super::{BATCH, Launcher, Piece, Work, cut, per_vector};
use crate::limits::ceil_div;
use crate::recording::Dispatch;
use crate::wgsl::{Template, Word, shader};

static COUNT: Template = Template {
    name: "count",
    shaders: &[shader!("count")],
    extras: &[("edges", None), ("column", None)],
    loads_exactly: false,
};

/// These fill the workgroup memory that every device has.
pub(crate) const MOST_SLOTS: i64 = 4096;
/// Enough to fill a large GPU. Each adds its slots to the result.
const MOST_WORKGROUPS: i64 = 1024;
const LEAST_BLOCKS_PER_THREAD: i64 = 8;

/// What the keys of a histogram are, and its bins.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    pub count: i64,
    /// Where the keys go if the range is one value, or -1 if the edges tell.
    pub only: i64,
    pub are_floats: bool,
    pub are_bytes: bool,
}

/// Every axis is walked.
pub(crate) fn launch(piece: &Piece, work: &Work, bins: Bins) -> Option<Dispatch> {
    let mut space = piece.space.clone();
    let run = if work.is_tuned { per_vector(piece.width(piece.task.main)).min(space.axes[0].extent) } else { 1 };
    let block = [cut(&mut space, 0, run), space.still_axis(1)];
    let mut launch = Launcher::new(piece, &COUNT, work, block, &space.axes);
    launch.kernel.accesses[0].word = Word::Atomic;
    let slots =
        if bins.are_bytes { 256 } else { ((bins.count as u64).next_power_of_two() as i64).clamp(256, MOST_SLOTS) };
    let slices = if bins.are_bytes { 1 } else { ceil_div(bins.count, slots) };
    launch.constant("slots", slots);
    launch.parameter("slice_count", slices);
    launch.constant("batch", launch.batch(if bins.are_bytes { BATCH } else { 2 }));
    launch.constant("by_value", bins.are_bytes.into());
    launch.constant("are_floats", bins.are_floats.into());
    launch.parameter("bin_count", bins.count);
    launch.parameter("only_bin", bins.only);
    launch.runs_end(0);
    let threads = piece.limits.workgroup_threads;
    let most_workgroups = (MOST_WORKGROUPS.min(piece.limits.workgroups_per_axis.pow(2)) / slices).max(1);
    let per_slice = ceil_div(space.size(), LEAST_BLOCKS_PER_THREAD * threads).min(most_workgroups) * threads;
    launch.parameter("block_step", per_slice);
    launch.dispatch(&space, space.axes.len(), &|_| per_slice * slices)
}
