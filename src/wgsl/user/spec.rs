//! What a user declares about a kernel of their own.

use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::MAX_RANK;
use crate::texel::Texel;
use crate::tokens::check_identifier;

/// The elementwise form passes its inputs to a function, and WGSL allows that 255 parameters.
const MOST_TENSORS: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    Output,
}

/// A tensor argument of a user's kernel.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub(crate) name: String,
    pub(crate) dtype: DType,
    pub(crate) role: Role,
    pub(crate) shape: Option<Vec<i64>>,
    pub(crate) format: Option<String>,
    pub(crate) atomic: bool,
}

impl Declaration {
    /// An argument that the kernel reads: a tensor, any other source, or a texture.
    pub fn input(name: &str, dtype: DType) -> Declaration {
        Declaration { name: name.into(), dtype, role: Role::Input, shape: None, format: None, atomic: false }
    }

    /// An argument that the kernel writes, and may read: a tensor or a texture.
    pub fn output(name: &str, dtype: DType) -> Declaration {
        Declaration { role: Role::Output, ..Declaration::input(name, dtype) }
    }

    /// Fixes the rank and the extents, row-major. An extent of -1 is dynamic.
    pub fn shape(self, shape: &[i64]) -> Declaration {
        Declaration { shape: Some(shape.into()), ..self }
    }

    /// Gives the format of `img2d` by WebGPU's name. The default is one channel of the dtype.
    pub fn texture(self, format: &str) -> Declaration {
        Declaration { format: Some(format.into()), ..self }
    }

    /// Makes an output's `ptr` an array of `atomic<u32>`.
    pub fn atomic(self) -> Declaration {
        Declaration { atomic: true, ..self }
    }

    pub(super) fn texel(&self) -> Result<Texel> {
        let Declaration { name, dtype, .. } = self;
        let texel = match &self.format {
            Some(format) => Texel::named(format)?,
            None => Texel::find(&|texel| texel.dtype() == *dtype)
                .ok_or_else(|| error!(Unsupported, "no texture format holds {name}'s {dtype}"))?,
        };
        ensure!(
            texel.dtype() == *dtype,
            DtypeMismatch,
            "{} holds {}, not {name}'s {dtype}",
            texel.name(),
            texel.dtype()
        );
        let is_storable = !(texel.is_optional() && self.role == Role::Output);
        ensure!(is_storable, Unsupported, "a kernel cannot write {}; write a tensor, and use toTexture", texel.name());
        Ok(texel)
    }
}

/// A kernel in the user's own WGSL.
#[derive(Clone, Debug, Default)]
pub struct KernelSpec {
    /// Its inputs and outputs.
    pub tensors: Vec<Declaration>,
    /// Its scalar parameters: int32, uint32 or float32.
    pub params: Vec<(String, DType)>,
    /// Module-level WGSL: functions, constants and workgroup memory.
    pub header: String,
    /// The statements for one element, or with a `workgroup_size` for one thread.
    pub body: String,
    /// Selects the general form.
    pub workgroup_size: Option<[i64; 3]>,
    /// Makes static dimensions WGSL constants.
    pub dimensions_by_value: bool,
}

impl KernelSpec {
    pub(super) fn check(&self) -> Result<()> {
        let count = self.tensors.len();
        ensure!(
            count <= MOST_TENSORS,
            LimitExceeded,
            "{count} tensors are past the limit of {MOST_TENSORS} in a kernel"
        );
        let mut names = vec!["index"];
        for name in self.tensors.iter().map(|tensor| &tensor.name).chain(self.params.iter().map(|param| &param.0)) {
            check_identifier(name, &names)?;
            names.push(name);
        }
        for (name, dtype) in &self.params {
            ensure!(dtype.width() == 4, DtypeMismatch, "the parameter {name} is {dtype}, not int32, uint32 or float32");
        }
        for Declaration { name, shape, role, atomic, .. } in &self.tensors {
            let extents = shape.as_deref().unwrap_or(&[]);
            let is_valid = extents.len() <= MAX_RANK && extents.iter().all(|extent| (-1..1 << 31).contains(extent));
            ensure!(is_valid, InvalidArgument, "{name} cannot have the shape {extents:?}");
            ensure!(
                !atomic || *role == Role::Output,
                InvalidArgument,
                "{name} is an input, and only an output is atomic"
            );
        }
        let has_output = self.tensors.iter().any(|tensor| tensor.role == Role::Output);
        ensure!(has_output, InvalidArgument, "a kernel needs an output; declare one in outputs");
        Ok(())
    }
}
