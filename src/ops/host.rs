//! Tensors from host data and back.

use crate::dtype::DType;
use crate::error::{List, Result, ensure};
use crate::gpu::{Context, HostBytes, Mapped};
use crate::layout::Layout;
use crate::plan::check_writable;
use crate::source::{Expr, View};
use std::ops::Range;
use std::rc::Rc;
use wgpu::BufferUsages;

/// Where a shape's elements lie in host data. Without strides or an offset they must fill it exactly.
fn host_layout(
    data: &dyn HostBytes,
    dtype: DType,
    shape: &[i64],
    strides: Option<&[i64]>,
    offset: Option<i64>,
) -> Result<Layout> {
    let (bytes, width) = (data.length(), dtype.width());
    ensure!(bytes % width == 0, InvalidDimensions, "{bytes} bytes are not whole {dtype} elements");
    let (layout, length) = (Layout::new(shape, strides, offset.unwrap_or(0))?, bytes / width);
    let fills = strides.is_some() || offset.is_some() || layout.size() == length;
    ensure!(fills, InvalidDimensions, "{length} elements do not fill shape {}", List(shape));
    layout.check_within(length)?;
    Ok(layout)
}

impl Context {
    fn upload_range(
        self: &Rc<Self>,
        data: &dyn HostBytes,
        range: Range<i64>,
        dtype: DType,
        layout: Layout,
        usage: BufferUsages,
    ) -> Result<Expr> {
        let memory = self.allocate(range.end - range.start, usage, false)?;
        let view = View { memory, dtype, layout, atomic: false };
        self.keep_if(&view, self.upload(&memory, 0, data, range))
    }

    /// A tensor over a copy of all the data.
    pub fn tensor_from(
        self: &Rc<Self>,
        data: &dyn HostBytes,
        dtype: DType,
        shape: &[i64],
        strides: Option<&[i64]>,
        offset: Option<i64>,
        usage: BufferUsages,
    ) -> Result<Expr> {
        let layout = host_layout(data, dtype, shape, strides, offset)?;
        self.upload_range(data, 0..data.length(), dtype, layout, usage)
    }

    pub fn write(
        self: &Rc<Self>,
        dst: &Expr,
        data: &dyn HostBytes,
        strides: Option<&[i64]>,
        offset: Option<i64>,
    ) -> Result<()> {
        let view = dst.view()?;
        let width = view.dtype.width();
        let mut layout = host_layout(data, view.dtype, &dst.shape, strides, offset)?;
        check_writable(&view)?;
        if dst.size() == 0 {
            return Ok(());
        }
        let (low, high) = layout.span();
        let (range, at) = (low * width..high * width, view.layout.offset * width);
        // The queue writes whole words; the spare end of a buffer of our own may take the rest of one.
        let end = at + dst.bytes();
        let on_grid = at % 4 == 0 && (end % 4 == 0 || end == view.memory.bytes);
        if on_grid
            && layout.is_dense()
            && view.layout.is_dense()
            && self.has_usage(&view.memory, BufferUsages::COPY_DST)?
        {
            return self.upload(&view.memory, at, data, range);
        }
        layout.offset -= low;
        let staged = self.upload_range(data, range, view.dtype, layout, BufferUsages::empty())?;
        self.with_scratch(staged, |staged| self.set(dst, staged))
    }

    /// The source's elements in row-major order, as of this call.
    pub fn read(self: &Rc<Self>, source: &Expr) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        let download = |dense: &Expr| {
            let View { memory, dtype, layout, .. } = dense.view()?;
            let start = if dense.size() == 0 { 0 } else { layout.offset * dtype.width() };
            self.download(Some(&memory), start..start + dense.bytes())
        };
        match source.as_view() {
            Some(view) if view.layout.is_dense() && self.has_usage(&view.memory, BufferUsages::COPY_SRC)? => {
                download(source)
            }
            _ => self.with_scratch(self.copy(source, BufferUsages::empty())?, download),
        }
    }
}
