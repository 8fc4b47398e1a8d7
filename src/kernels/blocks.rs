//! Launches of `shaders/blocks.wgsl` and `staged.wgsl`: the shape of the block that a thread moves through registers.

use super::walk::{Order, Walk};
use super::{Family, Launch, Piece, SECTOR, power_of_two_in, shader_values};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;
use crate::source::Op;
use crate::wgsl::{Access, Template, Word, shader};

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
const STAGED_ORDER: Order = [1024, 256, 1, 1];

const fn template(family: Family, shaders: &'static [&'static str]) -> Template {
    Template { name: family.name(), shaders, extras: &[("edge0", None), ("edge1", None)], loads_exactly: true }
}

static IN_REGISTERS: [&str; 2] = [shader!("walk"), shader!("blocks")];
static RUNS: Template = template(Family::Runs, &IN_REGISTERS);
static BLOCKS: Template = template(Family::Blocks, &IN_REGISTERS);
static SHORT: Template = template(Family::ShortAxis, &IN_REGISTERS);
static ELEMENTS: Template = template(Family::Elements, &IN_REGISTERS);
static STAGED: Template = template(Family::Staged, &[shader!("staged")]);

shader_values! {
    struct StagedConstants {
        /// The 16-byte vectors in a block.
        vectors,
    }
}

/// A space cut into blocks.
struct Cut {
    /// The block's two axes. The first is the destination's fastest.
    block: Vec<Axis>,
    /// The axes along which whole blocks repeat.
    outer: Space,
    first_edge: usize,
    /// The last blocks along the second axis have fewer rows.
    is_ragged: bool,
}

impl Cut {
    /// Takes `(axis, count)` twice. The first count divides its axis. If the second does not, `edge0` marks the end.
    fn new(piece: &Piece, parts: [(usize, i64); 2]) -> Cut {
        let mut outer = piece.space.clone();
        let first_edge = outer.add_edges();
        let (second, rows) = parts[1];
        let is_ragged = rows > 1 && outer.axes[second].extent % rows != 0;
        if is_ragged {
            (outer.axes[second].strides[first_edge], outer.offsets[first_edge]) = (1, -outer.axes[second].extent);
        }
        let mut block = vec![outer.still_axis(1); 2];
        for (k, (axis, count)) in parts.into_iter().enumerate().filter(|(_, part)| part.1 > 1) {
            block[k] = outer.axes[axis].stepped(count, 1);
            outer.narrow(axis, 0, ceil_div(outer.axes[axis].extent, count), count);
        }
        Cut { block, outer, first_edge, is_ragged }
    }

    fn launch(self, piece: &Piece, template: &'static Template, dst: Access, repeat: i64, order: Order) -> Launch {
        let outer = self.outer.axes.clone();
        let walk = Walk::new(piece, self.outer, self.first_edge, repeat, order);
        let mut launch =
            walk.finish(self.block, &|space, threads| Launch::new(piece, template, space, dst, Some(&outer), threads));
        launch.kernel.has_ragged_rows = self.is_ragged;
        launch
    }
}

/// Single elements, anywhere, if they have a word or more.
pub(crate) fn elements(piece: &Piece) -> Option<Launch> {
    let order = if piece.across().is_some() { ACROSS_UNALIGNED } else { ALONG_UNALIGNED };
    let launch =
        || Cut::new(piece, [(0, 1); 2]).launch(piece, &ELEMENTS, piece.single_store(), 32 / piece.width(0), order);
    (piece.width(0) >= 4).then(launch)
}

/// Blocks whose stores are aligned.
pub(crate) struct Blocks<'a> {
    piece: &'a Piece<'a>,
    pub family: Family,
    /// It turns a block with two long sides.
    pub is_square: bool,
    cut: Cut,
    /// How often each run of the block is stored.
    copies: i64,
    /// The elements in a stored row, and the rows.
    stored: [i64; 2],
    /// The bytes that every stored row starts on.
    alignment: i64,
}

