//! Running sums, and the positions that are not zero, which they count off.

use super::reduce::{addends, sum_dtype};
use super::{Job, Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::resolve_axis;
use crate::plan::Plan;
use crate::source::{Expr, View, check_real};

#[derive(Hash)]
pub(crate) struct Cumsum {
    /// Without one, the source is flattened.
    pub axis: Option<i64>,
    pub dtype: Option<DType>,
}

fn check_countable(source: &Expr) -> Result<()> {
    ensure!(
        source.size() < 1 << 30,
        LimitExceeded,
        "shape {:?} is past the limit of 2^30 elements to count along",
        source.shape
    );
    Ok(())
}

/// Each line needs a carry, so lines shorter than this are worth a flat copy of a large source.
const SHORT_LINE: i64 = 64;

/// The source with as many of its last axes merged as a view allows, or else as one line.
fn in_long_lines(plan: &mut Plan, source: &Expr) -> Expr {
    let merged =
        |kept: usize| source.reshape(&[&source.shape[..kept], &[source.shape[kept..].iter().product()]].concat()).ok();
    let lines = (0..=source.shape.len()).find_map(merged).expect("an axis merges with none");
    let is_short = lines.shape[lines.shape.len() - 1] < SHORT_LINE && source.size() > SHORT_LINE << 10;
    let is_far = plan.bindable_length(&lines, lines.shape.len() - 1) < SHORT_LINE;
    if is_short || is_far { plan.flatten(source) } else { lines }
}

impl Operation for Cumsum {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let source = sources[0];
        check_countable(source)?;
        let shape = self.axis.map_or(vec![source.size()], |_| source.shape.clone());
        resolve_axis(self.axis.unwrap_or(0), shape.len())?;
        Ok(Outline { shape, dtype: sum_dtype("cumsum", source.dtype(), self.dtype)? })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (lines, dst) = match self.axis {
            Some(axis) => {
                let axis = resolve_axis(axis, dst.layout.rank())?;
                (sources[0].with_axis_last(axis)?, dst.expr().with_axis_last(axis)?)
            }
            None => {
                let lines = in_long_lines(plan, sources[0]);
                let dst = dst.expr().reshape(&lines.shape)?;
                (lines, dst)
            }
        };
        let count = self.axis.map_or(lines.size(), |_| lines.shape[lines.shape.len() - 1]);
        plan.scan(&dst.view()?, &addends(&lines, dst.dtype(), count)?, self.axis.is_none())
    }
}

/// Its operands are the indices and their count, which are new, and the source.
#[derive(Hash)]
pub(crate) struct FlatNonzero {
    pub fill: i64,
}

impl FlatNonzero {
    pub fn outlines(&self, source: &Expr, size: Option<i64>) -> Result<[Outline; 2]> {
        check_real("flatnonzero", source.dtype())?;
        check_countable(source)?;
        let size = size.unwrap_or(source.size());
        ensure!(size >= 0, InvalidArgument, "size must be at least 0, not {size}");
        Expr::constant(self.fill.into(), &[], DType::Int32)?;
        Ok([vec![size], Vec::new()].map(|shape| Outline { shape, dtype: DType::Int32 }))
    }
}

impl Job for FlatNonzero {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let (indices, count, source) = (operands[0].view()?, operands[1].view()?, operands[2]);
        plan.recording.replaces = true;
        let reached = source.size().min(operands[0].size());
        plan.set(&indices.narrow(0, reached, operands[0].size() - reached, 1), &operands[0].scalar(self.fill)?)?;
        if source.size() == 0 {
            return plan.set(&count, &operands[1].scalar(0)?);
        }
        let flags = in_long_lines(plan, &source.cast(DType::Bool)?);
        let counted = plan.compact(&indices, &flags.cast(DType::Uint32)?, self.fill)?;
        plan.set(&count.reinterpret(DType::Uint32)?, &counted)
    }
}
