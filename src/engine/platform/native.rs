//! A native program: errors are known at once, and waiting happens on threads of our own.

use super::{MapFailure, out_of_memory};
use crate::engine::lock;
use crate::error::{Error, error};
use crate::texel::Texel;
use std::hash::BuildHasher;
use std::pin::Pin;
use std::sync::{Mutex, mpsc};
use std::thread::JoinHandle;
use wgpu::ErrorFilter;

pub(crate) const IS_BROWSER: bool = false;

/// Hears of a failure that only the GPU could know about.
pub type ErrorHandler = Box<dyn Fn(&Error) + Send + Sync>;
pub(crate) type OnMapped<T> = Box<dyn FnOnce(T) + Send>;
type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

pub(crate) fn log_error(error: &Error) {
    eprintln!("restride: {error}");
}

/// Runs its tasks in turn, on a thread that starts with the first and ends with this.
#[derive(Default)]
struct Worker(Mutex<Option<(mpsc::Sender<Task>, JoinHandle<()>)>>);

impl Worker {
    fn run(&self, task: Task) {
        let mut running = lock(&self.0);
        let (sender, _) = running.get_or_insert_with(|| {
            let (sender, tasks) = mpsc::channel::<Task>();
            (sender, std::thread::spawn(move || tasks.into_iter().for_each(pollster::block_on)))
        });
        // If a handler has panicked there, dropping the task tells whoever waits for it.
        let _ = sender.send(task);
    }
}

#[derive(Default)]
pub(crate) struct Tasks {
    waiter: Worker,
    compiler: Worker,
}

impl Tasks {
    pub fn wait(&self, task: Task) {
        self.waiter.run(task);
    }

    pub fn compile(&self, task: Task) {
        self.compiler.run(task);
    }

    /// Drivers crash if the program ends while they compile.
    pub fn finish_compiling(&self) {
        let running = lock(&self.compiler.0).take();
        if let Some((sender, thread)) = running {
            drop(sender);
            let _ = thread.join();
        }
    }
}

/// Runs a task that waits for nothing here.
pub(crate) fn finish(task: Pin<Box<dyn Future<Output = ()>>>) {
    pollster::block_on(task);
}

/// There is no event loop to call back from.
pub(crate) fn after(_milliseconds: i32, _: impl FnOnce() + 'static) {}

pub(crate) struct Scopes(Vec<wgpu::ErrorScopeGuard>);

pub(crate) fn push_scopes(device: &wgpu::Device, filters: &[ErrorFilter]) -> Scopes {
    Scopes(filters.iter().map(|&filter| device.push_error_scope(filter)).collect())
}

impl Scopes {
    /// The failure that the outermost caught, if any did.
    pub fn pop(self) -> std::future::Ready<Option<Error>> {
        let caught: Vec<_> = self.0.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        std::future::ready(caught.last().map(|caught| match caught {
            wgpu::Error::OutOfMemory { .. } => out_of_memory(),
            wgpu::Error::Validation { description, .. } | wgpu::Error::Internal { description, .. } => {
                error!(Gpu, "{description}")
            }
        }))
    }
}

pub(crate) fn create_buffer(device: &wgpu::Device, descriptor: &wgpu::BufferDescriptor) -> wgpu::Buffer {
    device.create_buffer(descriptor)
}

/// Blocks, so it runs among the [`Tasks`].
pub(crate) fn create_pipeline_later(
    device: &wgpu::Device,
    filters: &[ErrorFilter],
    create: &impl Fn() -> wgpu::ComputePipeline,
) -> std::future::Ready<Option<wgpu::ComputePipeline>> {
    let (scopes, pipeline) = (push_scopes(device, filters), create());
    std::future::ready(scopes.pop().into_inner().is_none().then_some(pipeline))
}

/// The future blocks, so it runs among the [`Tasks`].
pub(crate) fn map_for_reading(
    device: &wgpu::Device,
    _: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    bytes: i64,
) -> impl Future<Output = Result<(), MapFailure>> + use<> {
    let (device, (reply, mapping)) = (device.clone(), futures_channel::oneshot::channel());
    buffer.map_async(wgpu::MapMode::Read, ..bytes as u64, move |result| _ = reply.send(result));
    async move {
        // A failure shows in the mapping.
        let _ = device.poll(wgpu::PollType::wait_indefinitely());
        mapping.await.ok().and_then(Result::ok).ok_or(MapFailure::Refused)
    }
}

pub(crate) fn unmap(buffer: &wgpu::Buffer) {
    buffer.unmap();
}

fn identity(handle: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(handle)
}

/// The same for two handles to one buffer, while either lives.
pub(crate) fn buffer_identity(buffer: &wgpu::Buffer) -> u64 {
    identity((0, buffer))
}

pub(crate) fn texture_identity(texture: &wgpu::Texture) -> u64 {
    identity((1, texture))
}

pub(crate) fn has_16_bit_norms(device: &wgpu::Device) -> bool {
    device.features().contains(wgpu::Features::TEXTURE_FORMAT_16BIT_NORM)
}

pub(crate) fn create_texture(device: &wgpu::Device, _: Texel, descriptor: &wgpu::TextureDescriptor) -> wgpu::Texture {
    device.create_texture(descriptor)
}
