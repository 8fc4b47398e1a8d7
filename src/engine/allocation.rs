//! A buffer or a texture, and what the engine knows of it.

use super::device::Device;
use super::failures::Outcome;
use super::platform;
use crate::error::{Result, ensure, error};
use crate::texel::{Texel, TextureShape, with_formats};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{BufferUsages, ErrorFilter, TextureDimension, TextureFormat, TextureUsages};

pub(super) const TENSOR_USAGES: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
const TEXTURE_USAGES: TextureUsages =
    TextureUsages::TEXTURE_BINDING.union(TextureUsages::COPY_SRC).union(TextureUsages::COPY_DST);
/// An allocation this large may well fail.
const RISKY_BYTES: i64 = 64 << 20;

macro_rules! wgpu_formats {
    ($($name:literal $format:ident $dtype:ident),*) => { &[$(TextureFormat::$format),*] };
}

const FORMATS: &[TextureFormat] = with_formats!(wgpu_formats);

pub(super) fn format_of(texel: Texel) -> TextureFormat {
    FORMATS[texel.0]
}

pub(crate) fn texture_shape(texture: &wgpu::Texture) -> Result<TextureShape> {
    let samples = texture.sample_count();
    ensure!(samples == 1, Unsupported, "the texture has {samples} samples; resolve it first");
    let texel = Texel::find(&|texel| format_of(texel) == texture.format());
    Ok(TextureShape {
        size: [texture.depth_or_array_layers(), texture.height(), texture.width()].map(i64::from),
        texel: texel.ok_or_else(|| {
            error!(Unsupported, "the texture's format has no plain channels; render it to one such as rgba8unorm first")
        })?,
        is_volume: texture.dimension() == TextureDimension::D3,
    })
}

/// What to allocate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Request {
    Buffer {
        bytes: i64,
        usage: BufferUsages,
    },
    /// The usages are those beside binding and copying.
    Texture {
        shape: TextureShape,
        usage: TextureUsages,
    },
}

pub(super) enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture, OnceLock<wgpu::TextureView>),
}

#[derive(Default)]
pub(super) struct Flag(AtomicBool);

impl Flag {
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Gives the old value.
    pub fn set(&self, value: bool) -> bool {
        self.0.swap(value, Relaxed)
    }
}

/// Queued work holds it too, so it is destroyed only after that is submitted.
pub(super) struct Allocation {
    pub resource: Resource,
    pub serial: i64,
    pub bytes: i64,
    /// `None` if other code made it.
    pub request: Option<Request>,
    pub outcome: Outcome,
    /// Other code can see it, so work on it is submitted at once, and it is never reused.
    pub is_shared: Flag,
    /// Its last submit went well, so it is a live buffer of this device.
    pub has_worked: Arc<Flag>,
    /// Dropping it leaves it for other code to use.
    pub outlives_us: Flag,
    /// A program's commands name it, or it is a table, so it is never reused.
    pub is_pinned: Flag,
    /// It was once another tensor's.
    pub is_recycled: Flag,
    /// It still holds that other tensor's data.
    pub is_stale: Flag,
    /// The number of the last flush that has work on it.
    pub last_flush: AtomicU64,
    /// The newest first, each with the serials and ranges that it binds.
    pub bind_groups: Mutex<Vec<(Vec<i64>, Arc<wgpu::BindGroup>)>>,
}

fn create_texture(device: &Device, shape: TextureShape, usage: TextureUsages, label: &str) -> Resource {
    let [depth_or_array_layers, height, width] = shape.size.map(|side| side as u32);
    let texture = platform::create_texture(
        &device.raw,
        shape.texel,
        &wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: if shape.is_volume { TextureDimension::D3 } else { TextureDimension::D2 },
            format: format_of(shape.texel),
            usage: usage | TEXTURE_USAGES,
            view_formats: &[],
            texture_binding_view_dimension: None,
        },
    );
    Resource::Texture(texture, OnceLock::new())
}

impl Allocation {
    pub fn create(device: &Device, request: Request, label: &str) -> Arc<Allocation> {
        let (bytes, (resource, outcome)) = match request {
            Request::Buffer { bytes, usage } => {
                let (label, size) = (Some(label), bytes as u64);
                let descriptor = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
                let create = || Resource::Buffer(platform::create_buffer(&device.raw, &descriptor));
                (bytes, device.watch(&[ErrorFilter::OutOfMemory], create))
            }
            Request::Texture { shape, usage } => {
                let filters = [ErrorFilter::OutOfMemory, ErrorFilter::Validation];
                (shape.bytes(), device.watch(&filters, || create_texture(device, shape, usage, label)))
            }
        };
        let allocation = Allocation::new(device, resource, bytes, Some(request), outcome, Arc::default());
        allocation.has_worked.set(true);
        allocation
    }

    /// A small buffer that only the engine uses.
    pub fn scratch(device: &Device, bytes: i64) -> Arc<Allocation> {
        Allocation::create(device, Request::Buffer { bytes, usage: TENSOR_USAGES }, "restride scratch")
    }

    /// A buffer that holds these words for as long as it lives.
    pub fn table(device: &Device, request: Request, words: &[u32]) -> Arc<Allocation> {
        let table = Allocation::create(device, request, "restride table");
        table.is_pinned.set(true);
        // If the buffer is invalid, the work that reads it says so.
        device.watch(&[ErrorFilter::Validation], || {
            device.queue.write_buffer(table.buffer(), 0, bytemuck::cast_slice(words))
        });
        table
    }

    pub fn borrow(device: &Device, resource: Resource, bytes: i64, has_worked: Arc<Flag>) -> Arc<Allocation> {
        let allocation = Allocation::new(device, resource, bytes, None, Outcome::good(), has_worked);
        allocation.share();
        allocation
    }

    fn new(
        device: &Device,
        resource: Resource,
        bytes: i64,
        request: Option<Request>,
        outcome: Outcome,
        has_worked: Arc<Flag>,
    ) -> Arc<Allocation> {
        let (is_shared, outlives_us, is_pinned, is_recycled, is_stale, last_flush, bind_groups) = Default::default();
        Arc::new(Allocation {
            resource,
            serial: device.next_serial(),
            bytes,
            request,
            outcome,
            is_shared,
            has_worked,
            outlives_us,
            is_pinned,
            is_recycled,
            is_stale,
            last_flush,
            bind_groups,
        })
    }

    pub fn share(&self) {
        if !self.is_shared.set(true) {
            self.outlives_us.set(true);
        }
    }

    /// Known to be valid, and nobody else can change that.
    pub fn is_sound(&self) -> bool {
        self.outcome.is_good() && !self.is_shared.get()
    }

    /// Only the device knows which usages go with a texture's format.
    pub fn is_risky(&self) -> bool {
        self.bytes >= RISKY_BYTES || matches!(self.resource, Resource::Texture(..))
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        match &self.resource {
            Resource::Buffer(buffer) => buffer,
            Resource::Texture(..) => unreachable!("a texture is used as a buffer"),
        }
    }

    pub fn texture(&self) -> &wgpu::Texture {
        match &self.resource {
            Resource::Texture(texture, _) => texture,
            Resource::Buffer(_) => unreachable!("a buffer is used as a texture"),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // In a browser, dropping a handle frees nothing until the garbage collector comes.
        match &self.resource {
            _ if self.outlives_us.get() => {}
            Resource::Buffer(buffer) => buffer.destroy(),
            Resource::Texture(texture, _) => texture.destroy(),
        }
    }
}
