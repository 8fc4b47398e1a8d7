//! The facts of a source, and its ways out: to a texture, and to the host.

use super::Source;
use crate::context::{Context, TextureOptions};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::texel::Region;
use std::sync::Arc;

impl<Kind> Source<Kind> {
    /// The extent of each axis, outermost first.
    pub fn shape(&self) -> &[i64] {
        &self.expr.shape
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.expr.dtype()
    }

    /// The number of elements.
    pub fn size(&self) -> i64 {
        self.expr.size()
    }

    /// The same source without its kind, for a list that mixes tensors and iterators.
    pub fn lazy(&self) -> Source {
        self.derive(self.expr.clone())
    }

    pub(super) fn hold_too<Other>(&mut self, other: &Source<Other>) {
        for hold in &other.holds {
            if !self.holds.iter().any(|held| Arc::ptr_eq(held, hold)) {
                self.holds.push(hold.clone());
            }
        }
    }

    /// How far it has advanced.
    pub fn position(&self) -> i64 {
        self.expr.position
    }

    /// Whether both are the same iterator at the same position. No data is compared.
    pub fn equals<Other>(&self, other: &Source<Other>) -> bool {
        Arc::ptr_eq(&self.gpu.context.0, &other.gpu.context.0) && self.expr == other.expr
    }

    /// Each element's row-major index as int32, and the element.
    pub fn arg_index(&self) -> Result<(Source, Self)> {
        Ok((self.derive(self.live()?.index()?), self.clone()))
    }

    /// A snapshot that is read through a texture of its own.
    pub fn bind_texture(&self) -> Result<Source> {
        Ok(self.gpu.own(self.gpu.context.bind_texture(self.live()?)?))
    }

    /// A new texture of `[height, width]`, with a depth before or channels after. It is yours.
    pub fn to_texture(&self, options: TextureOptions) -> Result<wgpu::Texture> {
        self.gpu.context.to_texture(self.live()?, options)
    }

    /// Fills the first mip level of your texture.
    pub fn write_texture(&self, texture: &wgpu::Texture) -> Result<()> {
        self.gpu.context.write_texture(self.live()?, texture, None)
    }

    /// Fills a region of your texture, whose size is by default the source's.
    pub fn write_texture_region(&self, texture: &wgpu::Texture, region: Region) -> Result<()> {
        self.gpu.context.write_texture(self.live()?, texture, Some(region))
    }

    /// The elements in row-major order, as of this call.
    pub fn read<T: Element>(&self) -> impl Future<Output = Result<Vec<T>>> + use<Kind, T> {
        self.read_as(self.check_read_as(T::DTYPE))
    }

    /// The only element, as of this call.
    pub fn item<T: Element>(&self) -> impl Future<Output = Result<T>> + use<Kind, T> {
        let read = self.read_as::<T>(self.check_read_as(T::DTYPE).and_then(|()| Context::check_item(&self.expr)));
        async move { Ok(read.await?[0]) }
    }

    /// The elements' little-endian bytes in row-major order, as of this call.
    pub fn read_bytes(&self) -> impl Future<Output = Result<Vec<u8>>> + use<Kind> {
        self.read_as(Ok(()))
    }

    fn check_read_as(&self, wanted: DType) -> Result<()> {
        let own = self.dtype();
        ensure!(wanted == own, DtypeMismatch, "cannot read {own} as {wanted}; cast it first, or call read_bytes()");
        Ok(())
    }

    fn read_as<T: bytemuck::Pod>(&self, allowed: Result<()>) -> impl Future<Output = Result<Vec<T>>> + use<Kind, T> {
        let started = allowed.and_then(|()| self.gpu.context.read(self.live()?));
        async move { started?.await?.to_vec() }
    }
}
