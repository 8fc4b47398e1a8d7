//! An image as a model's input: its channels, resized, placed and normalised.

use super::filters::AxisResize;
use super::placement::{Fit, Placement};
use super::resize::Sampler;
use super::textures::texels_side_by_side;
use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::plan::{Plan, rounded};
use crate::source::BinaryOp::{Add, Div, Eq, Lt, Maximum, Minimum, Mul, ShiftRight, Sub};
use crate::source::{Expr, Filter, Node, Op, View};
use crate::texel::TextureShape;

/// Pillow's weights of red, green and blue in grey, in 16 bits of fixed point.
const GREY_WEIGHTS: [u32; 3] = [19595, 38470, 7471];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Channels {
    Rgb,
    Bgr,
    Rgba,
    Grey,
}

/// Its sources are the textures that hold the image, row by row.
#[derive(Hash)]
pub(crate) struct FromImage {
    /// The image's height and width.
    pub image: [i64; 2],
    /// Of each source. All but the last of a row have a multiple of 256 bytes a row.
    pub tiles: Vec<TextureShape>,
    /// The result's height and width.
    pub size: [i64; 2],
    pub fit: Fit,
    pub sampler: Sampler,
    pub channels_first: bool,
    pub channels: Channels,
    pub is_batched: bool,
    pub dtype: DType,
    /// The bits of a float32 for each channel of the result, on the scale from 0 to 1.
    pub mean: Vec<u32>,
    pub std: Vec<u32>,
    /// The bits of the level of a letterbox's bars, from 0 to 255.
    pub fill: u32,
}

/// One float32 for each channel, which is the last axis.
fn per_channel(values: &[u32]) -> Result<Expr> {
    let channel = Expr::coordinate(&[values.len() as i64], 0, 0, 1);
    let value = |k: usize| Expr::constant(f32::from_bits(values[k]).into(), &[], DType::Float32);
    (1..values.len()).try_fold(value(0)?, |earlier, k| channel.with_scalar(Lt, k as u32)?.choose(&earlier, &value(k)?))
}

/// Changes the colours of RGBA pixels by their alpha. Bytes are worked on as uint32.
fn with_alpha(pixels: &Expr, change: &dyn Fn(&Expr, &Expr) -> Result<Expr>) -> Result<Expr> {
    let wide = if pixels.dtype() == DType::Uint8 { pixels.cast(DType::Uint32)? } else { pixels.clone() };
    let is_colour = Expr::coordinate(&[4], 0, 0, 1).with_scalar(Lt, 3)?;
    is_colour.choose(&change(&wide, &wide.narrow(2, 3, 1))?, &wide)?.cast(pixels.dtype())
}

fn premultiplied(colour: &Expr, alpha: &Expr) -> Result<Expr> {
    let half = if colour.dtype().is_integer() { 127 } else { 0 };
    colour.binary(Mul, alpha)?.with_scalar(Add, half)?.with_scalar(Div, 255)
}

fn unpremultiplied(colour: &Expr, alpha: &Expr) -> Result<Expr> {
    let divided = colour.with_scalar(Mul, 255)?.binary(Div, alpha)?.with_scalar(Minimum, 255)?;
    alpha.with_scalar(Eq, 0)?.choose(colour, &divided)
}

impl FromImage {
    pub fn placement(&self) -> Result<Placement> {
        Placement::new(self.sampler.spans(self.image)?, self.size, self.fit)
    }

    fn normalizes(&self) -> bool {
        self.mean.iter().any(|&mean| mean != 0) || self.std.iter().any(|&std| std != 1f32.to_bits())
    }

    fn shape(&self) -> [i64; 3] {
        let ([height, width], channels) = (self.size, self.mean.len() as i64);
        if self.channels_first { [channels, height, width] } else { [height, width, channels] }
    }

    /// Texels as bytes in the result's channels.
    fn in_channels(&self, plan: &mut Plan, texels: &Expr) -> Result<Expr> {
        let mut pixels = texels.clone();
        if texels.dtype() != DType::Uint8 {
            pixels = rounded(&texels.cast(DType::Float32)?.with_scalar(Mul, 255)?, DType::Uint8)?;
        }
        let (count, is_swapped) = (pixels.shape[2], self.tiles[0].texel.name().starts_with('b'));
        let colours = pixels.rearrange(&|layout| Ok(layout.narrow(2, 0, 3, 1)))?;
        let in_order = |is_reversed: bool| {
            if is_reversed { colours.rearrange(&|layout| layout.flip(Some(&[2]))) } else { Ok(colours.clone()) }
        };
        match self.channels {
            Channels::Rgb => in_order(is_swapped),
            Channels::Bgr => in_order(!is_swapped),
            Channels::Rgba if count == 4 && !is_swapped => Ok(pixels),
            Channels::Rgba => {
                let rgba = plan.temporary(DType::Uint8, &[pixels.shape[0], pixels.shape[1], 4]);
                plan.set(&rgba.narrow(2, 0, 3, 1), &in_order(is_swapped)?)?;
                plan.set(
                    &rgba.narrow(2, 3, 1, 1),
                    &if count == 4 { pixels.narrow(2, 3, 1) } else { pixels.scalar(255)? },
                )?;
                Ok(rgba.expr())
            }
            Channels::Grey => {
                let (colours, half) =
                    (in_order(is_swapped)?.cast(DType::Uint32)?, Expr::constant((1 << 15).into(), &[], DType::Uint32)?);
                let add = |sum: Expr, (channel, weight)| {
                    sum.binary(Add, &colours.narrow(2, channel, 1).with_scalar(Mul, weight)?)
                };
                (0..).zip(GREY_WEIGHTS).try_fold(half, add)?.with_scalar(ShiftRight, 16)?.cast(DType::Uint8)
            }
        }
    }

