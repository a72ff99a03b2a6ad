//! What can be said of a buffer's contents while a device may yet refuse memory that they needed.

use std::ops::Range;

/// A browser refuses memory late. Natively the device answers at once, and nothing is ever in doubt.
pub(crate) const ANSWERS_LATE: bool = cfg!(target_family = "wasm");

/// The numbers of some batches. Contents that depend on them are lost if any one fails.
pub(crate) type Doubts = Range<u64>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Sound,
    Doubted,
    Lost,
}
