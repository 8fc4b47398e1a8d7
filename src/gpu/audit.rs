//! Follows failures that only the GPU sees to every result that depends on them.
//!
//! WebGPU reports a failure late, after more work has been queued on top of it. So each piece of
//! work is logged with what it reads and writes, and the log is replayed in order as the verdicts
//! come in.

use super::platform;
use crate::error::{Error, Result, error};
use futures_channel::oneshot;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;

/// Resolves to the failure, if there was one.
pub(super) type Verdict = Pin<Box<dyn Future<Output = Option<Error>>>>;

/// What the log has shown so far of an allocation, a pipeline, a submission or a tensor's data.
#[derive(Clone, Default)]
pub(super) struct Health(Rc<RefCell<Option<Result<()>>>>);

impl Health {
    pub fn failure(&self) -> Option<Error> {
        self.0.borrow().clone()?.err()
    }

    /// False also while the verdict is still out.
    pub fn is_good(&self) -> bool {
        matches!(*self.0.borrow(), Some(Ok(())))
    }

    /// The log has nothing more to say of it, and has said nothing bad.
    pub fn is_settled_well(&self) -> bool {
        Rc::strong_count(&self.0) == 1 && self.failure().is_none()
    }

    fn set(&self, failure: Option<Error>) {
        *self.0.borrow_mut() = Some(failure.map_or(Ok(()), Err));
    }
}

/// One piece of work, as far as failures travel through it.
#[derive(Default)]
pub(super) struct Flow {
    /// What it needs to run at all, the deepest cause first.
    pub causes: Vec<Health>,
    pub inputs: Vec<Health>,
    pub outputs: Vec<Health>,
    /// It writes every byte of its outputs, which cures them.
    pub replaces: bool,
}

enum Entry {
    Check(Verdict, Health),
    Flow(Flow),
    /// Of one tensor's data, or else of everything since the last such question.
    Question(Option<Health>, oneshot::Sender<Option<Error>>),
}

pub(super) struct Audit {
    log: RefCell<VecDeque<Entry>>,
    replaying: Cell<bool>,
    since_synchronize: Cell<Option<Error>>,
    last_reported: RefCell<Option<Error>>,
    on_error: Box<dyn Fn(&Error)>,
}

impl Audit {
    pub fn new(on_error: Box<dyn Fn(&Error)>) -> Rc<Audit> {
        Rc::new(Audit {
            log: RefCell::default(),
            replaying: Cell::new(false),
            since_synchronize: Cell::new(None),
            last_reported: RefCell::default(),
            on_error,
        })
    }

    /// The health that a verdict will decide.
    pub fn check(&self, verdict: Verdict) -> Health {
        let health = Health::default();
        self.log.borrow_mut().push_back(Entry::Check(verdict, health.clone()));
        health
    }

    pub fn flow(&self, flow: Flow) {
        self.log.borrow_mut().push_back(Entry::Flow(flow));
    }

    /// The failure as of this point in the log.
    pub fn ask(self: &Rc<Self>, about: Option<Health>) -> oneshot::Receiver<Option<Error>> {
        let (reply, answer) = oneshot::channel();
        self.log.borrow_mut().push_back(Entry::Question(about, reply));
        self.replay();
        answer
    }

    /// May call `on_error`, so the caller holds no borrow.
    pub fn replay(self: &Rc<Self>) {
        if self.replaying.replace(true) {
            return;
        }
        let audit = self.clone();
        platform::spawn(Box::pin(async move {
            loop {
                let next = audit.log.borrow_mut().pop_front();
                match next {
                    Some(Entry::Check(verdict, health)) => health.set(verdict.await),
                    Some(Entry::Flow(flow)) => audit.spread(&flow),
                    Some(Entry::Question(about, reply)) => {
                        // Nobody is left to tell if the reader went away.
                        let _ =
                            reply.send(about.map_or_else(|| audit.since_synchronize.take(), |health| health.failure()));
                    }
                    None => return audit.replaying.set(false),
                }
            }
        }));
    }

    fn spread(&self, flow: &Flow) {
        let cause = flow.causes.iter().find_map(Health::failure);
        let failure = flow.inputs.iter().find_map(Health::failure).or(cause.clone());
        if failure.is_some() || flow.replaces {
            flow.outputs.iter().for_each(|output| output.set(failure.clone()));
        }
        self.since_synchronize.set(self.since_synchronize.take().or(cause.clone()));
        // One failed submission is the cause of many flows in a row.
        if let Some(cause) = cause
            && self.last_reported.replace(Some(cause.clone())).is_none_or(|last| !last.is(&cause))
        {
            (self.on_error)(&cause);
        }
    }
}

/// Runs wgpu calls in error scopes of their own, so that the app's scopes and handlers see nothing.
pub(super) fn watch(device: &wgpu::Device, filters: &[wgpu::ErrorFilter], calls: &mut dyn FnMut()) -> Verdict {
    let Some((&filter, inner)) = filters.split_first() else {
        calls();
        return Box::pin(std::future::ready(None));
    };
    let scope = device.push_error_scope(filter);
    let inner = watch(device, inner, calls);
    let caught = scope.pop();
    Box::pin(async move {
        match caught.await {
            Some(wgpu::Error::OutOfMemory { .. }) => Some(error!(OutOfMemory, "the GPU is out of memory")),
            Some(wgpu::Error::Validation { description, .. } | wgpu::Error::Internal { description, .. }) => {
                Some(error!(Gpu, "{description}"))
            }
            None => inner.await,
        }
    })
}
