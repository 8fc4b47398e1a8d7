//! Launches of `shaders/gather.wgsl`: the rows of the destination, and the order of its chunks.

use super::launch::Divisor;
use super::walk::{Order, Walk, push_padded};
use super::{Family, Launch, Piece, power_of_two_in, shader_values};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;
use crate::source::is_plain_move;
use crate::wgsl::{Access, Template, Word, shader};

/// A warp takes a few chunks from each of several rows, whose sources share sectors.
const SCATTERED: Order = [128, 128, 1024, 256];
const STREAMING: Order = [1024, 256, 1, 1];
/// In rows of fewer chunks, most warps meet an end, and would compute their chunks once for each row.
const LONG_ROW_CHUNKS: i64 = 64;

const fn template(family: Family, shaders: &'static [&'static str]) -> Template {
    Template {
        name: family.name(),
        shaders,
        extras: &[("edge0", None), ("edge1", None), ("segment_end", None)],
        loads_exactly: false,
    }
}

static SHARED: [&str; 2] = [shader!("walk"), shader!("gather")];
static RUNS: Template = template(Family::GatherRuns, &[SHARED[0], SHARED[1], shader!("gather_runs")]);
static ELEMENTS: Template = template(Family::GatherElements, &[SHARED[0], SHARED[1], shader!("gather_elements")]);

shader_values! {
    struct Constants {
        /// The elements that a thread stores at once.
        chunk,
        /// 1 if a chunk that meets two rows picks its inputs from them, and not its results.
        computes_once,
        /// 1 if the innermost axis is dense.
        unit_axes,
        /// The axes of a row, and those along which rows repeat.
        inner_axes,
        outer_axes,
    }
}

