//! Tensors into textures and out of them. The row padding of a copy stays inside this file.

use super::Product;
use crate::dtype::DType;
use crate::error::{List, Result, ensure, error};
use crate::gpu::{Context, Texel};
use crate::layout::Layout;
use crate::plan::{Plan, ceil_div};
use crate::source::{Expr, Memory, Node, Op, View};
use std::rc::Rc;
use wgpu::{BufferUsages, TextureDimension, TextureUsages};

/// How a source becomes a new texture.
#[derive(Clone, Copy, Debug)]
pub struct TextureOptions<'a> {
    /// WebGPU's name for the format. By default the plainest that fits the dtype and channels.
    pub format: Option<&'a str>,
    /// Reads a rank-3 source as `[depth, height, width]`, whatever its last extent.
    pub volume: bool,
    /// Usages beside binding and copying.
    pub usage: TextureUsages,
}

impl Default for TextureOptions<'_> {
    fn default() -> Self {
        TextureOptions { format: None, volume: false, usage: TextureUsages::empty() }
    }
}

/// `[depth, height, width, channels]`
pub(super) fn texture_shape(texture: &wgpu::Texture, texel: Texel) -> [i64; 4] {
    [texture.depth_or_array_layers().into(), texture.height().into(), texture.width().into(), texel.channels]
}

/// The source as `[depth, height, width, channels]`.
pub(super) fn as_volume(source: &Expr, volume: bool) -> Result<Expr> {
    let shape = match source.shape[..] {
        [height, width] => [1, height, width, 1],
        [depth, height, width] if volume => [depth, height, width, 1],
        [height, width, channels] => [1, height, width, channels],
        [depth, height, width, channels] => [depth, height, width, channels],
        _ => {
            return Err(error!(
                InvalidDimensions,
                "shape {} is not [height, width], with a depth before or channels after",
                List(&source.shape)
            ));
        }
    };
    source.rearrange(&|layout| layout.reshape(&shape))
}

/// Refuses a source that a format cannot hold. Three channels go into four, with an opaque alpha.
fn check_fits(texels: &Expr, texel: Texel) -> Result<()> {
    let (name, channels) = (texel.name, texels.shape[3]);
    ensure!(!name.starts_with("depth32"), Unsupported, "WebGPU cannot copy into {name}");
    ensure!(texel.dtype == texels.dtype(), DtypeMismatch, "{name} holds {}, not {}", texel.dtype, texels.dtype());
    ensure!(
        texel.channels == channels + i64::from(channels == 3),
        InvalidDimensions,
        "{name} has {} channels, not {channels}",
        texel.channels
    );
    Ok(())
}

impl Context {
    /// Runs `work` with a buffer of texels whose rows are as far apart as a copy needs.
    fn with_rows<T>(
        self: &Rc<Self>,
        shape: [i64; 4],
        dtype: DType,
        work: impl FnOnce(&View, i64) -> Result<T>,
    ) -> Result<T> {
        let [depth, height, width, channels] = shape;
        let row_bytes = (width * channels * dtype.width() + 255) & -256;
        let pitch = row_bytes / dtype.width();
        let padded = self.new_view(&[depth, height, pitch], dtype, BufferUsages::empty(), false)?;
        let rows = padded.with_layout(Layout {
            shape: shape.into(),
            strides: vec![height * pitch, pitch, channels, 1],
            offset: 0,
        });
        self.with_scratch(padded.expr(), |_| work(&rows, row_bytes))
    }

    /// Fills a whole texture with what `fill` writes to a view of its texels.
    pub(super) fn fill_texels(
        self: &Rc<Self>,
        texture: &Memory,
        shape: [i64; 4],
        dtype: DType,
        fill: &dyn Fn(&mut Plan, &View) -> Result<()>,
    ) -> Result<()> {
        self.with_rows(shape, dtype, |rows, row_bytes| {
            let mut plan = self.plan();
            fill(&mut plan, rows)?;
            self.run(plan, true)?;
            self.copy_texture(texture, &rows.memory, row_bytes, true)
        })
    }

    fn store_texels(self: &Rc<Self>, texture: &Memory, texels: &Expr, texel: Texel) -> Result<()> {
        let shape = [texels.shape[0], texels.shape[1], texels.shape[2], texel.channels];
        self.fill_texels(texture, shape, texel.dtype, &|plan, rows| {
            let opaque = match (texel.sampled_as(), texel.dtype) {
                ("f32", DType::Uint8) => 255,
                ("f32", DType::Int8) => 127,
                _ => 1,
            };
            let given = texels.shape[3];
            plan.assign(&rows.narrow(3, 0, given, 1), texels);
            plan.set(&rows.narrow(3, given, texel.channels - given, 1), &texels.scalar(opaque.into())?)
        })
    }

