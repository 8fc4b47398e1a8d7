//! Launches of `shaders/scan.wgsl`.

use super::reduce::Sharing;
use super::{BATCH, Launcher, Piece, Work, cut};
use crate::recording::Dispatch;
use crate::wgsl::{Template, shader};

static SCAN: Template = Template {
    name: "scan",
    shaders: &[shader!("lanes"), shader!("scan")],
    extras: &[("carries", None), ("flat", None), ("column", None), ("result", None)],
    loads_exactly: false,
};

/// Axis 0 is a part of a line of `line_length`.
pub(crate) fn launch(piece: &Piece, work: &Work, sharing: Sharing, line_length: i64) -> Option<Dispatch> {
    let (Sharing { run, results, lanes, .. }, mut space) = (sharing, piece.space.clone());
    let block = [cut(&mut space, 0, run), cut(&mut space, 1, results)];
    let mut launch = Launcher::new(piece, &SCAN, work, block, &space.axes);
    let stored = &piece.space.axes[usize::from(results > 1)];
    launch.stores(run * results, if results > 1 { stored.extent } else { line_length }, stored.strides[0], &space.axes);
    launch.constant("joined", launch.batch(if run * results == 1 { 2 * BATCH } else { BATCH }));
    launch.bound("levels", lanes.ilog2().into());
    launch.parameter("line_length", line_length);
    launch.end("result_end", 0, 1);
    launch.dispatch(&space, 1, &|lines| lines * lanes)
}
