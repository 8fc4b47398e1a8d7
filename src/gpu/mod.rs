//! Runs plans through wgpu: the device, its memory, pipelines, submission and transfers.

#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) mod adopt;
mod audit;
mod encode;
#[cfg(target_arch = "wasm32")]
mod firefox;
mod memory;
mod pipelines;
mod platform;
mod pool;
mod prepared;
mod submit;
mod texture;
mod transfer;
mod work;

pub use memory::MemoryUse;
pub(crate) use platform::same_texture;
pub(crate) use prepared::Recipe;
pub(crate) use texture::Texel;
pub(crate) use transfer::{HostBytes, Mapped};

use crate::error::{Error, Result, ensure, error};
use crate::plan::Limits;
use audit::Audit;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Keeps every position within a binding, and every sum of two, inside an `i32`.
const MOST_BINDING_BYTES: i64 = 1 << 30;

/// How a context is set up.
pub struct Options {
    /// The most bytes of freed buffers to keep for reuse.
    pub cache_bytes: i64,
    /// Limits to stay within where they are below the device's.
    pub limits: Option<Limits>,
    /// Hears of each failure that only the GPU could know about.
    pub on_error: Box<dyn Fn(&Error)>,
}

impl Default for Options {
    fn default() -> Options {
        Options { cache_bytes: 256 << 20, limits: None, on_error: Box::new(platform::log_error) }
    }
}

pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: Limits,
    owns_device: bool,
    disposed: Cell<bool>,
    lost: Arc<AtomicBool>,
    audit: Rc<Audit>,
    #[cfg(target_arch = "wasm32")]
    nudger: firefox::Nudger,
    tenants: RefCell<memory::Tenants>,
    seen_textures: RefCell<Vec<(wgpu::Texture, audit::Health)>>,
    pool: RefCell<pool::Pool>,
    pipelines: RefCell<pipelines::Pipelines>,
    queued: RefCell<submit::Queued>,
    encoder: RefCell<encode::Encoder>,
    plans: RefCell<prepared::PlanCache>,
}

pub(crate) fn new_instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle())
}

/// The best adapter's device, with that adapter's highest buffer and texture limits.
pub(crate) async fn request_device(instance: wgpu::Instance) -> Result<(wgpu::Device, wgpu::Queue)> {
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter =
        instance.request_adapter(&options).await.map_err(|_| error!(Unsupported, "WebGPU found no GPU adapter"))?;
    let best = adapter.limits();
    let required_limits = wgpu::Limits {
        max_buffer_size: best.max_buffer_size,
        max_storage_buffer_binding_size: best.max_storage_buffer_binding_size,
        max_storage_buffers_per_shader_stage: best.max_storage_buffers_per_shader_stage,
        max_texture_dimension_2d: best.max_texture_dimension_2d,
        ..Default::default()
    };
    let requested = adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }).await;
    requested.map_err(|_| error!(Unsupported, "the GPU adapter refused a device"))
}

fn limits_of(device: &wgpu::Device, wanted: Option<Limits>) -> Result<Limits> {
    let own = device.limits();
    let mut limits = Limits {
        buffer_bytes: own.max_buffer_size.min(1 << 40) as i64 & -16,
        binding_bytes: own.max_storage_buffer_binding_size.min(MOST_BINDING_BYTES as u64) as i64,
        storage_buffers: own.max_storage_buffers_per_shader_stage.min(own.max_sampled_textures_per_shader_stage)
            as usize,
        workgroups_per_axis: own.max_compute_workgroups_per_dimension.into(),
        texture_side: own.max_texture_dimension_2d.into(),
        ..Limits::DEFAULT
    };
    if let Some(wanted) = wanted {
        limits = Limits {
            buffer_bytes: limits.buffer_bytes.min(wanted.buffer_bytes & -16),
            binding_bytes: limits.binding_bytes.min(wanted.binding_bytes),
            storage_buffers: limits.storage_buffers.min(wanted.storage_buffers),
            workgroups_per_axis: limits.workgroups_per_axis.min(wanted.workgroups_per_axis),
            texture_side: limits.texture_side.min(wanted.texture_side),
            small_bytes: wanted.small_bytes,
        };
    }
    limits.binding_bytes = limits.binding_bytes.min(limits.buffer_bytes);
    let usable = limits.binding_bytes >= 1024
        && limits.storage_buffers >= 4
        && limits.workgroups_per_axis >= 2
        && limits.texture_side >= 16
        && own.max_compute_invocations_per_workgroup.min(own.max_compute_workgroup_size_x) >= 256;
    ensure!(usable, Unsupported, "restride needs bindings of 1024 bytes, 4 storage buffers and workgroups of 256");
    Ok(limits)
}

impl Context {
    pub fn new(
        (device, queue): (wgpu::Device, wgpu::Queue),
        owns_device: bool,
        options: Options,
    ) -> Result<Rc<Context>> {
        let limits = limits_of(&device, options.limits)?;
        let lost = Arc::new(AtomicBool::new(false));
        // Natively a device has one such callback, and a borrowed device's is the app's.
        if owns_device || cfg!(target_arch = "wasm32") {
            let lost = lost.clone();
            device.set_device_lost_callback(move |_, _| lost.store(true, Ordering::Relaxed));
        }
        Ok(Rc::new(Context {
            encoder: RefCell::new(encode::Encoder::new(&device, &queue)),
            queue,
            limits,
            owns_device,
            disposed: Cell::new(false),
            lost,
            audit: Audit::new(options.on_error),
            #[cfg(target_arch = "wasm32")]
            nudger: Default::default(),
            tenants: RefCell::default(),
            seen_textures: RefCell::default(),
            pool: RefCell::new(pool::Pool::new(options.cache_bytes)),
            pipelines: RefCell::default(),
            queued: RefCell::default(),
            plans: RefCell::default(),
            device,
        }))
    }

    pub fn check_alive(&self) -> Result<()> {
        ensure!(!self.disposed.get(), Disposed, "the context was disposed");
        ensure!(!self.lost.load(Ordering::Relaxed), DeviceLost, "the GPU device was lost; create a new context");
        Ok(())
    }

    /// Submits what is queued, and frees everything that the context made.
    pub fn dispose(&self) {
        if self.disposed.replace(true) {
            return;
        }
        self.flush();
        self.tenants.borrow_mut().evict_all();
        *self.pool.borrow_mut() = pool::Pool::new(0);
        self.pipelines.take();
        self.plans.take();
        self.seen_textures.take();
        self.encoder.borrow().uniform_buffer.destroy();
        if self.owns_device {
            self.device.destroy();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.flush();
    }
}
