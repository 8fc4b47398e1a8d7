//! Tensors from host data and back.

use super::Context;
use crate::dtype::DType;
use crate::engine::{HostBytes, Mapped};
use crate::error::{Result, ensure};
use crate::ops::host::{HostSpan, Strided};
use crate::source::{Expr, View};
use wgpu::BufferUsages;

impl Context {
    /// A tensor over a copy of the part of the data that it reaches.
    pub fn upload(
        &self,
        data: &dyn HostBytes,
        dtype: DType,
        shape: &[i64],
        at: Strided,
        usage: BufferUsages,
    ) -> Result<Expr> {
        let span = HostSpan::new(data.length(), dtype, shape, at)?;
        Ok(self.state().upload(data, span, dtype, usage)?.expr())
    }

    pub fn write(&self, dst: &Expr, data: &dyn HostBytes, at: Strided) -> Result<()> {
        let view = dst.view()?;
        self.state().write(&view, data, HostSpan::new(data.length(), view.dtype, &dst.shape, at)?)
    }

    /// Refuses a source that is not one element.
    pub fn check_item(source: &Expr) -> Result<()> {
        let shape = &source.shape;
        ensure!(
            source.size() == 1,
            InvalidDimensions,
            "item() needs one element, not shape {shape:?}; slice it first, or call read()"
        );
        Ok(())
    }

    /// The source's elements in row-major order, as of this call.
    pub fn read(&self, source: &Expr) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        self.state().refuse_in_program("read")?;
        let download = |dense: &Expr| {
            let View { memory, dtype, layout, .. } = dense.view()?;
            let start = if dense.size() == 0 { 0 } else { layout.offset * dtype.width() };
            self.state().download(&memory, start..start + dense.bytes())
        };
        let dense = source.as_view().filter(|view| view.layout.is_dense());
        let can_be_copied =
            dense.map_or(Ok(false), |view| self.state().has_usage(&view.memory, BufferUsages::COPY_SRC))?;
        if can_be_copied { download(source) } else { self.with_scratch(self.copy(source, None.into())?, download) }
    }

    /// Waits for all work so far, and gives the first failure since the last such call.
    pub fn synchronize(&self) -> Result<impl Future<Output = Result<()>> + use<>> {
        let waited = self.state().wait(true)?;
        Ok(async move { waited.await.map(drop) })
    }
}
