//! One call's commands, bound to memory and pipelines but not yet encoded.

use super::Context;
use super::audit::{Flow, Health};
use super::memory::Tenant;
use super::pool::{Allocation, Resource, TENSOR_USAGES};
use super::prepared::{Planner, Prepared, Recipe};
use crate::error::Result;
use crate::plan::{Plan, Shader};
use crate::source::{Expr, Memory, View};
use crate::writer::Program;
use std::rc::Rc;

/// An allocation this large may well fail, so its first work is kept apart from the rest.
const RISKY_BYTES: i64 = 64 << 20;

pub(super) enum Command {
    /// Its slots are the work's allocations.
    Run(Rc<Prepared>),
    Encode(Box<dyn FnOnce(&mut wgpu::CommandEncoder)>),
}

#[derive(Default)]
pub(super) struct Work {
    pub command: Option<Command>,
    pub flow: Flow,
    pub allocations: Vec<Rc<Allocation>>,
    /// The serials of what might be invalid. One invalid command voids its whole submission, so
    /// only work with the same suspects is submitted together.
    pub suspects: Vec<i64>,
}

impl Work {
    pub fn encode(&mut self, command: impl FnOnce(&mut wgpu::CommandEncoder) + 'static) {
        self.command = Some(Command::Encode(Box::new(command)));
    }

    fn depend_on(&mut self, serial: i64, health: &Health, risky: bool) {
        if health.is_good() {
            return;
        }
        self.flow.causes.push(health.clone());
        if (risky || health.failure().is_some()) && !self.suspects.contains(&serial) {
            self.suspects.push(serial);
        }
    }

    pub fn hold(&mut self, allocation: Rc<Allocation>) -> Rc<Allocation> {
        if allocation.shared.get() {
            // Other code can map or destroy it at any time.
            self.depend_on(allocation.serial, &Health::default(), true);
        }
        // Only the device knows which usages go with a texture's format.
        let risky = allocation.bytes >= RISKY_BYTES || matches!(allocation.resource, Resource::Texture(..));
        self.depend_on(allocation.serial, &allocation.health, risky);
        self.allocations.push(allocation.clone());
        allocation
    }

    pub fn read(&mut self, tenant: Tenant) -> Rc<Allocation> {
        self.flow.inputs.push(tenant.data);
        self.hold(tenant.allocation)
    }

    pub fn write(&mut self, tenant: Tenant) -> Rc<Allocation> {
        self.flow.outputs.push(tenant.data);
        self.hold(tenant.allocation)
    }
}

impl Context {
    /// Queues a plan, whole or not at all. `replaces` says that it writes every byte of its outputs, and reads none.
    pub fn run(self: &Rc<Self>, plan: Plan, replaces: bool) -> Result<()> {
        let mut memories = Vec::new();
        let prepared = self.prepare(plan, &mut memories);
        self.run_prepared(prepared, &memories, replaces)
    }

    /// Queues what `plan` makes of a recipe, which writes all of its `dst`. Each recipe is planned once.
    pub fn run_recipe(self: &Rc<Self>, recipe: Recipe, plan: Planner) -> Result<()> {
        let (prepared, memories) = self.prepare_once(&recipe, plan)?;
        self.run_prepared(prepared, &memories, recipe.dst.fills_memory() && !recipe.reads_dst())
    }

    /// Queues `dst ← source`.
    pub fn run_set(self: &Rc<Self>, dst: &View, source: &Expr) -> Result<()> {
        self.run_recipe(Recipe { dst, sources: &[source], settings: &[] }, &|plan| plan.set(dst, source))
    }

    fn run_prepared(self: &Rc<Self>, prepared: Rc<Prepared>, memories: &[Memory], replaces: bool) -> Result<()> {
        let mut work = Work::default();
        work.flow.replaces = replaces;
        let mut temporaries = Vec::new();
        for &bytes in &prepared.temporaries {
            temporaries.push(work.hold(self.acquire(bytes, TENSOR_USAGES)?.0));
        }
        for (memory, &is_written) in memories.iter().zip(&prepared.writes) {
            let tenant = self.tenant(memory)?;
            match is_written {
                Some(true) => drop(work.write(tenant)),
                Some(false) => drop(work.read(tenant)),
                // It keeps its slot, but no failure can come from it.
                None => work.allocations.push(tenant.allocation),
            }
        }
        for launch in &prepared.launches {
            let pipeline = &launch.pipeline;
            work.depend_on(pipeline.serial, &pipeline.health, pipeline.program.has_user_text());
        }
        work.command = (!prepared.launches.is_empty()).then_some(Command::Run(prepared));
        self.enqueue(work);
        // The queue runs in order, so later work may have them at once.
        for temporary in temporaries {
            self.pool.borrow_mut().give_back(temporary);
        }
        Ok(())
    }

    /// Compiles a user's kernel ahead of its first run, and gives its mistake if it has one.
    pub fn compile_now(&self, program: &Rc<Program>) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.check_alive()?;
        let answer = self.audit.ask(Some(self.pipeline(&Shader::Written(program.clone())).health.clone()));
        Ok(async move { answer.await.ok().flatten().map_or(Ok(()), Err) })
    }
}
