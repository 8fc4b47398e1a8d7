//! Rewrites that give the same bits in fewer instructions.

use super::{BinaryOp, Expr, Node, Op};
use crate::dtype::Kind;

impl Expr {
    /// If this is floats that are clamped around 0 and then cast to integers, the same with the cast first.
    /// Integers compare in one instruction, and a NaN ends as 0 either way.
    pub fn with_cast_before_clamp(&self) -> Option<Expr> {
        let (Op::Cast { mut input }, dtype) = (self.result().term.op.clone(), self.dtype()) else { return None };
        let float =
            Some(self.nodes[input].term.dtype).filter(|float| float.kind() == Kind::Float && dtype.is_integer())?;
        let mut limits = Vec::new();
        while let Op::Binary { op: op @ (BinaryOp::Minimum | BinaryOp::Maximum), left, right } =
            self.nodes[input].term.op
        {
            let limit = &self.nodes[right];
            let (bits, infinite) = (limit.bits[0] << (32 - 8 * float.width()), float.infinite_word());
            let keeps_zero = bits << 1 == 0 || (bits >> 31 == 1) == (op == BinaryOp::Maximum);
            if limit.term.op != Op::Constant || !keeps_zero || bits << 1 > infinite << 1 {
                break;
            }
            limits.push((op, right));
            input = left;
        }
        limits.first()?;
        let mut nodes = self.nodes[..self.nodes.len() - 1].to_vec();
        nodes.push(Node::new(Op::Cast { input }, dtype));
        for (op, limit) in limits.into_iter().rev() {
            let left = nodes.len() - 1;
            nodes.extend(
                [Op::Cast { input: limit }, Op::Binary { op, left, right: left + 1 }].map(|op| Node::new(op, dtype)),
            );
        }
        Some(Expr { nodes, ..self.clone() })
    }
}
