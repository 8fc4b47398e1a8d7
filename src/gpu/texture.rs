//! Textures as memory, and copies between them and buffers.

use super::audit::{Health, watch};
use super::memory::Tenant;
use super::pool::Resource;
use super::work::Work;
use super::{Context, platform};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::source::Memory;
use std::rc::Rc;
use wgpu::{ErrorFilter, TextureDimension, TextureFormat, TextureUsages};

const MOST_SEEN_TEXTURES: usize = 256;

/// The formats whose texels are plain channels: WebGPU's name, and a channel's dtype.
#[rustfmt::skip]
const FORMATS: [(&str, TextureFormat, DType); 36] = {
    use {DType::*, TextureFormat::*};
    // For each dtype and channel count, the first is the default.
    [
        ("r8unorm", R8Unorm, Uint8), ("rg8unorm", Rg8Unorm, Uint8), ("rgba8unorm", Rgba8Unorm, Uint8),
        ("r8uint", R8Uint, Uint8), ("rg8uint", Rg8Uint, Uint8), ("rgba8uint", Rgba8Uint, Uint8),
        ("rgba8unorm-srgb", Rgba8UnormSrgb, Uint8), ("bgra8unorm", Bgra8Unorm, Uint8), ("bgra8unorm-srgb", Bgra8UnormSrgb, Uint8),
        ("r8sint", R8Sint, Int8), ("rg8sint", Rg8Sint, Int8), ("rgba8sint", Rgba8Sint, Int8),
        ("r8snorm", R8Snorm, Int8), ("rg8snorm", Rg8Snorm, Int8), ("rgba8snorm", Rgba8Snorm, Int8),
        ("r16uint", R16Uint, Uint16), ("rg16uint", Rg16Uint, Uint16), ("rgba16uint", Rgba16Uint, Uint16),
        ("r16sint", R16Sint, Int16), ("rg16sint", Rg16Sint, Int16), ("rgba16sint", Rgba16Sint, Int16),
        ("r16float", R16Float, Float16), ("rg16float", Rg16Float, Float16), ("rgba16float", Rgba16Float, Float16),
        ("r32uint", R32Uint, Uint32), ("rg32uint", Rg32Uint, Uint32), ("rgba32uint", Rgba32Uint, Uint32),
        ("r32sint", R32Sint, Int32), ("rg32sint", Rg32Sint, Int32), ("rgba32sint", Rgba32Sint, Int32),
        ("r32float", R32Float, Float32), ("rg32float", Rg32Float, Float32), ("rgba32float", Rgba32Float, Float32),
        ("stencil8", Stencil8, Uint8), ("depth16unorm", Depth16Unorm, Uint16), ("depth32float", Depth32Float, Float32),
    ]
};

/// What a texel of some format holds.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub name: &'static str,
    pub format: TextureFormat,
    pub dtype: DType,
    pub channels: i64,
}

impl Texel {
    /// The first format that passes a test.
    pub fn find(test: &dyn Fn(&Texel) -> bool) -> Option<Texel> {
        let texels = FORMATS.iter().map(|&(name, format, dtype)| {
            let channels = name.bytes().take_while(|letter| b"rgba".contains(letter)).count().max(1) as i64;
            Texel { name, format, dtype, channels }
        });
        texels.into_iter().find(test)
    }

    pub fn named(name: &str) -> Result<Texel> {
        Texel::find(&|texel| texel.name == name)
            .ok_or_else(|| error!(Unsupported, "the texture format '{name}' has no plain channels"))
    }

    pub fn of(texture: &wgpu::Texture) -> Result<Texel> {
        Texel::find(&|texel| texel.format == texture.format())
            .ok_or_else(|| error!(Unsupported, "the texture's format has no plain channels"))
    }

    /// The WGSL type of a channel that `textureLoad` gives.
    pub fn sampled_as(&self) -> &'static str {
        match self.name.as_bytes() {
            [.., b'u', b'i', b'n', b't'] | b"stencil8" => "u32",
            [.., b's', b'i', b'n', b't'] => "i32",
            _ => "f32",
        }
    }
}

