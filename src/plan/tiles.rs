//! Plans for `shaders/tiles.wgsl`: which axes form the two sides of a tile.

use super::task::{Launch, Piece, fastest_axis};
use super::walk::{add_counters, push_padded};
use super::{THREADS, ceil_div};
use crate::layout::{Axis, Space};
use crate::writer::{Access, Family, Word};

const GROUP_AXES: usize = 4;
/// A side this long wastes little in its last tile.
const LONG_SIDE: i64 = 1024;
/// The tile's two tables of cursors must fit in workgroup memory beside it.
const MOST_OPERANDS: usize = 7;

/// Below this, idle threads cost more than the gather's scattered loads.
const LEAST_FILL_PERCENT: i64 = 45;
/// The bytes of A and B below which the gather wins. Each row of B may need atomics at both ends.
const SHORTEST_PACKED: [i64; 2] = [48, 96];

fn count(axes: &[Axis]) -> i64 {
    axes.iter().map(|axis| axis.extent).product()
}

pub(super) fn launch(piece: &Piece) -> Option<Launch> {
    let (width, main) = (piece.width(0), piece.task.main);
    let packed = width < 4;
    let first_a = piece.across()?;
    if packed && piece.space.axes[0].strides[0] != 1 || width > 8 || piece.windows.len() > MOST_OPERANDS {
        return None;
    }

    let mut left = piece.space.clone();
    let edge_a = add_counters(&mut left);
    let edge_b = edge_a + 1;
    // Sides A and B. The shorter grows first, while some axis carries on where it ends.
    let mut sides = [vec![left.axes.remove(first_a)], vec![left.axes.remove(0)]];
    let mut open = [true; 2];
    while let Some(k) = (0..2).filter(|&k| open[k]).min_by_key(|&k| count(&sides[k])) {
        let (side, operand) = (&mut sides[k], [main, 0][k]);
        let last = &side[side.len() - 1];
        let end = last.strides[operand].abs() * last.extent;
        let slack = if packed && k == 1 { 1 } else { 2 };
        let next =
            fastest_axis(&left.axes, operand).filter(|&next| left.axes[next].strides[operand].abs() <= slack * end);
        match next.filter(|_| side.len() < GROUP_AXES && count(side) < LONG_SIDE) {
            Some(next) => side.push(left.axes.remove(next)),
            None => open[k] = false,
        }
    }
    let [a, b] = sides;

    let per_unit = (4 / width).max(1);
    let halo = if packed { per_unit } else { 0 };
    let tiles = |&(tile_a, units): &(i64, i64)| {
        (ceil_div(count(&a), tile_a), ceil_div(count(&b) + per_unit - 1, units * per_unit - halo))
    };
    let slots = |shape: &(i64, i64)| tiles(shape).0 * tiles(shape).1 * shape.0 * shape.1 * per_unit;
    // A later shape must waste a tenth less than an earlier one.
    let shapes: &[(i64, i64)] = match width {
        ..4 => &[(64, 32), (32, 32), (64, 16), (32, 16)],
        4 if count(&a).min(count(&b)) >= 4 * LONG_SIDE => &[(32, 32)],
        4 => &[(16, 64), (32, 32), (64, 16)],
        _ => &[(32, 32), (32, 16), (16, 32)],
    };
    let shapes = shapes.iter().filter(|shape| shape.0 * shape.1 >= per_unit * THREADS);
    let (tile_a, units) = *shapes.reduce(|best, next| if 10 * slots(next) < 9 * slots(best) { next } else { best })?;
    let ((tiles_a, tiles_b), step_b) = (tiles(&(tile_a, units)), units * per_unit - halo);
    let is_mostly_empty = count(&a) * count(&b) * 100 < slots(&(tile_a, units)) * LEAST_FILL_PERCENT;
    if is_mostly_empty
        || packed && (count(&a) * piece.width(main) < SHORTEST_PACKED[0] || count(&b) * width < SHORTEST_PACKED[1])
    {
        return None;
    }
    // Loading several elements of A at once needs every input to run straight through it.
    let straight = a.windows(2).all(|pair| pair[0].continues_in(&pair[1], 1));
    let span = if straight { per_unit } else { 1 };

    let mut outer = vec![left.still_axis(tiles_b), left.still_axis(tiles_a)];
    (outer[0].strides[edge_b], outer[1].strides[edge_a]) = (step_b, tile_a);
    outer.append(&mut left.axes);
    (left.offsets[edge_a], left.offsets[edge_b]) = (-count(&a), -count(&b));
    let mut space = Space { axes: vec![a[0].stepped(span, 1), left.still_axis(1)], offsets: left.offsets };
    push_padded(&mut space, &a);
    push_padded(&mut space, &b);
    let walk_axes = push_padded(&mut space, &outer);

    let (family, dst) = match packed {
        true => (Family::PackedTiles, Access { word: Word::Atomic, ..piece.single_store() }),
        false => (Family::Tiles, piece.single_store()),
    };
    let mut launch = piece.launch(family, space, dst, None, count(&outer) * THREADS);
    launch.kernel.stored = [per_unit, 1];
    launch.kernel.constants.extend([
        ("GROUP_AXES", GROUP_AXES as i64),
        ("WALK_AXES", walk_axes),
        ("TILE_A", tile_a),
        ("TILE_UNITS", units),
        ("PER_UNIT", per_unit),
        ("HALO", halo),
        ("SPAN", span),
        ("LOADS", tile_a * units / span / THREADS),
        ("STORES", tile_a * units / THREADS),
    ]);
    Some(launch)
}
