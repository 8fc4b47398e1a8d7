//! Elements moved along axes, with those that leave one end coming in at the other.

use super::assembly::side_by_side;
use super::{Operation, Outline};
use crate::error::{Result, ensure};
use crate::layout::{Layout, resolve_axis};
use crate::plan::Plan;
use crate::source::{Expr, View};

/// Each axis doubles the copies of a pass, and each further pass needs a temporary.
const AXES_IN_A_PASS: usize = 4;

#[derive(Hash)]
pub(crate) struct Roll {
    /// For each axis, from 0 up to its extent. A source that is rolled flat has one.
    shifts: Vec<i64>,
}

impl Roll {
    /// As in NumPy, one shift or one axis goes with all of the others, and the shifts of an axis add up.
    pub fn new(source: &Expr, shifts: &[i64], axes: Option<&[i64]>) -> Result<Roll> {
        let flat = [source.size()];
        let (shape, axes) = axes.map_or((&flat[..], &[0][..]), |axes| (&source.shape, axes));
        let count = if shifts.len() == 1 { axes.len() } else { shifts.len() };
        ensure!(
            axes.len() == 1 || axes.len() == count,
            InvalidArgument,
            "roll needs one shift, or one for each of the axes {axes:?}, not {shifts:?}"
        );
        let mut totals = vec![0; shape.len()];
        for k in 0..count {
            let axis = resolve_axis(axes[k % axes.len()], shape.len())?;
            let extent = shape[axis].max(1);
            totals[axis] = (totals[axis] + shifts[k % shifts.len()].rem_euclid(extent)) % extent;
        }
        Ok(Roll { shifts: totals })
    }

    fn copy(&self, plan: &mut Plan, dst: &View, source: &Expr, axes: &[usize]) {
        let [axis, inner @ ..] = axes else { return plan.assign(dst, source) };
        if axes.len() > AXES_IN_A_PASS {
            let (rolled, (now, later)) = (plan.temporary(dst.dtype, &source.shape), axes.split_at(AXES_IN_A_PASS));
            self.copy(plan, &rolled, source, now);
            return self.copy(plan, dst, &rolled.expr(), later);
        }
        let (axis, shift) = (*axis, self.shifts[*axis]);
        let rest = source.shape[axis] - shift;
        let (tail, head) = (source.narrow(axis, rest, shift), source.narrow(axis, 0, rest));
        if inner.is_empty() {
            return side_by_side(plan, dst, &[&tail, &head], axis);
        }
        self.copy(plan, &dst.narrow(axis, 0, shift, 1), &tail, inner);
        self.copy(plan, &dst.narrow(axis, shift, rest, 1), &head, inner);
    }
}

impl Operation for Roll {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        Ok(Outline { shape: sources[0].shape.clone(), dtype: sources[0].dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let axes: Vec<usize> = (0..self.shifts.len()).filter(|&axis| self.shifts[axis] != 0).collect();
        if axes.is_empty() || self.shifts.len() == dst.layout.rank() {
            self.copy(plan, dst, sources[0], &axes);
            return Ok(());
        }
        let flat = plan.flatten(sources[0]);
        if let Ok(layout) = dst.layout.reshape(&flat.shape) {
            self.copy(plan, &dst.with_layout(layout), &flat, &axes);
        } else {
            let rolled = plan.temporary(dst.dtype, &flat.shape);
            self.copy(plan, &rolled, &flat, &axes);
            plan.assign(dst, &rolled.with_layout(Layout::dense(&dst.layout.shape)).expr());
        }
        Ok(())
    }
}
