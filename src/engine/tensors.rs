//! Which tensor holds which allocation. A [`Memory`]'s id is good until its tensor is released.

use super::allocation::Allocation;
use super::failures::Taint;
use crate::error::{Result, error};
use crate::source::Memory;
use std::sync::Arc;

/// An id is a slot's index in its low bits, and above them how often the slot was released.
const SLOT_BITS: u32 = 24;

/// An allocation, and the failure that has reached what it holds now.
#[derive(Clone)]
pub(super) struct Storage {
    pub allocation: Arc<Allocation>,
    pub taint: Arc<Taint>,
}

impl Storage {
    pub fn new(allocation: Arc<Allocation>) -> Storage {
        Storage { allocation, taint: Arc::default() }
    }
}

struct Entry {
    id: i64,
    storage: Storage,
    /// It allocated the storage, so its bytes count as live.
    is_owner: bool,
    /// The handle that made it, and each program that uses it.
    holders: usize,
}

#[derive(Default)]
pub(super) struct Tensors {
    slots: Vec<Option<Entry>>,
    next_ids: Vec<i64>,
    pub live_bytes: i64,
}

fn slot_of(id: i64) -> usize {
    (id & ((1 << SLOT_BITS) - 1)) as usize
}

impl Tensors {
    pub fn add(&mut self, storage: Storage, bytes: i64, is_owner: bool) -> Memory {
        let id = self.next_ids.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as i64 - 1
        });
        let memory = Memory { id, identity: storage.allocation.serial, bytes, capacity: storage.allocation.bytes };
        self.live_bytes += if is_owner { memory.capacity } else { 0 };
        self.slots[slot_of(id)] = Some(Entry { id, storage, is_owner, holders: 1 });
        memory
    }

    pub fn get(&self, id: i64) -> Result<&Storage> {
        let entry = self.slots.get(slot_of(id)).and_then(Option::as_ref).filter(|entry| entry.id == id);
        entry
            .map(|entry| &entry.storage)
            .ok_or_else(|| error!(Disposed, "the tensor was disposed; to keep one past its scope, return it"))
    }

    fn entry(&mut self, id: i64) -> Option<&mut Entry> {
        self.slots.get_mut(slot_of(id))?.as_mut().filter(|entry| entry.id == id)
    }

    pub fn hold(&mut self, id: i64) {
        self.entry(id).into_iter().for_each(|entry| entry.holders += 1);
    }

    /// Ends one hold, or with `disposing` all of them. Gives the allocation if the tensor is then gone.
    pub fn release(&mut self, id: i64, disposing: bool) -> Option<Arc<Allocation>> {
        let entry = self.entry(id)?;
        entry.holders -= 1;
        let Entry { storage, is_owner, .. } =
            self.slots[slot_of(id)].take_if(|entry| disposing || entry.holders == 0)?;
        self.next_ids.push(id + (1 << SLOT_BITS));
        if is_owner {
            self.live_bytes -= storage.allocation.bytes;
            storage.allocation.outlives_us.set(!disposing && storage.allocation.is_shared.get());
        }
        Some(storage.allocation)
    }

    pub fn dispose_all(&mut self) {
        let ids: Vec<i64> = self.slots.iter().flatten().map(|entry| entry.id).collect();
        ids.into_iter().for_each(|id| drop(self.release(id, true)));
    }
}
