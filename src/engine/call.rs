//! One call's work on its tensors, which is queued at once or kept by a program, and the step that it becomes.

use super::allocation::Allocation;
use super::compile::Pipeline;
use super::device::Device;
use super::encode::Encoded;
use super::failures::{Flow, Flows};
use super::index_checks::IndexCheck;
use super::plans::SharedTiers;
use super::pool::Pool;
use super::prepared::Prepared;
use super::tensors::Storage;
use super::{State, lock};
use crate::error::Result;
use crate::kernels::{CopyTable, SmallCopy};
use crate::ops::{Job, Set};
use crate::plan::{Plan, fit};
use crate::recording::{Shader, UserProgram};
use crate::source::{Expr, Memory, View};
use crate::wgsl::Program;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Call {
    Planned {
        tiers: SharedTiers,
        storages: Vec<Storage>,
    },
    Copies {
        table: Box<CopyTable>,
        pipeline: Arc<Pipeline>,
        dst: Storage,
        src: Storage,
    },
    /// Zeroes a range of bytes that starts and ends on a word.
    Clear {
        storage: Storage,
        words: Range<i64>,
        replaces: bool,
    },
}

pub(super) enum Commands {
    Prepared(Arc<Prepared>),
    /// Its slots are the destination and the source.
    Copies(Box<CopyTable>, Arc<Pipeline>),
    /// Needs no uniforms, or has its own.
    Encoded(Arc<[Encoded]>),
}

/// Commands with their memory, ready to encode.
pub(super) struct Step {
    pub commands: Commands,
    pub slots: Arc<[Arc<Allocation>]>,
    pub flows: Flows,
}

impl Flow {
    pub fn depend_on_allocation(&mut self, allocation: &Allocation) {
        self.depend_on(&allocation.outcome, allocation.serial, allocation.is_risky());
    }

    pub fn add(&mut self, storage: &Storage, is_written: bool) {
        self.depend_on_allocation(&storage.allocation);
        self.data.push((storage.taint.clone(), is_written));
    }

    fn depend_on_pipeline(&mut self, pipeline: &Pipeline) {
        self.depend_on(&pipeline.outcome, pipeline.serial, pipeline.program.has_user_text());
    }
}

impl Step {
    pub fn encoded(commands: &[Encoded], slots: &[&Arc<Allocation>], flow: Flow) -> Step {
        let slots = slots.iter().map(|&slot| slot.clone()).collect();
        Step { commands: Commands::Encoded(commands.into()), slots, flows: Flows::One(flow) }
    }

    fn planned(prepared: Arc<Prepared>, storages: &[Storage], temporaries: Vec<Arc<Allocation>>) -> Step {
        let mut flow = Flow { replaces: prepared.replaces, ..Flow::default() };
        for (storage, is_written) in storages.iter().zip(&prepared.writes) {
            is_written.iter().for_each(|&is_written| flow.add(storage, is_written));
        }
        temporaries.iter().for_each(|temporary| flow.depend_on_allocation(temporary));
        prepared.pipelines().for_each(|pipeline| flow.depend_on_pipeline(pipeline));
        let slots = storages.iter().map(|storage| storage.allocation.clone()).chain(temporaries).collect();
        Step { commands: Commands::Prepared(prepared), slots, flows: Flows::One(flow) }
    }

    /// The checks that must follow it, before its temporaries are used again.
    pub fn index_checks(&self, is_kept: bool) -> Vec<IndexCheck> {
        let Commands::Prepared(prepared) = &self.commands else { return Vec::new() };
        let outputs = || self.flows.as_slice()[0].taints(true).cloned().collect();
        let checks = prepared.index_checks.iter();
        checks
            .map(|&(slot, axis)| IndexCheck { status: self.slots[slot].clone(), axis, is_kept, reaches: outputs() })
            .collect()
    }

    /// Those that later work may have.
    pub fn temporaries(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        let first =
            if let Commands::Prepared(prepared) = &self.commands { prepared.writes.len() } else { self.slots.len() };
        self.slots[first..].iter().filter(|temporary| !temporary.is_pinned.get())
    }
}

impl Call {
    /// Takes its temporaries from the pool.
    pub fn into_step(self, device: &Device, pool: &mut Pool, is_for_program: bool) -> Result<Step> {
        let mut flow = Flow::default();
        Ok(match self {
            Call::Planned { tiers, storages } => {
                let prepared = lock(&tiers).current.clone();
                let temporaries = prepared.allocate(device, pool, is_for_program)?;
                Step::planned(prepared, &storages, temporaries)
            }
            Call::Copies { table, pipeline, dst, src } => {
                flow.replaces = table.fills_destination();
                flow.add(&dst, true);
                flow.add(&src, false);
                flow.depend_on_pipeline(&pipeline);
                let slots = Arc::new([dst.allocation, src.allocation]);
                Step { commands: Commands::Copies(table, pipeline), slots, flows: Flows::One(flow) }
            }
            Call::Clear { storage, words, replaces } => {
                flow.replaces = replaces;
                flow.add(&storage, true);
                let clear = (!words.is_empty()).then(|| Encoded::Clear { buffer: storage.allocation.clone(), words });
                Step::encoded(clear.as_slice(), &[&storage.allocation], flow)
            }
        })
    }
}

