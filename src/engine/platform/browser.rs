//! A browser: everything is known late, through the event loop.
//!
//! Error scopes and mappings go to WebGPU directly. wgpu's own panic on an error from another frame,
//! and do not say why a mapping failed.

use super::{MapFailure, adopt, firefox, out_of_memory};
use crate::error::{Error, error};
use crate::texel::Texel;
use js_sys::{Function, Object, Promise, Uint8Array, WeakMap};
use std::cell::Cell;
use std::pin::Pin;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wgpu::ErrorFilter;

pub(crate) const IS_BROWSER: bool = true;
const MAP_READ: u32 = 1;

/// Hears of a failure that only the GPU could know about.
pub type ErrorHandler = Box<dyn Fn(&Error)>;
pub(crate) type OnMapped<T> = Box<dyn FnOnce(T)>;
type Task = Pin<Box<dyn Future<Output = ()>>>;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type GpuDevice;
    #[wasm_bindgen(method, js_name = pushErrorScope)]
    fn push_error_scope(device: &GpuDevice, filter: &JsValue);
    #[wasm_bindgen(method, js_name = popErrorScope)]
    fn pop_error_scope(device: &GpuDevice) -> Promise;

    #[wasm_bindgen(method, getter)]
    fn features(device: &GpuDevice) -> js_sys::Set;

    type GpuBuffer;
    #[wasm_bindgen(method, js_name = mapAsync)]
    fn map_async(buffer: &GpuBuffer, mode: u32, offset: f64, bytes: f64) -> Promise;
    #[wasm_bindgen(method, catch, js_name = getMappedRange)]
    fn get_mapped_range(buffer: &GpuBuffer, offset: f64, bytes: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn unmap(buffer: &GpuBuffer);

    type Failure;
    #[wasm_bindgen(method, getter)]
    fn name(failure: &Failure) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn message(failure: &Failure) -> Option<String>;

    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: i32);
}

thread_local! {
    static FILTER_NAMES: [JsValue; 3] = ["out-of-memory", "validation", "internal"].map(JsValue::from);
    static IDENTITIES: (WeakMap, Cell<f64>) = (WeakMap::new(), Cell::new(0.0));
}

/// In a browser every wgpu object is a WebGPU one.
pub(crate) fn raw<T: AsRef<JsValue>, As: JsCast>(handle: Option<&T>) -> &As {
    handle.expect("wgpu runs on WebGPU").as_ref().unchecked_ref()
}

pub(crate) fn log_error(error: &Error) {
    web_sys::console::error_2(&"restride:".into(), &error.message().into());
}

#[derive(Default)]
pub(crate) struct Tasks;

impl Tasks {
    pub fn wait(&self, task: Task) {
        finish(task);
    }

    pub fn compile(&self, task: Task) {
        finish(task);
    }

    pub fn finish_compiling(&self) {}
}

/// Starts a task once the current call has returned.
pub(crate) fn finish(task: Task) {
    wasm_bindgen_futures::spawn_local(task);
}

pub(super) async fn sleep(milliseconds: i32) {
    let _ = JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve, milliseconds))).await;
}

pub(crate) fn after(milliseconds: i32, work: impl FnOnce() + 'static) {
    finish(Box::pin(async move {
        sleep(milliseconds).await;
        work();
    }));
}

pub(crate) struct Scopes<'a>(&'a GpuDevice, &'a [ErrorFilter]);

pub(crate) fn push_scopes<'a>(device: &'a wgpu::Device, filters: &'a [ErrorFilter]) -> Scopes<'a> {
    let device: &GpuDevice = raw(device.as_webgpu());
    for filter in filters {
        let name = match filter {
            ErrorFilter::OutOfMemory => 0,
            ErrorFilter::Validation => 1,
            ErrorFilter::Internal => 2,
        };
        FILTER_NAMES.with(|names| device.push_error_scope(&names[name]));
    }
    Scopes(device, filters)
}

