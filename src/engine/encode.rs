//! Binds steps to their uniforms and memory, and encodes them: one pass for many dispatches.

use super::allocation::{Allocation, Request, Resource};
use super::call::{Commands, Step};
use super::compile::Pipeline;
use super::device::Device;
use super::lock;
use super::prepared::{Binding, PreparedCommand};
use crate::recording::TextureCopy;
use std::ops::Range;
use std::sync::Arc;
use wgpu::BufferUsages;

/// Every device can bind a uniform buffer from a multiple of this many words.
const UNIFORM_ALIGNMENT: usize = 64;
/// Bind groups stay with an allocation that they bind, and go when it does.
const BIND_GROUPS_PER_ALLOCATION: usize = 8;

/// A command that needs nothing more.
#[derive(Clone)]
pub(super) enum Encoded {
    Dispatch { pipeline: Arc<Pipeline>, group: Arc<wgpu::BindGroup>, offset: u32, grid: [u32; 3] },
    Clear { buffer: Arc<Allocation>, words: Range<i64> },
    CopyBuffer { from: Arc<Allocation>, words: Range<i64>, to: Arc<Allocation>, at: i64 },
    CopyTexture { texture: Arc<Allocation>, rows: Arc<Allocation>, copy: TextureCopy },
}

/// The bytes of a uniform buffer that holds the uniforms of some steps.
pub(super) fn uniform_bytes<'a>(steps: impl Iterator<Item = &'a Step>) -> i64 {
    let (mut words, mut end) = (0, 16);
    let mut add = |pipeline: &Pipeline, uniforms: &[u32]| {
        end = end.max(4 * words + pipeline.program.uniform_bytes());
        words += uniforms.len().next_multiple_of(UNIFORM_ALIGNMENT);
    };
    for step in steps {
        match &step.commands {
            Commands::Prepared(prepared) => prepared.commands.iter().for_each(|command| {
                if let PreparedCommand::Dispatch { pipeline, uniforms, .. } = command {
                    add(pipeline, uniforms);
                }
            }),
            Commands::Copies(table, pipeline) => add(pipeline, table.words()),
            Commands::Encoded(_) => {}
        }
    }
    end.max(4 * words).next_multiple_of(16) as i64
}

pub(super) fn create_uniform_buffer(device: &Device, bytes: i64) -> Arc<Allocation> {
    let request = Request::Buffer { bytes, usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST };
    Allocation::create(device, request, "restride uniforms")
}

pub(super) struct Binder<'a> {
    device: &'a Device,
    buffer: &'a Allocation,
    /// What the buffer must hold.
    pub uniforms: Vec<u32>,
    key: Vec<i64>,
}

impl<'a> Binder<'a> {
    /// `uniforms` is taken for its capacity.
    pub fn new(device: &'a Device, buffer: &'a Allocation, mut uniforms: Vec<u32>) -> Binder<'a> {
        uniforms.clear();
        Binder { device, buffer, uniforms, key: Vec::new() }
    }

    pub fn bind(&mut self, Step { commands, slots, .. }: &Step, out: &mut dyn FnMut(&Encoded)) {
        match commands {
            Commands::Prepared(prepared) => prepared.commands.iter().for_each(|command| match *command {
                PreparedCommand::Dispatch { ref pipeline, ref bindings, ref uniforms, grid } => {
                    self.dispatch(pipeline, bindings, slots, uniforms, grid).iter().for_each(&mut *out);
                }
                PreparedCommand::CopyTexture { texture, rows, copy } => {
                    let (texture, rows) = (slots[texture].clone(), slots[rows].clone());
                    out(&Encoded::CopyTexture { texture, rows, copy });
                }
            }),
            Commands::Copies(table, pipeline) => {
                let whole = |k: usize| {
                    let slot = pipeline.program.bindings[k].0;
                    Binding { slot, start: 0, bytes: slots[slot].bytes, is_written: slot == 0 }
                };
                let grid = table.grid(&self.device.limits);
                self.dispatch(pipeline, &[whole(0), whole(1)], slots, table.words(), grid).iter().for_each(out);
            }
            Commands::Encoded(commands) => commands.iter().for_each(out),
        }
    }

    /// `None` for a kernel that writes nothing.
    fn dispatch(
        &mut self,
        pipeline: &Arc<Pipeline>,
        bindings: &[Binding],
        slots: &[Arc<Allocation>],
        uniforms: &[u32],
        grid: [u32; 3],
    ) -> Option<Encoded> {
        self.key.clear();
        self.key.extend([pipeline.serial, self.buffer.serial]);
        bindings.iter().for_each(|binding| self.key.extend([slots[binding.slot].serial, binding.start, binding.bytes]));
        let written = &slots[bindings.iter().find(|binding| binding.is_written)?.slot];
        let read = bindings.iter().find(|binding| !binding.is_written).map_or(written, |binding| &slots[binding.slot]);
        let known = |holder: &Allocation| {
            lock(&holder.bind_groups).iter().find(|(key, _)| *key == self.key).map(|(_, group)| group.clone())
        };
        let group = known(written).or_else(|| known(read)).unwrap_or_else(|| {
            let group = Arc::new(self.bind_group(pipeline, bindings, slots));
            // A recycled output meets many inputs, and each of those meets few outputs.
            let is_full = |holder: &Allocation| lock(&holder.bind_groups).len() == BIND_GROUPS_PER_ALLOCATION;
            let mut groups = lock(&if is_full(written) && !is_full(read) { read } else { written }.bind_groups);
            groups.truncate(BIND_GROUPS_PER_ALLOCATION - 1);
            groups.insert(0, (self.key.clone(), group.clone()));
            group
        });
        let offset = 4 * self.uniforms.len() as u32;
        self.uniforms.extend_from_slice(uniforms);
        self.uniforms.resize(self.uniforms.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
        Some(Encoded::Dispatch { pipeline: pipeline.clone(), group, offset, grid })
    }

    fn bind_group(&self, pipeline: &Pipeline, bindings: &[Binding], slots: &[Arc<Allocation>]) -> wgpu::BindGroup {
        let uniforms = resource(self.buffer, 0, pipeline.program.uniform_bytes() as i64);
        let bound = bindings.iter().map(|binding| resource(&slots[binding.slot], binding.start, binding.bytes));
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip([uniforms].into_iter().chain(bound)).map(entry).collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: Some("restride"), layout: &pipeline.layout, entries: &entries };
        self.device.raw.create_bind_group(&descriptor)
    }
}

