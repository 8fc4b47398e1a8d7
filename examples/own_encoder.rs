//! Puts a transpose between two of the app's own commands, in one encoder and one submit.

use restride::wgpu::{self, BufferUsages, util::DeviceExt};
use restride::{DType, Gpu, Options, Strided};

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let [produced, input, consumed] = [[1, 2, 3, 4, 5, 6], [0; 6], [0; 6]].map(|bytes: [u8; 6]| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents: &bytes, usage })
    });

    let gpu = Gpu::from_device(&device, &queue, Options::default())?;
    let rows = gpu.wrap(&input, DType::Uint8, &[2, 3], Strided::default())?;
    let transpose = gpu.record(|| rows.permute(&[1, 0])?.copy())?;

    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&produced, 0, &input, 0, input.size());
    transpose.encode(&mut encoder)?;
    encoder.copy_buffer_to_buffer(&transpose.result().buffer()?, 0, &consumed, 0, consumed.size());
    queue.submit([encoder.finish()]);

    let columns = gpu.wrap(&consumed, DType::Uint8, &[3, 2], Strided::default())?.read::<u8>().await?;
    assert_eq!(columns, [1, 4, 2, 5, 3, 6]);
    println!("the app's last command saw {columns:?}");
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}
