//! The greatest or least elements along an axis, in order, with their indices.

use super::{Job, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::layout::resolve_axis;
use crate::plan::Plan;
use crate::source::BinaryOp::{Add, And, Eq, ShiftRight, Sub};
use crate::source::{Expr, Extremum, UnaryOp, check_real};

/// Each 512 take another turn through the source.
const MOST_KEPT: i64 = 8192;

/// Its operands are the values and the indices, which are new, and the source.
#[derive(Hash)]
pub(crate) struct TopK {
    pub count: i64,
    pub axis: i64,
    pub largest: bool,
}

impl TopK {
    pub fn outlines(&self, source: &Expr) -> Result<[Outline; 2]> {
        check_real("topk", source.dtype())?;
        let (mut shape, k) = (source.shape.clone(), self.count);
        let extent = std::mem::replace(&mut shape[resolve_axis(self.axis, source.shape.len())?], k);
        ensure!((0..=extent).contains(&k), InvalidArgument, "k is {k}, and must be from 0 to the axis's {extent}");
        ensure!(k <= MOST_KEPT, LimitExceeded, "k is {k}, past topk's limit of {MOST_KEPT}");
        ensure!(extent < 1 << 30, LimitExceeded, "topk needs an axis shorter than 2^30, not {extent}");
        Ok([source.dtype(), DType::Int32].map(|dtype| Outline { shape: shape.clone(), dtype }))
    }

    fn directed(&self, key: Expr) -> Result<Expr> {
        if self.largest { Ok(key) } else { key.unary(UnaryOp::Not) }
    }
}

impl Job for TopK {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let axis = resolve_axis(self.axis, operands[2].shape.len())?;
        let [values, indices, source] = [0, 1, 2].map(|k| operands[k].with_axis_last(axis));
        let (source, dtype) = (source?, operands[2].dtype());
        plan.recording.replaces = true;

        // The tiebreak counts down in twos. The zeros tie, so its last bit remembers which one a key was.
        let mut key = source.key(Extremum::Max, true)?;
        let mut tiebreak = Expr::coordinate(&source.shape, source.shape.len() - 1, -2, -2);
        let zeros = || [0.0, -0.0].map(|zero: f64| source.scalar(zero)?.key(Extremum::Max, true));
        if dtype.kind() == Kind::Float {
            let [positive, negative] = zeros();
            let is_negative_zero = key.binary(Eq, &negative?)?;
            key = is_negative_zero.choose(&positive?, &key)?;
            tiebreak = tiebreak.binary(Add, &is_negative_zero.cast(DType::Uint32)?)?;
        }
        let [key, tiebreak] =
            plan.greatest_keys(&self.directed(key)?.with_tiebreak(&tiebreak)?, self.count)?.expr().high_and_low()?;

        let mut value = self.directed(key)?.keyed_value(Extremum::Max, dtype)?;
        if dtype.kind() == Kind::Float {
            value = tiebreak.with_scalar(And, 1)?.cast(DType::Bool)?.choose(&value.scalar(-0.0)?, &value)?;
        }
        plan.set(&values?.view()?, &value)?;
        let index = tiebreak.scalar(u32::MAX)?.binary(Sub, &tiebreak)?.with_scalar(ShiftRight, 1)?;
        plan.set(&indices?.view()?, &index.cast(DType::Int32)?)
    }
}
