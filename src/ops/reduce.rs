//! Sums, means, extremes and truth over some axes, each as a fold and what finishes it.

use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::layout::resolve_axes;
use crate::plan::{Fold, Plan, VALUES_BEFORE_WIDENING};
use crate::source::{BinaryOp, Expr, Extremum, Reduction, UnaryOp, View, check_real};

#[derive(Hash)]
pub(crate) struct Reduce {
    pub reduction: Reduction,
    /// All of them by default.
    pub axes: Option<Vec<i64>>,
    pub keep_dims: bool,
    /// What a sum or a mean casts each element to.
    pub dtype: Option<DType>,
}

/// The shape with each of some axes, or of all, cut to 1; and the result's shape.
pub(super) fn reduced_shapes(shape: &[i64], axes: Option<&[i64]>, keep_dims: bool) -> Result<[Vec<i64>; 2]> {
    let axes = axes.map_or(Ok((0..shape.len()).collect()), |axes| resolve_axes(axes, shape.len()))?;
    let extents = || (0..shape.len()).map(|axis| (!axes.contains(&axis)).then_some(shape[axis]));
    let kept: Vec<i64> = extents().map(|extent| extent.unwrap_or(1)).collect();
    Ok([kept.clone(), if keep_dims { kept } else { extents().flatten().collect() }])
}

/// Refuses to look for an extreme along an empty axis.
pub(super) fn check_has_elements(source: &Expr, kept: &[i64]) -> Result<()> {
    let is_empty = source.shape.iter().zip(kept).any(|(&extent, &kept)| extent < kept);
    ensure!(!is_empty, InvalidDimensions, "shape {:?} has no elements to compare; check its size first", source.shape);
    Ok(())
}

/// The dtype of a sum.
pub(super) fn sum_dtype(name: &str, own: DType, wanted: Option<DType>) -> Result<DType> {
    check_real(name, own)?;
    let dtype = wanted.unwrap_or(match own.kind() {
        Kind::Bool | Kind::Signed => DType::Int64,
        Kind::Unsigned => DType::Uint64,
        _ => own,
    });
    let can_add = dtype.is_integer() || dtype.is_computable_float();
    ensure!(
        can_add,
        Unsupported,
        "{name}() cannot add in {dtype}; cast to, or give as its dtype, an integer or float32"
    );
    Ok(dtype)
}

/// The elements as a dtype, in the words that they are added in: the shortest that holds a sum of `count`.
pub(super) fn addends(source: &Expr, dtype: DType, count: i64) -> Result<Expr> {
    let own = source.dtype();
    let is_short = own.kind() != Kind::Float && own.width() < 4 && count << (8 * own.width()) <= 1 << 31;
    let is_exact_in_word =
        dtype.width() < 8 || is_short && (dtype.kind() == Kind::Signed || own.kind() != Kind::Signed);
    source.cast(dtype)?.cast(match dtype.is_integer() {
        false => DType::Float32,
        true if is_exact_in_word => DType::Int32,
        true => dtype,
    })
}

impl Reduce {
    fn result_dtype(&self, own: DType) -> Result<DType> {
        let (name, is_float) = (self.reduction.name(), |dtype: DType| dtype.kind() == Kind::Float);
        let adds = matches!(self.reduction, Reduction::Sum | Reduction::Mean);
        ensure!(adds || self.dtype.is_none(), InvalidArgument, "{name} takes no dtype; cast the source");
        check_real(name, own)?;
        match self.reduction {
            Reduction::Sum => sum_dtype(name, own, self.dtype),
            Reduction::Mean => {
                let dtype = self.dtype.unwrap_or(if is_float(own) { own } else { DType::Float32 });
                ensure!(is_float(dtype), DtypeMismatch, "a mean is a float, not {dtype}");
                sum_dtype(name, own, Some(dtype))
            }
            Reduction::Min | Reduction::Max => Ok(own),
            Reduction::Any | Reduction::All => Ok(DType::Bool),
        }
    }
}

impl Operation for Reduce {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let [kept, shape] = reduced_shapes(&sources[0].shape, self.axes.as_deref(), self.keep_dims)?;
        if matches!(self.reduction, Reduction::Min | Reduction::Max) {
            check_has_elements(sources[0], &kept)?;
        }
        Ok(Outline { shape, dtype: self.result_dtype(sources[0].dtype())? })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (source, dtype) = (sources[0], dst.dtype);
        let [kept, _] = reduced_shapes(&source.shape, self.axes.as_deref(), true)?;
        let dst = &dst.with_layout(dst.layout.reshape(&kept)?);
        let count = source.size() / dst.layout.size().max(1);
        match self.reduction {
            Reduction::Mean if count == 0 => plan.set(dst, &dst.expr().scalar(f64::NAN)?),
            Reduction::Sum | Reduction::Mean => {
                let is_mean = self.reduction == Reduction::Mean;
                // Integers add exactly where 64 bits hold their sum, which a mean in floats would not.
                let own = source.dtype();
                let is_exact = is_mean && self.dtype.is_none() && own.width() < 8 && own.kind() != Kind::Float;
                let added = if is_exact { sum_dtype("mean", own, None)? } else { dtype };
                let finish = |total: &Expr| match is_mean {
                    true => total.cast(DType::Float32)?.with_scalar(BinaryOp::Div, count)?.cast(dtype),
                    false => total.cast(dtype),
                };
                let values = addends(source, added, count.min(VALUES_BEFORE_WIDENING))?;
                let widened = (added.width() == 8).then_some(added);
                plan.reduce(dst, &values, Fold { op: BinaryOp::Add, finish: &finish, widened })
            }
            Reduction::Min => extreme(plan, dst, source, Extremum::Min),
            Reduction::Max => extreme(plan, dst, source, Extremum::Max),
            Reduction::Any | Reduction::All => {
                // All are true if none is false.
                let opposed =
                    |truth: Expr| if self.reduction == Reduction::All { truth.unary(UnaryOp::Not) } else { Ok(truth) };
                let finish = |found: &Expr| opposed(found.cast(DType::Bool)?);
                plan.reduce(
                    dst,
                    &opposed(source.cast(DType::Bool)?)?.cast(DType::Uint32)?,
                    Fold { finish: &finish, ..Fold::plain(BinaryOp::Or) },
                )
            }
        }
    }
}

/// The least or greatest along each axis where `dst` has an extent of 1.
pub(super) fn extreme(plan: &mut Plan, dst: &View, source: &Expr, extremum: Extremum) -> Result<()> {
    let finish = |key: &Expr| key.keyed_value(extremum, source.dtype());
    plan.reduce(dst, &source.key(extremum, true)?, Fold { finish: &finish, ..Fold::plain(BinaryOp::Maximum) })
}
