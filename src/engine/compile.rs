//! Turns a program into a pipeline, at once or in the background.

use super::allocation::format_of;
use super::device::Device;
use super::failures::Outcome;
use super::{lock, platform};
use crate::error::Error;
use crate::wgsl::{Program, Storage, Texture};
use futures_channel::oneshot;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{BindingType, BufferBindingType, ErrorFilter};

/// Safari reports a kernel that is too complex as out of memory.
const FILTERS: [ErrorFilter; 3] = [ErrorFilter::Internal, ErrorFilter::OutOfMemory, ErrorFilter::Validation];

pub(super) struct Pipeline {
    pub program: Arc<Program>,
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub outcome: Outcome,
    pub serial: i64,
    /// On the clock of the cache.
    pub last_used: AtomicU64,
}

/// Everything of a pipeline that is quick to make.
struct Parts {
    label: String,
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    pipeline_layout: wgpu::PipelineLayout,
}

fn binding_type(program: &Program, (argument, storage): (usize, Storage)) -> BindingType {
    let (argument, view_dimension) = (&program.arguments[argument], wgpu::TextureViewDimension::D2);
    match (storage, argument.texture) {
        (Storage::Buffer, _) => {
            let ty = BufferBindingType::Storage { read_only: !argument.is_bound_writable() };
            BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
        }
        (_, Texture::Read(component)) => {
            let sample_type = match component {
                "u32" => wgpu::TextureSampleType::Uint,
                "i32" => wgpu::TextureSampleType::Sint,
                _ => wgpu::TextureSampleType::Float { filterable: false },
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: false }
        }
        (_, Texture::Write(texel)) => {
            let access = wgpu::StorageTextureAccess::WriteOnly;
            BindingType::StorageTexture { access, format: format_of(texel), view_dimension }
        }
    }
}

impl Parts {
    fn new(device: &wgpu::Device, program: &Program, name: &str) -> Parts {
        let ty =
            BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };
        let types = [ty].into_iter().chain(program.bindings.iter().map(|&binding| binding_type(program, binding)));
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();

        let label = format!("restride {name}");
        let source = wgpu::ShaderSource::Wgsl(program.wgsl.as_str().into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&label), source });
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(&label), entries: &entries });
        let layouts = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        Parts { pipeline_layout: device.create_pipeline_layout(&layouts), label, module, layout }
    }

    fn create(&self, device: &wgpu::Device) -> wgpu::ComputePipeline {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&self.label),
            layout: Some(&self.pipeline_layout),
            module: &self.module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        })
    }
}

/// Work can be queued on it at once, and waits for the compiler.
pub(super) fn compile(device: &Device, program: Arc<Program>, name: &str) -> Arc<Pipeline> {
    let scopes = platform::push_scopes(&device.raw, &FILTERS);
    let parts = Parts::new(&device.raw, &program, name);
    let raw = parts.create(&device.raw);
    let (refusal, blamed, Parts { module, layout, .. }) = (scopes.pop(), program.clone(), parts);
    let outcome = device.outcome_of(async move { Some(diagnose(&module, &blamed, refusal.await?).await) });
    Arc::new(Pipeline { program, raw, layout, outcome, serial: device.next_serial(), last_used: AtomicU64::new(0) })
}

/// The compiler's own message, which knows where the mistake is.
async fn diagnose(module: &wgpu::ShaderModule, program: &Program, refusal: Error) -> Error {
    let messages = module.get_compilation_info().await.messages;
    match messages.iter().find(|message| message.message_type == wgpu::CompilationMessageType::Error) {
        Some(mistake) => {
            // naga follows its message with a listing of the generated code, which the user never saw.
            let message = mistake.message.split('┌').next().unwrap_or("").trim_ascii();
            program.blame(mistake.location.map_or(0, |at| at.offset as usize), message)
        }
        None if refusal.code() == crate::error::Code::OutOfMemory => refusal,
        None => program.blame(0, refusal.message()),
    }
}

/// Is set once a background compile has ended: to `None` if it failed.
pub(super) type Compiling = Arc<OnceLock<Option<Arc<Pipeline>>>>;

#[derive(Default)]
struct UnderWay {
    count: usize,
    waiters: Vec<oneshot::Sender<()>>,
}

/// The compiles that hold up no work.
#[derive(Default)]
pub(super) struct Background(Arc<Mutex<UnderWay>>);

impl Background {
    pub fn compile(&self, device: &Device, program: Arc<Program>, name: &'static str) -> Compiling {
        let (result, under_way, serial) = (Compiling::default(), self.0.clone(), device.next_serial());
        let (raw, ended) = (device.raw.clone(), result.clone());
        lock(&under_way).count += 1;
        device.tasks.compile(Box::pin(async move {
            let scopes = platform::push_scopes(&raw, &FILTERS);
            let parts = Parts::new(&raw, &program, name);
            let refusal = scopes.pop();
            let create = || parts.create(&raw);
            let compiled = platform::create_pipeline_later(&raw, &FILTERS, &create).await;
            let is_valid = refusal.await.is_none();
            ended.get_or_init(|| {
                let (raw, layout, outcome) = (compiled.filter(|_| is_valid)?, parts.layout, Outcome::good());
                Some(Arc::new(Pipeline { program, raw, layout, outcome, serial, last_used: AtomicU64::new(0) }))
            });
            let mut under_way = lock(&under_way);
            under_way.count -= 1;
            if under_way.count == 0 {
                under_way.waiters.clear();
            }
        }));
        result
    }

    /// Ends when none is under way.
    pub fn finished(&self) -> impl Future<Output = ()> + use<> {
        // Dropping the sender is the signal.
        let (waiter, finished) = oneshot::channel();
        let mut under_way = lock(&self.0);
        if under_way.count > 0 {
            under_way.waiters.push(waiter);
        }
        async move {
            let _ = finished.await;
        }
    }
}
