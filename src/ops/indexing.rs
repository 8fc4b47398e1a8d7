//! What `take` and `put` share: how indices meet a tensor, and the check that they are in range.

use super::indexed::Indexed;
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure, error};
use crate::layout::{Layout, broadcast_shapes, element_count, resolve_axis};
use crate::plan::{Fold, Plan};
use crate::recording::{Command, IndexedAxis};
use crate::source::BinaryOp::{Add, Div, Maximum, Mul, Sub};
use crate::source::{Expr, Memory, View};

/// What an index picks.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Indexing {
    /// An element, counted in row-major order.
    Flat,
    /// A whole slice across an axis.
    Axis(i64),
    /// An element of the line along an axis that passes through the index's own place.
    AlongAxis(i64),
}

impl Indexing {
    /// The indices that there are to pick from.
    pub fn extent(self, shape: &[i64]) -> Result<i64> {
        match self {
            Indexing::Flat => Ok(shape.iter().product()),
            Indexing::Axis(axis) | Indexing::AlongAxis(axis) => Ok(shape[resolve_axis(axis, shape.len())?]),
        }
    }

    /// The shape of the elements that are picked.
    pub(super) fn picked_shape(self, shape: &[i64], indices: &Expr) -> Result<Vec<i64>> {
        let own = &indices.shape;
        ensure!(
            indices.dtype().is_integer(),
            DtypeMismatch,
            "indices must be integers, not {}; for a mask, use flatnonzero() or where()",
            indices.dtype()
        );
        ensure!(
            self.extent(shape)? > 0 || indices.size() == 0,
            OutOfBounds,
            "shape {shape:?} has no elements along that axis to index"
        );
        let picked = match self {
            Indexing::Flat => own.clone(),
            Indexing::Axis(axis) => {
                let axis = resolve_axis(axis, shape.len())?;
                [&shape[..axis], own, &shape[axis + 1..]].concat()
            }
            Indexing::AlongAxis(axis) => {
                ensure!(
                    own.len() == shape.len(),
                    InvalidDimensions,
                    "indices of shape {own:?} need as many axes as {shape:?}; add some with unsqueeze() or keepDims"
                );
                let mut lines = shape.to_vec();
                lines[resolve_axis(axis, shape.len())?] = 1;
                broadcast_shapes(&lines, own).map_err(|_| {
                    error!(
                        InvalidDimensions,
                        "indices of shape {own:?} must match {shape:?}, or be 1, along every axis but {axis}"
                    )
                })?
            }
        };
        element_count(&picked).map(|_| picked)
    }

    /// Refuses indices on the host that are out of range.
    pub fn check_listed(self, shape: &[i64], indices: &[i64]) -> Result<()> {
        let axis = IndexedAxis { extent: self.extent(shape)?, has_signed_indices: true };
        match indices.iter().find(|index| !(-axis.extent..axis.extent).contains(index)) {
            Some(&index) => Err(axis.out_of_range(index as u64)),
            None => Ok(()),
        }
    }

    /// With `is_unique`, two elements have the same distance only if they have the same place.
    pub(super) fn apply(self, view: &View, indices: &Expr, is_unique: bool) -> Result<Indexed> {
        let (layout, extent) = (&view.layout, self.extent(&view.layout.shape)?);
        let shape = self.picked_shape(&layout.shape, indices)?;
        let index = from_start(indices, extent)?.cast(DType::Uint32)?;
        let mut picked = Indexed::new(view.with_layout(Layout { offset: layout.offset, ..Layout::flat(&shape) }));
        match self {
            Indexing::Flat => {
                let (mut runs, mut rest) = (crate::layout::Space::new(&[layout]), index);
                runs.coalesce();
                let outermost = runs.axes.pop().unwrap_or(runs.still_axis(1));
                for axis in &runs.axes {
                    let outer = rest.with_scalar(Div, axis.extent)?;
                    picked.move_along(
                        &rest.binary(Sub, &outer.with_scalar(Mul, axis.extent)?)?,
                        axis.extent,
                        axis.strides[0],
                    )?;
                    rest = outer;
                }
                picked.move_along(&rest, outermost.extent, outermost.strides[0])?;
            }
            Indexing::Axis(axis) => {
                let axis = resolve_axis(axis, layout.rank())?;
                let after = &layout.strides[axis + 1..];
                picked.base.layout.strides = [&layout.strides[..axis], &vec![0; indices.shape.len()], after].concat();
                let index = index.reshape(&[&vec![1; axis], &indices.shape, &vec![1; after.len()][..]].concat())?;
                picked.move_along(&index, extent, layout.strides[axis])?;
            }
            Indexing::AlongAxis(axis) => {
                let axis = resolve_axis(axis, layout.rank())?;
                picked.move_along(&index, extent, layout.strides[axis])?;
                for other in (0..layout.rank()).filter(|&other| other != axis && layout.shape[other] > 1) {
                    if is_unique && indices.shape[other] > 1 {
                        picked.move_along(
                            &Expr::coordinate(&indices.shape, other, 0, 1),
                            layout.shape[other],
                            layout.strides[other],
                        )?;
                    } else {
                        picked.base.layout.strides[other] = layout.strides[other];
                    }
                }
            }
        }
        let reach = picked.reach;
        ensure!(reach < 1 << 31, LimitExceeded, "indices cannot reach across {reach} elements, past the limit of 2^31");
        Ok(picked)
    }
}

/// Each index counted from the start of its axis, as uint64, or as uint32 where that is enough.
fn from_start(indices: &Expr, extent: i64) -> Result<Expr> {
    let is_short = indices.dtype().width() <= 4 && extent < 1 << 30;
    let [signed, unsigned] = if is_short { [DType::Int32, DType::Uint32] } else { [DType::Int64, DType::Uint64] };
    if indices.dtype().kind() != Kind::Signed {
        return indices.cast(unsigned);
    }
    let index = indices.cast(signed)?;
    index.less(&index.scalar(0)?)?.choose(&index.with_scalar(Add, extent)?, &index)?.cast(unsigned)
}

/// Looks for an index out of range, which fails `result`. Gives that index, or 0, which is never one.
pub(super) fn check_on_gpu(plan: &mut Plan, indices: &Expr, extent: i64, result: Memory) -> Result<Option<Expr>> {
    let has_signed_indices = indices.dtype().kind() == Kind::Signed;
    let counts = 1i128 << (8 * indices.dtype().width() - i64::from(has_signed_indices));
    if indices.size() == 0 || counts <= extent.into() {
        return Ok(None);
    }
    let counted = from_start(indices, extent)?;
    // Short indices are compared as they are, and only the one that is found is made longer.
    let own = if indices.dtype().width() == 8 { DType::Uint64 } else { DType::Uint32 };
    let index = indices.cast(own)?;
    let bad = counted.less(&counted.scalar(extent)?)?.choose(&index.scalar(0)?, &index)?;
    let signed = if has_signed_indices && own == DType::Uint32 { DType::Int32 } else { own };
    let finish = |found: &Expr| found.cast(signed)?.cast(DType::Uint64);
    let status = plan.temporary(DType::Uint64, &vec![1; indices.shape.len()]);
    plan.reduce(&status, &bad, Fold { finish: &finish, ..Fold::plain(Maximum) })?;
    let axis = IndexedAxis { extent, has_signed_indices };
    plan.recording.commands.push(Command::CheckIndex { status: status.memory, axis, result });
    status.expr().reshape(&[]).map(Some)
}
