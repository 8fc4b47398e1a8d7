//! Running sums: the totals of long lines' parts, a running sum of those, and then each part from its carry.

use super::lines::{BUSY_THREADS, in_source_order, power_of_two_within, source_step, take_last_axis, total};
use super::{Fold, Plan};
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::reduce::Sharing;
use crate::kernels::consumers::{BATCH, compact, per_vector, scan};
use crate::layout::{Layout, Space};
use crate::limits::ceil_div;
use crate::source::{BinaryOp, Expr, View};

/// A thread carries its sum through this many blocks of a part, which bounds the error of floats.
const MOST_BLOCKS: i64 = 128;
/// A part must be worth its total and its carry.
const LEAST_BLOCKS: i64 = 16;

/// A source whose last axis is in parts.
struct PartedLines {
    values: Expr,
    /// The source's own.
    shape: Vec<i64>,
    /// Each line goes on from the one before.
    is_flat: bool,
}

impl PartedLines {
    fn new(values: &Expr, length: i64, is_flat: bool) -> Result<PartedLines> {
        Ok(PartedLines { values: values.in_parts(length)?, shape: values.shape.clone(), is_flat })
    }

    fn length(&self) -> i64 {
        self.values.shape[self.shape.len()]
    }

    fn line_length(&self) -> i64 {
        self.shape[self.shape.len() - 1]
    }

    fn column(&self) -> Result<Expr> {
        Expr::coordinate(&self.shape, self.shape.len() - 1, 0, 1).in_parts(self.length())
    }

    /// The task has three more operands: the carry before each part, the flat index and the column. Axis 0 is a part.
    fn task(&self, dst: &View, carries: &View) -> Result<(Task, Space)> {
        let (mut task, mut space) = Task::new(dst, &self.values);
        let mut before = carries.layout.broadcast_to(&self.values.shape[..self.shape.len()])?;
        before.offset = -i64::from(carries.layout.size() > 1);
        before.push_axis(self.length(), 0);
        task.add_operand(&mut space, &before, Some(carries), 0);
        let flat = if self.is_flat {
            Expr::positions(Layout::dense(&self.shape)).in_parts(self.length())
        } else {
            self.column()
        };
        for counter in [flat?, self.column()?] {
            counter.layouts().for_each(|layout| _ = task.add_operand(&mut space, layout, None, 0));
        }
        let mut part = take_last_axis(&mut space, &self.values.shape);
        // The column tells where a part ends, also if that is after one element.
        part.strides[task.operands.len() - 1] = 1;
        space.axes = [vec![part], in_source_order(&task, &space, &space.axes)].concat();
        Ok((task, space))
    }
}

impl Plan {
    /// Stores the running sums along the last axis, or with `is_flat` in row-major order, cast to the dtype of `dst`.
    pub fn scan(&mut self, dst: &View, values: &Expr, is_flat: bool) -> Result<()> {
        if values.size() == 0 {
            return Ok(());
        }
        let values = self.bindable(values, 2);
        let (mut sharing, length) = self.share_scan(dst, &values, is_flat);
        let parts = PartedLines::new(&values, length, is_flat)?;
        let has_carries = length < if is_flat { values.size() } else { parts.line_length() };
        let (carry_bytes, lines) = (parts.values.bytes() / length, &values.shape[..values.shape.len() - 1]);
        if let Some(axis) = self.axis_to_shrink(carry_bytes, lines).filter(|_| has_carries && !is_flat) {
            return self.in_halves(lines[axis], &|plan, start, count| {
                plan.scan(&dst.narrow(axis, start, count, 1), &values.narrow(axis, start, count), false)
            });
        }
        let carries = if has_carries { self.carries(&parts)? } else { self.temporary(values.dtype(), &[]) };
        let (mut task, mut space) = parts.task(&dst.expr().in_parts(length)?.view()?, &carries)?;
        task.add_counter(&mut space, 1, 1);
        let work = self.work(&values, BinaryOp::Add, total(values.dtype()).cast(dst.dtype)?);
        sharing.results = if work.is_tuned { sharing.results } else { 1 };
        self.consume(&task, &space, 1, &|piece| scan::launch(piece, &work, sharing, parts.line_length()));
        Ok(())
    }

