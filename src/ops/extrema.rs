//! The index of the greatest or least element, as a reduction over arg-index pairs.

use super::{Operation, Product};
use crate::dtype::{DType, Kind};
use crate::error::{List, Result, ensure};
use crate::gpu::Context;
use crate::layout::{Layout, resolve_axis};
use crate::source::Expr;
use std::rc::Rc;

/// Which end of the order to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extremum {
    Max,
    Min,
}

/// Each element's rank above its inverted index along the last axis, as `shaders/reduce.wgsl` compares them.
fn candidates(values: &Expr, extremum: Extremum) -> Result<Expr> {
    let (kind, wide) = (values.dtype().kind(), values.dtype().width() == 8);
    ensure!(kind != Kind::Complex, Unsupported, "{} has no order", values.dtype());
    let flip = if extremum == Extremum::Min { "~0u" } else { "0u" };
    let sign = if kind == Kind::Signed { "SIGN_BIT" } else { "0u" };
    let (ranked, dtype, text) = match (kind, wide) {
        (Kind::Float, true) => (values.dtype(), DType::Complex128, format!("vec4u(~$1, rank64($0, {flip}), 0u)")),
        (Kind::Float, false) => (DType::Float32, DType::Uint64, format!("vec2u(~$1, rank32($0, {flip}))")),
        (_, true) => {
            (values.dtype(), DType::Complex128, format!("vec4u(~$1, $0 ^ vec2u({flip}, {flip} ^ {sign}), 0u)"))
        }
        (_, false) => (DType::Uint32, DType::Uint64, format!("vec2u(~$1, $0 ^ {flip} ^ {sign})")),
    };
    let index = Expr::positions(Layout::dense(&values.shape[values.shape.len() - 1..]));
    Expr::formula(&text, dtype, &[&values.cast(ranked)?, &index])
}

impl Context {
    /// Without an axis, the index is into the flattened source.
    pub fn arg_extremum(
        self: &Rc<Self>,
        source: &Expr,
        extremum: Extremum,
        axis: Option<i64>,
        out: Option<&Expr>,
    ) -> Result<Expr> {
        let mut shape = Vec::new();
        let (values, count) = match axis {
            Some(axis) => {
                let axis = resolve_axis(axis, source.shape.len())?;
                let mut order: Vec<i64> = (0..source.shape.len() as i64).collect();
                order[axis..].rotate_left(1);
                shape.clone_from(&source.shape);
                (source.rearrange(&|layout| layout.permute(&order))?, shape.remove(axis))
            }
            None => (source.clone(), source.size()),
        };
        ensure!(count > 0, InvalidDimensions, "shape {} has no elements to compare", List(&source.shape));
        ensure!(count < 1 << 30, LimitExceeded, "{count} elements are past the limit of 2^30 to compare");
        let settings = [Operation::Extremum as i64, extremum as i64, axis.is_some().into()];
        self.produce(Product { shape: &shape, dtype: DType::Int32, out }, &[&values], &settings, &|plan, dst| {
            let values = if axis.is_some() { values.clone() } else { plan.flatten(&values) };
            plan.reduce(dst, &candidates(&values, extremum)?);
            Ok(())
        })
    }
}
