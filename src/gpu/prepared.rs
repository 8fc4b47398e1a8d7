//! Plans with their pipelines found and their uniforms filled in, and a cache of them.

use super::Context;
use super::pipelines::Pipeline;
use crate::error::Result;
use crate::plan::Plan;
use crate::source::{Expr, Memory, View};
use crate::writer::Uniform;
use std::rc::Rc;

/// Each key has one slot, and evicts whatever was there, so a look-up costs the same at any load.
const CACHE_SLOTS: usize = 4096;
/// Planning more dispatches than this costs little beside running them.
const MOST_CACHED_LAUNCHES: usize = 8;
/// Bounds the memory that the cache can hold.
const LONGEST_KEY: usize = 768;

/// Everything that decides a plan.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub dst: &'a View,
    pub sources: &'a [&'a Expr],
    /// The operation, and its other arguments.
    pub settings: &'a [i64],
}

impl Recipe<'_> {
    pub fn reads_dst(&self) -> bool {
        self.sources.iter().any(|source| source.reads(&self.dst.memory))
    }
}

pub(crate) type Planner<'a> = &'a dyn Fn(&mut Plan) -> Result<()>;

pub(super) struct Binding {
    /// A place among the plan's temporaries, followed by its memories.
    pub slot: usize,
    pub start: i64,
    pub bytes: i64,
    pub is_written: bool,
}

pub(super) struct Launch {
    pub pipeline: Rc<Pipeline>,
    pub bindings: Vec<Binding>,
    pub uniforms: Vec<u32>,
    pub grid: [u32; 3],
}

/// Runs on any memories that match those it was planned for in capacity and aliasing.
pub(super) struct Prepared {
    pub temporaries: Vec<i64>,
    pub launches: Vec<Launch>,
    /// Whether each memory is written, if it is bound at all.
    pub writes: Vec<Option<bool>>,
}

#[derive(Default)]
pub(super) struct PlanCache {
    slots: Vec<Option<(Vec<i64>, Rc<Prepared>)>>,
    /// Kept for its capacity.
    key: Vec<i64>,
}

/// A buffer's place in the list, which gains it if it is new.
fn place_among(memories: &mut Vec<Memory>, memory: Memory) -> usize {
    memories.iter().position(|known| known.identity == memory.identity).unwrap_or_else(|| {
        memories.push(memory);
        memories.len() - 1
    })
}

impl Context {
    /// Adds to `memories` those that the plan uses and it lacks.
    pub(super) fn prepare(&self, plan: Plan, memories: &mut Vec<Memory>) -> Rc<Prepared> {
        let mut prepared = Prepared { temporaries: plan.temporaries, launches: Vec::new(), writes: Vec::new() };
        for dispatch in plan.dispatches {
            let pipeline = self.pipeline(&dispatch.shader);
            let program = &pipeline.program;
            let mut bindings = Vec::new();
            for &(argument, storage) in &program.bindings {
                let Some(window) = dispatch.window(argument, storage) else { continue };
                let is_written = program.arguments[argument].writable;
                let mut slot = (-1 - window.memory.id) as usize;
                if window.memory.id >= 0 {
                    let index = place_among(memories, window.memory);
                    prepared.writes.resize(memories.len(), None);
                    prepared.writes[index] = prepared.writes[index].max(Some(is_written));
                    slot = prepared.temporaries.len() + index;
                }
                bindings.push(Binding { slot, start: window.start, bytes: window.bytes, is_written });
            }
            let value = |uniform: &Uniform| match *uniform {
                Uniform::Component(argument, component) => component.of(&dispatch.layouts[argument]) as u32,
                Uniform::Scalar(index) => dispatch.scalars[index],
            };
            let uniforms = program.uniforms.iter().map(value).collect();
            prepared.launches.push(Launch { pipeline, bindings, uniforms, grid: dispatch.grid });
        }
        Rc::new(prepared)
    }

    /// What `plan` makes of a recipe, and the memories to run it on. It is called only for a new recipe.
    pub(super) fn prepare_once(&self, recipe: &Recipe, plan: Planner) -> Result<(Rc<Prepared>, Vec<Memory>)> {
        let Recipe { dst, sources, settings } = *recipe;
        let cache = &mut *self.plans.borrow_mut();
        let mut memories = Vec::with_capacity(2);
        let key = &mut cache.key;
        key.clear();
        let mut describe = |key: &mut Vec<i64>, memory: Memory| {
            key.extend_from_slice(&[place_among(&mut memories, memory) as i64, memory.capacity]);
        };
        describe(key, dst.memory);
        key.extend_from_slice(&[dst.dtype as i64, dst.atomic.into(), dst.layout.offset]);
        for list in [settings, &dst.layout.shape, &dst.layout.strides] {
            key.push(list.len() as i64);
            key.extend_from_slice(list);
        }
        for source in sources {
            key.extend_from_slice(&[source.nodes.len() as i64, source.shape.len() as i64]);
            key.extend_from_slice(&source.shape);
            for node in &source.nodes {
                node.describe(key);
                if let Some(memory) = node.memory {
                    describe(key, memory);
                }
            }
        }

        let hash = key.iter().fold(0u32, |hash, &part| (hash.rotate_left(5) ^ part as u32).wrapping_mul(0x9e37_79b9));
        cache.slots.resize(CACHE_SLOTS, None);
        let slot = &mut cache.slots[(hash >> 16) as usize % CACHE_SLOTS];
        if let Some((_, prepared)) = slot.as_ref().filter(|(known, _)| known == key) {
            return Ok((prepared.clone(), memories));
        }
        let mut planned = Plan::new(self.limits);
        plan(&mut planned)?;
        let prepared = self.prepare(planned, &mut memories);
        if prepared.launches.len() <= MOST_CACHED_LAUNCHES && key.len() <= LONGEST_KEY {
            *slot = Some((key.clone(), prepared.clone()));
        }
        Ok((prepared, memories))
    }
}
