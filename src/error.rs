//! What can go wrong, and the macros that report it.

/// The result of a fallible tenrec call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! errors {
    ($($(#[$doc:meta])* $variant:ident = $code:literal,)*) => {
        /// A failure. It displays as `operation: cause`, and leaves every tensor as it was.
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[non_exhaustive]
        pub enum Error {
            $(
                $(#[$doc])*
                #[error("{op}: {cause}")]
                $variant {
                    /// The operation that failed.
                    op: &'static str,
                    /// Why, with the shapes, dtypes or values involved.
                    cause: Box<str>,
                },
            )*
        }

        impl Error {
            /// The kind of failure as a stable word, which is `TensorError.code` in JavaScript.
            pub fn code(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $code,)*
                }
            }

            /// The operation that failed.
            pub fn op(&self) -> &'static str {
                match self {
                    $(Self::$variant { op, .. })|* => op,
                }
            }

            /// Why it failed.
            pub fn cause(&self) -> &str {
                match self {
                    $(Self::$variant { cause, .. })|* => cause,
                }
            }

            /// Says what the cause is about, such as a file or one tensor in it.
            pub(crate) fn about(mut self, subject: impl std::fmt::Display) -> Self {
                match &mut self {
                    $(Self::$variant { cause, .. })|* => *cause = format!("{subject}: {cause}").into(),
                }
                self
            }

            /// Blames the operation that the user called, rather than a part that it is made of.
            pub(crate) fn during(mut self, outer: &'static str) -> Self {
                match &mut self {
                    $(Self::$variant { op, .. })|* => *op = outer,
                }
                self
            }
        }
    };
}

errors! {
    /// Shapes do not fit the operation or each other.
    Shape = "shape",
    /// A dimension is out of range or repeated.
    Dimension = "dimension",
    /// The operation does not take this dtype.
    DType = "dtype",
    /// An argument or option has a wrong type or value.
    Argument = "argument",
    /// An index is out of range.
    Index = "index",
    /// The data has no answer, as in an integer division by zero.
    Arithmetic = "arithmetic",
    /// A gradient was asked for that the recorded graph cannot give.
    Gradient = "gradient",
    /// A device is missing or has failed, or tensors are on different devices.
    Device = "device",
    /// A size or rank is past a stated limit.
    Limit = "limit",
    /// Memory could not be allocated.
    OutOfMemory = "out-of-memory",
    /// A file could not be opened, fetched, read or written.
    File = "file",
    /// A file is not in the format that was asked for, or is damaged.
    Format = "format",
    /// The caller stopped the work.
    Aborted = "aborted",
}

/// Builds an [`Error`] from its variant, the operation and a format string.
macro_rules! error {
    ($variant:ident, $op:expr, $($cause:tt)+) => {
        $crate::Error::$variant { op: $op, cause: format!($($cause)+).into() }
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};

/// Runs a composed operation, so that a failure in any part of it carries the name `op`.
pub(crate) fn named<T>(op: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    body().map_err(|error| error.during(op))
}
