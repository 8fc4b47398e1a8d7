//! The operands of one assignment.

use super::piece::fastest_axis;
use crate::dtype::DType;
use crate::layout::{Layout, Space};
use crate::source::{Expr, Memory, Op, Term, View, is_plain_move};

/// A compile takes seconds once a thread has this many instructions, and its time grows faster than they do.
const MOST_INSTRUCTIONS: i64 = 6000;
/// A thread of any tuned kernel may compute this many values.
const LEAST_VALUES: i64 = 32;

pub(crate) struct Operand {
    pub op: Op,
    pub width: i64,
    pub memory: Option<Memory>,
    /// How far past its layout's position a lookup may read.
    pub reach: i64,
}

/// An assignment apart from its index space. Operand 0 is the destination.
pub(crate) struct Task {
    pub dst_dtype: DType,
    pub terms: Vec<Term>,
    pub constants: Vec<u32>,
    pub operands: Vec<Operand>,
    /// The input with the most bytes, which the kernel is chosen for; 0 if nothing is read.
    pub main: usize,
    /// A block's rows are whole lines of a reduction.
    pub reads_lines: bool,
    /// It loads the very elements that it stores, so none may be moved twice.
    pub is_in_place: bool,
    /// Some input's layout reaches outside its buffer, where the values do not matter.
    pub overruns: bool,
}

impl Task {
    /// An assignment, in which moves of equal width are the same.
    pub fn assigning(dst: &View, source: &Expr) -> (Task, Space) {
        let (mut task, space) = Task::new(dst, source);
        if is_plain_move(&task.terms) {
            task.move_as(dst.dtype.width());
        }
        (task, space)
    }

    pub fn new(dst: &View, source: &Expr) -> (Task, Space) {
        let op = Op::Load { atomic: dst.atomic };
        let mut task = Task {
            dst_dtype: dst.dtype,
            terms: source.terms(),
            constants: source.constants(),
            operands: vec![Operand { op, width: dst.dtype.width(), memory: Some(dst.memory), reach: 0 }],
            main: 0,
            is_in_place: source.nodes.iter().any(|node| dst.is_loaded_by(node)),
            reads_lines: false,
            overruns: false,
        };
        let mut layouts = vec![&dst.layout];
        let mut most = 0;
        for node in &source.nodes {
            let Some(layout) = &node.layout else { continue };
            let (op, width) = (node.term.op.clone(), node.term.dtype.width());
            let moving = layout.shape.iter().zip(&layout.strides).filter(|(_, stride)| **stride != 0);
            let bytes = width * moving.map(|(extent, _)| extent).product::<i64>();
            if node.memory.is_some() && bytes > most {
                (task.main, most) = (layouts.len(), bytes);
            }
            let (low, high) = layout.span();
            task.overruns |= node.memory.is_some_and(|memory| low < 0 || high * width > memory.capacity);
            layouts.push(layout);
            task.operands.push(Operand { op, width, memory: node.memory, reach: node.reach });
        }
        (task, Space::new(&layouts))
    }

    /// Adds an operand that a kernel reads by itself, and gives its number. Its layout is that of the others.
    pub fn add_operand(&mut self, space: &mut Space, layout: &Layout, held: Option<&View>, reach: i64) -> usize {
        let (width, memory) = (held.map_or(4, |view| view.dtype.width()), held.map(|view| view.memory));
        self.operands.push(Operand { op: Op::Position, width, memory, reach });
        let operand = space.add_operand(layout.offset);
        let own = Space::new(&[layout]);
        space.axes.iter_mut().zip(own.axes).for_each(|(axis, own)| axis.strides[operand] = own.strides[0]);
        operand
    }

    /// Adds an operand that only counts along one axis, and gives its number.
    pub fn add_counter(&mut self, space: &mut Space, axis: usize, step: i64) -> usize {
        let operand = self.add_operand(space, &Layout::flat(&[]), None, 0);
        space.axes[axis].strides[operand] = step;
        operand
    }

    /// Makes the destination a dense view of the axes from `first` on.
    pub fn redirect(&mut self, space: &mut Space, first: usize, dst: &View) {
        self.dst_dtype = dst.dtype;
        self.operands[0] =
            Operand { op: Op::Load { atomic: false }, width: dst.dtype.width(), memory: Some(dst.memory), reach: 0 };
        space.offsets[0] = 0;
        space.axes[first..]
            .iter_mut()
            .zip(dst.layout.strides.iter().rev())
            .for_each(|(axis, &stride)| axis.strides[0] = stride);
    }

    /// The inputs with at least a quarter of the main one's elements. The others stay in the cache.
    pub fn large_inputs<'a>(&'a self, space: &'a Space) -> impl Iterator<Item = usize> + 'a {
        let elements =
            |k: usize| space.axes.iter().filter(|axis| axis.strides[k] != 0).map(|axis| axis.extent).product::<i64>();
        (1..self.operands.len())
            .filter(move |&k| self.operands[k].memory.is_some() && 4 * elements(k) >= elements(self.main))
    }

    /// A kernel for a transpose also serves inputs in the destination's order, and not the other way round.
    pub fn prefer_transposed_input(&mut self, space: &Space) {
        let is_transposed =
            |&k: &usize| fastest_axis(&space.axes, k).is_some_and(|axis| axis != 0 && space.axes[0].strides[k] != 0);
        if !is_transposed(&self.main) {
            let transposed = self.large_inputs(space).find(is_transposed);
            self.main = transposed.unwrap_or(self.main);
        }
    }

    fn affordable_values(&self) -> i64 {
        MOST_INSTRUCTIONS / self.terms.iter().map(Term::instructions).sum::<i64>().max(1)
    }

    /// The values that one thread may compute, a power of two.
    pub fn most_values(&self) -> i64 {
        1 << self.affordable_values().max(LEAST_VALUES).ilog2()
    }

    /// Whether even the smallest tuned kernel would take too long to compile.
    pub fn is_too_long_to_tune(&self) -> bool {
        self.affordable_values() < LEAST_VALUES / 2
    }

    fn move_as(&mut self, width: i64) {
        self.dst_dtype = DType::carrier(width);
        self.terms[0].dtype = self.dst_dtype;
        (self.operands[0].width, self.operands[1].width) = (width, width);
    }

    /// Moves neighbours that stay together as one wider element.
    pub fn widen(&mut self, space: &mut Space) {
        let width = self.dst_dtype.width();
        let mut factor = space.common_run().min(16 / width);
        if factor == 1 || !is_plain_move(&self.terms) {
            return;
        }
        // Other widths would only add pipelines.
        if factor != space.axes[0].extent && factor * width != 16 {
            factor = if factor * width >= 4 { (4 / width).max(1) } else { 1 };
        }
        self.move_as(width * factor);
        space.axes[0].extent /= factor;
        space.rescale(1, |value| value / factor);
        space.coalesce();
    }
}
