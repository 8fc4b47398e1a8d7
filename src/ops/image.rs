//! An image as a model's input: resized, reordered and normalised in one pass.

use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::layout::Layout;
use crate::plan::Plan;
use crate::source::{BinaryOp, Expr, Node, Op, View};

/// Keeps the integer coordinates of `shaders/image.wgsl` within 32 bits.
const LONGEST_SIDE: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fit {
    Stretch,
    Letterbox,
    Crop,
}

/// Its source is an rgba8unorm texture of `[height, width, 4]`.
#[derive(Hash)]
pub(crate) struct FromImage {
    /// The result's height and width.
    pub size: [i64; 2],
    pub fit: Fit,
    pub bilinear: bool,
    pub channels_first: bool,
    /// Three, or four with alpha.
    pub channels: i64,
    pub reversed: bool,
    pub is_batched: bool,
    pub dtype: DType,
    /// The bits of a float32 for each channel of the result, on the scale from 0 to 1.
    pub mean: Vec<u32>,
    pub std: Vec<u32>,
    /// The bits of the level of a letterbox's bars, from 0 to 255.
    pub fill: u32,
}

fn check_sides(sides: [i64; 2]) -> Result<()> {
    ensure!(sides[0] > 0 && sides[1] > 0, InvalidDimensions, "an image of {sides:?} pixels is empty");
    let fits = sides[0].max(sides[1]) <= LONGEST_SIDE;
    ensure!(fits, LimitExceeded, "an image of {sides:?} pixels is past the limit of {LONGEST_SIDE} a side");
    Ok(())
}

/// One float32 for each channel, in the shape `[channel, 1, 1]`.
fn per_channel(values: &[u32]) -> Result<Expr> {
    let channel = Expr::coordinate(&[values.len() as i64, 1, 1], 0, 0, 1);
    let value = |k: usize| Expr::constant(f32::from_bits(values[k]).into(), &[], DType::Float32);
    (1..values.len())
        .try_fold(value(0)?, |earlier, k| channel.less(&channel.scalar(k as u32)?)?.choose(&earlier, &value(k)?))
}

impl FromImage {
    /// The top, left, height and width of the resized image, in the result's pixels.
    pub fn placement(&self, [height, width]: [i64; 2]) -> Result<[i64; 4]> {
        let size = self.size;
        check_sides([height, width])?;
        check_sides(size)?;
        let scaled = |side: i64, to: i64, from: i64| ((2 * side * to + from) / (2 * from)).max(1);
        let is_wider = width * size[0] > height * size[1];
        let resized = match self.fit {
            Fit::Stretch => size,
            fit if is_wider == (fit == Fit::Letterbox) => [scaled(height, size[1], width), size[1]],
            _ => [size[0], scaled(width, size[0], height)],
        };
        check_sides(resized)?;
        Ok([(size[0] - resized[0]) / 2, (size[1] - resized[1]) / 2, resized[0], resized[1]])
    }

    fn normalizes(&self) -> bool {
        self.mean.iter().any(|&mean| mean != 0) || self.std.iter().any(|&std| std != 1f32.to_bits())
    }

    fn shape(&self) -> [i64; 3] {
        let ([height, width], channels) = (self.size, self.channels);
        if self.channels_first { [channels, height, width] } else { [height, width, channels] }
    }

    /// Levels from 0 to 255, in the shape `[channel, row, column]`, as the result's values.
    fn finish(&self, levels: &Expr) -> Result<Expr> {
        if self.dtype == DType::Uint8 {
            return levels.with_scalar(BinaryOp::Add, 0.5)?.cast(DType::Uint8);
        }
        let mut values = Expr::combine(Node::new(Op::UnitLevel { level: 0 }, DType::Float32), &[levels])?;
        if self.normalizes() {
            values = values
                .binary(BinaryOp::Sub, &per_channel(&self.mean)?)?
                .binary(BinaryOp::Div, &per_channel(&self.std)?)?;
        }
        values.cast(self.dtype)
    }

    /// The levels of the part of the resized image that the result shows, which has this shape.
    fn sample(&self, image: &Expr, [top, left, height, width]: [i64; 4], shape: &[i64]) -> Result<Expr> {
        let bilinear = self.bilinear && image.shape[..2] != [height, width];
        let pixel = Op::Pixel { bilinear, x: 0, y: 1, channel: 2, from: [3, 4], to: [5, 6] };
        let mut inputs = vec![
            Expr::coordinate(shape, 2, (-left).max(0), 1),
            Expr::coordinate(shape, 1, (-top).max(0), 1),
            if self.reversed { Expr::coordinate(shape, 0, 2, -1) } else { Expr::coordinate(shape, 0, 0, 1) },
        ];
        for side in [image.shape[1], image.shape[0], width, height] {
            inputs.push(Expr::constant(side.into(), &[], DType::Uint32)?);
        }
        let node = Node::reading(pixel, DType::Float32, image.memory(), Layout::flat(shape));
        Expr::combine(node, &inputs.iter().collect::<Vec<_>>())
    }
}

impl Operation for FromImage {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let dtype = self.dtype;
        let is_usable = dtype == DType::Uint8 || dtype.kind() == Kind::Float;
        ensure!(is_usable, DtypeMismatch, "an image becomes uint8 or a float, not {dtype}");
        ensure!(
            dtype != DType::Uint8 || !self.normalizes(),
            DtypeMismatch,
            "mean and std need a float dtype, not uint8"
        );
        self.placement([sources[0].shape[0], sources[0].shape[1]])?;
        Ok(Outline { shape: [&[1][..usize::from(self.is_batched)], &self.shape()].concat(), dtype })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let place = self.placement([sources[0].shape[0], sources[0].shape[1]])?;
        let order: &[i64] = if self.channels_first { &[0, 1, 2] } else { &[2, 0, 1] };
        let mut planes = dst.with_layout(dst.layout.reshape(&self.shape())?.permute(order)?);
        let bar =
            self.finish(&Expr::constant(f32::from_bits(self.fill).into(), &[self.channels, 1, 1], DType::Float32)?)?;
        for axis in 1..3 {
            let (extent, start) = (planes.layout.shape[axis], place[axis - 1].max(0));
            let count = (extent - start).min(place[axis + 1]);
            plan.set(&planes.narrow(axis, 0, start, 1), &bar)?;
            plan.set(&planes.narrow(axis, start + count, extent - start - count, 1), &bar)?;
            planes = planes.narrow(axis, start, count, 1);
        }
        plan.set(&planes, &self.finish(&self.sample(sources[0], place, &planes.layout.shape)?)?)
    }
}
