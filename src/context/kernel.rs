//! Runs of a user's kernel.

use super::Context;
use crate::error::{Result, ensure, error};
use crate::ops::kernel::{Grid, KernelRun, TextureUse, UserKernel};
use crate::scalar::Scalar;
use crate::source::Expr;
use crate::wgsl::KernelSpec;
use std::sync::Arc;
use wgpu::TextureUsages;

pub(crate) enum Argument {
    Source(Expr),
    Texture(wgpu::Texture),
    Scalar(Scalar),
}

type Named = (String, Argument);

fn named<'a>(arguments: &'a [Named], name: &str) -> Result<&'a Argument> {
    let found = arguments.iter().find(|given| given.0 == name);
    found
        .map(|given| &given.1)
        .ok_or_else(|| error!(InvalidArgument, "the argument {name} is missing; pass it to run()"))
}

fn parameters(spec: &KernelSpec, arguments: &[Named]) -> Result<Vec<u32>> {
    for (name, _) in arguments {
        let is_known =
            spec.tensors.iter().any(|tensor| tensor.name == *name) || spec.params.iter().any(|param| param.0 == *name);
        ensure!(is_known, InvalidArgument, "the kernel has no argument {name}; declare it, or leave it out");
    }
    let bits = |(name, dtype): &(String, _)| match named(arguments, name)? {
        Argument::Scalar(value) => Ok(value.bits(*dtype)?[0]),
        _ => Err(error!(InvalidArgument, "{name} must be a number, since it is declared in params")),
    };
    spec.params.iter().map(bits).collect()
}

fn usages(TextureUse { is_copied, is_loaded, is_stored }: TextureUse) -> TextureUsages {
    let mut usages = TextureUsages::empty();
    usages.set(TextureUsages::COPY_SRC, is_copied);
    usages.set(TextureUsages::TEXTURE_BINDING, is_loaded);
    usages.set(TextureUsages::STORAGE_BINDING, is_stored);
    usages
}

impl Context {
    pub fn kernel(&self, spec: KernelSpec) -> Result<Arc<UserKernel>> {
        let device = &self.0.device;
        device.check_alive()?;
        UserKernel::new(spec, device.limits, device.own_limits).map(Arc::new)
    }

    /// Compiles a kernel ahead of its first run, and gives its mistake if it has one.
    pub fn compile_kernel(&self, kernel: &UserKernel) -> impl Future<Output = Result<()>> + use<> {
        let (context, programs) = (self.clone(), kernel.trial_programs());
        async move {
            let mut first_failure = None;
            for program in programs {
                let compiled = context.state().compile_now(program)?;
                match compiled.await {
                    Ok(()) => return Ok(()),
                    Err(failure) => first_failure.get_or_insert(failure),
                };
            }
            first_failure.map_or(Ok(()), Err)
        }
    }

    pub fn run_kernel(&self, kernel: &Arc<UserKernel>, arguments: &[Named], grid: Option<Grid>) -> Result<()> {
        let params = parameters(kernel.spec(), arguments)?;
        let (mut run, mut operands) =
            (KernelRun { kernel: kernel.clone(), params, grid, textures: Vec::new() }, Vec::new());
        let gathered = kernel.spec().tensors.iter().enumerate().try_for_each(|(k, declared)| {
            let (operand, texture) = match named(arguments, &declared.name)? {
                Argument::Source(source) => (source.clone(), None),
                Argument::Texture(texture) => self
                    .borrow_texture(texture, usages(kernel.texture_use(k)))
                    .map(|(held, shape)| (held, Some(shape)))?,
                Argument::Scalar(_) => return Err(error!(InvalidArgument, "{} must be a tensor", declared.name)),
            };
            operands.push(operand);
            run.textures.push(texture);
            Ok(())
        });
        let state = &mut *self.state();
        let result = gathered.and_then(|()| state.run(&run, &operands.iter().collect::<Vec<_>>()));
        for (held, _) in operands.iter().zip(&run.textures).filter(|(_, texture)| texture.is_some()) {
            state.release(held.memory().id, false);
        }
        result
    }
}
