//! Elements picked along an axis by a tensor of indices.

use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::layout::{Layout, element_count, resolve_axis};
use crate::plan::Plan;
use crate::recording::{Command, IndexedAxis};
use crate::source::BinaryOp::{Add, Minimum, Mul, Sub};
use crate::source::{Expr, Memory, View};

/// Its sources are the table and the indices.
#[derive(Hash)]
pub(crate) struct Take {
    /// Without one, the table is flattened.
    pub axis: Option<i64>,
    /// The indices are known to be in range.
    pub is_checked: bool,
}

impl Take {
    /// The table's shape as the indices see it, and the axis.
    fn table_shape(&self, table: &Expr) -> Result<(Vec<i64>, usize)> {
        let shape = self.axis.map_or(vec![table.size()], |_| table.shape.clone());
        let axis = resolve_axis(self.axis.unwrap_or(0), shape.len())?;
        Ok((shape, axis))
    }

    /// Refuses indices on the host that are out of range.
    pub fn check(&self, table: &Expr, indices: &[i64]) -> Result<()> {
        let (shape, axis) = self.table_shape(table)?;
        let axis = IndexedAxis { extent: shape[axis], has_signed_indices: true };
        match indices.iter().find(|index| !(-axis.extent..axis.extent).contains(index)) {
            Some(&index) => Err(axis.out_of_range(index as u64)),
            None => Ok(()),
        }
    }
}

impl Operation for Take {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let (table, indices) = (sources[0], sources[1]);
        ensure!(indices.dtype().is_integer(), DtypeMismatch, "indices cannot be {}", indices.dtype());
        let (seen, axis) = self.table_shape(table)?;
        let shape = [&seen[..axis], &indices.shape, &seen[axis + 1..]].concat();
        element_count(&shape)?;
        let has_elements = seen[axis] > 0 || indices.size() == 0;
        ensure!(has_elements, OutOfBounds, "axis {axis} of shape {seen:?} has no elements to take");
        Ok(Outline { shape, dtype: table.dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let ((shape, axis), indices) = (self.table_shape(sources[0])?, sources[1]);
        if !self.is_checked && indices.size() > 0 {
            check_on_gpu(plan, indices, shape[axis], dst.memory)?;
        }
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let table = if self.axis.is_some() { sources[0].clone() } else { plan.flatten(sources[0]) };
        let (mut table, mut dst, row_axes) = (plan.stored(&table), dst.clone(), shape.len() - axis - 1);
        // Whole rows move in the widest elements that they allow.
        for wide in [4, 8, 16].into_iter().filter(|&wide| row_axes > 0 && wide > sources[0].dtype().width()) {
            if let (Ok(wide_table), Ok(wide_dst)) =
                (table.reinterpret(DType::carrier(wide)), dst.reinterpret(DType::carrier(wide)))
            {
                (table, dst) = (wide_table, wide_dst);
            }
        }
        let indices = plan.stored(indices).expr().reshape(&[&indices.shape[..], &vec![1; row_axes]].concat())?;
        look_up(plan, &dst, &table, axis, &from_start(&indices, shape[axis])?.cast(DType::Uint32)?)
    }
}

/// Each index counted from the start of its axis, as uint64.
fn from_start(indices: &Expr, extent: i64) -> Result<Expr> {
    if indices.dtype().kind() != Kind::Signed {
        return indices.cast(DType::Uint64);
    }
    let index = indices.cast(DType::Int64)?;
    index.less(&index.scalar(0)?)?.choose(&index.with_scalar(Add, extent)?, &index)?.cast(DType::Uint64)
}

/// Looks for an index out of range. 0 is never one, so it stands for none.
fn check_on_gpu(plan: &mut Plan, indices: &Expr, extent: i64, result: Memory) -> Result<()> {
    let flat = plan.flatten(indices);
    let (counted, index) = (from_start(&flat, extent)?, flat.cast(DType::Uint64)?);
    let status = plan.temporary(DType::Uint64, &[]);
    plan.reduce(&status, &counted.less(&counted.scalar(extent)?)?.choose(&index.scalar(0)?, &index)?);
    let axis = IndexedAxis { extent, has_signed_indices: indices.dtype().kind() == Kind::Signed };
    plan.recording.commands.push(Command::CheckIndex { status: status.memory, axis, result });
    Ok(())
}

/// One pass for each part of the axis that a binding can hold. Later passes keep what they do not cover.
fn look_up(plan: &mut Plan, dst: &View, table: &View, axis: usize, index: &Expr) -> Result<()> {
    let (extent, stride) = (table.layout.shape[axis], table.layout.strides[axis]);
    let step_bytes = (stride.abs() * table.dtype.width()).max(1);
    let fits_whole = table.memory.capacity <= plan.limits.binding_bytes;
    let length = if fits_whole { extent } else { (plan.limits.binding_bytes / 2 / step_bytes).max(1) };
    let mut layout = Layout::flat(&dst.layout.shape);
    let after = table.layout.rank() - axis - 1;
    layout.strides[..axis].copy_from_slice(&table.layout.strides[..axis]);
    layout.strides[dst.layout.rank() - after..].copy_from_slice(&table.layout.strides[axis + 1..]);

    for part in 0..crate::limits::ceil_div(extent, length) {
        let (start, count) = (part * length, length.min(extent - part * length));
        // A lookup only looks forwards, so it starts from the part's lowest position.
        let lowest = if stride < 0 { start + count - 1 } else { start };
        layout.offset = table.layout.offset + lowest * stride;
        let in_part = index.with_scalar(Sub, start)?;
        let steps = in_part.with_scalar(Minimum, count - 1)?;
        let distance = steps.with_scalar(Mul, stride as u32)?.with_scalar(Add, ((start - lowest) * stride) as u32)?;
        let mut found = Expr::lookup(table.memory, table.dtype, layout.clone(), (count - 1) * stride.abs(), &distance)?;
        if start > 0 {
            found = in_part.less(&in_part.scalar(count)?)?.choose(&found, &dst.expr())?;
        }
        plan.assign(dst, &found);
    }
    Ok(())
}
