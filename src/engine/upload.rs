//! Host data into tensors: straight through the queue, or gathered with other small writes into one upload.

use super::State;
use super::allocation::{Allocation, Request, TENSOR_USAGES};
use super::failures::{Flow, Flows, Outcome};
use super::tensors::Storage;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Layout;
use crate::ops::host::HostSpan;
use crate::source::{Memory, View};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BufferUsages, ErrorFilter};

const STAGING_BYTES: i64 = 1 << 20;
/// A write of up to this share of the staging buffer goes through it.
const STAGED_SHARE: i64 = 8;

/// Bytes on the host. JavaScript's stay in JavaScript's memory, unless they are few.
pub(crate) trait HostBytes {
    fn length(&self) -> i64;
    /// Queues a write of whole words.
    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64);
    fn copy_to(&self, start: i64, out: &mut [u8]);
}

impl HostBytes for &[u8] {
    fn length(&self) -> i64 {
        self.len() as i64
    }

    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64) {
        queue.write_buffer(buffer, at as u64, &self[range.start as usize..range.end as usize]);
    }

    fn copy_to(&self, start: i64, out: &mut [u8]) {
        out.copy_from_slice(&self[start as usize..][..out.len()]);
    }
}

#[derive(Default)]
pub(super) struct Staging {
    /// The buffer that queued copies read, and what it must hold by then.
    memory: Option<Memory>,
    bytes: Vec<u8>,
    /// Stands in for the source of a copy within one buffer.
    unused_source: Option<Arc<Allocation>>,
}

impl State {
    fn staging_bytes(&self) -> i64 {
        STAGING_BYTES.min(1 << self.device.limits.binding_bytes.ilog2())
    }

    pub(super) fn unused_source(&mut self) -> Arc<Allocation> {
        self.staging.unused_source.take_if(|known| known.outcome.failure().is_some() || known.is_shared.get());
        self.staging.unused_source.get_or_insert_with(|| Allocation::scratch(&self.device, 16)).clone()
    }

    /// A new tensor over a copy of the span. A program keeps it as a constant.
    pub fn upload(&mut self, data: &dyn HostBytes, span: HostSpan, dtype: DType, usage: BufferUsages) -> Result<View> {
        let memory = self.allocate_constant(span.length(), usage)?;
        let whole = View::dense(memory, DType::Uint8, &[span.length()]);
        let bytes = HostSpan { bytes: span.bytes, layout: whole.layout.clone() };
        let written = self.outside_programs(|state| state.write(&whole, data, bytes));
        written.inspect_err(|_| self.release(memory.id, true))?;
        Ok(View { memory, dtype, layout: span.layout, atomic: false })
    }

    pub(super) fn write_zeros(&mut self, dst: &View) -> Result<()> {
        let span = HostSpan { bytes: 0..dst.dtype.width(), layout: Layout::flat(&dst.layout.shape) };
        self.write(dst, &&[0; 16][..], span)
    }

    /// The span has the shape of `dst`.
    pub fn write(&mut self, dst: &View, data: &dyn HostBytes, span: HostSpan) -> Result<()> {
        self.refuse_in_program("write")?;
        let allocation = &self.storage(&dst.memory)?.allocation;
        dst.check_writable()?;
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let at = dst.layout.offset * dst.dtype.width();
        // The queue writes whole words. The spare end of a buffer may take the rest of one, until others can see it.
        let end = at + span.length();
        let is_on_words = at % 4 == 0 && (end % 4 == 0 || end == dst.memory.bytes && !allocation.is_shared.get());
        let is_dense = span.layout.is_dense() && dst.layout.is_dense();
        let is_direct = is_on_words && is_dense && allocation.buffer().usage().contains(BufferUsages::COPY_DST);
        let is_small = span.length() <= self.staging_bytes() / STAGED_SHARE;
        if is_direct && !(is_small && self.queue.uses(allocation)) {
            return self.send(&dst.memory, at, data, span.bytes);
        }
        if is_small {
            let staged = self.stage(data, span, dst.dtype)?;
            return self.set(dst, &staged.expr());
        }
        let uploaded = self.upload(data, span, dst.dtype, BufferUsages::empty())?;
        let stored = self.set(dst, &uploaded.expr());
        self.release(uploaded.memory.id, true);
        stored
    }

