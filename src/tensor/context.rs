//! The context: a device, and the calls that make sources on it.

use super::{Lazy, Source, Tensor};
use crate::context::Context;
use crate::dtype::{DType, Element};
use crate::engine::{Engine, MemoryUse, Options, new_instance, request_device};
use crate::error::Result;
use crate::layout::Layout;
use crate::ops::Step;
use crate::ops::assembly::Concat;
use crate::ops::host::Strided;
use crate::ops::named::Matrices;
use crate::scalar::Scalar;
use crate::source::Expr;
use crate::texel::Region;
use wgpu::BufferUsages;

/// A GPU device with its allocator, pipelines and queued work. Clones share them.
///
/// Work is submitted when it is read, on [`flush`](Gpu::flush), when much is queued, and in a
/// browser at the end of the task. Work on a buffer that other code can see is submitted at once.
#[derive(Clone)]
pub struct Gpu {
    pub(super) context: Context,
}

impl Gpu {
    /// A context on the best adapter.
    pub async fn new() -> Result<Gpu> {
        Gpu::with_options(Options::default()).await
    }

    /// As [`new`](Gpu::new), with a cap, limits or an error handler of your own.
    pub async fn with_options(options: Options) -> Result<Gpu> {
        Ok(Gpu { context: Context(Engine::new(request_device(new_instance()).await?, true, options)?) })
    }