/// How often each pixel is stored side by side, if the image is enlarged by broadcasting; and else 1.
fn pixel_copies(piece: &Piece) -> i64 {
    let [channels, copies, pixels, ..] = &piece.space.axes[..] else { return 1 };
    let is_broadcast = copies.strides[1..].iter().all(|&stride| stride == 0) && copies.strides[0] == channels.extent;
    let is_short = channels.extent * piece.width(0) < 16 && copies.extent <= 4 && channels.extent <= 4;
    if is_broadcast && is_short && pixels.strides[0] == channels.extent * copies.extent { copies.extent } else { 1 }
}

/// Not a plain move, nor a pad or a join of narrow elements, for which the gather's long chunks do better.
fn computes_each_element(piece: &Piece) -> bool {
    let (terms, width) = (&piece.task.terms, piece.width(0));
    let picks = terms.iter().any(|term| matches!(term.op, Op::Join { .. } | Op::Lookup { .. }));
    terms.len() > 1 && !(picks && width < 4 && piece.width(piece.task.main) == width)
}

/// The family that a layout calls for, and its block as `(axis, count)` twice.
fn block_shape(piece: &Piece, copies: i64) -> (Family, [(usize, i64); 2]) {
    let (axes, main, across) = (&piece.space.axes, piece.task.main, piece.across());
    let (run, vector) = (&axes[0], 16 / piece.width(0));
    let fill = |axis: &Axis, count: i64| power_of_two_in(axis.extent | count.max(1));
    let rows_follow =
        |next: &Axis| next.strides[0] == run.extent && across.map_or(piece.source_step(next) <= SECTOR, |a| a == 1);
    match across {
        _ if copies > 1 => {
            let rows = vector / power_of_two_in((run.extent * copies) | vector);
            (Family::ShortAxis, [(0, run.extent), (2, fill(&axes[2], rows))])
        }
        _ if run.extent <= SHORT_AXIS && run.extent % vector != 0 && axes.get(1).is_some_and(rows_follow) => {
            // Enough rows for whole vectors, and for wide loads if the source runs along them.
            let rows = if across == Some(1) { vector } else { vector / fill(run, vector) };
            (Family::ShortAxis, [(0, run.extent), (1, fill(&axes[1], rows))])
        }
        Some(a) if axes[a].extent <= SHORT_AXIS && run.strides[main].abs() <= SHORT_AXIS => {
            (Family::ShortAxis, [(0, fill(run, vector)), (a, axes[a].extent)])
        }
        Some(a) => {
            let length = fill(run, vector);
            let rows = (16 / piece.width(main)).min(MOST_ROWS).min(piece.task.most_values() / length);
            // A tile is slow for inputs in both orders, so for those an odd axis gets a ragged block.
            let whole = fill(&axes[a], rows);
            let rows = if whole < 4 && piece.has_mixed_orders() { rows.min(axes[a].extent) } else { whole };
            (Family::Blocks, [(0, length), (a, rows)])
        }
        None => {
            // Wide loads matter more than wide stores, so a long run that narrows is cut by its input's vectors.
            let input = if run.extent > 2 * vector {
                piece.width(main).clamp(piece.width(0), 4 * piece.width(0))
            } else {
                piece.width(0)
            };
            (Family::Runs, [(0, fill(run, 16 / input)), (0, 1)])
        }
    }
}

