//! What a user declares about a kernel of their own.

use crate::dtype::DType;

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
}

impl Declaration {
    /// An argument that the kernel reads: a tensor, any other source, or a texture.
    pub fn input(name: &str, dtype: DType) -> Declaration {
        Declaration { name: name.into(), dtype, role: Role::Input, shape: None, format: None }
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
