//! Host data in JavaScript's memory, to tensors and back.

use super::context::Engine;
use super::convert::{integers, promise, scalar, when_done};
use super::packing::{pack, unpack};
use crate::context::{Context, encode};
use crate::engine::HostBytes;
use crate::engine::platform::{adopt, raw};
use crate::error::Result;
use crate::ops::host::Strided;
use js_sys::{Function, Promise, Uint8Array};
use std::ops::Range;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Queue;
    #[wasm_bindgen(method, js_name = writeBuffer)]
    fn write_buffer(queue: &Queue, buffer: &JsValue, at: f64, data: &Uint8Array, start: f64, length: f64);

    /// As `subarray`, for arrays of 4 GiB or more too.
    #[wasm_bindgen(js_name = Uint8Array)]
    type Bytes;
    #[wasm_bindgen(method, getter)]
    fn length(bytes: &Bytes) -> f64;
    #[wasm_bindgen(method)]
    fn subarray(bytes: &Bytes, start: f64, end: f64) -> Uint8Array;
}

impl HostBytes for Uint8Array {
    fn length(&self) -> i64 {
        self.unchecked_ref::<Bytes>().length() as i64
    }

    fn send(&self, range: Range<i64>, queue: &wgpu::Queue, buffer: &wgpu::Buffer, at: i64) {
        // wgpu's own write would pass through wasm memory.
        let (start, length) = (range.start as f64, (range.end - range.start) as f64);
        raw::<_, Queue>(queue.as_webgpu()).write_buffer(raw(buffer.as_webgpu()), at as f64, self, start, length);
    }

    fn copy_to(&self, start: i64, out: &mut [u8]) {
        self.unchecked_ref::<Bytes>().subarray(start as f64, start as f64 + out.len() as f64).copy_to(out);
    }
}

/// The bytes of numbers in a dtype.
#[wasm_bindgen(js_name = encodeNumbers)]
pub fn encode_numbers(numbers: &[f64], dtype: &str) -> Result<Vec<u8>> {
    encode(&mut numbers.iter().map(|&number| number.into()), dtype.parse()?)
}

/// As `encodeNumbers`, where some are BigInts.
#[wasm_bindgen(js_name = encodeScalars)]
pub fn encode_scalars(values: Vec<JsValue>, dtype: &str) -> Result<Vec<u8>> {
    encode(&mut values.iter().map(scalar), dtype.parse()?)
}

#[wasm_bindgen(js_name = checkItem)]
pub fn check_item(source: &[u8]) -> Result<()> {
    Context::check_item(&unpack(source))
}

#[wasm_bindgen(js_name = checkStream)]
pub fn check_stream(dst: &[u8], received: f64, has_ended: bool) -> Result<()> {
    Context::check_stream(&unpack(dst), received as i64, has_ended)
}

#[wasm_bindgen]
impl Engine {
    pub fn upload(
        &self,
        data: &Uint8Array,
        dtype: &str,
        shape: &[f64],
        strides: Option<Vec<f64>>,
        offset: Option<f64>,
        usage: u32,
    ) -> Result<Vec<u8>> {
        let strides = strides.as_deref().map(integers);
        let at = Strided { strides: strides.as_deref(), offset: offset.map(|offset| offset as i64) };
        Ok(pack(self.0.upload(data, dtype.parse()?, &integers(shape), at, adopt::usages(usage))?))
    }

    pub fn write(&self, dst: &[u8], data: &Uint8Array, strides: Option<Vec<f64>>, offset: Option<f64>) -> Result<()> {
        let strides = strides.as_deref().map(integers);
        let at = Strided { strides: strides.as_deref(), offset: offset.map(|offset| offset as i64) };
        self.0.write(&*self.source(dst)?, data, at)
    }

    pub fn literal(&self, data: &Uint8Array, dtype: &str, shape: &[f64]) -> Result<Vec<u8>> {
        Ok(pack(self.0.literal(data, dtype.parse()?, &integers(shape))?))
    }

    #[wasm_bindgen(js_name = beginStream)]
    pub fn begin_stream(&self, dst: &[u8]) -> Result<f64> {
        Ok(self.0.begin_stream(&*self.source(dst)?)? as f64)
    }

    #[wasm_bindgen(js_name = writePart)]
    pub fn write_part(&self, dst: &[u8], start: f64, part: &Uint8Array) -> Result<Promise> {
        self.0.write_part(&*self.source(dst)?, start as i64, part).map(when_done)
    }

    /// Lends the mapped bytes to `deliver`, and resolves to what it returns.
    pub fn read(&self, source: &[u8], deliver: Function) -> Result<Promise> {
        let mapping = self.0.read(&*self.source(source)?)?;
        Ok(promise(Box::pin(async move {
            let mapped = mapping.await?;
            deliver.call1(&JsValue::NULL, &mapped.array()?.into())
        })))
    }
}
