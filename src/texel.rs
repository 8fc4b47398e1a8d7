//! Texture formats and shapes, as plain data.

use crate::dtype::DType;
use crate::error::{Result, ensure, error};

/// Hands a macro the formats whose texels are plain channels: WebGPU's name, wgpu's, and a channel's dtype.
/// For each dtype and channel count, the first is the default.
macro_rules! with_formats {
    ($receiver:ident) => {
        $receiver! {
            "r8unorm" R8Unorm Uint8, "rg8unorm" Rg8Unorm Uint8, "rgba8unorm" Rgba8Unorm Uint8,
            "r8uint" R8Uint Uint8, "rg8uint" Rg8Uint Uint8, "rgba8uint" Rgba8Uint Uint8,
            "rgba8unorm-srgb" Rgba8UnormSrgb Uint8, "bgra8unorm" Bgra8Unorm Uint8, "bgra8unorm-srgb" Bgra8UnormSrgb Uint8,
            "r8sint" R8Sint Int8, "rg8sint" Rg8Sint Int8, "rgba8sint" Rgba8Sint Int8,
            "r8snorm" R8Snorm Int8, "rg8snorm" Rg8Snorm Int8, "rgba8snorm" Rgba8Snorm Int8,
            "r16uint" R16Uint Uint16, "rg16uint" Rg16Uint Uint16, "rgba16uint" Rgba16Uint Uint16,
            "r16sint" R16Sint Int16, "rg16sint" Rg16Sint Int16, "rgba16sint" Rgba16Sint Int16,
            "r16unorm" R16Unorm Uint16, "rg16unorm" Rg16Unorm Uint16, "rgba16unorm" Rgba16Unorm Uint16,
            "r16snorm" R16Snorm Int16, "rg16snorm" Rg16Snorm Int16, "rgba16snorm" Rgba16Snorm Int16,
            "r16float" R16Float Float16, "rg16float" Rg16Float Float16, "rgba16float" Rgba16Float Float16,
            "r32uint" R32Uint Uint32, "rg32uint" Rg32Uint Uint32, "rgba32uint" Rgba32Uint Uint32,
            "r32sint" R32Sint Int32, "rg32sint" Rg32Sint Int32, "rgba32sint" Rgba32Sint Int32,
            "r32float" R32Float Float32, "rg32float" Rg32Float Float32, "rgba32float" Rgba32Float Float32,
            "stencil8" Stencil8 Uint8, "depth16unorm" Depth16Unorm Uint16, "depth32float" Depth32Float Float32
        }
    };
}
pub(crate) use with_formats;

macro_rules! names_and_dtypes {
    ($($name:literal $format:ident $dtype:ident),*) => { &[$(($name, DType::$dtype)),*] };
}

const FORMATS: &[(&str, DType)] = with_formats!(names_and_dtypes);

/// A texture format, by its place in the list above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Texel(pub usize);

impl Texel {
    /// The first format that passes a test.
    pub fn find(test: &dyn Fn(Texel) -> bool) -> Option<Texel> {
        (0..FORMATS.len()).map(Texel).find(|&texel| test(texel))
    }

    pub fn named(name: &str) -> Result<Texel> {
        Texel::find(&|texel| texel.name() == name).ok_or_else(|| {
            error!(
                Unsupported,
                "the texture format '{name}' has no plain channels; use one such as rgba8unorm or r32float"
            )
        })
    }

    pub fn name(self) -> &'static str {
        FORMATS[self.0].0
    }

    pub fn dtype(self) -> DType {
        FORMATS[self.0].1
    }

    pub fn channels(self) -> i64 {
        self.name().bytes().take_while(|letter| b"rgba".contains(letter)).count().max(1) as i64
    }

    /// The 16-bit `unorm` and `snorm` formats, which a device may lack.
    pub fn is_optional(self) -> bool {
        self.name().starts_with('r') && self.name().ends_with("norm") && self.dtype().width() == 2
    }

    /// The WGSL type of a channel that `textureLoad` gives.
    pub fn sampled_as(self) -> &'static str {
        match self.name() {
            name if name.ends_with("uint") || name == "stencil8" => "u32",
            name if name.ends_with("sint") => "i32",
            _ => "f32",
        }
    }
}

/// A texture's first mip level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TextureShape {
    /// The depth, the height and the width.
    pub size: [i64; 3],
    pub texel: Texel,
    /// A 3-D texture, and not an array of 2-D ones.
    pub is_volume: bool,
}

impl TextureShape {
    pub fn flat(height: i64, width: i64, texel: Texel) -> TextureShape {
        TextureShape { size: [1, height, width], texel, is_volume: false }
    }

    /// `[depth, height, width, channels]`
    pub fn extents(&self) -> [i64; 4] {
        [self.size[0], self.size[1], self.size[2], self.texel.channels()]
    }

    /// The extents, with a depth only for a volume or an array.
    pub fn tensor_shape(&self) -> Vec<i64> {
        self.extents()[usize::from(self.size[0] == 1 && !self.is_volume)..].to_vec()
    }

    pub fn bytes(&self) -> i64 {
        self.extents().iter().product::<i64>() * self.texel.dtype().width()
    }
}

/// Part of a texture. The default is all of its first mip level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The first texel's x, y and z.
    pub origin: [i64; 3],
    /// The texels along x, y and z. By default a source's own, or all from the origin on.
    pub size: Option<[i64; 3]>,
    /// 0 is the largest.
    pub mip_level: u32,
}

/// A region that is known to lie inside its texture.
#[derive(Clone, Copy, Hash)]
pub(crate) struct TexturePart {
    pub shape: TextureShape,
    /// Along x, y and z.
    pub origin: [i64; 3],
    pub mip_level: u32,
    /// It is all of the first level.
    pub is_whole: bool,
}

impl From<TextureShape> for TexturePart {
    fn from(shape: TextureShape) -> TexturePart {
        TexturePart { shape, origin: [0; 3], mip_level: 0, is_whole: true }
    }
}

impl Region {
    pub(crate) fn within(&self, texture: TextureShape, mip_levels: u32) -> Result<TexturePart> {
        let Region { origin, size, mip_level } = *self;
        ensure!(mip_level < mip_levels, OutOfBounds, "mip level {mip_level} is outside a texture of {mip_levels}");
        let [depth, height, width] = texture.size;
        let level = [width, height, depth].map(|side| (side >> mip_level).max(1));
        let level = [level[0], level[1], if texture.is_volume { level[2] } else { depth }];
        let size = size.unwrap_or([0, 1, 2].map(|k| level[k].saturating_sub(origin[k])));
        let fits = (0..3).all(|k| origin[k] >= 0 && (0..=level[k] - origin[k]).contains(&size[k]));
        ensure!(
            fits,
            OutOfBounds,
            "{size:?} texels from {origin:?} reach outside the {level:?} of mip level {mip_level}"
        );
        let is_plain = !matches!(texture.texel.name().as_bytes()[0], b'd' | b's');
        ensure!(
            is_plain || size[..2] == level[..2],
            Unsupported,
            "WebGPU copies {} only whole; leave out origin and size",
            texture.texel.name()
        );
        // One layer of several keeps its depth axis.
        let shape =
            TextureShape { size: [size[2], size[1], size[0]], is_volume: texture.is_volume || depth > 1, ..texture };
        Ok(TexturePart { shape, origin, mip_level, is_whole: mip_level == 0 && size == level })
    }
}
