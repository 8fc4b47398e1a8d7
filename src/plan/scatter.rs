//! Stores elements at distances that the GPU works out. Its cost follows the source alone.

use super::Plan;
use super::lines::{power_of_two_within, total};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::scatter::{Slots, claim, launch};
use crate::layout::Layout;
use crate::source::{BinaryOp, Expr, View};

/// A hash table has at least this many slots for each target.
const SLOTS_PER_TARGET: i64 = 2;

impl Plan {
    /// Stores each element of the source a uint32 target past that of `base`, unless the target is past `reach`.
    ///
    /// The targets have the source's rank, and are multiples of `grain`. Of equal ones, the last wins.
    pub fn scatter(&mut self, base: &View, source: &Expr, targets: &Expr, reach: i64, grain: i64) -> Result<()> {
        let (count, threads) = (targets.size(), self.limits.workgroups_per_axis.pow(2) * self.limits.workgroup_threads);
        let slot_count = power_of_two_within(2 * (SLOTS_PER_TARGET * count).min(reach / grain + 2) - 1);
        if (4 * slot_count.max(count) > self.limits.binding_bytes / 2 || count > threads)
            && let Some(axis) = targets.shape.iter().position(|&extent| extent > 1)
        {
            return self.in_halves(targets.shape[axis], &|plan, start, count| {
                let (source, targets) = (source.narrow(axis, start, count), targets.narrow(axis, start, count));
                plan.scatter(&base.narrow(axis, start, count, 1), &source, &targets, reach, grain)
            });
        }
        let (source, targets) = (self.bindable(source, 2), self.materialize(targets));
        if count > 1 {
            self.strike_out_repeats(&targets, Slots { count: slot_count, grain, reach })?;
        }
        let work = self.work(&source, BinaryOp::Or, total(source.dtype()));
        for part in self.reachable_parts(base, reach) {
            let dst = base.with_layout(Layout { offset: base.layout.offset + part.start, ..base.layout.clone() });
            let (mut task, mut space) = Task::new(&dst, &source);
            task.operands[0].reach = part.end - part.start - 1;
            task.add_operand(&mut space, &targets.layout.broadcast_to(&source.shape)?, Some(&targets), 0);
            space.coalesce();
            space.axes.extend([space.still_axis(1), space.still_axis(1)]);
            task.add_counter(&mut space, 0, 1);
            task.add_counter(&mut space, 1, 1);
            self.consume(&task, &space, 0, &|piece| launch(piece, &work, part.clone(), grain));
        }
        Ok(())
    }

    fn strike_out_repeats(&mut self, targets: &View, table: Slots) -> Result<()> {
        let slots = self.materialize(&Expr::constant(0.into(), &[table.count], DType::Uint32)?);
        let zeros = slots.expr().scalar(0)?;
        let (mut task, mut space) = Task::new(targets, &zeros);
        task.add_operand(&mut space, &Layout::flat(&targets.layout.shape), Some(&slots), table.count);
        let work = self.work(&zeros, BinaryOp::Or, total(DType::Uint32));
        self.consume(&task, &space, 0, &|piece| claim(piece, &work, table));
        Ok(())
    }
}