    /// The levels of the part of the resized image that the result shows.
    fn levels(&self, plan: &mut Plan, textures: &[&Expr], passes: &[AxisResize; 2]) -> Result<Expr> {
        let is_unchanged =
            passes.iter().all(|axis| axis.resized == axis.extent && axis.span == [0.0, axis.extent as f32]);
        let blends_alpha = self.channels == Channels::Rgba && self.sampler.filter != Filter::Nearest && !is_unchanged;
        let across = (self.image[1] as usize).div_ceil(self.tiles[0].size[2] as usize);
        let mut bands = Vec::new();
        for (textures, tiles) in textures.chunks(across).zip(self.tiles.chunks(across)) {
            let texels = texels_side_by_side(plan, textures, tiles)?;
            let band = self.in_channels(plan, &texels)?;
            bands.push(if blends_alpha {
                with_alpha(&band.cast(self.sampler.working_dtype(DType::Uint8))?, &premultiplied)?
            } else {
                band
            });
        }
        let mut levels = self.sampler.resize(plan, None, &bands, [0, 1], passes)?;
        if levels.dtype() != DType::Uint8 {
            levels = levels.with_scalar(Maximum, 0)?.with_scalar(Minimum, 255)?;
        }
        if blends_alpha { with_alpha(&levels, &unpremultiplied) } else { Ok(levels) }
    }

    /// Levels from 0 to 255 as the result's values.
    fn finish(&self, levels: &Expr) -> Result<Expr> {
        if self.dtype == DType::Uint8 {
            return rounded(levels, DType::Uint8);
        }
        let mut values =
            Expr::combine(Node::new(Op::UnitLevel { level: 0 }, DType::Float32), &[&levels.cast(DType::Float32)?])?;
        if self.normalizes() {
            values = values.binary(Sub, &per_channel(&self.mean)?)?.binary(Div, &per_channel(&self.std)?)?;
        }
        values.cast(self.dtype)
    }
}

impl Operation for FromImage {
    fn outline(&self, _: &[&Expr]) -> Result<Outline> {
        let (dtype, texel) = (self.dtype, self.tiles[0].texel);
        ensure!(
            dtype == DType::Uint8 || dtype.kind() == Kind::Float,
            DtypeMismatch,
            "an image becomes uint8 or a float, not {dtype}"
        );
        ensure!(
            dtype != DType::Uint8 || !self.normalizes(),
            DtypeMismatch,
            "mean and std need a float dtype, not uint8; leave them out, or ask for float32"
        );
        let has_levels = texel.dtype() == DType::Uint8 || texel.dtype().kind() == Kind::Float;
        let is_picture = has_levels && texel.channels() != 2 && self.tiles[0].size[0] == 1;
        ensure!(
            is_picture,
            Unsupported,
            "an image is one layer of 1 or 4 channels of bytes or floats; use fromTexture for this {}",
            texel.name()
        );
        self.placement()?;
        Ok(Outline { shape: [&[1][..usize::from(self.is_batched)], &self.shape()].concat(), dtype })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, textures: &[&Expr]) -> Result<()> {
        let Placement { spans, resized, corner } = self.placement()?;
        let kept = |k: usize| (-corner[k]).max(0)..resized[k].min(self.size[k] - corner[k]);
        let passes =
            [0, 1].map(|k| AxisResize { extent: self.image[k], span: spans[k], resized: resized[k], kept: kept(k) });
        let mut levels = self.levels(plan, textures, &passes)?;
        // The bars are part of the last pass, which then reads past the image's ends where they are.
        for axis in (0..2).filter(|&axis| resized[axis] < self.size[axis]) {
            let stretched = levels.narrow(axis, -corner[axis], self.size[axis]).cast(DType::Float32)?;
            let is_inside =
                Expr::coordinate(&stretched.shape, axis, -corner[axis], 1).with_scalar(Lt, resized[axis])?;
            levels = is_inside.choose(&stretched, &stretched.scalar(f32::from_bits(self.fill))?)?;
        }
        let order: &[i64] = if self.channels_first { &[1, 2, 0] } else { &[0, 1, 2] };
        plan.set(&dst.with_layout(dst.layout.reshape(&self.shape())?.permute(order)?), &self.finish(&levels)?)
    }
}
