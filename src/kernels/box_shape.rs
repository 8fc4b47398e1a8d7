//! How far the box of `shaders/boxes.wgsl` reaches along each axis, and the block that a thread loads.

use super::piece::fastest_axis;
use super::{Piece, SECTOR, THREADS, power_of_two_in};
use crate::layout::Axis;
use crate::limits::ceil_div;

/// With its table of rows the image stays under 8 KiB. An H100 runs 48 KiB of workgroups to a core.
pub(super) const IMAGE_BYTES: i64 = 7168;
pub(super) const MOST_ROWS: i64 = 64;
/// The most that the shader's `take_small` can divide.
const MOST_BLOCKS: i64 = 1024;
/// A block while the box grows, which gives each thread about one.
const BLOCK_BYTES: i64 = 32;
/// For inputs in different orders a block is a square of this side, so that each loads runs.
const MIXED_SIDE: i64 = 4;
/// Finding a block costs about as much as moving this many bytes.
const BLOCK_OVERHEAD: i64 = 24;
/// Gaps cost a load of the old bytes, which pays only between runs shorter than this.
const LONGEST_JOINED_RUN: i64 = 512;

/// The axes as one operand sees them.
pub(super) struct Side {
    operand: usize,
    /// Fastest first.
    pub order: Vec<usize>,
    /// How many of them run on from each other.
    joined: usize,
}

impl Side {
    /// `widest_gap` tells how far a run of some bytes may be from the next.
    fn new(piece: &Piece, operand: usize, widest_gap: fn(i64) -> i64) -> Side {
        let (mut left, width) = (piece.space.axes.clone(), piece.width(operand));
        let (mut order, mut joined, mut bytes) = (Vec::new(), 0, width);
        // Broadcast axes come last.
        while let Some(k) = fastest_axis(&left, operand).or(fastest_axis(&left, 0)) {
            let step = left[k].strides[operand].abs() * width;
            joined += usize::from(joined == order.len() && step > 0 && step - bytes <= widest_gap(bytes));
            order.push(k);
            bytes += (std::mem::replace(&mut left[k].extent, 1) - 1) * step;
        }
        Side { operand, order, joined }
    }
}

pub(super) struct BoxShape<'a> {
    piece: &'a Piece<'a>,
    pub dst: Side,
    /// The main input's.
    pub src: Side,
    pub sizes: Vec<i64>,
    /// 1, except along axis 0 and the `second`.
    pub block: Vec<i64>,
    pub second: usize,
}

/// At most `most` of an axis, in equal parts if it is short.
fn share(extent: i64, most: i64) -> i64 {
    if extent < 4 * most { ceil_div(extent, ceil_div(extent, most)) } else { most }
}

