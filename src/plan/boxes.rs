//! Plans for `shaders/boxes.wgsl`: when a box pays, and the three walks of its workgroup.

use super::box_shape::{BoxShape, IMAGE_BYTES, MOST_ROWS};
use super::task::{Launch, Piece, SECTOR};
use super::walk::{add_counters, push_padded};
use super::{THREADS, ceil_div};
use crate::layout::{Axis, Space};
use crate::writer::{Family, Spread};

/// Rows this long have so few ends inside sectors that a box beats a tile.
pub(super) const LONG_ROW: i64 = 800;
/// With shorter rows, the kernels that work in registers win.
pub(super) const SHORT_ROW: i64 = 90;
/// The same, for narrow elements that the source has in order and the destination spreads out.
const SHORT_SPREAD_ROW: i64 = 300;

/// Where a side streams past in long or neighbouring runs, registers do as well and cost less.
fn pays(piece: &Piece, first: &Axis, next: &Axis) -> bool {
    let (width, step) = (piece.width(0), piece.source_step(first));
    let bytes = first.extent * width;
    let is_streaming = bytes >= 16 && (1..=2 * bytes).contains(&piece.source_step(next));
    match piece.across() {
        Some(_) => bytes < 2048 || step > SECTOR,
        None if first.strides[0] > 1 => piece.space.axes.len() > 2,
        None if width < 4 => bytes < 128 && (step > width || !is_streaming),
        None => step == width && (bytes < 56 || width == 4 && bytes < 512 && piece.space.axes.len() > 4),
    }
}

/// Declines rows of fewer than `shortest_row` bytes.
pub(super) fn launch(piece: &Piece, shortest_row: i64) -> Option<Launch> {
    let (axes, width) = (&piece.space.axes, piece.width(0));
    let [first, next, ..] = &axes[..] else { return None };
    let spacing = first.strides[0];
    let interleaves = (1..axes.len()).any(|k| axes[k].strides[0] <= piece.space.reach(0..k));
    if piece.task.main == 0 || width > 8 || spacing * width > 16 || interleaves || !pays(piece, first, next) {
        return None;
    }
    let shape = BoxShape::new(piece)?;
    let (row_bytes, row_axes) = shape.row();
    let has_gaps = shape.sizes[..row_axes].iter().product::<i64>() * width < row_bytes;
    let is_spread = width < 4 && spacing > 1 && piece.across().is_none();
    // Elements of two words are scattered faster one by one than with the old bytes between them.
    if row_bytes < shortest_row || is_spread && row_bytes < SHORT_SPREAD_ROW || has_gaps && width == 8 {
        return None;
    }

    let mut left = piece.space.clone();
    let inverse = add_counters(&mut left) + 2;
    let [image, row_start, step, last] = [0, left.offsets[0], 0, 0].map(|offset| left.add_operand(offset));
    let digit = |axis: &Axis, extent: i64, size: i64| {
        let mut digit = axis.stepped(ceil_div(extent, size), 1);
        (digit.strides[step], digit.strides[last]) = (size, extent - size);
        digit
    };
    let mut boxes = Space { axes: Vec::new(), offsets: Vec::new() };
    for k in shape.visiting_order() {
        left.axes[k].strides[row_start] = axes[k].strides[0];
        boxes.axes.push(digit(&left.axes[k], axes[k].extent, shape.sizes[k]));
    }

    // Inside a box, a step along a row moves through the image, and any other moves to another row.
    let pitch = shape.pitch();
    let mut below = pitch;
    for (k, axis) in left.axes.iter_mut().enumerate() {
        (axis.strides[image], axis.strides[row_start]) = (axis.strides[0] * width, 0);
        if k >= row_axes {
            (axis.strides[image], axis.strides[row_start]) = (below, axis.strides[0]);
            below *= shape.sizes[k];
        }
    }
    let small_digits = |order: &[usize], block: &[i64]| {
        let mut digits = Vec::new();
        for &k in order.iter().filter(|&&k| shape.sizes[k] > block[k]) {
            let mut small = digit(&left.axes[k], shape.sizes[k], block[k]);
            small.strides[inverse] = (1 << 20) / small.extent + 1;
            digits.push(small);
        }
        digits
    };
    let rows = small_digits(&shape.dst.order[row_axes..], &vec![1; axes.len()]);
    let blocks = small_digits(&shape.src.order, &shape.block);

    let (second, mut run, mut runs) = (&left.axes[shape.second], shape.block[0], shape.block[shape.second]);
    let leading = vec![left.axes[0].stepped(run, 1), second.stepped(runs, 1), second.stepped(1, 1)];
    if second.strides[image] == run * spacing * width && shape.second < row_axes {
        (run, runs) = (run * runs, 1);
    }
    let mut space = Space { axes: leading, offsets: left.offsets.clone() };
    let (unit_bytes, run_bytes) = (width.max(4), ((run - 1) * spacing + 1) * width);
    let constants = [
        ("ROW_AXES", push_padded(&mut space, &rows)),
        ("BLOCK_AXES", push_padded(&mut space, &blocks)),
        ("WALK_AXES", push_padded(&mut space, &boxes.axes)),
        ("MOST_ROWS", MOST_ROWS),
        ("STORES", ceil_div(IMAGE_BYTES, unit_bytes * THREADS)),
        ("SKEW", skew_pays(&blocks, image, step).into()),
        ("RUN", run),
        ("RUNS", runs),
        ("SPACING", spacing),
        ("RUN_WORDS", ceil_div(run_bytes, 4)),
        ("TOUCHED_WORDS", ceil_div(run_bytes + unit_bytes - width, 4)),
        ("GAPS", has_gaps.into()),
    ];
    let mut launch = piece.launch_in_units(Family::Boxes, space, boxes.size(), width < 4);
    launch.kernel.spread = Some(Spread { run, spacing });
    launch.set(
        &constants,
        &[
            ("row_bytes", row_bytes),
            ("row_count", shape.rows()),
            ("block_count", shape.blocks()),
            ("pitch_inverse", (1 << 32) / MOST_ROWS / (pitch / unit_bytes) + 1),
        ],
    );
    Some(launch)
}

/// Whether a spare word after every 32 spreads a warp's blocks over clearly more banks.
fn skew_pays(blocks: &[Axis], image: usize, step: usize) -> bool {
    let (mut plain, mut skewed) = (0u32, 0u32);
    for mut lane in 0..32 {
        let mut byte = 0;
        for digit in blocks {
            byte += lane % digit.extent * digit.strides[step] * digit.strides[image];
            lane /= digit.extent;
        }
        plain |= 1 << (byte / 4 % 32);
        skewed |= 1 << ((byte / 4 + byte / 128) % 32);
    }
    skewed.count_ones() > plain.count_ones() + 4
}
