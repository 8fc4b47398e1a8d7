//! Launches of `shaders/reduce.wgsl`.

use super::{BATCH, Launcher, Piece, Work, cut};
use crate::limits::ceil_div;
use crate::recording::Dispatch;
use crate::source::BinaryOp;
use crate::wgsl::{Template, shader};

static REDUCE: Template = Template {
    name: "reduce",
    shaders: &[shader!("lanes"), shader!("reduce")],
    extras: &[("part", None), ("column", None), ("result", None)],
    loads_exactly: false,
};

/// How threads share the lines.
#[derive(Clone, Copy)]
pub(crate) struct Sharing {
    /// The values along a line in one load.
    pub run: i64,
    /// The neighbouring lines of one thread.
    pub results: i64,
    /// The threads that join their values for one line, a power of two.
    pub lanes: i64,
    /// The groups of lanes that each store a value for one line.
    pub parts: i64,
}

/// The first `walked` axes are reduced.
pub(crate) fn launch(piece: &Piece, work: &Work, walked: usize, sharing: Sharing) -> Option<Dispatch> {
    let (Sharing { run, results, lanes, parts }, mut space) = (sharing, piece.space.clone());
    let block = [cut(&mut space, 0, run), cut(&mut space, walked, results)];
    let mut launch = Launcher::new(piece, &REDUCE, work, block, &space.axes);
    let first_kept = &piece.space.axes[walked];
    launch.stores(results, first_kept.extent, first_kept.strides[0], &space.axes);
    let blocks: i64 = space.axes[..walked].iter().map(|axis| axis.extent).product();
    // Batches of equal size waste the fewest loads.
    let per_thread = ceil_div(blocks, lanes * parts);
    launch.constant("batch", ceil_div(per_thread, ceil_div(per_thread, launch.batch(BATCH))));
    launch.bound("levels", lanes.ilog2().into());
    launch.constant("joined", results);
    launch.constant("adds", (work.combine == BinaryOp::Add).into());
    launch.parameter("block_step", lanes * parts);
    launch.runs_end(1);
    launch.end("result_end", 0, walked);
    launch.dispatch(&space, walked, &|lines| lines * lanes)
}
