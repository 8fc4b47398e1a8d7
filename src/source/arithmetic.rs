//! Sources computed from other sources: casts, arithmetic and the user's own WGSL.

use super::maths::Domain;
use super::{BinaryOp, Expr, Node, Op, UnaryOp};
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

    pub fn unary(&self, op: UnaryOp) -> Result<Expr> {
        UnaryOp::DOMAINS[op as usize].check(op.name(), self.dtype())?;
        Expr::combine(Node::new(Op::Unary { op, input: 0 }, self.dtype()), &[self])
    }

    pub fn binary(&self, op: BinaryOp, other: &Expr) -> Result<Expr> {
        let (name, dtype, domain) = (op.name(), self.dtype(), BinaryOp::DOMAINS[op as usize]);
        domain.check(name, dtype)?;
        ensure!(
            other.dtype() == dtype,
            DtypeMismatch,
            "{name}() needs one dtype, not {dtype} and {}; cast one of them",
            other.dtype()
        );
        let result = if domain == Domain::Ordered { DType::Bool } else { dtype };
        Expr::combine(Node::new(Op::Binary { op, left: 0, right: 1 }, result), &[self, other])
    }

    pub fn with_scalar(&self, op: BinaryOp, value: impl Into<Scalar>) -> Result<Expr> {
        self.binary(op, &self.scalar(value)?)
    }

    /// Scales a finite float32 by an int32 power of two. It works on a float64's exponent, so subnormals survive.
    pub fn times_two_to(&self, power: &Expr) -> Result<Expr> {
        let [high, low] = self.cast(DType::Float64)?.high_and_low()?;
        let high = high.binary(BinaryOp::Add, &power.with_scalar(BinaryOp::Mul, 1 << 20)?.cast(DType::Uint32)?)?;
        let scaled = Expr::combine(Node::new(Op::Pair { low: 0, high: 1 }, DType::Float64), &[&low, &high])?;
        self.with_scalar(BinaryOp::Eq, 0)?.choose(self, &scaled.cast(DType::Float32)?)
    }

    /// NumPy's `where`, with this source as the condition.
    pub fn choose(&self, if_true: &Expr, if_false: &Expr) -> Result<Expr> {
        let (condition, first, second) = (self.dtype(), if_true.dtype(), if_false.dtype());
        ensure!(
            condition == DType::Bool,
            DtypeMismatch,
            "the condition is {condition}, not bool; compare it, as in ne(0)"
        );
        ensure!(first == second, DtypeMismatch, "cannot choose between {first} and {second}; cast one of them");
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
