//! Queues work, and submits it together: one pass and one uniform upload for many operations.

use super::audit::watch;
use super::pool::Resource;
use super::work::{Command, Launch, Work};
use super::{Context, platform};
use std::rc::Rc;
use wgpu::{BufferUsages, ErrorFilter};

const UNIFORM_BYTES: usize = 256 << 10;
/// Every device can bind a uniform buffer from a multiple of this many words.
const UNIFORM_ALIGNMENT: usize = 64;
/// Work past this is submitted early, so that the GPU runs while more is planned.
const MOST_QUEUED: usize = 256;
const BIND_GROUP_SLOTS: usize = 1024;

#[derive(Default)]
pub(super) struct Queued {
    work: Vec<Work>,
    flush_is_scheduled: bool,
    open_batches: u32,
    /// Some of it must be submitted when the outermost batch ends.
    touches_shared: bool,
}

/// What outlives a submission.
pub(super) struct Encoding {
    uniforms: wgpu::Buffer,
    /// What `uniforms` holds. A frame loop sends the same again and again.
    sent: Vec<u32>,
    /// Each key has one slot, and evicts whatever was there. A look-up costs the same at any load.
    bind_groups: Vec<Option<(Vec<i64>, wgpu::BindGroup)>>,
}

impl Encoding {
    pub fn new(device: &wgpu::Device) -> Encoding {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let uniforms = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: UNIFORM_BYTES as u64,
            usage,
            mapped_at_creation: false,
        });
        Encoding { uniforms, sent: Vec::new(), bind_groups: (0..BIND_GROUP_SLOTS).map(|_| None).collect() }
    }

    pub fn destroy(&mut self) {
        self.uniforms.destroy();
        self.bind_groups.clear();
    }

    fn bind_group(&mut self, device: &wgpu::Device, launch: &Launch) -> &wgpu::BindGroup {
        let mut key = vec![launch.pipeline.serial];
        for binding in &launch.bindings {
            key.extend([binding.allocation.serial, binding.start, binding.bytes]);
        }
        let hash = key.iter().fold(0u32, |hash, &part| (hash.rotate_left(5) ^ part as u32).wrapping_mul(0x9e37_79b9));
        let slot = &mut self.bind_groups[(hash >> 16) as usize % BIND_GROUP_SLOTS];
        slot.take_if(|(known, _)| *known != key);
        let create = || {
            let range = |buffer, start: i64, bytes: i64| {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: start as u64,
                    size: wgpu::BufferSize::new(bytes as u64),
                })
            };
            let uniform_bytes = launch.uniforms.len().max(1).next_multiple_of(4) as i64 * 4;
            let mut entries =
                vec![wgpu::BindGroupEntry { binding: 0, resource: range(&self.uniforms, 0, uniform_bytes) }];
            for binding in &launch.bindings {
                let resource = match &binding.allocation.resource {
                    Resource::Buffer(buffer) => range(buffer, binding.start, binding.bytes),
                    Resource::Texture(_, view) => wgpu::BindingResource::TextureView(view),
                };
                entries.push(wgpu::BindGroupEntry { binding: entries.len() as u32, resource });
            }
            (
                key,
                device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &launch.pipeline.layout,
                    entries: &entries,
                }),
            )
        };
        &slot.get_or_insert_with(create).1
    }
}

impl Context {
    pub(super) fn enqueue(self: &Rc<Self>, work: Work) {
        let mut queued = self.queued.borrow_mut();
        for allocation in &work.allocations {
            allocation.queued.set(true);
            queued.touches_shared |= allocation.shared.get();
        }
        queued.work.push(work);
        let is_due = queued.open_batches == 0 && (queued.touches_shared || queued.work.len() >= MOST_QUEUED);
        let schedule = platform::HAS_EVENT_LOOP && !is_due && !std::mem::replace(&mut queued.flush_is_scheduled, true);
        drop(queued);
        if is_due {
            self.flush();
        } else if schedule {
            let context = self.clone();
            platform::spawn(Box::pin(async move {
                context.queued.borrow_mut().flush_is_scheduled = false;
                context.flush();
            }));
        }
    }

    pub fn begin_batch(&self) {
        self.queued.borrow_mut().open_batches += 1;
    }

    pub fn end_batch(&self) {
        let mut queued = self.queued.borrow_mut();
        queued.open_batches -= 1;
        if queued.open_batches == 0 {
            drop(queued);
            self.flush();
        }
    }

    pub fn flush(&self) {
        let mut queued = self.queued.borrow_mut();
        queued.touches_shared = false;
        let mut work = std::mem::take(&mut queued.work);
        drop(queued);
        if work.is_empty() {
            return;
        }
        for group in work.chunk_by_mut(|a, b| a.suspects == b.suspects) {
            let mut commands = Vec::new();
            for work in group.iter_mut() {
                commands.append(&mut work.commands);
            }
            let filters = [ErrorFilter::OutOfMemory, ErrorFilter::Validation];
            let outcome = (!commands.is_empty())
                .then(|| self.audit.check(watch(&self.device, &filters, &mut || self.submit(&mut commands))));
            for work in group {
                work.allocations.iter().for_each(|allocation| allocation.queued.set(false));
                work.flow.causes.extend(outcome.clone());
                self.audit.flow(std::mem::take(&mut work.flow));
            }
        }
        self.audit.replay();
    }

    /// One submission, or more where the uniforms outgrow their buffer.
    fn submit(&self, commands: &mut Vec<Command>) {
        let encoding = &mut *self.encoding.borrow_mut();
        let mut commands = commands.drain(..).peekable();
        while commands.peek().is_some() {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut pass: Option<(wgpu::ComputePass, i64)> = None;
            let mut uniforms: Vec<u32> = Vec::new();
            let overflows = |command: &Command, used: usize| matches!(command, Command::Launch(next) if 4 * (used + next.uniforms.len() + 4) > UNIFORM_BYTES);
            while let Some(command) = commands.next_if(|command| !overflows(command, uniforms.len())) {
                let launch = match command {
                    Command::Launch(launch) => launch,
                    Command::Encode(encode) => {
                        pass = None;
                        encode(&mut encoder);
                        continue;
                    }
                };
                let (pass, current) =
                    pass.get_or_insert_with(|| (encoder.begin_compute_pass(&Default::default()).forget_lifetime(), 0));
                if std::mem::replace(current, launch.pipeline.serial) != launch.pipeline.serial {
                    pass.set_pipeline(&launch.pipeline.compiled);
                }
                pass.set_bind_group(0, encoding.bind_group(&self.device, &launch), &[4 * uniforms.len() as u32]);
                pass.dispatch_workgroups(launch.grid[0], launch.grid[1], launch.grid[2]);
                uniforms.extend_from_slice(&launch.uniforms);
                uniforms.resize(uniforms.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
            }
            drop(pass);
            if !encoding.sent.starts_with(&uniforms) {
                self.queue.write_buffer(&encoding.uniforms, 0, bytemuck::cast_slice(&uniforms));
                encoding.sent = uniforms;
            }
            self.queue.submit([encoder.finish()]);
        }
    }
}
