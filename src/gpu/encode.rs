//! Encodes commands: one pass and one upload of uniforms for many operations.

use super::pool::{Allocation, Resource};
use super::prepared::Launch;
use super::work::{Command, Work};
use std::rc::Rc;
use wgpu::BufferUsages;

const UNIFORM_BYTES: usize = 256 << 10;
/// Every device can bind a uniform buffer from a multiple of this many words.
const UNIFORM_ALIGNMENT: usize = 64;
/// Bind groups stay with the allocation that they write, and go when it does.
const BIND_GROUPS_PER_ALLOCATION: usize = 8;

pub(super) struct Encoder {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pub uniform_buffer: wgpu::Buffer,
    /// What the buffer holds. A frame loop would send the same again and again.
    sent: Vec<u32>,
    uniforms: Vec<u32>,
    /// With the serial of its current pipeline.
    pass: Option<(wgpu::ComputePass<'static>, i64)>,
    commands: Option<wgpu::CommandEncoder>,
    /// Kept for its capacity.
    key: Vec<i64>,
}

impl Encoder {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Encoder {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let uniform_buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: UNIFORM_BYTES as u64,
            usage,
            mapped_at_creation: false,
        });
        let (sent, uniforms, key) = Default::default();
        Encoder {
            device: device.clone(),
            queue: queue.clone(),
            uniform_buffer,
            sent,
            uniforms,
            pass: None,
            commands: None,
            key,
        }
    }

    pub fn encode(&mut self, work: &mut Work) {
        match work.command.take() {
            Some(Command::Run(prepared)) => {
                prepared.launches.iter().for_each(|launch| self.launch(launch, &work.allocations))
            }
            Some(Command::Encode(encode)) => {
                self.pass = None;
                encode(open(&mut self.commands, &self.device));
            }
            None => {}
        }
    }

    fn launch(&mut self, launch: &Launch, allocations: &[Rc<Allocation>]) {
        if 4 * (self.uniforms.len() + launch.uniforms.len() + 4) > UNIFORM_BYTES {
            self.submit();
        }
        self.key.clear();
        self.key.push(launch.pipeline.serial);
        for binding in &launch.bindings {
            self.key.extend_from_slice(&[allocations[binding.slot].serial, binding.start, binding.bytes]);
        }
        // A kernel that writes nothing has nowhere to leave a result.
        let Some(written) = launch.bindings.iter().find(|binding| binding.is_written) else { return };
        let groups = &mut *allocations[written.slot].bind_groups.borrow_mut();
        let index = groups.iter().position(|(key, _)| *key == self.key).unwrap_or_else(|| {
            groups.truncate(BIND_GROUPS_PER_ALLOCATION - 1);
            groups.insert(0, (self.key.clone(), self.bind_group(launch, allocations)));
            0
        });

        let begin =
            || (open(&mut self.commands, &self.device).begin_compute_pass(&Default::default()).forget_lifetime(), 0);
        let (pass, current) = self.pass.get_or_insert_with(begin);
        if std::mem::replace(current, launch.pipeline.serial) != launch.pipeline.serial {
            pass.set_pipeline(&launch.pipeline.compiled);
        }
        pass.set_bind_group(0, &groups[index].1, &[4 * self.uniforms.len() as u32]);
        pass.dispatch_workgroups(launch.grid[0], launch.grid[1], launch.grid[2]);
        self.uniforms.extend_from_slice(&launch.uniforms);
        let padding = self.uniforms.len().next_multiple_of(UNIFORM_ALIGNMENT) - self.uniforms.len();
        self.uniforms.extend_from_slice(&[0; UNIFORM_ALIGNMENT][..padding]);
    }

    fn bind_group(&self, launch: &Launch, allocations: &[Rc<Allocation>]) -> wgpu::BindGroup {
        let range = |buffer, start: i64, bytes: i64| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: start as u64,
                size: wgpu::BufferSize::new(bytes as u64),
            })
        };
        let uniform_bytes = launch.uniforms.len().max(1).next_multiple_of(4) as i64 * 4;
        let mut entries =
            vec![wgpu::BindGroupEntry { binding: 0, resource: range(&self.uniform_buffer, 0, uniform_bytes) }];
        for binding in &launch.bindings {
            let resource = match &allocations[binding.slot].resource {
                Resource::Buffer(buffer) => range(buffer, binding.start, binding.bytes),
                Resource::Texture(_, view) => wgpu::BindingResource::TextureView(view),
            };
            entries.push(wgpu::BindGroupEntry { binding: entries.len() as u32, resource });
        }
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &launch.pipeline.layout,
            entries: &entries,
        })
    }

    pub fn submit(&mut self) {
        self.pass = None;
        let Some(commands) = self.commands.take() else { return };
        let uniforms: &[u8] = bytemuck::cast_slice(&self.uniforms);
        if !bytemuck::cast_slice::<u32, u8>(&self.sent).starts_with(uniforms) {
            self.queue.write_buffer(&self.uniform_buffer, 0, uniforms);
            std::mem::swap(&mut self.sent, &mut self.uniforms);
        }
        self.uniforms.clear();
        self.queue.submit([commands.finish()]);
    }
}

fn open<'a>(commands: &'a mut Option<wgpu::CommandEncoder>, device: &wgpu::Device) -> &'a mut wgpu::CommandEncoder {
    commands.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
}