    /// A context on your device, which it never destroys.
    pub fn from_device(device: &wgpu::Device, queue: &wgpu::Queue, options: Options) -> Result<Gpu> {
        Ok(Gpu { context: Context(Engine::new((device.clone(), queue.clone()), false, options)?) })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &wgpu::Device {
        &self.context.0.device.raw
    }

    /// A new tensor of zeros.
    pub fn zeros(&self, shape: &[i64], dtype: DType) -> Result<Tensor> {
        self.zeros_with_usage(shape, dtype, BufferUsages::empty())
    }

    /// As [`zeros`](Gpu::zeros), in a buffer that is also for vertices, indices, uniforms or indirect calls.
    pub fn zeros_with_usage(&self, shape: &[i64], dtype: DType, usage: BufferUsages) -> Result<Tensor> {
        Ok(self.own(self.context.zeros(shape, dtype, usage)?))
    }

    /// A new tensor of row-major elements.
    pub fn from_slice<T: Element>(&self, data: &[T], shape: &[i64]) -> Result<Tensor> {
        self.from_bytes(bytemuck::cast_slice(data), T::DTYPE, shape, Strided::default())
    }

    /// A new tensor that views a copy of the little-endian bytes that it reaches.
    pub fn from_bytes(&self, data: &[u8], dtype: DType, shape: &[i64], at: Strided) -> Result<Tensor> {
        Ok(self.own(self.context.upload(&data, dtype, shape, at, BufferUsages::empty())?))
    }

    /// A view of your buffer, which needs the usage `STORAGE` and is never destroyed.
    pub fn wrap(&self, buffer: &wgpu::Buffer, dtype: DType, shape: &[i64], at: Strided) -> Result<Tensor> {
        Ok(self.own(self.context.wrap(buffer, dtype, Layout::new(shape, at.strides, at.offset.unwrap_or(0))?)?))
    }

    /// One value at every index.
    pub fn constant(&self, value: impl Into<Scalar>, shape: &[i64], dtype: DType) -> Result<Source> {
        Ok(self.own(Expr::constant(value.into(), shape, dtype)?))
    }

    /// `start + i · step` in row-major order, wrapping in an integer dtype.
    pub fn counting(
        &self,
        start: impl Into<Scalar>,
        step: impl Into<Scalar>,
        shape: &[i64],
        dtype: DType,
    ) -> Result<Source> {
        Ok(self.own(Expr::counting(start.into(), step.into(), shape, dtype)?))
    }

    /// A WGSL expression over named sources, which are broadcast together.
    pub fn transform<Kind>(&self, inputs: &[(&str, &Source<Kind>)], expression: &str, dtype: DType) -> Result<Source> {
        let (names, sources): (Vec<_>, Vec<_>) = inputs.iter().copied().unzip();
        let expr = Expr::transform(&names, &self.admit_all(&sources)?, expression, dtype)?;
        let mut result: Source<Lazy> = sources[0].derive(expr);
        sources[1..].iter().for_each(|source| result.hold_too(source));
        Ok(result)
    }

    /// The sources end to end along an axis.
    pub fn concat<Kind>(&self, sources: &[&Source<Kind>], axis: i64, out: Option<&Tensor>) -> Result<Tensor> {
        self.produce(out, |context, out| context.produce(Concat { axis }, &self.admit_all(sources)?, out))
    }

    /// The sources side by side along a new axis.
    pub fn stack<Kind>(&self, sources: &[&Source<Kind>], axis: i64, out: Option<&Tensor>) -> Result<Tensor> {
        self.produce(out, |context, out| context.stack(&self.admit_all(sources)?, axis, out))
    }

    /// `small[c, n, y, x] = large[n, c, y · stride[0], x · stride[1]]`, rounding the extents down.
    pub fn nchw_to_cnhw<Kind>(&self, large: &Source<Kind>, stride: [i64; 2], out: Option<&Tensor>) -> Result<Tensor> {
        self.produce(out, |context, out| context.nchw_to_cnhw(self.admit(large)?, stride, out))
    }

    /// The inverse of [`nchw_to_cnhw`](Gpu::nchw_to_cnhw). The gaps keep `out`'s values, or are zero.
    pub fn cnhw_to_nchw<Kind>(&self, small: &Source<Kind>, stride: [i64; 2], out: Option<&Tensor>) -> Result<Tensor> {
        self.produce(out, |context, out| context.cnhw_to_nchw(self.admit(small)?, stride, out))
    }

    /// Transposes column-major matrices from `a` to `b`, both dense and read flat. Padding keeps its value.
    pub fn transpose_batched(&self, a: &Tensor, b: &Tensor, matrices: Matrices) -> Result<()> {
        self.context.transpose_batched(self.admit(a)?, self.admit(b)?, matrices)
    }

    /// A texture's texels as `[height, width, channels]`, with a depth before if it has one.
    pub fn from_texture(&self, texture: &wgpu::Texture, out: Option<&Tensor>) -> Result<Tensor> {
        self.from_texture_region(texture, Region::default(), out)
    }

    /// As [`from_texture`](Gpu::from_texture), for a region, which by default reaches the end of its mip level.
    pub fn from_texture_region(&self, texture: &wgpu::Texture, region: Region, out: Option<&Tensor>) -> Result<Tensor> {
        self.produce(out, |context, out| context.read_texture(texture, region, out))
    }

    /// The dispatches that `dst.set(source)` settles on.
    pub fn explain<Kind>(&self, dst: &Tensor, source: &Source<Kind>) -> Result<Vec<Step>> {
        self.context.explain(self.admit(dst)?, self.admit(source)?)
    }

    /// Submits what `work` queues together, at its end, also if that touches shared buffers.
    pub fn batch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Open<'a>(&'a Context);
        impl Drop for Open<'_> {
            fn drop(&mut self) {
                self.0.state().end_batch();
            }
        }
        self.context.state().begin_batch();
        let _open = Open(&self.context);
        work()
    }

    /// Submits what is queued.
    pub fn flush(&self) {
        self.context.state().flush();
    }

    /// Waits for all work so far, and gives the first failure since the last such call.
    pub async fn synchronize(&self) -> Result<()> {
        self.context.synchronize()?.await
    }

    /// Waits for the kernels that are compiling in the background.
    pub async fn compiled(&self) -> Result<()> {
        let compiled = self.context.state().compiled()?;
        compiled.await
    }

    /// The memory and pipelines in use.
    pub fn memory(&self) -> MemoryUse {
        self.context.state().memory_use()
    }

    /// Frees everything now, and makes later use of the context or its tensors an error.
    pub fn dispose(&self) {
        self.context.0.dispose();
    }
}
