//! Textures, images and canvases.

use super::context::Engine;
use super::convert::call_back;
use crate::context::TextureOptions;
use crate::engine::platform::{adopt, raw};
use crate::error::Result;
use crate::ops::image::{Channels, FromImage};
use crate::ops::placement::{Fit, Placement};
use crate::ops::resize::{ResizeOptions, Sampler};
use crate::texel::Region;
use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The options of `fromImage`, checked and with their defaults.
    #[wasm_bindgen(typescript_type = "import('../images.js').CheckedImageOptions")]
    pub type ImageOptions;
    #[wasm_bindgen(method, getter, js_name = imageHeight)]
    fn image_height(options: &ImageOptions) -> f64;
    #[wasm_bindgen(method, getter, js_name = imageWidth)]
    fn image_width(options: &ImageOptions) -> f64;
    #[wasm_bindgen(method, getter)]
    fn height(options: &ImageOptions) -> f64;
    #[wasm_bindgen(method, getter)]
    fn width(options: &ImageOptions) -> f64;
    #[wasm_bindgen(method, getter)]
    fn fit(options: &ImageOptions) -> String;
    #[wasm_bindgen(method, getter)]
    fn resize(options: &ImageOptions) -> String;
    #[wasm_bindgen(method, getter)]
    fn antialias(options: &ImageOptions) -> bool;
    #[wasm_bindgen(method, getter, js_name = box)]
    fn region(options: &ImageOptions) -> Option<Vec<f64>>;
    #[wasm_bindgen(method, getter, js_name = shortestSide)]
    fn shortest_side(options: &ImageOptions) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn layout(options: &ImageOptions) -> String;
    #[wasm_bindgen(method, getter)]
    fn channels(options: &ImageOptions) -> String;
    #[wasm_bindgen(method, getter, js_name = isBatched)]
    fn is_batched(options: &ImageOptions) -> bool;
    #[wasm_bindgen(method, getter)]
    fn dtype(options: &ImageOptions) -> String;
    #[wasm_bindgen(method, getter)]
    fn mean(options: &ImageOptions) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn std(options: &ImageOptions) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn fill(options: &ImageOptions) -> f32;
}

impl ImageOptions {
    fn operation(&self) -> Result<FromImage> {
        let bits = |values: Vec<f32>| values.into_iter().map(f32::to_bits).collect();
        let region = self.region().map(|sides| [0, 1, 2, 3].map(|k| sides[k]));
        let resize =
            ResizeOptions { filter: self.resize().parse()?, antialias: self.antialias(), region, ..Default::default() };
        Ok(FromImage {
            image: [self.image_height() as i64, self.image_width() as i64],
            tiles: Vec::new(),
            size: [self.height() as i64, self.width() as i64],
            fit: match self.fit().as_str() {
                "letterbox" => Fit::Letterbox,
                "crop" => Fit::Crop { shortest_side: self.shortest_side().map(|side| side as i64) },
                _ => Fit::Stretch,
            },
            sampler: Sampler::new(&resize),
            channels_first: self.layout() == "nchw",
            channels: match self.channels().as_str() {
                "bgr" => Channels::Bgr,
                "rgba" => Channels::Rgba,
                "gray" => Channels::Grey,
                _ => Channels::Rgb,
            },
            is_batched: self.is_batched(),
            dtype: self.dtype().parse()?,
            mean: bits(self.mean()),
            std: bits(self.std()),
            fill: self.fill().to_bits(),
        })
    }
}

/// The scale and the offset that take a column of the result to the image, and then those for a row.
#[wasm_bindgen(js_name = mapImage)]
pub fn map_image(options: &ImageOptions) -> Result<Vec<f64>> {
    let Placement { spans, resized, corner } = options.operation()?.placement()?;
    let mapping = |k: usize| {
        let scale = f64::from(spans[k][1] - spans[k][0]) / resized[k] as f64;
        [scale, f64::from(spans[k][0]) - corner[k] as f64 * scale]
    };
    Ok([mapping(1), mapping(0)].concat())
}

fn region(origin: &[f64], size: Option<Vec<f64>>, mip_level: f64) -> Region {
    let three = |values: &[f64]| [0, 1, 2].map(|k| values[k] as i64);
    Region { origin: three(origin), size: size.as_deref().map(three), mip_level: mip_level as u32 }
}

#[wasm_bindgen]
impl Engine {
    /// `upload` is given a texture, a left and a top. It copies that part of the image, or gives the image as a `GPUExternalTexture`.
    #[wasm_bindgen(js_name = fromImage)]
    pub fn read_image(&self, upload: &Function, options: &ImageOptions, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let device = &self.0.0.device;
        let upload = |texture: &wgpu::Texture, [left, top]: [i64; 2]| {
            let imported =
                call_back(upload, &Array::of3(raw(texture.as_webgpu()), &(left as f64).into(), &(top as f64).into()))?;
            if imported.is_object() {
                device.video.copy(&device.raw, &device.queue, &imported, texture);
            }
            Ok(())
        };
        self.make(out, &|target| self.0.read_image(&upload, options.operation()?, target))
    }

    #[wasm_bindgen(js_name = fromImageTexture)]
    pub fn read_texture_as_image(
        &self,
        texture: &JsValue,
        options: &ImageOptions,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        self.make(out, &|target| {
            self.0.read_texture_as_image(&adopt::texture(self.device(), texture)?, options.operation()?, target)
        })
    }

    /// `canvas` gives the texture to draw on.
    pub fn draw(&self, source: &[u8], canvas: &Function) -> Result<()> {
        self.0.draw(&*self.source(source)?, &|| adopt::texture(self.device(), &call_back(canvas, &JsValue::NULL)?))
    }

    #[wasm_bindgen(js_name = fromTexture)]
    pub fn read_texture(
        &self,
        texture: &JsValue,
        origin: &[f64],
        size: Option<Vec<f64>>,
        mip_level: f64,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let region = region(origin, size, mip_level);
        self.make(out, &|target| self.0.read_texture(&adopt::texture(self.device(), texture)?, region, target))
    }

    #[wasm_bindgen(js_name = toTexture)]
    pub fn to_texture(&self, source: &[u8], format: Option<String>, volume: bool, usage: u32) -> Result<JsValue> {
        let options =
            TextureOptions { format: format.as_deref(), volume, usage: wgpu::TextureUsages::from_bits_retain(usage) };
        Ok(raw::<_, JsValue>(self.0.to_texture(&*self.source(source)?, options)?.as_webgpu()).clone())
    }

    #[wasm_bindgen(js_name = writeTexture)]
    pub fn write_texture(
        &self,
        source: &[u8],
        texture: &JsValue,
        origin: &[f64],
        mip_level: f64,
        is_region: bool,
    ) -> Result<()> {
        self.0.write_texture(
            &*self.source(source)?,
            &adopt::texture(self.device(), texture)?,
            is_region.then(|| region(origin, None, mip_level)),
        )
    }
}
