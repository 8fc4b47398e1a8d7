//! The kinds of node in a source.

use super::{BinaryOp, UnaryOp};
use crate::dtype::DType;

/// A node's place in its source.
pub(crate) type NodeId = usize;

/// Which end of an order to look for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Extremum {
    Max,
    Min,
}

#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(not(all(target_arch = "wasm32", feature = "js")), allow(dead_code, reason = "only JavaScript has images"))]
pub(crate) enum Op {
    /// The element of a buffer at the layout's position.
    Load {
        atomic: bool,
    },
    /// The layout's position itself, as uint32.
    Position,
    /// The node's bits.
    Constant,
    /// The element of a buffer that lies `distance` past the layout's position.
    Lookup {
        distance: NodeId,
    },
    /// The element of a texture iterator at the layout's position.
    Texel,
    Cast {
        input: NodeId,
    },
    Unary {
        op: UnaryOp,
        input: NodeId,
    },
    Binary {
        op: BinaryOp,
        left: NodeId,
        right: NodeId,
    },
    Where {
        condition: NodeId,
        if_true: NodeId,
        if_false: NodeId,
    },
    /// The user's WGSL expression over named inputs.
    Transform {
        inputs: Vec<(String, NodeId)>,
        expression: String,
    },
    /// `earlier` where `position` is before `start`, and else `later`.
    Join {
        position: NodeId,
        start: NodeId,
        earlier: NodeId,
        later: NodeId,
    },
    /// This and the next three are described in `keys.rs`.
    Key {
        extremum: Extremum,
        tells_zeros_apart: bool,
        input: NodeId,
    },
    KeyedValue {
        extremum: Extremum,
        input: NodeId,
    },
    Pair {
        low: NodeId,
        high: NodeId,
    },
    Part {
        is_high: bool,
        input: NodeId,
    },
    /// A float32 level from 0 to 255 on the scale from 0 to 1, rounded exactly.
    UnitLevel {
        level: NodeId,
    },
    /// Four bytes as one pixel of a canvas.
    Premultiplied {
        rgba: [NodeId; 4],
    },
    /// The body of a user's elementwise kernel. It sees `inputs` by name, and the header sees the last `params` of them too.
    // Only planning makes one. It stays last, since skipping it would renumber any later variant.
    #[cfg_attr(feature = "js", serde(skip))]
    Statements {
        header: String,
        body: String,
        inputs: Vec<(String, NodeId)>,
        params: usize,
        output: String,
    },
}

impl Op {
    pub fn is_load(&self) -> bool {
        matches!(self, Op::Load { .. })
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self, Op::Unary { .. } | Op::Binary { .. } | Op::Transform { .. } | Op::Statements { .. })
    }

    pub fn has_layout(&self) -> bool {
        matches!(self, Op::Position | Op::Load { .. } | Op::Lookup { .. }) || self.reads_texture()
    }

    pub fn reads_texture(&self) -> bool {
        matches!(self, Op::Texel)
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Op::Load { .. } | Op::Position | Op::Constant | Op::Texel => Vec::new(),
            Op::Lookup { distance: input } | Op::Cast { input } | Op::UnitLevel { level: input } => vec![input],
            Op::Unary { input, .. } | Op::Key { input, .. } | Op::KeyedValue { input, .. } | Op::Part { input, .. } => {
                vec![input]
            }
            Op::Binary { left, right, .. } | Op::Pair { low: left, high: right } => vec![left, right],
            Op::Where { condition, if_true, if_false } => vec![condition, if_true, if_false],
            Op::Transform { inputs, .. } | Op::Statements { inputs, .. } => {
                inputs.iter_mut().map(|(_, input)| input).collect()
            }
            Op::Join { position, start, earlier, later } => vec![position, start, earlier, later],
            Op::Premultiplied { rgba } => rgba.iter_mut().collect(),
        }
    }
}

/// The part of a node that decides its WGSL.
#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Term {
    pub op: Op,
    pub dtype: DType,
}

/// Whether terms only move elements, and compute nothing.
pub(crate) fn is_plain_move(terms: &[Term]) -> bool {
    matches!(terms, [only] if only.op.is_load())
}
