//! Plans for `shaders/blocks.wgsl`: the shape of the block that a thread moves through registers.

use super::knobs::knob;
use super::task::{Launch, Piece, power_of_two_in};
use super::walk::{Walk, add_edges};
use crate::layout::{Axis, Space};
use crate::writer::{Access, Family, Word};

/// An axis up to this long fits in a block whole.
const SHORT_AXIS: i64 = 8;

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
        let first_edge = add_edges(&mut outer);
        let mut block = vec![outer.still_axis(1); 2];
        for (k, (axis, count)) in parts.into_iter().enumerate().filter(|(_, part)| part.1 > 1) {
            block[k] = outer.axes[axis].stepped(count, 1);
            outer.narrow(axis, 0, outer.axes[axis].extent / count, count);
        }
        Blocks { block, outer, first_edge }
    }

    fn launch(self, piece: &Piece, family: Family, dst: Access, stored: [i64; 2], repeat: Option<i64>) -> Launch {
        let outer = self.outer.axes.clone();
        let mut walk = Walk::new(self.outer, self.first_edge);
        if let Some(repeat) = repeat {
            walk.interleave(piece, repeat, if family == Family::Runs { 10 } else { 0 });
        }
        let mut launch = walk.finish(self.block, repeat.unwrap_or(1), &|space, threads| {
            piece.launch(family, space, dst, Some(&outer), threads)
        });
        launch.kernel.stored = stored;
        launch
    }
}

/// One element a thread, in the destination's order: one pipeline for every small copy.
pub(super) fn small(piece: &Piece) -> Launch {
    let mut blocks = Blocks::cut(piece, [(0, 1); 2]);
    blocks.outer.coalesce();
    blocks.launch(piece, Family::Elements, piece.single_store(), [1, 1], None)
}

/// Single elements of a word or more, anywhere.
pub(super) fn elements(piece: &Piece) -> Launch {
    let repeat = (knob(20, 32) / piece.width(0)).max(1);
    Blocks::cut(piece, [(0, 1); 2]).launch(piece, Family::Elements, piece.single_store(), [1, 1], Some(repeat))
}

/// Blocks whose stores are whole vectors. With `wide_loads`, a transpose's loads must be wide too.
pub(super) fn aligned(piece: &Piece, wide_loads: bool) -> Option<Launch> {
    let axes = &piece.space.axes;
    let (width, main) = (piece.width(0), piece.task.main);
    let b = axes.first().filter(|b| b.strides[0] == 1)?;
    let fill = |axis: &Axis, count: i64| power_of_two_in(axis.extent | count.max(1));
    let vector = 16 / width;
    let across =
        piece.fastest_source_axis().filter(|&a| a != 0 && b.strides[main] != 0 && piece.source_step(&axes[a]) < 32);

    let (family, parts) = match across {
        _ if b.extent <= SHORT_AXIS
            && b.extent % vector != 0
            && axes.get(1).is_some_and(|next| next.strides[0] == b.extent) =>
        {
            // Enough rows for whole vectors, and for wide loads if the source runs along them.
            let rows = if across == Some(1) { vector } else { vector / fill(b, vector) };
            (Family::ShortAxis, [(0, b.extent), (1, fill(&axes[1], rows))])
        }
        Some(a) if axes[a].extent <= SHORT_AXIS && b.strides[main].abs() <= SHORT_AXIS => {
            (Family::ShortAxis, [(0, fill(b, vector)), (a, axes[a].extent)])
        }
        Some(a) => {
            let rows = (16 / piece.width(main)).min(knob(21, 128) / 16);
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
    if alignment < knob(22, 16) {
        return None;
    }
    if wide_loads && family == Family::Blocks {
        let loads = piece.access(main, &blocks.block, Some(&blocks.outer.axes));
        let loaded = if loads.aligned { loads.word.bytes().min(rows * piece.width(main)) } else { 0 };
        if loaded < knob(23, 8).min(4 * piece.width(main)) {
            return None;
        }
    }
    let dst =
        piece.fit_to_window(0, Access { word: Word::within(alignment), aligned: true, ..Access::single(0, width) });
    let repeat = (knob(if family == Family::Runs { 24 } else { 25 }, 64)
        / (length * rows * width.max(piece.width(main))))
    .max(1);
    Some(blocks.launch(piece, family, dst, stored, Some(repeat)))
}
