//! Compiled kernels, kept by structure so that new extents and scalars compile nothing.

use super::Context;
use super::audit::{Health, watch};
use crate::error::Error;
use crate::plan::Shader;
use crate::writer::{Program, Storage, Texture};
use std::rc::Rc;
use wgpu::{BindingType, BufferBindingType, ErrorFilter};

const MOST_PIPELINES: usize = 256;

pub(super) struct Pipeline {
    pub program: Rc<Program>,
    pub compiled: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub health: Health,
    /// Negative, so that it differs from every allocation's.
    pub serial: i64,
}

#[derive(Default)]
pub(super) struct Pipelines {
    /// The most recently used last.
    cached: Vec<(Shader, Rc<Pipeline>)>,
    compiled: i64,
}

impl Pipelines {
    pub fn len(&self) -> usize {
        self.cached.len()
    }
}

fn binding_type(program: &Program, (argument, storage): (usize, Storage)) -> BindingType {
    let argument = &program.arguments[argument];
    let view_dimension = wgpu::TextureViewDimension::D2;
    match (storage, &argument.texture) {
        (Storage::Buffer, _) => {
            let ty = BufferBindingType::Storage { read_only: !argument.is_bound_writable() };
            BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
        }
        (_, Texture::Read(component)) => {
            let sample_type = match *component {
                "u32" => wgpu::TextureSampleType::Uint,
                "i32" => wgpu::TextureSampleType::Sint,
                _ => wgpu::TextureSampleType::Float { filterable: false },
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: false }
        }
        (_, Texture::Write(format)) => {
            let format = super::Texel::named(format).map_or(wgpu::TextureFormat::Rgba8Unorm, |texel| texel.format);
            BindingType::StorageTexture { access: wgpu::StorageTextureAccess::WriteOnly, format, view_dimension }
        }
    }
}

impl Context {
    pub(super) fn pipeline(&self, shader: &Shader) -> Rc<Pipeline> {
        let pipelines = &mut *self.pipelines.borrow_mut();
        let (shader, pipeline) = match pipelines.cached.iter().rposition(|(known, _)| known == shader) {
            Some(index) => pipelines.cached.remove(index),
            None => {
                pipelines.compiled += 1;
                (shader.clone(), Rc::new(self.compile(shader.program(), -pipelines.compiled)))
            }
        };
        if pipelines.cached.len() == MOST_PIPELINES {
            pipelines.cached.remove(0);
        }
        pipelines.cached.push((shader, pipeline.clone()));
        pipeline
    }

    fn compile(&self, program: Rc<Program>, serial: i64) -> Pipeline {
        let device = &self.device;
        let entry = |binding: usize, ty| wgpu::BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        };
        let mut entries = vec![entry(
            0,
            BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None },
        )];
        for &binding in &program.bindings {
            entries.push(entry(entries.len(), binding_type(&program, binding)));
        }
        let mut made = None;
        let verdict = watch(device, &[ErrorFilter::Internal, ErrorFilter::Validation], &mut || {
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(program.wgsl.as_str().into()),
            });
            let layout =
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
            let layouts = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&device.create_pipeline_layout(&layouts)),
                module: &module,
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            });
            made = Some((module, layout, compiled));
        });
        let Some((module, layout, compiled)) = made else { unreachable!() };
        let blamed = program.clone();
        let health = self.audit.check(Box::pin(async move { Some(diagnose(&module, &blamed, verdict.await?).await) }));
        Pipeline { program, compiled, layout, health, serial }
    }
}

/// The compiler's own message, which knows where the mistake is.
async fn diagnose(module: &wgpu::ShaderModule, program: &Program, refusal: Error) -> Error {
    let messages = module.get_compilation_info().await.messages;
    match messages.iter().find(|message| message.message_type == wgpu::CompilationMessageType::Error) {
        Some(mistake) => {
            program.blame(mistake.location.map_or(0, |at| at.offset as usize), without_listing(&mistake.message))
        }
        None => program.blame(0, refusal.message()),
    }
}

/// naga follows its message with a listing of the generated code, which the user never saw.
fn without_listing(message: &str) -> &str {
    let end = message.as_bytes().windows(3).position(|bytes| bytes == "┌".as_bytes());
    message[..end.unwrap_or(message.len())].trim_ascii()
}
