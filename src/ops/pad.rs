//! A source with a border around it.

use super::assembly::side_by_side;
use super::{Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::limits::Limits;
use crate::plan::Plan;
use crate::scalar::Scalar;
use crate::source::BinaryOp::{Add, Maximum, Minimum, Mul, Sub};
use crate::source::{Expr, View};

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

/// A mode without its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Border {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

/// Its sources are the one to pad, and a constant border's value.
#[derive(Hash)]
pub(crate) struct Pad {
    widths: Vec<[i64; 2]>,
    border: Border,
}

impl Pad {
    /// The operation, and its second source.
    pub fn new(source: &Expr, widths: &[[i64; 2]], mode: PadMode) -> Result<(Pad, Expr)> {
        let (border, value) = match mode {
            PadMode::Constant(value) => (Border::Constant, value),
            PadMode::Edge => (Border::Edge, 0.into()),
            PadMode::Reflect => (Border::Reflect, 0.into()),
            PadMode::Wrap => (Border::Wrap, 0.into()),
        };
        Ok((Pad { widths: widths.into(), border }, source.scalar(value)?))
    }
}

impl Operation for Pad {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let (inner, pairs) = (&sources[0].shape, self.widths.len());
        ensure!(
            pairs == inner.len(),
            InvalidDimensions,
            "{pairs} pairs of widths do not match shape {inner:?}; give one [before, after] for each axis"
        );
        let mut shape = inner.clone();
        for (extent, &[before, after]) in shape.iter_mut().zip(&self.widths) {
            ensure!(
                before >= 0 && after >= 0,
                InvalidArgument,
                "the widths [{before}, {after}] are negative; crop with slice()"
            );
            let has_edge = *extent > 0 || self.border == Border::Constant || before | after == 0;
            ensure!(has_edge, InvalidDimensions, "shape {inner:?} has no edge to extend; use the mode 'constant'");
            *extent = extent.saturating_add(before).saturating_add(after);
        }
        Ok(Outline { shape, dtype: sources[0].dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (source, value, widths) = (sources[0], sources[1], &self.widths);
        if let Some(folded) = self.folded(source, value, &plan.limits) {
            plan.assign(dst, &folded);
            return Ok(());
        }
        // The part of `dst` that is whole along the axes from `first` on.
        let inner = &source.shape;
        let slab = |first: usize| {
            (0..first).fold(dst.clone(), |view, axis| view.narrow(axis, widths[axis][0], inner[axis], 1))
        };
        // The innermost borders share sectors with their rows, so those are planned together.
        let innermost = widths.iter().rposition(|&pair| pair != [0, 0]).filter(|_| source.size() > 0);
        let unpadded = if let Some(axis) = innermost
            && let Some([before, after]) = self.borders(source, value, axis)
        {
            side_by_side(plan, &slab(axis), &[&before, source, &after], axis);
            axis
        } else {
            plan.assign(&slab(inner.len()), source);
            inner.len()
        };
        for axis in (0..unpadded).rev() {
            let ([before, after], view) = (widths[axis], slab(axis));
            // The far border is the near one of the flipped view.
            for (view, width) in [
                (view.narrow(axis, 0, before + inner[axis], 1), before),
                (view.narrow(axis, dst.layout.shape[axis] - 1, after + inner[axis], -1), after),
            ] {
                match self.border {
                    Border::Constant => plan.set(&view.narrow(axis, 0, width, 1), value)?,
                    border => extend(plan, &view, axis, width, border),
                }
            }
        }
        Ok(())
    }
}

impl Pad {
    /// A lookup costs narrow elements more than it saves, unless the channels of a pixel share the cost.
    fn folding_pays(&self, source: &Expr, limits: &Limits) -> bool {
        let is_pixels =
            matches!((&source.shape[..], &self.widths[..]), ([.., 2..=4], [.., inner, [0, 0]]) if *inner != [0, 0]);
        let narrowest = if self.border == Border::Constant { 4 } else { 2 };
        source.dtype().width() << u32::from(is_pixels) >= narrowest || source.bytes() < limits.small_bytes
    }

    /// An int32 index brought back inside `0..=last`, from less than one period away.
    fn fold(&self, index: &Expr, last: i64) -> Result<Expr> {
        let magnitude = |value: &Expr| value.binary(Maximum, &value.scalar(0)?.binary(Sub, value)?);
        let end = index.scalar(last)?;
        match self.border {
            Border::Constant | Border::Edge => index.with_scalar(Maximum, 0)?.binary(Minimum, &end),
            Border::Reflect => end.binary(Sub, &magnitude(&end.binary(Sub, &magnitude(index)?)?)?),
            Border::Wrap => {
                let unless_before = end.less(index)?.choose(&index.with_scalar(Sub, last + 1)?, index)?;
                index.less(&index.scalar(0)?)?.choose(&index.with_scalar(Add, last + 1)?, &unless_before)
            }
        }
    }

    /// How far a fold may move an element along an axis, if one fold is enough.
    fn furthest(&self, axis: usize, last: i64, stride: i64) -> Option<i64> {
        let widest = self.widths[axis][0].max(self.widths[axis][1]);
        let (steps, longest) = match self.border {
            Border::Constant | Border::Edge => (2 * widest, i64::MAX),
            Border::Reflect => (2 * widest, last),
            Border::Wrap => (last + 1, last + 1),
        };
        stride.abs().checked_mul(steps).filter(|&furthest| widest <= longest && furthest.max(last + widest) < 1 << 28)
    }

    /// A tensor with all its borders as one lookup, whose indices fold back inside.
    fn folded(&self, source: &Expr, value: &Expr, limits: &Limits) -> Option<Expr> {
        let usable = |view: &View| !view.atomic && source.size() > 0 && self.folding_pays(source, limits);
        let View { memory, dtype, mut layout, .. } = source.as_view().filter(usable)?;
        for (axis, &[before, after]) in self.widths.iter().enumerate() {
            layout = layout.narrow(axis, -before, before + layout.shape[axis] + after, 1);
        }
        let (mut back, mut axes) = (0, Vec::new());
        for (axis, &[before, _]) in self.widths.iter().enumerate().filter(|(_, pair)| **pair != [0, 0]) {
            let (last, stride) = (source.shape[axis] - 1, layout.strides[axis]);
            back += self.furthest(axis, last, stride)?;
            axes.push((Expr::coordinate(&layout.shape, axis, -before, 1), last, stride));
        }
        if back == 0 || 2 * back * dtype.width() > limits.binding_bytes / 2 {
            return None;
        }
        // A lookup only looks forwards, so it starts as far back as the folds can go.
        layout.offset -= back;
        let look_up = || {
            let mut distance = Expr::constant(back.into(), &[], DType::Int32)?;
            for (coordinate, last, stride) in &axes {
                let index = coordinate.cast(DType::Int32)?;
                distance =
                    distance.binary(Add, &self.fold(&index, *last)?.binary(Sub, &index)?.with_scalar(Mul, *stride)?)?;
            }
            let mut found = Expr::lookup(memory, dtype, layout, 2 * back, &distance.cast(DType::Uint32)?)?;
            for (coordinate, last, _) in axes.iter().filter(|_| self.border == Border::Constant) {
                found = coordinate.scalar(*last)?.less(coordinate)?.choose(value, &found)?;
            }
            Result::Ok(found)
        };
        look_up().ok()
    }

    /// Both borders of one axis, if each is a constant or a view of the source.
    fn borders(&self, source: &Expr, value: &Expr, axis: usize) -> Option<[Expr; 2]> {
        let ([before, after], last) = (self.widths[axis], source.shape[axis] - 1);
        let (starts, step, longest) = match self.border {
            Border::Constant | Border::Edge => ([0, last], 0, i64::MAX),
            Border::Reflect => ([before, last - 1], -1, last),
            Border::Wrap => ([last + 1 - before, 0], 1, last + 1),
        };
        let border = |start: i64, count: i64| {
            let view = source.rearrange(&|layout| Ok(layout.narrow(axis, start, count, step)))?;
            if self.border == Border::Constant { value.broadcast_to(&view.shape) } else { Ok(view) }
        };
        if before.max(after) > longest {
            return None;
        }
        Some([border(starts[0], before).ok()?, border(starts[1], after).ok()?])
    }
}

/// Fills the first `empty` indices of an axis from the rest. A pattern doubles with each copy.
fn extend(plan: &mut Plan, view: &View, axis: usize, mut empty: i64, border: Border) {
    let extent = view.layout.shape[axis];
    let inner = extent - empty;
    let period = if border == Border::Wrap { inner } else { 2 * (inner - 1) };
    while empty > 0 {
        let whole_periods = (extent - empty) / period.max(1) * period;
        let (count, start, step) = match border {
            _ if border == Border::Edge || inner == 1 => (empty, empty, 0),
            Border::Reflect if extent - empty == inner => (empty.min(inner - 1), empty + empty.min(inner - 1), -1),
            _ => (empty.min(whole_periods), empty - empty.min(whole_periods) + whole_periods, 1),
        };
        empty -= count;
        plan.assign(&view.narrow(axis, empty, count, 1), &view.narrow(axis, start, count, step).expr());
    }
}
