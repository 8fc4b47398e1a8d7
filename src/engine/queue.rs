//! Queues steps, and decides when they are submitted and which go together.

use super::allocation::{Allocation, Flag};
use super::call::{Commands, Step};
use super::device::Device;
use super::download::Readback;
use super::encode::{Binder, Encoded, Encoder, create_uniform_buffer, uniform_bytes};
use super::failures::{Flow, Outcome, Taint};
use super::index_checks::IndexCheck;
use super::{State, platform};
use crate::kernels::CopyTable;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use wgpu::ErrorFilter;

/// Work past this is submitted early, so that the GPU runs while more is planned.
const MOST_QUEUED: usize = 256;
const LEAST_UNIFORM_BYTES: u64 = 128 << 10;

/// One invalid command voids its whole submit, so only steps that run the same risks go together.
#[derive(Clone, Default, PartialEq)]
struct Risks {
    /// The serials of what might be invalid.
    serials: Vec<i64>,
    /// The steps of a batch trust the shared buffers that have worked before.
    is_batched: bool,
}

#[derive(Default)]
pub(super) struct Queue {
    /// One submit each.
    groups: Vec<(Risks, Vec<Step>)>,
    length: usize,
    /// To be mapped after the submits.
    pub readbacks: Vec<Readback>,
    flushes: u64,
    flush_is_scheduled: bool,
    open_batches: u32,
    /// Some of it must be submitted when the outermost batch ends.
    pub touches_shared: bool,
    uniform_buffer: Option<Arc<Allocation>>,
    /// What that buffer holds, since a frame loop would send the same again and again; and a spare list.
    sent: Vec<u32>,
    spare: Vec<u32>,
}

impl Queue {
    /// Whether work that is not yet submitted uses it.
    pub fn uses(&self, allocation: &Allocation) -> bool {
        allocation.last_flush.load(Relaxed) > self.flushes
    }

    pub fn is_in_batch(&self) -> bool {
        self.open_batches > 0
    }

    pub fn free_uniforms(&mut self) {
        (self.uniform_buffer, self.sent, self.spare) = Default::default();
    }

    /// The table of the last step, if that copies between the same two tensors.
    pub fn open_table(&mut self, serials: [i64; 2], taints: [&Arc<Taint>; 2]) -> Option<&mut CopyTable> {
        let is_batched = self.is_in_batch();
        let (_, steps) = self.groups.last_mut().filter(|(risks, _)| risks.is_batched == is_batched)?;
        let Step { commands: Commands::Copies(table, _), slots, flows } = steps.last_mut()? else { return None };
        let data = &flows.as_slice()[0].data;
        (0..2).all(|k| slots[k].serial == serials[k] && Arc::ptr_eq(&data[k].0, taints[k])).then_some(&mut **table)
    }

    fn risks(&self, step: &Step) -> Risks {
        let is_batched = self.is_in_batch();
        let causes = step.flows.as_slice().iter().flat_map(|flow| &flow.causes);
        let doubted =
            causes.filter(|cause| cause.outcome.failure().is_some() || cause.is_risky && !cause.outcome.is_good());
        // Other code can destroy a shared buffer at any time.
        let shared = step.slots.iter().filter(|slot| slot.is_shared.get() && !(is_batched && slot.has_worked.get()));
        let mut serials: Vec<i64> = doubted.map(|cause| cause.serial).chain(shared.map(|slot| slot.serial)).collect();
        serials.sort_unstable();
        serials.dedup();
        Risks { serials, is_batched }
    }

    fn push(&mut self, step: Step, risks: Risks) {
        for slot in step.slots.iter() {
            slot.last_flush.store(self.flushes + 1, Relaxed);
            self.touches_shared |= slot.is_shared.get();
        }
        self.length += 1;
        match self.groups.last_mut() {
            Some((last, steps)) if *last == risks => steps.push(step),
            _ => self.groups.push((risks, vec![step])),
        }
    }

    /// If a step is voided, the new tensor that it was to fill must not show an old one's data.
    fn clear_stale(&mut self, step: &Step, risks: &Risks) {
        for slot in step.slots.iter().filter(|slot| slot.is_stale.set(false) && !risks.serials.is_empty()) {
            let clear = Encoded::Clear { buffer: slot.clone(), words: 0..slot.bytes };
            self.push(Step::encoded(&[clear], &[slot], Flow::default()), Risks { serials: Vec::new(), ..*risks });
        }
    }

    fn submit(&mut self, device: &Device, steps: Vec<Step>) {
        let has_commands = |step: &Step| !matches!(&step.commands, Commands::Encoded(commands) if commands.is_empty());
        let outcome = if !steps.iter().any(has_commands) {
            Outcome::good()
        } else if steps.iter().any(can_fail) {
            self.submit_watched(device, &steps)
        } else {
            self.encode_and_submit(device, &steps);
            Outcome::good()
        };
        device.log.add(steps.into_iter().map(|step| step.flows).collect(), outcome);
    }