fn resource(allocation: &Allocation, start: i64, bytes: i64) -> wgpu::BindingResource<'_> {
    match &allocation.resource {
        Resource::Buffer(buffer) => {
            let (offset, size) = (start as u64, wgpu::BufferSize::new(bytes as u64));
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
        }
        Resource::Texture(texture, view) => {
            let first_level = wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() };
            wgpu::BindingResource::TextureView(view.get_or_init(|| texture.create_view(&first_level)))
        }
    }
}

/// Its last pass ends when it is dropped.
pub(super) struct Encoder<'a> {
    commands: &'a mut wgpu::CommandEncoder,
    /// With the serial of its current pipeline.
    pass: Option<(wgpu::ComputePass<'static>, i64)>,
}

impl<'a> Encoder<'a> {
    pub fn new(commands: &'a mut wgpu::CommandEncoder) -> Encoder<'a> {
        Encoder { commands, pass: None }
    }

    pub fn encode(&mut self, command: &Encoded) {
        if !matches!(command, Encoded::Dispatch { .. }) {
            self.pass = None;
        }
        let length = |words: &Range<i64>| (words.end - words.start) as u64;
        match command {
            Encoded::Dispatch { pipeline, group, offset, grid } => {
                let descriptor = wgpu::ComputePassDescriptor { label: Some("restride"), timestamp_writes: None };
                let begin = || (self.commands.begin_compute_pass(&descriptor).forget_lifetime(), -1);
                let (pass, current) = self.pass.get_or_insert_with(begin);
                if std::mem::replace(current, pipeline.serial) != pipeline.serial {
                    pass.set_pipeline(&pipeline.raw);
                }
                pass.set_bind_group(0, &**group, &[*offset]);
                pass.dispatch_workgroups(grid[0], grid[1], grid[2]);
            }
            Encoded::Clear { buffer, words } => {
                self.commands.clear_buffer(buffer.buffer(), words.start as u64, Some(length(words)));
            }
            Encoded::CopyBuffer { from, words, to, at } => {
                self.commands.copy_buffer_to_buffer(
                    from.buffer(),
                    words.start as u64,
                    to.buffer(),
                    *at as u64,
                    length(words),
                );
            }
            Encoded::CopyTexture { texture, rows, copy } => {
                self.copy_texture(texture.texture(), rows.buffer(), copy);
            }
        }
    }

    fn copy_texture(&mut self, texture: &wgpu::Texture, buffer: &wgpu::Buffer, copy: &TextureCopy) {
        let TextureCopy { part, first_byte, row_bytes, into_texture } = *copy;
        let ([x, y, z], [depth_or_array_layers, height, width]) =
            (part.origin.map(|at| at as u32), part.shape.size.map(|side| side as u32));
        let (origin, size) = (wgpu::Origin3d { x, y, z }, wgpu::Extent3d { width, height, depth_or_array_layers });
        let image = wgpu::TexelCopyTextureInfo { origin, mip_level: part.mip_level, ..texture.as_image_copy() };
        let (bytes_per_row, rows_per_image) = (Some(row_bytes as u32), Some(height));
        let layout = wgpu::TexelCopyBufferLayout { offset: first_byte as u64, bytes_per_row, rows_per_image };
        let rows = wgpu::TexelCopyBufferInfo { buffer, layout };
        if into_texture {
            self.commands.copy_buffer_to_texture(rows, image, size);
        } else {
            self.commands.copy_texture_to_buffer(image, rows, size);
        }
    }
}