impl Scopes<'_> {
    /// The failure that the outermost caught, if any did.
    pub fn pop(self) -> impl Future<Output = Option<Error>> + use<> {
        let popped: Vec<_> =
            self.1.iter().rev().map(|&filter| (filter, JsFuture::from(self.0.pop_error_scope()))).collect();
        async move {
            let mut outermost = None;
            for (filter, caught) in popped {
                let Some(caught) = caught.await.ok().filter(JsValue::is_object) else { continue };
                let message = caught.unchecked_into::<Failure>().message().unwrap_or_default();
                outermost =
                    Some(if filter == ErrorFilter::OutOfMemory { out_of_memory() } else { error!(Gpu, "{message}") });
            }
            outermost
        }
    }
}

pub(crate) fn create_buffer(device: &wgpu::Device, descriptor: &wgpu::BufferDescriptor) -> wgpu::Buffer {
    #[cfg(feature = "js")]
    adopt::forget_buffers(device);
    device.create_buffer(descriptor)
}

/// Runs `create` through `createComputePipelineAsync`, which holds up no other work.
pub(crate) async fn create_pipeline_later(
    device: &wgpu::Device,
    _: &[ErrorFilter],
    create: &dyn Fn() -> wgpu::ComputePipeline,
) -> Option<wgpu::ComputePipeline> {
    let compiled = JsFuture::from(adopt::start_pipeline(device, create)).await.ok()?;
    Some(adopt::pipeline(device, &compiled, create))
}

pub(crate) fn map_for_reading(
    _: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    bytes: i64,
) -> impl Future<Output = Result<(), MapFailure>> + use<> {
    let mapping = JsFuture::from(raw::<_, GpuBuffer>(buffer.as_webgpu()).map_async(MAP_READ, 0.0, bytes as f64));
    let waiting = firefox::keep_looking(queue);
    async move {
        let (mapped, _waiting) = (mapping.await, waiting);
        mapped.map(drop).map_err(|reason| {
            match reason.is_object().then(|| reason.unchecked_into::<Failure>().name()).flatten() {
                Some(name) if name == "RangeError" => MapFailure::OutOfMemory,
                _ => MapFailure::Refused,
            }
        })
    }
}

pub(crate) fn mapped_array(buffer: &wgpu::Buffer, bytes: i64) -> Option<Uint8Array> {
    Some(Uint8Array::new(&raw::<_, GpuBuffer>(buffer.as_webgpu()).get_mapped_range(0.0, bytes as f64).ok()?))
}

pub(crate) fn unmap(buffer: &wgpu::Buffer) {
    raw::<_, GpuBuffer>(buffer.as_webgpu()).unmap();
}

/// Each adoption of one object is a new wgpu handle, so the object itself gets a number.
fn identity(object: &Object) -> u64 {
    IDENTITIES.with(|(known, count)| {
        known.get(object).as_f64().unwrap_or_else(|| {
            count.set(count.get() + 1.0);
            known.set(object, &count.get().into());
            count.get()
        })
    }) as u64
}

pub(crate) fn buffer_identity(buffer: &wgpu::Buffer) -> u64 {
    identity(raw(buffer.as_webgpu()))
}

pub(crate) fn texture_identity(texture: &wgpu::Texture) -> u64 {
    identity(raw(texture.as_webgpu()))
}

pub(crate) fn has_16_bit_norms(device: &wgpu::Device) -> bool {
    raw::<_, GpuDevice>(device.as_webgpu()).features().has(&"texture-formats-tier1".into())
}

/// wgpu panics on the optional formats, which it does not know that a browser has.
pub(crate) fn create_texture(
    device: &wgpu::Device,
    texel: Texel,
    descriptor: &wgpu::TextureDescriptor,
) -> wgpu::Texture {
    if texel.is_optional() {
        adopt::texture_in_format(device, texel.name(), descriptor)
    } else {
        device.create_texture(descriptor)
    }
}