impl<'a> Blocks<'a> {
    /// It needs a destination of dense rows that start on vectors, or else on words.
    pub fn new(piece: &'a Piece) -> Option<Blocks<'a>> {
        let run = piece.space.axes.first().filter(|run| run.strides[0] == 1)?;
        let copies = pixel_copies(piece);
        let (family, parts) = block_shape(piece, copies);
        let (mut cut, [(_, length), (_, rows)], vector) = (Cut::new(piece, parts), parts, 16 / piece.width(0));
        if length * rows > 2 * piece.task.most_values() {
            return None;
        }
        if copies > 1 {
            cut.outer.axes[1].extent = 1;
        }
        let length = length * copies;
        let stored =
            if cut.block[1].strides[0] == length && !cut.is_ragged { [length * rows, 1] } else { [length, rows] };

        let moving =
            cut.outer.axes.iter().chain(&cut.block[1..stored[1].min(2) as usize]).filter(|axis| axis.extent > 1);
        let starts = moving.fold(piece.space.offsets[0] | stored[0] | vector, |bits, axis| bits | axis.strides[0]);
        let alignment = power_of_two_in(starts) * piece.width(0);
        // Shorter stores pay where the other kernels would load each element apart, or from two rows.
        let is_one_store = stored[0] * piece.width(0) == alignment;
        let least = match family {
            Family::Runs if run.strides[piece.task.main].abs() > 1 => 4,
            Family::Runs if is_one_store && stored[0] > 1 && computes_each_element(piece) => 4,
            Family::Blocks | Family::ShortAxis if is_one_store && piece.has_mixed_orders() => 4,
            Family::ShortAxis if is_one_store && piece.across().is_some() => 8,
            _ => 16,
        };
        let is_square = family == Family::Blocks;
        let family = if stored[0] / vector > 1 { Family::Staged } else { family };
        (alignment >= least).then_some(Blocks { piece, family, is_square, cut, copies, stored, alignment })
    }

    /// Whether every row of the destination starts on a sector.
    pub fn stores_whole_sectors(&self) -> bool {
        let space = &self.piece.space;
        space.axes[1..].iter().fold(space.offsets[0], |bits, axis| bits | axis.strides[0]) * self.piece.width(0)
            % SECTOR
            == 0
    }

    /// The bytes of the main input that one load of a transpose takes.
    pub fn loaded_bytes(&self) -> i64 {
        let (Cut { block, outer, .. }, main) = (&self.cut, self.piece.task.main);
        let loads = self.piece.access(main, block, Some(&outer.axes));
        if loads.aligned { loads.word.bytes().min(block[1].extent * self.piece.width(main)) } else { 0 }
    }

    /// More bytes a thread spread the cost of decoding its index; fewer keep the memory's work local.
    fn bytes_per_thread(&self) -> i64 {
        let (axes, is_plain) = (&self.piece.space.axes, self.piece.task.terms.len() == 1);
        match self.family {
            Family::Runs if is_plain && axes[0].extent * self.piece.width(0) >= 256 => 16,
            Family::Runs if is_plain && axes.len() <= 4 => 32,
            _ if !self.stores_whole_sectors() => 32,
            _ => 64,
        }
    }

    pub fn launch(self) -> Launch {
        let (piece, width) = (self.piece, self.piece.width(0));
        let dst = Access { word: Word::within(self.alignment), aligned: true, ..Access::single(0, width) };
        let dst = piece.fit_to_window(0, dst);
        if self.family == Family::Staged {
            let mut launch = self.cut.launch(piece, &STAGED, dst, 1, STAGED_ORDER);
            (launch.kernel.stored, launch.kernel.workgroup_size) = ([16 / width, 1], STAGED_THREADS);
            launch.kernel.copies = self.copies;
            launch.add_constants(StagedConstants { vectors: self.stored[0] * width / 16 }.named());
            return launch;
        }
        let (template, orders) = match self.family {
            Family::Runs => (&RUNS, [ALONG_UNALIGNED, ALONG]),
            Family::Blocks => (&BLOCKS, [ACROSS_UNALIGNED, ACROSS]),
            _ => (&SHORT, [ACROSS_UNALIGNED, ACROSS]),
        };
        let block_bytes = self.stored[0] * self.stored[1] * width.max(piece.width(piece.task.main));
        let affordable = piece.task.most_values() / (self.stored[0] * self.stored[1]);
        let repeat = (self.bytes_per_thread() / block_bytes).min(affordable).max(1);
        let order = orders[usize::from(self.stores_whole_sectors())];
        let mut launch = self.cut.launch(piece, template, dst, repeat, order);
        (launch.kernel.stored, launch.kernel.copies) = (self.stored, self.copies);
        if self.family == Family::Runs {
            launch.join_by_words(piece);
        }
        launch
    }
}
