//! A user's kernel as JavaScript holds it.

use super::engine::{Engine, promise};
use super::wire::Reader;
use crate::error::Result;
use crate::gpu::{Context, adopt};
use crate::ops::{Argument, Grid, UserKernel};
use crate::writer::{Declaration, KernelSpec, Role, emit};
use js_sys::Array;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct KernelHandle {
    context: Rc<Context>,
    kernel: UserKernel,
}

#[wasm_bindgen]
impl KernelHandle {
    #[wasm_bindgen(constructor)]
    pub fn new(engine: &Engine, words: &[f64]) -> Result<KernelHandle> {
        let input = &mut Reader::new(&engine.0, words);
        let (header, body, dimensions_by_value) = (input.text(), input.text(), input.flag());
        let mut spec = KernelSpec {
            header,
            body,
            dimensions_by_value,
            workgroup_size: input.flag().then(|| input.array()),
            ..Default::default()
        };
        for role in [Role::Input, Role::Output] {
            for _ in 0..input.index() {
                spec.tensors.push(Declaration {
                    name: input.text(),
                    dtype: input.dtype(),
                    role,
                    shape: input.optional_ints(),
                    format: input.optional_text(),
                });
            }
        }
        for _ in 0..input.index() {
            spec.params.push((input.text(), input.dtype()));
        }
        Ok(KernelHandle { context: engine.0.clone(), kernel: UserKernel::new(&engine.0, spec)? })
    }

    pub fn wgsl(&self) -> String {
        self.kernel.plain.wgsl.clone()
    }

    /// As JSON. Every name in it is an identifier.
    pub fn recorded(&self) -> String {
        let mut json = String::new();
        let comma = |index: usize| if index == 0 { "" } else { "," };
        for (index, argument) in self.kernel.arguments().iter().enumerate() {
            let name = argument.name();
            emit!(json, r#"{}"{name}":{{"components":["#, comma(index));
            for (index, component) in argument.components().iter().enumerate() {
                emit!(json, r#"{}"{name}_{component}""#, comma(index));
            }
            json += r#"],"storages":["#;
            for (index, &storage) in argument.storages().iter().enumerate() {
                let kind = ["buffer", "read-texture", "write-texture"][storage as usize];
                emit!(json, r#"{}{{"name":"{name}_{storage}","kind":"{kind}"}}"#, comma(index));
            }
            json += "]}";
        }
        format!("{{{json}}}")
    }

    pub fn compile(&self) -> Result<JsValue> {
        let compiled = self.context.compile_now(&self.kernel.plain)?;
        Ok(promise(Box::pin(async move { Ok(compiled.await.map(|()| JsValue::UNDEFINED)?) })))
    }

    /// A texture is named by its place in `textures`.
    pub fn run(&self, words: &[f64], textures: &Array) -> Result<()> {
        let input = &mut Reader::new(&self.context, words);
        let grid = input
            .flag()
            .then(|| if input.flag() { Grid::Threads(input.array()) } else { Grid::Workgroups(input.array()) });
        let mut arguments = Vec::new();
        for _ in 0..input.index() {
            let name = input.text();
            let argument = match input.index() {
                0 => Argument::Source(input.source()?),
                1 => Argument::Texture(adopt::texture(
                    &self.context.device,
                    textures.get(input.index() as u32).unchecked_ref(),
                )?),
                _ => Argument::Scalar(input.scalar()),
            };
            arguments.push((name, argument));
        }
        self.context.run_kernel(&self.kernel, &arguments, grid)
    }
}
