//! Cuts a reduction into rounds, so that enough threads share it and each part fits a binding.

use super::Plan;
use super::lines::{BUSY_THREADS, in_source_order, power_of_two_within, source_step, total};
use super::staging::repeat_to;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::reduce::{Sharing, launch};
use crate::kernels::consumers::{BATCH, per_vector};
use crate::layout::{Axis, Layout, Space};
use crate::limits::ceil_div;
use crate::source::{BinaryOp, Expr, View};

/// A thread adds this many blocks at most, which bounds the error of a float sum.
const MOST_BLOCKS: i64 = 256;
/// A second round needs a second kernel, and a thread walks this many in a fraction of that compile.
const MOST_GENERAL_BLOCKS: i64 = 4096;
/// A part must be worth its store, and the round that follows.
const LEAST_BLOCKS: i64 = 16;
/// The cache holds a source this small, so lanes may load from rows that are far apart.
const CACHED_BYTES: i64 = 8 << 20;

/// A line up to this long that is not whole vectors is one block, with enough neighbours to load vectors.
const LONGEST_SHORT_LINE: i64 = 32;
/// The registers that such a block may fill.
const MOST_SHORT_LINE_BYTES: i64 = 400;

/// No part of a first round has more values than this.
pub(crate) const VALUES_BEFORE_WIDENING: i64 = 256 * MOST_GENERAL_BLOCKS;

/// How values become one.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    /// One that zeros do not change: `Add`, `Or`, or `Maximum` of keys.
    pub op: BinaryOp,
    /// Makes the result from the total.
    pub finish: &'a dyn Fn(&Expr) -> Result<Expr>,
    /// The dtype to go on in after the first round, if theirs is too short.
    pub widened: Option<DType>,
}

impl Fold<'_> {
    pub fn plain(op: BinaryOp) -> Fold<'static> {
        Fold { op, finish: &|total| Ok(total.clone()), widened: None }
    }
}

impl Plan {
    /// Folds the values along each axis where `dst`, which has their rank, has an extent of 1.
    pub fn reduce(&mut self, dst: &View, values: &Expr, fold: Fold) -> Result<()> {
        if values.size() == 0 {
            return self.set(dst, &(fold.finish)(&values.scalar(0)?)?);
        }
        let values = &self.bindable(values, 1);
        let (partial_dtype, later) = (fold.widened.unwrap_or(values.dtype()), Fold { widened: None, ..fold });
        let widen = |total: &Expr| total.cast(partial_dtype);
        if let Some(axis) = self.axis_to_halve(dst, values) {
            let (shape, rank) = (&dst.layout.shape, dst.layout.rank());
            if let Some(kept) = self.axis_to_shrink(2 * dst.layout.size() * partial_dtype.width(), shape) {
                return self.in_halves(shape[kept], &|plan, start, count| {
                    plan.reduce(&dst.narrow(kept, start, count, 1), &values.narrow(kept, start, count), fold)
                });
            }
            let halves = self.temporary(partial_dtype, &[&shape[..], &[2]].concat());
            self.in_halves(values.shape[axis], &|plan, start, count| {
                let half = Layout {
                    shape: shape.clone(),
                    strides: halves.layout.strides[..rank].into(),
                    offset: start.min(1),
                };
                plan.reduce(
                    &halves.with_layout(half),
                    &values.narrow(axis, start, count),
                    Fold { finish: &widen, ..fold },
                )
            })?;
            return self.reduce(&dst.with_layout(dst.layout.with_unit_axis(rank)), &halves.expr(), later);
        }

        let mut repeated = dst.clone();
        repeat_to(&mut repeated.layout, &values.shape);
        let (mut task, mut space) = Task::new(&repeated, values);
        let (reduced, kept): (Vec<Axis>, Vec<Axis>) = space.axes.iter().cloned().partition(|axis| axis.strides[0] == 0);
        let [reduced, kept] = [reduced, kept].map(|axes| in_source_order(&task, &space, &axes));
        let mut work = self.work(values, fold.op, (fold.finish)(&total(values.dtype()))?);
        let sharing = self.share_lines(&task, &reduced, &kept, work.is_tuned, values.dtype() == DType::Float32);
        let walked = reduced.len();
        task.reads_lines = sharing.run == reduced[0].extent;
        space.axes = [reduced, kept].concat();

        // Neighbouring threads take neighbouring lines, if the source runs across them, and else neighbouring parts.
        let is_across = source_step(&task, &space.axes[walked]) < source_step(&task, &space.axes[0]);
        let part_axis = walked + usize::from(is_across || sharing.parts == 1);
        space.axes.insert(part_axis, space.still_axis(sharing.parts));
        let mut next_round = None;
        if sharing.parts > 1 {
            let mut results = Space { axes: space.axes[walked..].into(), offsets: space.offsets.clone() }.layout(0);
            let partial = self.temporary(partial_dtype, &results.shape);
            results.shape[space.axes.len() - 1 - part_axis] = 1;
            task.redirect(&mut space, walked, &partial);
            work.finish = widen(&total(values.dtype()))?;
            next_round = Some((dst.with_layout(results), partial));
        }
        for (axis, step) in [(part_axis, sharing.lanes), (0, 1), (walked, 1)] {
            task.add_counter(&mut space, axis, step);
        }
        self.consume(&task, &space, walked, &|piece| launch(piece, &work, walked, sharing));
        next_round.map_or(Ok(()), |(dst, partial)| self.reduce(&dst, &partial.expr(), later))
    }

