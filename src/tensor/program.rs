//! Calls that are recorded once and run many times.

use super::Gpu;
use crate::engine::ProgramId;
use crate::error::Result;

/// The calls that a function made, ready to run any number of times.
///
/// Each run reads its tensors as they are then. The program owns the tensors that the function made.
///
/// ```
/// use restride::Gpu;
///
/// # pollster::block_on(async {
/// let gpu = Gpu::new().await?;
/// let x = gpu.from_slice(&[1, 2, 3], &[3])?;
/// let reverse = gpu.record(|| x.flip(0)?.copy())?;
/// x.write(&[4, 5, 6])?;
/// reverse.run()?;
/// assert_eq!(reverse.result().read::<i32>().await?, [6, 5, 4]);
/// # Ok::<(), restride::Error>(())
/// # }).unwrap();
/// ```
pub struct Program<T> {
    handle: Handle,
    result: T,
}

struct Handle {
    gpu: Gpu,
    id: ProgramId,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.gpu.context.state().release_program(self.id, false);
    }
}

/// Ends the recording also if the function panics.
struct Recording<'a>(&'a Gpu);

impl Recording<'_> {
    fn end(&self) -> Handle {
        let id = self.0.context.state().end_program();
        Handle { gpu: self.0.clone(), id }
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

impl Gpu {
    /// Calls `work` once and runs nothing. Only this thread's calls are recorded.
    ///
    /// Inside it, data from the host becomes a constant at once, and `read` and `write` are errors.
    pub fn record<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Program<T>> {
        self.context.state().begin_program()?;
        let recording = Recording(self);
        let result = work()?;
        Ok(Program { handle: std::mem::ManuallyDrop::new(recording).end(), result })
    }
}

impl<T> Program<T> {
    /// What the function returned.
    pub fn result(&self) -> &T {
        &self.result
    }

    /// Queues one run.
    pub fn run(&self) -> Result<()> {
        self.handle.gpu.context.state().run_program(self.handle.id)
    }

    /// Adds one run to your encoder, after submitting what is queued. From now on its buffers count as shared.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.handle.gpu.context.state().encode_program(self.handle.id, encoder)
    }

    /// Readies its fastest kernels ahead of a run.
    pub async fn compile(&self) -> Result<()> {
        let compiled = self.handle.gpu.context.state().compile_program(self.handle.id)?;
        compiled.await
    }

    /// Frees it and its tensors now. An encoder that holds it must have been submitted.
    pub fn dispose(&self) {
        self.handle.gpu.context.state().release_program(self.handle.id, true);
    }
}
