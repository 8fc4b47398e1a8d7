//! Plans for `shaders/tiles.wgsl`: which axes form the two sides of a tile.

use super::task::{Launch, Piece, SECTOR, fastest_axis};
use super::walk::{add_counters, push_padded};
use super::{THREADS, ceil_div};
use crate::layout::{Axis, Space};
use crate::writer::Family;

const GROUP_AXES: usize = 4;
/// An H100 runs 48 KiB of workgroups to a core, and needs five of them to hide its waits.
const TILE_BYTES: i64 = 8192;
/// With fewer bytes in an average tile, idle threads cost more than tiles save.
const LEAST_BYTES: i64 = 3600;
/// Each input has tables in workgroup memory, beside the tile.
const MOST_INPUTS: usize = 6;
/// More tiles a workgroup spread the cost of its tables; fewer keep the memory's work local.
const MOST_ROUNDS: i64 = 2;
/// Source runs this long gain nothing from another axis.
const LONG_RUN: i64 = 256;
/// Past this many tiles in a row, the sectors that neighbours along A share would leave the cache.
const LONG_ROW: i64 = 200;

fn count(axes: &[Axis]) -> i64 {
    axes.iter().map(|axis| axis.extent).product()
}

/// Takes the axes that the source runs along, and those of a row.
fn take_sides(piece: &Piece, left: &mut Vec<Axis>, across: usize) -> [Vec<Axis>; 2] {
    let main = piece.task.main;
    let mut sides = [vec![left.remove(across)], vec![left.remove(0)]];
    let mut open = [true; 2];
    // The side that is shorter for its needs grows first, while some axis carries on where it ends.
    while let Some(k) = (0..2).filter(|&k| open[k]).min_by_key(|&k| count(&sides[k]) * [4, 1][k]) {
        let (side, operand) = (&mut sides[k], [main, 0][k]);
        let last = &side[side.len() - 1];
        let end = last.strides[operand].abs() * last.extent;
        let carries_on = |stride: i64| match k {
            0 => stride <= 2 * end && count(side) * piece.width(main) < LONG_RUN,
            _ => stride == end && side.len() < GROUP_AXES,
        };
        match fastest_axis(left, operand).filter(|&next| carries_on(left[next].strides[operand].abs())) {
            Some(next) => side.push(left.remove(next)),
            None => open[k] = false,
        }
    }
    sides
}

pub(super) fn launch(piece: &Piece) -> Option<Launch> {
    let (width, main, across) = (piece.width(0), piece.task.main, piece.across()?);
    let is_dense = piece.space.axes[0].strides[0] == 1;
    // The gather splits pixels of up to three bytes in its registers.
    let is_pixels = piece.source_step(&piece.space.axes[0]) < 4;
    if width < 4 && !is_dense || is_pixels || piece.windows.len() > 1 + MOST_INPUTS {
        return None;
    }
    let mut left = piece.space.clone();
    let edge_a = add_counters(&mut left);
    let [mut run, b] = take_sides(piece, &mut left.axes, across);
    // Narrow elements load fastest upwards.
    for axis in run.iter_mut().filter(|axis| axis.strides[main] < 0) {
        left.offsets.iter_mut().zip(&axis.strides).for_each(|(offset, stride)| *offset += (axis.extent - 1) * stride);
        *axis = axis.stepped(axis.extent, -1);
    }
    // Loading several elements of A at once needs every input to run straight through them.
    let straight = run.windows(2).take(GROUP_AXES - 1).take_while(|pair| pair[0].continues_in(&pair[1], 1)).count();
    let mut outer = run.split_off(1 + straight);
    while !left.axes.is_empty() {
        let repeated = left.axes.iter().position(|axis| piece.repeats_along(axis));
        outer.push(left.axes.remove(repeated.or(fastest_axis(&left.axes, main)).unwrap_or(0)));
    }

    let (per_unit, sector, count_b) = ((4 / width).max(1), SECTOR / width, count(&b));
    let mut ends = left.offsets[0] | (count_b % per_unit);
    run.iter().chain(&outer).for_each(|axis| ends |= axis.strides[0]);
    let halo = if is_dense && ends % sector != 0 { sector } else { 0 };
    let tile_a = if width > 4 { 16 } else { 32 };
    let tile_b = TILE_BYTES / width / tile_a;
    let reach = count_b + (halo - 1).max(0);
    let tiles_b = ceil_div(reach, tile_b - halo);
    let step_b = ceil_div(reach, tiles_b * sector) * sector;
    let padded_run = ceil_div(count(&run), per_unit) * per_unit;
    let tiles_a = ceil_div(padded_run * count(&outer), tile_a);
    if piece.space.size() * width < tiles_a * tiles_b * LEAST_BYTES {
        return None;
    }

    let counter = |extent: i64, operand: usize, step: i64| {
        let mut axis = left.still_axis(extent);
        axis.strides[operand] = step;
        axis
    };
    let rounds = tiles_a.min(MOST_ROUNDS);
    let mut groups =
        [counter(tiles_b, edge_a + 1, step_b), counter(ceil_div(tiles_a, rounds), edge_a, rounds * tile_a)];
    if tiles_b > LONG_ROW {
        groups.swap(0, 1);
    }
    let block = vec![run[0].stepped(per_unit, 1), left.still_axis(1)];
    let mut space = Space { axes: block, offsets: left.offsets.clone() };
    push_padded(&mut space, &b);
    push_padded(&mut space, &run);
    space.axes.push(counter(padded_run, edge_a, 1));
    space.axes.extend_from_slice(&groups);
    let walk_axes = push_padded(&mut space, &outer);

    let mut launch = piece.launch_in_units(Family::Tiles, space, count(&groups), width < 4 && halo > 0);
    launch.set(
        &[
            ("GROUP_AXES", GROUP_AXES as i64),
            ("WALK_AXES", walk_axes),
            ("TILE_A", tile_a),
            ("TILE_UNITS", tile_b / per_unit),
            ("HALO", halo),
            ("SWAPS", per_unit / 2),
            ("ROUNDS", rounds),
            ("LOADS", tile_a * tile_b / per_unit / per_unit / THREADS),
            ("STORES", ceil_div((tile_b - halo) / per_unit, THREADS / tile_a)),
        ],
        &[("count_b", count_b), ("step_b", step_b)],
    );
    Some(launch)
}
