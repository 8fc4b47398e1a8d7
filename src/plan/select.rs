//! The greatest keys of each line: sorts its parts, keeps the best of each, and goes on with those.

use super::Plan;
use super::lines::{in_source_order, power_of_two_within, take_last_axis, total};
use crate::error::Result;
use crate::kernels::Task;
use crate::kernels::consumers::select::{MOST_SLOTS, launch};
use crate::source::{BinaryOp, Expr, View};

impl Plan {
    /// The `count` greatest keys along the last axis, in order. They all differ, and none is 0.
    pub fn greatest_keys(&mut self, keys: &Expr, count: i64) -> Result<View> {
        let last = keys.shape.len() - 1;
        let best = self.temporary(keys.dtype(), &[&keys.shape[..last], &[count]].concat());
        let most_slots = power_of_two_within(self.limits.binding_bytes / 2 / keys.dtype().width()).min(MOST_SLOTS);
        // A round must drop half of its keys, so more than that are found in turns, each below the last.
        let per_turn = if keys.shape[last] <= most_slots { most_slots } else { most_slots / 2 };
        for first in (0..count).step_by(per_turn as usize).filter(|_| keys.size() > 0) {
            self.scope(|plan| {
                let mut left = keys.clone();
                if first > 0 {
                    let least = plan.materialize(&best.narrow(last, first - 1, 1, 1).expr()).expr();
                    left = keys.less(&least)?.choose(keys, &keys.scalar(0)?)?;
                }
                plan.select_rounds(&best.narrow(last, first, per_turn.min(count - first), 1), &left, most_slots)
            })?;
        }
        Ok(best)
    }

    fn select_rounds(&mut self, dst: &View, keys: &Expr, most_slots: i64) -> Result<()> {
        let last = keys.shape.len() - 1;
        let (extent, kept) = (keys.shape[last], dst.layout.shape[last]);
        if let Some(axis) = self.axis_to_shrink(keys.bytes(), &keys.shape[..last]) {
            return self.in_halves(keys.shape[axis], &|plan, start, count| {
                plan.select_rounds(&dst.narrow(axis, start, count, 1), &keys.narrow(axis, start, count), most_slots)
            });
        }
        if extent > 2 * most_slots && self.axis_to_shrink(keys.bytes(), &keys.shape).is_some() {
            let both = self.temporary(keys.dtype(), &[&keys.shape[..last], &[2 * kept]].concat());
            self.in_halves(extent, &|plan, start, count| {
                plan.select_rounds(
                    &both.narrow(last, start.min(1) * kept, kept, 1),
                    &keys.narrow(last, start, count),
                    most_slots,
                )
            })?;
            return self.select_rounds(dst, &both.expr(), most_slots);
        }
        // Shorter parts sort sooner, as long as they drop most of their keys.
        let span = if extent <= most_slots {
            power_of_two_within(2 * extent - 1)
        } else if 16 * kept <= most_slots {
            most_slots / 2
        } else {
            most_slots
        };
        let keys = if self.bindable_length(keys, last) < span.min(extent) {
            self.materialize(keys).expr()
        } else {
            self.bindable(keys, 1)
        };
        let parts = keys.in_parts(span)?;
        let is_last_round = extent <= span;
        let mut best = match is_last_round {
            true => dst.with_layout(dst.layout.with_unit_axis(last)),
            false => self.temporary(keys.dtype(), &[&parts.shape[..=last], &[kept]].concat()),
        };
        let next_keys = best.expr();
        (best.layout.shape[last + 1], best.layout.strides[last + 1]) = (span, 1);

        let (mut task, mut space) = Task::new(&best, &parts);
        let column = Expr::coordinate(&keys.shape, last, 0, 1).in_parts(span)?;
        column.layouts().for_each(|layout| _ = task.add_operand(&mut space, layout, None, 0));
        let mut line = take_last_axis(&mut space, &parts.shape);
        // Slots past the end of a short line reach nothing that must be bound.
        line.extent = span.min(extent);
        space.axes = [vec![line], in_source_order(&task, &space, &space.axes)].concat();
        let work = self.work(&keys, BinaryOp::Maximum, total(keys.dtype()));
        self.consume(&task, &space, 1, &|piece| launch(piece, &work, span, extent, kept));
        if is_last_round {
            return Ok(());
        }
        self.select_rounds(dst, &next_keys.reshape(&[&keys.shape[..last], &[-1]].concat())?, most_slots)
    }
}
