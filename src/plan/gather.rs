//! Plans for `shaders/gather.wgsl`: the rows of the destination, and the order of its chunks.

use super::ceil_div;
use super::knobs::knob;
use super::task::{Launch, Piece};
use super::walk::{Walk, add_counters, push_padded, set_divisor};
use crate::layout::Space;
use crate::writer::{Access, Family, Word};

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
    let dense_enough = piece.space.axes.first().is_some_and(|axis| axis.strides[0] * piece.width(0) <= knob(40, 8));
    let word = if dense_enough { Word::Four } else { Word::One };
    piece.fit_to_window(0, Access { word, ..piece.single_store() }).word
}

/// Elements of a word or more can also be stored one by one, which is better where chunks are not.
pub(super) fn pays_for_whole_words(piece: &Piece) -> bool {
    chunk_word(piece) == Word::Four
        && piece.width(0) < 16
        && inner_axes(&piece.space, 16 / piece.width(0)).is_ok()
        && piece.space.axes[0].strides[0] == 1
        && piece.space.axes.len() as i64 <= knob(41, 4)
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
    let runs = unit && inner == 1 && knob(42, 1) == 1;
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

    // A segment takes in axes while its gaps stay small, but leaves the source's fast ones to the walk.
    let across = piece.across().is_some() && piece.source_step(&left.axes[0]) > knob(48, 4);
    let (shortest, far) = if across { (knob(49, 512), 0) } else { (knob(44, 2048), knob(47, 32768)) };
    let near = |k: usize| {
        (1..knob(43, 256)).contains(&piece.source_step(&left.axes[k])) && left.axes[k].strides[0] * width >= far
    };
    let mut merged = inner;
    while let Some(axis) = left.axes.get(merged) {
        let length = left.reach(0..merged) + 1;
        let reorders = tuned && length * width >= shortest && (merged..left.axes.len()).any(near);
        if reorders || axis.strides[0] > length + length / 4 + chunk {
            break;
        }
        merged += 1;
    }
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
    let repeat = if tuned {
        knob(45, if piece.space.reach(0..piece.space.axes.len()) >= piece.space.size() { 2 } else { 1 })
    } else {
        1
    };
    if tuned {
        walk.interleave(piece, repeat, if across { [128, 128, 1024, 256] } else { [1024, 256, 1, 1] }, 50);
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
