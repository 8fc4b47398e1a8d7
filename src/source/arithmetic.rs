//! Sources computed from other sources: casts, arithmetic and the user's own WGSL.

use super::{BinaryOp, Expr, Node, Op};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::scalar::Scalar;
use crate::tokens::{check_identifier, check_nesting};

/// WGSL allows a function 255 parameters.
const MOST_NAMED_INPUTS: usize = 255;

impl Expr {
    pub fn cast(&self, to: DType) -> Result<Expr> {
        let from = self.dtype();
        let same_field = (from.kind() == Kind::Complex) == (to.kind() == Kind::Complex);
        ensure!(
            same_field,
            Unsupported,
            "cannot cast {from} to {to}; use view() to reach the parts of a complex tensor"
        );
        if from == to {
            return Ok(self.clone());
        }
        Expr::combine(Node::new(Op::Cast { input: 0 }, to), &[self])
    }

    pub fn binary(&self, op: BinaryOp, other: &Expr) -> Result<Expr> {
        let (name, dtype) = (op.name(), self.dtype());
        let computable = dtype.is_integer() || dtype.kind() == Kind::Float && dtype != DType::Float64;
        ensure!(computable, Unsupported, "WGSL cannot {name} {dtype}; cast to an integer or to float32 first");
        ensure!(other.dtype() == dtype, DtypeMismatch, "cannot {name} {dtype} and {}; cast one of them", other.dtype());
        Expr::combine(Node::new(Op::Binary { op, left: 0, right: 1 }, dtype), &[self, other])
    }

    pub fn with_scalar(&self, op: BinaryOp, value: impl Into<Scalar>) -> Result<Expr> {
        self.binary(op, &self.scalar(value)?)
    }

    /// Both sides are integers of one dtype.
    pub fn less(&self, other: &Expr) -> Result<Expr> {
        Expr::combine(Node::new(Op::Less { left: 0, right: 1 }, DType::Bool), &[self, other])
    }

    /// This source is the condition, and the other two have one dtype.
    pub fn choose(&self, if_true: &Expr, if_false: &Expr) -> Result<Expr> {
        let op = Op::Where { condition: 0, if_true: 1, if_false: 2 };
        Expr::combine(Node::new(op, if_true.dtype()), &[self, if_true, if_false])
    }

    pub fn transform(names: &[&str], inputs: &[&Expr], expression: &str, dtype: DType) -> Result<Expr> {
        let count = inputs.len();
        ensure!(count > 0, InvalidArgument, "a transform needs a source to take its shape from");
        ensure!(count <= MOST_NAMED_INPUTS, LimitExceeded, "{count} inputs are past the limit of {MOST_NAMED_INPUTS}");
        for (place, name) in names.iter().enumerate() {
            check_identifier(name, &names[..place])?;
        }
        check_nesting(expression)?;
        let named = names.iter().map(|name| name.to_string()).zip(0..).collect();
        Expr::combine(Node::new(Op::Transform { inputs: named, expression: expression.into() }, dtype), inputs)
    }
}