impl State {
    /// Queues a call, whole or not at all, or adds it to the program that is being recorded.
    pub(super) fn issue(&mut self, call: Call, memories: &[Memory]) -> Result<()> {
        if let Some(recorder) = self.programs.recorder() {
            return recorder.add(call, memories, &self.device, &mut self.tensors);
        }
        let step = call.into_step(&self.device, &mut self.pool, false)?;
        let (checks, temporaries) = (step.index_checks(false), step.temporaries().cloned().collect::<Vec<_>>());
        self.enqueue(step, &checks);
        // The queue runs in order, so later work may have them at once.
        temporaries.into_iter().for_each(|temporary| self.pool.give_back(temporary));
        Ok(())
    }

    pub fn run(&mut self, job: &dyn Job, operands: &[&Expr]) -> Result<()> {
        operands.iter().try_for_each(|operand| self.check(operand))?;
        let (tiers, memories) = self.plans.get(job, operands, &self.device, &mut self.pipelines)?;
        {
            let mut tiers = lock(&tiers);
            tiers.improve(&self.device, &mut self.pipelines, false);
            tiers.current.pipelines().for_each(|pipeline| self.pipelines.touch(pipeline));
        }
        self.plans.forget_evicted(&mut self.pipelines);
        let storages = memories.iter().map(|memory| self.storage(memory).cloned()).collect::<Result<_>>()?;
        let used: Vec<Memory> = match self.programs.recorder() {
            Some(_) => operands.iter().flat_map(|operand| operand.memories()).copied().collect(),
            None => Vec::new(),
        };
        self.issue(Call::Planned { tiers, storages }, &used)
    }

    /// `dst ← source`
    pub fn set(&mut self, dst: &View, source: &Expr) -> Result<()> {
        let limits = &self.device.limits;
        if source.result().term.op.is_load()
            && dst.layout.size() * dst.dtype.width() < limits.small_bytes
            && let Some(src) = fit(dst, source)?.as_view()
            && let Some(copy) = SmallCopy::new(dst, &src, limits)
        {
            return self.copy(copy, [dst.memory, src.memory]);
        }
        self.run(&Set, &[&dst.expr(), source])
    }

    /// Needs no plan, and joins the copies just before it if it can.
    fn copy(&mut self, copy: SmallCopy, memories: [Memory; 2]) -> Result<()> {
        let (dst, mut src) = (self.storage(&memories[0])?.clone(), self.storage(&memories[1])?.clone());
        if copy.is_within_one_buffer() {
            src.allocation = self.unused_source();
        }
        let (limits, serials) = (&self.device.limits, [dst.allocation.serial, src.allocation.serial]);
        let taints = [&dst.taint, &src.taint];
        let is_merged = match self.programs.recorder() {
            Some(recorder) => {
                recorder.use_tensors(&memories, &mut self.tensors);
                recorder.open_table(serials, taints).is_some_and(|table| table.merge(&copy, limits))
            }
            None => self.queue.open_table(serials, taints).is_some_and(|table| table.merge(&copy, limits)),
        };
        if is_merged {
            return Ok(());
        }
        let pipeline = self.pipelines.moves(&self.device);
        self.issue(Call::Copies { table: Box::new(CopyTable::new(copy)), pipeline, dst, src }, &[])
    }

    /// Compiles a user's program, and gives its mistake if it has one.
    pub fn compile_now(&mut self, program: Arc<Program>) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.device.check_alive()?;
        let outcome = self.pipelines.get(&self.device, &Shader::User(UserProgram(program))).outcome.clone();
        self.plans.forget_evicted(&mut self.pipelines);
        // The log reaches the wait only once the outcome is known, and a lost device fails the wait.
        self.device.log.add(Vec::new(), outcome.clone());
        let waited = self.wait(false)?;
        Ok(async move { waited.await.and_then(|_| outcome.failure().cloned().map_or(Ok(()), Err)) })
    }

    /// Waits for the compiles that are under way.
    pub fn compiled(&self) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.device.check_alive()?;
        let (finished, device) = (self.pipelines.background.finished(), self.device.clone());
        Ok(async move {
            finished.await;
            device.check_alive()
        })
    }

    /// A plan for what an operation settles on.
    pub fn plan(&self) -> Plan {
        Plan::new(self.device.limits, self.plans.tuning())
    }
}