    /// Stores in the dense `dst` the flat index of each 1 among uint32 flags, and then `fill` up to the flags' size.
    /// Gives the count of ones.
    pub fn compact(&mut self, dst: &View, flags: &Expr, fill: i64) -> Result<Expr> {
        let (flags, last) = (self.bindable(flags, 3), flags.shape.len() - 1);
        let work = self.work(&flags, BinaryOp::Add, total(flags.dtype()));
        let length =
            (compact::run(work.is_tuned) * self.limits.workgroup_threads).min(self.bindable_length(&flags, last));
        let parts = PartedLines::new(&flags, length.min(flags.shape[last]), true)?;
        let carries = self.carries(&parts)?;
        let everywhere = |offset| Layout { offset, ..Layout::flat(&parts.values.shape) };
        let last_carry = carries.layout.size() - 1;

        let (count, per_binding) = (dst.layout.size().min(flags.size()), self.bindable_length(&dst.expr(), 0));
        for first in (0..count).step_by(per_binding.min(flags.size()) as usize) {
            let slots = first..count.min(first.saturating_add(per_binding));
            let (mut task, mut space) =
                parts.task(&dst.with_layout(everywhere(dst.layout.offset + first)), &carries)?;
            task.operands[0].reach = slots.end - slots.start;
            task.add_operand(&mut space, &everywhere(last_carry), Some(&carries), 0);
            self.consume(&task, &space, 1, &|piece| {
                compact::launch(piece, &work, parts.line_length(), slots.clone(), fill)
            });
        }
        Ok(carries.with_layout(Layout { offset: last_carry, ..Layout::flat(&[]) }).expr())
    }

    /// How threads share the lines, and the length of a part. Neither depends on the tier, so nor does a sum.
    fn share_scan(&self, dst: &View, values: &Expr, is_flat: bool) -> (Sharing, i64) {
        let ((task, mut space), last) = (Task::new(dst, values), values.shape.len() - 1);
        let line = take_last_axis(&mut space, &values.shape);
        let across = in_source_order(&task, &space, &space.axes).remove(0);
        let vector = per_vector(task.operands[task.main].width.max(values.dtype().width()).min(8));
        let (run, results, lanes) = if !is_flat && source_step(&task, &across) < source_step(&task, &line) {
            // Fewer lines for each thread are better than a second pass.
            let per_word = (4 / dst.dtype.width()).max(1);
            (
                1,
                power_of_two_within(space.size() / BUSY_THREADS).clamp(per_word.min(vector), vector).min(across.extent),
                1,
            )
        } else {
            let lanes = power_of_two_within(2 * line.extent / (vector * BATCH) - 1).min(self.limits.workgroup_threads);
            (vector, 1, if lanes < 4 { 1 } else { lanes })
        };

        let threads = ceil_div(space.size(), results) * lanes;
        let blocks = ceil_div(line.extent, run * lanes);
        let is_one_pass = threads >= BUSY_THREADS / 4 && blocks <= 4 * MOST_BLOCKS;
        let wanted =
            if is_one_pass { blocks } else { (blocks * threads / (BUSY_THREADS / 2)).clamp(LEAST_BLOCKS, MOST_BLOCKS) };
        let bindable = self.bindable_length(values, last).min(self.bindable_length(&dst.expr(), last));
        let length = (ceil_div(wanted, BATCH) * BATCH * run * lanes).min(bindable);
        // A part is whole blocks.
        let run = if length < run { 1 } else { run };
        (Sharing { run, results, lanes, parts: 1 }, (length / run * run).min(line.extent))
    }

    /// The running sum at the end of each part.
    fn carries(&mut self, parts: &PartedLines) -> Result<View> {
        let (mut values, shape) = (parts.values.clone(), &parts.values.shape[..parts.shape.len()]);
        if parts.line_length() % parts.length() != 0 {
            let column = parts.column()?;
            values = column.less(&column.scalar(parts.line_length())?)?.choose(&values, &values.scalar(0)?)?;
        }
        let totals = self.temporary(values.dtype(), shape);
        self.reduce(
            &totals.with_layout(totals.layout.with_unit_axis(shape.len())),
            &values,
            Fold::plain(BinaryOp::Add),
        )?;
        if totals.layout.size() == 1 {
            return Ok(totals);
        }
        let carries = self.temporary(values.dtype(), shape);
        let scanned = if parts.is_flat { &[-1] } else { shape };
        self.scan(&carries.expr().reshape(scanned)?.view()?, &totals.expr().reshape(scanned)?, false)?;
        Ok(carries)
    }
}
