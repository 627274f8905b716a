//! The one error type of the library.

use std::{fmt, io};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for code that treats failures differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes that do not fit the op or each other, or a size that overflows.
    Shape,
    /// An axis that is out of range or repeated.
    Axis,
    /// An index that is out of range.
    Index,
    /// A dtype that the op does not take.
    DType,
    /// An argument or element whose value is not allowed.
    Value,
    /// An allocation that the system or a workspace's limit refused.
    Memory,
    /// A NaN or an infinity where there must be none.
    NonFinite,
    /// A matrix that is singular or indefinite, or an iteration that did not converge.
    Numerical,
    /// A file or an encoding that is corrupt or not understood.
    Format,
    /// A failure to read or write.
    Io,
    /// Something that this device or build cannot do.
    Unsupported,
}

/// A failure. Its message names the op, the values it got and what it needed.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    op: Option<&'static str>,
    message: String,
    io: Option<io::Error>,
}

impl Error {
    /// An error of the given kind, for code that is built on this library.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, op: None, message: message.into(), io: None }))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operating system's error, when the kind is [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }

    /// Names the op. The last call wins, so a composed op reports the name that the user called.
    #[doc(hidden)]
    #[cold]
    pub fn in_op(mut self, op: &'static str) -> Self {
        self.0.op = Some(op);
        self
    }

    /// Puts a place, such as a file's name, in front of the message.
    #[doc(hidden)]
    #[cold]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(op) = self.0.op {
            write!(f, "{op}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

// `unwrap` and a failing `main` print this form, so it reads like the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        // Readers and writers report a failed allocation in this way.
        let kind = if cause.kind() == io::ErrorKind::OutOfMemory { ErrorKind::Memory } else { ErrorKind::Io };
        let mut error = Self::new(kind, cause.to_string());
        error.0.io = Some(cause);
        error
    }
}

/// The message is kept, and so is the kind of an error that came from the operating system.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Io => error.io_error().map_or(io::ErrorKind::Other, io::Error::kind),
            ErrorKind::Format => io::ErrorKind::InvalidData,
            ErrorKind::Memory => io::ErrorKind::OutOfMemory,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            _ => io::ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}

/// Makes an [`Error`] from a kind and a format string.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`error!`].
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`error!`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::bail!($($error)+),
        }
    };
}
