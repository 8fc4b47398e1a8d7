//! An image as a model's input: resized, reordered and normalised in one pass.

use super::{Operation, Product};
use crate::dtype::{DType, Kind};
use crate::error::{List, Result, ensure};
use crate::gpu::{Context, Texel};
use crate::layout::Layout;
use crate::source::{Expr, Memory, Node, Op};
use std::rc::Rc;
use wgpu::{TextureDimension, TextureUsages};

/// Keeps the integer coordinates of `shaders/image.wgsl` within 32 bits.
const LONGEST_SIDE: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Stretch,
    Letterbox,
    Crop,
}

pub(crate) struct ImageOptions {
    /// The result's height and width.
    pub size: [i64; 2],
    pub fit: Fit,
    pub bilinear: bool,
    pub channels_first: bool,
    /// Three, or four with alpha.
    pub channels: i64,
    pub reversed: bool,
    pub dtype: DType,
    /// For each channel of the result, on the scale from 0 to 1.
    pub mean: [f32; 4],
    pub std: [f32; 4],
    /// The level of a letterbox's bars, from 0 to 255.
    pub fill: f32,
}

/// The top, left, height and width of the resized image, in the result's pixels.
pub(crate) fn placement([height, width]: [i64; 2], ImageOptions { size, fit, .. }: &ImageOptions) -> Result<[i64; 4]> {
    let check = |sides: &[i64; 2]| {
        ensure!(sides[0] > 0 && sides[1] > 0, InvalidDimensions, "an image of {} pixels is empty", List(sides));
        ensure!(
            sides[0].max(sides[1]) <= LONGEST_SIDE,
            LimitExceeded,
            "an image of {} pixels is past the limit of {LONGEST_SIDE} a side",
            List(sides)
        );
        Ok(())
    };
    check(&[height, width])?;
    check(size)?;
    let scaled = |side: i64, to: i64, from: i64| ((2 * side * to + from) / (2 * from)).max(1);
    let wider = width * size[0] > height * size[1];
    let resized = match fit {
        Fit::Stretch => *size,
        _ if wider == (*fit == Fit::Letterbox) => [scaled(height, size[1], width), size[1]],
        _ => [size[0], scaled(width, size[0], height)],
    };
    check(&resized)?;
    Ok([(size[0] - resized[0]) / 2, (size[1] - resized[1]) / 2, resized[0], resized[1]])
}

/// `first + step · index` along one axis of `[channel, row, column]`.
fn coordinate(shape: &[i64], axis: usize, first: i64, step: i64) -> Expr {
    let mut layout = Layout { offset: first, ..Layout::flat(shape) };
    layout.strides[axis] = step;
    Expr::positions(layout)
}

/// Levels from 0 to 255, in the shape `[channel, row, column]`, as the result's values.
fn finish(levels: &Expr, options: &ImageOptions) -> Result<Expr> {
    let [mean, std] = [options.mean, options.std].map(|values| Expr::words(values.map(f32::to_bits)));
    let text = match options.dtype {
        DType::Uint8 => "bitcast<u32>(bitcast<f32>($0) + 0.5)",
        _ if !options.normalizes() => "bitcast<u32>(to_unit($0))",
        _ => "bitcast<u32>((to_unit($0) - bitcast<f32>($2[$1 & 3u])) / bitcast<f32>($3[$1 & 3u]))",
    };
    Expr::formula(text, DType::Float32, &[levels, &coordinate(&levels.shape, 0, 0, 1), &mean, &std])?
        .cast(options.dtype)
}

impl ImageOptions {
    fn normalizes(&self) -> bool {
        self.mean != [0.0; 4] || self.std != [1.0; 4]
    }
}

fn sample(
    texture: Memory,
    image: [i64; 2],
    [top, left, height, width]: [i64; 4],
    shape: &[i64],
    options: &ImageOptions,
) -> Result<Expr> {
    let mut node =
        Node { memory: Some(texture), layout: Some(Layout::flat(shape)), ..Node::new(Op::Pixel, DType::Float32) };
    node.term.text =
        if options.bilinear && image != [height, width] { "sample_bilinear" } else { "sample_nearest" }.into();
    let channel = if options.reversed { coordinate(shape, 0, 2, -1) } else { coordinate(shape, 0, 0, 1) };
    let sizes = Expr::words([image[1], image[0], width, height].map(|side| side as u32));
    Expr::combine(
        node,
        &[&coordinate(shape, 2, (-left).max(0), 1), &coordinate(shape, 1, (-top).max(0), 1), &channel, &sizes],
    )
}

impl Context {
    /// `upload` copies the image, of the given height and width, into an rgba8unorm texture.
    pub fn read_image(
        self: &Rc<Self>,
        image: [i64; 2],
        upload: &dyn Fn(&wgpu::Texture) -> Result<()>,
        options: &ImageOptions,
        out: Option<&Expr>,
    ) -> Result<Expr> {
        let (dtype, channels, [height, width]) = (options.dtype, options.channels, options.size);
        ensure!(
            dtype == DType::Uint8 || dtype.kind() == Kind::Float,
            DtypeMismatch,
            "an image becomes uint8 or a float, not {dtype}"
        );
        ensure!(
            dtype != DType::Uint8 || !options.normalizes(),
            DtypeMismatch,
            "mean and std need a float dtype, not uint8"
        );
        let place = placement(image, options)?;
        let shape = if options.channels_first { [1, channels, height, width] } else { [1, height, width, channels] };
        let unbatched = out.is_some_and(|out| out.shape.len() == 3);

        let texture = self.create_texture(
            [1, image[0], image[1]],
            TextureDimension::D2,
            Texel::named("rgba8unorm")?,
            TextureUsages::RENDER_ATTACHMENT,
        )?;
        let product = Product { shape: &shape[usize::from(unbatched)..], dtype, out };
        let result = self.fill_texture(&texture, upload).and_then(|()| {
            let start = [place[0].max(0), place[1].max(0)];
            let count = [(height - start[0]).min(place[2]), (width - start[1]).min(place[3])];
            let picture = finish(&sample(texture, image, place, &[channels, count[0], count[1]], options)?, options)?;
            let bar = finish(&Expr::constant(options.fill.into(), &[channels, 1, 1], DType::Float32)?, options)?;
            let settings = [Operation::Image as i64, options.channels_first.into(), start[0], start[1]];
            self.produce(product, &[&picture, &bar], &settings, &|plan, dst| {
                let order: &[i64] = if options.channels_first { &[0, 1, 2] } else { &[2, 0, 1] };
                let mut planes = dst.with_layout(dst.layout.reshape(&shape[1..])?.permute(order)?);
                for (axis, (start, count)) in (1..).zip(start.into_iter().zip(count)) {
                    let rest = planes.layout.shape[axis] - start - count;
                    plan.set(&planes.narrow(axis, 0, start, 1), &bar)?;
                    plan.set(&planes.narrow(axis, start + count, rest, 1), &bar)?;
                    planes = planes.narrow(axis, start, count, 1);
                }
                plan.assign(&planes, &picture);
                Ok(())
            })
        });
        self.release(texture.id, true);
        result
    }
}