    fn submit_watched(&mut self, device: &Device, steps: &[Step]) -> Outcome {
        let shared = steps.iter().flat_map(|step| step.slots.iter()).filter(|slot| slot.is_shared.get());
        let flags: Vec<Arc<Flag>> = shared.map(|slot| slot.has_worked.clone()).collect();
        let scopes = platform::push_scopes(&device.raw, &[ErrorFilter::OutOfMemory, ErrorFilter::Validation]);
        self.encode_and_submit(device, steps);
        let failure = scopes.pop();
        device.outcome_of(async move {
            let failure = failure.await;
            flags.iter().for_each(|has_worked| _ = has_worked.set(failure.is_none()));
            failure
        })
    }

    fn encode_and_submit(&mut self, device: &Device, steps: &[Step]) {
        let bytes = uniform_bytes(steps.iter());
        if self.uniform_buffer.take_if(|buffer| buffer.bytes < bytes || buffer.outcome.failure().is_some()).is_some() {
            self.sent.clear();
        }
        let roomy = (bytes as u64).next_power_of_two().max(LEAST_UNIFORM_BYTES) as i64;
        let buffer = self.uniform_buffer.get_or_insert_with(|| create_uniform_buffer(device, roomy));
        let mut commands =
            device.raw.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("restride") });
        let (mut binder, mut encoder) =
            (Binder::new(device, buffer, std::mem::take(&mut self.spare)), Encoder::new(&mut commands));
        steps.iter().for_each(|step| binder.bind(step, &mut |command| encoder.encode(command)));
        drop(encoder);
        self.spare = binder.uniforms;
        if !self.sent.starts_with(&self.spare) {
            device.queue.write_buffer(buffer.buffer(), 0, bytemuck::cast_slice(&self.spare));
            std::mem::swap(&mut self.sent, &mut self.spare);
        }
        device.queue.submit([commands.finish()]);
    }
}

/// A copy between sound buffers of our own cannot, and a small read is faster without asking.
fn can_fail(step: &Step) -> bool {
    let is_plain = |command: &Encoded| matches!(command, Encoded::Clear { .. } | Encoded::CopyBuffer { .. });
    let only_copies = matches!(&step.commands, Commands::Encoded(commands) if commands.iter().all(is_plain));
    !only_copies || !step.slots.iter().all(|slot| slot.is_sound())
}

impl State {
    /// Queues a step and then its checks, and submits if that is due.
    pub(super) fn enqueue(&mut self, step: Step, checks: &[IndexCheck]) {
        self.check_encoded_before(step.flows.as_slice());
        let risks = self.queue.risks(&step);
        self.queue.clear_stale(&step, &risks);
        self.queue.push(step, risks.clone());
        for check in checks {
            // A voided step leaves no status, so its check is voided with it.
            let step = self.index_check_step(check);
            self.queue.push(step, risks.clone());
        }
        let Queue { touches_shared, length, .. } = self.queue;
        if !self.queue.is_in_batch() && (touches_shared || length >= MOST_QUEUED) {
            return self.flush();
        }
        if platform::IS_BROWSER && !std::mem::replace(&mut self.queue.flush_is_scheduled, true) {
            let engine = self.engine.clone();
            platform::finish(Box::pin(async move {
                let Some(engine) = engine.upgrade() else { return };
                let mut state = engine.lock();
                state.queue.flush_is_scheduled = false;
                state.flush();
            }));
        }
    }

    /// Queues a step, and leaves it to the caller to submit.
    pub(super) fn enqueue_quietly(&mut self, step: Step) {
        let risks = self.queue.risks(&step);
        self.queue.push(step, risks);
    }

    /// Submits now, or at the end of the batch.
    pub(super) fn submit_or_defer(&mut self) {
        self.queue.touches_shared = true;
        if !self.queue.is_in_batch() {
            self.flush();
        }
    }

    pub fn begin_batch(&mut self) {
        self.queue.open_batches += 1;
    }

    pub fn end_batch(&mut self) {
        self.queue.open_batches -= 1;
        self.submit_or_defer();
    }

    pub fn flush(&mut self) {
        self.collect_overdue_checks();
        self.send_staged();
        (self.queue.touches_shared, self.queue.length) = (false, 0);
        self.queue.flushes += 1;
        for (_, steps) in std::mem::take(&mut self.queue.groups) {
            self.queue.submit(&self.device, steps);
        }
        for readback in std::mem::take(&mut self.queue.readbacks) {
            readback.map(&self.device, self.engine.clone());
        }
    }
}
