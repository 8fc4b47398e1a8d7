//! A source as the pixels of a canvas.

use super::Job;
use super::textures::{as_volume, fill_texture};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::plan::Plan;
use crate::source::{BinaryOp, Expr, Node, Op};
use crate::texel::{Texel, TextureShape};

/// Grey, RGB or RGBA, as bytes or floats from 0 to 1. Each pixel becomes one uint32, in the shape `[1, height, width, 1]`.
pub(crate) fn premultiplied_pixels(source: &Expr, longest_side: i64) -> Result<Expr> {
    let shape = &source.shape;
    let is_drawable = matches!(shape[..], [_, _] | [_, _, 1 | 3 | 4]) && source.size() > 0;
    ensure!(
        is_drawable,
        InvalidDimensions,
        "shape {shape:?} is not [height, width], with 1, 3 or 4 channels after; permute or squeeze it first"
    );
    let fits = shape[0].max(shape[1]) <= longest_side;
    ensure!(fits, LimitExceeded, "shape {shape:?} is past the device's limit of {longest_side} a side");
    let mut bytes = as_volume(source, false)?;
    if bytes.dtype().kind() == Kind::Float {
        let levels = bytes.cast(DType::Float32)?.with_scalar(BinaryOp::Mul, 255)?;
        bytes = levels.with_scalar(BinaryOp::Add, 0.5)?.cast(DType::Uint8)?;
    }
    ensure!(
        bytes.dtype() == DType::Uint8,
        DtypeMismatch,
        "only uint8 and floats can be drawn, not {}; cast it first",
        bytes.dtype()
    );
    let channels = bytes.shape[3];
    let [red, green, blue] = [0, 1, 2].map(|channel| bytes.narrow(3, channel % channels, 1));
    let alpha = if channels == 4 { bytes.narrow(3, 3, 1) } else { bytes.scalar(255)? };
    Expr::combine(Node::new(Op::Premultiplied { rgba: [0, 1, 2, 3] }, DType::Uint32), &[&red, &green, &blue, &alpha])
}

/// Fills an rgba8unorm texture, the first operand, with [`premultiplied_pixels`].
#[derive(Hash)]
pub(crate) struct Draw {
    pub height: i64,
    pub width: i64,
}

impl Job for Draw {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let as_words = TextureShape::flat(self.height, self.width, Texel::named("r32uint")?);
        plan.recording.replaces = true;
        fill_texture(plan, operands[0].memory(), as_words.into(), &|plan, rows| plan.set(rows, operands[1]))
    }
}
