//! A kernel's tensor argument, and the named pieces that it offers.

use super::{emit, remember};
use crate::dtype::DType;
use crate::layout::{Layout, MAX_RANK};
use crate::texel::Texel;
use std::fmt;

/// A scalar `i32` fact about a tensor argument. Dimension 0 is the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// `dim0`, `dim1`, …: an extent, or 1 past the tensor's rank.
    Dim(usize),
    /// `dim1xdim2`, …: the product of this dimension and the next.
    Fold(usize),
    /// `stride0`, `stride1`, …: in elements, or 0 past the tensor's rank.
    Stride(usize),
    /// `offset_first_element`: in elements, from the start of `ptr`.
    Offset,
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Component::Dim(k) => write!(f, "dim{k}"),
            Component::Fold(k) => write!(f, "dim{k}xdim{}", k + 1),
            Component::Stride(k) => write!(f, "stride{k}"),
            Component::Offset => f.write_str("offset_first_element"),
        }
    }
}

fn innermost(values: &[i64], k: usize, otherwise: i64) -> i64 {
    values.iter().rev().nth(k).copied().unwrap_or(otherwise)
}

impl Component {
    /// The component whose name this is, after an argument's name and an underscore.
    pub(super) fn named(suffix: &str) -> Option<Component> {
        let digits = suffix.bytes().skip_while(|byte| !byte.is_ascii_digit()).take_while(u8::is_ascii_digit);
        let k = digits.take(2).fold(0, |k, digit| k * 10 + usize::from(digit - b'0'));
        let component = match suffix.as_bytes().first()? {
            b'o' => Component::Offset,
            b's' => Component::Stride(k),
            _ if suffix.contains('x') => Component::Fold(k),
            _ => Component::Dim(k),
        };
        // A tuned kernel adds axes of its own to those of the tensor.
        (k < 3 * MAX_RANK && component.to_string() == suffix).then_some(component)
    }

    pub(crate) fn of(self, layout: &Layout) -> i64 {
        match self {
            Component::Dim(k) => innermost(&layout.shape, k, 1),
            Component::Fold(k) => innermost(&layout.shape, k, 1) * innermost(&layout.shape, k + 1, 1),
            Component::Stride(k) => innermost(&layout.strides, k, 0),
            Component::Offset => layout.offset,
        }
    }
}

/// Where a tensor argument's elements live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// `ptr`: a buffer, as an array of 32-bit words.
    Buffer,
    /// `img2d`: a 2-D texture for `textureLoad`.
    ReadTexture,
    /// `img2d`: a 2-D texture for `textureStore`.
    WriteTexture,
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Storage::Buffer { "ptr" } else { "img2d" })
    }
}

/// The element type of a bound array. A lesser word can always stand in for a greater one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Word {
    Atomic,
    One,
    Two,
    Four,
}

impl Word {
    /// The widest word that an alignment allows.
    pub fn within(bytes: i64) -> Word {
        match bytes {
            16.. => Word::Four,
            8.. => Word::Two,
            _ => Word::One,
        }
    }

    pub fn bytes(self) -> i64 {
        [4, 4, 8, 16][self as usize]
    }

    pub fn wgsl(self) -> &'static str {
        ["atomic<u32>", "u32", "vec2u", "vec4u"][self as usize]
    }
}

/// How an argument's `img2d` is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Texture {
    /// With this WGSL component type.
    Read(&'static str),
    /// With this texel format.
    Write(Texel),
}

/// A tensor as a kernel's author sees it: named pieces, recorded once each in the order of first use.
///
/// ```
/// use restride::{Component, DType, TensorArgument};
///
/// let mut src = TensorArgument::new("src", DType::Float32, &[2, 1, 3, -1, 12], true);
/// assert_eq!(src.component(Component::Dim(0)), "12");
/// assert_eq!(src.component(Component::Fold(1)), "src_dim1xdim2");
/// assert_eq!(src.components(), [Component::Fold(1)]);
/// ```
#[derive(Clone, Debug)]
pub struct TensorArgument {
    pub(crate) name: String,
    /// Stands for the name in WGSL.
    pub(crate) stem: String,
    pub(crate) dtype: DType,
    pub(crate) shape: Option<Vec<i64>>,
    pub(crate) by_value: bool,
    pub(crate) word: Word,
    pub(crate) writable: bool,
    pub(crate) texture: Texture,
    components: Vec<Component>,
    constants: Vec<Component>,
    storages: Vec<Storage>,
}

