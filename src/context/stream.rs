//! A tensor filled from a stream of its row-major bytes, a part at a time.

use super::Context;
use crate::engine::HostBytes;
use crate::error::{Result, ensure};
use crate::layout::Layout;
use crate::ops::host::{HostSpan, Strided};
use crate::source::Expr;
use wgpu::BufferUsages;

/// Larger parts hold more host memory. Smaller ones wait more often, and write a transposed view in shorter runs.
const PART_BYTES: i64 = 8 << 20;

impl Context {
    /// Refuses a tensor that a stream cannot fill, and gives the bytes in each part but the last.
    pub fn begin_stream(&self, dst: &Expr) -> Result<i64> {
        self.state().refuse_in_program("writeStream")?;
        dst.view()?.check_writable()?;
        Ok(PART_BYTES.min(self.0.device.limits.buffer_bytes).min(dst.bytes()))
    }

    /// Refuses a stream that has too many bytes already, or has ended with too few.
    pub fn check_stream(dst: &Expr, received: i64, has_ended: bool) -> Result<()> {
        let wanted = dst.bytes();
        ensure!(
            received == wanted || received < wanted && !has_ended,
            InvalidDimensions,
            "the stream has too {} bytes: {received}{}, where {}{:?} takes {wanted}",
            if received < wanted { "few" } else { "many" },
            if has_ended { "" } else { " or more" },
            dst.dtype(),
            dst.shape
        );
        Ok(())
    }

    /// Stores the part that begins at a byte of the stream. The future ends when its copies on the host are gone.
    pub fn write_part(
        &self,
        dst: &Expr,
        start: i64,
        part: &dyn HostBytes,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        let view = dst.view()?;
        let (first, count) = (start / view.dtype.width(), part.length() / view.dtype.width());
        let pieces = view.layout.cover(first..first + count);
        if let [piece] = &pieces[..] {
            let span = HostSpan::new(part.length(), view.dtype, &piece.shape, Strided::default())?;
            self.state().write(&view.with_layout(piece.clone()), part, span)?;
        } else {
            let uploaded = self.upload(part, view.dtype, &[count], Strided::default(), BufferUsages::empty())?;
            self.with_scratch(uploaded, |uploaded| {
                let mut from = uploaded.view()?;
                for piece in pieces {
                    from.layout = Layout { offset: from.layout.offset, ..Layout::dense(&piece.shape) };
                    self.state().set(&view.with_layout(piece), &from.expr())?;
                    from.layout.offset += from.layout.size();
                }
                Ok(())
            })?;
        }
        let waited = self.state().wait(false)?;
        Ok(async move { waited.await.map(drop) })
    }
}
