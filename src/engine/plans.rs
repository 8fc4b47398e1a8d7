//! The cache of plans, each of which runs on general kernels until its tuned ones have compiled.

use super::device::Device;
use super::lock;
use super::pipelines::{Pipelines, Readiness};
use super::prepared::Prepared;
use crate::error::Result;
use crate::kernels::Family;
use crate::ops::{Job, Key};
use crate::plan::{Plan, Tuning};
use crate::recording::Recording;
use crate::source::{Expr, Memory};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

const MOST_PLANS: usize = 4096;
/// Planning more commands than this costs little beside running them.
const MOST_CACHED_COMMANDS: usize = 16;
/// These hold GPU memory, and a box that moves makes a new one each frame.
const MOST_PLANS_WITH_TABLES: usize = 32;
const MOST_CACHED_TABLE_BYTES: usize = 2 << 20;
/// Bounds the memory that the cache can hold.
const LONGEST_KEY: usize = 4096;

/// Which kernels a context runs. Moves, casts and integer results are the same bits under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernels {
    /// A general kernel, until work that repeats has its tuned one, which compiles in the background.
    Auto,
    /// Only the general ones, which compile quickly.
    General,
    /// The tuned ones from the first call on, which then waits for the compiler.
    Tuned,
    /// As `Tuned`, with one family wherever it can run.
    Forced(Family),
}

/// A job's recordings.
pub(super) struct Tiers {
    pub current: Arc<Prepared>,
    /// The recording that waits for its kernels, and the identities of the memories that it names.
    faster: Option<(Recording, Vec<i64>)>,
}

pub(super) type SharedTiers = Arc<Mutex<Tiers>>;

impl Tiers {
    pub fn is_final(&self) -> bool {
        self.faster.is_none()
    }

    /// Takes up the tuned kernels if they are ready, and else asks for them.
    pub fn improve(&mut self, device: &Device, pipelines: &mut Pipelines, is_urgent: bool) {
        let Some((recording, identities)) = &self.faster else { return };
        match pipelines.readiness(recording) {
            Readiness::NotYet => return pipelines.want(device, recording, is_urgent),
            Readiness::Ready => self.current = Prepared::new(recording, identities, device, pipelines),
            Readiness::Never => {}
        }
        self.faster = None;
    }
}

pub(super) struct PlanCache {
    kernels: Kernels,
    plans: FxHashMap<Vec<u8>, SharedTiers>,
    /// The keys of those with tables, the newest first.
    with_tables: VecDeque<Vec<u8>>,
    /// Kept for its capacity.
    key: Key,
}

impl PlanCache {
    pub fn new(kernels: Kernels) -> PlanCache {
        PlanCache { kernels, plans: FxHashMap::default(), with_tables: VecDeque::new(), key: Key::default() }
    }

    pub fn clear(&mut self) {
        (self.plans, self.with_tables) = Default::default();
    }

    /// What an operation settles on.
    pub fn tuning(&self) -> Tuning {
        match self.kernels {
            Kernels::Auto | Kernels::Tuned => Tuning::TUNED,
            Kernels::General => Tuning::GENERAL,
            Kernels::Forced(family) => Tuning::forcing(family),
        }
    }

    /// A job's plans, and the memories for their slots.
    pub fn get(
        &mut self,
        job: &dyn Job,
        operands: &[&Expr],
        device: &Device,
        pipelines: &mut Pipelines,
    ) -> Result<(SharedTiers, Vec<Memory>)> {
        let memories = self.write_key(job, operands);
        if let Some(tiers) = self.plans.get(&self.key.0) {
            return Ok((tiers.clone(), memories));
        }
        let tiers =
            self.plan(job, operands, memories.iter().map(|memory| memory.identity).collect(), device, pipelines)?;
        let table_bytes = tiers.current.table_bytes();
        let is_cacheable = table_bytes <= MOST_CACHED_TABLE_BYTES
            && tiers.current.commands.len() <= MOST_CACHED_COMMANDS
            && self.key.0.len() <= LONGEST_KEY;
        if is_cacheable && table_bytes > 0 {
            self.with_tables.push_front(self.key.0.clone());
            self.with_tables.remove(MOST_PLANS_WITH_TABLES).and_then(|oldest| self.plans.remove(&oldest));
        }
        let tiers = Arc::new(Mutex::new(tiers));
        if self.plans.len() == MOST_PLANS {
            self.clear();
        }
        if is_cacheable {
            self.plans.insert(self.key.0.clone(), tiers.clone());
        }
        Ok((tiers, memories))
    }

    /// The key is the job, its operands' trees, and which of their memories are the same. Gives each memory once.
    fn write_key(&mut self, job: &dyn Job, operands: &[&Expr]) -> Vec<Memory> {
        self.key.0.clear();
        job.write_key(&mut self.key);
        operands.hash(&mut self.key);
        let mut memories: Vec<Memory> = Vec::with_capacity(4);
        for memory in operands.iter().flat_map(|operand| operand.memories()) {
            let slot = memories.iter().position(|known| known.identity == memory.identity).unwrap_or(memories.len());
            memories.extend((slot == memories.len()).then_some(memory));
            slot.hash(&mut self.key);
        }
        memories
    }

    fn plan(
        &self,
        job: &dyn Job,
        operands: &[&Expr],
        identities: Vec<i64>,
        device: &Device,
        pipelines: &mut Pipelines,
    ) -> Result<Tiers> {
        let record = |tuning| {
            let mut plan = Plan::new(device.limits, tuning);
            job.record(&mut plan, operands).map(|()| plan.recording)
        };
        let best = record(self.tuning())?;
        if self.kernels != Kernels::Auto || pipelines.readiness(&best) == Readiness::Ready {
            return Ok(Tiers { current: Prepared::new(&best, &identities, device, pipelines), faster: None });
        }
        let current = Prepared::new(&record(Tuning::GENERAL)?, &identities, device, pipelines);
        Ok(Tiers { current, faster: Some((best, identities)) })
    }

    /// Drops the plans that would keep evicted pipelines alive.
    pub fn forget_evicted(&mut self, pipelines: &mut Pipelines) {
        let evicted = std::mem::take(&mut pipelines.evicted);
        if !evicted.is_empty() {
            self.plans
                .retain(|_, tiers| !lock(tiers).current.pipelines().any(|pipeline| evicted.contains(&pipeline.serial)));
        }
    }
}
