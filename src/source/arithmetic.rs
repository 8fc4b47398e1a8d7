//! Sources computed from other sources: casts, arithmetic and the user's own WGSL.

use super::{Expr, Node, Op};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::tokens::{check_identifier, check_nesting};

/// Elementwise arithmetic between two sources of one dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Minimum,
    Maximum,
}

impl BinaryOp {
    /// Every operation, in the order of declaration.
    pub const ALL: [BinaryOp; 6] = [Self::Add, Self::Sub, Self::Mul, Self::Div, Self::Minimum, Self::Maximum];

    pub(crate) fn name(self) -> &'static str {
        ["add", "sub", "mul", "div", "minimum", "maximum"][self as usize]
    }
}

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
        Expr::combine(Node::new(Op::Cast, to), &[self])
    }

    pub fn binary(&self, op: BinaryOp, other: &Expr) -> Result<Expr> {
        let (name, dtype) = (op.name(), self.dtype());
        let computable = dtype.is_integer() || dtype.kind() == Kind::Float && dtype != DType::Float64;
        ensure!(computable, Unsupported, "WGSL cannot {name} {dtype}; cast to an integer or to float32 first");
        ensure!(other.dtype() == dtype, DtypeMismatch, "cannot {name} {dtype} and {}; cast one of them", other.dtype());
        Expr::combine(Node::new(Op::Binary(op), dtype), &[self, other])
    }

    pub fn transform(names: &[&str], inputs: &[&Expr], expression: &str, dtype: DType) -> Result<Expr> {
        ensure!(!inputs.is_empty(), InvalidArgument, "a transform needs a source to take its shape from");
        let mut node = Node::new(Op::Transform, dtype);
        for (i, name) in names.iter().enumerate() {
            check_identifier(name, &names[..i])?;
            node.term.text += name;
            node.term.text += ",";
        }
        check_nesting(expression)?;
        node.term.text += expression;
        Expr::combine(node, inputs)
    }
}