impl<'a> BoxShape<'a> {
    pub fn new(piece: &'a Piece) -> Option<BoxShape<'a>> {
        let (axes, width) = (&piece.space.axes, piece.width(0));
        let dst = Side::new(piece, 0, |bytes| if bytes < LONGEST_JOINED_RUN { SECTOR } else { 0 });
        let src = Side::new(piece, piece.task.main, |_| 2 * SECTOR);
        let is_mixed = piece.has_mixed_orders();
        let run = match axes[0].extent {
            extent if is_mixed => share(extent, MIXED_SIDE),
            // Wide elements can spare the time for overlap, which saves a pipeline for each length.
            13.. if width >= 4 => 8,
            extent => share(extent, 8),
        };
        // One long run is cheaper to drop into the image than several short ones.
        let is_one_run = run == axes[0].extent && axes[1].strides[0] == run * axes[0].strides[0];
        let second = if is_one_run { 1 } else { src.order[usize::from(src.order[0] == 0)] };
        let mut block = vec![1; axes.len()];
        let is_square = is_mixed && !is_one_run;
        let runs = if is_square { MIXED_SIDE } else { (BLOCK_BYTES / width / run).clamp(1, 8) };
        (block[0], block[second]) = (run, share(axes[second].extent, runs));
        let mut shape = BoxShape { piece, dst, src, sizes: block.clone(), block, second };
        shape.grow();
        if !is_square {
            shape.fit_block();
        }
        shape.fits().then_some(shape)
    }

    /// The boxes along an axis.
    fn count(&self, axis: usize) -> i64 {
        ceil_div(self.piece.space.axes[axis].extent, self.sizes[axis])
    }

    /// The bytes that a side spans without a break, and the number of axes that they take in.
    fn run(&self, side: &Side) -> (i64, usize) {
        let (mut length, mut axes) = (1, 0);
        for &k in &side.order[..side.joined] {
            length += (self.sizes[k] - 1) * self.piece.space.axes[k].strides[side.operand].abs();
            axes += 1;
            if self.count(k) > 1 {
                break;
            }
        }
        (length * self.piece.width(side.operand), axes)
    }

    /// The destination's run.
    pub fn row(&self) -> (i64, usize) {
        self.run(&self.dst)
    }

    pub fn rows(&self) -> i64 {
        self.sizes[self.row().1..].iter().product()
    }

    /// A row of the image has room to start anywhere in a sector that the destination's can.
    pub fn pitch(&self) -> i64 {
        let ((bytes, row_axes), space) = (self.row(), &self.piece.space);
        let mut starts = space.offsets[0] | SECTOR;
        for (k, axis) in space.axes.iter().enumerate() {
            let cuts = (self.sizes[k] % axis.extent) | (axis.extent - self.sizes[k]);
            starts |= if k < row_axes { cuts } else { 1 } * axis.strides[0];
        }
        (bytes + (SECTOR - power_of_two_in(starts) * self.piece.width(0)).max(0) + SECTOR - 1) & -SECTOR
    }

    pub fn blocks(&self) -> i64 {
        (0..self.sizes.len()).map(|k| ceil_div(self.sizes[k], self.block[k])).product()
    }

    fn fits(&self) -> bool {
        self.rows() <= MOST_ROWS && self.rows() * self.pitch() <= IMAGE_BYTES && self.blocks() <= MOST_BLOCKS
    }

    /// The first axis of a side that has several boxes.
    fn first_cut(&self, side: &Side) -> Option<usize> {
        side.order.iter().copied().find(|&k| self.count(k) > 1)
    }

    /// The next size along an axis that needs fewer boxes.
    fn next_size(&self, k: usize) -> i64 {
        let (axis, size, block) = (&self.piece.space.axes[k], self.sizes[k], self.block[k]);
        let larger = (size + size / 16 + 1).max(ceil_div(axis.extent, self.count(k) - 1));
        // Cuts between sectors leave none to be written twice.
        let sector = SECTOR / power_of_two_in((axis.strides[0] * self.piece.width(0)) | SECTOR);
        let round = if axis.extent >= 16 * size && size >= 2 * sector && sector % block == 0 { sector } else { block };
        (ceil_div(larger, round) * round).min(axis.extent)
    }

    /// Lengthens the side whose run is shorter for its needs, until the image is full.
    fn grow(&mut self) {
        // The end of a row costs more than the end of a source's run, least so for runs of bytes.
        let source_weight = if self.src.order[0] == 0 && self.piece.width(0) == 1 { 2 } else { 4 };
        let mut open = [true; 2];
        while open != [false; 2] {
            let length = |side: &Side, weight: i64| {
                let is_whole = side.order[..side.joined].iter().all(|&k| self.count(k) == 1);
                (i64::from(is_whole) << 32) + self.run(side).0 * weight
            };
            let is_source = !open[0] || open[1] && length(&self.src, source_weight) < length(&self.dst, 1);
            let Some(axis) = self.first_cut(if is_source { &self.src } else { &self.dst }) else { return };
            let (old, new) = (self.sizes[axis], self.next_size(axis));
            self.sizes[axis] = new;
            if !self.fits() {
                (self.sizes[axis], open[usize::from(is_source)]) = (old, false);
            }
        }
    }

    /// Sizes the block so that the threads finish soonest: small, but with few blocks left over.
    fn fit_block(&mut self) {
        let (mut best, run_bytes) = ((i64::MAX, 1), self.block[0] * self.piece.width(0));
        for runs in 1..=(2 * BLOCK_BYTES / run_bytes).clamp(1, 12).min(self.sizes[self.second]) {
            self.block[self.second] = runs;
            let time = ceil_div(self.blocks(), THREADS) * (runs * run_bytes + BLOCK_OVERHEAD);
            if time < best.0 && self.fits() {
                best = (time, runs);
            }
        }
        self.block[self.second] = best.1;
    }

    /// Axes whose steps reach every place where a block starts.
    pub fn block_starts(&self) -> Vec<Axis> {
        let steps = |(k, axis): (usize, &Axis)| {
            axis.stepped(
                ceil_div(axis.extent, self.block[k]),
                power_of_two_in(axis.extent | self.sizes[k] | self.block[k]),
            )
        };
        self.piece.space.axes.iter().enumerate().map(steps).collect()
    }

    /// The axes that have several boxes. Neighbours on either side, and repeats, run close in time.
    pub fn visiting_order(&self) -> Vec<usize> {
        let axes = &self.piece.space.axes;
        let mut wanted = Vec::new();
        wanted.extend([self.first_cut(&self.dst), self.first_cut(&self.src)].map(|axis| axis.unwrap_or(0)));
        wanted.extend((0..axes.len()).filter(|&k| self.piece.repeats_along(&axes[k])));
        wanted.extend_from_slice(&self.dst.order);
        let mut order = Vec::new();
        for k in wanted {
            if self.count(k) > 1 && !order.contains(&k) {
                order.push(k);
            }
        }
        order
    }
}