    /// The reduced axis that reaches furthest, if together they are too long for a binding or an index.
    fn axis_to_halve(&self, dst: &View, values: &Expr) -> Option<usize> {
        let reduced = || (0..values.shape.len()).filter(|&axis| dst.layout.shape[axis] < values.shape[axis]);
        let bindings = |axis: usize| (values.shape[axis] - 1) as f64 / self.bindable_length(values, axis) as f64;
        let is_too_long = reduced().map(bindings).sum::<f64>() >= 1.0 || values.size() / dst.layout.size() >= 1 << 29;
        reduced().max_by_key(|&axis| (bindings(axis).to_bits(), values.shape[axis])).filter(|_| is_too_long)
    }

    /// Where the order matters, the tier changes only how many lines a thread takes.
    fn share_lines(
        &self,
        task: &Task,
        reduced: &[Axis],
        kept: &[Axis],
        is_tuned: bool,
        order_matters: bool,
    ) -> Sharing {
        let count = |axes: &[Axis]| axes.iter().map(|axis| axis.extent).product::<i64>();
        let (width, is_exact) = (task.operands[task.main].width, is_tuned || order_matters);
        let (vector, most_lanes) = (per_vector(width), self.limits.workgroup_threads);
        let is_across = source_step(task, &kept[0]) < source_step(task, &reduced[0]);
        let is_pixels = is_across && kept[0].extent <= 4 && source_step(task, &reduced[0]) <= 4 * width;
        let is_short_line = !is_across
            && reduced.len() == 1
            && reduced[0].extent % vector != 0
            && reduced[0].extent <= LONGEST_SHORT_LINE;
        let run = match is_exact {
            true if is_short_line => reduced[0].extent,
            true if is_pixels || !is_across => vector.min(reduced[0].extent),
            _ => 1,
        };
        let blocks = ceil_div(reduced[0].extent, run) * count(&reduced[1..]);
        let is_cached_and_narrow =
            count(reduced) * count(kept) * width <= CACHED_BYTES && count(kept) < BUSY_THREADS / 4;
        let wanted_lanes = match is_across {
            true if is_cached_and_narrow && blocks > LEAST_BLOCKS * 2 => blocks / BATCH,
            true => 1,
            false => (blocks / BATCH).min(32).max(blocks / (2 * BATCH)),
        };
        let lanes = Some(power_of_two_within(wanted_lanes).min(most_lanes)).filter(|&lanes| lanes >= 4).unwrap_or(1);
        let results = match (is_across, lanes) {
            (true, 1) => vector,
            (true, _) => vector.min(4),
            // Short lines are taken several at a time, to keep enough loads in flight.
            (false, 1) if is_short_line => {
                power_of_two_within(MOST_SHORT_LINE_BYTES / (run * width).max(2 * run)).min(vector)
            }
            (false, 1) => power_of_two_within(BATCH * vector / (blocks * run)).min(vector),
            (false, _) => 1,
        }
        .min(kept[0].extent);

        let (threads, per_lane) = (ceil_div(count(kept), results) * lanes, ceil_div(blocks, lanes));
        let parts = match is_exact {
            true => (BUSY_THREADS / threads).min(per_lane / LEAST_BLOCKS).max(ceil_div(per_lane, MOST_BLOCKS)),
            false => ceil_div(per_lane, MOST_GENERAL_BLOCKS),
        };
        // Once there is a second round, a small source is done soonest with one batch for each thread.
        let is_spread = is_exact && parts > 1 && lanes == most_lanes;
        let parts = if is_spread { parts.max((BUSY_THREADS / 2 / threads).min(per_lane / BATCH)) } else { parts };
        let results = results.min(power_of_two_within(task.most_values() / run));
        Sharing { run, results: if is_tuned && (is_across || parts == 1) { results } else { 1 }, lanes, parts }
    }
}
