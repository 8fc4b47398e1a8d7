//! The one error type: a stable code, and a message that holds the offending values.

use std::fmt;
use std::sync::Arc;

/// What kind of thing went wrong. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// An argument that the call can never take.
    InvalidArgument,
    /// Shapes or leading dimensions that do not fit together.
    InvalidDimensions,
    /// Dtypes that differ, or a value that the dtype cannot hold.
    DtypeMismatch,
    /// A view or an index outside what it refers to.
    OutOfBounds,
    /// A size past the library's or the device's limit.
    LimitExceeded,
    /// The tensor or its context was disposed.
    Disposed,
    /// The GPU could not allocate.
    OutOfMemory,
    /// WGSL that does not compile.
    Shader,
    /// The GPU refused a command.
    Gpu,
    /// The device is gone; a new context is needed.
    DeviceLost,
    /// The platform, or WGSL, cannot do this.
    Unsupported,
    /// A fault in restride itself.
    Internal,
}

impl Code {
    /// The code as JavaScript sees it, such as `"out-of-bounds"`.
    pub fn name(self) -> &'static str {
        match self {
            Code::InvalidArgument => "invalid-argument",
            Code::InvalidDimensions => "invalid-dimensions",
            Code::DtypeMismatch => "dtype-mismatch",
            Code::OutOfBounds => "out-of-bounds",
            Code::LimitExceeded => "limit-exceeded",
            Code::Disposed => "disposed",
            Code::OutOfMemory => "out-of-memory",
            Code::Shader => "shader",
            Code::Gpu => "gpu",
            Code::DeviceLost => "device-lost",
            Code::Unsupported => "unsupported",
            Code::Internal => "internal",
        }
    }
}

/// Why a call failed. A call that fails at once has changed nothing.
// One shared pointer, since a GPU failure sticks to many buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Arc<(Code, String)>);

/// The result of a restride call.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(code: Code, message: fmt::Arguments) -> Self {
        Error(Arc::new((code, std::fmt::format(message))))
    }

    /// Whether both are copies of one failure, not just alike.
    pub(crate) fn is(&self, other: &Error) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.0.0
    }

    /// What went wrong, with the values that caused it.
    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] from a [`Code`]'s name and a format string.
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Code::$code, format_args!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};
