//! The kinds of node in a source.

use crate::dtype::DType;

/// A node's place in its source.
pub(crate) type NodeId = usize;

/// Elementwise arithmetic between two sources of one dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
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

    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub(crate) fn named(name: &str) -> crate::error::Result<BinaryOp> {
        let found = BinaryOp::ALL.into_iter().find(|op| op.name() == name);
        found.ok_or_else(|| crate::error::error!(InvalidArgument, "'{name}' is not an operation"))
    }
}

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
    /// One channel of an image that is resized from `from` to `to`, each a width and a height.
    Pixel {
        bilinear: bool,
        x: NodeId,
        y: NodeId,
        channel: NodeId,
        from: [NodeId; 2],
        to: [NodeId; 2],
    },
    Cast {
        input: NodeId,
    },
    Binary {
        op: BinaryOp,
        left: NodeId,
        right: NodeId,
    },
    /// Whether one integer is below another.
    Less {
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
    /// A value's rank above its inverted index, so that the greatest is the first extremum.
    Ranked {
        extremum: Extremum,
        value: NodeId,
        index: NodeId,
    },
    /// A float32 level from 0 to 255 on the scale from 0 to 1, rounded exactly.
    UnitLevel {
        level: NodeId,
    },
    /// Four bytes as one pixel of a canvas.
    Premultiplied {
        rgba: [NodeId; 4],
    },
}

impl Op {
    pub fn is_load(&self) -> bool {
        matches!(self, Op::Load { .. })
    }

    pub fn has_layout(&self) -> bool {
        matches!(self, Op::Position | Op::Load { .. } | Op::Lookup { .. }) || self.reads_texture()
    }

    pub fn reads_texture(&self) -> bool {
        matches!(self, Op::Texel | Op::Pixel { .. })
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Op::Load { .. } | Op::Position | Op::Constant | Op::Texel => Vec::new(),
            Op::Lookup { distance: input } | Op::Cast { input } | Op::UnitLevel { level: input } => vec![input],
            Op::Pixel { x, y, channel, from, to, .. } => [x, y, channel].into_iter().chain(from).chain(to).collect(),
            Op::Binary { left, right, .. } | Op::Less { left, right } => vec![left, right],
            Op::Where { condition, if_true, if_false } => vec![condition, if_true, if_false],
            Op::Transform { inputs, .. } => inputs.iter_mut().map(|(_, input)| input).collect(),
            Op::Join { position, start, earlier, later } => vec![position, start, earlier, later],
            Op::Ranked { value, index, .. } => vec![value, index],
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
