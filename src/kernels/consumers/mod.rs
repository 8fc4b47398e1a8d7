//! Kernels that walk the lines of a source and store something else. `shaders/lines.wgsl` has what they share.
//!
//! Each has a general form, in which no length or stride is a constant and a thread loads little at
//! once. It compiles sooner, and serves every layout.

pub(crate) mod compact;
pub(crate) mod count;
pub(crate) mod reduce;
pub(crate) mod resample;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod select;

use super::general::push_space;
use super::{Piece, power_of_two_in};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;
use crate::recording::{Dispatch, Shader};
use crate::source::{BinaryOp, Expr};
use crate::wgsl::{Access, Consumer, Stores, Template, Word, place_rows};

/// The blocks that a thread of a tuned consumer has in flight.
pub(crate) const BATCH: i64 = 4;

/// What a consumer does with its values.
pub(crate) struct Work {
    pub is_tuned: bool,
    /// How two values become one. A kernel that joins none may name any.
    pub combine: BinaryOp,
    /// Makes an element of the destination from its one leaf, a total.
    pub finish: Expr,
}

/// The elements of a width in one wide load.
pub(crate) fn per_vector(width: i64) -> i64 {
    16 / width
}

/// Makes an axis count blocks, of which the last may be ragged, and gives the axis inside one.
fn cut(space: &mut Space, axis: usize, count: i64) -> Axis {
    let whole = space.axes[axis].clone();
    space.axes[axis] = whole.stepped(ceil_div(whole.extent, count), count);
    whole.stepped(count, 1)
}

struct Launcher<'a> {
    piece: &'a Piece<'a>,
    work: &'a Work,
    kernel: Consumer,
    block: [Axis; 2],
    scalars: Vec<u32>,
}

impl<'a> Launcher<'a> {
    /// The block repeats along `outer`. It stores single elements until it is told otherwise.
    fn new(
        piece: &'a Piece<'a>,
        template: &'static Template,
        work: &'a Work,
        block: [Axis; 2],
        outer: &[Axis],
    ) -> Launcher<'a> {
        let mut accesses = piece.accesses(piece.any_store(), &block, work.is_tuned.then_some(outer));
        accesses.truncate(accesses.len() - template.extras.len());
        for access in accesses[1..].iter_mut().filter(|_| !work.is_tuned) {
            access.strides = [0, 1].map(|k| (block[k].extent == 1).then_some(0));
        }
        let kernel = Consumer {
            template,
            terms: piece.task.terms.clone(),
            finish: work.finish.terms(),
            combine: work.combine,
            may_probe: work.is_tuned,
            accesses,
            block: [block[0].extent, block[1].extent],
            stored: 1,
            stores: Stores::Apart,
            constants: vec![("threads", piece.limits.workgroup_threads)],
            parameters: Vec::new(),
        };
        Launcher { piece, work, kernel, block, scalars: Vec::new() }
    }

    /// It stores `count` of a run of `extent` at once, `spacing` apart, wherever `outer` leads.
    fn stores(&mut self, count: i64, extent: i64, spacing: i64, outer: &[Axis]) {
        let (piece, width) = (self.piece, self.piece.width(0));
        let moving = outer.iter().filter(|axis| axis.extent > 1);
        let alignment =
            power_of_two_in(moving.fold(piece.space.offsets[0] | count, |bits, axis| bits | axis.strides[0])) * width;
        self.kernel.stored = count;
        if self.work.is_tuned && count > 1 && spacing == 1 && alignment >= 4 {
            self.kernel.stores = if extent % count == 0 { Stores::Whole } else { Stores::Aligned };
            self.kernel.accesses[0] = piece
                .fit_to_window(0, Access { word: Word::within(alignment), aligned: true, ..Access::single(0, width) });
        } else if self.work.is_tuned && spacing == 1 && width < 4 && count * width % 4 == 0 {
            self.kernel.stores = Stores::Unaligned;
        }
    }

    fn constant(&mut self, name: &'static str, value: i64) {
        self.kernel.constants.push((name, value));
    }

    fn parameter(&mut self, name: &str, value: i64) {
        self.kernel.parameters.push(name.into());
        self.scalars.push(value as u32);
    }

    /// The blocks that a thread has in flight: up to `wanted` if the kernel is tuned.
    fn batch(&self, wanted: i64) -> i64 {
        let affordable = self.piece.task.most_values() / (self.block[0].extent * self.block[1].extent);
        if self.work.is_tuned { affordable.clamp(1, wanted) } else { 1 }
    }

    /// The bound of a loop: unrolled if the kernel is tuned, or if there is no loop at all.
    fn bound(&mut self, name: &'static str, value: i64) {
        if self.work.is_tuned || value == 0 {
            self.constant(name, value)
        } else {
            self.parameter(&name.to_ascii_uppercase(), value)
        }
    }

    /// Tells where the runs end, and whether the last is ever cut short. `column` counts from the last operand.
    fn runs_end(&mut self, column: usize) {
        let [extent, run] = [self.piece.space.axes[0].extent, self.block[0].extent];
        self.constant("ragged", (run > 1 && (extent % run != 0 || !self.work.is_tuned)).into());
        self.end("run_end", column, 0);
    }

    /// Tells where an extra operand, counted from the last, ends along an axis of the piece.
    fn end(&mut self, name: &str, from_last: usize, axis: usize) {
        let Space { axes, offsets } = &self.piece.space;
        self.parameter(name, offsets[offsets.len() - 1 - from_last] + axes[axis].extent);
    }

    /// The first `walked` axes lie along a line. `threads` is given the count of lines. `None` if no grid holds them.
    fn dispatch(mut self, space: &Space, walked: usize, threads: &dyn Fn(i64) -> i64) -> Option<Dispatch> {
        let (piece, rows, mut table) = (self.piece, place_rows(space.offsets.len()), Vec::new());
        let [along, mut lines] = [&space.axes[..walked], &space.axes[walked..]]
            .map(|axes| Space { axes: axes.into(), offsets: space.offsets.clone() });
        lines.coalesce();
        push_space(&mut table, &along, rows);
        self.parameter("lines_row", table.len() as i64 / 4);
        push_space(&mut table, &lines, rows);
        self.parameter("line_count", lines.size());
        self.parameter("block_count", along.size());
        self.bound("inner_axes", walked.max(1) as i64 - 1);
        let threads = Some(threads(lines.size()))
            .filter(|&threads| threads.max(along.size() * self.kernel.block[0]) < 1 << 30)?;
        Some(Dispatch {
            grid: piece.limits.grid(ceil_div(threads, piece.limits.workgroup_threads))?,
            arguments: piece.arguments(&Space { axes: self.block.into(), offsets: space.offsets.clone() }),
            scalars: [self.scalars, piece.task.constants.clone(), self.work.finish.constants()].concat(),
            shader: Shader::Consumer(self.kernel),
            table,
            piece: None,
            reason: "it consumes lines",
        })
    }
}
