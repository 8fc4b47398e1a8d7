//! A context as JavaScript holds it: opening, submission, memory and programs.

use super::convert::{integers, promise, when_done};
use super::packing::{pack, unpack};
use crate::context::Context;
use crate::engine::platform::{adopt, raw};
use crate::engine::{self, Kernels, Options, request_device};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::source::Expr;
use js_sys::{Array, Function, Promise};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Engine(pub(super) Context);

/// Resolves to an `Engine` on the device.
#[wasm_bindgen]
pub fn open(
    device: JsValue,
    owns_device: bool,
    cache_bytes: f64,
    kernels: &str,
    on_error: Function,
) -> Result<Promise> {
    let kernels = match kernels {
        "auto" => Kernels::Auto,
        "general" => Kernels::General,
        "tuned" => Kernels::Tuned,
        family => Kernels::Forced(family.parse()?),
    };
    let on_error = Box::new(move |error: &Error| drop(on_error.call1(&JsValue::NULL, &error.clone().into())));
    let options = Options { cache_bytes: cache_bytes as i64, limits: None, kernels, on_error };
    let requested = adopt::without_canvases(request_device(adopt::instance(&device)));
    Ok(promise(Box::pin(async move {
        Ok(Engine(Context(engine::Engine::new(requested.await?, owns_device, options)?)).into())
    })))
}

impl Engine {
    /// Refuses one that was disposed.
    pub(super) fn source(&self, bytes: &[u8]) -> Result<Rc<Expr>> {
        let source = unpack(bytes);
        self.0.state().check(&source).map(|()| source)
    }

    pub(super) fn device(&self) -> &wgpu::Device {
        &self.0.0.device.raw
    }
}

#[wasm_bindgen]
impl Engine {
    pub fn zeros(&self, shape: &[f64], dtype: &str, usage: u32) -> Result<Vec<u8>> {
        Ok(pack(self.0.zeros(&integers(shape), dtype.parse()?, adopt::usages(usage))?))
    }

    pub fn wrap(
        &self,
        buffer: JsValue,
        dtype: &str,
        shape: &[f64],
        strides: Option<Vec<f64>>,
        offset: f64,
    ) -> Result<Vec<u8>> {
        let layout = Layout::new(&integers(shape), strides.as_deref().map(integers).as_deref(), offset as i64)?;
        Ok(pack(self.0.wrap(&adopt::buffer(self.device(), &buffer), dtype.parse()?, layout)?))
    }

    pub fn buffer(&self, tensor: &[u8]) -> Result<JsValue> {
        Ok(raw::<_, JsValue>(self.0.lend_buffer(&*self.source(tensor)?)?.as_webgpu()).clone())
    }

    pub fn release(&self, id: f64, disposing: bool) {
        self.0.state().release(id as i64, disposing);
    }

    /// The live bytes, the cached bytes and the pipelines.
    pub fn memory(&self) -> Vec<f64> {
        let used = self.0.state().memory_use();
        vec![used.live_bytes as f64, used.cached_bytes as f64, used.pipelines as f64]
    }

    /// For each step, its kernel, reason, WGSL and grid.
    pub fn explain(&self, dst: &[u8], source: &[u8]) -> Result<Array> {
        let steps = self.0.explain(&*self.source(dst)?, &*self.source(source)?)?;
        let grid = |grid: [u32; 3]| grid.into_iter().map(JsValue::from).collect::<Array>();
        Ok(steps
            .into_iter()
            .map(|step| Array::of4(&step.kernel.into(), &step.reason.into(), &step.wgsl.into(), &grid(step.grid)))
            .collect())
    }

    pub fn flush(&self) {
        self.0.state().flush();
    }

    #[wasm_bindgen(js_name = beginBatch)]
    pub fn begin_batch(&self) {
        self.0.state().begin_batch();
    }

    #[wasm_bindgen(js_name = endBatch)]
    pub fn end_batch(&self) {
        self.0.state().end_batch();
    }

    pub fn synchronize(&self) -> Result<Promise> {
        self.0.synchronize().map(when_done)
    }

    pub fn compiled(&self) -> Result<Promise> {
        self.0.state().compiled().map(when_done)
    }

    pub fn dispose(&self) {
        self.0.0.dispose();
    }

    #[wasm_bindgen(js_name = beginProgram)]
    pub fn begin_program(&self) -> Result<()> {
        self.0.state().begin_program()
    }

    #[wasm_bindgen(js_name = endProgram)]
    pub fn end_program(&self) -> f64 {
        self.0.state().end_program() as f64
    }

    #[wasm_bindgen(js_name = runProgram)]
    pub fn run_program(&self, id: f64) -> Result<()> {
        self.0.state().run_program(id as i64)
    }

    #[wasm_bindgen(js_name = encodeProgram)]
    pub fn encode_program(&self, id: f64, encoder: JsValue) -> Result<()> {
        self.0.state().encode_program(id as i64, &mut adopt::encoder(self.device(), &encoder))
    }

    #[wasm_bindgen(js_name = compileProgram)]
    pub fn compile_program(&self, id: f64) -> Result<Promise> {
        self.0.state().compile_program(id as i64).map(when_done)
    }

    #[wasm_bindgen(js_name = releaseProgram)]
    pub fn release_program(&self, id: f64, disposing: bool) {
        self.0.state().release_program(id as i64, disposing);
    }
}
