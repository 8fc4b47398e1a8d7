//! Sources that own no buffer, and the stepping of a 1-D source.

use super::{BinaryOp, Expr, Memory, Node, Op};
use crate::dtype::{DType, Kind};
use crate::error::{Error, Result, ensure, error};
use crate::layout::{Layout, element_count};
use crate::scalar::Scalar;

/// CUB's load and store modes. WGSL has no cache hints, so each maps to the closest real access:
/// `Cv`, `Wt` and `Volatile` to atomic words, and the rest to plain storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CacheMode {
    Default,
    Ca,
    Cg,
    Cs,
    Cv,
    Ldg,
    Volatile,
    Wb,
    Wt,
}

impl std::str::FromStr for CacheMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<CacheMode> {
        use CacheMode::*;
        const NAMES: &str = "default ca cg cs cv ldg volatile wb wt";
        let found = NAMES.split(' ').position(|known| known == name);
        let index = found.ok_or_else(|| error!(InvalidArgument, "'{name}' is not one of the cache modes: {NAMES}"))?;
        Ok([Default, Ca, Cg, Cs, Cv, Ldg, Volatile, Wb, Wt][index])
    }
}

impl Expr {
    pub fn constant(value: Scalar, shape: &[i64], dtype: DType) -> Result<Expr> {
        element_count(shape)?;
        Ok(Expr::leaf(shape, Node { bits: value.bits(dtype)?, ..Node::new(Op::Constant, dtype) }))
    }

    /// A scalar of this source's dtype.
    pub fn scalar(&self, value: impl Into<Scalar>) -> Result<Expr> {
        Expr::constant(value.into(), &[], self.dtype())
    }

    /// The elements of a texture, in row-major order.
    pub fn texture(memory: Memory, shape: &[i64], dtype: DType) -> Expr {
        Expr::leaf(shape, Node::reading(Op::Texel, dtype, memory, Layout::dense(shape)))
    }

    /// A stand-in for a tensor that has only a shape and a dtype.
    pub fn outline(shape: &[i64], dtype: DType) -> Expr {
        Expr::leaf(shape, Node { layout: Some(Layout::dense(shape)), ..Node::new(Op::Load { atomic: false }, dtype) })
    }

    /// A layout's positions, as uint32.
    pub fn positions(layout: Layout) -> Expr {
        let shape = layout.shape.clone();
        Expr::leaf(&shape, Node { layout: Some(layout), ..Node::new(Op::Position, DType::Uint32) })
    }

    /// `first + step · index` along one axis of a shape, as uint32 that wraps.
    pub fn coordinate(shape: &[i64], axis: usize, first: i64, step: i64) -> Expr {
        let mut layout = Layout { offset: first, ..Layout::flat(shape) };
        layout.strides[axis] = step;
        Expr::positions(layout)
    }

    /// The index along one axis of a shape, in a dtype.
    pub fn index_along(shape: &[i64], axis: usize, dtype: DType) -> Result<Expr> {
        Expr::coordinate(shape, axis, 0, 1).cast(dtype)
    }

    /// `start + i · step`, where `i` counts in row-major order.
    pub fn counting(start: Scalar, step: Scalar, shape: &[i64], dtype: DType) -> Result<Expr> {
        let count = element_count(shape)?;
        let countable = dtype.is_integer() || dtype.kind() == Kind::Float;
        ensure!(countable, Unsupported, "cannot count in {dtype}; count in an integer or a float");
        let working = if dtype.is_integer() { dtype } else { float_counter(start, step, count, dtype)? };
        // Counting down in an unsigned dtype subtracts.
        let (op, step) = match step.integer() {
            Some(down @ ..0) if working.kind() == Kind::Unsigned => (BinaryOp::Sub, Scalar::Int(down.saturating_neg())),
            _ => (BinaryOp::Add, step),
        };
        let index = Expr::positions(Layout::dense(shape)).cast(working)?;
        let distance = index.with_scalar(BinaryOp::Mul, step)?;
        index.scalar(start)?.binary(op, &distance)?.cast(dtype)
    }

