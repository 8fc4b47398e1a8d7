//! A program's calls as finished commands, with temporaries and uniforms of their own.

use crate::engine::allocation::Allocation;
use crate::engine::call::{Call, Commands, Step};
use crate::engine::device::Device;
use crate::engine::encode::{Binder, Encoded, create_uniform_buffer, uniform_bytes};
use crate::engine::failures::{Flow, Flows, Taint};
use crate::engine::index_checks::IndexCheck;
use crate::engine::lock;
use crate::engine::plans::SharedTiers;
use crate::engine::pool::Pool;
use crate::error::{Error, Result};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use wgpu::ErrorFilter;

pub(super) struct Baked {
    pub commands: Arc<[Encoded]>,
    pub flows: Arc<[Flow]>,
    pub index_checks: Arc<[IndexCheck]>,
    /// The calls whose tuned kernels were not ready.
    pub waiting: Vec<SharedTiers>,
    slots: Arc<[Arc<Allocation>]>,
}

fn distinct<'a>(allocations: impl Iterator<Item = &'a Arc<Allocation>>) -> Vec<Arc<Allocation>> {
    let mut seen = FxHashSet::default();
    allocations.filter(|allocation| seen.insert(allocation.serial)).cloned().collect()
}

/// Follows spoiled data through later steps, since a program's indices are checked after all of them.
fn spread(spoiled: &mut Vec<Arc<Taint>>, flow: &Flow) {
    let is_among = |list: &[Arc<Taint>], taint: &Arc<Taint>| list.iter().any(|known| Arc::ptr_eq(known, taint));
    let is_reached = flow.taints(false).any(|input| is_among(spoiled, input));
    for output in flow.taints(true) {
        if is_reached || flow.replaces {
            spoiled.retain(|known| !Arc::ptr_eq(known, output));
        }
        spoiled.extend(is_reached.then(|| output.clone()));
    }
}

fn steps_and_checks(calls: &[Call], device: &Device) -> Result<(Vec<Step>, Vec<IndexCheck>)> {
    let (mut steps, mut checks, mut pool) = (Vec::new(), Vec::<IndexCheck>::new(), Pool::new(i64::MAX));
    for call in calls {
        let step = call.clone().into_step(device, &mut pool, true)?;
        checks.iter_mut().for_each(|check| spread(&mut check.reaches, &step.flows.as_slice()[0]));
        let own_checks = step.index_checks(true);
        let is_status = |temporary: &Allocation| own_checks.iter().any(|check| check.status.serial == temporary.serial);
        step.temporaries()
            .filter(|temporary| !is_status(temporary))
            .for_each(|temporary| pool.give_back(temporary.clone()));
        checks.extend(own_checks);
        steps.push(step);
    }
    Ok((steps, checks))
}

impl Baked {
    pub fn new(calls: &[Call], device: &Device) -> Result<Baked> {
        let (steps, checks) = steps_and_checks(calls, device)?;
        let (uniforms, mut commands) = (create_uniform_buffer(device, uniform_bytes(steps.iter())), Vec::new());
        let ((), bound) = device.watch(&[ErrorFilter::Validation], || {
            let mut binder = Binder::new(device, &uniforms, Vec::new());
            steps.iter().for_each(|step| binder.bind(step, &mut |command| commands.push(command.clone())));
            device.queue.write_buffer(uniforms.buffer(), 0, bytemuck::cast_slice(&binder.uniforms));
        });
        let flow_of = |step: &Step| {
            let mut flow = step.flows.as_slice()[0].clone();
            flow.depend_on_allocation(&uniforms);
            flow.depend_on(&bound, uniforms.serial, false);
            flow
        };
        let waiting = calls.iter().filter_map(|call| match call {
            Call::Planned { tiers, .. } if !lock(tiers).is_final() => Some(tiers.clone()),
            _ => None,
        });
        Ok(Baked {
            commands: commands.into(),
            flows: steps.iter().map(flow_of).collect(),
            index_checks: checks.into(),
            waiting: waiting.collect(),
            slots: distinct(steps.iter().flat_map(|step| step.slots.iter()).chain([&uniforms])).into(),
        })
    }

    pub fn step(&self) -> Step {
        let (commands, slots) = (Commands::Encoded(self.commands.clone()), self.slots.clone());
        Step { commands, slots, flows: Flows::Many(self.flows.clone()) }
    }

    pub fn known_failure(&self) -> Option<Error> {
        self.flows.iter().flat_map(|flow| &flow.causes).find_map(|cause| cause.outcome.failure()).cloned()
    }

    /// Keeps everything that the commands name valid, even if the program is only dropped.
    /// Gives what was not shared yet.
    pub fn share(&self) -> impl Iterator<Item = Arc<Allocation>> {
        self.slots.iter().filter(|slot| !slot.is_shared.get()).inspect(|slot| slot.share()).cloned()
    }
}
