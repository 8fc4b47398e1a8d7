//! A source with a border around it.

use super::Product;
use crate::error::{List, Result, ensure};
use crate::gpu::Context;
use crate::plan::Plan;
use crate::scalar::Scalar;
use crate::source::{Expr, View};
use alloc::rc::Rc;

/// What a border holds. The names are NumPy's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PadMode {
    /// One value.
    Constant(Scalar),
    /// The nearest element.
    Edge,
    /// The mirror image, without the edge itself.
    Reflect,
    /// The other end.
    Wrap,
}

impl Context {
    pub fn pad(self: &Rc<Self>, source: &Expr, widths: &[[i64; 2]], mode: PadMode, out: Option<&Expr>) -> Result<Expr> {
        let inner = &source.shape;
        ensure!(
            widths.len() == inner.len(),
            InvalidDimensions,
            "{} pairs of widths do not match shape {}",
            widths.len(),
            List(inner)
        );
        let value = if let PadMode::Constant(value) = mode { Some(source.scalar(value)?) } else { None };
        let mut shape = inner.clone();
        for (extent, &[before, after]) in shape.iter_mut().zip(widths) {
            ensure!(before >= 0 && after >= 0, InvalidArgument, "the widths [{before}, {after}] are negative");
            ensure!(
                *extent > 0 || value.is_some() || before | after == 0,
                InvalidDimensions,
                "shape {} has no edge to extend",
                List(inner)
            );
            *extent = extent.saturating_add(before).saturating_add(after);
        }
        self.produce(Product { shape: &shape, dtype: source.dtype(), out }, &[source], &|plan, dst| {
            // The part of `dst` that is whole along the axes from `first` on.
            let slab = |first: usize| {
                (0..first).fold(dst.clone(), |view, axis| view.narrow(axis, widths[axis][0], inner[axis], 1))
            };
            // The innermost border is written with its rows, since part of a sector costs more than all of it.
            let innermost = widths.iter().rposition(|&pair| pair != [0, 0]).filter(|_| source.size() > 0);
            let rows = innermost.and_then(|axis| Some((axis, bordered(source, axis, widths[axis], mode)?)));
            let (unpadded, rows) = rows.unwrap_or_else(|| (inner.len(), source.clone()));
            plan.assign(&slab(unpadded), &rows);
            for axis in (0..unpadded).rev() {
                let ([before, after], view) = (widths[axis], slab(axis));
                // The far border is the near one of the flipped view.
                for (view, border) in [
                    (view.narrow(axis, 0, before + inner[axis], 1), before),
                    (view.narrow(axis, shape[axis] - 1, after + inner[axis], -1), after),
                ] {
                    match &value {
                        Some(value) => plan.set(&view.narrow(axis, 0, border, 1), value)?,
                        None => extend(plan, &view, axis, border, mode),
                    }
                }
            }
            Ok(())
        })
    }
}

/// The source with both borders of one axis, if each is a view of it.
fn bordered(source: &Expr, axis: usize, [before, after]: [i64; 2], mode: PadMode) -> Option<Expr> {
    let last = source.shape[axis] - 1;
    let (starts, step, longest) = match mode {
        PadMode::Constant(_) | PadMode::Edge => ([0, last], 0, i64::MAX),
        PadMode::Reflect => ([before, last - 1], -1, last),
        PadMode::Wrap => ([last + 1 - before, 0], 1, last + 1),
    };
    let border = |start: i64, count: i64| {
        let view = source.rearrange(&|layout| Ok(layout.narrow(axis, start, count, step)))?;
        if let PadMode::Constant(value) = mode { Expr::constant(value, &view.shape, source.dtype()) } else { Ok(view) }
    };
    if before.max(after) > longest {
        return None;
    }
    Expr::join(&[border(starts[0], before).ok()?, source.clone(), border(starts[1], after).ok()?], axis).ok()
}

/// Fills the first `empty` indices of an axis from the rest. A pattern doubles with each copy.
fn extend(plan: &mut Plan, view: &View, axis: usize, mut empty: i64, mode: PadMode) {
    let extent = view.layout.shape[axis];
    let inner = extent - empty;
    let period = if mode == PadMode::Wrap { inner } else { 2 * (inner - 1) };
    while empty > 0 {
        let whole_periods = (extent - empty) / period.max(1) * period;
        let (count, start, step) = match mode {
            _ if mode == PadMode::Edge || inner == 1 => (empty, empty, 0),
            PadMode::Reflect if extent - empty == inner => (empty.min(inner - 1), empty + empty.min(inner - 1), -1),
            _ => (empty.min(whole_periods), empty - empty.min(whole_periods) + whole_periods, 1),
        };
        empty -= count;
        plan.assign(&view.narrow(axis, empty, count, 1), &view.narrow(axis, start, count, step).expr());
    }
}
