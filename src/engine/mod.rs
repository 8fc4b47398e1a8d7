//! Runs recordings through wgpu: memory, pipelines, submission, transfers and late failures.

mod allocation;
mod borrowed;
mod call;
mod compile;
mod device;
mod download;
mod encode;
mod failures;
mod index_checks;
mod memory;
mod pipelines;
mod plans;
pub(crate) mod platform;
mod pool;
mod prepared;
mod program;
mod queue;
mod tensors;
mod upload;

pub(crate) use allocation::texture_shape;
pub(crate) use device::{new_instance, request_device};
pub(crate) use download::Mapped;
pub use memory::MemoryUse;
pub use plans::Kernels;
pub use platform::ErrorHandler;
pub(crate) use program::ProgramId;
pub(crate) use upload::HostBytes;

use crate::error::Result;
use crate::limits::Limits;
use device::Device;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// How a context is set up.
pub struct Options {
    /// The most bytes of freed buffers to keep for reuse.
    pub cache_bytes: i64,
    /// Limits to stay within where they are below the device's.
    pub limits: Option<Limits>,
    /// Which kernels to run.
    pub kernels: Kernels,
    /// Hears of each failure that only the GPU could know about. Natively it may be called on another thread.
    pub on_error: ErrorHandler,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            cache_bytes: 256 << 20,
            limits: None,
            kernels: Kernels::Auto,
            on_error: Box::new(platform::log_error),
        }
    }
}

pub(crate) struct Engine {
    pub device: Arc<Device>,
    state: Mutex<State>,
}

/// Everything of an engine that changes.
pub(crate) struct State {
    engine: Weak<Engine>,
    device: Arc<Device>,
    pool: pool::Pool,
    tensors: tensors::Tensors,
    borrowed: borrowed::Borrowed,
    pipelines: pipelines::Pipelines,
    plans: plans::PlanCache,
    queue: queue::Queue,
    staging: upload::Staging,
    index_checks: index_checks::IndexChecks,
    programs: program::Programs,
}

/// An engine's state. Letting go of it delivers the failures that have come in, which may run the user's code.
pub(crate) struct Locked<'a> {
    state: Option<MutexGuard<'a, State>>,
    device: &'a Device,
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().expect("it is held until the drop")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().expect("it is held until the drop")
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.state = None;
        self.device.log.advance();
    }
}

/// Handles are dropped while a panic unwinds, and must not panic again.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub fn new(device: (wgpu::Device, wgpu::Queue), owns_device: bool, options: Options) -> Result<Arc<Engine>> {
        let device = Arc::new(Device::new(device, owns_device, options.limits, options.on_error)?);
        Ok(Arc::new_cyclic(|engine| {
            let state = State {
                engine: engine.clone(),
                device: device.clone(),
                pool: pool::Pool::new(options.cache_bytes),
                tensors: Default::default(),
                borrowed: Default::default(),
                pipelines: pipelines::Pipelines::new(&device),
                plans: plans::PlanCache::new(options.kernels),
                queue: Default::default(),
                staging: Default::default(),
                index_checks: Default::default(),
                programs: Default::default(),
            };
            Engine { device, state: Mutex::new(state) }
        }))
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked { state: Some(lock(&self.state)), device: &self.device }
    }

    /// Submits what is queued, and frees everything that the engine made.
    pub fn dispose(&self) {
        let state = &mut *self.lock();
        if !self.device.begin_disposal() {
            return;
        }
        state.flush();
        state.tensors.dispose_all();
        state.programs.dispose_all();
        state.pool = pool::Pool::new(0);
        state.pipelines.clear();
        state.plans.clear();
        state.queue.free_uniforms();
        (state.borrowed, state.staging, state.index_checks) = Default::default();
        self.device.end_disposal();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.lock().flush();
        // Here, since the last hold on the device may be a read's, on a thread that the program does not wait for.
        self.device.tasks.finish_compiling();
    }
}
