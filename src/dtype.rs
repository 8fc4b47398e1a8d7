//! Element types: their names, widths and kinds.

use crate::error::{Error, Result, error};
use std::fmt;

/// The type of a tensor's elements. All are stored packed, and moved as integer words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "js", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Float16,
    Bfloat16,
    Int32,
    Uint32,
    Float32,
    Int64,
    Uint64,
    Float64,
    Complex64,
    Complex128,
}

/// How a dtype's bits are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

const FACTS: [(&str, u8, Kind); 15] = [
    ("bool", 1, Kind::Bool),
    ("int8", 1, Kind::Signed),
    ("uint8", 1, Kind::Unsigned),
    ("int16", 2, Kind::Signed),
    ("uint16", 2, Kind::Unsigned),
    ("float16", 2, Kind::Float),
    ("bfloat16", 2, Kind::Float),
    ("int32", 4, Kind::Signed),
    ("uint32", 4, Kind::Unsigned),
    ("float32", 4, Kind::Float),
    ("int64", 8, Kind::Signed),
    ("uint64", 8, Kind::Unsigned),
    ("float64", 8, Kind::Float),
    ("complex64", 8, Kind::Complex),
    ("complex128", 16, Kind::Complex),
];

impl DType {
    /// Every dtype, in the order of declaration.
    pub const ALL: [DType; 15] = {
        use DType::*;
        [
            Bool, Int8, Uint8, Int16, Uint16, Float16, Bfloat16, Int32, Uint32, Float32, Int64, Uint64, Float64,
            Complex64, Complex128,
        ]
    };

    /// NumPy's name for it.
    pub fn name(self) -> &'static str {
        FACTS[self as usize].0
    }

    /// The bytes in one element.
    pub fn width(self) -> i64 {
        FACTS[self as usize].1.into()
    }

    pub(crate) fn kind(self) -> Kind {
        FACTS[self as usize].2
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// The floats that WGSL can compute with.
    pub(crate) fn is_computable_float(self) -> bool {
        self.kind() == Kind::Float && self != DType::Float64
    }

    /// The bits of such a float's infinity, at the top of a word.
    pub(crate) fn infinite_word(self) -> u32 {
        if self == DType::Float16 { 0x7c00_0000 } else { 0x7f80_0000 }
    }

    /// The 32-bit words that hold an element.
    pub(crate) fn words(self) -> usize {
        (self.width() as usize).div_ceil(4)
    }

    /// The dtype that carries bits of a width, whatever they mean. So moves of equal width share their pipelines.
    pub(crate) fn carrier(width: i64) -> DType {
        match width {
            1 => DType::Uint8,
            2 => DType::Uint16,
            4 => DType::Uint32,
            8 => DType::Uint64,
            _ => DType::Complex128,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<DType> {
        let found = DType::ALL.into_iter().find(|dtype| dtype.name() == name);
        found.ok_or_else(|| error!(InvalidArgument, "'{name}' is not a dtype"))
    }
}

/// A Rust type that holds one element of a dtype. Other dtypes travel as bytes.
pub trait Element: bytemuck::Pod {
    /// The dtype that this type holds.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),*) => {
        $(impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        })*
    };
}

elements!(
    i8 => Int8, u8 => Uint8, i16 => Int16, u16 => Uint16, half::f16 => Float16,
    half::bf16 => Bfloat16, i32 => Int32, u32 => Uint32, f32 => Float32, i64 => Int64,
    u64 => Uint64, f64 => Float64, [f32; 2] => Complex64, [f64; 2] => Complex128
);
