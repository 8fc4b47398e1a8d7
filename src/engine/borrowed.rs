//! What is known of the buffers and textures that other code can see. It outlives any one wrap of them.

use super::allocation::{Allocation, Flag, Resource};
use super::device::Device;
use super::failures::Taint;
use super::platform;
use super::tensors::Storage;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// Buffers that nothing holds are remembered up to this many, for apps that wrap theirs anew each frame.
const MOST_UNHELD: usize = 1024;
const MOST_DOUBTED_TEXTURES: usize = 256;

#[derive(Default)]
struct Known {
    /// Alive while a tensor, a program or queued work holds it.
    allocation: Weak<Allocation>,
    taint: Weak<Taint>,
    has_worked: Arc<Flag>,
}

#[derive(Default)]
pub(super) struct Borrowed {
    by_identity: FxHashMap<u64, Known>,
    /// The size at which to forget what nothing holds.
    next_sweep: usize,
    /// Textures have no tensor to carry a failure from one call to the next, so they wait here.
    doubted_textures: VecDeque<Storage>,
}

fn identity(resource: &Resource) -> u64 {
    match resource {
        Resource::Buffer(buffer) => platform::buffer_identity(buffer),
        Resource::Texture(texture, _) => platform::texture_identity(texture),
    }
}

impl Borrowed {
    /// The same allocation as long as anything holds it, so that its wraps are known to alias and stay in order.
    pub fn storage_of(&mut self, device: &Device, resource: Resource, bytes: i64) -> Storage {
        let identity = identity(&resource);
        let known = self.by_identity.entry(identity).or_default();
        let storage = match known.allocation.upgrade() {
            Some(allocation) => Storage { allocation, taint: known.taint.upgrade().unwrap_or_default() },
            None => Storage::new(Allocation::borrow(device, resource, bytes, known.has_worked.clone())),
        };
        self.remember_as(identity, &storage);
        storage
    }

    pub fn remember(&mut self, storage: &Storage) {
        self.remember_as(identity(&storage.allocation.resource), storage);
    }

    fn remember_as(&mut self, identity: u64, storage: &Storage) {
        let Storage { allocation, taint } = storage;
        let has_worked = allocation.has_worked.clone();
        self.by_identity.insert(
            identity,
            Known { allocation: Arc::downgrade(allocation), taint: Arc::downgrade(taint), has_worked },
        );
        if self.by_identity.len() > self.next_sweep.max(MOST_UNHELD) {
            self.by_identity.retain(|_, known| known.allocation.strong_count() > 0);
            self.next_sweep = 2 * self.by_identity.len() + MOST_UNHELD;
        }
        if let Resource::Texture(..) = allocation.resource {
            self.doubted_textures.retain(|doubted| doubted.allocation.serial != allocation.serial);
            self.doubted_textures.truncate(MOST_DOUBTED_TEXTURES - 1);
            self.doubted_textures.push_front(storage.clone());
        }
    }

    /// Lets go of the textures that the log has nothing more to say of, and has said nothing bad.
    pub fn forget_sound_textures(&mut self) {
        self.doubted_textures.retain(|Storage { taint, .. }| Arc::strong_count(taint) > 1 || taint.failure().is_some());
    }
}
