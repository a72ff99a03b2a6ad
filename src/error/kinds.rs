//! The kinds of failure.

macro_rules! errors {
    ($($(#[$doc:meta])* $variant:ident = $code:literal,)*) => {
        /// A failure. It displays as `operation: cause`, and leaves every tensor as it was.
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[error("{}: {}", self.op(), self.cause())]
        #[non_exhaustive]
        pub enum Error {
            $(
                $(#[$doc])*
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

            pub(super) fn set_subject(&mut self, subject: &dyn std::fmt::Display) {
                match self {
                    $(Self::$variant { cause, .. })|* => *cause = format!("{subject}: {cause}").into(),
                }
            }

            pub(super) fn set_op(&mut self, outer: &'static str) {
                match self {
                    $(Self::$variant { op, .. })|* => *op = outer,
                }
            }
        }

        /// Makes each kind, out of line so that the many places that can fail stay small.
        #[allow(non_snake_case)]
        pub(crate) mod raise {$(
            #[cold]
            #[inline(never)]
            pub fn $variant(op: &'static str, cause: std::fmt::Arguments) -> crate::Error {
                super::Error::$variant { op, cause: std::fmt::format(cause).into() }.into()
            }
        )*}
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
