//! Video frames into a texture through `importExternalTexture`, which leaves their planes as they are until the GPU reads them.

use super::adopt;
use crate::wgsl::shader;
use std::cell::OnceCell;
use wasm_bindgen::JsValue;

/// The sides of the shader's workgroup.
const WORKGROUP: [u32; 2] = [16, 8];

#[derive(Default)]
pub(crate) struct VideoCopier(OnceCell<wgpu::ComputePipeline>);

impl VideoCopier {
    /// Submits at once, since a `GPUExternalTexture` expires with its frame.
    pub fn copy(&self, device: &wgpu::Device, queue: &wgpu::Queue, imported: &JsValue, texture: &wgpu::Texture) {
        let label = Some("restride video");
        let pipeline = self.0.get_or_init(|| {
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Wgsl(shader!("video").into()),
            });
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let (frame, view) = (adopt::external_texture(device, imported), texture.create_view(&Default::default()));
        let entries = [
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::ExternalTexture(&frame) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::TextureView(&view) },
        ];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let mut commands = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label });
        let mut pass = commands.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: None });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(texture.width().div_ceil(WORKGROUP[0]), texture.height().div_ceil(WORKGROUP[1]), 1);
        drop(pass);
        queue.submit([commands.finish()]);
    }
}
