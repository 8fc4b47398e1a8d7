//! A plain array as an operand.

use super::Context;
use crate::dtype::DType;
use crate::engine::HostBytes;
use crate::error::Result;
use crate::ops::host::{HostSpan, Strided};
use crate::scalar::Scalar;
use crate::source::{Expr, Node, Op};
use wgpu::BufferUsages;

/// Constants need no buffer, but each costs the shader a comparison.
const MOST_CONSTANTS: i64 = 16;

/// The bytes of numbers in a dtype.
pub(crate) fn encode(values: &mut dyn Iterator<Item = Scalar>, dtype: DType) -> Result<Vec<u8>> {
    let (mut bytes, width) =
        (Vec::with_capacity(values.size_hint().0 * dtype.width() as usize), dtype.width() as usize);
    for value in values {
        bytes.extend_from_slice(&bytemuck::bytes_of(&value.bits(dtype)?)[..width]);
    }
    Ok(bytes)
}

impl Context {
    /// A short array becomes constants, and a longer one a new tensor.
    pub fn literal(&self, data: &dyn HostBytes, dtype: DType, shape: &[i64]) -> Result<Expr> {
        let count = HostSpan::new(data.length(), dtype, shape, Strided::default())?.layout.size();
        if !(1..=MOST_CONSTANTS).contains(&count) {
            return self.upload(data, dtype, shape, Strided::default(), BufferUsages::empty());
        }
        let element = |index: i64| {
            let mut node = Node::new(Op::Constant, dtype);
            data.copy_to(index * dtype.width(), &mut bytemuck::bytes_of_mut(&mut node.bits)[..dtype.width() as usize]);
            Expr::leaf(&[1], node)
        };
        let elements: Vec<Expr> = (0..count).map(element).collect();
        Expr::join(&elements.iter().collect::<Vec<_>>(), &[count], 0)?.reshape(shape)
    }
}