/// Rows along an axis interleave, or start within a chunk of each other.
/// Taking every `classes`-th index, in as many dispatches, spreads them out.
pub(crate) struct Crowded {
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

pub(crate) fn stores_vectors_in_one_pass(piece: &Piece) -> bool {
    chunk_word(piece) == Word::Four && inner_axes(&piece.space, 16 / piece.width(0)).is_ok()
}

/// It can run anything whose rows are not crowded.
pub(crate) fn launch(piece: &Piece) -> Result<Launch, Crowded> {
    let (width, word) = (piece.width(0), chunk_word(piece));
    let chunk = word.bytes() / width;
    let inner = inner_axes(&piece.space, chunk)?;
    let mut space = piece.space.clone();
    let first_edge = space.add_edges();
    let segment_end = space.add_operand(0);

    let is_dense = inner > 0 && space.axes[0].strides[0] == 1;
    let has_runs = is_dense && inner == 1;
    let (rows, outer_axes) = row_axes(&space, inner, chunk, has_runs);
    let divisors: Vec<Divisor> = rows.iter().map(|axis| Divisor::of(axis.strides[0].max(1))).collect();
    let (is_scattered, has_short_rows) = (piece.is_scattered(), space.reach(0..inner) * width < 64);
    into_chunks(&mut space, segment_axes(piece, inner, chunk, is_scattered, has_short_rows), chunk, segment_end);

    // Gaps add a load of the old bytes, whose wait a second chunk can share.
    let has_gaps = piece.space.reach(0..piece.space.axes.len()) >= piece.space.size();
    let repeat = if has_gaps && !(has_runs && width == 1) || width >= 4 && !has_short_rows { 2 } else { 1 };
    let walk = Walk::new(piece, space, first_edge, repeat, if is_scattered { SCATTERED } else { STREAMING });
    let template = if has_runs { &RUNS } else { &ELEMENTS };
    let dst = Access { word, aligned: true, ..Access::single(0, width) };
    let starts = (has_runs && !is_plain_move(&piece.task.terms)).then(|| run_starts(&piece.space, chunk));
    let mut launch =
        walk.finish(rows, &|space, threads| Launch::new(piece, template, space, dst, starts.as_deref(), threads));
    launch.divisors[..divisors.len()].copy_from_slice(&divisors);
    launch.kernel.stored = [chunk, 1];
    if has_runs {
        launch.join_by_words(piece);
    }
    let has_seams = |_: &_| launch.kernel.per_value == 1 && piece.space.axes[0].extent < LONG_ROW_CHUNKS * chunk;
    let seams = starts.filter(has_seams).map(|starts| inputs_with_seams(&starts));
    launch.kernel.seams = seams.unwrap_or(0);
    let (computes_once, unit_axes) = (seams.is_some().into(), is_dense.into());
    let constants = Constants { chunk, computes_once, unit_axes, inner_axes: inner.max(1) as i64, outer_axes };
    launch.add_constants(constants.named());
    Ok(launch)
}

/// Axes whose steps reach every place where a chunk starts in the inputs. One that is laid out like the destination
/// is aligned like it.
fn run_starts(space: &Space, chunk: i64) -> Vec<Axis> {
    let run = &space.axes[0];
    let mut starts = space.axes.clone();
    starts[0] = run.stepped(2, power_of_two_in(chunk | space.offsets[0]));
    for axis in &mut starts[1..] {
        let steps = axis.strides[0];
        axis.strides.iter_mut().zip(&run.strides).for_each(|(stride, along)| *stride -= steps * along);
    }
    starts
}

/// A bit for each input that does not run on from one row to the next as the destination does.
fn inputs_with_seams(starts: &[Axis]) -> u32 {
    let jumps = |&operand: &usize| starts[1..].iter().any(|axis| axis.strides[operand] != 0);
    (1..starts[0].strides.len()).filter(jumps).fold(0, |bits, operand| bits | 1 << (operand - 1))
}

/// The block's axes, a row's, and those along which rows repeat; and the number of the last kind.
fn row_axes(space: &Space, inner: usize, chunk: i64, has_runs: bool) -> (Vec<Axis>, i64) {
    let mut rows = Space { axes: vec![space.still_axis(1); 2], offsets: space.offsets.clone() };
    if has_runs {
        rows.axes[0] = space.axes[0].stepped(chunk, 1);
    }
    if inner == 0 {
        rows.axes.push(chunk_axis(space, 1, chunk));
    }
    rows.axes.extend_from_slice(&space.axes[..inner]);
    let outer_axes = push_padded(&mut rows, &space.axes[inner..]);
    (rows.axes, outer_axes)
}

fn chunk_axis(space: &Space, count: i64, chunk: i64) -> Axis {
    let mut axis = space.still_axis(count);
    axis.strides[0] = chunk;
    axis
}

/// Replaces the first `merged` axes, which form a segment, by the chunks that it may touch.
fn into_chunks(space: &mut Space, merged: usize, chunk: i64, segment_end: usize) {
    let reach = space.reach(0..merged);
    space.offsets[segment_end] = space.offsets[0] + reach + 1;
    space.axes.drain(..merged);
    let mut lead = space.offsets[0] % chunk;
    for axis in &mut space.axes {
        axis.strides[segment_end] = axis.strides[0];
        lead = if axis.strides[0] % chunk == 0 { lead } else { chunk - 1 };
    }
    space.axes.insert(0, chunk_axis(space, (lead + reach) / chunk + 1, chunk));
}

/// A segment takes in axes while its gaps stay small, but leaves the source's fast ones to the walk.
fn segment_axes(piece: &Piece, inner: usize, chunk: i64, is_scattered: bool, has_short_rows: bool) -> usize {
    let (space, width) = (&piece.space, piece.width(0));
    // A segment's least bytes, and how far apart in the destination the source's neighbours must
    // be for the cache to lose them in between.
    let (shortest, far) = match (is_scattered, has_short_rows) {
        (true, _) => (512, 0),
        (false, true) => (2048, 32 << 10),
        (false, false) => (2048, 512 << 10),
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
