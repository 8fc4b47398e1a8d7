//! Launches of `shaders/compact.wgsl`.

use super::{Launcher, Piece, Work, cut};
use crate::recording::Dispatch;
use crate::wgsl::{Template, shader};
use std::ops::Range;

static COMPACT: Template = Template {
    name: "compact",
    shaders: &[shader!("lanes"), shader!("compact")],
    extras: &[("carries", None), ("flat", None), ("column", None), ("totals", None)],
    loads_exactly: false,
};

/// The flags of one thread. A tuned kernel takes many, which spreads the cost of joining its lanes.
pub(crate) fn run(is_tuned: bool) -> i64 {
    if is_tuned { 16 } else { 2 }
}

/// Axis 0 is a part of a line of `line_length`, and fits a workgroup. It stores what belongs in `slots`.
pub(crate) fn launch(piece: &Piece, work: &Work, line_length: i64, slots: Range<i64>, fill: i64) -> Option<Dispatch> {
    let mut space = piece.space.clone();
    let block = [cut(&mut space, 0, run(work.is_tuned)), space.still_axis(1)];
    let lanes = (space.axes[0].extent as u64).next_power_of_two();
    let mut launch = Launcher::new(piece, &COMPACT, work, block, &space.axes);
    launch.constant("joined", 1);
    launch.bound("levels", lanes.ilog2().into());
    launch.parameter("first_slot", slots.start);
    launch.parameter("slot_count", slots.end - slots.start);
    launch.parameter("part_length", piece.space.axes[0].extent);
    launch.parameter("line_length", line_length);
    launch.parameter("fill", fill);
    launch.dispatch(&space, 1, &|lines| lines * lanes as i64)
}
