//! Pooled storage. A value too large for one binding is kept in several pages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use wgpu::BufferUsages;

use super::Gpu;
use super::doubt::{ANSWERS_LATE, Doubts, Standing};
use super::watch::LOST;
use crate::error::{Error, Result, TryVec, ensure, error};
use crate::memory::{Pool, size_class};

/// An allocation on the device.
#[derive(Clone)]
pub(super) struct Block {
    pub raw: wgpu::Buffer,
    /// Never reused, so that it can key the cache of bind groups.
    pub id: u64,
    /// The number of its question, if the device did not say at once that it had the memory.
    pub question: Option<u64>,
}

/// What one binding can hold.
pub(super) struct Page {
    gpu: Arc<Gpu>,
    pub block: Block,
    pub len: usize,
    pub doubts: Mutex<Doubts>,
    /// Whether another page has taken over its block.
    ceded: AtomicBool,
}

pub(crate) struct Buffer(Store);

enum Store {
    Page(Page),
    /// Each is one page, and all but the last are full.
    Pages(Vec<Buffer>),
}

impl Buffer {
    pub fn is_paged(&self) -> bool {
        matches!(self.0, Store::Pages(_))
    }

    pub(super) fn pages(&self) -> &[Self] {
        match &self.0 {
            Store::Page(_) => std::slice::from_ref(self),
            Store::Pages(pages) => pages,
        }
    }

    pub(super) fn first(&self) -> &Page {
        match &self.0 {
            Store::Page(page) => page,
            Store::Pages(pages) => pages[0].first(),
        }
    }

    /// Its one page, for work that cannot be split.
    pub(super) fn whole(&self, op: &'static str) -> Result<&Page> {
        if self.is_paged() {
            Err(self.first().gpu.unsplittable(op, self.len() as u64))
        } else {
            Ok(self.first())
        }
    }

    pub(super) fn len(&self) -> usize {
        self.pages().iter().map(|page| page.first().len).sum()
    }

    fn page(gpu: &Arc<Gpu>, block: Block, len: usize, doubts: Doubts) -> Self {
        Self(Store::Page(Page { gpu: gpu.clone(), block, len, doubts: doubts.into(), ceded: false.into() }))
    }

    /// Moves its memory to a new buffer with these doubts. It is itself lost from then on.
    pub fn salvage(&self, doubts: &Doubts) -> Self {
        match &self.0 {
            Store::Page(page) => {
                page.ceded.store(true, Relaxed);
                *page.doubts.lock() = LOST;
                Self::page(&page.gpu, page.block.clone(), page.len, doubts.clone())
            }
            Store::Pages(pages) => {
                Self(Store::Pages(pages.iter().map(|page| page.salvage(doubts)).collect()))
            }
        }
    }
}

impl Gpu {
    pub(super) fn page_bytes(&self) -> usize {
        self.info.max_buffer_bytes as usize
    }

    pub(super) fn unsplittable(&self, op: &'static str, bytes: u64) -> Error {
        let limit = self.info.max_buffer_bytes;
        error!(Limit, op, "it needs {bytes} bytes in one buffer, past this GPU's limit of {limit}")
    }

    /// Refuses a value whose bytes cannot be counted.
    pub fn check_size(&self, len: usize, size: usize) -> Result<usize> {
        let (bytes, limit) = (len as u64 * size as u64, self.info.max_tensor_bytes);
        ensure!(
            bytes <= limit,
            Limit,
            "allocate",
            "{bytes} bytes are past this GPU's limit of {limit} for one tensor"
        );
        Ok(bytes as usize)
    }

    /// A buffer for `len` elements of `size` bytes, holding whatever it held before.
    pub fn allocate(self: &Arc<Self>, len: usize, size: usize) -> Result<Buffer> {
        self.allocate_idle_since(self.check_size(len, size)?, u64::MAX)
    }

