//! Running sums: the totals of long lines' parts, a running sum of those, and then each part from its carry.

use super::lines::{BUSY_THREADS, in_source_order, power_of_two_within, source_step, take_last_axis, total};
use super::{Fold, Plan};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::reduce::Sharing;
use crate::kernels::consumers::scan::launch;
use crate::kernels::consumers::{BATCH, per_vector};
use crate::layout::Layout;
use crate::limits::ceil_div;
use crate::source::{BinaryOp, Expr, View};
use std::ops::Range;

/// A thread carries its sum through this many blocks at most, which bounds the error of floats.
const MOST_BLOCKS: i64 = 128;
/// A part must be worth its total and its carry.
const LEAST_BLOCKS: i64 = 16;

/// A source whose last axis is ready to be scanned.
struct Scan {
    /// With that axis in parts.
    values: Expr,
    shape: Vec<i64>,
    /// Each line goes on from the one before.
    is_flat: bool,
    sharing: Sharing,
    /// The running sum at the end of each part.
    carries: Option<View>,
}

/// A stand-in for a destination.
fn nowhere(dst: &View, shape: &[i64]) -> View {
    dst.with_layout(Layout { offset: dst.layout.offset, ..Layout::flat(shape) })
}

impl Plan {
    /// Stores the running sums along the last axis, or with `is_flat` in row-major order, cast to the dtype of `dst`.
    pub fn scan(&mut self, dst: &View, values: &Expr, is_flat: bool) -> Result<()> {
        if values.size() > 0 {
            let scan = self.prepare_scan(dst, values, is_flat, false)?;
            let length = scan.values.shape[values.shape.len()];
            self.run_scan(&scan, &dst.expr().in_parts(length)?.view()?, None)?;
        }
        Ok(())
    }

    /// Stores in the dense `dst` the flat index of each 1 among uint32 flags, as far as they fit. Gives their count.
    pub fn compact(&mut self, dst: &View, flags: &Expr) -> Result<Expr> {
        let scan = self.prepare_scan(&nowhere(dst, &flags.shape), flags, true, true)?;
        let (count, length) = (dst.layout.size().min(flags.size()), self.bindable_length(&dst.expr(), 0));
        for first in (0..count).step_by(length.min(count.max(1)) as usize) {
            let slots = first..count.min(first.saturating_add(length));
            self.run_scan(&scan, &nowhere(&dst.narrow(0, first, 1, 1), &scan.values.shape), Some(slots))?;
        }
        let carries = scan.carries.expect("a compaction has carries").expr().reshape(&[-1])?;
        carries.narrow(0, carries.size() - 1, 1).reshape(&[])
    }

    fn prepare_scan(&mut self, dst: &View, values: &Expr, is_flat: bool, compacts: bool) -> Result<Scan> {
        let (values, last) = (self.bindable(values, 2), values.shape.len() - 1);
        let (task, mut space) = Task::new(dst, &values);
        let line = take_last_axis(&mut space, &values.shape);
        let across = in_source_order(&task, &space, &space.axes).remove(0);
        let vector = per_vector(task.operands[task.main].width.max(values.dtype().width()).min(8));
        let (run, results, lanes) = if !is_flat && source_step(&task, &across) < source_step(&task, &line) {
            (1, vector.min(across.extent), 1)
        } else {
            let lanes = power_of_two_within(2 * line.extent / (vector * BATCH) - 1).min(self.limits.workgroup_threads);
            (vector, 1, if lanes < 4 { 1 } else { lanes })
        };

        let threads = ceil_div(space.size(), results) * lanes;
        let wanted = (line.extent / (run * lanes) * threads / (BUSY_THREADS / 2)).clamp(LEAST_BLOCKS, MOST_BLOCKS);
        let bindable = self.bindable_length(&values, last).min(self.bindable_length(&dst.expr(), last));
        let length = (ceil_div(wanted, BATCH) * BATCH * run * lanes).min(bindable);
        // A part is whole blocks.
        let run = if length < run { 1 } else { run };
        let length = (length / run * run).min(line.extent);
        let mut parts = values.in_parts(length)?;

        let mut carries = None;
        if compacts || length < line.extent || is_flat && space.size() > 1 {
            if line.extent % length != 0 {
                let column = Expr::coordinate(&values.shape, last, 0, 1).in_parts(length)?;
                parts = column.less(&column.scalar(line.extent)?)?.choose(&parts, &parts.scalar(0)?)?;
            }
            carries = Some(self.carries(&parts, is_flat)?);
        }
        let sharing = Sharing { run, results, lanes, parts: 1 };
        Ok(Scan { values: values.in_parts(length)?, shape: values.shape, is_flat, sharing, carries })
    }

    fn carries(&mut self, parts: &Expr, is_flat: bool) -> Result<View> {
        let shape = &parts.shape[..parts.shape.len() - 1];
        let totals = self.temporary(parts.dtype(), shape);
        self.reduce(&totals.with_layout(totals.layout.unsqueeze(-1)?), parts, Fold::plain(BinaryOp::Add))?;
        if totals.layout.size() == 1 {
            return Ok(totals);
        }
        let carries = self.temporary(parts.dtype(), shape);
        let scanned = if is_flat { &[-1] } else { shape };
        self.scan(&carries.expr().reshape(scanned)?.view()?, &totals.expr().reshape(scanned)?, false)?;
        Ok(carries)
    }

    fn run_scan(&mut self, scan: &Scan, dst: &View, slots: Option<Range<i64>>) -> Result<()> {
        let (Scan { values, shape, .. }, last) = (scan, scan.shape.len() - 1);
        let length = values.shape[last + 1];
        let (mut task, mut space) = Task::new(dst, values);
        task.operands[0].reach = slots.as_ref().map_or(0, |slots| slots.end - slots.start);
        let (carries, mut before) = match &scan.carries {
            Some(carries) => (carries.clone(), Layout { offset: -1, ..carries.layout.clone() }),
            None => (self.temporary(DType::Complex128, &[]), Layout::flat(&values.shape[..=last])),
        };
        before.push_axis(length, 0);
        task.add_operand(&mut space, &before, Some(&carries), 0);
        let column = Expr::coordinate(shape, last, 0, 1);
        for counter in [&if scan.is_flat { Expr::positions(Layout::dense(shape)) } else { column.clone() }, &column] {
            counter.in_parts(length)?.layouts().for_each(|layout| _ = task.add_operand(&mut space, layout, None, 0));
        }
        let line = take_last_axis(&mut space, &values.shape);
        space.axes = [vec![line], in_source_order(&task, &space, &space.axes)].concat();
        task.add_counter(&mut space, 1, 1);

        let finish = total(values.dtype()).cast(if slots.is_some() { values.dtype() } else { dst.dtype })?;
        let work = self.work(values, BinaryOp::Add, finish);
        let sharing = Sharing { results: if work.is_tuned { scan.sharing.results } else { 1 }, ..scan.sharing };
        self.consume(&task, &space, 1, &|piece| launch(piece, &work, sharing, shape[last], slots.clone()));
        Ok(())
    }
}
