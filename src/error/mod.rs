//! What can go wrong, and the macros that report it.

mod kinds;

#[cfg(not(tenrec_compact))]
pub use kinds::Error;
pub(crate) use kinds::raise;

/// The result of a fallible tenrec call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// In the npm package a failure is one pointer, which shortens the code for every `?`. As an array it keeps a
/// `Result` from being returned as two values, for each of which wasm would take a new slot of the stack.
#[cfg(tenrec_compact)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", **self)]
pub struct Error([Box<kinds::Error>; 1]);

#[cfg(tenrec_compact)]
impl From<kinds::Error> for Error {
    fn from(error: kinds::Error) -> Self {
        Self([Box::new(error)])
    }
}

#[cfg(tenrec_compact)]
impl std::ops::Deref for Error {
    type Target = kinds::Error;

    fn deref(&self) -> &Self::Target {
        &self.0[0]
    }
}

#[cfg(tenrec_compact)]
impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0[0]
    }
}

impl Error {
    /// Says what the cause is about, such as a file or one tensor in it.
    pub(crate) fn about(mut self, subject: impl std::fmt::Display) -> Self {
        self.set_subject(&subject);
        self
    }

    /// Blames the operation that the user called, rather than a part that it is made of.
    #[cold]
    pub(crate) fn during(mut self, outer: &'static str) -> Self {
        self.set_op(outer);
        self
    }
}

/// Builds an [`Error`] from its variant, the operation and a format string.
macro_rules! error {
    ($variant:ident, $op:expr, $($cause:tt)+) => {
        $crate::error::raise::$variant($op, format_args!($($cause)+))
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

pub(crate) trait TryVec<T>: Iterator<Item = Result<T>> + Sized {
    /// Collects the items, or stops at the first failure. It compiles to a fraction of the code of `collect`.
    fn try_vec(self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for item in self {
            items.push(item?);
        }
        Ok(items)
    }
}

impl<T, I: Iterator<Item = Result<T>>> TryVec<T> for I {}
