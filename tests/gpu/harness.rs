//! Contexts, seeded data and comparisons.

use fastrand::Rng;
use restride::reference::{self, Array};
use restride::{Code, DType, Gpu, Kernels, Limits, Options, Result, Source, Strided, Tensor, wgpu};
use std::cell::RefCell;

/// Every kernel family is in play, however small the tensor.
pub const TUNED: Limits = Limits { small_bytes: 0, ..Limits::DEFAULT };
/// Small tensors already need splitting.
pub const TINY: Limits = Limits { binding_bytes: 2048, storage_buffers: 4, workgroups_per_axis: 3, ..TUNED };

thread_local! {
    /// In a browser all tests share one device, and so the kernels that it has compiled. With many
    /// abandoned devices, Chromium 156 was also seen to deadlock.
    static DEVICE: RefCell<Option<(wgpu::Device, wgpu::Queue)>> = const { RefCell::new(None) };
}

/// Without an adapter the test fails.
async fn new_device(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = instance.request_adapter(&Default::default()).await.expect("a GPU adapter");
    adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }).await.expect("a device")
}

/// WebGPU's default limits.
async fn default_device() -> (wgpu::Device, wgpu::Queue) {
    if let Some(shared) = DEVICE.with_borrow(Clone::clone) {
        return shared;
    }
    let made = new_device(wgpu::Limits::default()).await;
    DEVICE.set(cfg!(target_arch = "wasm32").then(|| made.clone()));
    made
}

/// On tuned kernels from the first call, wherever the limits call for them.
pub async fn gpu_with(limits: Limits) -> Gpu {
    gpu_running(Kernels::Tuned, limits).await
}

pub async fn gpu_running(kernels: Kernels, limits: Limits) -> Gpu {
    gpu_and_queue(kernels, limits).await.0
}

pub async fn gpu_and_queue(kernels: Kernels, limits: Limits) -> (Gpu, wgpu::Queue) {
    let (device, queue) = default_device().await;
    (Gpu::from_device(&device, &queue, options(kernels, limits)).unwrap(), queue)
}

fn options(kernels: Kernels, limits: Limits) -> Options {
    Options { limits: Some(limits), kernels, on_error: Box::new(|_| {}), ..Default::default() }
}

/// With the workgroups of compatibility mode. Natively the device enforces that; a browser's never has less than 256.
pub async fn gpu_of_128_threads(kernels: Kernels) -> Gpu {
    let limits = Limits { workgroup_threads: 128, ..TUNED };
    if cfg!(target_arch = "wasm32") {
        return gpu_running(kernels, limits).await;
    }
    let (device, queue) = new_device(wgpu::Limits {
        max_compute_invocations_per_workgroup: 128,
        max_compute_workgroup_size_x: 128,
        max_compute_workgroup_size_y: 128,
        ..Default::default()
    })
    .await;
    Gpu::from_device(&device, &queue, options(kernels, limits)).unwrap()
}

pub async fn gpu() -> Gpu {
    gpu_with(Limits::DEFAULT).await
}

/// Set `RESTRIDE_ROUNDS` at build time for a longer search.
pub fn rounds(usual: u64) -> u64 {
    usual * option_env!("RESTRIDE_ROUNDS").map_or(1, |times| times.parse().unwrap())
}

/// A browser's software adapter takes up to seconds to compile each new kernel.
pub fn seeds(native: u64) -> u64 {
    rounds(if cfg!(target_arch = "wasm32") { native / 3 } else { native })
}

pub fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn signed(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&extent| extent as i64).collect()
}

pub fn width(dtype: DType) -> usize {
    dtype.width() as usize
}

pub fn random_bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

/// A flat tensor of random bits, and a copy of them.
pub fn random_tensor(gpu: &Gpu, rng: &mut Rng, dtype: DType, length: usize) -> (Tensor, Vec<u8>) {
    let bytes = random_bytes(rng, length * width(dtype));
    (gpu.from_bytes(&bytes, dtype, &[length as i64], Strided::default()).unwrap(), bytes)
}

pub fn elements(bytes: &[u8], dtype: DType) -> Vec<u128> {
    bytes
        .chunks(width(dtype))
        .map(|element| element.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)))
        .collect()
}

pub fn packed(elements: &[u128], dtype: DType) -> Vec<u8> {
    elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width(dtype))).collect()
}

pub fn upload(gpu: &Gpu, array: &Array<u128>, dtype: DType) -> Tensor {
    gpu.from_bytes(&packed(&array.items, dtype), dtype, &signed(&array.shape), Strided::default()).unwrap()
}

pub fn line(items: Vec<u128>) -> Array<u128> {
    Array { shape: vec![items.len()], items }
}

pub fn random_array(rng: &mut Rng, shape: &[usize], dtype: DType) -> Array<u128> {
    Array::from_fn(shape, |_| rng.u128(..) >> (128 - 8 * width(dtype)))
}

/// A whole number's bits in a dtype, wrapped or rounded.
pub fn bits(value: i64, dtype: DType) -> u128 {
    reference::cast((value as u64).into(), DType::Int64, dtype)
}

/// A number's bits in a dtype, rounded or saturated.
pub fn rounded(value: f64, dtype: DType) -> u128 {
    reference::from_f64(value, dtype)
}

#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(got: &[T], expected: &[T], what: &str) {
    assert_eq!(got.len(), expected.len(), "{what}: lengths differ");
    if got != expected {
        let at = got.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("{what}: item {at} is {:x?}, not {:x?}", got[at], expected[at]);
    }
}

/// Compares the shape and every bit.
pub async fn assert_reads<Kind>(source: &Source<Kind>, expected: &Array<u128>, what: &str) {
    assert_eq!(source.shape(), signed(&expected.shape), "{what}");
    assert_same(&elements(&source.read_bytes().await.unwrap(), source.dtype()), &expected.items, what);
}

/// As [`assert_reads`], but a NaN may have any payload.
pub async fn assert_computes<Kind>(source: &Source<Kind>, expected: &Array<u128>, what: &str) {
    let dtype = source.dtype();
    let plain = |items: &[u128]| {
        items.iter().map(|&bits| (!reference::is_nan(bits, dtype)).then_some(bits)).collect::<Vec<_>>()
    };
    assert_eq!(source.shape(), signed(&expected.shape), "{what}");
    assert_same(&plain(&elements(&source.read_bytes().await.unwrap(), dtype)), &plain(&expected.items), what);
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, code: Code, naming: &str) {
    let Err(error) = result else { panic!("expected {code:?} naming {naming}") };
    assert!(
        error.code() == code && error.message().contains(naming),
        "expected {code:?} naming {naming}, got {error:?}"
    );
}

pub const REAL: [DType; 13] = *DType::ALL.first_chunk().unwrap();
pub const ONE_OF_EACH_WIDTH: [DType; 5] =
    [DType::Int8, DType::Float16, DType::Float32, DType::Int64, DType::Complex128];
pub const INTEGERS: [DType; 8] =
    [DType::Int8, DType::Uint8, DType::Int16, DType::Uint16, DType::Int32, DType::Uint32, DType::Int64, DType::Uint64];
/// The floats that WGSL can compute with.
pub const FLOATS: [DType; 3] = [DType::Float16, DType::Bfloat16, DType::Float32];
