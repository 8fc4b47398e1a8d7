//! The index of the greatest or least element, as a reduction over ranked values.

use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::layout::{Layout, resolve_axis};
use crate::plan::Plan;
use crate::source::{Expr, Extremum, Node, Op, View};

#[derive(Hash)]
pub(crate) struct ArgExtremum {
    pub extremum: Extremum,
    /// Without one, the index is into the flattened source.
    pub axis: Option<i64>,
}

impl Operation for ArgExtremum {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let source = sources[0];
        let mut shape = self.axis.map_or(vec![source.size()], |_| source.shape.clone());
        let count = shape.remove(resolve_axis(self.axis.unwrap_or(0), shape.len())?);
        ensure!(count > 0, InvalidDimensions, "shape {:?} has no elements to compare", source.shape);
        ensure!(count < 1 << 30, LimitExceeded, "{count} elements are past the limit of 2^30 to compare");
        ensure!(source.dtype().kind() != Kind::Complex, Unsupported, "{} has no order", source.dtype());
        Ok(Outline { shape, dtype: DType::Int32 })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let values = match self.axis {
            Some(axis) => with_axis_last(sources[0], axis)?,
            None => plan.flatten(sources[0]),
        };
        let index = Expr::positions(Layout::dense(&values.shape[dst.layout.rank()..]));
        let pair = DType::carrier(2 * values.dtype().width().max(4));
        let ranked = Node::new(Op::Ranked { extremum: self.extremum, value: 0, index: 1 }, pair);
        plan.reduce(dst, &Expr::combine(ranked, &[&values, &index])?);
        Ok(())
    }
}

fn with_axis_last(source: &Expr, axis: i64) -> Result<Expr> {
    let mut order: Vec<i64> = (0..source.shape.len() as i64).collect();
    order[resolve_axis(axis, source.shape.len())?..].rotate_left(1);
    source.rearrange(&|layout| layout.permute(&order))
}
