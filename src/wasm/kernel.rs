//! A user's kernel as JavaScript holds it.

use super::context::Engine;
use super::convert::{integers, scalar, when_done};
use crate::context::Argument;
use crate::engine::platform::adopt;
use crate::error::Result;
use crate::ops::kernel::{Grid, UserKernel};
use crate::source::Expr;
use crate::wgsl::{Declaration, KernelSpec, Role, Storage};
use js_sys::{Array, Promise, Uint8Array};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// An input, an output or a parameter, checked.
    #[wasm_bindgen(typescript_type = "import('../kernel.js').CheckedDeclaration")]
    pub type Declared;
    #[wasm_bindgen(method, getter)]
    fn name(declared: &Declared) -> String;
    #[wasm_bindgen(method, getter)]
    fn dtype(declared: &Declared) -> String;
    #[wasm_bindgen(method, getter)]
    fn shape(declared: &Declared) -> Option<Vec<f64>>;
    #[wasm_bindgen(method, getter)]
    fn texture(declared: &Declared) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn atomic(declared: &Declared) -> bool;

    /// One argument of a run, which has one of the three values.
    #[wasm_bindgen(typescript_type = "import('../kernel.js').CheckedArgument")]
    pub type Given;
    #[wasm_bindgen(method, getter)]
    fn name(given: &Given) -> String;
    #[wasm_bindgen(method, getter)]
    fn source(given: &Given) -> Option<Uint8Array>;
    #[wasm_bindgen(method, getter)]
    fn texture(given: &Given) -> Option<js_sys::Object>;
    #[wasm_bindgen(method, getter)]
    fn scalar(given: &Given) -> JsValue;
}

impl Declared {
    fn declaration(&self, role: Role) -> Result<Declaration> {
        let (name, dtype, shape) = (self.name(), self.dtype().parse()?, self.shape().as_deref().map(integers));
        Ok(Declaration { name, dtype, role, shape, format: self.texture(), atomic: self.atomic() })
    }
}

fn three(counts: &[f64]) -> [i64; 3] {
    [0, 1, 2].map(|axis| counts.get(axis).map_or(1, |&count| count as i64))
}

#[wasm_bindgen]
pub struct KernelHandle(Arc<UserKernel>);

#[wasm_bindgen]
impl KernelHandle {
    pub fn wgsl(&self) -> String {
        self.0.plain.wgsl.clone()
    }

    /// For each argument: its name, its components' names, and the name and kind of each storage.
    pub fn recorded(&self) -> Array {
        let arguments = self.0.arguments().iter().map(|argument| {
            let piece = |piece: &dyn std::fmt::Display| JsValue::from(format!("{}_{piece}", argument.name()));
            let kind = |storage| match storage {
                Storage::Buffer => "buffer",
                Storage::ReadTexture => "read-texture",
                Storage::WriteTexture => "write-texture",
            };
            let components: Array = argument.components().iter().map(|component| piece(component)).collect();
            let storages =
                argument.storages().iter().map(|&storage| Array::of2(&piece(&storage), &kind(storage).into()));
            Array::of3(&argument.name().into(), &components, &storages.collect::<Array>())
        });
        arguments.collect()
    }
}

#[wasm_bindgen]
impl Engine {
    #[expect(clippy::too_many_arguments, reason = "they are the fields of a spec")]
    pub fn kernel(
        &self,
        inputs: Vec<Declared>,
        outputs: Vec<Declared>,
        params: Vec<Declared>,
        header: String,
        body: String,
        workgroup_size: Option<Vec<f64>>,
        dimensions_by_value: bool,
    ) -> Result<KernelHandle> {
        let inputs = inputs.iter().map(|input| input.declaration(Role::Input));
        let tensors =
            inputs.chain(outputs.iter().map(|output| output.declaration(Role::Output))).collect::<Result<_>>()?;
        let params = params.iter().map(|param| Ok((param.name(), param.dtype().parse()?))).collect::<Result<_>>()?;
        let workgroup_size = workgroup_size.as_deref().map(three);
        self.0
            .kernel(KernelSpec { tensors, params, header, body, workgroup_size, dimensions_by_value })
            .map(KernelHandle)
    }

    #[wasm_bindgen(js_name = compileKernel)]
    pub fn compile_kernel(&self, kernel: &KernelHandle) -> Promise {
        when_done(self.0.compile_kernel(&kernel.0))
    }

    #[wasm_bindgen(js_name = runKernel)]
    pub fn run_kernel(
        &self,
        kernel: &KernelHandle,
        given: Vec<Given>,
        workgroups: Option<Vec<f64>>,
        threads: Option<Vec<f64>>,
    ) -> Result<()> {
        let argument = |given: &Given| match (given.source(), given.texture()) {
            (Some(source), _) => self.source(&source.to_vec()).map(|source| Argument::Source(Expr::clone(&source))),
            (_, Some(texture)) => adopt::texture(self.device(), &texture).map(Argument::Texture),
            _ => Ok(Argument::Scalar(scalar(&given.scalar()))),
        };
        let arguments: Vec<_> =
            given.iter().map(|given| Ok((given.name(), argument(given)?))).collect::<Result<_>>()?;
        let grid = workgroups
            .map(|counts| Grid::Workgroups(three(&counts)))
            .or(threads.map(|counts| Grid::Threads(three(&counts))));
        self.0.run_kernel(&kernel.0, &arguments, grid)
    }
}
