//! A program while its function runs.

use super::Program;
use crate::engine::allocation::{Allocation, Request};
use crate::engine::call::Call;
use crate::engine::device::Device;
use crate::engine::failures::Taint;
use crate::engine::lock;
use crate::engine::pool::Pool;
use crate::engine::tensors::{Storage, Tensors};
use crate::error::Result;
use crate::kernels::CopyTable;
use crate::source::Memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub(in crate::engine) struct Recorder {
    calls: Vec<Call>,
    made: FxHashSet<i64>,
    used: FxHashMap<i64, Memory>,
    /// By serial, the bytes of each buffer that every run overwrites. A later tensor of just that size may have it.
    overwritten: FxHashMap<i64, i64>,
    freed: Pool,
}

impl Default for Recorder {
    fn default() -> Recorder {
        let (calls, made, used, overwritten) = Default::default();
        Recorder { calls, made, used, overwritten, freed: Pool::new(i64::MAX) }
    }
}

impl Recorder {
    pub fn add_made(&mut self, id: i64) {
        self.made.insert(id);
    }

    pub fn allocate(&mut self, device: &Device, request: Request, bytes: i64) -> Arc<Allocation> {
        let allocation = self.freed.take_if(device, request, &|freed| self.overwritten[&freed.serial] == bytes);
        allocation.is_pinned.set(true);
        allocation.is_recycled.set(false);
        self.overwritten.insert(allocation.serial, bytes);
        allocation
    }

    pub fn give_back(&mut self, allocation: Arc<Allocation>) {
        if self.overwritten.contains_key(&allocation.serial) {
            self.freed.give_back(allocation);
        }
    }

    pub fn use_tensors(&mut self, memories: &[Memory], tensors: &mut Tensors) {
        for memory in memories {
            if self.used.insert(memory.id, *memory).is_none() && !self.made.contains(&memory.id) {
                tensors.hold(memory.id);
            }
        }
    }

    pub fn add(&mut self, call: Call, memories: &[Memory], device: &Device, tensors: &mut Tensors) -> Result<()> {
        if let Call::Planned { tiers, .. } = &call {
            let temporaries = lock(tiers).current.temporaries.clone();
            temporaries.iter().try_for_each(|temporary| Request::temporary(device, temporary).map(drop))?;
        }
        self.use_tensors(memories, tensors);
        self.calls.push(call);
        Ok(())
    }

    /// The table of the last call, if that copies between the same two tensors.
    pub fn open_table(&mut self, serials: [i64; 2], taints: [&Arc<Taint>; 2]) -> Option<&mut CopyTable> {
        let Call::Copies { table, dst, src, .. } = self.calls.last_mut()? else { return None };
        let is_same = |k: usize, storage: &Storage| {
            storage.allocation.serial == serials[k] && Arc::ptr_eq(&storage.taint, taints[k])
        };
        (is_same(0, dst) && is_same(1, src)).then_some(&mut **table)
    }

    pub(super) fn finish(self) -> Program {
        let used: Vec<Memory> = self.used.into_values().collect();
        let inputs = used.iter().filter(|memory| !self.made.contains(&memory.id)).copied().collect();
        Program {
            calls: self.calls,
            made: self.made.into_iter().collect(),
            inputs,
            used,
            baked: None,
            encoded: Vec::new(),
            lent: Vec::new(),
        }
    }
}
