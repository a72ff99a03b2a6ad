//! Makes running out of memory an error. An ordinary allocation that fails would end the program.

use std::cell::Cell;
use std::hint::black_box;

use super::{USAGE, empty_cache};
use crate::error::{Result, error};

/// What stays free for allocations too small to check. Natively, the system gives out long before they fail.
const HEADROOM: usize = if cfg!(target_family = "wasm") { 8 << 20 } else { 0 };
/// Up to this, an allocation counts as small.
const SMALL: usize = 64 << 10;

thread_local!(static UNCHECKED: Cell<usize> = const { Cell::new(0) });

fn reserved(bytes: usize) -> Option<Vec<u8>> {
    let mut block = Vec::new();
    block.try_reserve_exact(bytes).ok()?;
    // The compiler may assume that an allocation succeeds if nothing uses it.
    Some(black_box(block))
}

/// What `attempt` allocates, which is about `bytes`, with the caches emptied first if that is what it takes.
pub(super) fn allocate<T>(bytes: usize, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
    for _ in 0..2 {
        match attempt().filter(|_| reserved(HEADROOM).is_some()) {
            Some(allocated) => return Ok(allocated),
            None => empty_cache(),
        }
    }
    let in_use = USAGE.stats().bytes_in_use;
    Err(error!(OutOfMemory, "allocate", "no room for {bytes} bytes beside the {in_use} that tensors hold"))
}

/// Fails unless `count` items of `size` bytes could be allocated now. It goes before code that cannot fail.
pub(crate) fn ensure_room(count: usize, size: usize) -> Result<()> {
    match count.saturating_mul(size) {
        bytes @ ..SMALL => keep_headroom(bytes),
        bytes => allocate(bytes, || reserved(bytes)).map(drop),
    }
}

/// Makes room for `more` bytes at the end of a list.
pub(crate) fn reserve(bytes: &mut Vec<u8>, more: usize) -> Result<()> {
    // Doubling can fail where the exact size would not.
    allocate(bytes.len().saturating_add(more), || {
        bytes.try_reserve(more).or_else(|_| bytes.try_reserve_exact(more)).ok()
    })
}

/// Counts a small allocation, and checks the headroom whenever such ones may have taken a share of it.
#[inline]
pub(super) fn keep_headroom(bytes: usize) -> Result<()> {
    if HEADROOM != 0 {
        if UNCHECKED.get() > HEADROOM / 16 {
            allocate(bytes, || Some(()))?;
            UNCHECKED.set(0);
        }
        UNCHECKED.set(UNCHECKED.get() + bytes);
    }
    Ok(())
}
