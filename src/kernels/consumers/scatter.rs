//! Launches of `shaders/scatter.wgsl`, and of `claim.wgsl`, which readies its targets.

use super::{BATCH, Launcher, Piece, Work, cut, per_vector};
use crate::recording::Dispatch;
use crate::wgsl::{Template, Word, shader};
use std::ops::Range;

static SCATTER: Template = Template {
    name: "scatter",
    shaders: &[shader!("scatter")],
    extras: &[("targets", Some(Word::One)), ("column", None), ("result", None)],
    loads_exactly: false,
};
static CLAIM: Template = Template {
    name: "claim",
    shaders: &[shader!("claim")],
    extras: &[("slots", Some(Word::Atomic))],
    loads_exactly: false,
};

/// Spreads any pattern of targets over a hash table: 2³² over the golden ratio.
const SCRAMBLER: i64 = 0x9e37_79b1;

/// A hash table for targets that are multiples of `grain`, up to `reach`.
#[derive(Clone, Copy)]
pub(crate) struct Slots {
    pub count: i64,
    pub grain: i64,
    pub reach: i64,
}

/// It stores what has a target in `reached`. Every target is a multiple of `grain`.
pub(crate) fn launch(piece: &Piece, work: &Work, reached: Range<i64>, grain: i64) -> Option<Dispatch> {
    let (mut space, row) = (piece.space.clone(), &piece.space.axes[0]);
    let is_row = row.strides[0] == 1 && row.strides[row.strides.len() - 3] == 0;
    let run = if work.is_tuned && is_row { per_vector(piece.width(0)).min(row.extent) } else { 1 };
    let rows = if run > 1 { BATCH.min(space.axes[1].extent) } else { 1 };
    let block = [cut(&mut space, 0, run), cut(&mut space, 1, rows)];
    let mut launch = Launcher::new(piece, &SCATTER, work, block.clone(), &space.axes);
    let mut targets = space.still_axis(2);
    targets.strides[0] = grain | reached.start;
    launch.stores(run, row.extent, 1, &[&space.axes[..], &[targets], &block[1..]].concat());
    launch.parameter("first_target", reached.start);
    launch.parameter("target_count", reached.end - reached.start);
    launch.end("run_end", 1, 0);
    launch.end("result_end", 0, 1);
    launch.dispatch(&space, 0, &|lines| lines)
}

/// The destination is all the targets, and the last operand a table of zeros.
pub(crate) fn claim(piece: &Piece, work: &Work, Slots { count, grain, reach }: Slots) -> Option<Dispatch> {
    let space = &piece.space;
    let mut launch = Launcher::new(piece, &CLAIM, work, [space.still_axis(1), space.still_axis(1)], &[]);
    launch.kernel.accesses[0].word = Word::Atomic;
    launch.parameter("slot_bits", count.ilog2().into());
    launch.parameter("grain", grain);
    // Where every target can have a slot of its own, none meet.
    launch.parameter("scrambler", if reach / grain < count { (1 << 32) / count } else { SCRAMBLER });
    launch.dispatch(space, 0, &|lines| lines)
}
