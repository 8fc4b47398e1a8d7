//! Queues work, and decides when it is submitted and what goes together.

use super::audit::{Health, watch};
use super::work::{Command, Work};
use super::{Context, platform};
use std::rc::Rc;
use wgpu::ErrorFilter;

/// Work past this is submitted early, so that the GPU runs while more is planned.
const MOST_QUEUED: usize = 256;

#[derive(Default)]
pub(super) struct Queued {
    work: Vec<Work>,
    flush_is_scheduled: bool,
    open_batches: u32,
    /// Some of it must be submitted when the outermost batch ends.
    touches_shared: bool,
}

impl Context {
    pub(super) fn enqueue(self: &Rc<Self>, work: Work) {
        let mut queued = self.queued.borrow_mut();
        for allocation in &work.allocations {
            allocation.queued.set(true);
            queued.touches_shared |= allocation.shared.get();
        }
        queued.work.push(work);
        let is_due = queued.open_batches == 0 && (queued.touches_shared || queued.work.len() >= MOST_QUEUED);
        let schedule = platform::HAS_EVENT_LOOP && !is_due && !std::mem::replace(&mut queued.flush_is_scheduled, true);
        drop(queued);
        if is_due {
            self.flush();
        } else if schedule {
            let context = self.clone();
            platform::spawn(Box::pin(async move {
                context.queued.borrow_mut().flush_is_scheduled = false;
                context.flush();
            }));
        }
    }

    pub fn begin_batch(&self) {
        self.queued.borrow_mut().open_batches += 1;
    }

    pub fn end_batch(&self) {
        let mut queued = self.queued.borrow_mut();
        queued.open_batches -= 1;
        if queued.open_batches == 0 {
            drop(queued);
            self.flush();
        }
    }

    pub fn flush(&self) {
        let mut queued = self.queued.borrow_mut();
        queued.touches_shared = false;
        let mut work = std::mem::take(&mut queued.work);
        drop(queued);
        if work.is_empty() {
            return;
        }
        for group in work.chunk_by_mut(|a, b| a.suspects == b.suspects) {
            let can_fail = group.iter().any(can_fail);
            let mut submit = || {
                let encoder = &mut *self.encoder.borrow_mut();
                group.iter_mut().for_each(|work| encoder.encode(work));
                encoder.submit();
            };
            let outcome = self.watch_if(can_fail, &[ErrorFilter::OutOfMemory, ErrorFilter::Validation], &mut submit);
            for work in group {
                work.allocations.iter().for_each(|allocation| allocation.queued.set(false));
                work.flow.causes.extend(outcome.clone());
                self.audit.flow(std::mem::take(&mut work.flow));
            }
        }
        self.audit.replay();
    }

    /// Runs wgpu calls, and gives the health of their outcome if they can fail.
    pub(super) fn watch_if(&self, can_fail: bool, filters: &[ErrorFilter], calls: &mut dyn FnMut()) -> Option<Health> {
        if can_fail {
            return Some(self.audit.check(watch(&self.device, filters, calls)));
        }
        calls();
        None
    }
}

/// A copy between sound buffers of our own cannot, and a small read is faster without asking.
fn can_fail(work: &Work) -> bool {
    match work.command {
        Some(Command::Run(_)) => true,
        Some(Command::Encode(_)) => !work.allocations.iter().all(|allocation| allocation.is_sound()),
        None => false,
    }
}
