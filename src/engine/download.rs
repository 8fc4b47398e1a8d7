//! Bytes from a buffer back to the host.

use super::allocation::{Allocation, Request};
use super::call::Step;
use super::device::Device;
use super::encode::Encoded;
use super::failures::{Flow, Taint};
use super::platform::{self, MapFailure, OnMapped};
use super::tensors::Storage;
use super::{Engine, State};
use crate::error::{Error, Result, error};
use crate::source::Memory;
use futures_channel::oneshot;
use std::ops::Range;
use std::sync::{Arc, Weak};
use wgpu::{BufferUsages, ErrorFilter};

/// Bytes that were read back, in a buffer that returns to the pool when this is dropped.
pub(crate) struct Mapped {
    engine: Weak<Engine>,
    buffer: Arc<Allocation>,
    /// Whole words are mapped, and this is the part that was asked for.
    range: Range<i64>,
}

fn whole_words(bytes: i64) -> i64 {
    (bytes.max(1) + 3) & -4
}

fn out_of_host_memory() -> Error {
    error!(OutOfMemory, "there is too little memory to read this back; read it in slices")
}

impl Mapped {
    #[cfg(target_arch = "wasm32")]
    pub fn array(&self) -> Result<js_sys::Uint8Array> {
        let words =
            platform::mapped_array(self.buffer.buffer(), whole_words(self.range.end)).ok_or_else(out_of_host_memory)?;
        Ok(words.subarray(self.range.start as u32, self.range.end as u32))
    }

    pub fn to_vec<T: bytemuck::Pod>(&self) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); (self.range.end - self.range.start) as usize / size_of::<T>()];
        if items.is_empty() {
            return Ok(items);
        }
        #[cfg(target_arch = "wasm32")]
        self.array()?.copy_to(bytemuck::cast_slice_mut(&mut items));
        #[cfg(not(target_arch = "wasm32"))]
        {
            let words = self.buffer.buffer().get_mapped_range(..whole_words(self.range.end) as u64);
            let bytes = &words.map_err(|_| out_of_host_memory())?[self.range.start as usize..self.range.end as usize];
            bytemuck::cast_slice_mut(&mut items).copy_from_slice(bytes);
        }
        Ok(items)
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.upgrade().filter(|engine| engine.device.check_alive().is_ok()) {
            platform::unmap(self.buffer.buffer());
            engine.lock().pool.give_back(self.buffer.clone());
        }
    }
}

/// A copy to the host that waits for its submit.
pub(super) struct Readback {
    buffer: Arc<Allocation>,
    range: Range<i64>,
    on_mapped: OnMapped<Result<Mapped>>,
}

impl Readback {
    pub fn map(self, device: &Arc<Device>, engine: Weak<Engine>) {
        let Readback { buffer, range, on_mapped } = self;
        let start = || platform::map_for_reading(&device.raw, &device.queue, buffer.buffer(), whole_words(range.end));
        // Mapping a buffer that failed to allocate raises an error, which the log already holds.
        let mapping = if buffer.is_sound() { start() } else { device.watch(&[ErrorFilter::Validation], start).0 };
        let device_later = device.clone();
        device.tasks.wait(Box::pin(async move {
            on_mapped(match mapping.await {
                Ok(()) => Ok(Mapped { engine, buffer, range }),
                Err(MapFailure::OutOfMemory) => Err(out_of_host_memory()),
                Err(MapFailure::Refused) => Err(why_unmappable(&device_later, &buffer)),
            });
        }));
    }
}

/// A valid buffer of ours fails to map only with the device, which may not have said so yet.
fn why_unmappable(device: &Device, buffer: &Allocation) -> Error {
    if let Some(failure) = buffer.outcome.failure() {
        return failure.clone();
    }
    device.mark_lost();
    device.check_alive().expect_err("the device is lost")
}

impl State {
    /// Queues a copy of a range of bytes, or with none a wait. `on_mapped` runs outside the engine's lock.
    /// Gives the data that the copy's own failure reaches.
    pub(super) fn read_back(
        &mut self,
        source: Option<(&Storage, Range<i64>)>,
        on_mapped: OnMapped<Result<Mapped>>,
    ) -> Result<Arc<Taint>> {
        let range = source.as_ref().map_or(0..0, |source| source.1.clone());
        let (first_word, mut flow) = (range.start & -4, Flow::default());
        let range = range.start - first_word..range.end - first_word;
        let request =
            Request::buffer(&self.device, whole_words(range.end), BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let target = Storage::new(self.pool.take(&self.device, request));
        let (to, mut slots) = (target.allocation.clone(), vec![&target.allocation]);
        let command = match source {
            Some((from, _)) if !range.is_empty() => {
                let words = first_word..first_word + whole_words(range.end);
                Encoded::CopyBuffer { from: from.allocation.clone(), words, to, at: 0 }
            }
            // Any command makes the mapping wait for the work before it.
            _ => Encoded::Clear { buffer: to, words: 0..4 },
        };
        if let Some((from, _)) = source {
            flow.add(from, false);
            slots.push(&from.allocation);
        }
        flow.add(&target, true);
        self.enqueue_quietly(Step::encoded(&[command], &slots, flow));
        self.queue.readbacks.push(Readback { buffer: target.allocation, range, on_mapped });
        Ok(target.taint)
    }

    /// A range of a buffer as of this call.
    pub fn download(
        &mut self,
        memory: &Memory,
        range: Range<i64>,
    ) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        let storage = self.storage(memory)?.clone();
        self.download_or_wait(Some((&storage, range)), true)
    }

    /// Waits for all work so far. With `reports`, it gives the first failure since the last such call.
    pub fn wait(&mut self, reports: bool) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        self.device.check_alive()?;
        self.download_or_wait(None, reports)
    }

    fn download_or_wait(
        &mut self,
        source: Option<(&Storage, Range<i64>)>,
        reports: bool,
    ) -> Result<impl Future<Output = Result<Mapped>> + use<>> {
        self.collect_index_checks();
        let ((reply, mapping), is_of_everything) = (oneshot::channel(), source.is_none() && reports);
        // Nobody is left to tell if the reader went away.
        let read = self.read_back(source, Box::new(move |mapped| drop(reply.send(mapped))));
        self.flush();
        let answer = self.device.log.ask((!is_of_everything).then_some(read?));
        let (device, engine) = (self.device.clone(), self.engine.upgrade());
        Ok(async move {
            let (mapped, failure) = (mapping.await, answer.await.ok().flatten());
            drop(engine);
            device.check_alive()?;
            failure.map_or_else(|| mapped.unwrap_or_else(|_| Err(error!(Internal, "a read was dropped"))), Err)
        })
    }
}
