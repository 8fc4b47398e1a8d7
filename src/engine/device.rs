//! A wgpu device with its limits, its state of health, and the error scopes that watch it.

use super::failures::{FailureLog, Outcome};
use super::platform::{self, ErrorHandler, Tasks};
use crate::error::{Error, Result, ensure, error};
use crate::limits::{DeviceLimits, Limits};
use crate::texel::Texel;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use wgpu::ErrorFilter;

/// Keeps every position within a binding, and every sum of two, inside an `i32`.
const MOST_BINDING_BYTES: u64 = 1 << 30;

pub(crate) struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: Limits,
    pub own_limits: DeviceLimits,
    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub video: platform::video::VideoCopier,
    pub(super) log: Arc<FailureLog>,
    pub(super) tasks: Tasks,
    is_owned: bool,
    is_disposed: AtomicBool,
    is_lost: Arc<AtomicBool>,
    serials: AtomicI64,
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
        max_texture_dimension_3d: best.max_texture_dimension_3d,
        max_texture_array_layers: best.max_texture_array_layers,
        ..Default::default()
    };
    let required_features = if platform::IS_BROWSER {
        wgpu::Features::empty()
    } else {
        adapter.features() & wgpu::Features::TEXTURE_FORMAT_16BIT_NORM
    };
    let descriptor =
        wgpu::DeviceDescriptor { label: Some("restride"), required_limits, required_features, ..Default::default() };
    adapter.request_device(&descriptor).await.map_err(|_| error!(Unsupported, "the GPU adapter refused a device"))
}

fn planning_limits(own: &wgpu::Limits, wanted: Option<Limits>) -> Result<Limits> {
    let mut limits = Limits {
        buffer_bytes: own.max_buffer_size.min(1 << 40) as i64 & -16,
        binding_bytes: own.max_storage_buffer_binding_size.min(MOST_BINDING_BYTES) as i64,
        storage_buffers: own.max_storage_buffers_per_shader_stage.min(own.max_sampled_textures_per_shader_stage)
            as usize,
        workgroups_per_axis: own.max_compute_workgroups_per_dimension.into(),
        workgroup_threads: own.max_compute_invocations_per_workgroup.min(own.max_compute_workgroup_size_x).into(),
        texture_side: own.max_texture_dimension_2d.into(),
        ..Limits::DEFAULT
    };
    if let Some(wanted) = wanted {
        limits = Limits {
            buffer_bytes: limits.buffer_bytes.min(wanted.buffer_bytes & -16),
            binding_bytes: limits.binding_bytes.min(wanted.binding_bytes),
            storage_buffers: limits.storage_buffers.min(wanted.storage_buffers),
            workgroups_per_axis: limits.workgroups_per_axis.min(wanted.workgroups_per_axis),
            workgroup_threads: limits.workgroup_threads.min(wanted.workgroup_threads),
            texture_side: limits.texture_side.min(wanted.texture_side),
            small_bytes: wanted.small_bytes,
        };
    }
    limits.binding_bytes = limits.binding_bytes.min(limits.buffer_bytes);
    let is_usable = limits.binding_bytes >= 1024
        && limits.storage_buffers >= 4
        && limits.workgroups_per_axis >= 2
        && limits.texture_side >= 16
        && limits.workgroup_threads >= 128;
    ensure!(is_usable, Unsupported, "restride needs bindings of 1024 bytes, 4 storage buffers and workgroups of 128");
    limits.workgroup_threads = if limits.workgroup_threads < 256 { 128 } else { 256 };
    Ok(limits)
}

fn own_limits(own: &wgpu::Limits) -> DeviceLimits {
    let size = [own.max_compute_workgroup_size_x, own.max_compute_workgroup_size_y, own.max_compute_workgroup_size_z];
    DeviceLimits {
        volume_side: own.max_texture_dimension_3d.into(),
        workgroup_threads: own.max_compute_invocations_per_workgroup.into(),
        workgroup_size: size.map(i64::from),
        read_textures: own.max_sampled_textures_per_shader_stage as usize,
        written_textures: own.max_storage_textures_per_shader_stage as usize,
        uniform_bytes: own.max_uniform_buffer_binding_size.min(1 << 16) as usize,
    }
}

impl Device {
    pub(super) fn new(
        (raw, queue): (wgpu::Device, wgpu::Queue),
        is_owned: bool,
        wanted: Option<Limits>,
        on_error: ErrorHandler,
    ) -> Result<Device> {
        let (own, is_lost) = (raw.limits(), Arc::new(AtomicBool::new(false)));
        let limits = planning_limits(&own, wanted)?;
        // Natively a device has one such callback, and a borrowed device's is the app's.
        if is_owned || platform::IS_BROWSER {
            let is_lost = is_lost.clone();
            raw.set_device_lost_callback(move |_, _| is_lost.store(true, Relaxed));
        }
        let (tasks, is_disposed, serials) = Default::default();
        let log = Arc::new(FailureLog::new(on_error));
        Ok(Device {
            raw,
            queue,
            limits,
            own_limits: own_limits(&own),
            #[cfg(all(target_arch = "wasm32", feature = "js"))]
            video: Default::default(),
            log,
            tasks,
            is_owned,
            is_disposed,
            is_lost,
            serials,
        })
    }

    pub fn check_alive(&self) -> Result<()> {
        ensure!(!self.is_disposed.load(Relaxed), Disposed, "the context was disposed; call init() for a new one");
        ensure!(
            !self.is_lost.load(Relaxed),
            DeviceLost,
            "the GPU device was lost, and its tensors with it; call init() again, and upload them anew"
        );
        Ok(())
    }

    /// A browser throws on a format whose feature the device lacks.
    pub(super) fn check_format(&self, texel: Texel) -> Result<()> {
        let name = texel.name();
        let is_there = !texel.is_optional() || platform::has_16_bit_norms(&self.raw);
        ensure!(is_there, Unsupported, "this device has no {name}, which needs the feature 'texture-formats-tier1'");
        Ok(())
    }

    pub(super) fn mark_lost(&self) {
        self.is_lost.store(true, Relaxed);
    }

    /// False if it has begun before.
    pub(super) fn begin_disposal(&self) -> bool {
        !self.is_disposed.swap(true, Relaxed)
    }

    pub(super) fn end_disposal(&self) {
        if self.is_owned {
            self.raw.destroy();
        }
    }

    /// A number for a new allocation or pipeline.
    pub(super) fn next_serial(&self) -> i64 {
        self.serials.fetch_add(1, Relaxed)
    }

    /// Runs wgpu calls in error scopes of their own, so that the app's scopes and handlers see nothing.
    pub(super) fn watch<T>(&self, filters: &[ErrorFilter], calls: impl FnOnce() -> T) -> (T, Outcome) {
        let scopes = platform::push_scopes(&self.raw, filters);
        let made = calls();
        (made, self.outcome_of(scopes.pop()))
    }

    /// The future waits for the GPU only in a browser.
    pub(super) fn outcome_of(&self, failure: impl Future<Output = Option<Error>> + 'static) -> Outcome {
        let outcome = Outcome::default();
        let (settled, log) = (outcome.clone(), self.log.clone());
        platform::finish(Box::pin(async move {
            settled.settle(failure.await);
            // Natively this is still inside the call, which advances the log as it ends.
            if platform::IS_BROWSER {
                log.advance();
            }
        }));
        outcome
    }
}
