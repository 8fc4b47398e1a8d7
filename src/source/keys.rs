//! Values as unsigned keys in the same order, so that kernels only ever look for the greatest.

use super::{BinaryOp, Expr, Extremum, Node, Op};
use crate::dtype::DType;
use crate::error::Result;

impl Expr {
    /// A real value as a uint32 or a uint64 that is greatest for the extremum, and above that for NaN.
    /// The bits of a narrow value are the key's highest.
    pub fn key(&self, extremum: Extremum, tells_zeros_apart: bool) -> Result<Expr> {
        let op = Op::Key { extremum, tells_zeros_apart, input: 0 };
        Expr::combine(Node::new(op, DType::carrier(self.dtype().width().max(4))), &[self])
    }

    /// The inverse of a key that tells the zeros apart.
    pub fn keyed_value(&self, extremum: Extremum, dtype: DType) -> Result<Expr> {
        Expr::combine(Node::new(Op::KeyedValue { extremum, input: 0 }, dtype), &[self])
    }

    /// A longer key, in which a uint32 decides between equals of this one.
    pub fn with_tiebreak(&self, tiebreak: &Expr) -> Result<Expr> {
        let dtype = DType::carrier(2 * self.dtype().width());
        Expr::combine(Node::new(Op::Pair { low: 0, high: 1 }, dtype), &[tiebreak, self])
    }

    /// The high half of the bits, and the lowest word: the inverse of `with_tiebreak`.
    pub fn high_and_low(&self) -> Result<[Expr; 2]> {
        let part = |is_high, dtype| Expr::combine(Node::new(Op::Part { is_high, input: 0 }, dtype), &[self]);
        Ok([part(true, DType::carrier(self.dtype().width() / 2))?, part(false, DType::Uint32)?])
    }

    /// Whether one integer, or one key of any length, is below another.
    pub fn less(&self, other: &Expr) -> Result<Expr> {
        Expr::combine(Node::new(Op::Binary { op: BinaryOp::Lt, left: 0, right: 1 }, DType::Bool), &[self, other])
    }
}
