//! Host memory for values. Large buffers are reused, because fresh pages cost as much as arithmetic.

use bytemuck::Pod;
use parking_lot::Mutex;

use crate::error::{Result, error};
use crate::memory::{Pool, Stats, Usage, size_class};

/// Buffers end on a multiple of this many bytes, so that a loop may finish its last group of lanes.
const PADDING: usize = 128;
const CACHE_LINE: usize = 64;
/// Below this, the allocator is quicker than the pool.
const POOLED_FROM: usize = 2048;

static POOL: Mutex<Pool<Vec<u64>>> = Mutex::new(Pool::new());
pub(crate) static USAGE: Usage = Usage::new();

pub(super) fn stats() -> Stats {
    Stats { bytes_cached: POOL.lock().bytes() as u64, ..USAGE.stats() }
}

pub(crate) fn empty_cache() {
    *POOL.lock() = Pool::new();
}

pub(crate) struct Buffer {
    words: Vec<u64>,
    /// The words before the first cache line.
    skip: usize,
    len: usize,
}

impl Buffer {
    /// A buffer of `len` bytes, holding whatever it held before.
    #[inline]
    pub fn new(len: usize) -> Result<Self> {
        let (words, skip) = if len < POOLED_FROM {
            (vec![0; len.next_multiple_of(PADDING) / 8], 0)
        } else {
            let words = Self::large(size_class(len))?;
            let address = words.as_ptr().addr();
            (words, (address.next_multiple_of(CACHE_LINE) - address) / 8)
        };
        USAGE.acquire(len);
        Ok(Self { words, skip, len })
    }

    /// A buffer of `len` elements of `size` bytes.
    #[inline]
    pub fn for_elements(len: usize, size: usize) -> Result<Self> {
        let bytes = len.checked_mul(size);
        Self::new(
            bytes
                .ok_or_else(|| error!(OutOfMemory, "allocate", "{len} elements exceed the address space"))?,
        )
    }

    fn large(class: usize) -> Result<Vec<u64>> {
        if let Some(words) = POOL.lock().take(class, u64::MAX) {
            return Ok(words);
        }
        let allocate = || bytemuck::try_zeroed_vec(class / 8 + CACHE_LINE / 8);
        allocate()
            .or_else(|()| {
                empty_cache();
                allocate()
            })
            .map_err(|()| {
                let in_use = USAGE.stats().bytes_in_use;
                error!(
                    OutOfMemory,
                    "allocate", "no room for {class} bytes beside the {in_use} that tensors hold"
                )
            })
    }

    pub fn elements<T: Pod>(&self) -> &[T] {
        &self.padded()[..self.len / size_of::<T>()]
    }

    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        let len = self.len / size_of::<T>();
        &mut self.padded_mut()[..len]
    }

    /// The elements and the padding after them.
    pub(super) fn padded<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.words[self.skip..][..self.len.next_multiple_of(PADDING) / 8])
    }

    pub(super) fn padded_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.words[self.skip..][..self.len.next_multiple_of(PADDING) / 8])
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        USAGE.release(self.len);
        if self.len >= POOLED_FROM {
            let mut pool = POOL.lock();
            pool.put(size_class(self.len), std::mem::take(&mut self.words));
            while pool.evict_surplus(&USAGE).is_some() {}
        }
    }
}
