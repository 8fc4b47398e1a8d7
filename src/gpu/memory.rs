//! Which tensor holds which allocation. A [`Memory`]'s id is good until its tensor is released.

use super::audit::Health;
use super::pool::{Allocation, Resource, TENSOR_USAGES};
use super::work::Work;
use super::{Context, platform};
use crate::error::{Result, ensure, error};
use crate::source::{Expr, Memory};
use std::rc::Rc;
use wgpu::BufferUsages;

/// An id is a slot's index in its low bits, and above them how often the slot was released.
const SLOT_BITS: u32 = 24;

/// What a context holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The GPU bytes of its live tensors, in whole size classes. Wrapped buffers do not count.
    pub live_bytes: i64,
    /// The GPU bytes of freed buffers that wait for reuse.
    pub cached_bytes: i64,
    /// The compiled kernels in its cache.
    pub pipelines: usize,
}

#[derive(Clone)]
pub(super) struct Tenant {
    pub allocation: Rc<Allocation>,
    /// Whether its data can be trusted.
    pub data: Health,
    pub owns: bool,
}

#[derive(Default)]
pub(super) struct Tenants {
    slots: Vec<Option<(i64, Tenant)>>,
    next_ids: Vec<i64>,
    live_bytes: i64,
}

fn slot_of(id: i64) -> usize {
    (id & ((1 << SLOT_BITS) - 1)) as usize
}

impl Tenants {
    fn get(&self, id: i64) -> Option<&Tenant> {
        self.slots.get(slot_of(id))?.as_ref().filter(|slot| slot.0 == id).map(|slot| &slot.1)
    }

    fn find(&self, memory: &Memory) -> Result<&Tenant> {
        self.get(memory.id).ok_or_else(|| error!(Disposed, "the tensor was disposed"))
    }

    fn evict(&mut self, id: i64, disposing: bool) -> Option<Tenant> {
        self.get(id)?;
        let (_, tenant) = self.slots[slot_of(id)].take()?;
        self.next_ids.push(id + (1 << SLOT_BITS));
        if tenant.owns {
            self.live_bytes -= tenant.allocation.bytes;
            tenant.allocation.destroy_on_drop.set(disposing || !tenant.allocation.shared.get());
        }
        Some(tenant)
    }

    pub fn evict_all(&mut self) {
        for slot in 0..self.slots.len() {
            if let Some((id, _)) = self.slots[slot] {
                self.evict(id, true);
            }
        }
    }
}

impl Context {
    pub(super) fn admit(&self, tenant: Tenant, bytes: i64) -> Memory {
        let tenants = &mut *self.tenants.borrow_mut();
        let id = tenants.next_ids.pop().unwrap_or_else(|| {
            tenants.slots.push(None);
            tenants.slots.len() as i64 - 1
        });
        let allocation = &tenant.allocation;
        let memory = Memory { id, identity: allocation.serial, bytes, capacity: allocation.bytes };
        tenants.live_bytes += if tenant.owns { allocation.bytes } else { 0 };
        tenants.slots[slot_of(id)] = Some((id, tenant));
        memory
    }

    pub(super) fn tenant(&self, memory: &Memory) -> Result<Tenant> {
        self.check_alive()?;
        self.tenants.borrow().find(memory).cloned()
    }

    /// Refuses a source whose context or memory is gone.
    pub fn check(&self, source: &Expr) -> Result<()> {
        self.check_alive()?;
        let tenants = self.tenants.borrow();
        source.memories().try_for_each(|memory| tenants.find(memory).map(drop))
    }

    /// A buffer that is `zeroed`, or that the caller overwrites in full.
    pub fn allocate(self: &Rc<Self>, bytes: i64, usage: BufferUsages, zeroed: bool) -> Result<Memory> {
        let allowed =
            TENSOR_USAGES | BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::UNIFORM | BufferUsages::INDIRECT;
        ensure!(
            allowed.contains(usage),
            InvalidArgument,
            "a tensor's buffer cannot have the usage {}",
            usage.buffer_usages_webgpu.bits()
        );
        let (allocation, reused) = self.acquire(bytes, TENSOR_USAGES | usage)?;
        let memory = self.admit(Tenant { allocation, data: Health::default(), owns: true }, bytes);
        if zeroed {
            self.clear(&memory, 0, if reused { (bytes + 3) & -4 } else { 0 })?;
        }
        Ok(memory)
    }

    /// Zeroes whole words.
    pub fn clear(self: &Rc<Self>, memory: &Memory, start: i64, end: i64) -> Result<()> {
        let mut work = Work::default();
        let allocation = work.write(self.tenant(memory)?);
        if start < end {
            work.encode(move |encoder| {
                encoder.clear_buffer(allocation.buffer(), start as u64, Some((end - start) as u64))
            });
        }
        self.enqueue(work);
        Ok(())
    }

    /// Ends a tensor's hold on its memory. Unless `disposing`, a buffer that other code has seen lives on.
    pub fn release(&self, id: i64, disposing: bool) {
        let evicted = self.tenants.borrow_mut().evict(id, disposing);
        if let Some(tenant) = evicted {
            let Tenant { allocation, data, .. } = tenant;
            drop(data);
            self.forget_sound_textures();
            self.pool.borrow_mut().give_back(allocation);
        }
    }

    pub fn is_shared(&self, memory: &Memory) -> Result<bool> {
        Ok(self.tenant(memory)?.allocation.shared.get())
    }

    /// Hands a buffer to other code, with all queued work submitted.
    pub fn share(&self, memory: &Memory) -> Result<wgpu::Buffer> {
        let allocation = self.tenant(memory)?.allocation;
        self.flush();
        if !allocation.shared.replace(true) {
            allocation.destroy_on_drop.set(false);
        }
        Ok(allocation.buffer().clone())
    }

    /// Holds a buffer that other code owns. Two holds on one buffer are known to alias.
    pub fn borrow_buffer(&self, buffer: &wgpu::Buffer) -> Result<Memory> {
        self.check_alive()?;
        let usage = buffer.usage();
        ensure!(
            usage.contains(BufferUsages::STORAGE),
            InvalidArgument,
            "a wrapped buffer needs the usage STORAGE, and has {}",
            usage.buffer_usages_webgpu.bits()
        );
        let bytes = buffer.size() as i64 & -4;
        let is_same = |tenant: &&Tenant| {
            tenant.allocation.shared.get()
                && matches!(&tenant.allocation.resource, Resource::Buffer(known) if platform::same_buffer(known, buffer))
        };
        let known = self.tenants.borrow().slots.iter().flatten().map(|slot| &slot.1).rfind(is_same).cloned();
        let tenant = known.unwrap_or_else(|| self.foreign(Resource::Buffer(buffer.clone()), bytes));
        Ok(self.admit(Tenant { owns: false, ..tenant }, bytes))
    }

    pub(super) fn foreign(&self, resource: Resource, bytes: i64) -> Tenant {
        let allocation = self.register(resource, bytes, Health::default());
        allocation.shared.set(true);
        allocation.destroy_on_drop.set(false);
        Tenant { allocation, data: Health::default(), owns: false }
    }

    pub fn memory_use(&self) -> MemoryUse {
        let (live_bytes, cached_bytes) = (self.tenants.borrow().live_bytes, self.pool.borrow().cached_bytes);
        MemoryUse { live_bytes, cached_bytes, pipelines: self.pipelines.borrow().len() }
    }
}
