//! Tensors into textures and out of them.

use super::{Context, Target};
use crate::engine::texture_shape;
use crate::error::{Result, ensure};
use crate::ops::textures::{BindTexture, ReadTexture, WriteTexture};
use crate::source::Expr;
use crate::texel::{Region, TextureShape};
use wgpu::TextureUsages;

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

impl Context {
    /// A hold on someone else's texture.
    pub(super) fn borrow_texture(&self, texture: &wgpu::Texture, usage: TextureUsages) -> Result<(Expr, TextureShape)> {
        let shape = texture_shape(texture)?;
        let memory = self.state().borrow_texture(texture, usage)?;
        Ok((Expr::texture(memory, &shape.tensor_shape(), shape.texel.dtype()), shape))
    }

    pub fn to_texture(
        &self,
        source: &Expr,
        TextureOptions { format, volume, usage }: TextureOptions,
    ) -> Result<wgpu::Texture> {
        let bits = usage.bits();
        ensure!(
            bits < 2 * TextureUsages::RENDER_ATTACHMENT.bits(),
            InvalidArgument,
            "a texture cannot have the usage {bits}; use bits of GPUTextureUsage"
        );
        let write = WriteTexture::for_source(source, format, volume)?;
        let texture = Expr::texture(self.state().allocate_texture(write.0.shape, usage, false)?, &[], source.dtype());
        let texture = self.keep_if(texture, |texture| self.state().run(&write, &[texture, source]))?;
        self.state().give_away_texture(&texture.memory())
    }

    /// Without a region, the source must fill the first mip level.
    pub fn write_texture(&self, source: &Expr, texture: &wgpu::Texture, region: Option<Region>) -> Result<()> {
        let write = WriteTexture::for_region(source, texture_shape(texture)?, texture.mip_level_count(), region)?;
        let (texture, _) = self.borrow_texture(texture, TextureUsages::COPY_DST)?;
        self.with_scratch(texture, |texture| self.state().run(&write, &[texture, source]))
    }

    /// `[height, width, channels]`, with a depth before for a 3-D texture or several layers.
    pub fn read_texture(&self, texture: &wgpu::Texture, region: Region, target: Target) -> Result<Expr> {
        let read = ReadTexture(region.within(texture_shape(texture)?, texture.mip_level_count())?);
        let (texture, _) = self.borrow_texture(texture, TextureUsages::COPY_SRC)?;
        self.with_scratch(texture, |texture| self.produce(read, &[texture], target))
    }

    /// A snapshot of the source, read through a texture.
    pub fn bind_texture(&self, source: &Expr) -> Result<Expr> {
        let bind = BindTexture::for_source(source, &self.0.device.limits)?;
        let memory = self.state().allocate_texture(bind.0, TextureUsages::empty(), false)?;
        self.keep_if(Expr::texture(memory, &source.shape, source.dtype()), |texture| {
            self.state().run(&bind, &[texture, source])
        })
    }
}
