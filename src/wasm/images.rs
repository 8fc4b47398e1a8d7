//! Textures, images and canvases.

use super::context::Engine;
use super::convert::{call_back, numbers};
use crate::context::TextureOptions;
use crate::engine::platform::{adopt, raw};
use crate::error::Result;
use crate::ops::image::{Fit, FromImage};
use js_sys::Function;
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
    fn image_size(&self) -> [i64; 2] {
        [self.image_height() as i64, self.image_width() as i64]
    }

    fn operation(&self) -> Result<FromImage> {
        let (channels, bits) = (self.channels(), |values: Vec<f32>| values.into_iter().map(f32::to_bits).collect());
        Ok(FromImage {
            size: [self.height() as i64, self.width() as i64],
            fit: match self.fit().as_str() {
                "letterbox" => Fit::Letterbox,
                "crop" => Fit::Crop,
                _ => Fit::Stretch,
            },
            bilinear: self.resize() == "bilinear",
            channels_first: self.layout() == "nchw",
            channels: channels.len() as i64,
            reversed: channels == "bgr",
            is_batched: self.is_batched(),
            dtype: self.dtype().parse()?,
            mean: bits(self.mean()),
            std: bits(self.std()),
            fill: self.fill().to_bits(),
        })
    }
}

/// The top, left, height and width of the resized image, in the result's pixels.
#[wasm_bindgen(js_name = placeImage)]
pub fn place_image(options: &ImageOptions) -> Result<Vec<f64>> {
    Ok(numbers(&options.operation()?.placement(options.image_size())?))
}

#[wasm_bindgen]
impl Engine {
    /// `upload` copies the image into the texture that it is given.
    #[wasm_bindgen(js_name = fromImage)]
    pub fn read_image(&self, upload: &Function, options: &ImageOptions, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let upload = |texture: &wgpu::Texture| call_back(upload, raw(texture.as_webgpu())).map(drop);
        self.make(out, &|target| self.0.read_image(options.image_size(), &upload, options.operation()?, target))
    }

    /// `canvas` gives the texture to draw on.
    pub fn draw(&self, source: &[u8], canvas: &Function) -> Result<()> {
        self.0.draw(&*self.source(source)?, &|| adopt::texture(self.device(), &call_back(canvas, &JsValue::NULL)?))
    }

    #[wasm_bindgen(js_name = fromTexture)]
    pub fn read_texture(&self, texture: &JsValue, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.make(out, &|target| self.0.read_texture(&adopt::texture(self.device(), texture)?, target))
    }

    #[wasm_bindgen(js_name = toTexture)]
    pub fn to_texture(&self, source: &[u8], format: Option<String>, volume: bool, usage: u32) -> Result<JsValue> {
        let options =
            TextureOptions { format: format.as_deref(), volume, usage: wgpu::TextureUsages::from_bits_retain(usage) };
        Ok(raw::<_, JsValue>(self.0.to_texture(&*self.source(source)?, options)?.as_webgpu()).clone())
    }

    #[wasm_bindgen(js_name = writeTexture)]
    pub fn write_texture(&self, source: &[u8], texture: &JsValue) -> Result<()> {
        self.0.write_texture(&*self.source(source)?, &adopt::texture(self.device(), texture)?)
    }
}
