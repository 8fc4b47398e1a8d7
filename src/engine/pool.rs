//! The caching allocator: freed buffers wait by size class for the next tensor, up to a cap.

use super::allocation::{Allocation, Request, TENSOR_USAGES};
use super::device::Device;
use crate::error::Result;
use crate::recording::Temporary;
use std::collections::VecDeque;
use std::sync::Arc;
use wgpu::{BufferUsages, TextureUsages};

/// Bounds the search for a size class, and the handles that tiny buffers hold.
const MOST_CACHED_BUFFERS: usize = 2048;

pub(super) struct Pool {
    /// The longest unused first.
    cached: VecDeque<Arc<Allocation>>,
    pub cached_bytes: i64,
    cap: i64,
}

/// Four classes to each doubling, which wastes a fifth at most.
fn size_class(bytes: i64) -> i64 {
    let step = 1 << (bytes.max(64).ilog2() - 2);
    (bytes.max(1) + step - 1) & -step
}

impl Request {
    /// A buffer of at least `bytes`.
    pub fn buffer(device: &Device, bytes: i64, usage: BufferUsages) -> Result<Request> {
        device.limits.check_buffer(bytes)?;
        Ok(Request::Buffer { bytes: size_class(bytes).min(device.limits.buffer_bytes), usage })
    }

    pub fn temporary(device: &Device, temporary: &Temporary) -> Result<Request> {
        match *temporary {
            Temporary::Table(ref words) => Request::buffer(device, 4 * words.len() as i64, TENSOR_USAGES),
            Temporary::Buffer { bytes } => Request::buffer(device, bytes, TENSOR_USAGES),
            Temporary::Texture(shape) => {
                device.check_format(shape.texel).map(|()| Request::Texture { shape, usage: TextureUsages::empty() })
            }
        }
    }
}

impl Pool {
    pub fn new(cap: i64) -> Pool {
        Pool { cached: VecDeque::new(), cached_bytes: 0, cap }
    }

    fn remove(&mut self, index: usize) -> Option<Arc<Allocation>> {
        let allocation = self.cached.remove(index)?;
        self.cached_bytes -= allocation.bytes;
        Some(allocation)
    }

    /// The most recently freed one that fits and passes a test, or else a new one.
    pub fn take_if(
        &mut self,
        device: &Device,
        request: Request,
        test: &dyn Fn(&Allocation) -> bool,
    ) -> Arc<Allocation> {
        let fits = |cached: &Arc<Allocation>| {
            cached.request == Some(request) && cached.outcome.failure().is_none() && test(cached)
        };
        let Some(cached) = self.cached.iter().rposition(fits).and_then(|index| self.remove(index)) else {
            let is_readback =
                matches!(request, Request::Buffer { usage, .. } if usage.contains(BufferUsages::MAP_READ));
            return Allocation::create(
                device,
                request,
                if is_readback { "restride readback" } else { "restride tensor" },
            );
        };
        cached.is_recycled.set(true);
        cached
    }

    pub fn take(&mut self, device: &Device, request: Request) -> Arc<Allocation> {
        self.take_if(device, request, &|_| true)
    }

    /// Keeps it for reuse if it can be, and drops the oldest past the cap.
    pub fn give_back(&mut self, allocation: Arc<Allocation>) {
        if allocation.is_shared.get() || allocation.bytes > self.cap {
            return;
        }
        allocation.is_stale.set(false);
        self.cached_bytes += allocation.bytes;
        self.cached.push_back(allocation);
        while self.cached_bytes > self.cap || self.cached.len() > MOST_CACHED_BUFFERS {
            self.remove(0);
        }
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
