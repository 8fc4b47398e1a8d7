//! Launches of `shaders/tiles.wgsl`: which axes form the two sides of a tile.

use super::piece::fastest_axis;
use super::walk::push_padded;
use super::{Family, Launch, Piece, SECTOR, THREADS, shader_values};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;
use crate::wgsl::{Template, shader};

const GROUP_AXES: usize = 4;
/// An H100 runs 48 KiB of workgroups to a core, and needs five of them to hide its waits.
const TILE_BYTES: i64 = 8192;
/// Each input has tables in workgroup memory, beside the tile.
const MOST_INPUTS: usize = 6;
/// More tiles a workgroup spread the cost of its tables; fewer keep the memory's work local.
const MOST_ROUNDS: i64 = 2;
/// With inputs in both orders a warp loads a patch, which touches few cache lines of either.
const MIXED_WARP_A: i64 = 4;
/// Source runs this long gain nothing from another axis.
const LONG_RUN: i64 = 256;
/// Past this many tiles in a row, the sectors that neighbours along A share would leave the cache.
const LONG_ROW: i64 = 200;

static TILES: Template = Template {
    name: Family::Tiles.name(),
    shaders: &[shader!("tiles")],
    extras: &[("edge0", None), ("edge1", None)],
    loads_exactly: false,
};

shader_values! {
    struct Constants {
        group_axes,
        walk_axes,
        per_unit,
        /// A tile's elements along A, and its units along B.
        tile_a,
        tile_units,
        /// The neighbouring threads that load along A.
        warp_a,
        /// The elements before a tile that it also loads.
        halo,
        /// The steps that turn a square of narrow elements.
        swaps,
        /// The tiles of a workgroup.
        rounds,
        /// The squares that a thread loads for a tile, and the units that it stores.
        loads,
        stores,
    }
}

shader_values! {
    struct Parameters {
        /// The elements in a row, and those from one tile to the next.
        count_b,
        step_b,
    }
}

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

pub(crate) struct Tiles<'a> {
    piece: &'a Piece<'a>,
    /// The offsets, with no axes left.
    origin: Space,
    /// The axes of a row.
    b: Vec<Axis>,
    /// The axes of A that every input runs straight through, and the rest.
    run: Vec<Axis>,
    outer: Vec<Axis>,
    halo: i64,
}

impl<'a> Tiles<'a> {
    /// It needs a transpose of a few inputs, into dense rows if the elements are narrow.
    pub fn new(piece: &'a Piece) -> Option<Tiles<'a>> {
        let (across, main, is_dense) = (piece.across()?, piece.task.main, piece.space.axes[0].strides[0] == 1);
        if piece.width(0) < 4 && !is_dense
            || piece.windows.len() > 1 + MOST_INPUTS
            || piece.limits.workgroup_threads < THREADS
        {
            return None;
        }
        let mut origin = piece.space.clone();
        origin.add_edges();
        let [mut run, b] = take_sides(piece, &mut origin.axes, across);
        // Narrow elements load fastest upwards.
        for axis in run.iter_mut().filter(|axis| axis.strides[main] < 0) {
            let offsets = origin.offsets.iter_mut().zip(&axis.strides);
            offsets.for_each(|(offset, stride)| *offset += (axis.extent - 1) * stride);
            *axis = axis.stepped(axis.extent, -1);
        }
        // Loading several elements of A at once needs every input to run straight through them.
        let straight = run.array_windows().take(GROUP_AXES - 1).take_while(|[a, b]| a.continues_in(b, 1)).count();
        let mut outer = run.split_off(1 + straight);
        while !origin.axes.is_empty() {
            let repeated = origin.axes.iter().position(|axis| piece.repeats_along(axis));
            outer.push(origin.axes.remove(repeated.or(fastest_axis(&origin.axes, main)).unwrap_or(0)));
        }
        let first_end = origin.offsets[0] | (count(&b) % piece.per_unit());
        let ends = run.iter().chain(&outer).fold(first_end, |bits, axis| bits | axis.strides[0]);
        let sector = SECTOR / piece.width(0);
        Some(Tiles { piece, origin, b, run, outer, halo: if is_dense && ends % sector != 0 { sector } else { 0 } })
    }

    /// A tile's elements along A and along B.
    fn tile(&self) -> [i64; 2] {
        let tile_a = if self.piece.width(0) > 4 { 16 } else { 32 };
        [tile_a, TILE_BYTES / self.piece.width(0) / tile_a]
    }

    fn padded_run(&self) -> i64 {
        ceil_div(count(&self.run), self.piece.per_unit()) * self.piece.per_unit()
    }

    /// The elements that the tiles of a row must cover.
    fn row_reach(&self) -> i64 {
        count(&self.b) + (self.halo - 1).max(0)
    }

    /// The tiles along A and along B.
    fn counts(&self) -> [i64; 2] {
        let [tile_a, tile_b] = self.tile();
        [ceil_div(self.padded_run() * count(&self.outer), tile_a), ceil_div(self.row_reach(), tile_b - self.halo)]
    }

    pub fn average_bytes(&self) -> i64 {
        self.piece.space.size() * self.piece.width(0) / self.counts().iter().product::<i64>()
    }

    /// An axis that counts in `edge0` or `edge1`.
    fn counter(&self, extent: i64, edge: usize, step: i64) -> Axis {
        let mut axis = self.origin.still_axis(extent);
        axis.strides[self.piece.windows.len() + edge] = step;
        axis
    }

    pub fn launch(self) -> Launch {
        let ([tile_a, tile_b], [tiles_a, tiles_b]) = (self.tile(), self.counts());
        let (per_unit, sector, halo) = (self.piece.per_unit(), SECTOR / self.piece.width(0), self.halo);
        let (step_b, rounds) = (ceil_div(self.row_reach(), tiles_b * sector) * sector, tiles_a.min(MOST_ROUNDS));
        let mut groups =
            [self.counter(tiles_b, 1, step_b), self.counter(ceil_div(tiles_a, rounds), 0, rounds * tile_a)];
        if tiles_b > LONG_ROW {
            groups.swap(0, 1);
        }
        let mut space = self.origin.clone();
        space.axes.extend([self.run[0].stepped(per_unit, 1), self.origin.still_axis(1)]);
        push_padded(&mut space, &self.b);
        push_padded(&mut space, &self.run);
        space.axes.push(self.counter(self.padded_run(), 0, 1));
        space.axes.extend_from_slice(&groups);
        let constants = Constants {
            group_axes: GROUP_AXES as i64,
            walk_axes: push_padded(&mut space, &self.outer),
            per_unit,
            tile_a,
            tile_units: tile_b / per_unit,
            warp_a: if self.piece.has_mixed_orders() { MIXED_WARP_A } else { tile_a / per_unit },
            halo,
            swaps: per_unit / 2,
            rounds,
            loads: tile_a * tile_b / per_unit / per_unit / THREADS,
            stores: ceil_div((tile_b - halo) / per_unit, THREADS / tile_a),
        };
        let mut launch = Launch::in_units(self.piece, &TILES, space, None, count(&groups), per_unit > 1 && halo > 0);
        launch.add_constants(constants.named());
        launch.add_parameters(Parameters { count_b: count(&self.b), step_b }.named());
        launch
    }
}
