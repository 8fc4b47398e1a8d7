//! Launches of `shaders/scatter.wgsl`, and of `claim.wgsl`, which readies its targets.

use super::{Launcher, Piece, Work, cut, per_vector};
use crate::recording::Dispatch;
use crate::wgsl::{Template, Word, shader};
use std::ops::Range;

static SCATTER: Template = Template {
    name: "scatter",
    shaders: &[shader!("scatter")],
    extras: &[("targets", Some(Word::One)), ("column", None)],
    loads_exactly: false,
};
static CLAIM: Template = Template {
    name: "claim",
    shaders: &[shader!("claim")],
    extras: &[("slots", Some(Word::Atomic))],
    loads_exactly: false,
};

/// It stores what has a target in `reached`. Every target is a multiple of `grain`.
pub(crate) fn launch(piece: &Piece, work: &Work, reached: Range<i64>, grain: i64) -> Option<Dispatch> {
    let (mut space, row) = (piece.space.clone(), &piece.space.axes[0]);
    let is_row = row.strides[0] == 1 && row.strides[row.strides.len() - 2] == 0;
    let run = if work.is_tuned && is_row { per_vector(piece.width(0)).min(row.extent) } else { 1 };
    let block = [cut(&mut space, 0, run), space.still_axis(1)];
    let mut launch = Launcher::new(piece, &SCATTER, work, block, &space.axes);
    let mut targets = space.still_axis(2);
    targets.strides[0] = grain | reached.start;
    launch.stores(run, row.extent, 1, &[&space.axes[..], &[targets]].concat());
    launch.parameter("first_target", reached.start);
    launch.parameter("target_count", reached.end - reached.start);
    launch.end("run_end", 0, 0);
    launch.dispatch(&space, 0, &|lines| lines)
}

/// The destination is all the targets, and the last operand a table of zeros.
pub(crate) fn claim(piece: &Piece, work: &Work, slot_count: i64) -> Option<Dispatch> {
    let space = &piece.space;
    let mut launch = Launcher::new(piece, &CLAIM, work, [space.still_axis(1), space.still_axis(1)], &[]);
    launch.kernel.accesses[0].word = Word::Atomic;
    launch.parameter("slot_bits", slot_count.ilog2().into());
    launch.dispatch(space, 0, &|lines| lines)
}
