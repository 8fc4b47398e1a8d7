//! One call's commands, bound to memory and pipelines but not yet encoded.

use super::Context;
use super::audit::{Flow, Health};
use super::memory::Tenant;
use super::pipelines::Pipeline;
use super::pool::{Allocation, TENSOR_USAGES};
use crate::error::Result;
use crate::plan::{Plan, Shader};
use crate::writer::{Program, Uniform};
use std::rc::Rc;

/// An allocation this large may well fail, so its first work is kept apart from the rest.
const RISKY_BYTES: i64 = 64 << 20;

pub(super) struct Binding {
    pub allocation: Rc<Allocation>,
    pub start: i64,
    pub bytes: i64,
}

pub(super) struct Launch {
    pub pipeline: Rc<Pipeline>,
    pub bindings: Vec<Binding>,
    pub uniforms: Vec<u32>,
    pub grid: [u32; 3],
}

pub(super) enum Command {
    Launch(Launch),
    Encode(Box<dyn FnOnce(&mut wgpu::CommandEncoder)>),
}

#[derive(Default)]
pub(super) struct Work {
    pub commands: Vec<Command>,
    pub flow: Flow,
    pub allocations: Vec<Rc<Allocation>>,
    /// The serials of what might be invalid. One invalid command voids its whole submission, so
    /// only work with the same suspects is submitted together.
    pub suspects: Vec<i64>,
}

impl Work {
    pub fn encode(&mut self, command: impl FnOnce(&mut wgpu::CommandEncoder) + 'static) {
        self.commands.push(Command::Encode(Box::new(command)));
    }

    fn depend_on(&mut self, serial: i64, health: &Health, risky: bool) {
        self.flow.causes.push(health.clone());
        if (risky && !health.is_good() || health.failure().is_some()) && !self.suspects.contains(&serial) {
            self.suspects.push(serial);
        }
    }

    pub fn hold(&mut self, allocation: Rc<Allocation>) -> Rc<Allocation> {
        if allocation.shared.get() {
            // Other code can map or destroy it at any time.
            self.depend_on(allocation.serial, &Health::default(), true);
        }
        self.depend_on(allocation.serial, &allocation.health, allocation.bytes >= RISKY_BYTES);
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
    /// Queues a plan, whole or not at all. `replaces` says that it writes every byte of its outputs.
    pub fn run(self: &Rc<Self>, plan: Plan, replaces: bool) -> Result<()> {
        let mut work = Work::default();
        work.flow.replaces = replaces;
        let mut temporaries = Vec::new();
        for &bytes in &plan.temporaries {
            temporaries.push(work.hold(self.acquire(bytes, TENSOR_USAGES)?.0));
        }
        for dispatch in plan.dispatches {
            let pipeline = self.pipeline(&dispatch.shader);
            let program = &pipeline.program;
            work.depend_on(pipeline.serial, &pipeline.health, program.has_user_text());
            let mut bindings = Vec::new();
            for &(argument, storage) in &program.bindings {
                let Some(window) = dispatch.window(argument, storage) else { continue };
                let allocation = match window.memory.id {
                    id @ ..0 => temporaries[(-1 - id) as usize].clone(),
                    _ if program.arguments[argument].writable => work.write(self.tenant(&window.memory)?),
                    _ => work.read(self.tenant(&window.memory)?),
                };
                bindings.push(Binding { allocation, start: window.start, bytes: window.bytes });
            }
            let value = |uniform: &Uniform| match *uniform {
                Uniform::Component(argument, component) => component.of(&dispatch.layouts[argument]) as u32,
                Uniform::Scalar(index) => dispatch.scalars[index],
            };
            let uniforms = program.uniforms.iter().map(value).collect();
            work.commands.push(Command::Launch(Launch { pipeline, bindings, uniforms, grid: dispatch.grid }));
        }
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
