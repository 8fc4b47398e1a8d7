//! Lets wgpu work on WebGPU objects that it did not make.
//!
//! wgpu has no call that adopts a device, a buffer, an encoder or a pipeline. It does wrap whatever
//! the browser hands it, so for one synchronous call a property is shadowed to hand it ours.

use super::raw;
use js_sys::{Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;

/// Hides a property behind another value, until it is dropped.
struct Shadow<'a> {
    target: &'a Object,
    key: JsValue,
    hidden: JsValue,
}

fn object(properties: &[(&str, &JsValue)]) -> Object {
    let object = Object::new();
    properties.iter().for_each(|(key, value)| _ = Reflect::set(&object, &(*key).into(), value));
    object
}

impl<'a> Shadow<'a> {
    fn new(target: &'a Object, key: &str, value: &JsValue) -> Shadow<'a> {
        let key = JsValue::from(key);
        let hidden = Object::get_own_property_descriptor(target, &key);
        Object::define_property(target, &key, &object(&[("value", value), ("configurable", &JsValue::TRUE)]));
        Shadow { target, key, hidden }
    }
}

impl Drop for Shadow<'_> {
    fn drop(&mut self) {
        match self.hidden.is_undefined() {
            true => _ = Reflect::delete_property(self.target, &self.key),
            false => _ = Object::define_property(self.target, &self.key, self.hidden.unchecked_ref()),
        }
    }
}

/// Undefined where there is no such property, or no object.
pub(super) fn property(object: &JsValue, key: &str) -> JsValue {
    Reflect::get(object, &key.into()).unwrap_or_default()
}

/// A function that gives the object, whatever its arguments.
fn giving(made: &JsValue) -> JsValue {
    let value_of: Function = Reflect::get(&Object::new(), &"valueOf".into()).unwrap_or_default().unchecked_into();
    value_of.bind0(made).into()
}

/// Runs `create` with a method of the device giving `made`.
fn offering<T>(device: &wgpu::Device, method: &str, made: &JsValue, create: impl FnOnce() -> T) -> T {
    let _shadow = Shadow::new(raw(device.as_webgpu()), method, &giving(made));
    create()
}

/// Calls the device's method `instead` with the descriptor that `create` gives to `method`, after `change` has seen it.
fn redirected(
    device: &wgpu::Device,
    [method, instead]: [&str; 2],
    create: &dyn Fn(),
    change: &dyn Fn(&JsValue),
) -> Result<JsValue, JsValue> {
    let (device, descriptors): (&Object, _) = (raw(device.as_webgpu()), js_sys::Array::new());
    let function = |target: &JsValue, name: &str| {
        Reflect::get(target, &name.into()).unwrap_or_default().unchecked_into::<Function>()
    };
    let shadow = Shadow::new(device, method, &function(&descriptors, "push").bind0(&descriptors));
    create();
    drop(shadow);
    change(&descriptors.get(0));
    function(device, instead).call1(device, &descriptors.get(0))
}

/// Lets `create` describe a pipeline, and gives the promise of that pipeline.
pub(super) fn start_pipeline(device: &wgpu::Device, create: &dyn Fn() -> wgpu::ComputePipeline) -> Promise {
    let started =
        redirected(device, ["createComputePipeline", "createComputePipelineAsync"], &|| drop(create()), &|_| {});
    started.map_or_else(|reason| Promise::reject(&reason), JsCast::unchecked_into)
}

/// A new texture in a format that the device has and wgpu cannot name.
pub(super) fn texture_in_format(
    device: &wgpu::Device,
    format: &str,
    descriptor: &wgpu::TextureDescriptor,
) -> wgpu::Texture {
    let stand_in = wgpu::TextureDescriptor { format: wgpu::TextureFormat::R16Uint, ..descriptor.clone() };
    let rename = |described: &JsValue| _ = Reflect::set(described, &"format".into(), &format.into());
    let made = redirected(device, ["createTexture"; 2], &|| drop(device.create_texture(&stand_in)), &rename);
    device.create_texture_from_webgpu_handle(
        made.expect("the device has the format").unchecked_into(),
        descriptor,
        None,
    )
}

pub(super) fn pipeline(
    device: &wgpu::Device,
    made: &JsValue,
    create: &dyn Fn() -> wgpu::ComputePipeline,
) -> wgpu::ComputePipeline {
    offering(device, "createComputePipeline", made, create)
}

#[cfg(feature = "js")]
pub(crate) use of_the_app::*;

