//! The calls that reduce, select from or resample a source. Each that makes one tensor fills `out` if there is one.

use super::context::Engine;
use super::convert::{integers, scalar};
use super::packing::pack_in_js;
use crate::context::Indices;
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::cumsum::Cumsum;
use crate::ops::extrema::ArgExtremum;
use crate::ops::histogram::Histogram;
use crate::ops::indexing::Indexing;
use crate::ops::reduce::Reduce;
use crate::ops::resize::{Resize, ResizeOptions};
use crate::ops::warp::WarpOptions;
use crate::source::{Expr, Extremum};
use js_sys::Array;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The indices of a `take` or a `put`, and their axis.
    #[wasm_bindgen(typescript_type = "import('../indexing.js').CheckedIndices")]
    pub type Picked;
    #[wasm_bindgen(method, getter)]
    fn source(picked: &Picked) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter)]
    fn items(picked: &Picked) -> Vec<f64>;
    #[wasm_bindgen(method, getter)]
    fn shape(picked: &Picked) -> Vec<f64>;
    #[wasm_bindgen(method, getter)]
    fn axis(picked: &Picked) -> Option<f64>;
    #[wasm_bindgen(method, getter, js_name = isAlongAxis)]
    fn is_along_axis(picked: &Picked) -> bool;
}

fn optional(number: Option<f64>) -> Option<i64> {
    number.map(|number| number as i64)
}

fn optional_dtype(name: Option<String>) -> Result<Option<DType>> {
    name.as_deref().map(str::parse).transpose()
}

fn pair(numbers: &[f64]) -> [i64; 2] {
    [numbers[0] as i64, numbers[1] as i64]
}

fn pack_both([first, second]: [Expr; 2]) -> Array {
    Array::of2(&pack_in_js(first), &pack_in_js(second))
}

impl Engine {
    fn with_indices<T>(&self, picked: &Picked, call: &dyn Fn(Indices, Indexing) -> Result<T>) -> Result<T> {
        let indexing = match optional(picked.axis()) {
            Some(axis) if picked.is_along_axis() => Indexing::AlongAxis(axis),
            Some(axis) => Indexing::Axis(axis),
            None => Indexing::Flat,
        };
        match picked.source() {
            Some(source) => call(Indices::Source(&*self.source(&source)?), indexing),
            None => {
                call(Indices::Listed { items: &integers(&picked.items()), shape: &integers(&picked.shape()) }, indexing)
            }
        }
    }
}

#[wasm_bindgen]
impl Engine {
    /// `reduction` is the name of the method.
    pub fn reduce(
        &self,
        reduction: &str,
        source: &[u8],
        axes: Option<Vec<f64>>,
        keep_dims: bool,
        dtype: Option<String>,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let (reduction, dtype) = (reduction.parse()?, optional_dtype(dtype)?);
        self.make(out, &|target| {
            let reduce = Reduce { reduction, axes: axes.as_deref().map(integers), keep_dims, dtype };
            self.0.produce(reduce, &[&*self.source(source)?], target)
        })
    }

    #[wasm_bindgen(js_name = argExtremum)]
    pub fn arg_extremum(
        &self,
        is_max: bool,
        source: &[u8],
        axis: Option<f64>,
        keep_dims: bool,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let extremum = if is_max { Extremum::Max } else { Extremum::Min };
        self.make(out, &|target| {
            self.0.produce(ArgExtremum { extremum, axis: optional(axis), keep_dims }, &[&*self.source(source)?], target)
        })
    }

    pub fn cumsum(
        &self,
        source: &[u8],
        axis: Option<f64>,
        dtype: Option<String>,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let dtype = optional_dtype(dtype)?;
        self.make(out, &|target| {
            self.0.produce(Cumsum { axis: optional(axis), dtype }, &[&*self.source(source)?], target)
        })
    }

    /// The values and their indices.
    pub fn topk(&self, source: &[u8], k: f64, axis: f64, largest: bool) -> Result<Array> {
        self.0.topk(&*self.source(source)?, k as i64, axis as i64, largest).map(pack_both)
    }

    /// The indices and their count.
    pub fn flatnonzero(&self, source: &[u8], size: Option<f64>, fill: f64) -> Result<Array> {
        self.0.flatnonzero(&*self.source(source)?, optional(size), fill as i64).map(pack_both)
    }

    pub fn histogram(
        &self,
        source: &[u8],
        bins: f64,
        range: Option<Vec<f64>>,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let range = range.and_then(|ends| ends.first_chunk().copied());
        self.make(out, &|target| self.0.produce(Histogram::new(bins as i64, range)?, &[&*self.source(source)?], target))
    }

    pub fn take(&self, table: &[u8], picked: &Picked, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let table = self.source(table)?;
        self.make(out, &|target| {
            self.with_indices(picked, &|indices, indexing| self.0.take(&table, indices, indexing, target))
        })
    }

    pub fn put(&self, dst: &[u8], picked: &Picked, source: &[u8]) -> Result<()> {
        let (dst, source) = (self.source(dst)?, self.source(source)?);
        self.with_indices(picked, &|indices, indexing| self.0.put(&dst, indices, &source, indexing))
    }

    #[expect(clippy::too_many_arguments, reason = "they are the call's options")]
    pub fn resize(
        &self,
        source: &[u8],
        size: &[f64],
        axes: &[f64],
        filter: &str,
        antialias: bool,
        region: Option<Vec<f64>>,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let (filter, region) = (filter.parse()?, region.and_then(|sides| sides.first_chunk().copied()));
        self.make(out, &|target| {
            let resize = Resize::new(pair(size), ResizeOptions { axes: pair(axes), filter, antialias, region })?;
            self.0.produce(resize, &[&*self.source(source)?], target)
        })
    }

    #[expect(clippy::too_many_arguments, reason = "they are the call's options")]
    pub fn warp(
        &self,
        source: &[u8],
        matrices: &[u8],
        size: &[f64],
        axes: &[f64],
        filter: &str,
        fill: &JsValue,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let filter = filter.parse()?;
        self.make(out, &|target| {
            let options = WarpOptions { axes: pair(axes), filter, fill: scalar(fill) };
            self.0.warp(&*self.source(source)?, &*self.source(matrices)?, pair(size), options, target)
        })
    }
}
