//! Launches of `shaders/general.wgsl`, which can run anything.

use super::Piece;
use crate::layout::{Axis, Space};
use crate::limits::{Limits, ceil_div};
use crate::recording::{Dispatch, Shader};
use crate::source::{Op, is_plain_move};
use crate::wgsl::{GENERAL_THREADS, GeneralKernel, place_rows};

/// `None` if the piece needs too many workgroups.
pub(crate) fn dispatch(piece: &Piece, limits: &Limits, reason: &'static str) -> Option<Dispatch> {
    let (task, mut space) = (piece.task, piece.space.clone());
    let mut table = Vec::new();
    let (kernel, units) = if is_plain_move(&task.terms)
        && task.terms[0].op == (Op::Load { atomic: false })
        && !piece.shares_destination(1)
    {
        let width = into_words(&mut space, piece.width(0));
        (GeneralKernel::Moves, push_entry(&mut table, &space, width, false))
    } else {
        let accesses = piece.accesses(piece.any_store(), &[space.still_axis(1), space.still_axis(1)], None);
        let units = push_entry(&mut table, &space, piece.width(0), false);
        (GeneralKernel::Computed { accesses, terms: task.terms.clone() }, units)
    };
    Some(Dispatch {
        grid: grid(units, 1, limits)?,
        shader: Shader::General(kernel),
        arguments: piece.arguments(&piece.space),
        scalars: task.constants.clone(),
        table,
        piece: piece.destination(),
        reason,
    })
}

/// The units take the first axis, and the last too if they need it. `None` if even that is too few.
pub(super) fn grid(most_units: i64, entries: usize, limits: &Limits) -> Option<[u32; 3]> {
    let [columns, layers, _] = limits.grid(ceil_div(most_units, GENERAL_THREADS))?;
    Some([columns, entries as u32, layers])
}

/// Makes a plain move one of whole words where it can be, and gives the new width.
pub(super) fn into_words(space: &mut Space, width: i64) -> i64 {
    if width > 4 {
        space.rescale(0, |value| value * (width / 4));
        space.axes.insert(0, Axis { extent: width / 4, strides: vec![1, 1] });
    } else if width < 4 && space.common_run() % (4 / width) == 0 {
        space.axes[0].extent /= 4 / width;
        space.rescale(1, |value| value / (4 / width));
    } else {
        return width;
    }
    space.coalesce();
    4
}

/// Appends an entry for a normalized space, and gives its units.
pub(super) fn push_entry(table: &mut Vec<i32>, space: &Space, width: i64, is_within_dst: bool) -> i64 {
    let (size, per_unit) = (space.size(), (4 / width).max(1));
    let (mut run, mut starts) = (1, space.offsets[0]);
    for axis in &space.axes {
        if axis.strides[0] == run {
            run *= axis.extent;
        } else {
            starts |= axis.strides[0];
        }
    }
    // A run that starts inside a word may touch one more.
    let lead = if starts % per_unit == 0 { 0 } else { per_unit - 1 };
    let units_per_run = ceil_div(lead + run, per_unit);
    let units = size / run * units_per_run;
    table.extend([units, units_per_run, run, if is_within_dst { -width } else { width }].map(|count| count as i32));
    push_space(table, space, place_rows(space.offsets.len()));
    units
}

/// Appends a space as `shaders/places.wgsl` reads it.
pub(crate) fn push_space(table: &mut Vec<i32>, space: &Space, place_rows: usize) {
    let mut push = |first: i64, rest: &[i64]| {
        let end = table.len() + 4 * place_rows;
        table.push(first as i32);
        table.extend(rest.iter().map(|&value| value as i32));
        table.resize(end, 0);
    };
    push(space.axes.len().max(1) as i64, &space.offsets);
    space.axes.iter().for_each(|axis| push(axis.extent.max(1), &axis.strides));
    if space.axes.is_empty() {
        push(1, &[]);
    }
}
