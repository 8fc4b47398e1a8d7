//! Launches of `shaders/reduce.wgsl`: how many threads share the scan of an axis.

use super::walk::push_padded;
use super::{Launch, Piece, SECTOR, THREADS, shader_values};
use crate::layout::Space;
use crate::wgsl::{Template, shader};

/// The loads that a thread has in flight.
pub(crate) const BATCH: i64 = 8;

static REDUCE: Template =
    Template { name: "reduce", shaders: &[shader!("reduce")], counters: &["edge0", "edge1"], loads_exactly: true };

shader_values! {
    struct Constants {
        walk_axes,
        /// The threads that share a result.
        lanes,
        batch,
        tree_levels,
        shared_slots,
        /// 1 if it stores the index of the greatest candidate, and not the candidate.
        stores_index,
    }
}

/// The threads that share a result: several only where they then load neighbouring elements.
pub(crate) fn lanes(count: i64, step_bytes: i64) -> i64 {
    let most = if step_bytes < SECTOR { count / BATCH } else { 1 };
    match most {
        ..4 => 1,
        4..32 => 4,
        32..THREADS => 32,
        _ => THREADS,
    }
}

/// Axis 0 of the piece is scanned, and its last two operands are the edges.
/// Untuned, it has one load in flight and compiles sooner.
pub(crate) fn launch(piece: &Piece, is_tuned: bool) -> Launch {
    let (scanned, results) = (&piece.space.axes[0], &piece.space.axes[1..]);
    let lanes = lanes(scanned.extent, piece.source_step(scanned));
    let mut space = Space { axes: vec![piece.space.still_axis(1); 2], offsets: piece.space.offsets.clone() };
    space.axes.push(scanned.clone());
    let constants = Constants {
        walk_axes: push_padded(&mut space, results),
        lanes,
        batch: if is_tuned { BATCH } else { 1 },
        tree_levels: lanes.ilog2().into(),
        shared_slots: if lanes == 1 { 1 } else { THREADS },
        stores_index: (piece.width(0) == 4).into(),
    };
    let threads = piece.space.size() / scanned.extent * lanes;
    let mut launch = Launch::new(piece, &REDUCE, space, piece.single_store(), None, threads);
    launch.kernel.keeps_loops = !is_tuned;
    launch.add_constants(constants.named());
    launch
}
