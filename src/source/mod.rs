//! Sources as plain data: a shape, and a tree of nodes that gives the value at each index.
//!
//! The tree is stored as a list. Nodes refer only to earlier nodes, and the last is the result. A
//! view of a source is the same view of each layout in it, so views and arithmetic nest freely.

mod arithmetic;
mod combine;
mod effort;
mod iterators;
mod keys;
mod maths;
mod simplify;
mod term;
mod view;

pub use combine::{MAX_INPUTS, MAX_NODES};
pub use iterators::CacheMode;
pub(crate) use maths::check_real;
pub use maths::{BinaryOp, Filter, Reduction, UnaryOp};
pub(crate) use term::{Extremum, NodeId, Op, Term, is_plain_move};
pub(crate) use view::View;

use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Layout;
use crate::scalar::Bits;
use std::hash::{Hash, Hasher};

/// A buffer or a texture, as far as planning needs to know it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Memory {
    /// Names the tensor that holds it. A recording's own temporaries have negative ids.
    pub id: i64,
    /// Equal for two tensors that wrap one buffer.
    pub identity: i64,
    /// The size that was asked for, which bounds every view.
    pub bytes: i64,
    /// The size that may be bound.
    pub capacity: i64,
}

impl Memory {
    /// Memory of our own, padded so that a kernel may touch whole 16-byte vectors.
    pub fn padded(id: i64, bytes: i64) -> Memory {
        Memory { id, identity: id, bytes, capacity: (bytes.max(1) + 15) & !15 }
    }
}

/// Only the sizes count, since a plan runs on any memory of those sizes.
impl Hash for Memory {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.bytes, self.capacity).hash(state);
    }
}

/// A term, and the values that reach it as uniforms and bindings.
#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Node {
    pub term: Term,
    /// A constant's value.
    pub bits: Bits,
    pub memory: Option<Memory>,
    /// Has the source's shape.
    pub layout: Option<Layout>,
    /// How far past its layout's position a lookup may read.
    pub reach: i64,
}

impl Node {
    pub fn new(op: Op, dtype: DType) -> Node {
        Node { term: Term { op, dtype }, bits: [0; 4], memory: None, layout: None, reach: 0 }
    }

    pub fn reading(op: Op, dtype: DType, memory: Memory, layout: Layout) -> Node {
        Node { memory: Some(memory), layout: Some(layout), ..Node::new(op, dtype) }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Expr {
    pub shape: Vec<i64>,
    pub nodes: Vec<Node>,
    /// How far a 1-D source has advanced.
    pub position: i64,
}

impl Expr {
    pub fn leaf(shape: &[i64], node: Node) -> Expr {
        Expr { shape: shape.to_vec(), nodes: vec![node], position: 0 }
    }

    pub fn result(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// The memory of a tensor or a texture.
    pub fn memory(&self) -> Memory {
        self.result().memory.expect("a tensor and a texture have memory")
    }

    pub fn dtype(&self) -> DType {
        self.result().term.dtype
    }

    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> i64 {
        self.size() * self.dtype().width()
    }

    pub fn terms(&self) -> Vec<Term> {
        self.nodes.iter().map(|node| node.term.clone()).collect()
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.nodes.iter().filter_map(|node| node.layout.as_ref())
    }

    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.nodes.iter().filter_map(|node| node.memory.as_ref())
    }

    pub fn reads(&self, memory: &Memory) -> bool {
        self.memories().any(|own| own.identity == memory.identity)
    }

    /// The words of each constant, in the order that the writer declares them.
    pub fn constants(&self) -> Vec<u32> {
        let constants = self.nodes.iter().filter(|node| node.term.op == Op::Constant);
        constants.flat_map(|node| &node.bits[..node.term.dtype.words()]).copied().collect()
    }

    /// Applies one view operation to every layout.
    pub fn rearrange(&self, view: &dyn Fn(&Layout) -> Result<Layout>) -> Result<Expr> {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            nodes.push(Node { term: node.term.clone(), layout: node.layout.as_ref().map(view).transpose()?, ..*node });
        }
        let shape = match nodes.iter().find_map(|node| node.layout.as_ref()) {
            Some(layout) => layout.shape.clone(),
            None => view(&Layout::flat(&self.shape))?.shape,
        };
        Ok(Expr { shape, nodes, position: 0 })
    }

    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Expr> {
        self.rearrange(&|layout| layout.broadcast_to(shape))
    }

    pub fn reshape(&self, shape: &[i64]) -> Result<Expr> {
        self.rearrange(&|layout| layout.reshape(shape))
    }

    /// The same source with an axis moved to the end.
    pub fn with_axis_last(&self, axis: usize) -> Result<Expr> {
        let mut order: Vec<i64> = (0..self.shape.len() as i64).collect();
        order[axis..].rotate_left(1);
        self.rearrange(&|layout| layout.permute(&order))
    }

    /// The last axis as two: parts, and `length` indices in each. The last part may reach past the end.
    pub fn in_parts(&self, length: i64) -> Result<Expr> {
        self.rearrange(&|layout| {
            let mut parts = layout.clone();
            let (extent, stride) = (parts.shape.pop().unwrap_or(1), parts.strides.pop().unwrap_or(0));
            parts.push_axis(crate::limits::ceil_div(extent, length), stride * length);
            parts.push_axis(length, stride);
            Ok(parts)
        })
    }

    /// `count` indices of an axis, from `start` on.
    pub fn narrow(&self, axis: usize, start: i64, count: i64) -> Expr {
        let mut result = self.clone();
        result.shape[axis] = count;
        for layout in result.nodes.iter_mut().filter_map(|node| node.layout.as_mut()) {
            *layout = layout.narrow(axis, start, count, 1);
        }
        result
    }
}
