//! Launches of `shaders/resample.wgsl`: which lines share a thread's weights.

use super::{Launcher, Piece, Work, cut, per_vector};
use crate::dtype::DType;
use crate::recording::Dispatch;
use crate::wgsl::{Template, Word, shader};

static RESAMPLE: Template = Template {
    name: "resample",
    shaders: &[shader!("resample")],
    extras: &[("weights", Some(Word::Four)), ("result", None)],
    loads_exactly: false,
};

/// The weights in one vector.
pub(crate) const TAPS_PER_STEP: i64 = 4;
/// The rows that share the loads of their weights.
const ROWS: i64 = 4;
/// Past this many steps an output's loads outweigh its store, and more threads are worth more than whole words.
const MOST_STEPS_TO_JOIN: i64 = 6;

/// A table of weights.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    /// Its outputs.
    pub pitch: i64,
    pub most_steps: i64,
    /// Every first tap is a multiple of this.
    pub alignment: i64,
}

/// Axis 0 is the source's that is resized. Of the next two, one is the outputs and the other is cut into lines.
pub(crate) fn launch(piece: &Piece, work: &Work, output_axis: usize, weights: Weights) -> Option<Dispatch> {
    let (mut space, line_axis) = (piece.space.clone(), 3 - output_axis);
    let (along, across) = (&piece.space.axes[output_axis], &piece.space.axes[line_axis]);
    let results = match (work.is_tuned, line_axis) {
        (false, _) => 1,
        (true, 1) => per_vector(piece.width(piece.task.main).min(4)).min(across.extent),
        (true, _) => ROWS.min(across.extent),
    };
    let is_pixels = results == across.extent && results <= 4 && along.strides[0] == results * across.strides[0];
    let is_planes = output_axis == 1 && along.strides[0] == 1;
    let joins = work.is_tuned
        && piece.width(0) < 4
        && weights.most_steps <= MOST_STEPS_TO_JOIN
        && (is_planes || results * piece.width(0) % 4 != 0);
    let outputs = if joins && (is_pixels || is_planes) { 4 / piece.width(0) } else { 1 };

    let block = [space.axes[0].stepped(TAPS_PER_STEP, 1), cut(&mut space, line_axis, results)];
    cut(&mut space, output_axis, outputs);
    let first_taps = space.axes[0].stepped(2, weights.alignment);
    let mut launch = Launcher::new(piece, &RESAMPLE, work, block.clone(), &[&[first_taps], &space.axes[1..]].concat());
    let (stores, count, run) = if is_planes { (results, outputs, along) } else { (1, outputs * results, across) };
    let extent = if is_planes || outputs == 1 { run.extent } else { along.extent * results };
    let spacing = if results == 1 && outputs > 1 { along.strides[0] } else { run.strides[0] };
    launch.stores(count, extent, spacing, &[&space.axes[1..], &block[1..1 + usize::from(is_planes)]].concat());
    launch.constant("outputs", outputs);
    launch.constant("stores", stores);
    launch.constant("are_floats", (piece.task.terms[piece.task.terms.len() - 1].dtype == DType::Float32).into());
    launch.parameter("stored_spacing", spacing);
    launch.parameter("weight_pitch", weights.pitch);
    launch.end("output_end", 1, output_axis);
    launch.end("result_end", 0, line_axis);
    launch.dispatch(&space, 1, &|lines| lines)
}