    /// Each element's row-major index, as int32.
    pub fn index(&self) -> Result<Expr> {
        ensure!(self.size() <= 1 << 31, LimitExceeded, "shape {:?} has indices past the limit of int32", self.shape);
        Expr::positions(Layout::dense(&self.shape)).cast(DType::Int32)
    }

    /// The elements that lie `distance` past a layout's positions, which is at most `reach`.
    pub fn lookup(memory: Memory, dtype: DType, layout: Layout, reach: i64, distance: &Expr) -> Result<Expr> {
        let distance = distance.broadcast_to(&layout.shape)?;
        Expr::combine(Node { reach, ..Node::reading(Op::Lookup { distance: 0 }, dtype, memory, layout) }, &[&distance])
    }

    /// Sources of one dtype end to end along an axis, in rows of under 2²⁹ elements. Each is read
    /// everywhere, past its ends too, and the position in the row chooses among them.
    pub fn join(parts: &[&Expr], shape: &[i64], axis: usize) -> Result<Expr> {
        let position = Layout::dense(&shape[axis..]);
        let (step, position, mut start) = (position.strides[0], Expr::positions(position), 0);
        let mut joined: Option<Expr> = None;
        for part in parts.iter().filter(|part| part.shape[axis] > 0) {
            let stretched = part.narrow(axis, -start, shape[axis]);
            let first = Expr::constant((start * step).into(), &[], DType::Uint32)?;
            joined = Some(match joined {
                Some(earlier) => {
                    let join = Op::Join { position: 0, earlier: 1, later: 2, start: 3 };
                    Expr::combine(Node::new(join, part.dtype()), &[&position, &earlier, &stretched, &first])?
                }
                None => stretched,
            });
            start += part.shape[axis];
        }
        Ok(joined.unwrap_or_else(|| parts[0].clone()))
    }

    pub fn cache_modified(&self, mode: CacheMode) -> Result<Expr> {
        let mut view = self.view()?;
        view.atomic = matches!(mode, CacheMode::Cv | CacheMode::Wt | CacheMode::Volatile);
        Ok(Expr { position: self.position, ..view.expr() })
    }

    /// Moves the start of a 1-D source, anywhere between where it began and its end.
    pub fn advance(&self, steps: i64) -> Result<Expr> {
        ensure!(
            self.shape.len() == 1,
            InvalidDimensions,
            "only a 1-D source advances, not shape {:?}; flatten or slice it",
            self.shape
        );
        let (position, left) = (self.position, self.shape[0]);
        ensure!(
            (-position..=left).contains(&steps),
            OutOfBounds,
            "cannot advance by {steps} from position {position}, with {left} elements left"
        );
        let mut result = self.rearrange(&|layout| {
            Ok(Layout {
                shape: vec![left - steps],
                offset: layout.offset + steps * layout.strides[0],
                ..layout.clone()
            })
        })?;
        result.position = position + steps;
        Ok(result)
    }
}

/// The dtype to count a float in: int64 where whole numbers outgrow float32, so they round once.
fn float_counter(start: Scalar, step: Scalar, count: i64, dtype: DType) -> Result<DType> {
    let magnitude = |scalar: Scalar| i64::try_from(scalar.integer()?).ok()?.checked_abs();
    let furthest = || magnitude(step)?.checked_mul(count)?.checked_add(magnitude(start)?);
    match furthest() {
        Some(furthest) if furthest > 1 << 24 || dtype == DType::Float64 => Ok(DType::Int64),
        _ => {
            ensure!(
                dtype != DType::Float64,
                Unsupported,
                "WGSL counts float64 only in whole numbers, not from {start} by {step}"
            );
            Ok(DType::Float32)
        }
    }
}
