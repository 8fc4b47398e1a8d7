//! The operands of one assignment, and what every kernel's planner asks about them.

use super::walk::set_divisor;
use super::{THREADS, Window};
use crate::dtype::DType;
use crate::layout::{Axis, Space};
use crate::source::{Expr, Memory, Op, Term, View};
use crate::writer::{Access, Family, Kernel, Word};

pub(super) struct Operand {
    pub op: Op,
    pub width: i64,
    pub memory: Option<Memory>,
    /// How far past its layout's position a lookup may read.
    pub reach: i64,
}

/// An assignment apart from its index space. Operand 0 is the destination.
pub(super) struct Task {
    pub dst_dtype: DType,
    pub terms: Vec<Term>,
    pub scalars: Vec<u32>,
    pub operands: Vec<Operand>,
    /// The input with the most bytes, which the kernel is chosen for; 0 if nothing is read.
    pub main: usize,
    /// Axis 0 is reduced, not copied.
    pub reduces: bool,
    /// Some input's layout reaches outside its buffer, where the values do not matter.
    pub strays: bool,
}

impl Task {
    pub fn new(dst: &View, source: &Expr) -> (Task, Space) {
        let op = if dst.atomic { Op::AtomicLoad } else { Op::Load };
        let mut task = Task {
            dst_dtype: dst.dtype,
            terms: Vec::new(),
            scalars: Vec::new(),
            operands: vec![Operand { op, width: dst.dtype.width(), memory: Some(dst.memory), reach: 0 }],
            main: 0,
            reduces: false,
            strays: false,
        };
        source.push_constants(&mut task.scalars);
        let mut layouts = vec![&dst.layout];
        let mut most = 0;
        for node in &source.nodes {
            let (op, width) = (node.term.op, node.term.dtype.width());
            task.terms.push(node.term.clone());
            let Some(layout) = &node.layout else { continue };
            let moving = layout.shape.iter().zip(&layout.strides).filter(|(_, stride)| **stride != 0);
            let bytes = width * moving.map(|(extent, _)| extent).product::<i64>();
            if node.memory.is_some() && bytes > most {
                (task.main, most) = (layouts.len(), bytes);
            }
            let (low, high) = layout.span();
            task.strays |= node.memory.is_some_and(|memory| low < 0 || high * width > memory.capacity);
            layouts.push(layout);
            task.operands.push(Operand { op, width, memory: node.memory, reach: node.bits[0].into() });
        }
        if task.is_plain_move() && source.dtype() == dst.dtype {
            task.move_as(dst.dtype.width());
        }
        (task, Space::new(&layouts))
    }

    fn is_plain_move(&self) -> bool {
        self.terms.len() == 1 && self.terms[0].op.is_load()
    }

    fn move_as(&mut self, width: i64) {
        self.dst_dtype = DType::bits_of_width(width);
        self.terms[0].dtype = self.dst_dtype;
        (self.operands[0].width, self.operands[1].width) = (width, width);
    }

    /// Moves neighbours that stay together as one wider element.
    pub fn widen(&mut self, space: &mut Space) {
        let Some(run) = space.axes.first().filter(|run| self.is_plain_move() && run.strides == [1, 1]) else { return };
        let width = self.dst_dtype.width();
        let outer = space.axes[1..].iter().flat_map(|axis| &axis.strides).chain(&space.offsets);
        let mut factor = power_of_two_in(outer.fold(run.extent | (16 / width), |bits, value| bits | value));
        // Other widths would only add pipelines.
        if factor != run.extent && factor * width != 16 {
            factor = if factor * width >= 4 { (4 / width).max(1) } else { 1 };
        }
        self.move_as(width * factor);
        space.axes[0].extent /= factor;
        for value in space.axes[1..].iter_mut().flat_map(|axis| &mut axis.strides).chain(&mut space.offsets) {
            *value /= factor;
        }
        space.coalesce();
    }
}

/// The greatest power of two that divides a number other than 0.
pub(super) fn power_of_two_in(value: i64) -> i64 {
    1 << value.trailing_zeros()
}

/// A part of a task that one dispatch can bind.
pub(super) struct Piece<'a> {
    pub task: &'a Task,
    /// With offsets counted from the windows.
    pub space: Space,
    pub windows: Vec<Option<Window>>,
}

/// A kernel, and the space that its cursor moves in.
pub(super) struct Launch {
    pub kernel: Kernel,
    pub space: Space,
    pub threads: i64,
    /// The values of the kernel's parameters, and then of the source's constants.
    pub scalars: Vec<u32>,
}

impl Launch {
    /// Gives names their values: constants are fixed in the pipeline, and parameters are uniforms.
    pub fn set(&mut self, constants: &[(&'static str, i64)], parameters: &[(&'static str, i64)]) {
        self.kernel.constants.extend_from_slice(constants);
        for &(name, value) in parameters {
            self.scalars.insert(self.kernel.parameters.len(), value as u32);
            self.kernel.parameters.push(name);
        }
    }
}

