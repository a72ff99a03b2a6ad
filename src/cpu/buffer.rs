//! Host memory for values. Large buffers are reused, because fresh pages cost as much as arithmetic.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;

use super::parallel::Mutex;
use super::room::{allocate, keep_headroom};
use crate::error::{Result, error};
use crate::memory::{Pool, Stats, Usage, size_class};

/// Buffers end on a multiple of this many bytes, so that a loop may finish its last group of lanes.
const PADDING: usize = 256;
const CACHE_LINE: usize = 64;
/// Up to this, buffers come in powers of two from a cache of the thread's own, which takes no lock.
const SMALL: usize = 16 << 10;
const SMALL_CLASSES: usize = (SMALL / PADDING).ilog2() as usize + 1;
const KEPT_PER_CLASS: usize = 16;
/// A loop over arrays that start at one place in their pages can take twice as long, since the processor takes its
/// loads to depend on its stores. So each new large buffer starts this much further into a page.
const STAGGER: usize = 25 * CACHE_LINE;
const PAGE: usize = 4096;

thread_local! {
    static SPARE: RefCell<[Vec<Vec<u64>>; SMALL_CLASSES]> = const { RefCell::new([const { Vec::new() }; SMALL_CLASSES]) };
}

fn small_class(len: usize) -> usize {
    len.div_ceil(PADDING).next_power_of_two().ilog2() as usize
}

/// Some memory, and the words to skip at its start.
type Words = (Vec<u64>, usize);

static POOL: Mutex<Pool<Words>> = Mutex::new(Pool::new());
pub(crate) static USAGE: Usage = Usage::new();

pub(super) fn stats() -> Stats {
    Stats { bytes_cached: POOL.lock().bytes() as u64, ..USAGE.stats() }
}

pub(crate) fn empty_cache() {
    *POOL.lock() = Pool::new();
    #[cfg(feature = "fft")]
    super::fft::plan::forget_plans();
}

pub(crate) struct Buffer {
    words: Vec<u64>,
    /// The words before the first element, which starts a cache line.
    skip: usize,
    len: usize,
}

impl Buffer {
    pub const EMPTY: Self = Self { words: Vec::new(), skip: 0, len: 0 };

    /// A buffer of `len` bytes, holding whatever it held before.
    pub fn new(len: usize) -> Result<Self> {
        Self::new_inline(len)
    }

    /// For the path of a tiny operation, where returning it through memory would show.
    #[inline(always)]
    pub(super) fn new_inline(len: usize) -> Result<Self> {
        let (words, skip) = if len <= SMALL {
            let class = small_class(len);
            let spare = SPARE.try_with(|spare| spare.borrow_mut()[class].pop());
            let words = match spare.ok().flatten() {
                Some(words) => words,
                None => Self::small(PADDING << class)?,
            };
            let skip = words.as_ptr().addr().wrapping_neg() % CACHE_LINE / 8;
            (words, skip)
        } else {
            Self::large(size_class(len))?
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

    #[inline(never)]
    fn small(class: usize) -> Result<Vec<u64>> {
        keep_headroom(class).map(|()| vec![0; (class + CACHE_LINE) / 8])
    }

    fn large(class: usize) -> Result<Words> {
        static START: AtomicUsize = AtomicUsize::new(0);
        if let Some(words) = POOL.lock().take(class, u64::MAX) {
            return Ok(words);
        }
        let words: Vec<u64> = allocate(class, || bytemuck::try_zeroed_vec(class / 8 + PAGE / 8).ok())?;
        prefer_huge_pages(&words);
        let skip = START.fetch_add(STAGGER, Relaxed).wrapping_sub(words.as_ptr().addr()) % PAGE / 8;
        Ok((words, skip))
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

/// Asks Linux for huge pages, as NumPy does, which make a large buffer quicker to fill and to walk.
fn prefer_huge_pages(words: &[u64]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skip = words.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        if let Some(len @ HUGE_PAGE..) = size_of_val(words).checked_sub(skip) {
            // SAFETY: the range lies within `words`, and this advice changes none of its contents.
            unsafe {
                libc::madvise(
                    words.as_ptr().byte_add(skip).cast_mut().cast(),
                    len / HUGE_PAGE * HUGE_PAGE,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = words;
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if self.words.is_empty() {
            return;
        }
        USAGE.release(self.len);
        let words = std::mem::take(&mut self.words);
        if self.len <= SMALL {
            // While the thread is ending there is no cache, and the words are simply freed.
            let _ = SPARE.try_with(|spare| {
                let spare = &mut spare.borrow_mut()[small_class(self.len)];
                if spare.len() < KEPT_PER_CLASS {
                    spare.push(words);
                }
            });
        } else {
            let mut pool = POOL.lock();
            pool.put(size_class(self.len), (words, self.skip));
            while pool.evict_surplus(&USAGE).is_some() {}
        }
    }
}
