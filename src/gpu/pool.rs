//! The caching allocator: freed buffers wait by size class for the next tensor, up to a cap.

use super::Context;
use super::audit::{Health, watch};
use crate::error::{Result, ensure};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use wgpu::{BufferUsages, ErrorFilter};

pub(super) const TENSOR_USAGES: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
/// Bounds the search for a size class, and the handles that tiny buffers hold.
const MOST_CACHED_BUFFERS: usize = 2048;

pub(super) enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture, wgpu::TextureView),
}

/// A buffer or texture. Queued work holds it too, so it is destroyed only after that is submitted.
pub(super) struct Allocation {
    pub resource: Resource,
    pub serial: i64,
    pub bytes: i64,
    pub health: Health,
    /// Other code can see it, so work on it is submitted at once, and it is never reused.
    pub shared: Cell<bool>,
    pub destroy_on_drop: Cell<bool>,
    /// Work that is not yet submitted uses it.
    pub queued: Cell<bool>,
    /// The newest first, each with the serials and ranges that it binds.
    pub bind_groups: RefCell<Vec<(Vec<i64>, wgpu::BindGroup)>>,
}

impl Allocation {
    /// Known to be valid, and nobody else can change that.
    pub fn is_sound(&self) -> bool {
        self.health.is_good() && !self.shared.get()
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        match &self.resource {
            Resource::Buffer(buffer) => buffer,
            Resource::Texture(..) => unreachable!(),
        }
    }

    pub fn texture(&self) -> &wgpu::Texture {
        match &self.resource {
            Resource::Texture(texture, _) => texture,
            Resource::Buffer(_) => unreachable!(),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // In a browser, dropping a handle frees nothing until the garbage collector comes.
        match &self.resource {
            _ if !self.destroy_on_drop.get() => {}
            Resource::Buffer(buffer) => buffer.destroy(),
            Resource::Texture(texture, _) => texture.destroy(),
        }
    }
}

pub(super) struct Pool {
    /// The longest unused first.
    cached: VecDeque<Rc<Allocation>>,
    pub cached_bytes: i64,
    cap: i64,
    serials: i64,
}

impl Pool {
    pub fn new(cap: i64) -> Pool {
        Pool { cached: VecDeque::new(), cached_bytes: 0, cap, serials: 0 }
    }

    fn remove(&mut self, index: usize) -> Option<Rc<Allocation>> {
        let allocation = self.cached.remove(index)?;
        self.cached_bytes -= allocation.bytes;
        Some(allocation)
    }

    /// The most recently freed one of this size that fits.
    pub fn reuse(&mut self, bytes: i64, fits: &dyn Fn(&Resource) -> bool) -> Option<Rc<Allocation>> {
        let is_usable = |cached: &Rc<Allocation>| {
            cached.bytes == bytes && fits(&cached.resource) && cached.health.failure().is_none()
        };
        self.remove(self.cached.iter().rposition(is_usable)?)
    }

    /// Keeps it for reuse if it can be, and drops the oldest past the cap.
    pub fn give_back(&mut self, allocation: Rc<Allocation>) {
        if allocation.shared.get() || allocation.bytes > self.cap {
            return;
        }
        self.cached_bytes += allocation.bytes;
        self.cached.push_back(allocation);
        while self.cached_bytes > self.cap || self.cached.len() > MOST_CACHED_BUFFERS {
            self.remove(0);
        }
    }
}

/// Four classes to each doubling, which wastes a fifth at most.
fn size_class(bytes: i64) -> i64 {
    let step = 1 << (bytes.max(64).ilog2() - 2);
    (bytes.max(1) + step - 1) & -step
}

impl Context {
    pub(super) fn register(&self, resource: Resource, bytes: i64, health: Health) -> Rc<Allocation> {
        let mut pool = self.pool.borrow_mut();
        pool.serials += 1;
        let (shared, destroy_on_drop, queued) = (Cell::new(false), Cell::new(true), Cell::new(false));
        Rc::new(Allocation {
            resource,
            serial: pool.serials,
            bytes,
            health,
            shared,
            destroy_on_drop,
            queued,
            bind_groups: RefCell::default(),
        })
    }

    /// A buffer of at least `bytes`, and whether it holds old data.
    pub(super) fn acquire(&self, bytes: i64, usage: BufferUsages) -> Result<(Rc<Allocation>, bool)> {
        self.check_alive()?;
        let limit = self.limits.buffer_bytes;
        ensure!(bytes <= limit, LimitExceeded, "{bytes} bytes are past the device's limit of {limit} in one buffer");
        let size = size_class(bytes).min(limit);
        let fits = |cached: &Resource| matches!(cached, Resource::Buffer(buffer) if buffer.usage() == usage);
        if let Some(cached) = self.pool.borrow_mut().reuse(size, &fits) {
            return Ok((cached, true));
        }
        let descriptor = wgpu::BufferDescriptor { label: None, size: size as u64, usage, mapped_at_creation: false };
        Ok((
            self.create(size, &[ErrorFilter::OutOfMemory], &|| {
                Resource::Buffer(self.device.create_buffer(&descriptor))
            }),
            false,
        ))
    }

    pub(super) fn create(&self, bytes: i64, filters: &[ErrorFilter], make: &dyn Fn() -> Resource) -> Rc<Allocation> {
        let mut made = None;
        let verdict = watch(&self.device, filters, &mut || made = Some(make()));
        let Some(resource) = made else { unreachable!() };
        self.register(resource, bytes, self.audit.check(verdict))
    }
}

#[test]
fn size_classes_are_whole_vectors_and_waste_little() {
    for bytes in (0..5000).chain([(128 << 20) - 1, 128 << 20, (128 << 20) + 1]) {
        let class = size_class(bytes);
        assert!(class >= bytes && class % 16 == 0 && class <= bytes + bytes / 4 + 16, "{bytes} -> {class}");
        assert_eq!(size_class(class), class);
    }
}
