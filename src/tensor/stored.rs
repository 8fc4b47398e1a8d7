//! What only a view of a buffer can do.

use super::{Operand, Source, Tensor};
use crate::context::{Context, Indices};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, error};
use crate::layout::Layout;
use crate::ops::host::Strided;
use crate::ops::indexing::Indexing;
use crate::source::CacheMode;
use std::io::Read;

impl Tensor {
    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[i64] {
        self.expr.nodes[0].layout.as_ref().map_or(&[], |layout| &layout.strides)
    }

    /// The first element's position in the buffer.
    pub fn offset(&self) -> i64 {
        self.expr.nodes[0].layout.as_ref().map_or(0, |layout| layout.offset)
    }

    /// Whether it is dense and row-major.
    pub fn is_contiguous(&self) -> bool {
        self.expr.nodes[0].layout.as_ref().is_some_and(Layout::is_contiguous)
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
    pub fn set(&self, source: impl Operand) -> Result<()> {
        self.gpu.context.set(self.live()?, self.gpu.admit(&source.into_source(&self.gpu, self.dtype())?)?)
    }

    /// The inverse of [`take`](Source::take), in place. Where indices repeat, the last wins.
    /// An index out of range stores nothing, and fails later reads.
    pub fn put<Kind>(&self, indices: &Source<Kind>, source: impl Operand, axis: Option<i64>) -> Result<()> {
        self.put_at(Indices::Source(self.gpu.admit(indices)?), source, axis.map_or(Indexing::Flat, Indexing::Axis))
    }

    /// As [`put`](Tensor::put), with indices on the host, which are checked at once.
    pub fn put_listed(&self, indices: &[i64], source: impl Operand, axis: Option<i64>) -> Result<()> {
        let listed = Indices::Listed { items: indices, shape: &[indices.len() as i64] };
        self.put_at(listed, source, axis.map_or(Indexing::Flat, Indexing::Axis))
    }

    /// The inverse of [`take_along_axis`](Source::take_along_axis), in place. Where indices repeat, the last wins.
    pub fn put_along_axis<Kind>(&self, indices: &Source<Kind>, source: impl Operand, axis: i64) -> Result<()> {
        self.put_at(Indices::Source(self.gpu.admit(indices)?), source, Indexing::AlongAxis(axis))
    }

    fn put_at(&self, indices: Indices, source: impl Operand, indexing: Indexing) -> Result<()> {
        let source = source.into_source(&self.gpu, self.dtype())?;
        self.gpu.context.put(self.live()?, indices, self.gpu.admit(&source)?, indexing)
    }

    /// Stores row-major host data.
    pub fn write<T: Element>(&self, data: &[T]) -> Result<()> {
        ensure!(
            T::DTYPE == self.dtype(),
            DtypeMismatch,
            "cannot write {} to {}; convert the data, or call write_bytes()",
            T::DTYPE,
            self.dtype()
        );
        self.write_bytes(bytemuck::cast_slice(data), Strided::default())
    }

    /// Stores little-endian host data that has this tensor's shape and a layout of its own.
    pub fn write_bytes(&self, data: &[u8], at: Strided) -> Result<()> {
        self.gpu.context.write(self.live()?, &data, at)
    }

    /// Stores the little-endian, row-major bytes of a reader, a few megabytes at a time.
    ///
    /// Too few or too many bytes are an error, after which the parts before the last stay written.
    /// For one tensor of a file, pass `file.by_ref().take(bytes)`.
    pub async fn write_stream(&self, mut stream: impl Read) -> Result<()> {
        let (context, dst) = (&self.gpu.context, self.live()?);
        let part_bytes = context.begin_stream(dst)?;
        let (mut part, mut start, mut last_write) = (Vec::with_capacity(part_bytes as usize + 1), 0, None);
        loop {
            // One byte more tells whether the stream goes on.
            let wanted = part_bytes as usize + 1 - part.len();
            let read = stream.by_ref().take(wanted as u64).read_to_end(&mut part);
            let has_ended = read.map_err(|reason| error!(InvalidArgument, "the stream failed: {reason}"))? < wanted;
            Context::check_stream(dst, start + part.len() as i64, has_ended)?;
            if let Some(written) = last_write {
                written.await?;
            }
            let length = part.len().min(part_bytes as usize);
            let written = context.write_part(self.live()?, start, &&part[..length])?;
            if has_ended {
                return written.await;
            }
            part.drain(..length);
            (start, last_write) = (start + part_bytes, Some(written));
        }
    }

    /// Frees the buffer now, and makes later use of any view of it an error.
    pub fn dispose(&self) {
        self.expr.memories().for_each(|memory| self.gpu.context.state().release(memory.id, true));
    }
}
