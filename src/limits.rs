//! What plans must fit.

use crate::error::{Result, ensure};
use crate::texel::TextureShape;

/// What plans must fit. A context starts from its device's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The largest buffer.
    pub buffer_bytes: i64,
    /// The largest range of a buffer that one dispatch sees. At least 1,024.
    pub binding_bytes: i64,
    /// The storage buffers in one dispatch. At least 4.
    pub storage_buffers: usize,
    /// The workgroups along one axis of a grid.
    pub workgroups_per_axis: i64,
    /// The threads in one of the library's workgroups: 256, or 128 on a device in compatibility mode.
    pub workgroup_threads: i64,
    /// The texels along one side of a 2-D texture.
    pub texture_side: i64,
    /// Copies of fewer bytes stay with the general kernels. Launching them costs more than running
    /// them, so fewer pipelines are worth more than faster ones.
    pub small_bytes: i64,
}

impl Limits {
    /// WebGPU's default limits.
    pub const DEFAULT: Limits = Limits {
        buffer_bytes: 256 << 20,
        binding_bytes: 128 << 20,
        storage_buffers: 8,
        workgroups_per_axis: 65535,
        workgroup_threads: 256,
        texture_side: 8192,
        small_bytes: 256 << 10,
    };

    /// Folds a count of workgroups, at least 1, into the fewest rows that fit.
    pub(crate) fn grid(&self, workgroups: i64) -> Option<[u32; 3]> {
        let rows = ceil_div(workgroups, self.workgroups_per_axis);
        (rows <= self.workgroups_per_axis).then(|| [ceil_div(workgroups, rows) as u32, rows as u32, 1])
    }

    pub(crate) fn check_buffer(&self, bytes: i64) -> Result<()> {
        let limit = self.buffer_bytes;
        ensure!(
            bytes <= limit,
            LimitExceeded,
            "{bytes} bytes are past the device's limit of {limit} in one buffer; use several tensors, or a device with a higher maxBufferSize"
        );
        Ok(())
    }
}

/// The device's limits that only users' kernels and textures can reach.
#[derive(Clone, Copy, Hash)]
pub(crate) struct DeviceLimits {
    pub volume_side: i64,
    pub workgroup_threads: i64,
    pub workgroup_size: [i64; 3],
    pub read_textures: usize,
    pub written_textures: usize,
    pub uniform_bytes: usize,
}

impl DeviceLimits {
    pub fn check_texture(&self, shape: &TextureShape, limits: &Limits) -> Result<()> {
        let [depth, height, width] = shape.size;
        let limit = if shape.is_volume { self.volume_side } else { limits.texture_side };
        ensure!(!shape.size.contains(&0), InvalidDimensions, "a texture of {width} by {height} by {depth} is empty");
        ensure!(
            depth.max(height).max(width) <= limit,
            LimitExceeded,
            "a texture of {width} by {height} by {depth} is past the device's limit of {limit} a side"
        );
        Ok(())
    }
}

pub(crate) fn ceil_div(a: i64, b: i64) -> i64 {
    (a + b - 1) / b
}
