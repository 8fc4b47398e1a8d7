//! A context as JavaScript holds it, and the calls that pass JavaScript's own objects.

use super::wire::{Reader, numbers, source_words};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::gpu::{Context, HostBytes, Mapped, Options, adopt, request_device};
use crate::layout::Layout;
use crate::ops::TextureOptions;
use crate::ops::draw::premultiplied_pixels;
use crate::ops::image::{Fit, ImageOptions, placement};
use crate::plan::{Limits, Plan};
use js_sys::{Array, Function, Object, Promise, Uint8Array};
use std::ops::Range;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Queue;
    #[wasm_bindgen(method, js_name = writeBuffer)]
    fn write_buffer(queue: &Queue, buffer: &JsValue, at: f64, data: &Uint8Array, start: f64, length: f64);
}

impl HostBytes for Uint8Array {
    fn length(&self) -> i64 {
        Uint8Array::length(self).into()
    }

    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64) {
        // wgpu's own write would pass through wasm memory.
        if let (Some(queue), Some(buffer)) = (queue.as_webgpu(), buffer.as_webgpu()) {
            queue.unchecked_ref::<Queue>().write_buffer(
                buffer,
                at as f64,
                self,
                range.start as f64,
                (range.end - range.start) as f64,
            );
        }
    }

    fn byte(&self, index: i64) -> u8 {
        self.get_index(index as u32)
    }
}

pub(super) type Settling = std::pin::Pin<Box<dyn Future<Output = std::result::Result<JsValue, JsValue>>>>;

pub(super) fn promise(future: Settling) -> JsValue {
    wasm_bindgen_futures::future_to_promise(future).into()
}

#[wasm_bindgen]
pub struct Engine(pub(super) Rc<Context>);

/// Resolves to an `Engine` on the device.
#[wasm_bindgen]
pub fn open(device: JsValue, owns_device: bool, cache_bytes: f64, on_error: Function) -> Promise {
    let instance = adopt::instance(&device);
    let on_error =
        Box::new(move |error: &crate::error::Error| drop(on_error.call1(&JsValue::NULL, &error.clone().into())));
    let options = Options { cache_bytes: cache_bytes as i64, limits: None, on_error };
    promise(Box::pin(
        async move { Ok(Engine(Context::new(request_device(instance).await?, owns_device, options)?).into()) },
    ))
    .unchecked_into()
}

/// Plans and writes a small transpose. A browser compiles each wasm function on first use, and
/// this gets that done while the device is still starting.
#[wasm_bindgen]
pub fn rehearse() -> Result<()> {
    let mut plan = Plan::new(Limits::DEFAULT);
    let [dst, src] = [(); 2].map(|()| plan.temporary(DType::Float32, &[2, 2]));
    plan.set(&dst, &src.expr().rearrange(&|layout| layout.permute(&[]))?)?;
    plan.dispatches.iter().for_each(|dispatch| drop(dispatch.shader.program()));
    Ok(())
}

/// The calls of [`Engine::exchange`].
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Exchange {
    Device,
    From,
    Write,
    Read,
    Synchronize,
    Wrap,
    Buffer,
    FromTexture,
    ToTexture,
    WriteTexture,
    Draw,
    FromImage,
}

fn raw<T: AsRef<JsValue>>(handle: Option<&T>) -> JsValue {
    handle.map_or(JsValue::UNDEFINED, |handle| handle.as_ref().clone())
}

/// Lends the mapped bytes to `deliver`, and resolves to what it returns.
fn deliver(mapping: impl Future<Output = Result<Mapped>> + 'static, deliver: Function) -> JsValue {
    promise(Box::pin(async move {
        let mapped = mapping.await?;
        let bytes = mapped.view()?.as_uint8array().subarray(mapped.range.start as u32, mapped.range.end as u32);
        deliver.call1(&JsValue::NULL, &bytes)
    }))
}

#[wasm_bindgen]
impl Engine {
    pub fn release(&self, id: f64, disposing: bool) {
        self.0.release(id as i64, disposing);
    }

