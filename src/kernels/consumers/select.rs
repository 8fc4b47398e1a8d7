//! Launches of `shaders/select.wgsl`.

use super::{Launcher, Piece, Work};
use crate::limits::ceil_div;
use crate::recording::Dispatch;
use crate::wgsl::{Template, shader};

static SELECT: Template =
    Template { name: "select", shaders: &[shader!("select")], extras: &[("column", None)], loads_exactly: false };

/// Keys of 16 bytes fill the workgroup memory that every device has.
pub(crate) const MOST_SLOTS: i64 = 1024;

/// Axis 0 is up to `span`, a power of two, of a line of `line_length`, and its `kept` greatest keys are stored.
pub(crate) fn launch(piece: &Piece, work: &Work, span: i64, line_length: i64, kept: i64) -> Option<Dispatch> {
    let space = &piece.space;
    let mut launch = Launcher::new(piece, &SELECT, work, [space.still_axis(1), space.still_axis(1)], &space.axes);
    let threads = piece.limits.workgroup_threads;
    let pairs = ceil_div(if work.is_tuned { span } else { MOST_SLOTS }, 2 * threads);
    launch.constant("pairs", pairs);
    launch.bound("fills", 2 * pairs);
    launch.parameter("span_bits", span.ilog2().into());
    launch.parameter("line_length", line_length);
    launch.parameter("kept", kept);
    launch.dispatch(space, 1, &|lines| ceil_div(lines * span, 2 * pairs))
}
