//! Plans for `shaders/gather.wgsl`: the rows of the destination, and the order of its chunks.

use super::ceil_div;
use super::task::{Launch, Piece};
use super::walk::{Order, Walk, add_counters, push_padded, set_divisor};
use crate::layout::{Axis, Space};
use crate::writer::{Access, Family, Word};

/// A warp takes a few chunks from each of several rows, whose sources share sectors.
const SCATTERED: Order = [128, 128, 1024, 256];
const STREAMING: Order = [1024, 256, 1, 1];

/// Rows along an axis interleave, or start within a chunk of each other.
/// Taking every `classes`-th index, in as many dispatches, spreads them out.
pub(super) struct Crowded {
    pub axis: usize,
    pub classes: i64,
}

/// The number of axes whose destination stride is shorter than a chunk.
fn inner_axes(space: &Space, chunk: i64) -> Result<usize, Crowded> {
    let inner = space.axes.iter().filter(|axis| axis.strides[0] < chunk).count();
    for (k, axis) in space.axes.iter().enumerate() {
        let apart = if k < inner { 0 } else { space.reach(inner..k) + chunk };
        let needed = apart.max(space.reach(0..k) + 1);
        if axis.strides[0] < needed {
            return Err(Crowded { axis: k, classes: ceil_div(needed, axis.strides[0]).min(axis.extent) });
        }
    }
    Ok(inner)
}

/// Whole vectors, unless the binding cannot hold them or most of each would be gaps.
fn chunk_word(piece: &Piece) -> Word {
    let dense_enough = piece.space.axes.first().is_some_and(|axis| axis.strides[0] * piece.width(0) <= 8);
    let word = if dense_enough { Word::Four } else { Word::One };
    piece.fit_to_window(0, Access { word, ..piece.single_store() }).word
}

/// Elements of a word or more can also be stored one by one, which is better where chunks are not.
pub(super) fn pays_for_whole_words(piece: &Piece) -> bool {
    chunk_word(piece) == Word::Four
        && piece.width(0) < 16
        && inner_axes(&piece.space, 16 / piece.width(0)).is_ok()
        && piece.space.axes[0].strides[0] == 1
        && piece.space.axes.len() <= 4
        && piece.across().is_none()
}

/// One word a thread, in the destination's order: one pipeline for every small, narrow copy.
pub(super) fn small(piece: &Piece) -> Result<Launch, Crowded> {
    plan(piece, piece.single_store().word, false)
}

pub(super) fn launch(piece: &Piece) -> Result<Launch, Crowded> {
    plan(piece, chunk_word(piece), true)
}

fn plan(piece: &Piece, word: Word, tuned: bool) -> Result<Launch, Crowded> {
    let width = piece.width(0);
    let chunk = word.bytes() / width;
    let inner = inner_axes(&piece.space, chunk)?;
    let mut left = piece.space.clone();
    let first_edge = add_counters(&mut left);
    let segment_end = left.add_operand(0);

    let unit = tuned && inner > 0 && left.axes[0].strides[0] == 1;
    let runs = unit && inner == 1;
    let mut data = Space { axes: vec![left.still_axis(1); 2], offsets: left.offsets.clone() };
    if runs {
        data.axes[0] = left.axes[0].stepped(chunk, 1);
    }
    let padded_inner = inner.max(if tuned { 1 } else { 2 });
    let mut padding = left.still_axis(1);
    padding.strides[0] = chunk;
    data.axes.resize(2 + padded_inner - inner, padding);
    data.axes.extend_from_slice(&left.axes[..inner]);
    let outer_axes = push_padded(&mut data, &left.axes[inner..]);
    for axis in &mut data.axes[2..] {
        set_divisor(axis, first_edge, axis.strides[0].max(1));
    }

    let (scattered, short_rows) = (piece.is_scattered(), left.reach(0..inner) * width < 64);
    let merged = segment_axes(piece, inner, chunk, tuned.then_some((scattered, short_rows)));
    let reach = left.reach(0..merged);
    left.offsets[segment_end] = left.offsets[0] + reach + 1;
    left.axes.drain(..merged);
    let mut lead = left.offsets[0] % chunk;
    for axis in &mut left.axes {
        axis.strides[segment_end] = axis.strides[0];
        lead = if axis.strides[0] % chunk == 0 { lead } else { chunk - 1 };
    }
    let mut chunks = left.still_axis((lead + reach) / chunk + 1);
    chunks.strides[0] = chunk;
    left.axes.insert(0, chunks);

    let mut walk = Walk::new(left, first_edge);
    // Gaps add a load of the old bytes, whose wait a second chunk can share.
    let has_gaps = piece.space.reach(0..piece.space.axes.len()) >= piece.space.size();
    let repeat = if tuned && (has_gaps && !(runs && width == 1) || width >= 4 && !short_rows) { 2 } else { 1 };
    if tuned {
        walk.interleave(piece, repeat, if scattered { SCATTERED } else { STREAMING });
    }
    let family = if runs { Family::GatherRuns } else { Family::GatherElements };
    let dst = Access { word, aligned: true, ..Access::single(0, width) };
    let mut launch = walk.finish(data.axes, repeat, &|space, threads| piece.launch(family, space, dst, None, threads));
    launch.kernel.stored = [chunk, 1];
    launch.kernel.constants.extend([
        ("CHUNK", chunk),
        ("UNIT_AXES", i64::from(unit)),
        ("INNER_AXES", padded_inner as i64),
        ("OUTER_AXES", outer_axes),
    ]);
    Ok(launch)
}

/// A segment takes in axes while its gaps stay small, but leaves the source's fast ones to the walk.
fn segment_axes(piece: &Piece, inner: usize, chunk: i64, tuning: Option<(bool, bool)>) -> usize {
    let (space, width) = (&piece.space, piece.width(0));
    // A segment's least bytes, and how far apart in the destination the source's neighbours must
    // be for the cache to lose them in between.
    let (shortest, far) = match tuning {
        Some((true, _)) => (512, 0),
        Some((false, true)) => (2048, 32 << 10),
        Some((false, false)) => (2048, 512 << 10),
        None => (i64::MAX, 0),
    };
    let is_lost = |axis: &Axis| {
        piece.source_step(axis) < 256
            && (piece.source_step(axis) > 0 || piece.repeats_along(axis))
            && axis.strides[0] * width >= far
    };
    let ends_here = |&k: &usize| {
        let length = space.reach(0..k) + 1;
        space.axes[k].strides[0] > length + length / 4 + chunk
            || length * width >= shortest && space.axes[k..].iter().any(is_lost)
    };
    (inner..space.axes.len()).find(ends_here).unwrap_or(space.axes.len())
}
