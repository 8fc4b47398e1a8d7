//! Bad indices in tensors. Their statuses gather in one buffer, which travels with the next read.

use super::allocation::Allocation;
use super::call::Step;
use super::encode::Encoded;
use super::failures::{Flow, Outcome, Taint};
use super::tensors::Storage;
use super::{Mapped, State, platform};
use crate::error::Result;
use crate::recording::IndexedAxis;
use std::sync::{Arc, Weak};

/// An app that never reads hears of a bad index after this many checks or flushes, or in a browser after this long.
const MOST_PENDING: usize = 512;
const MOST_FLUSHES: u32 = 64;
const LONGEST_WAIT_MS: i32 = 250;
const STATUS_BYTES: i64 = 8;

#[derive(Clone)]
pub(super) struct IndexCheck {
    /// Holds a bad index, or 0.
    pub status: Arc<Allocation>,
    pub axis: IndexedAxis,
    /// A program keeps the status, and may have it checked again without running.
    pub is_kept: bool,
    /// The data that a bad index spoils.
    pub reaches: Vec<Arc<Taint>>,
}

#[derive(Default)]
pub(super) struct IndexChecks {
    /// Holds the status of each pending check.
    gathered: Option<Storage>,
    pending: Vec<(IndexedAxis, Outcome)>,
    flushes_waited: u32,
    has_timer: bool,
    /// Those of programs in the app's encoders, which may have run at any time.
    pub encoded: Vec<Weak<[IndexCheck]>>,
}

impl Drop for IndexChecks {
    fn drop(&mut self) {
        self.pending.iter().for_each(|(_, outcome)| outcome.settle(None));
    }
}

impl State {
    /// The step that moves a status to the gathered ones. The log waits there until they are collected.
    pub(super) fn index_check_step(&mut self, check: &IndexCheck) -> Step {
        if self.index_checks.pending.len() == MOST_PENDING {
            self.collect_pending();
        }
        self.start_timer();
        let create = || Allocation::scratch(&self.device, MOST_PENDING as i64 * STATUS_BYTES);
        let to = self.index_checks.gathered.get_or_insert_with(|| Storage::new(create())).allocation.clone();
        let (at, outcome) = (self.index_checks.pending.len() as i64 * STATUS_BYTES, Outcome::default());

        let mut flow = Flow::default();
        flow.depend_on_allocation(&to);
        flow.depend_on(&outcome, -1, false);
        // An earlier failure is the deeper cause.
        flow.data.extend(check.reaches.iter().flat_map(|taint| [(taint.clone(), false), (taint.clone(), true)]));
        self.index_checks.pending.push((check.axis, outcome));
        let commands = [
            Encoded::CopyBuffer { from: check.status.clone(), words: 0..STATUS_BYTES, to: to.clone(), at },
            Encoded::Clear { buffer: check.status.clone(), words: 0..STATUS_BYTES },
        ];
        Step::encoded(&commands[..1 + usize::from(check.is_kept)], &[&check.status, &to], flow)
    }

    fn start_timer(&mut self) {
        if std::mem::replace(&mut self.index_checks.has_timer, true) {
            return;
        }
        let engine = self.engine.clone();
        platform::after(LONGEST_WAIT_MS, move || {
            let Some(engine) = engine.upgrade() else { return };
            let mut state = engine.lock();
            state.index_checks.has_timer = false;
            state.collect_pending();
            state.flush();
        });
    }

    /// Queues the reading of every status so far.
    pub(super) fn collect_index_checks(&mut self) {
        self.check_encoded(&|_| true);
        self.collect_pending();
    }

    /// A step that reads or overwrites the result of an encoded program must come after that program's check.
    /// Gives whether it queued any.
    pub(super) fn check_encoded_before(&mut self, flows: &[Flow]) -> bool {
        let (used, before) = (|| flows.iter().flat_map(|flow| &flow.data), self.index_checks.pending.len());
        self.check_encoded(&|check| used().any(|(own, _)| check.reaches.iter().any(|taint| Arc::ptr_eq(taint, own))));
        self.index_checks.pending.len() != before
    }

    fn check_encoded(&mut self, is_wanted: &dyn Fn(&IndexCheck) -> bool) {
        self.index_checks.encoded.retain(|checks| checks.strong_count() > 0);
        for checks in self.index_checks.encoded.clone().iter().filter_map(Weak::upgrade) {
            for check in checks.iter().filter(|check| is_wanted(check)) {
                let step = self.index_check_step(check);
                self.enqueue_quietly(step);
            }
        }
    }

    /// Called before each flush.
    pub(super) fn collect_overdue_checks(&mut self) {
        self.index_checks.flushes_waited += u32::from(!self.index_checks.pending.is_empty());
        if self.index_checks.flushes_waited >= MOST_FLUSHES {
            self.collect_pending();
        }
    }

    fn collect_pending(&mut self) {
        self.index_checks.flushes_waited = 0;
        let Some(gathered) = self.index_checks.gathered.clone().filter(|_| !self.index_checks.pending.is_empty())
        else {
            return;
        };
        let (pending, log) = (std::mem::take(&mut self.index_checks.pending), self.device.log.clone());
        let (words, device) = (0..pending.len() as i64 * STATUS_BYTES, self.device.clone());
        let on_mapped = Box::new(move |mapped: Result<Mapped>| {
            let statuses = mapped.and_then(|mapped| mapped.to_vec::<u64>());
            for (k, (axis, outcome)) in pending.iter().enumerate() {
                outcome.settle(match &statuses {
                    Ok(statuses) => (statuses[k] != 0).then(|| axis.out_of_range(statuses[k])),
                    // Indices that cannot be checked cannot be trusted, but a dead context reports nothing.
                    Err(failure) => device.check_alive().ok().map(|()| failure.clone()),
                });
            }
            log.advance();
        });
        self.read_back(Some((&gathered, words.clone())), on_mapped).expect("a few statuses fit in a buffer");
        let clear = Encoded::Clear { buffer: gathered.allocation.clone(), words };
        self.enqueue_quietly(Step::encoded(&[clear], &[&gathered.allocation], Flow::default()));
        self.index_checks.gathered.take_if(|gathered| gathered.allocation.outcome.failure().is_some());
    }
}
