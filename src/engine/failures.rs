//! Follows failures that only the GPU sees to every result that depends on them.
//!
//! WebGPU reports a failure late, after more work has been queued on top of it. So each step is
//! logged with what it reads and writes, and the log advances in order as the outcomes come in.

use super::lock;
use super::platform::ErrorHandler;
use crate::error::Error;
use futures_channel::oneshot;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

/// Whether an allocation, a compile, a submit or a check of indices worked. It is known late.
#[derive(Clone, Default)]
pub(super) struct Outcome(Arc<OnceLock<Option<Error>>>);

impl Outcome {
    pub fn good() -> Outcome {
        Outcome(Arc::new(None.into()))
    }

    /// Only the first word counts.
    pub fn settle(&self, failure: Option<Error>) {
        self.0.get_or_init(|| failure);
    }

    pub fn is_settled(&self) -> bool {
        self.0.get().is_some()
    }

    /// False also while it is not settled.
    pub fn is_good(&self) -> bool {
        matches!(self.0.get(), Some(None))
    }

    pub fn failure(&self) -> Option<&Error> {
        self.0.get()?.as_ref()
    }
}

/// The failure that has reached a tensor's data, as far as the log has advanced.
#[derive(Default)]
pub(super) struct Taint(Mutex<Option<Error>>);

impl Taint {
    pub fn failure(&self) -> Option<Error> {
        lock(&self.0).clone()
    }
}

/// Something that a step needs in order to run at all.
#[derive(Clone)]
pub(super) struct Cause {
    pub outcome: Outcome,
    pub serial: i64,
    /// It may well fail, so its steps are submitted apart from the rest until that is known.
    pub is_risky: bool,
}

/// One step, as far as failures travel through it.
#[derive(Clone, Default)]
pub(super) struct Flow {
    /// The deepest first.
    pub causes: Vec<Cause>,
    /// Each with whether the step writes it.
    pub data: Vec<(Arc<Taint>, bool)>,
    /// It writes every byte of its outputs, which cures them.
    pub replaces: bool,
}

impl Flow {
    pub fn depend_on(&mut self, outcome: &Outcome, serial: i64, is_risky: bool) {
        if !outcome.is_good() {
            self.causes.push(Cause { outcome: outcome.clone(), serial, is_risky });
        }
    }

    pub fn taints(&self, written: bool) -> impl Iterator<Item = &Arc<Taint>> {
        self.data.iter().filter(move |data| data.1 == written).map(|data| &data.0)
    }
}

/// The flow of a call, or those of a program.
pub(super) enum Flows {
    One(Flow),
    Many(Arc<[Flow]>),
}

impl Flows {
    pub fn as_slice(&self) -> &[Flow] {
        match self {
            Flows::One(flow) => std::slice::from_ref(flow),
            Flows::Many(flows) => flows,
        }
    }
}

enum Entry {
    Submitted {
        steps: Vec<Flows>,
        outcome: Outcome,
    },
    /// Of one tensor's data, or else of everything since the last such question.
    Question(Option<Arc<Taint>>, oneshot::Sender<Option<Error>>),
}

impl Entry {
    fn is_settled(&self) -> bool {
        let Entry::Submitted { steps, outcome } = self else { return true };
        let mut causes = steps.iter().flat_map(Flows::as_slice).flat_map(|flow| &flow.causes);
        outcome.is_settled() && causes.all(|cause| cause.outcome.is_settled())
    }
}

#[derive(Default)]
struct Log {
    entries: VecDeque<Entry>,
    since_synchronize: Option<Error>,
    last_reported: Option<Error>,
}

pub(super) struct FailureLog {
    log: Mutex<Log>,
    on_error: ErrorHandler,
}

impl FailureLog {
    pub fn new(on_error: ErrorHandler) -> FailureLog {
        FailureLog { log: Mutex::default(), on_error }
    }

    pub fn add(&self, steps: Vec<Flows>, outcome: Outcome) {
        lock(&self.log).entries.push_back(Entry::Submitted { steps, outcome });
    }

    /// The failure as of this point in the log.
    pub fn ask(&self, about: Option<Arc<Taint>>) -> oneshot::Receiver<Option<Error>> {
        let (reply, answer) = oneshot::channel();
        lock(&self.log).entries.push_back(Entry::Question(about, reply));
        answer
    }

    /// Calls `on_error`, so the caller holds no lock.
    pub fn advance(&self) {
        let (mut reports, mut answers) = (Vec::new(), Vec::new());
        let mut log = lock(&self.log);
        while log.entries.front().is_some_and(Entry::is_settled) {
            match log.entries.pop_front() {
                Some(Entry::Submitted { steps, outcome }) => {
                    reports
                        .extend(steps.iter().flat_map(Flows::as_slice).filter_map(|flow| log.spread(flow, &outcome)));
                }
                Some(Entry::Question(about, reply)) => {
                    answers.push((reply, about.map_or_else(|| log.since_synchronize.take(), |taint| taint.failure())));
                }
                None => {}
            }
        }
        drop(log);
        reports.iter().for_each(&self.on_error);
        for (reply, failure) in answers {
            // Nobody is left to tell if the reader went away.
            let _ = reply.send(failure);
        }
    }
}

impl Log {
    /// Gives a failure that has not been reported yet.
    fn spread(&mut self, flow: &Flow, submit: &Outcome) -> Option<Error> {
        let cause = flow.causes.iter().map(|cause| &cause.outcome).chain([submit]).find_map(Outcome::failure);
        let failure = flow.taints(false).find_map(|input| input.failure()).or(cause.cloned());
        if failure.is_some() || flow.replaces {
            flow.taints(true).for_each(|output| lock(&output.0).clone_from(&failure));
        }
        let cause = cause?;
        self.since_synchronize.get_or_insert_with(|| cause.clone());
        // One failed submit is the cause of many flows in a row.
        self.last_reported.replace(cause.clone()).is_none_or(|last| !last.is(cause)).then(|| cause.clone())
    }
}
