//! A source as the pixels of a canvas.

use super::textures::{as_volume, texture_shape};
use crate::dtype::{DType, Kind};
use crate::error::{List, Result, ensure};
use crate::gpu::{Context, Texel};
use crate::source::Expr;
use std::rc::Rc;

/// Grey, RGB or RGBA, as bytes or floats from 0 to 1. Each pixel becomes one uint32, in the shape `[1, height, width, 1]`.
pub(crate) fn premultiplied_pixels(source: &Expr, longest_side: i64) -> Result<Expr> {
    let drawable = matches!(source.shape[..], [_, _] | [_, _, 1 | 3 | 4]) && source.size() > 0;
    ensure!(
        drawable,
        InvalidDimensions,
        "shape {} is not [height, width], with 1, 3 or 4 channels after",
        List(&source.shape)
    );
    ensure!(
        source.shape[0].max(source.shape[1]) <= longest_side,
        LimitExceeded,
        "shape {} is past the device's limit of {longest_side} a side",
        List(&source.shape)
    );
    let mut bytes = as_volume(source, false)?;
    if bytes.dtype().kind() == Kind::Float {
        bytes = Expr::formula(
            "bitcast<u32>(bitcast<f32>($0) * 255.0 + 0.5)",
            DType::Float32,
            &[&bytes.cast(DType::Float32)?],
        )?
        .cast(DType::Uint8)?;
    }
    ensure!(bytes.dtype() == DType::Uint8, DtypeMismatch, "only uint8 and floats can be drawn, not {}", bytes.dtype());
    let channels = bytes.shape[3];
    let [red, green, blue] = [0, 1, 2].map(|channel| bytes.narrow(3, channel % channels, 1));
    let alpha = if channels == 4 { bytes.narrow(3, 3, 1) } else { bytes.scalar(255.into())? };
    Expr::formula(
        "dot((vec4u($0, $1, $2, 255u) * $3 + 127u) / 255u, vec4u(1u, 256u, 65536u, 16777216u))",
        DType::Uint32,
        &[&red, &green, &blue, &alpha],
    )
}

impl Context {
    /// Fills an rgba8unorm texture with [`premultiplied_pixels`].
    pub fn draw(self: &Rc<Self>, pixels: &Expr, texture: &wgpu::Texture) -> Result<()> {
        let shape = texture_shape(texture, Texel::named("r32uint")?);
        self.with_texture(texture, wgpu::TextureUsages::COPY_DST, &|memory| {
            self.fill_texels(memory, shape, DType::Uint32, &|plan, rows| plan.set(rows, pixels))
        })
    }
}