impl TensorArgument {
    /// `shape` is row-major, with -1 for a dynamic extent. With `by_value`, static extents are constants.
    pub fn new(name: &str, dtype: DType, shape: &[i64], by_value: bool) -> TensorArgument {
        TensorArgument { shape: Some(shape.to_vec()), by_value, ..TensorArgument::of_any_shape(name.into(), dtype) }
    }

    pub(crate) fn of_any_shape(name: String, dtype: DType) -> TensorArgument {
        TensorArgument {
            stem: name.clone(),
            name,
            dtype,
            shape: None,
            by_value: false,
            word: Word::One,
            writable: false,
            texture: Texture::Read("u32"),
            components: Vec::new(),
            constants: Vec::new(),
            storages: Vec::new(),
        }
    }

    /// The name that its pieces start with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The dtype of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The components that reach the shader as variables.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// The storages that reach the shader as bindings.
    pub fn storages(&self) -> &[Storage] {
        &self.storages
    }

    /// Asks for a component, and returns its value if that is a constant, or else its name.
    pub fn component(&mut self, component: Component) -> String {
        self.record(component);
        match self.constant(component) {
            Some(value) => value.to_string(),
            None => format!("{}_{component}", self.name),
        }
    }

    /// Asks for a storage, and returns its name.
    pub fn storage(&mut self, storage: Storage) -> String {
        remember(&mut self.storages, storage);
        format!("{}_{storage}", self.name)
    }

    fn constant(&self, component: Component) -> Option<i64> {
        let shape = self.shape.as_ref().filter(|_| self.by_value)?;
        let dim = |k| Some(innermost(shape, k, 1)).filter(|&extent| extent >= 0);
        match component {
            Component::Dim(k) => dim(k),
            Component::Fold(k) => dim(k)?.checked_mul(dim(k + 1)?),
            _ => None,
        }
    }

    /// Tells whether the component is a variable.
    pub(super) fn record(&mut self, component: Component) -> bool {
        let variable = self.constant(component).is_none();
        remember(if variable { &mut self.components } else { &mut self.constants }, component);
        variable
    }

    /// What follows this argument's stem and an underscore.
    pub(crate) fn suffix_of<'a>(&self, word: &'a str) -> Option<&'a str> {
        word.strip_prefix(self.stem.as_str())?.strip_prefix('_')
    }

    pub(super) fn storage_named(&self, suffix: &str) -> Option<Storage> {
        match (suffix, &self.texture) {
            ("ptr", _) => Some(Storage::Buffer),
            ("img2d", Texture::Read(_)) => Some(Storage::ReadTexture),
            ("img2d", Texture::Write(_)) => Some(Storage::WriteTexture),
            _ => None,
        }
    }

    /// WGSL allows atomics only in writable storage.
    pub(crate) fn is_bound_writable(&self) -> bool {
        self.writable || self.word == Word::Atomic
    }

    pub(super) fn declaration(&self, storage: Storage) -> String {
        let stem = &self.stem;
        let access = if self.is_bound_writable() { "read_write" } else { "read" };
        match (storage, &self.texture) {
            (Storage::Buffer, _) => format!("var<storage, {access}> {stem}_ptr: array<{}>", self.word.wgsl()),
            (_, Texture::Read(component)) => format!("var {stem}_img2d: texture_2d<{component}>"),
            (_, Texture::Write(texel)) => format!("var {stem}_img2d: texture_storage_2d<{}, write>", texel.name()),
        }
    }

    pub(super) fn declare_constants(&self, out: &mut String) {
        for &component in &self.constants {
            emit!(*out, "const {}_{component}: i32 = {};", self.stem, self.constant(component).unwrap_or(0));
        }
    }
}
