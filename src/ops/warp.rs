//! A batch of affine crops of one source, as lookups at points that the GPU works out.

use super::indexed::Indexed;
use super::resize::{check_sides, image_axes};
use super::{Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::Layout;
use crate::plan::{Plan, rounded};
use crate::scalar::Scalar;
use crate::source::BinaryOp::{Add, And, Eq, Ge, Lt, Mul, Sub};
use crate::source::{Expr, Filter, UnaryOp, View};

/// How a source is warped.
#[derive(Clone, Copy, Debug)]
pub struct WarpOptions {
    /// The axes of the height and the width. By default the last two.
    pub axes: [i64; 2],
    /// Bilinear, the default, or nearest.
    pub filter: Filter,
    /// The value outside the source. By default 0.
    pub fill: Scalar,
}

impl Default for WarpOptions {
    fn default() -> WarpOptions {
        WarpOptions { axes: [-2, -1], filter: Filter::Bilinear, fill: 0.into() }
    }
}

/// Its sources are the image, the matrices and the fill.
#[derive(Hash)]
pub(crate) struct Warp {
    pub size: [i64; 2],
    pub axes: [i64; 2],
    pub filter: Filter,
}

/// An image whose pixels can be read at any whole row and column.
struct Pixels<'a> {
    image: View,
    axes: [usize; 2],
    fill: &'a Expr,
    /// The result's.
    shape: &'a [i64],
}

impl Pixels<'_> {
    fn at(&self, plan: &mut Plan, point: [&Expr; 2]) -> Result<Expr> {
        let own = &self.image.layout;
        let base = Layout { shape: self.shape.into(), strides: [&[0], &own.strides[..]].concat(), offset: own.offset };
        let mut picked = Indexed::new(self.image.with_layout(base));
        let mut is_inside = Expr::constant(1.into(), &[], DType::Bool)?;
        for (axis, index) in self.axes.into_iter().zip(point) {
            let (extent, stride) = (own.shape[axis], std::mem::take(&mut picked.base.layout.strides[1 + axis]));
            picked.move_along(&index.cast(DType::Uint32)?, extent, stride)?;
            is_inside =
                is_inside.binary(And, &index.with_scalar(Ge, 0)?.binary(And, &index.with_scalar(Lt, extent)?)?)?;
        }
        is_inside.choose(&plan.look_up(&picked.base, picked.distance(), picked.reach)?, self.fill)
    }
}

/// `a` moved towards `b`. Where they are the same, or `b` has no weight, that is exactly `a`.
fn mix(a: &Expr, b: &Expr, weight: &Expr) -> Result<Expr> {
    let mixed = a.binary(Mul, &weight.scalar(1)?.binary(Sub, weight)?)?.binary(Add, &b.binary(Mul, weight)?)?;
    a.binary(Eq, b)?.choose(a, &weight.with_scalar(Eq, 0)?.choose(a, &mixed)?)
}

impl Operation for Warp {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let (image, matrices) = (sources[0], sources[1]);
        let is_offered = matches!(self.filter, Filter::Bilinear | Filter::Nearest);
        ensure!(is_offered, InvalidArgument, "warp's filter is 'bilinear' or 'nearest', not '{}'", self.filter.name());
        ensure!(
            matches!(matrices.shape[..], [_, 2, 3]),
            InvalidDimensions,
            "the matrices have shape {:?}, not [N, 2, 3]",
            matrices.shape
        );
        ensure!(
            matrices.dtype() == DType::Float32,
            DtypeMismatch,
            "the matrices are {}; cast them to float32",
            matrices.dtype()
        );
        check_sides(self.size)?;
        let mut shape = image.shape.clone();
        image_axes(image, self.axes, self.filter)?
            .into_iter()
            .zip(self.size)
            .for_each(|(axis, side)| shape[axis] = side);
        shape.insert(0, matrices.shape[0]);
        Ok(Outline { shape, dtype: image.dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (shape, axes) = (&dst.layout.shape, image_axes(sources[0], self.axes, self.filter)?);
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let pixels = Pixels { image: plan.stored(sources[0]), axes, fill: sources[2], shape };
        let matrices = plan.materialize(sources[1]);
        let entry = |place: i64| {
            let mut layout = Layout { offset: place, ..Layout::flat(shape) };
            layout.strides[0] = 6;
            matrices.with_layout(layout).expr()
        };
        let centre = |k: usize| Expr::index_along(shape, 1 + axes[k], DType::Float32)?.with_scalar(Add, 0.5);
        let mapped = |row: i64| {
            entry(3 * row)
                .binary(Mul, &centre(1)?)?
                .binary(Add, &entry(3 * row + 1).binary(Mul, &centre(0)?)?)?
                .binary(Add, &entry(3 * row + 2))
        };
        let (y, x) = (mapped(1)?, mapped(0)?);
        if self.filter == Filter::Nearest {
            let found = pixels.at(plan, [&y.unary(UnaryOp::Floor)?, &x.unary(UnaryOp::Floor)?])?;
            return plan.set(dst, &found);
        }
        let neighbours = |point: &Expr| {
            let between = point.with_scalar(Sub, 0.5)?;
            let first = between.unary(UnaryOp::Floor)?;
            Result::Ok((first.with_scalar(Add, 1)?, between.binary(Sub, &first)?, first))
        };
        let ((bottom, down, top), (right, across, left)) = (neighbours(&y)?, neighbours(&x)?);
        let mut row = |y: &Expr| {
            let [first, second] = [&left, &right].map(|x| pixels.at(plan, [y, x])?.cast(DType::Float32));
            let mixed = mix(&first?, &second?, &across)?;
            // Past one binding each lookup needs its own, and a device may have only four.
            Result::Ok(if plan.can_bind(&mixed, plan.limits.storage_buffers - 2) {
                mixed
            } else {
                plan.materialize(&mixed).expr()
            })
        };
        let value = mix(&row(&top)?, &row(&bottom)?, &down)?;
        plan.set(dst, &rounded(&value, dst.dtype)?)
    }
}
