//! Lets wgpu work on a `GPUDevice`, `GPUBuffer` or `GPUTexture` that other code made.
//!
//! wgpu has no call that adopts a device or a buffer. It does wrap whatever the browser hands it,
//! so for one synchronous call a property is shadowed to hand it the app's object.

use super::Texel;
use crate::error::Result;
use js_sys::{Function, Object, Reflect};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../adopt.js")]
extern "C" {
    /// Makes `navigator.gpu` lead to the device, until the result is called.
    #[wasm_bindgen(js_name = offerDevice)]
    fn offer_device(device: &JsValue) -> Function;
    /// Makes `device.createBuffer` return the buffer, until the result is called.
    #[wasm_bindgen(js_name = offerBuffer)]
    fn offer_buffer(device: &Object, buffer: &Object) -> Function;
}

fn number(object: &Object, key: &str) -> f64 {
    Reflect::get(object, &key.into()).ok().and_then(|value| value.as_f64()).unwrap_or(0.0)
}

fn text(object: &Object, key: &str) -> String {
    Reflect::get(object, &key.into()).ok().and_then(|value| value.as_string()).unwrap_or_default()
}

pub fn usages(bits: f64) -> wgpu::BufferUsages {
    let mut usage = wgpu::BufferUsages::empty();
    usage.buffer_usages_webgpu = wgpu::wgt::BufferUsagesWebGPU::from_bits_retain(bits as u32);
    usage
}

pub fn instance(device: &JsValue) -> wgpu::Instance {
    let restore = offer_device(device);
    let instance = super::new_instance();
    drop(restore.call0(&JsValue::NULL));
    instance
}

pub fn buffer(device: &wgpu::Device, buffer: &Object) -> wgpu::Buffer {
    let (size, usage) = (number(buffer, "size") as u64, usages(number(buffer, "usage")));
    let restore = offer_buffer(device.as_webgpu().map_or(buffer, |device| device), buffer);
    let adopted = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    drop(restore.call0(&JsValue::NULL));
    adopted
}

pub fn texture(device: &wgpu::Device, texture: &Object) -> Result<wgpu::Texture> {
    let count = |key| number(texture, key) as u32;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: count("width"),
            height: count("height"),
            depth_or_array_layers: count("depthOrArrayLayers"),
        },
        mip_level_count: count("mipLevelCount"),
        sample_count: count("sampleCount"),
        dimension: match text(texture, "dimension").as_str() {
            "1d" => wgpu::TextureDimension::D1,
            "2d" => wgpu::TextureDimension::D2,
            _ => wgpu::TextureDimension::D3,
        },
        format: Texel::named(&text(texture, "format"))?.format,
        usage: wgpu::TextureUsages::from_bits_truncate(count("usage")),
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    Ok(device.create_texture_from_webgpu_handle(texture.clone().unchecked_into(), &descriptor, None))
}
