//! Elements picked along an axis by a tensor of indices.

use super::{Operation, Product};
use crate::dtype::{DType, Kind};
use crate::error::{Error, List, Result, ensure, error};
use crate::gpu::Context;
use crate::layout::{Layout, element_count, resolve_axis};
use crate::plan::Plan;
use crate::scalar::Scalar;
use crate::source::{Expr, View};
use std::rc::Rc;
use wgpu::BufferUsages;

fn out_of_range(index: Scalar, extent: i64) -> Error {
    error!(OutOfBounds, "index {index} is outside an axis of {extent}")
}

/// `(low word of the index counted from the start, whether it is out of range)`, as uint64.
fn resolve(indices: &Expr, extent: i64) -> Result<Expr> {
    let from_start =
        if indices.dtype().kind() == Kind::Signed { "add64($0, select(vec2u(), $1, i32($0.y) < 0))" } else { "$0" };
    let text = format!("vec2u({from_start}.x, u32(!less64({from_start}, $1, false)))");
    Expr::formula(
        &text,
        DType::Uint64,
        &[&indices.cast(DType::Int64)?, &Expr::constant(extent.into(), &[], DType::Int64)?],
    )
}

impl Context {
    /// Runs `take` along the axis, or without one along the flattened source.
    pub fn along(
        self: &Rc<Self>,
        source: &Expr,
        axis: Option<i64>,
        take: &dyn Fn(&Expr, i64) -> Result<Expr>,
    ) -> Result<Expr> {
        let flat = |source: &Expr| source.rearrange(&|layout| layout.reshape(&[source.size()]));
        match (axis, flat(source)) {
            (Some(axis), _) => take(source, axis),
            (None, Ok(flat)) => take(&flat, 0),
            (None, Err(_)) => {
                self.with_scratch(self.copy(source, BufferUsages::empty())?, |dense| take(&flat(dense)?, 0))
            }
        }
    }

    /// Indices that the host can see are checked at the call.
    pub fn take_listed(
        self: &Rc<Self>,
        source: &Expr,
        indices: &[i64],
        shape: &[i64],
        axis: i64,
        out: Option<&Expr>,
    ) -> Result<Expr> {
        let extent = source.shape[resolve_axis(axis, source.shape.len())?];
        if let Some(&index) = indices.iter().find(|index| !(-extent..extent).contains(index)) {
            return Err(out_of_range(index.into(), extent));
        }
        let bytes: &[u8] = bytemuck::cast_slice(indices);
        let uploaded = self.tensor_from(&bytes, DType::Int64, shape, None, None, BufferUsages::empty())?;
        self.with_scratch(uploaded, |indices| self.gather(source, indices, axis, out))
    }

    /// Indices on the GPU are checked there, and a bad one fails the result.
    pub fn take(self: &Rc<Self>, source: &Expr, indices: &Expr, axis: i64, out: Option<&Expr>) -> Result<Expr> {
        ensure!(indices.dtype().is_integer(), DtypeMismatch, "indices cannot be {}", indices.dtype());
        let extent = source.shape[resolve_axis(axis, source.shape.len())?];
        if indices.size() == 0 {
            return self.gather(source, indices, axis, out);
        }
        let signed = indices.dtype().kind() == Kind::Signed;
        let worst = self.new_view(&[], DType::Complex128, BufferUsages::empty(), false)?;
        self.with_scratch(worst.expr(), |_| {
            let mut plan = self.plan();
            let flat = plan.flatten(indices);
            plan.reduce(
                &worst,
                &Expr::formula(
                    "vec4u($0, $1.y, 0u)",
                    DType::Complex128,
                    &[&flat.cast(DType::Int64)?, &resolve(&flat, extent)?],
                )?,
            );
            self.run(plan, true)?;
            let taken = self.gather(source, indices, axis, out)?;
            let judge = move |words: &[u32]| {
                let bits = u64::from(words[1]) << 32 | u64::from(words[0]);
                (words[2] != 0).then(|| out_of_range(if signed { (bits as i64).into() } else { bits.into() }, extent))
            };
            self.guard(&taken.view()?.memory, &worst.memory, judge)?;
            Ok(taken)
        })
    }

    fn gather(self: &Rc<Self>, source: &Expr, indices: &Expr, axis: i64, out: Option<&Expr>) -> Result<Expr> {
        let axis = resolve_axis(axis, source.shape.len())?;
        let (before, extent, after) = (&source.shape[..axis], source.shape[axis], &source.shape[axis + 1..]);
        let shape = [before, &indices.shape, after].concat();
        element_count(&shape)?;
        ensure!(
            extent > 0 || indices.size() == 0,
            OutOfBounds,
            "axis {axis} of shape {} has no elements to take",
            List(&source.shape)
        );
        self.produce(
            Product { shape: &shape, dtype: source.dtype(), out },
            &[source, indices],
            &[Operation::Take as i64, axis as i64],
            &|plan, dst| {
                if dst.layout.size() == 0 {
                    return Ok(());
                }
                let (mut table, mut dst) = (plan.stored(source), dst.clone());
                // Whole rows move in the widest elements that they allow.
                for wide in [DType::Uint32, DType::Uint64, DType::Complex128]
                    .into_iter()
                    .filter(|wide| !after.is_empty() && wide.width() > source.dtype().width())
                {
                    if let (Ok(wide_table), Ok(wide_dst)) = (table.reinterpret(wide), dst.reinterpret(wide)) {
                        (table, dst) = (wide_table, wide_dst);
                    }
                }
                let padded = [&indices.shape[..], &vec![1; after.len()]].concat();
                let indices = plan.stored(indices).expr().rearrange(&|layout| layout.reshape(&padded))?;
                look_up(plan, &dst, &table, axis, &resolve(&indices, extent)?)
            },
        )
    }
}

/// One pass for each part of the axis that a binding can hold. Later passes keep what they do not cover.
fn look_up(plan: &mut Plan, dst: &View, table: &View, axis: usize, resolved: &Expr) -> Result<()> {
    let (extent, stride) = (table.layout.shape[axis], table.layout.strides[axis]);
    let step_bytes = (stride.abs() * table.dtype.width()).max(1);
    let fits_whole = table.memory.capacity <= plan.limits.binding_bytes;
    let length = if fits_whole { extent } else { (plan.limits.binding_bytes / 2 / step_bytes).max(1) };
    let mut start = 0;
    while start < extent {
        let count = length.min(extent - start);
        let lowest = if stride < 0 { start + count - 1 } else { start };
        let mut layout = Layout::flat(&dst.layout.shape);
        let after = table.layout.rank() - axis - 1;
        layout.strides[..axis].copy_from_slice(&table.layout.strides[..axis]);
        layout.strides[dst.layout.rank() - after..].copy_from_slice(&table.layout.strides[axis + 1..]);
        layout.offset = table.layout.offset + lowest * stride;

        let part = Expr::words([start, count - 1, stride, (start - lowest) * stride].map(|value| value as u32));
        let distance = Expr::formula("min($0.x - $1.x, $1.y) * $1.z + $1.w", DType::Uint32, &[resolved, &part])?;
        let mut found = Expr::lookup(table.memory, table.dtype, layout, (count - 1) * stride.abs(), &distance)?;
        if start > 0 {
            found = Expr::formula(
                "select($0, $1, $2.x - $3.x <= $3.y)",
                table.dtype,
                &[&dst.expr(), &found, resolved, &part],
            )?;
        }
        plan.assign(dst, &found);
        start += count;
    }
    Ok(())
}