    /// A call that takes or gives a JavaScript object: host data, a buffer, a texture or a callback.
    pub fn exchange(&self, call: Exchange, words: &[f64], object: Object) -> Result<JsValue> {
        let context = &self.0;
        let input = &mut Reader::new(context, words);
        let texture = || adopt::texture(&context.device, &object);
        let made = match call {
            Exchange::Device => return Ok(raw(context.device.as_webgpu())),
            Exchange::From => {
                let (dtype, shape, strides, offset) =
                    (input.dtype(), input.ints(), input.optional_ints(), input.optional_int());
                context.tensor_from(
                    object.unchecked_ref::<Uint8Array>(),
                    dtype,
                    &shape,
                    strides.as_deref(),
                    offset,
                    input.usage(),
                )?
            }
            Exchange::Write => {
                context.write(
                    &input.source()?,
                    object.unchecked_ref::<Uint8Array>(),
                    input.optional_ints().as_deref(),
                    input.optional_int(),
                )?;
                return Ok(JsValue::UNDEFINED);
            }
            Exchange::Read => return Ok(deliver(context.read(&input.source()?)?, object.unchecked_into())),
            Exchange::Synchronize => return Ok(deliver(context.download(None, 0..0)?, object.unchecked_into())),
            Exchange::Wrap => {
                let (dtype, layout) =
                    (input.dtype(), Layout::new(&input.ints(), input.optional_ints().as_deref(), input.int())?);
                context.wrap(&adopt::buffer(&context.device, &object), dtype, layout)?
            }
            Exchange::Buffer => return Ok(raw(context.expose(&input.source()?)?.as_webgpu())),
            Exchange::FromTexture => context.read_texture(&texture()?, input.optional_source()?.as_ref())?,
            Exchange::ToTexture => {
                let (source, format) = (input.source()?, input.optional_text());
                let options = TextureOptions {
                    format: format.as_deref(),
                    volume: input.flag(),
                    usage: wgpu::TextureUsages::from_bits_retain(input.int() as u32),
                };
                return Ok(raw(context.to_texture(&source, options)?.as_webgpu()));
            }
            Exchange::WriteTexture => {
                return context.write_texture(&input.source()?, &texture()?).map(|()| JsValue::UNDEFINED);
            }
            Exchange::Draw => {
                // The canvas is touched only once the source is known to be drawable.
                let pixels = premultiplied_pixels(&input.source()?, context.limits.texture_side)?;
                let target = call_back(&object, &JsValue::NULL)?;
                return context
                    .draw(&pixels, &adopt::texture(&context.device, target.unchecked_ref())?)
                    .map(|()| JsValue::UNDEFINED);
            }
            Exchange::FromImage => {
                let (image, options) = (input.array(), image_options(input));
                let upload = |texture: &wgpu::Texture| call_back(&object, &raw(texture.as_webgpu())).map(drop);
                let made = context.read_image(image, &upload, &options, input.optional_source()?.as_ref())?;
                return Ok(Array::of2(&source_words(&made), &numbers(placement(image, &options)?.into())).into());
            }
        };
        Ok(source_words(&made))
    }
}

/// An exception must not unwind through wasm, so the callback throws its reason as a string.
fn call_back(callback: &Object, argument: &JsValue) -> Result<JsValue> {
    let result = callback.unchecked_ref::<Function>().call1(&JsValue::NULL, argument);
    result.map_err(|reason| error!(InvalidArgument, "{}", reason.as_string().unwrap_or_default()))
}

fn image_options(input: &mut Reader) -> ImageOptions {
    let four = |input: &mut Reader| [(); 4].map(|()| input.number() as f32);
    ImageOptions {
        size: input.array(),
        fit: [Fit::Stretch, Fit::Letterbox, Fit::Crop][input.index()],
        bilinear: input.flag(),
        channels_first: input.flag(),
        channels: input.int(),
        reversed: input.flag(),
        dtype: input.dtype(),
        mean: four(input),
        std: four(input),
        fill: input.number() as f32,
    }
}