    /// Writes from a word boundary on, and zeros to the end of the last word.
    fn send(&mut self, memory: &Memory, at: i64, data: &dyn HostBytes, range: Range<i64>) -> Result<()> {
        let (storage, device) = (self.storage(memory)?.clone(), self.device.clone());
        let (buffer, length) = (storage.allocation.buffer(), range.end - range.start);
        let (tail, mut last_word) = (range.end - length % 4, [0; 4]);
        self.write_through_queue(&storage, length == memory.bytes, !storage.allocation.is_sound(), &mut || {
            data.send(range.start..tail, &device.queue, buffer, at);
            if tail < range.end {
                data.copy_to(tail, &mut last_word[..(length % 4) as usize]);
                device.queue.write_buffer(buffer, (at + tail - range.start) as u64, &last_word);
            }
            Ok(())
        })
    }

    /// Such a write would overtake commands that are not yet submitted.
    fn write_through_queue(
        &mut self,
        storage: &Storage,
        replaces: bool,
        can_fail: bool,
        write: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut flow = Flow { replaces, ..Flow::default() };
        flow.add(storage, true);
        if self.check_encoded_before(std::slice::from_ref(&flow)) || self.queue.uses(&storage.allocation) {
            self.flush();
        }
        let (written, outcome) =
            if can_fail { self.device.watch(&[ErrorFilter::Validation], write) } else { (write(), Outcome::good()) };
        written?;
        storage.allocation.is_stale.set(false);
        self.device.log.add(vec![Flows::One(flow)], outcome);
        Ok(())
    }

    /// Lets `fill` write a texture through the queue, as the browser does with an image.
    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub fn fill_texture(&mut self, memory: &Memory, fill: &dyn Fn(&wgpu::Texture) -> Result<()>) -> Result<()> {
        // The image may be a canvas that queued work draws on.
        if self.queue.touches_shared {
            self.flush();
        }
        let storage = self.storage(memory)?.clone();
        self.write_through_queue(&storage, true, true, &mut || fill(storage.allocation.texture()))
    }

    /// Gives the view of the staging buffer that will hold the span.
    fn stage(&mut self, data: &dyn HostBytes, mut span: HostSpan, dtype: DType) -> Result<View> {
        let capacity = self.staging_bytes();
        if self.staging.bytes.len() as i64 + span.length() > capacity {
            if self.queue.is_in_batch() { self.send_staged() } else { self.flush() }
        }
        let memory = match self.staging.memory {
            Some(memory) => memory,
            None => {
                let request = Request::buffer(&self.device, capacity, TENSOR_USAGES)?;
                let allocation = self.pool.take_if(&self.device, request, &|cached| !self.queue.uses(cached));
                *self.staging.memory.insert(self.tensors.add(Storage::new(allocation), capacity, false))
            }
        };
        let (start, length) = (self.staging.bytes.len(), span.length() as usize);
        self.staging.bytes.resize((start + length).next_multiple_of(16), 0);
        data.copy_to(span.bytes.start, &mut self.staging.bytes[start..][..length]);
        span.layout.offset += start as i64 / dtype.width();
        Ok(View { memory, dtype, layout: span.layout, atomic: false })
    }

    /// Uploads the small writes so far. The next one starts another buffer.
    pub(super) fn send_staged(&mut self) {
        let Some(staged) = self.staging.memory.take().and_then(|memory| self.tensors.release(memory.id, true)) else {
            return;
        };
        let write = || self.device.queue.write_buffer(staged.buffer(), 0, &self.staging.bytes);
        // If the buffer is invalid, the copies that read it say so.
        if staged.is_sound() {
            write()
        } else {
            self.device.watch(&[ErrorFilter::Validation], write).0
        }
        self.staging.bytes.clear();
        self.pool.give_back(staged);
    }
}