impl Context {
    /// A texture of our own, which the caller overwrites in full. `size` is the depth, height and width.
    pub fn create_texture(
        &self,
        size: [i64; 3],
        dimension: TextureDimension,
        texel: Texel,
        usage: TextureUsages,
    ) -> Result<Memory> {
        self.check_alive()?;
        let limit = match dimension {
            TextureDimension::D3 => self.device.limits().max_texture_dimension_3d.into(),
            _ => self.limits.texture_side,
        };
        let [depth, height, width] = size;
        ensure!(!size.contains(&0), InvalidDimensions, "a texture of {width} by {height} by {depth} is empty");
        ensure!(
            depth.max(height).max(width) <= limit,
            LimitExceeded,
            "a texture of {width} by {height} by {depth} is past the device's limit of {limit} a side"
        );
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: depth as u32 },
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format: texel.format,
            usage: usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let bytes = depth * height * width * texel.channels * texel.dtype.width();
        let fits = |cached: &Resource| matches!(cached, Resource::Texture(texture, _) if texture.size() == descriptor.size && texture.format() == texel.format && texture.usage() == descriptor.usage && texture.dimension() == dimension);
        let cached = self.pool.borrow_mut().reuse(bytes, &fits);
        let make = || with_view(self.device.create_texture(&descriptor));
        let allocation =
            cached.unwrap_or_else(|| self.create(bytes, &[ErrorFilter::OutOfMemory, ErrorFilter::Validation], &make));
        Ok(self.admit(Tenant { allocation, data: Health::default(), owns: true }, bytes))
    }

    /// Holds a texture that other code owns.
    pub fn borrow_texture(&self, texture: &wgpu::Texture, usage: TextureUsages) -> Result<Memory> {
        self.check_alive()?;
        let usage_name =
            ["COPY_SRC", "COPY_DST", "TEXTURE_BINDING", "STORAGE_BINDING"][usage.bits().trailing_zeros() as usize % 4];
        ensure!(
            texture.usage().contains(usage),
            InvalidArgument,
            "the texture needs the usage {usage_name}, and has {}",
            texture.usage().bits()
        );
        ensure!(
            texture.sample_count() == 1,
            Unsupported,
            "the texture has {} samples; resolve it first",
            texture.sample_count()
        );
        let mut made = None;
        // Whatever is wrong with the view is wrong with the work that uses it, and shows there.
        drop(watch(&self.device, &[ErrorFilter::Validation], &mut || made = Some(with_view(texture.clone()))));
        let Some(resource) = made else { unreachable!() };
        Ok(self.admit(Tenant { data: self.health_of(texture, Health::default()), ..self.foreign(resource, 16) }, 16))
    }

    /// Other code's textures have no tensor to carry a failure from one call to the next, so this does.
    fn health_of(&self, texture: &wgpu::Texture, if_unknown: Health) -> Health {
        let seen = &mut *self.seen_textures.borrow_mut();
        if let Some((_, health)) = seen.iter().find(|(known, _)| platform::same_texture(known, texture)) {
            return health.clone();
        }
        seen.truncate(MOST_SEEN_TEXTURES);
        seen.insert(0, (texture.clone(), if_unknown.clone()));
        if_unknown
    }

    /// Lets go of the textures whose work went well.
    pub(super) fn forget_sound_textures(&self) {
        self.seen_textures.borrow_mut().retain(|(_, health)| !health.is_settled_well());
    }

    /// Hands a texture of our own to other code, which destroys it when it is done.
    pub fn give_away_texture(&self, memory: &Memory) -> Result<wgpu::Texture> {
        let Tenant { allocation, data, .. } = self.tenant(memory)?;
        self.health_of(allocation.texture(), data);
        self.flush();
        allocation.shared.set(true);
        self.release(memory.id, false);
        Ok(allocation.texture().clone())
    }

    /// Copies between a whole texture and a buffer whose rows are `row_bytes` apart.
    pub fn copy_texture(
        self: &Rc<Self>,
        texture: &Memory,
        buffer: &Memory,
        row_bytes: i64,
        into_texture: bool,
    ) -> Result<()> {
        let mut work = Work::default();
        let (texture, buffer) = (self.tenant(texture)?, self.tenant(buffer)?);
        let (texture, buffer) = if into_texture {
            (work.write(texture), work.read(buffer))
        } else {
            (work.read(texture), work.write(buffer))
        };
        work.flow.replaces = into_texture;
        work.encode(move |encoder| {
            let (image, size) = (texture.texture().as_image_copy(), texture.texture().size());
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(row_bytes as u32),
                rows_per_image: Some(size.height),
            };
            let rows = wgpu::TexelCopyBufferInfo { buffer: buffer.buffer(), layout };
            if into_texture {
                encoder.copy_buffer_to_texture(rows, image, size)
            } else {
                encoder.copy_texture_to_buffer(image, rows, size)
            }
        });
        self.enqueue(work);
        Ok(())
    }

    /// Lets `fill` write a texture through the queue, as the browser does with an image.
    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub fn fill_texture(&self, memory: &Memory, fill: &dyn Fn(&wgpu::Texture) -> Result<()>) -> Result<()> {
        let tenant = self.tenant(memory)?;
        self.write_now(&tenant, true, true, &mut || fill(tenant.allocation.texture()))
    }
}

fn with_view(texture: wgpu::Texture) -> Resource {
    let view = texture.create_view(&wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() });
    Resource::Texture(texture, view)
}
