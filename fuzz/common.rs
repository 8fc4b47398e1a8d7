//! What the fuzz targets share.

use restride::{Gpu, Limits, Options};

/// Small limits make small inputs split, and every kernel family is in play.
const LIMITS: Limits = Limits {
    buffer_bytes: 1 << 16,
    binding_bytes: 2048,
    storage_buffers: 4,
    workgroups_per_axis: 3,
    small_bytes: 0,
    ..Limits::DEFAULT
};

thread_local! {
    pub static GPU: Gpu = {
        let (device, queue) = wgpu::Device::noop(&Default::default());
        Gpu::from_device(&device, &queue, Options { limits: Some(LIMITS), on_error: Box::new(|_| {}), ..Default::default() }).unwrap()
    };
}
