//! What a source's terms ask of a shader compiler. Kernels repeat them for each value that a thread computes.

use super::{BinaryOp, Op, Term, UnaryOp};
use crate::dtype::DType;
use crate::tokens::Tokens;

impl Term {
    /// Roughly its instructions, once its helpers are inlined.
    pub fn instructions(&self) -> i64 {
        use UnaryOp::{Exp, Log, Sigmoid, Sqrt, Tanh};
        let own = match &self.op {
            Op::Load { .. } | Op::Position | Op::Constant => return 0,
            Op::Binary { op: BinaryOp::Minimum | BinaryOp::Maximum, .. } => return 4,
            Op::Binary { op: BinaryOp::Pow, .. } => 100,
            Op::Unary { op: Sqrt | Exp | Log | Tanh | Sigmoid, .. } => 20,
            Op::Transform { expression: text, .. } | Op::Statements { body: text, .. } => {
                Tokens::new(text).count() as i64 / 2
            }
            _ => 2,
        };
        // A float16 is rounded in integer code, and widened again by the next term.
        own + if self.dtype == DType::Float16 { 25 } else { 0 }
    }

    /// Whether its WGSL may choose between two paths.
    pub fn branches(&self) -> bool {
        let branches = |text: &str| {
            text.contains("&&")
                || text.contains("||")
                || Tokens::new(text).any(|(_, word)| matches!(word, "if" | "switch"))
        };
        match &self.op {
            Op::Binary { op, .. } => *op == BinaryOp::Pow,
            Op::Transform { expression, .. } => branches(expression),
            Op::Statements { header, body, .. } => branches(header) || branches(body),
            _ => false,
        }
    }
}
