//! Plans for `shaders/blocks.wgsl`: the shape of the block that a thread moves through registers.

use super::task::{Launch, Piece, SECTOR, power_of_two_in};
use super::walk::{Order, Walk, add_counters};
use crate::layout::{Axis, Space};
use crate::writer::{Access, Family, Word};

/// An axis up to this long fits in a block whole.
const SHORT_AXIS: i64 = 8;
/// A vector from each of this many rows is 32 registers; more would leave too few threads resident.
const MOST_ROWS: i64 = 8;
/// Few enough that the longest blocks fit in workgroup memory.
const STAGED_THREADS: i64 = 64;

/// A transpose gains more from long loads than from long stores, as long as stores are whole sectors.
const ACROSS: Order = [64, 256, 128, 1024];
/// Where rows start inside a sector, long stores leave fewer sectors to be written twice.
const ACROSS_UNALIGNED: Order = [256, 64, 512, 256];
const ALONG: Order = [128, 128, 512, 256];
const ALONG_UNALIGNED: Order = [16384, 256, 1, 1];
const STAGED: Order = [1024, 256, 1, 1];

/// A space cut into blocks.
struct Blocks {
    /// The block's two axes. The first is the destination's fastest.
    block: Vec<Axis>,
    /// The axes along which whole blocks repeat.
    outer: Space,
    first_edge: usize,
}

impl Blocks {
    /// Takes `(axis, count)` twice. Each count divides its axis.
    fn cut(piece: &Piece, parts: [(usize, i64); 2]) -> Blocks {
        let mut outer = piece.space.clone();
        let first_edge = add_counters(&mut outer);
        let mut block = vec![outer.still_axis(1); 2];
        for (k, (axis, count)) in parts.into_iter().enumerate().filter(|(_, part)| part.1 > 1) {
            block[k] = outer.axes[axis].stepped(count, 1);
            outer.narrow(axis, 0, outer.axes[axis].extent / count, count);
        }
        Blocks { block, outer, first_edge }
    }

    fn launch(
        self,
        piece: &Piece,
        family: Family,
        dst: Access,
        stored: [i64; 2],
        tuning: Option<(i64, Order)>,
    ) -> Launch {
        let outer = self.outer.axes.clone();
        let mut walk = Walk::new(self.outer, self.first_edge);
        if let Some((repeat, order)) = tuning {
            walk.interleave(piece, repeat, order);
        }
        let repeat = tuning.map_or(1, |tuning| tuning.0);
        let mut launch =
            walk.finish(self.block, repeat, &|space, threads| piece.launch(family, space, dst, Some(&outer), threads));
        launch.kernel.stored = stored;
        launch
    }
}

/// One element a thread, in the destination's order: one pipeline for every small copy.
pub(super) fn small(piece: &Piece) -> Launch {
    Blocks::cut(piece, [(0, 1); 2]).launch(piece, Family::Elements, piece.single_store(), [1, 1], None)
}

/// Single elements of a word or more, anywhere.
pub(super) fn elements(piece: &Piece) -> Launch {
    let repeat = 32 / piece.width(0);
    let order = if piece.across().is_some() { ACROSS_UNALIGNED } else { ALONG_UNALIGNED };
    Blocks::cut(piece, [(0, 1); 2]).launch(piece, Family::Elements, piece.single_store(), [1, 1], Some((repeat, order)))
}

/// Blocks whose stores are whole vectors. If `is_strict`, a transpose must also load widely and store whole sectors.
pub(super) fn aligned(piece: &Piece, is_strict: bool) -> Option<Launch> {
    let axes = &piece.space.axes;
    let (width, main) = (piece.width(0), piece.task.main);
    let b = axes.first().filter(|b| b.strides[0] == 1)?;
    let fill = |axis: &Axis, count: i64| power_of_two_in(axis.extent | count.max(1));
    let vector = 16 / width;
    let across = piece.across();
    let rows_follow =
        |next: &Axis| next.strides[0] == b.extent && across.map_or(piece.source_step(next) <= SECTOR, |a| a == 1);

    let (family, parts) = match across {
        _ if b.extent <= SHORT_AXIS && b.extent % vector != 0 && axes.get(1).is_some_and(rows_follow) => {
            // Enough rows for whole vectors, and for wide loads if the source runs along them.
            let rows = if across == Some(1) { vector } else { vector / fill(b, vector) };
            (Family::ShortAxis, [(0, b.extent), (1, fill(&axes[1], rows))])
        }
        Some(a) if axes[a].extent <= SHORT_AXIS && b.strides[main].abs() <= SHORT_AXIS => {
            (Family::ShortAxis, [(0, fill(b, vector)), (a, axes[a].extent)])
        }
        Some(a) => {
            let rows = (16 / piece.width(main)).min(MOST_ROWS);
            (Family::Blocks, [(0, fill(b, vector)), (a, fill(&axes[a], rows))])
        }
        None => (Family::Runs, [(0, fill(b, vector)), (0, 1)]),
    };
    let blocks = Blocks::cut(piece, parts);
    let [length, rows] = [parts[0].1, parts[1].1];
    let stored = if blocks.block[1].strides[0] == length { [length * rows, 1] } else { [length, rows] };

    let row_starts =
        blocks.outer.axes.iter().chain(&blocks.block[1..stored[1].min(2) as usize]).filter(|axis| axis.extent > 1);
    let alignment = power_of_two_in(
        row_starts.fold(piece.space.offsets[0] | stored[0] | vector, |bits, axis| bits | axis.strides[0]),
    ) * width;
    // Narrower stores beat the gather only where they save it several loads.
    let least = if family == Family::Runs && b.strides[main].abs() > 1 { 4 } else { 16 };
    if alignment < least {
        return None;
    }
    let sectors =
        axes[1..].iter().fold(piece.space.offsets[0], |bits, axis| bits | axis.strides[0]) * width % SECTOR == 0;
    if is_strict && family == Family::Blocks {
        let loads = piece.access(main, &blocks.block, Some(&blocks.outer.axes));
        let loaded = if loads.aligned { loads.word.bytes().min(rows * piece.width(main)) } else { 0 };
        if !sectors || loaded < [4, 8, 8, 16, 16][piece.width(main).ilog2() as usize] {
            return None;
        }
    }
    let dst =
        piece.fit_to_window(0, Access { word: Word::within(alignment), aligned: true, ..Access::single(0, width) });
    let vectors = stored[0] / vector;
    if vectors > 1 {
        let mut launch = blocks.launch(piece, Family::Staged, dst, [vector, 1], Some((1, STAGED)));
        launch.kernel.workgroup_size = STAGED_THREADS;
        launch.kernel.constants.push(("VECTORS", vectors));
        return Some(launch);
    }
    let order = match (family == Family::Runs, sectors) {
        (true, true) => ALONG,
        (true, false) => ALONG_UNALIGNED,
        (false, true) => ACROSS,
        (false, false) => ACROSS_UNALIGNED,
    };
    // More bytes a thread spread the cost of decoding its index; fewer keep the memory's work local.
    let bytes = match (family, axes.len()) {
        (Family::Runs, _) if piece.task.terms.len() == 1 && b.extent * width >= 256 => 16,
        (Family::Runs, ..=4) if piece.task.terms.len() == 1 => 32,
        _ if !sectors => 32,
        _ => 64,
    };
    let repeat = (bytes / (length * rows * width.max(piece.width(main)))).max(1);
    Some(blocks.launch(piece, family, dst, stored, Some((repeat, order))))
}
