//! A source with a border around it.

use super::assembly::side_by_side;
use super::{Operation, Product};
use crate::dtype::DType;
use crate::error::{List, Result, ensure};
use crate::gpu::Context;
use crate::layout::Layout;
use crate::plan::{Limits, Plan};
use crate::scalar::Scalar;
use crate::source::{Expr, View};
use std::rc::Rc;

const CLAMP: &str = "clamp(i32($0), 0, i32($1.x))";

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
        let mut settings =
            vec![Operation::Pad as i64, (mode == PadMode::Reflect).into(), (mode == PadMode::Wrap).into()];
        settings.extend_from_slice(widths.as_flattened());
        let sources = [source, value.as_ref().unwrap_or(source)];
        self.produce(Product { shape: &shape, dtype: source.dtype(), out }, &sources, &settings, &|plan, dst| {
            if let Some(folded) = folded(source, widths, mode, plan.limits) {
                plan.assign(dst, &folded);
                return Ok(());
            }
            // The part of `dst` that is whole along the axes from `first` on.
            let slab = |first: usize| {
                (0..first).fold(dst.clone(), |view, axis| view.narrow(axis, widths[axis][0], inner[axis], 1))
            };
            // The innermost borders share sectors with their rows, so those are planned together.
            let innermost = widths.iter().rposition(|&pair| pair != [0, 0]).filter(|_| source.size() > 0);
            let unpadded = if let Some(axis) = innermost
                && let Some([before, after]) = borders(source, axis, widths[axis], mode)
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

/// A tensor with all its borders as one lookup, whose indices fold back inside, if one fold is enough.
fn folded(source: &Expr, widths: &[[i64; 2]], mode: PadMode, limits: Limits) -> Option<Expr> {
    let View { memory, dtype, mut layout, .. } = source.as_view().filter(|view| !view.atomic && source.size() > 0)?;
    // Of an index `$0`, with `$1.x` the last one inside; and how far past that a border may reach.
    let (fold, spare, narrowest) = match mode {
        PadMode::Constant(_) => (CLAMP, None, 4),
        PadMode::Edge => (CLAMP, None, 2),
        PadMode::Reflect => ("i32($1.x) - abs(i32($1.x) - abs(i32($0)))", Some(0), 2),
        PadMode::Wrap => ("i32($0) + select(0, select(-1, 1, i32($0) < 0), $0 > $1.x) * i32($1.x + 1u)", Some(1), 2),
    };
    // A lookup costs narrow elements more than it saves, unless the channels of a pixel share the cost.
    let is_pixels = matches!((&source.shape[..], widths), ([.., 2..=4], [.., inner, [0, 0]]) if *inner != [0, 0]);
    let narrowest = if is_pixels { narrowest / 2 } else { narrowest };
    if dtype.width() < narrowest && source.bytes() >= limits.small_bytes {
        return None;
    }
    for (axis, &[before, after]) in widths.iter().enumerate() {
        layout = layout.narrow(axis, -before, before + layout.shape[axis] + after, 1);
    }
    // The distance to look, and whether any index was outside.
    let (mut found, mut reach) = (Expr::constant(0.into(), &[], DType::Uint64).ok()?, 0);
    for (axis, &[before, after]) in widths.iter().enumerate().filter(|(_, pair)| **pair != [0, 0]) {
        let (last, stride, widest) = (source.shape[axis] - 1, layout.strides[axis], before.max(after));
        // A lookup only looks forwards, so it starts as far back as a fold can go.
        let furthest = stride.abs().checked_mul(if mode == PadMode::Wrap { last + 1 } else { 2 * widest })?;
        if spare.is_some_and(|spare| widest > last + spare) || furthest.max(last + widest) >= 1 << 28 {
            return None;
        }
        layout.offset -= furthest;
        reach += 2 * furthest;
        let mut index = Layout { offset: -before, ..Layout::flat(&layout.shape) };
        index.strides[axis] = 1;
        let facts = Expr::words([last, stride, furthest, 0].map(|value| value as u32));
        let text = format!("vec2u($2.x + $1.z + (u32({fold}) - $0) * $1.y, $2.y | u32($0 > $1.x))");
        found = Expr::formula(&text, DType::Uint64, &[&Expr::positions(index), &facts, &found]).ok()?;
    }
    if reach == 0 || reach * dtype.width() > limits.binding_bytes / 2 {
        return None;
    }
    let distance = Expr::formula("$0.x", DType::Uint32, &[&found]).ok()?;
    let inside = Expr::lookup(memory, dtype, layout, reach, &distance).ok()?;
    let PadMode::Constant(value) = mode else { return Some(inside) };
    Expr::formula("select($0, $2, $1.y != 0u)", dtype, &[&inside, &found, &source.scalar(value).ok()?]).ok()
}

/// Both borders of one axis, if each is a constant or a view of the source.
fn borders(source: &Expr, axis: usize, [before, after]: [i64; 2], mode: PadMode) -> Option<[Expr; 2]> {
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
    Some([border(starts[0], before).ok()?, border(starts[1], after).ok()?])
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
