//! Orders the axes of a walk, so that the threads that run together stay close on both sides.

use super::piece::fastest_axis;
use super::{Launch, Piece, SECTOR, shader_values};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;

/// The contiguous bytes that neighbouring threads cover: of the destination, then of the source,
/// then more of each. Early stages decide what one load or store touches, and later ones what the
/// memory sees at about the same time.
pub(super) type Order = [i64; 4];

/// Workgroups that run at about the same time should cover this much of each side, a DRAM page.
const PAGE_BYTES: i64 = 1024;
/// A broadcast source is repeated in parts this long, which stay in the cache meanwhile.
const REPEATED_BYTES: i64 = 64 << 10;

shader_values! {
    struct Constants {
        /// The most items that a thread moves.
        repeat,
        walk_axes,
    }
}

/// A space being dealt out as the digits of a thread's index, fastest first.
pub(super) struct Walk {
    left: Space,
    digits: Vec<Axis>,
    repeat: Axis,
    most_repeats: i64,
    /// The operands `edge0` and `edge1` that no ragged axis uses yet.
    free_edges: std::ops::Range<usize>,
}

/// Pads to a multiple of four axes, so that ranks share pipelines. Returns the new count.
pub(super) fn push_padded(space: &mut Space, axes: &[Axis]) -> i64 {
    let count = axes.len().max(1).next_multiple_of(4);
    space.axes.extend_from_slice(axes);
    for _ in axes.len()..count {
        space.axes.push(space.still_axis(1));
    }
    count as i64
}

impl Walk {
    /// Deals the axes for `repeat` items a thread.
    pub fn new(piece: &Piece, left: Space, first_edge: usize, repeat: i64, order: Order) -> Walk {
        // A ragged block has the first edge already.
        let is_taken = left.axes.iter().any(|axis| axis.strides[first_edge] != 0);
        let free_edges = first_edge + usize::from(is_taken)..first_edge + 2;
        let mut walk = Walk { repeat: left.still_axis(1), most_repeats: repeat, left, digits: Vec::new(), free_edges };
        walk.interleave(piece, repeat, order);
        walk
    }

    fn interleave(&mut self, piece: &Piece, repeat: i64, order: Order) {
        let main = piece.task.main;
        let cover = |walk: &mut Walk, stages: &[i64]| {
            for (stage, &bytes) in stages.iter().enumerate() {
                let operand = [0, main][stage % 2];
                walk.cover(operand, ceil_div(bytes, piece.width(operand)));
            }
        };
        // An input in a third order has whole sectors only among the threads of a workgroup.
        let (across, task) = (fastest_axis(&piece.space.axes, main), piece.task);
        let is_third = |&input: &usize| {
            fastest_axis(&piece.space.axes, input).is_some_and(|axis| axis != 0 && Some(axis) != across)
        };
        for input in task.large_inputs(&piece.space).filter(is_third) {
            cover(self, &[2 * SECTOR, SECTOR]);
            self.cover(input, ceil_div(SECTOR, piece.width(input)));
        }
        cover(self, &order);
        if repeat > 1 {
            self.take_repeat(piece, repeat);
        }
        cover(self, &[PAGE_BYTES; 2]);
        let is_far = |axis: &Axis| piece.repeats_along(axis) && axis.strides[0] * piece.width(0) > 16 * REPEATED_BYTES;
        if self.left.axes.iter().any(is_far) {
            cover(self, &[REPEATED_BYTES]);
            self.digits.extend(self.left.axes.extract_if(.., |axis| piece.repeats_along(axis)));
        }
    }

    /// A repeat that is not needed still takes its time to compute, so a chain gets a long axis and no spare ones.
    fn take_repeat(&mut self, piece: &Piece, repeat: i64) {
        let (axes, computes) = (&self.left.axes, piece.task.terms.len() > 1);
        let fastest = fastest_axis(axes, piece.task.main).or(fastest_axis(axes, 0));
        let suits = |&axis: &usize| !computes || axes[axis].extent >= repeat;
        if let Some(axis) =
            fastest.map(|fastest| [fastest].into_iter().chain(0..axes.len()).find(suits).unwrap_or(fastest))
        {
            self.repeat = self.take(axis, repeat, repeat);
        }
        if computes {
            self.most_repeats = self.repeat.extent;
        }
    }

    /// Deals an operand's fastest axes, until what is left of them steps by `elements` or more.
    fn cover(&mut self, operand: usize, elements: i64) {
        while let Some(axis) = fastest_axis(&self.left.axes, operand) {
            let wanted = ceil_div(elements, self.left.axes[axis].strides[operand].abs());
            if wanted == 1 {
                return;
            }
            let digit = self.take(axis, wanted, 2 * wanted - 1);
            if digit.extent == 1 {
                return;
            }
            self.digits.push(digit);
        }
    }

    /// Splits about `wanted` indices, and at most `most`, off the fast end of an axis.
    fn take(&mut self, axis: usize, wanted: i64, most: i64) -> Axis {
        let axis = &mut self.left.axes[axis];
        let extent = axis.extent;
        let has_edge = axis.strides[self.free_edges.end - 2..self.free_edges.end] != [0, 0];
        let may_be_ragged = has_edge || !self.free_edges.is_empty();
        let divisor =
            (wanted / 2 + 1..=most).filter(|size| extent % size == 0).min_by_key(|size| (size - wanted).abs());
        let size = match divisor {
            _ if extent <= most => extent,
            // On a long axis a ragged end wastes little, and a round size keeps cache lines whole.
            _ if may_be_ragged && extent >= 16 * wanted => wanted,
            Some(divisor) => divisor,
            None if may_be_ragged => ceil_div(extent, ceil_div(extent, wanted)),
            None => 1,
        };
        if extent % size != 0
            && !has_edge
            && let Some(edge) = self.free_edges.next()
        {
            (axis.strides[edge], self.left.offsets[edge]) = (1, -extent);
        }
        let digit = axis.stepped(size, 1);
        *axis = axis.stepped(ceil_div(extent, size), size);
        digit
    }

    /// The space of a kernel on `shaders/walk.wgsl`: `leading`, the repeat, and then the digits.
    pub fn finish(mut self, leading: Vec<Axis>, launch: &dyn Fn(Space, i64) -> Launch) -> Launch {
        self.digits.append(&mut self.left.axes);
        self.left.axes = self.digits;
        self.left.coalesce();
        let threads = self.left.size();
        let mut space = Space { axes: leading, offsets: self.left.offsets };
        space.axes.push(self.repeat);
        let walk_axes = push_padded(&mut space, &self.left.axes);
        let mut launch = launch(space, threads);
        launch.add_constants(Constants { repeat: self.most_repeats, walk_axes }.named());
        launch
    }
}
