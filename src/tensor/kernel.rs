//! Kernels in the user's own WGSL.

use super::{Gpu, Source};
use crate::context::Argument;
use crate::error::Result;
use crate::ops::kernel::{Grid, UserKernel};
use crate::scalar::Scalar;
use crate::wgsl::{KernelSpec, TensorArgument};
use std::sync::Arc;

/// A compiled [`KernelSpec`].
///
/// ```
/// use restride::{DType, Declaration, Gpu, KernelSpec};
///
/// # pollster::block_on(async {
/// let gpu = Gpu::new().await?;
/// let tensors = vec![Declaration::input("a", DType::Float32), Declaration::output("o", DType::Float32)];
/// let double = gpu.kernel(KernelSpec { tensors, body: "o = a * 2.0;".into(), ..Default::default() })?;
/// let (a, o) = (gpu.from_slice(&[1f32, 2.0], &[2])?, gpu.zeros(&[2], DType::Float32)?);
/// double.run(&[("a", (&a).into()), ("o", (&o).into())], None)?;
/// assert_eq!(o.read::<f32>().await?, [2.0, 4.0]);
/// # Ok::<(), restride::Error>(())
/// # }).unwrap();
/// ```
pub struct Kernel {
    gpu: Gpu,
    inner: Arc<UserKernel>,
}

/// What a kernel's argument is given.
#[allow(missing_docs)]
pub enum Value {
    Source(Source),
    Texture(wgpu::Texture),
    Scalar(Scalar),
}

impl<Kind> From<&Source<Kind>> for Value {
    fn from(source: &Source<Kind>) -> Value {
        Value::Source(source.lazy())
    }
}

impl From<&wgpu::Texture> for Value {
    fn from(texture: &wgpu::Texture) -> Value {
        Value::Texture(texture.clone())
    }
}

impl<Number: Into<Scalar>> From<Number> for Value {
    fn from(number: Number) -> Value {
        Value::Scalar(number.into())
    }
}

impl Gpu {
    /// Wraps your WGSL in a complete kernel. A mistake in it fails [`Kernel::compile`], and what a run writes.
    pub fn kernel(&self, spec: KernelSpec) -> Result<Kernel> {
        Ok(Kernel { gpu: self.clone(), inner: self.context.kernel(spec)? })
    }
}

impl Kernel {
    /// The complete shader, as it runs on tensors.
    pub fn wgsl(&self) -> &str {
        &self.inner.plain.wgsl
    }

    /// The declared arguments, with the components and storages that the kernel asked for.
    pub fn arguments(&self) -> &[TensorArgument] {
        self.inner.arguments()
    }

    /// Compiles it ahead of its first run.
    pub async fn compile(&self) -> Result<()> {
        self.gpu.context.compile_kernel(&self.inner).await
    }

    /// Queues one run. The general form needs a grid, and the elementwise form takes none.
    pub fn run(&self, values: &[(&str, Value)], grid: Option<Grid>) -> Result<()> {
        let mut arguments = Vec::new();
        for (name, value) in values {
            let argument = match value {
                Value::Source(source) => Argument::Source(self.gpu.admit(source)?.clone()),
                Value::Texture(texture) => Argument::Texture(texture.clone()),
                Value::Scalar(scalar) => Argument::Scalar(*scalar),
            };
            arguments.push((name.to_string(), argument));
        }
        self.gpu.context.run_kernel(&self.inner, &arguments, grid)
    }
}
