//! Chooses the kernel family for a piece.

use crate::kernels::blocks::{self, Blocks};
use crate::kernels::boxes::Boxes;
use crate::kernels::gather::{self, Crowded};
use crate::kernels::tiles::Tiles;
use crate::kernels::{Family, Launch, Piece, SECTOR};
use crate::limits::Limits;

/// Past this many, a cursor is too large for registers, and for Safari's compiler.
pub(super) const MOST_TUNED_OPERANDS: usize = 24;

/// Everything that the choice rests on, beside the piece.
#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    pub allows_tuned_kernels: bool,
    /// Taken wherever it can run.
    pub forced: Option<Family>,
    /// For each width of the main input from 1 to 16, the narrowest loads with which blocks beat a tile.
    least_block_load: [i64; 5],
    /// Rows this long have so few ends inside sectors that a box beats a tile.
    long_box_row: i64,
    /// With shorter rows, the kernels that work in registers win.
    short_box_row: i64,
    /// The same, for narrow elements that the source has in order and the destination spreads out.
    short_spread_box_row: i64,
    /// With fewer bytes in an average tile, idle threads cost more than tiles save.
    least_tile_bytes: i64,
}

impl Tuning {
    pub const TUNED: Tuning = Tuning {
        allows_tuned_kernels: true,
        forced: None,
        least_block_load: [4, 8, 8, 16, 16],
        long_box_row: 800,
        short_box_row: 90,
        short_spread_box_row: 300,
        least_tile_bytes: 3600,
    };
    pub const GENERAL: Tuning = Tuning { allows_tuned_kernels: false, ..Tuning::TUNED };

    pub fn forcing(family: Family) -> Tuning {
        Tuning { forced: Some(family), ..Tuning::TUNED }
    }
}

pub(super) struct Choice {
    /// `None` for the general kernel.
    pub launch: Option<Launch>,
    pub reason: &'static str,
}

fn tuned(launch: Launch, reason: &'static str) -> Result<Choice, Crowded> {
    Ok(Choice { launch: Some(launch), reason })
}

pub(super) fn choose(piece: &Piece, tuning: &Tuning, limits: &Limits) -> Result<Choice, Crowded> {
    if let Some(reason) = reason_to_stay_general(piece, tuning, limits) {
        return Ok(Choice { launch: None, reason });
    }
    if let Some(launch) = tuning.forced.and_then(|family| forced(piece, family)) {
        return tuned(launch?, "it was asked for");
    }
    let mut blocks = Blocks::new(piece);
    if let Some(blocks) = blocks.take_if(|blocks| blocks_are_fastest(piece, blocks, tuning)) {
        return tuned(blocks.launch(), "both sides are aligned, so a thread moves whole vectors");
    }
    let mut boxes =
        suits_boxes(piece).then(|| Boxes::new(piece)).flatten().filter(|boxes| boxes_pay(piece, boxes, tuning));
    if let Some(boxes) = boxes.take_if(|boxes| boxes.row_bytes >= tuning.long_box_row) {
        return tuned(boxes.launch(), "short axes join into long rows of the destination");
    }
    // The gather splits pixels of up to three bytes in its registers.
    let tiles = Tiles::new(piece).filter(|_| piece.source_step(&piece.space.axes[0]) >= 4);
    if let Some(tiles) = tiles.filter(|tiles| tiles.average_bytes() >= tuning.least_tile_bytes) {
        return tuned(tiles.launch(), "it transposes long rows that are not aligned");
    }
    if let Some(boxes) = boxes {
        return tuned(boxes.launch(), "its runs are short, and a box stores them in whole sectors");
    }
    if let Some(blocks) = blocks {
        return tuned(blocks.launch(), "its stores are aligned, and its rows are too short for a tile");
    }
    match (!suits_gather(piece)).then(|| blocks::elements(piece)).flatten() {
        Some(launch) => tuned(launch, "its elements are whole words, in no aligned runs"),
        None => tuned(gather::launch(piece)?, "its rows are not aligned, so a thread owns a chunk of the destination"),
    }
}

fn reason_to_stay_general(piece: &Piece, tuning: &Tuning, limits: &Limits) -> Option<&'static str> {
    if piece.space.size() * piece.width(0) < limits.small_bytes {
        Some("it is too small to repay a kernel of its own")
    } else if piece.windows.len() > MOST_TUNED_OPERANDS {
        Some("it has too many inputs for a tuned kernel")
    } else if piece.task.is_too_long_to_tune() {
        Some("a tuned kernel of so much arithmetic would take too long to compile")
    } else {
        (!tuning.allows_tuned_kernels).then_some("general kernels were asked for")
    }
}

fn forced(piece: &Piece, family: Family) -> Option<Result<Launch, Crowded>> {
    match family {
        Family::Elements => blocks::elements(piece).map(Ok),
        Family::Tiles => Tiles::new(piece).map(|tiles| Ok(tiles.launch())),
        Family::Boxes => Boxes::new(piece).map(|boxes| Ok(boxes.launch())),
        Family::GatherRuns | Family::GatherElements => (piece.width(0) <= 4)
            .then(|| gather::launch(piece))
            .filter(|launch| !launch.as_ref().is_ok_and(|launch| launch.name() != family.name())),
        _ => Blocks::new(piece).filter(|blocks| blocks.family == family).map(|blocks| Ok(blocks.launch())),
    }
}

/// A transpose must also load widely and store whole sectors, unless a tile would load other inputs across their rows.
fn blocks_are_fastest(piece: &Piece, blocks: &Blocks, tuning: &Tuning) -> bool {
    let least = tuning.least_block_load[piece.width(piece.task.main).ilog2() as usize];
    !blocks.is_square || piece.has_mixed_orders() || blocks.stores_whole_sectors() && blocks.loaded_bytes() >= least
}

/// Where a side streams past in long or neighbouring runs, registers do as well as a box and cost less.
fn suits_boxes(piece: &Piece) -> bool {
    let [first, next, ..] = &piece.space.axes[..] else { return false };
    let (width, step, rank) = (piece.width(0), piece.source_step(first), piece.space.axes.len());
    let bytes = first.extent * width;
    let is_streaming = bytes >= 16 && (1..=2 * bytes).contains(&piece.source_step(next));
    match piece.across() {
        Some(_) => bytes < 2048 || step > SECTOR,
        None if first.strides[0] > 1 => rank > 2,
        None if width < 4 => bytes < 128 && (step > width || !is_streaming),
        None => step == width && (bytes < 56 || width == 4 && bytes < 512 && rank > 4),
    }
}

fn boxes_pay(piece: &Piece, boxes: &Boxes, tuning: &Tuning) -> bool {
    let is_spread = piece.width(0) < 4 && piece.space.axes[0].strides[0] > 1 && piece.across().is_none();
    let shortest = if is_spread { tuning.short_spread_box_row } else { tuning.short_box_row };
    // Elements of two words are scattered faster one by one than with the old bytes between them.
    boxes.row_bytes >= shortest && !(boxes.has_gaps && piece.width(0) == 8)
}

/// For elements of a word or more, chunks beat single stores only in dense rows that both sides run along.
fn suits_gather(piece: &Piece) -> bool {
    let axes = &piece.space.axes;
    gather::stores_vectors_in_one_pass(piece)
        && piece.width(0) < 16
        && axes[0].strides[0] == 1
        && axes.len() <= 4
        && piece.across().is_none()
}