    /// A buffer of `len` bytes that nothing has used since the pool's `time`.
    pub(super) fn allocate_idle_since(self: &Arc<Self>, len: usize, time: u64) -> Result<Buffer> {
        self.check()?;
        let (in_use, limit) = (self.usage.stats().bytes_in_use, self.memory_limit.load(Relaxed));
        let Some(spare) = limit.saturating_sub(in_use).checked_sub(len as u64) else {
            self.empty_cache();
            return Err(error!(
                OutOfMemory,
                "allocate", "{len} bytes, with {in_use} in use, are past the GPU's memory limit of {limit}"
            ));
        };
        let page = |len: usize| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let block = self.insisting(len, || self.block(&self.pool, len, time, usage))?;
            self.usage.acquire(len);
            Ok(Buffer::page(self, block, len, Doubts::default()))
        };
        let most = self.page_bytes();
        let buffer = if len <= most {
            page(len)
        } else {
            let pages = (0..len).step_by(most).map(|start| page(most.min(len - start)));
            pages.try_vec().map(|pages| Buffer(Store::Pages(pages)))
        };
        if buffer.is_err() || (limit < u64::MAX && self.pool.lock().bytes() as u64 > spare) {
            self.empty_cache();
        }
        buffer
    }

    /// A block of at least `len` bytes: one that went into `pool` before `time`, or else a new one. It gives
    /// none if the caches are to be emptied first.
    pub(super) fn block(
        &self,
        pool: &Mutex<Pool<Block>>,
        len: usize,
        time: u64,
        usage: BufferUsages,
    ) -> Option<Block> {
        let class = size_class(len).min(self.page_bytes()).max(len);
        let granted = |block: &Block| self.watch.granted(block.question) != Standing::Lost;
        std::iter::from_fn(|| pool.lock().take(class, time)).find(granted).or_else(|| {
            let cached = self.pool.lock().bytes();
            if ANSWERS_LATE && self.watch.claims(cached) { None } else { self.new_block(class, usage) }
        })
    }

    pub(super) fn new_block(&self, size: usize, usage: BufferUsages) -> Option<Block> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let raw = create(&self.device, size, usage);
        Some(Block {
            raw,
            question: self.watch.allocation(scope, size)?,
            id: self.blocks.fetch_add(1, Relaxed),
        })
    }

    /// Allocates, and if the device has no room for the `bytes`, tries again with the caches empty.
    pub(super) fn insisting<T>(&self, bytes: usize, allocate: impl Fn() -> Option<T>) -> Result<T> {
        let again = || {
            self.empty_cache();
            // Memory only comes back once the work that used it has run.
            self.queue.lock().submit(self);
            self.wait_for(None);
            allocate()
        };
        allocate().or_else(again).ok_or_else(|| {
            let in_use = self.usage.stats().bytes_in_use;
            error!(OutOfMemory, "allocate", "the GPU has no room for {bytes} bytes, with {in_use} in use")
        })
    }

    pub fn set_memory_limit(&self, bytes: u64) {
        self.memory_limit.store(bytes, Relaxed);
        self.empty_cache();
    }

    pub fn empty_cache(&self) {
        self.free(Pool::evict);
        std::iter::from_fn(|| self.staging.lock().evict()).for_each(|block| block.raw.destroy());
    }

    /// Frees the blocks that `evict` gives up. In a browser, dropping them would free nothing.
    fn free(&self, mut evict: impl FnMut(&mut Pool<Block>) -> Option<Block>) {
        let blocks: Vec<Block> = std::iter::from_fn(|| evict(&mut self.pool.lock())).collect();
        if !blocks.is_empty() {
            self.queue.lock().retire(self, &blocks);
        }
    }
}

pub(super) fn create(device: &wgpu::Device, size: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
    })
}

impl Drop for Page {
    fn drop(&mut self) {
        let gpu = &self.gpu;
        if *self.ceded.get_mut() {
            return;
        }
        gpu.usage.release(self.len);
        if gpu.watch.granted(self.block.question) != Standing::Lost {
            gpu.pool.lock().put(self.block.raw.size() as usize, self.block.clone());
        }
        gpu.free(|pool| pool.evict_surplus(&gpu.usage));
    }
}
