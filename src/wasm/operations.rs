//! The calls that store a source. Each that makes a tensor fills `out` if there is one.

use super::context::Engine;
use super::convert::{integers, scalar};
use super::packing::pack;
use crate::context::Target;
use crate::engine::platform::adopt;
use crate::error::{Result, error};
use crate::ops::assembly::Concat;
use crate::ops::named::Matrices;
use crate::ops::pad::PadMode;
use crate::ops::roll::Roll;
use crate::source::Expr;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

/// A packed tensor to fill.
pub(super) type Out = Option<Vec<u8>>;

impl Engine {
    pub(super) fn make(&self, out: Out, make: &dyn Fn(Target) -> Result<Expr>) -> Result<Vec<u8>> {
        let out = out.map(|out| self.source(&out)).transpose()?;
        Ok(pack(make(out.as_deref().into())?))
    }
}

#[wasm_bindgen]
impl Engine {
    pub fn set(&self, dst: &[u8], source: &[u8]) -> Result<()> {
        self.0.set(&*self.source(dst)?, &*self.source(source)?)
    }

    pub fn copy(&self, source: &[u8], usage: u32, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.make(out, &|target| match target {
            Target::New(_) => self.0.copy(&*self.source(source)?, Target::New(adopt::usages(usage))),
            out => self.0.copy(&*self.source(source)?, out),
        })
    }

    #[wasm_bindgen(js_name = bindTexture)]
    pub fn bind_texture(&self, source: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(self.0.bind_texture(&*self.source(source)?)?))
    }

    pub fn concat(&self, sources: Vec<Uint8Array>, axis: f64, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let sources = self.sources(&sources)?;
        self.make(out, &|target| {
            self.0.produce(Concat { axis: axis as i64 }, &sources.iter().collect::<Vec<_>>(), target)
        })
    }

    pub fn stack(&self, sources: Vec<Uint8Array>, axis: f64, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let sources = self.sources(&sources)?;
        self.make(out, &|target| self.0.stack(&sources.iter().collect::<Vec<_>>(), axis as i64, target))
    }

    /// `widths` holds each axis's two, end to end.
    pub fn pad(
        &self,
        source: &[u8],
        widths: &[f64],
        mode: &str,
        value: &JsValue,
        out: Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let mode = match mode {
            "constant" => PadMode::Constant(scalar(value)),
            "edge" => PadMode::Edge,
            "reflect" => PadMode::Reflect,
            "wrap" => PadMode::Wrap,
            _ => return Err(error!(InvalidArgument, "'{mode}' is not a mode of pad")),
        };
        self.make(out, &|target| self.0.pad(&*self.source(source)?, integers(widths).as_chunks().0, mode, target))
    }

    pub fn tile(&self, source: &[u8], repeats: &[f64], out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.make(out, &|target| self.0.tile(&*self.source(source)?, &integers(repeats), target))
    }

    pub fn roll(&self, source: &[u8], shifts: &[f64], axes: Option<Vec<f64>>, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let (source, axes) = (self.source(source)?, axes.as_deref().map(integers));
        self.make(out, &|target| {
            self.0.produce(Roll::new(&source, &integers(shifts), axes.as_deref())?, &[&source], target)
        })
    }

    #[wasm_bindgen(js_name = nchwToCnhw)]
    pub fn nchw_to_cnhw(&self, large: &[u8], sh: f64, sw: f64, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.make(out, &|target| self.0.nchw_to_cnhw(&*self.source(large)?, [sh as i64, sw as i64], target))
    }

    #[wasm_bindgen(js_name = cnhwToNchw)]
    pub fn cnhw_to_nchw(&self, small: &[u8], sh: f64, sw: f64, out: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.make(out, &|target| self.0.cnhw_to_nchw(&*self.source(small)?, [sh as i64, sw as i64], target))
    }

    #[wasm_bindgen(js_name = transposeBatched)]
    #[expect(clippy::too_many_arguments, reason = "they are rocFFT's")]
    pub fn transpose_batched(&self, a: &[u8], b: &[u8], m: f64, n: f64, lda: f64, ldb: f64, batch: f64) -> Result<()> {
        let [m, n, lda, ldb, batch] = [m, n, lda, ldb, batch].map(|count| count as i64);
        self.0.transpose_batched(&*self.source(a)?, &*self.source(b)?, Matrices { m, n, lda, ldb, batch })
    }
}
