//! The facts of a source, and the calls that give a lazy one. None of them runs anything.

use super::context::Engine;
use super::convert::{integers, numbers, scalar};
use super::packing::{pack, pack_in_js, unpack};
use crate::error::Result;
use crate::layout::{Cut, Layout, Slice};
use crate::source::Expr;
use js_sys::{Array, Uint8Array};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = positionOf)]
pub fn position_of(source: &[u8]) -> f64 {
    unpack(source).position as f64
}

#[wasm_bindgen(js_name = stridesOf)]
pub fn strides_of(tensor: &[u8]) -> Result<Vec<f64>> {
    Ok(numbers(&unpack(tensor).view()?.layout.strides))
}

#[wasm_bindgen(js_name = offsetOf)]
pub fn offset_of(tensor: &[u8]) -> Result<f64> {
    Ok(unpack(tensor).view()?.layout.offset as f64)
}

#[wasm_bindgen(js_name = isContiguous)]
pub fn is_contiguous(tensor: &[u8]) -> Result<bool> {
    Ok(unpack(tensor).view()?.layout.is_contiguous())
}

/// The id under which to release a tensor or a texture iterator.
#[wasm_bindgen(js_name = memoryOf)]
pub fn memory_of(tensor: &[u8]) -> f64 {
    unpack(tensor).memory().id as f64
}

/// The bytes of a tensor's or a texture iterator's memory, and 0 for any other source.
#[wasm_bindgen(js_name = capacityOf)]
pub fn capacity_of(source: &[u8]) -> f64 {
    unpack(source).result().memory.map_or(0.0, |memory| memory.capacity as f64)
}

impl Engine {
    fn rearrange(&self, source: &[u8], view: &dyn Fn(&Layout) -> Result<Layout>) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.rearrange(view)?))
    }

    pub(super) fn sources(&self, sources: &[Uint8Array]) -> Result<Vec<Expr>> {
        sources.iter().map(|bytes| self.source(&bytes.to_vec()).map(Rc::unwrap_or_clone)).collect()
    }
}

#[wasm_bindgen]
impl Engine {
    pub fn permute(&self, source: &[u8], axes: &[f64]) -> Result<Vec<u8>> {
        let axes = integers(axes);
        self.rearrange(source, &|layout| layout.permute(&axes))
    }

    pub fn transpose(&self, source: &[u8], a: f64, b: f64) -> Result<Vec<u8>> {
        self.rearrange(source, &|layout| layout.transpose(a as i64, b as i64))
    }

    pub fn flatten(&self, source: &[u8], from: f64, to: f64) -> Result<Vec<u8>> {
        self.rearrange(source, &|layout| layout.flatten(from as i64, to as i64))
    }

    /// The packed parts: a count of equal ones, some of given sizes, or with neither one for each index.
    pub fn cut(&self, source: &[u8], count: Option<f64>, sizes: Option<Vec<f64>>, axis: f64) -> Result<Array> {
        let (whole, sizes, parts) = (self.source(source)?, sizes.as_deref().map(integers), Array::new());
        let cut = count.map(|count| Cut::Equal(count as i64)).or(sizes.as_deref().map(Cut::Sizes)).unwrap_or(Cut::Each);
        cut.for_each(&whole.shape, axis as i64, &mut |part| {
            whole.rearrange(part).map(|part| _ = parts.push(&pack_in_js(part)))
        })?;
        Ok(parts)
    }

    pub fn slice(&self, source: &[u8], subscript: &str) -> Result<Vec<u8>> {
        let slices = Slice::parse_subscript(subscript)?;
        self.rearrange(source, &|layout| layout.slice(&slices))
    }

    pub fn flip(&self, source: &[u8], axes: Option<Vec<f64>>) -> Result<Vec<u8>> {
        let axes = axes.as_deref().map(integers);
        self.rearrange(source, &|layout| layout.flip(axes.as_deref()))
    }

