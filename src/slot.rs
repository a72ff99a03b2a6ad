//! A place that is filled once.

use std::sync::OnceLock;

/// A `OnceLock` that can start full at no cost. The standard one takes two atomic steps even then, which a tiny
/// operation would notice.
pub(crate) enum Slot<T> {
    Full(T),
    Later(OnceLock<T>),
}

impl<T> Slot<T> {
    pub const fn empty() -> Self {
        Self::Later(OnceLock::new())
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Full(content) => Some(content),
            Self::Later(lock) => lock.get(),
        }
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        match self {
            Self::Full(content) => content,
            Self::Later(lock) => lock.get_or_init(make),
        }
    }

    pub fn into_inner(self) -> Option<T> {
        match self {
            Self::Full(content) => Some(content),
            Self::Later(lock) => lock.into_inner(),
        }
    }
}
