//! The life of a tensor's memory: allocating, lending, borrowing and releasing it.

use super::State;
use super::allocation::{Allocation, Request, Resource, TENSOR_USAGES};
use super::call::Call;
use super::tensors::Storage;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::source::{Expr, Memory, View};
use crate::texel::TextureShape;
use std::sync::OnceLock;
use wgpu::{BufferUsages, TextureUsages};

/// What a context holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The GPU bytes of its live tensors, in whole size classes. Wrapped buffers do not count.
    pub live_bytes: i64,
    /// The GPU bytes of freed buffers that wait for reuse.
    pub cached_bytes: i64,
    /// The compiled kernels in its cache. The one for plain moves is always there, and does not count.
    pub pipelines: usize,
}

impl State {
    /// Refuses a source whose context or memory is gone.
    pub fn check(&self, source: &Expr) -> Result<()> {
        self.device.check_alive()?;
        source.memories().try_for_each(|memory| self.tensors.get(memory.id).map(drop))
    }

    pub(super) fn storage(&self, memory: &Memory) -> Result<&Storage> {
        self.device.check_alive()?;
        self.tensors.get(memory.id)
    }

    fn add_tensor(&mut self, storage: Storage, bytes: i64, is_owner: bool) -> Memory {
        let memory = self.tensors.add(storage, bytes, is_owner);
        self.programs.recorder().into_iter().for_each(|recorder| recorder.add_made(memory.id));
        memory
    }

    fn buffer_request(&self, bytes: i64, usage: BufferUsages) -> Result<Request> {
        self.device.check_alive()?;
        let extra = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::UNIFORM | BufferUsages::INDIRECT;
        let bits = usage.buffer_usages_webgpu.bits();
        ensure!(
            (TENSOR_USAGES | extra).contains(usage),
            InvalidArgument,
            "a tensor's buffer cannot have the usage {bits}; it may add VERTEX, INDEX, UNIFORM or INDIRECT"
        );
        Request::buffer(&self.device, bytes, TENSOR_USAGES | usage)
    }

    /// A buffer that the GPU will overwrite in full.
    pub fn allocate(&mut self, bytes: i64, usage: BufferUsages) -> Result<Memory> {
        let request = self.buffer_request(bytes, usage)?;
        let allocation = match self.programs.recorder() {
            Some(recorder) => recorder.allocate(&self.device, request, bytes),
            None => self.pool.take(&self.device, request),
        };
        allocation.is_stale.set(allocation.is_recycled.get());
        Ok(self.add_tensor(Storage::new(allocation), bytes, true))
    }

    /// A buffer that the host will fill, once, also if a program is being recorded.
    pub fn allocate_constant(&mut self, bytes: i64, usage: BufferUsages) -> Result<Memory> {
        if self.programs.recorder().is_none() {
            return self.allocate(bytes, usage);
        }
        let allocation = Allocation::create(&self.device, self.buffer_request(bytes, usage)?, "restride constant");
        allocation.is_pinned.set(true);
        Ok(self.add_tensor(Storage::new(allocation), bytes, true))
    }

    pub fn allocate_zeros(&mut self, bytes: i64, usage: BufferUsages) -> Result<Memory> {
        let memory = self.allocate(bytes, usage)?;
        let storage = self.storage(&memory)?.clone();
        // A new buffer is zero already, but a program must clear it for each run.
        let is_dirty = storage.allocation.is_recycled.get() || self.programs.recorder().is_some();
        storage.allocation.is_stale.set(false);
        self.issue(
            Call::Clear { storage, words: 0..if is_dirty { (bytes + 3) & -4 } else { 0 }, replaces: true },
            &[memory],
        )?;
        Ok(memory)
    }

    /// A texture of our own, which the caller overwrites in full. Only scratch work gets a used one.
    pub fn allocate_texture(&mut self, shape: TextureShape, usage: TextureUsages, is_scratch: bool) -> Result<Memory> {
        self.device.check_alive()?;
        self.device.own_limits.check_texture(&shape, &self.device.limits)?;
        self.device.check_format(shape.texel)?;
        let request = Request::Texture { shape, usage };
        let allocation = self.pool.take_if(&self.device, request, &|_| is_scratch);
        allocation.is_pinned.set(!is_scratch);
        Ok(self.add_tensor(Storage::new(allocation), shape.bytes(), true))
    }

