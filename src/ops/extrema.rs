//! The index of the greatest or least element, as the greatest key with an index for its tiebreak.

use super::reduce::{check_has_elements, reduced_shapes};
use super::{Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, resolve_axis};
use crate::plan::{Fold, Plan};
use crate::source::BinaryOp::{And, Maximum, Or};
use crate::source::{Expr, Extremum, UnaryOp, View, check_real};

#[derive(Hash)]
pub(crate) struct ArgExtremum {
    pub extremum: Extremum,
    /// Without one, the index is into the flattened source.
    pub axis: Option<i64>,
    pub keep_dims: bool,
}

impl ArgExtremum {
    fn shapes(&self, source: &Expr) -> Result<[Vec<i64>; 2]> {
        reduced_shapes(&source.shape, self.axis.as_ref().map(std::slice::from_ref), self.keep_dims)
    }

    fn count(&self, source: &Expr) -> Result<i64> {
        self.axis.map_or(Ok(source.size()), |axis| Ok(source.shape[resolve_axis(axis, source.shape.len())?]))
    }
}

impl Operation for ArgExtremum {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let ([kept, shape], count) = (self.shapes(sources[0])?, self.count(sources[0])?);
        check_real(if self.extremum == Extremum::Max { "argmax" } else { "argmin" }, sources[0].dtype())?;
        check_has_elements(sources[0], &kept)?;
        ensure!(count < 1 << 30, LimitExceeded, "{count} elements are past the limit of 2^30 to compare");
        Ok(Outline { shape, dtype: DType::Int32 })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (source, [kept, _]) = (sources[0], self.shapes(sources[0])?);
        let along: Vec<i64> =
            source.shape.iter().zip(&kept).map(|(&extent, &kept)| if kept == 1 { extent } else { 1 }).collect();
        // The first of equals wins, so the index counts down.
        let spare = u32::MAX.checked_shr(8 * source.dtype().width() as u32).unwrap_or(0);
        let fits_key = self.count(source)? <= spare.into();
        let mask = if fits_key { spare } else { u32::MAX };
        let mut countdown = Layout { offset: (mask as i32).into(), ..Layout::dense(&along) };
        countdown.strides.iter_mut().for_each(|stride| *stride = -*stride);

        let (key, countdown) = (source.key(self.extremum, false)?, Expr::positions(countdown));
        let keys = if fits_key {
            key.with_scalar(And, !mask)?.binary(Or, &countdown)?
        } else {
            key.with_tiebreak(&countdown)?
        };
        let finish = |best: &Expr| {
            let counted = if fits_key { best.clone() } else { best.high_and_low()?[1].clone() };
            counted.unary(UnaryOp::Not)?.with_scalar(And, mask)?.cast(DType::Int32)
        };
        plan.reduce(
            &dst.with_layout(dst.layout.reshape(&kept)?),
            &keys,
            Fold { finish: &finish, ..Fold::plain(Maximum) },
        )
    }
}
