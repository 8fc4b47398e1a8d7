//! Sources as plain data: a shape, and a list of nodes that gives the value at each index.
//!
//! Nodes refer only to earlier nodes, and the last is the result. A view of a source is the same
//! view of each layout in it, so views and arithmetic nest freely.

mod arithmetic;
mod iterators;
mod view;

pub use arithmetic::BinaryOp;
pub use iterators::CacheMode;
pub(crate) use view::View;

use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, broadcast_shapes};
use crate::scalar::Bits;

/// The most operations and operands in one source.
pub const MAX_NODES: usize = 1024;
/// The most tensors and counters in one source.
pub const MAX_INPUTS: usize = 64;

/// A buffer or a texture, as far as planning needs to know it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Memory {
    /// Names the tensor that holds it. A plan's own temporaries have negative ids.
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// The element of a buffer at the layout's position.
    Load,
    /// As `Load`, through atomic words.
    AtomicLoad,
    /// The layout's position itself, as uint32.
    Position,
    Constant,
    /// The element of a buffer at the layout's position plus input 0, which is at most `bits[0]`.
    Lookup,
    /// The element of a texture at the layout's position.
    Texel,
    /// The function of `shaders/image.wgsl` that the text names, given a texture and the inputs.
    Pixel,
    Cast,
    Binary(BinaryOp),
    /// The user's WGSL expression.
    Transform,
    /// The library's WGSL expression, over the bits of its inputs `$0`, `$1`, …
    Formula,
    /// Input 1 where the position in input 0 is before input 3, and else input 2.
    Join,
}

impl Op {
    /// A binary operation's code follows the codes of these.
    pub const PLAIN: [Op; 11] = [
        Op::Load,
        Op::AtomicLoad,
        Op::Position,
        Op::Constant,
        Op::Lookup,
        Op::Texel,
        Op::Pixel,
        Op::Cast,
        Op::Transform,
        Op::Formula,
        Op::Join,
    ];

    fn code(self) -> usize {
        match self {
            Op::Binary(op) => Op::PLAIN.len() + op as usize,
            op => Op::PLAIN.iter().position(|&known| known == op).unwrap_or(0),
        }
    }

    pub fn is_load(self) -> bool {
        matches!(self, Op::Load | Op::AtomicLoad)
    }

    pub fn has_layout(self) -> bool {
        self.is_load() || matches!(self, Op::Position | Op::Lookup | Op::Texel | Op::Pixel)
    }
}

/// The part of a node that decides its WGSL.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Term {
    pub op: Op,
    pub dtype: DType,
    pub inputs: Vec<usize>,
    /// A transform's input names, each followed by a comma, and then its expression; or a formula.
    pub text: String,
}

/// A term, and the values that reach it as uniforms and bindings.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Node {
    pub term: Term,
    pub bits: Bits,
    pub memory: Option<Memory>,
    /// Has the source's shape.
    pub layout: Option<Layout>,
}

impl Node {
    pub fn new(op: Op, dtype: DType) -> Node {
        let term = Term { op, dtype, inputs: Vec::new(), text: String::new() };
        Node { term, bits: [0; 4], memory: None, layout: None }
    }

    /// Appends everything but its memory and its shape, each list after its length.
    pub fn describe(&self, out: &mut Vec<i64>) {
        let Term { op, dtype, inputs, text } = &self.term;
        out.extend_from_slice(&[op.code() as i64, *dtype as i64, inputs.len() as i64]);
        inputs.iter().for_each(|&input| out.push(input as i64));
        out.push(text.len() as i64);
        text.bytes().for_each(|byte| out.push(byte.into()));
        out.extend_from_slice(&self.bits.map(i64::from));
        if let Some(layout) = &self.layout {
            out.push(layout.rank() as i64);
            out.extend_from_slice(&layout.strides);
            out.push(layout.offset);
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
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

    pub fn dtype(&self) -> DType {
        self.nodes[self.nodes.len() - 1].term.dtype
    }

    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> i64 {
        self.size() * self.dtype().width()
    }

    /// Applies one view operation to every layout.
    pub fn rearrange(&self, view: &dyn Fn(&Layout) -> Result<Layout>) -> Result<Expr> {
        let (mut nodes, mut shape) = (Vec::with_capacity(self.nodes.len()), None);
        for node in &self.nodes {
            let layout = node.layout.as_ref().map(view).transpose()?;
            shape = shape.or_else(|| Some(layout.as_ref()?.shape.clone()));
            nodes.push(Node { term: node.term.clone(), layout, ..*node });
        }
        let shape = match shape {
            Some(shape) => shape,
            None => view(&Layout::flat(&self.shape))?.shape,
        };
        Ok(Expr { shape, nodes, position: 0 })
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

    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.nodes.iter().filter_map(|node| node.memory.as_ref())
    }

    pub fn reads(&self, memory: &Memory) -> bool {
        self.memories().any(|own| own.identity == memory.identity)
    }

    /// The words of each constant, in the order that the writer declares them.
    pub fn push_constants(&self, scalars: &mut Vec<u32>) {
        for node in self.nodes.iter().filter(|node| node.term.op == Op::Constant) {
            scalars.extend_from_slice(&node.bits[..(node.term.dtype.width() as usize).div_ceil(4)]);
        }
    }

    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Expr> {
        self.rearrange(&|layout| layout.broadcast_to(shape))
    }

    /// The source that `node` computes from `inputs`, which are broadcast together.
    pub fn combine(mut node: Node, inputs: &[&Expr]) -> Result<Expr> {
        let mut shape = Vec::new();
        for input in inputs {
            shape = broadcast_shapes(&shape, &input.shape)?;
        }
        let mut nodes: Vec<Node> = Vec::new();
        let mut position = 0;
        for input in inputs {
            let added = input.broadcast_to(&shape)?.nodes;
            // Sharing a common start keeps `x = x.add(x)` from doubling. Equal constants are
            // not shared on their own, or a new value would need a new pipeline.
            let shared = nodes.iter().zip(&added).take_while(|(a, b)| a == b).count();
            let shared = if added.len() == 1 && added[0].term.op == Op::Constant { 0 } else { shared };
            let shift = nodes.len() - shared;
            let renumber = |index: usize| if index < shared { index } else { index + shift };
            node.term.inputs.push(renumber(added.len() - 1));
            for mut next in added.into_iter().skip(shared) {
                for index in &mut next.term.inputs {
                    *index = renumber(*index);
                }
                nodes.push(next);
            }
            position = position.max(if input.shape == shape { input.position } else { 0 });
        }
        nodes.push(node);
        let (count, operands) = (nodes.len(), nodes.iter().filter(|node| node.layout.is_some()).count());
        ensure!(
            count <= MAX_NODES && operands <= MAX_INPUTS,
            LimitExceeded,
            "a source of {count} nodes and {operands} inputs is past the limit of {MAX_NODES} and {MAX_INPUTS}; call copy() on a part"
        );
        let mut result = Expr { shape, nodes, position };
        // The result may step back only as far as every input that moves with it.
        for input in inputs {
            if input.shape == result.shape && input.nodes.iter().any(|node| node.layout.is_some()) {
                result.position = result.position.min(input.position);
            }
        }
        Ok(result)
    }

    /// One of the library's own WGSL expressions over `$0`, `$1`, …
    pub fn formula(text: &str, dtype: DType, inputs: &[&Expr]) -> Result<Expr> {
        let mut node = Node::new(Op::Formula, dtype);
        node.term.text = text.into();
        Expr::combine(node, inputs)
    }
}