    /// Ends a hold on a tensor's memory. Unless `disposing`, a buffer that other code has seen lives on.
    pub fn release(&mut self, id: i64, disposing: bool) {
        let Some(allocation) = self.tensors.release(id, disposing) else { return };
        self.borrowed.forget_sound_textures();
        if !allocation.is_pinned.get() {
            self.pool.give_back(allocation);
        } else if let Some(recorder) = self.programs.recorder() {
            recorder.give_back(allocation);
        }
    }

    /// Lets other code see a tensor's memory. A used buffer's spare end is cleared first.
    pub(super) fn share(&mut self, memory: &Memory) -> Result<Storage> {
        let storage = self.storage(memory)?.clone();
        let allocation = &storage.allocation;
        if allocation.is_recycled.get() && !allocation.is_shared.get() {
            let last_word_end = (memory.bytes + 3) & -4;
            let mut spare = View::dense(*memory, DType::Uint8, &[last_word_end - memory.bytes]);
            spare.layout.offset = memory.bytes;
            self.outside_programs(|state| {
                state.write_zeros(&spare)?;
                state.issue(
                    Call::Clear { storage: storage.clone(), words: last_word_end..memory.capacity, replaces: false },
                    &[],
                )
            })?;
        }
        allocation.share();
        self.borrowed.remember(&storage);
        Ok(storage)
    }

    /// Hands a buffer to other code, with all queued work submitted.
    pub fn lend_buffer(&mut self, memory: &Memory) -> Result<wgpu::Buffer> {
        let storage = self.share(memory)?;
        self.flush();
        Ok(storage.allocation.buffer().clone())
    }

    /// Hands a texture of our own to other code, which destroys it when it is done.
    pub fn give_away_texture(&mut self, memory: &Memory) -> Result<wgpu::Texture> {
        let storage = self.share(memory)?;
        self.submit_or_defer();
        self.release(memory.id, false);
        Ok(storage.allocation.texture().clone())
    }

    /// Holds a buffer that other code owns.
    pub fn borrow_buffer(&mut self, buffer: &wgpu::Buffer) -> Result<Memory> {
        self.device.check_alive()?;
        let (usage, bytes) = (buffer.usage(), buffer.size() as i64 & -4);
        let bits = usage.buffer_usages_webgpu.bits();
        let is_storage = usage.contains(BufferUsages::STORAGE);
        ensure!(
            is_storage,
            InvalidArgument,
            "a wrapped buffer needs the usage STORAGE, and has {bits}; add it where the buffer is created"
        );
        let storage = self.borrowed.storage_of(&self.device, Resource::Buffer(buffer.clone()), bytes);
        Ok(self.add_tensor(storage, bytes, false))
    }

    /// Holds a texture that other code owns.
    pub fn borrow_texture(&mut self, texture: &wgpu::Texture, usage: TextureUsages) -> Result<Memory> {
        self.device.check_alive()?;
        if let Some((missing, _)) = usage.difference(texture.usage()).iter_names().next() {
            let bits = texture.usage().bits();
            return Err(error!(
                InvalidArgument,
                "the texture needs the usage {missing}, and has {bits}; add it where the texture is created"
            ));
        }
        let resource = Resource::Texture(texture.clone(), OnceLock::new());
        let storage = self.borrowed.storage_of(&self.device, resource, 16);
        Ok(self.add_tensor(storage, 16, false))
    }

    pub fn has_usage(&self, memory: &Memory, usage: BufferUsages) -> Result<bool> {
        Ok(self.storage(memory)?.allocation.buffer().usage().contains(usage))
    }

    pub fn memory_use(&self) -> MemoryUse {
        let (live_bytes, cached_bytes) = (self.tensors.live_bytes, self.pool.cached_bytes);
        MemoryUse { live_bytes, cached_bytes, pipelines: self.pipelines.count() }
    }
}