#[cfg(feature = "js")]
mod of_the_app {
    use super::*;
    use crate::engine::allocation::format_of;
    use crate::error::Result;
    use crate::texel::Texel;
    use std::cell::Cell;

    /// Buffers between two calls of [`forget_buffers`] that do anything. A prime, so that devices take turns.
    const LISTED_BUFFERS: u32 = 61;

    pub fn usages(bits: u32) -> wgpu::BufferUsages {
        let mut usage = wgpu::BufferUsages::empty();
        usage.buffer_usages_webgpu = wgpu::wgt::BufferUsagesWebGPU::from_bits_retain(bits);
        usage
    }

    /// An instance whose adapter leads to the device.
    pub fn instance(device: &JsValue) -> wgpu::Instance {
        let resolving = |value: &JsValue| giving(&Promise::resolve(value));
        let adapter = object(&[("limits", &property(device, "limits")), ("requestDevice", &resolving(device))]);
        // wgpu insists on a window or a worker. Node.js is neither, and has no navigator before version 21.
        let global = js_sys::global();
        let _worker = Shadow::new(&global, "WorkerGlobalScope", &JsValue::TRUE);
        let has_navigator = property(&global, "navigator").is_object();
        let _navigator = (!has_navigator).then(|| Shadow::new(&global, "navigator", &Object::new()));
        let navigator = property(&global, "navigator").unchecked_into();
        let _gpu = Shadow::new(&navigator, "gpu", &object(&[("requestAdapter", &resolving(&adapter))]));
        crate::engine::new_instance()
    }

    /// wgpu tries out a canvas on its first device, which holds up the GPU's first work for some 30 ms.
    pub async fn without_canvases<T>(future: impl Future<Output = T>) -> T {
        let (mut future, global) = (std::pin::pin!(future), js_sys::global());
        std::future::poll_fn(|context| {
            let _shadow = Shadow::new(&global, "OffscreenCanvas", &JsValue::UNDEFINED);
            future.as_mut().poll(context)
        })
        .await
    }

    /// wgpu lists a device's buffers, and scans that list whenever one is dropped, so freeing n takes n².
    /// The list only serves mappings, which are not wgpu's here. `destroy` empties it, and is kept from doing more.
    pub fn forget_buffers(device: &wgpu::Device) {
        thread_local!(static LISTED: Cell<u32> = const { Cell::new(0) });
        if LISTED.replace((LISTED.get() + 1) % LISTED_BUFFERS) == LISTED_BUFFERS - 1 {
            offering(device, "destroy", &Object::new(), || device.destroy());
        }
    }

    pub fn buffer(device: &wgpu::Device, buffer: &JsValue) -> wgpu::Buffer {
        let number = |key| property(buffer, key).as_f64().unwrap_or(0.0);
        let (size, usage) = (number("size") as u64, usages(number("usage") as u32));
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        offering(device, "createBuffer", buffer, || super::super::create_buffer(device, &descriptor))
    }

    pub fn encoder(device: &wgpu::Device, encoder: &JsValue) -> wgpu::CommandEncoder {
        offering(device, "createCommandEncoder", encoder, || device.create_command_encoder(&Default::default()))
    }

    /// wgpu panics where the import throws, so the caller has made it already.
    pub fn external_texture(device: &wgpu::Device, imported: &JsValue) -> wgpu::ExternalTexture {
        let source = wgpu::webgpu::ExternalTextureSource::VideoFrame(imported.clone().unchecked_into());
        offering(device, "importExternalTexture", imported, || device.import_external_texture(&source))
            .expect("wgpu runs on WebGPU")
    }

    pub fn texture(device: &wgpu::Device, texture: &JsValue) -> Result<wgpu::Texture> {
        let count = |key| property(texture, key).as_f64().unwrap_or(0.0) as u32;
        let text = |key| property(texture, key).as_string().unwrap_or_default();
        let (width, height, depth_or_array_layers) = (count("width"), count("height"), count("depthOrArrayLayers"));
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: count("mipLevelCount"),
            sample_count: count("sampleCount"),
            dimension: match text("dimension").as_str() {
                "1d" => wgpu::TextureDimension::D1,
                "2d" => wgpu::TextureDimension::D2,
                _ => wgpu::TextureDimension::D3,
            },
            format: format_of(Texel::named(&text("format"))?),
            usage: wgpu::TextureUsages::from_bits_truncate(count("usage")),
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        Ok(device.create_texture_from_webgpu_handle(texture.clone().unchecked_into(), &descriptor, None))
    }
}
