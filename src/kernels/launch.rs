//! A tuned kernel with the space that its cursor moves in, and how that becomes a dispatch.

use super::{Piece, THREADS};
use crate::layout::{Axis, Space};
use crate::limits::{Limits, ceil_div};
use crate::recording::{Dispatch, Shader};
use crate::source::Op;
use crate::wgsl::{Access, Kernel, Template, Word};

/// A division by multiplying.
#[derive(Clone, Copy)]
pub(super) struct Divisor {
    inverse: u32,
    shift: u32,
}

impl Divisor {
    /// For `divide` in `shaders/cursor.wgsl`.
    pub fn of(divisor: i64) -> Divisor {
        let shift = (divisor as u64).next_power_of_two().ilog2();
        Divisor { inverse: ceil_div(1 << (31 + shift), divisor) as u32, shift }
    }

    /// For `take_small` in `shaders/boxes.wgsl`.
    pub fn small(divisor: i64) -> Divisor {
        Divisor { inverse: ((1 << 20) / divisor + 1) as u32, shift: 0 }
    }
}

pub(crate) struct Launch {
    pub(super) kernel: Kernel,
    /// Axes 0 and 1 are the block's.
    pub(super) space: Space,
    /// For each axis; by default of its extent.
    pub(super) divisors: Vec<Divisor>,
    threads: i64,
    parameters: Vec<u32>,
}

impl Launch {
    pub fn name(&self) -> &'static str {
        self.kernel.template.name
    }

    /// The block repeats along `outer`, or else may start anywhere.
    pub(super) fn new(
        piece: &Piece,
        template: &'static Template,
        space: Space,
        dst: Access,
        outer: Option<&[Axis]>,
        threads: i64,
    ) -> Launch {
        let kernel = Kernel {
            template,
            keeps_loops: false,
            rank: space.axes.len(),
            workgroup_size: piece.limits.workgroup_threads,
            dst_dtype: piece.task.dst_dtype,
            block: [space.axes[0].extent, space.axes[1].extent],
            stored: [1, 1],
            spread: None,
            copies: 1,
            accesses: piece.accesses(dst, &space.axes[..2], outer),
            overruns: piece.task.overruns,
            has_ragged_rows: false,
            seams: 0,
            per_value: 1,
            constants: Vec::new(),
            parameters: Vec::new(),
            terms: piece.task.terms.clone(),
        };
        let divisors = space.axes.iter().map(|axis| Divisor::of(axis.extent)).collect();
        Launch { kernel, space, divisors, threads, parameters: Vec::new() }
    }

    /// For a kernel that stores a word or an element at a time, whichever is wider.
    pub(super) fn in_units(
        piece: &Piece,
        template: &'static Template,
        space: Space,
        outer: Option<&[Axis]>,
        workgroups: i64,
        atomic: bool,
    ) -> Launch {
        let mut dst = Access { aligned: true, ..piece.single_store() };
        if atomic {
            dst.word = Word::Atomic;
        }
        let mut launch = Launch::new(piece, template, space, dst, outer, workgroups * THREADS);
        launch.kernel.stored[0] = piece.per_unit();
        launch
    }

    /// Constants are fixed in the pipeline.
    pub(super) fn add_constants(&mut self, constants: Vec<(&'static str, i64)>) {
        self.kernel.constants.extend(constants);
    }

    /// Parameters are uniforms.
    pub(super) fn add_parameters(&mut self, parameters: Vec<(&'static str, i64)>) {
        self.kernel.parameters.extend(parameters.iter().map(|parameter| parameter.0));
        self.parameters.extend(parameters.iter().map(|parameter| parameter.1 as u32));
    }

    /// Where the source only joins narrow elements along the block's run, a mask does that a word at a time.
    pub(super) fn join_by_words(&mut self, piece: &Piece) {
        let (terms, run) = (&piece.task.terms, &self.space.axes[0]);
        let is_copied =
            |op: &Op| matches!(op, Op::Load { atomic: false } | Op::Position | Op::Constant | Op::Join { .. });
        let mut strides = piece.task.operands.iter().zip(&run.strides);
        if run.extent * piece.width(0) % 4 == 0
            && matches!(terms[terms.len() - 1].op, Op::Join { .. })
            && terms.iter().all(|term| is_copied(&term.op))
            && strides.all(|(operand, &stride)| operand.op != Op::Position || stride == 1)
        {
            self.kernel.per_value = piece.per_unit();
        }
    }

    /// `None` if no grid holds its threads.
    pub fn dispatch(self, piece: &Piece, limits: &Limits, reason: &'static str) -> Option<Dispatch> {
        let grid = limits.grid(ceil_div(self.threads, self.kernel.workgroup_size))?;
        let mut scalars = self.parameters;
        scalars.extend(self.divisors[2..].iter().flat_map(|divisor| [divisor.inverse, divisor.shift]));
        scalars.extend_from_slice(&piece.task.constants);
        let (shader, arguments) = (Shader::Tuned(self.kernel), piece.arguments(&self.space));
        Some(Dispatch { shader, arguments, scalars, table: Vec::new(), grid, piece: piece.destination(), reason })
    }
}
