//! The part of a task that one dispatch does, and what every family asks about it.

use super::{Task, power_of_two_in};
use crate::dtype::DType;
use crate::layout::{Axis, Space};
use crate::limits::Limits;
use crate::recording::{Argument, Window};
use crate::source::{Op, View};
use crate::wgsl::{Access, Word};

/// A part of a task that one dispatch can bind.
pub(crate) struct Piece<'a> {
    pub task: &'a Task,
    pub limits: Limits,
    /// With offsets counted from the windows.
    pub space: Space,
    pub windows: Vec<Option<Window>>,
}

/// The bytes that memory moves at once. Writing part of one costs a read as well.
pub(crate) const SECTOR: i64 = 32;

/// Longer strides are uniforms: fixing them would add pipelines and save no loads.
const LONGEST_FIXED_STRIDE: i64 = 8;

impl Piece<'_> {
    pub fn width(&self, operand: usize) -> i64 {
        self.task.operands[operand].width
    }

    /// The elements in a word, or 1 if they are wider.
    pub fn per_unit(&self) -> i64 {
        (4 / self.width(0)).max(1)
    }

    /// The main input's fastest axis, if this is a transpose: that axis is not the destination's
    /// fastest, and its neighbours share sectors.
    pub fn across(&self) -> Option<usize> {
        let (axes, main) = (&self.space.axes, self.task.main);
        fastest_axis(axes, main)
            .filter(|&a| a != 0 && axes[0].strides[main] != 0 && self.source_step(&axes[a]) < SECTOR)
    }

    /// Whether the large inputs run along different axes.
    pub fn has_mixed_orders(&self) -> bool {
        let fastest = |input| fastest_axis(&self.space.axes, input);
        self.task.large_inputs(&self.space).any(|input| fastest(input) != fastest(self.task.main))
    }

    /// Whether the main input jumps to another sector before the destination has filled one.
    pub fn is_scattered(&self) -> bool {
        let mut near = self.space.axes.iter().take_while(|axis| axis.strides[0] * self.width(0) < SECTOR);
        let mut reach = 0;
        near.any(|axis| {
            let jumps = self.source_step(axis) > reach + 8;
            reach += (axis.extent - 1) * self.source_step(axis);
            jumps && self.source_step(axis) > self.width(self.task.main)
        })
    }

    /// Whether the main input is broadcast along an axis, and so is best read again while it is in the cache.
    pub fn repeats_along(&self, axis: &Axis) -> bool {
        axis.extent > 1 && axis.strides[self.task.main] == 0
    }

    /// The bytes that the main input moves with each step along an axis.
    pub fn source_step(&self, axis: &Axis) -> i64 {
        axis.strides[self.task.main].abs() * self.width(self.task.main)
    }

    /// The widest access to a block with the given two axes, which repeats along `outer`.
    /// `None` means that it may start anywhere.
    pub fn access(&self, operand: usize, block: &[Axis], outer: Option<&[Axis]>) -> Access {
        let width = self.width(operand);
        let extents = [block[0].extent, block[1].extent];
        let fixing = |longest: i64| {
            let mut access = Access::single(operand, width);
            let mut bits = i64::from(outer.is_none());
            for (k, axis) in block.iter().enumerate().filter(|(_, axis)| axis.extent > 1) {
                let stride = axis.strides[operand];
                access.strides[k] = Some(stride).filter(|stride| stride.abs() <= longest);
                bits |= access.strides[k].map_or(stride, |_| 0);
            }
            for axis in outer.unwrap_or(&[]).iter().filter(|axis| axis.extent > 1) {
                bits |= axis.strides[operand];
            }
            bits |= self.space.offsets[operand] + access.lowest(extents);
            let alignment = power_of_two_in((bits * width) | 16);
            let useful = ((access.row_span(extents) * width) as u64).next_power_of_two() as i64;
            (access.word, access.aligned) = (Word::within(alignment.min(useful)), alignment >= 4);
            self.fit_to_window(operand, access)
        };
        if !self.task.operands[operand].op.is_load() {
            return Access { word: Word::One, aligned: width >= 4, ..fixing(0) };
        }
        // Whole short lines of a reduction, which follow each other, are one long row.
        let joined_rows = if self.task.reads_lines && block[1].strides[operand] == extents[0] { extents[0] } else { 0 };
        let (loose, fixed) = (fixing((3 / width).max(1)), fixing(LONGEST_FIXED_STRIDE.max(joined_rows)));
        if (fixed.word, fixed.aligned) > (loose.word, loose.aligned) { fixed } else { loose }
    }

    /// A wrapped buffer may end inside a vector, and a cache mode may ask for atomics.
    pub fn fit_to_window(&self, operand: usize, mut access: Access) -> Access {
        if let Some(window) = self.windows[operand] {
            access.word = access.word.min(Word::within(power_of_two_in(window.bytes)));
            // Two writable bindings of one buffer cannot overlap, so only a shared one is atomic.
            if self.task.operands[operand].op == (Op::Load { atomic: true }) && (operand == 0 || window.is_whole()) {
                access.word = Word::Atomic;
            }
        }
        access
    }

    /// One dispatch cannot bind a buffer for both reading and writing, so such an input is loaded through the destination.
    pub fn shares_destination(&self, operand: usize) -> bool {
        let identity = |operand: usize| self.windows[operand].map(|window| window.memory.identity);
        identity(operand) == identity(0)
    }

    /// The destination's access, and then each input's.
    pub fn accesses(&self, dst: Access, block: &[Axis], outer: Option<&[Axis]>) -> Vec<Access> {
        let mut accesses = vec![dst];
        accesses.extend((1..self.windows.len()).map(|operand| self.access(operand, block, outer)));
        // Inputs in one buffer share a binding, and so its word.
        let whole =
            |operand: usize| self.windows[operand].filter(Window::is_whole).map(|window| window.memory.identity);
        for operand in 1..accesses.len() {
            let via = self
                .shares_destination(operand)
                .then_some(0)
                .or((1..operand).find(|&other| whole(other).is_some() && whole(other) == whole(operand)))
                .unwrap_or(operand);
            accesses[operand].via = via;
            accesses[via].word = accesses[via].word.min(accesses[operand].word);
        }
        for operand in 1..accesses.len() {
            accesses[operand].word = accesses[accesses[operand].via].word;
        }
        accesses
    }

    /// One for each operand of a space that starts with this piece's.
    pub fn arguments(&self, space: &Space) -> Vec<Argument> {
        let window = |operand: usize| self.windows.get(operand).copied().flatten();
        let argument = |operand| Argument { layout: space.layout(operand), window: window(operand), texture: None };
        (0..space.offsets.len()).map(argument).collect()
    }

    /// The elements that it stores.
    pub fn destination(&self) -> Option<View> {
        let Window { memory, start, .. } = self.windows[0]?;
        let mut layout = self.space.layout(0);
        layout.offset += start / self.width(0);
        Some(View { memory, dtype: DType::carrier(self.width(0)), layout, atomic: false })
    }

    /// Stores of one element of any width. A narrow one may share its word with another thread's.
    pub fn any_store(&self) -> Access {
        let store = self.single_store();
        if self.width(0) < 4 { Access { word: Word::Atomic, ..store } } else { store }
    }

    /// Stores of one element, of a word or more, at any position.
    pub fn single_store(&self) -> Access {
        self.fit_to_window(0, Access::single(0, self.width(0)))
    }
}

/// The axis with an operand's shortest stride other than 0.
pub(super) fn fastest_axis(axes: &[Axis], operand: usize) -> Option<usize> {
    let moving = (0..axes.len()).filter(|&k| axes[k].extent > 1 && axes[k].strides[operand] != 0);
    moving.min_by_key(|&k| axes[k].strides[operand].abs())
}
