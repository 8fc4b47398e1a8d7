//! What only a view of a buffer can do.

use super::{Source, Tensor};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::layout::Layout;
use crate::ops::host::Strided;
use crate::source::CacheMode;

impl Tensor {
    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[i64] {
        self.expr.nodes[0].layout.as_ref().map_or(&[], |layout| &layout.strides)
    }

    /// The first element's position in the buffer.
    pub fn offset(&self) -> i64 {
        self.expr.nodes[0].layout.as_ref().map_or(0, |layout| layout.offset)
    }

    /// The buffer, with all queued work submitted. From now on it is never reused or destroyed on drop.
    pub fn buffer(&self) -> Result<wgpu::Buffer> {
        self.gpu.context.lend_buffer(self.live()?)
    }

    /// Any layout inside the same buffer. The offset counts from the buffer's start.
    pub fn as_strided(&self, shape: &[i64], at: Strided) -> Result<Tensor> {
        let layout = Layout::new(shape, at.strides, at.offset.unwrap_or(self.offset()))?;
        Ok(self.derive(self.live()?.view()?.as_strided(layout)?.expr()))
    }

    /// The same bytes as another dtype. If the width differs, the last axis takes up the difference.
    pub fn view(&self, dtype: DType) -> Result<Tensor> {
        Ok(self.derive(self.live()?.view()?.reinterpret(dtype)?.expr()))
    }

    /// The same view, loaded and stored under one of CUB's cache modes.
    pub fn cache_modified(&self, mode: CacheMode) -> Result<Tensor> {
        Ok(self.derive(self.live()?.cache_modified(mode)?))
    }

    /// Stores a source of the same dtype, broadcast to this shape, as if it were read in full first.
    pub fn set<Kind>(&self, source: &Source<Kind>) -> Result<()> {
        self.gpu.context.set(self.live()?, self.gpu.admit(source)?)
    }

    /// Stores row-major host data.
    pub fn write<T: Element>(&self, data: &[T]) -> Result<()> {
        ensure!(T::DTYPE == self.dtype(), DtypeMismatch, "cannot write {} to {}", T::DTYPE, self.dtype());
        self.write_bytes(bytemuck::cast_slice(data), Strided::default())
    }

    /// Stores little-endian host data that has this tensor's shape and a layout of its own.
    pub fn write_bytes(&self, data: &[u8], at: Strided) -> Result<()> {
        self.gpu.context.write(self.live()?, &data, at)
    }

    /// Frees the buffer now, and makes later use of any view of it an error.
    pub fn dispose(&self) {
        self.expr.memories().for_each(|memory| self.gpu.context.state().release(memory.id, true));
    }
}
