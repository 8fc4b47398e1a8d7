//! Contiguous bytes between the host and a buffer.

use super::Context;
use super::audit::{Flow, Health};
use super::memory::Tenant;
use super::pool::Allocation;
use super::work::Work;
use crate::error::{Error, Result, error};
use crate::source::Memory;
use futures_channel::oneshot;
use std::ops::Range;
use std::rc::Rc;
use wgpu::BufferUsages;

/// Bytes on the host. JavaScript's stay in JavaScript's memory.
pub(crate) trait HostBytes {
    fn length(&self) -> i64;
    /// Queues a write of whole words.
    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64);
    fn byte(&self, index: i64) -> u8;
}

impl HostBytes for &[u8] {
    fn length(&self) -> i64 {
        self.len() as i64
    }

    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64) {
        queue.write_buffer(buffer, at as u64, &self[range.start as usize..range.end as usize]);
    }

    fn byte(&self, index: i64) -> u8 {
        self[index as usize]
    }
}

/// Bytes that were read back, in a staging buffer that returns to the pool when this is dropped.
pub(crate) struct Mapped {
    context: Rc<Context>,
    staging: Rc<Allocation>,
    /// Whole words are mapped, and this is the part that was asked for.
    pub range: Range<i64>,
}

impl Mapped {
    pub fn view(&self) -> Result<wgpu::BufferView> {
        self.staging.buffer().get_mapped_range(..whole_words(self.range.end)).map_err(|_| self.context.why_unmappable())
    }

    pub fn to_vec<T: bytemuck::Pod>(&self) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(&self.view()?[self.range.start as usize..self.range.end as usize]))
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        if self.context.check_alive().is_ok() {
            self.staging.buffer().unmap();
            self.context.pool.borrow_mut().give_back(self.staging.clone());
        }
    }
}

fn whole_words(bytes: i64) -> u64 {
    (bytes.max(1) as u64).next_multiple_of(4)
}

impl Context {
    pub fn has_usage(&self, memory: &Memory, usage: BufferUsages) -> Result<bool> {
        Ok(self.tenant(memory)?.allocation.buffer().usage().contains(usage))
    }

    /// Writes a range of the host's bytes from a word boundary on, and zeros to the end of the last word.
    pub fn upload(&self, memory: &Memory, at: i64, data: &dyn HostBytes, range: Range<i64>) -> Result<()> {
        let tenant = self.tenant(memory)?;
        let (buffer, bytes) = (tenant.allocation.buffer(), range.end - range.start);
        let tail = range.end - bytes % 4;
        self.write_now(&tenant, bytes == memory.bytes, !tenant.allocation.is_sound(), &mut || {
            data.send(range.start..tail, &self.queue, buffer, at);
            if tail < range.end {
                let word = [0, 1, 2, 3].map(|k| if tail + k < range.end { data.byte(tail + k) } else { 0 });
                self.queue.write_buffer(buffer, (at + tail - range.start) as u64, &word);
            }
            Ok(())
        })
    }

    /// Runs a write through the queue, which would overtake commands that are not yet submitted.
    pub(super) fn write_now(
        &self,
        tenant: &Tenant,
        replaces: bool,
        can_fail: bool,
        write: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        if tenant.allocation.queued.get() {
            self.flush();
        }
        let mut written = Ok(());
        let outcome = self.watch_if(can_fail, &[wgpu::ErrorFilter::Validation], &mut || written = write());
        written?;
        let mut causes = vec![tenant.allocation.health.clone()];
        causes.extend(outcome);
        self.audit.flow(Flow { causes, outputs: vec![tenant.data.clone()], replaces, ..Flow::default() });
        self.audit.replay();
        Ok(())
    }

    /// A range of a buffer as of this call. With no memory it waits for all work so far, and gives
    /// the first failure since the last such call.
    pub fn download(
        self: &Rc<Self>,
        memory: Option<&Memory>,
        range: Range<i64>,
    ) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        let first_word = range.start & -4;
        let range = range.start - first_word..range.end - first_word;
        let bytes = whole_words(range.end);
        let mut work = Work::default();
        let source = memory.map(|memory| self.tenant(memory)).transpose()?.map(|tenant| work.read(tenant));
        let staging = work.hold(self.acquire(bytes as i64, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?.0);
        let (target, outcome) = (staging.clone(), Health::default());
        match source.filter(|_| !range.is_empty()) {
            Some(source) => work.encode(move |encoder| {
                encoder.copy_buffer_to_buffer(source.buffer(), first_word as u64, target.buffer(), 0, bytes)
            }),
            // Any command makes the mapping wait for the work before it.
            None => work.encode(move |encoder| encoder.clear_buffer(target.buffer(), 0, Some(4))),
        }
        work.flow.outputs.push(outcome.clone());
        self.enqueue(work);
        self.flush();

        let (reply, mapping) = oneshot::channel();
        let mut reply = Some(reply);
        // Mapping a buffer that failed to allocate raises an error, which the answer below already holds.
        self.watch_if(!staging.is_sound(), &[wgpu::ErrorFilter::Validation], &mut || {
            let reply = reply.take();
            staging.buffer().map_async(wgpu::MapMode::Read, ..bytes, move |result| {
                // Nobody is left to tell if the reader went away.
                let _ = reply.map(|reply| reply.send(result.is_ok()));
            });
        });
        let answer = self.audit.ask(memory.map(|_| outcome));
        let context = self.clone();
        Ok(async move {
            #[cfg(target_arch = "wasm32")]
            let _waiting = context.nudger.keep_looking(&context.queue);
            // Natively nothing happens until the device is polled. A failure shows in the mapping.
            let _ = context.device.poll(wgpu::PollType::wait_indefinitely());
            let mapped = (mapping.await == Ok(true)).then(|| Mapped { context: context.clone(), staging, range });
            let failure = answer.await.ok().flatten();
            context.check_alive()?;
            failure.map_or_else(|| mapped.ok_or_else(|| context.why_unmappable()), Err)
        })
    }

    /// Our own staging buffers fail to map only with the device, which may not have said so yet.
    fn why_unmappable(&self) -> Error {
        self.lost.store(true, std::sync::atomic::Ordering::Relaxed);
        self.check_alive().err().unwrap_or_else(|| error!(DeviceLost, ""))
    }

    /// Fails a tensor's data, from this point on, if `judge` finds fault with four words of `evidence`.
    pub fn guard(
        self: &Rc<Self>,
        memory: &Memory,
        evidence: &Memory,
        judge: impl Fn(&[u32]) -> Option<Error> + 'static,
    ) -> Result<()> {
        let data = self.tenant(memory)?.data;
        let words = self.download(Some(evidence), 0..16)?;
        let verdict = self.audit.check(Box::pin(async move { judge(&words.await.ok()?.to_vec().ok()?) }));
        self.audit.flow(Flow { causes: vec![verdict], outputs: vec![data], ..Flow::default() });
        self.audit.replay();
        Ok(())
    }
}