    /// A texture of our own that holds the source.
    pub(super) fn new_texture(self: &Rc<Self>, source: &Expr, options: TextureOptions) -> Result<Memory> {
        let usage = options.usage.bits();
        ensure!(
            usage < 2 * TextureUsages::RENDER_ATTACHMENT.bits(),
            InvalidArgument,
            "a texture cannot have the usage {usage}"
        );
        let volume = options.volume || source.shape.len() == 4 || source.shape.get(2).is_some_and(|&last| last > 4);
        let texels = as_volume(source, volume)?;
        let texel = match options.format {
            Some(name) => Texel::named(name)?,
            None => Texel::find(&|texel| check_fits(&texels, *texel).is_ok()).ok_or_else(|| {
                error!(Unsupported, "no texture format has {} channels of {}", texels.shape[3], texels.dtype())
            })?,
        };
        check_fits(&texels, texel)?;
        let dimension = if volume { TextureDimension::D3 } else { TextureDimension::D2 };
        let texture =
            self.create_texture([texels.shape[0], texels.shape[1], texels.shape[2]], dimension, texel, options.usage)?;
        self.store_texels(&texture, &texels, texel).inspect_err(|_| self.release(texture.id, true))?;
        Ok(texture)
    }

    pub fn to_texture(self: &Rc<Self>, source: &Expr, options: TextureOptions) -> Result<wgpu::Texture> {
        self.give_away_texture(&self.new_texture(source, options)?)
    }

    /// Runs `work` with a hold on someone else's texture.
    pub(super) fn with_texture(
        &self,
        texture: &wgpu::Texture,
        usage: TextureUsages,
        work: &dyn Fn(&Memory) -> Result<()>,
    ) -> Result<()> {
        let memory = self.borrow_texture(texture, usage)?;
        let result = work(&memory);
        self.release(memory.id, false);
        result
    }

    pub fn write_texture(self: &Rc<Self>, source: &Expr, texture: &wgpu::Texture) -> Result<()> {
        let texel = Texel::of(texture)?;
        let shape = texture_shape(texture, texel);
        let texels = as_volume(
            source,
            shape[0] > 1 || texture.dimension() == TextureDimension::D3 && source.shape == shape[..3],
        )?;
        ensure!(
            texels.shape[..3] == shape[..3],
            InvalidDimensions,
            "shape {} does not match a texture of {}",
            List(&source.shape),
            List(&shape)
        );
        check_fits(&texels, texel)?;
        self.with_texture(texture, TextureUsages::COPY_DST, &|memory| self.store_texels(memory, &texels, texel))
    }

    /// `[height, width, channels]`, with a depth before for a 3-D texture or an array.
    pub fn read_texture(self: &Rc<Self>, texture: &wgpu::Texture, out: Option<&Expr>) -> Result<Expr> {
        let texel = Texel::of(texture)?;
        let shape = texture_shape(texture, texel);
        let flat = shape[0] == 1 && texture.dimension() != TextureDimension::D3;
        self.with_rows(shape, texel.dtype, |rows, row_bytes| {
            self.with_texture(texture, TextureUsages::COPY_SRC, &|memory| {
                self.copy_texture(memory, &rows.memory, row_bytes, false)
            })?;
            let product = Product { shape: &shape[usize::from(flat)..], dtype: texel.dtype, out };
            self.fill(product, &|dst| self.run_set(dst, &rows.expr()))
        })
    }

    /// A snapshot of the source, read through a texture: 16 bytes a texel, in rows of a power of two.
    pub fn bind_texture(self: &Rc<Self>, source: &Expr) -> Result<Expr> {
        let (dtype, texels) = (source.dtype(), ceil_div(source.bytes(), 16).max(1));
        let mut width = 16;
        while width * width < texels && 2 * width <= self.limits.texture_side {
            width *= 2;
        }
        let height = ceil_div(texels, width);
        ensure!(
            source.bytes() <= 1 << 30,
            LimitExceeded,
            "{} bytes are past the limit of 2^30 in a texture iterator",
            source.bytes()
        );
        let texture = self.create_texture(
            [1, height, width],
            TextureDimension::D2,
            Texel::named("rgba32uint")?,
            TextureUsages::empty(),
        )?;
        let fill = |plan: &mut Plan, rows: &View| plan.set(&View::dense(rows.memory, dtype, &source.shape), source);
        self.fill_texels(&texture, [1, height, width, 4], DType::Uint32, &fill)
            .inspect_err(|_| self.release(texture.id, true))?;
        let node =
            Node { memory: Some(texture), layout: Some(Layout::dense(&source.shape)), ..Node::new(Op::Texel, dtype) };
        Ok(Expr::leaf(&source.shape, node))
    }
}
