//! What an operation asks of the GPU, as plain data: temporaries and commands.

use crate::error::{Error, error};
use crate::layout::Layout;
use crate::source::{Memory, View};
use crate::texel::{TexturePart, TextureShape};
use crate::wgsl::{Consumer, GeneralKernel, Kernel, Program, Storage, Uniform};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// Runs on any memories that match those it was made for in size and aliasing.
#[derive(Default)]
pub(crate) struct Recording {
    /// The memories with ids -1, -2, …, which last for one run.
    pub temporaries: Vec<Temporary>,
    pub commands: Vec<Command>,
    /// It writes every byte of its outputs and reads none of them, which cures an earlier failure.
    pub replaces: bool,
}

#[derive(Clone)]
pub(crate) enum Temporary {
    Buffer {
        bytes: i64,
    },
    Texture(TextureShape),
    /// A buffer that holds these words, and is only read.
    Table(Arc<[u32]>),
}

pub(crate) enum Command {
    Dispatch(Box<Dispatch>),
    CopyTexture {
        texture: Memory,
        rows: Memory,
        copy: TextureCopy,
    },
    /// Fails `result` and the other outputs if `status`, a 64-bit temporary, holds an index and not 0.
    CheckIndex {
        status: Memory,
        axis: IndexedAxis,
        result: Memory,
    },
}

/// A copy between part of a texture and rows in a buffer.
#[derive(Clone, Copy)]
pub(crate) struct TextureCopy {
    pub part: TexturePart,
    /// Where the first row starts, and the distance to the next.
    pub first_byte: i64,
    pub row_bytes: i64,
    pub into_texture: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct IndexedAxis {
    pub extent: i64,
    pub has_signed_indices: bool,
}

impl IndexedAxis {
    pub fn out_of_range(self, bits: u64) -> Error {
        let index = if self.has_signed_indices { i128::from(bits as i64) } else { bits.into() };
        error!(OutOfBounds, "index {index} is outside an axis of {}", self.extent)
    }
}

/// The range of a memory that a dispatch binds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Window {
    pub memory: Memory,
    pub start: i64,
    pub bytes: i64,
}

impl Window {
    pub fn whole(memory: Memory) -> Window {
        Window { memory, start: 0, bytes: memory.capacity }
    }

    pub fn is_whole(&self) -> bool {
        self.bytes == self.memory.capacity
    }
}

/// The key of a pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Shader {
    General(GeneralKernel),
    Tuned(Kernel),
    Consumer(Consumer),
    User(UserProgram),
}

/// Two kernels with the same WGSL and arguments share a pipeline.
#[derive(Clone)]
pub(crate) struct UserProgram(pub Arc<Program>);

impl PartialEq for UserProgram {
    fn eq(&self, UserProgram(other): &UserProgram) -> bool {
        let own = &self.0;
        Arc::ptr_eq(own, other)
            || (&own.wgsl, &own.uniforms, &own.bindings) == (&other.wgsl, &other.uniforms, &other.bindings)
    }
}

impl Eq for UserProgram {}

impl Hash for UserProgram {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.wgsl.len().hash(state);
    }
}

impl Shader {
    pub fn program(&self) -> Arc<Program> {
        match self {
            Shader::General(kernel) => Arc::new(kernel.write()),
            Shader::Tuned(kernel) => Arc::new(kernel.write()),
            Shader::Consumer(kernel) => Arc::new(kernel.write()),
            Shader::User(UserProgram(program)) => program.clone(),
        }
    }

    /// The name of its family.
    pub fn name(&self) -> &'static str {
        match self {
            Shader::General(_) => "general",
            Shader::Tuned(kernel) => kernel.template.name,
            Shader::Consumer(kernel) => kernel.template.name,
            Shader::User(_) => "user",
        }
    }
}

/// One argument of a dispatch.
#[derive(Clone)]
pub(crate) struct Argument {
    /// With the offset counted from the window.
    pub layout: Layout,
    pub window: Option<Window>,
    /// For an argument that has a texture beside its buffer.
    pub texture: Option<Memory>,
}

pub(crate) struct Dispatch {
    pub shader: Shader,
    pub arguments: Vec<Argument>,
    pub scalars: Vec<u32>,
    /// The words of the shader's `table`.
    pub table: Vec<i32>,
    pub grid: [u32; 3],
    /// The elements that it stores, if the library planned it.
    pub piece: Option<View>,
    /// Why its kernel was chosen.
    pub reason: &'static str,
}

impl Dispatch {
    pub fn window(&self, argument: usize, storage: Storage) -> Window {
        let Argument { window, texture, .. } = &self.arguments[argument];
        let texture = texture.filter(|_| storage != Storage::Buffer).map(Window::whole);
        texture.or(*window).expect("a shader binds only arguments that have memory")
    }

    /// The words of the uniform buffer, for the shader's program.
    pub fn uniforms(&self, program: &Program) -> Vec<u32> {
        let value = |uniform: &Uniform| match *uniform {
            Uniform::Component(argument, component) => component.of(&self.arguments[argument].layout) as u32,
            Uniform::Scalar(index) => self.scalars[index],
        };
        let mut words: Vec<u32> = program.uniforms.iter().map(value).collect();
        words.resize(program.table_start(), 0);
        if program.has_table {
            words.extend_from_slice(bytemuck::cast_slice(&self.table));
        }
        words
    }
}

impl Recording {
    pub fn dispatches(&self) -> impl Iterator<Item = &Dispatch> {
        self.commands.iter().filter_map(|command| match command {
            Command::Dispatch(dispatch) => Some(&**dispatch),
            _ => None,
        })
    }

    pub fn add_temporary(&mut self, temporary: Temporary) -> Memory {
        let bytes = match &temporary {
            Temporary::Buffer { bytes } => *bytes,
            Temporary::Table(words) => 4 * words.len() as i64,
            Temporary::Texture(shape) => shape.bytes(),
        };
        self.temporaries.push(temporary);
        Memory::padded(-(self.temporaries.len() as i64), bytes)
    }
}