    pub fn reshape(&self, source: &[u8], shape: &[f64]) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.reshape(&integers(shape))?))
    }

    #[wasm_bindgen(js_name = broadcastTo)]
    pub fn broadcast_to(&self, source: &[u8], shape: &[f64]) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.broadcast_to(&integers(shape))?))
    }

    pub fn squeeze(&self, source: &[u8], axes: Option<Vec<f64>>) -> Result<Vec<u8>> {
        let axes = axes.as_deref().map(integers);
        self.rearrange(source, &|layout| layout.squeeze(axes.as_deref()))
    }

    pub fn unsqueeze(&self, source: &[u8], axis: f64) -> Result<Vec<u8>> {
        self.rearrange(source, &|layout| layout.unsqueeze(axis as i64))
    }

    #[wasm_bindgen(js_name = asStrided)]
    pub fn as_strided(
        &self,
        tensor: &[u8],
        shape: &[f64],
        strides: Option<Vec<f64>>,
        offset: Option<f64>,
    ) -> Result<Vec<u8>> {
        let (view, strides) = (self.source(tensor)?.view()?, strides.as_deref().map(integers));
        let offset = offset.map_or(view.layout.offset, |offset| offset as i64);
        Ok(pack(view.as_strided(Layout::new(&integers(shape), strides.as_deref(), offset)?)?.expr()))
    }

    pub fn view(&self, tensor: &[u8], dtype: &str) -> Result<Vec<u8>> {
        Ok(pack(self.source(tensor)?.view()?.reinterpret(dtype.parse()?)?.expr()))
    }

    #[wasm_bindgen(js_name = cacheModified)]
    pub fn cache_modified(&self, tensor: &[u8], mode: &str) -> Result<Vec<u8>> {
        Ok(pack(self.source(tensor)?.cache_modified(mode.parse()?)?))
    }

    pub fn advance(&self, source: &[u8], steps: f64) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.advance(steps as i64)?))
    }

    pub fn index(&self, source: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.index()?))
    }

    pub fn cast(&self, source: &[u8], dtype: &str) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.cast(dtype.parse()?)?))
    }

    /// `op` is the name of the method.
    pub fn unary(&self, op: &str, source: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(self.source(source)?.unary(op.parse()?)?))
    }

    pub fn binary(&self, op: &str, left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(self.source(left)?.binary(op.parse()?, &*self.source(right)?)?))
    }

    #[wasm_bindgen(js_name = binaryWithNumber)]
    pub fn binary_with_number(&self, op: &str, left: &[u8], right: f64) -> Result<Vec<u8>> {
        Ok(pack(self.source(left)?.with_scalar(op.parse()?, right)?))
    }

    pub fn choose(&self, condition: &[u8], a: &[u8], b: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(self.source(condition)?.choose(&*self.source(a)?, &*self.source(b)?)?))
    }

    pub fn constant(&self, value: &JsValue, shape: &[f64], dtype: &str) -> Result<Vec<u8>> {
        self.0.0.device.check_alive()?;
        Ok(pack(Expr::constant(scalar(value), &integers(shape), dtype.parse()?)?))
    }

    pub fn counting(&self, start: &JsValue, step: &JsValue, shape: &[f64], dtype: &str) -> Result<Vec<u8>> {
        self.0.0.device.check_alive()?;
        Ok(pack(Expr::counting(scalar(start), scalar(step), &integers(shape), dtype.parse()?)?))
    }

    pub fn transform(
        &self,
        names: Vec<String>,
        inputs: Vec<Uint8Array>,
        expression: &str,
        dtype: &str,
    ) -> Result<Vec<u8>> {
        let (names, inputs): (Vec<&str>, _) = (names.iter().map(String::as_str).collect(), self.sources(&inputs)?);
        Ok(pack(Expr::transform(&names, &inputs.iter().collect::<Vec<_>>(), expression, dtype.parse()?)?))
    }
}
