//! Turns interleaved pixels into planes on this machine's GPU, and checks them against the CPU.

use restride::{Gpu, Result, reference};

async fn run() -> Result<()> {
    let gpu = Gpu::new().await?;
    let (height, width) = (1080, 1920);
    let bytes: Vec<u8> = (0..height * width * 3).map(|i| (i % 251) as u8).collect();

    let pixels = gpu.from_slice(&bytes, &[height, width, 3])?;
    let planes = pixels.permute(&[2, 0, 1])?.copy()?;

    let expected = reference::permute(&bytes, &[height as usize, width as usize, 3], &[2, 0, 1], 1)?;
    assert!(planes.read::<u8>().await? == expected);
    println!("{:?} became {:?}, and matches the reference", pixels.shape(), planes.shape());
    Ok(())
}

fn main() -> Result<()> {
    pollster::block_on(run())
}