/// The bytes that memory moves at once. Writing part of one costs a read as well.
pub(crate) const SECTOR: i64 = 32;

/// Longer strides are uniforms: fixing them would add pipelines and save no loads.
const LONGEST_FIXED_STRIDE: i64 = 8;

impl Piece<'_> {
    pub fn width(&self, operand: usize) -> i64 {
        self.task.operands[operand].width
    }

    /// The main input's fastest axis, if this is a transpose: that axis is not the destination's
    /// fastest, and its neighbours share sectors.
    pub fn across(&self) -> Option<usize> {
        let (axes, main) = (&self.space.axes, self.task.main);
        fastest_axis(axes, main)
            .filter(|&a| a != 0 && axes[0].strides[main] != 0 && self.source_step(&axes[a]) < SECTOR)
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
        let (loose, fixed) = (fixing((3 / width).max(1)), fixing(LONGEST_FIXED_STRIDE));
        if (fixed.word, fixed.aligned) > (loose.word, loose.aligned) { fixed } else { loose }
    }

    /// A wrapped buffer may end inside a vector, and a cache mode may ask for atomics.
    pub fn fit_to_window(&self, operand: usize, mut access: Access) -> Access {
        if let Some(window) = self.windows[operand] {
            access.word = access.word.min(Word::within(power_of_two_in(window.bytes)));
            // Two writable bindings of one buffer cannot overlap, so only a shared one is atomic.
            if self.task.operands[operand].op == Op::AtomicLoad && (operand == 0 || window.is_whole()) {
                access.word = Word::Atomic;
            }
        }
        access
    }

    /// Whether the source only joins narrow elements along this axis of a block, which a mask does a word at a time.
    fn joins_words(&self, family: Family, run: &Axis) -> bool {
        let Task { terms, operands, .. } = self.task;
        self.width(0) < 4
            && matches!(family, Family::Runs | Family::GatherRuns)
            && run.extent * self.width(0) % 4 == 0
            && terms[terms.len() - 1].op == Op::Join
            && terms.iter().all(|term| matches!(term.op, Op::Load | Op::Position | Op::Constant | Op::Join))
            && operands.iter().zip(&run.strides).all(|(operand, &stride)| operand.op != Op::Position || stride == 1)
    }

    /// Completes a kernel whose space starts with the two axes of its block.
    pub fn launch(
        &self,
        family: Family,
        mut space: Space,
        dst: Access,
        outer: Option<&[Axis]>,
        threads: i64,
    ) -> Launch {
        let block = [space.axes[0].extent, space.axes[1].extent];
        let mut accesses = vec![dst];
        for operand in 1..self.windows.len() {
            accesses.push(self.access(operand, &space.axes[..2], outer));
        }
        // Inputs in one buffer share a binding, and so its word.
        let whole =
            |operand: usize| self.windows[operand].filter(Window::is_whole).map(|window| window.memory.identity);
        for operand in 1..accesses.len() {
            let via =
                (1..operand).find(|&other| whole(other).is_some() && whole(other) == whole(operand)).unwrap_or(operand);
            accesses[operand].via = via;
            accesses[via].word = accesses[via].word.min(accesses[operand].word);
        }
        for operand in 1..accesses.len() {
            accesses[operand].word = accesses[accesses[operand].via].word;
        }
        // An axis divides by its extent unless its kernel chose otherwise.
        for axis in space.axes.iter_mut().filter(|axis| axis.strides[accesses.len() + 2] == 0) {
            set_divisor(axis, accesses.len(), axis.extent);
        }
        let kernel = Kernel {
            strays: self.task.strays,
            per_value: if self.joins_words(family, &space.axes[0]) { 4 / self.width(0) } else { 1 },
            family,
            workgroup_size: THREADS,
            rank: space.axes.len(),
            dst_dtype: self.task.dst_dtype,
            block,
            stored: [1, 1],
            spread: None,
            parameters: Vec::new(),
            counters: space.offsets.len() - accesses.len(),
            accesses,
            constants: Vec::new(),
            terms: self.task.terms.clone(),
        };
        Launch { kernel, space, threads, scalars: self.task.scalars.clone() }
    }

    /// Completes a kernel that stores a word or an element at a time, whichever is wider.
    pub fn launch_in_units(&self, family: Family, space: Space, workgroups: i64, shares_words: bool) -> Launch {
        let mut dst = Access { aligned: true, ..self.single_store() };
        if shares_words {
            dst.word = Word::Atomic;
        }
        let mut launch = self.launch(family, space, dst, None, workgroups * THREADS);
        launch.kernel.stored[0] = (4 / self.width(0)).max(1);
        launch.set(&[("PER_UNIT", launch.kernel.stored[0])], &[]);
        launch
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
