//! Counters and size classes that both lanes' buffer pools share.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a device has done so far, and the memory that it holds now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Kernels run: on the GPU, dispatches.
    pub kernels: u64,
    /// Shaders compiled.
    pub compiles: u64,
    /// Batches of work handed to the GPU.
    pub submits: u64,
    /// Buffers created on the GPU, for tensors and for copies to and from the host.
    pub buffers: u64,
    /// Bytes that tensors hold.
    pub bytes_in_use: u64,
    /// Bytes kept for reuse.
    pub bytes_cached: u64,
    /// The most that `bytes_in_use` has been.
    pub peak_bytes: u64,
}

/// The bytes that a lane's tensors hold.
#[derive(Default)]
pub(crate) struct Usage {
    in_use: AtomicU64,
    peak: AtomicU64,
}

impl Usage {
    pub const fn new() -> Self {
        Self { in_use: AtomicU64::new(0), peak: AtomicU64::new(0) }
    }

    pub fn acquire(&self, bytes: usize) {
        let level = self.in_use.fetch_add(bytes as u64, Relaxed) + bytes as u64;
        if level > self.peak.load(Relaxed) {
            self.peak.fetch_max(level, Relaxed);
        }
    }

    pub fn release(&self, bytes: usize) {
        self.in_use.fetch_sub(bytes as u64, Relaxed);
    }

    pub fn stats(&self) -> Stats {
        Stats {
            bytes_in_use: self.in_use.load(Relaxed),
            peak_bytes: self.peak.load(Relaxed),
            ..Stats::default()
        }
    }
}

/// Rounds up by at most an eighth, or 16 MiB, so that nearby sizes share buffers.
pub(crate) fn size_class(bytes: usize) -> usize {
    let unit = (1 << bytes.max(1).ilog2() >> 3).clamp(256, 16 << 20);
    bytes.max(1).checked_next_multiple_of(unit).unwrap_or(bytes)
}

/// Idle buffers by size class. Past its budget, it gives up those that have been idle longest.
pub(crate) struct Pool<B> {
    /// By rising class, of which there are under 200, and in each by the time that they were put.
    idle: Vec<(usize, VecDeque<(u64, B)>)>,
    clock: u64,
    bytes: usize,
}

impl<B> Pool<B> {
    /// Enough for the working set of a training step on mid-sized tensors.
    const BUDGET: usize = 256 << 20;

    pub const fn new() -> Self {
        Self { idle: Vec::new(), clock: 0, bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The time of the next `put`.
    pub fn now(&self) -> u64 {
        self.clock
    }

    /// The most recently used buffer of `class` among those put before `time`.
    pub fn take(&mut self, class: usize, time: u64) -> Option<B> {
        let shelf = self.shelf(class).ok()?;
        self.remove(shelf, self.idle[shelf].1.partition_point(|&(put, _)| put < time).checked_sub(1)?)
    }

    fn shelf(&self, class: usize) -> Result<usize, usize> {
        self.idle.binary_search_by_key(&class, |&(class, _)| class)
    }

    pub fn put(&mut self, class: usize, buffer: B) {
        let shelf = self.shelf(class).unwrap_or_else(|place| {
            self.idle.insert(place, (class, VecDeque::new()));
            place
        });
        self.idle[shelf].1.push_back((self.clock, buffer));
        self.clock += 1;
        self.bytes += class;
    }

    /// Gives up one buffer if the pool holds more than its budget. The budget grows with the memory in
    /// use, since a large model frees and reallocates in proportion.
    pub fn evict_surplus(&mut self, usage: &Usage) -> Option<B> {
        let budget = usage.in_use.load(Relaxed).max(Self::BUDGET as u64);
        if self.bytes as u64 > budget { self.evict() } else { None }
    }

    /// Gives up the buffer that has been idle longest.
    pub fn evict(&mut self) -> Option<B> {
        let oldest =
            self.idle.iter().zip(0..).filter_map(|((_, buffers), shelf)| Some((buffers.front()?.0, shelf)));
        self.remove(oldest.min()?.1, 0)
    }

    fn remove(&mut self, shelf: usize, place: usize) -> Option<B> {
        let (class, buffers) = &mut self.idle[shelf];
        self.bytes -= *class;
        buffers.remove(place).map(|(_, buffer)| buffer)
    }
}
