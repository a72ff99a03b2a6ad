//! Pooled storage. A value too large for one binding is kept in several pages.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use wgpu::BufferUsages;

use super::Gpu;
use super::queue::TRANSFER_BYTES;
use super::watch::Doubts;
use crate::error::{Error, Result, ensure, error};
use crate::memory::{Pool, size_class};

/// Natively wgpu loses the device if it has no room to stage an upload, so from this size the staging is ours.
const STAGED_BYTES: usize = 64 << 10;

/// An allocation on the device.
#[derive(Clone)]
pub(super) struct Block {
    pub raw: wgpu::Buffer,
    /// Never reused, so that it can key the cache of bind groups.
    pub id: u64,
    /// Set if the device did not say at once that it had the memory.
    pub doubt: Option<u64>,
}

/// What one binding can hold.
pub(super) struct Page {
    gpu: Arc<Gpu>,
    pub block: Block,
    pub len: usize,
    /// The allocations that its contents depend on.
    pub doubts: Mutex<Doubts>,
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

    pub fn upload(self: &Arc<Self>, bytes: &[u8]) -> Result<Buffer> {
        // An upload runs ahead of the waiting dispatches, so it cannot go to a buffer that one of them uses.
        let submitted = self.queue.lock().submitted_at;
        let buffer = self.allocate_idle_since(self.check_size(bytes.len(), 1)?, submitted)?;
        for (page, bytes) in buffer.pages().iter().zip(bytes.chunks(self.page_bytes())) {
            for (offset, bytes) in (0..).step_by(TRANSFER_BYTES).zip(bytes.chunks(TRANSFER_BYTES)) {
                self.write(&page.first().block.raw, offset, bytes)?;
            }
        }
        Ok(buffer)
    }

    fn write(&self, target: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        if cfg!(target_family = "wasm") || bytes.len() < STAGED_BYTES {
            self.queue.lock().upload(self, target, offset, bytes);
            return Ok(());
        }
        let (size, usage) =
            (bytes.len().next_multiple_of(4), BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let staging = self.insisting(size, || self.new_block(size, usage))?.raw;
        let filled =
            staging.get_mapped_range_mut(..).map(|mut view| view.slice(..bytes.len()).copy_from_slice(bytes));
        // Only a lost device leaves it unmapped.
        filled.unwrap_or_else(|_| self.watch.lose());
        self.check()?;
        staging.unmap();
        self.queue.lock().copy(self, staging, target, offset);
        Ok(())
    }

    fn allocate_idle_since(self: &Arc<Self>, len: usize, time: u64) -> Result<Buffer> {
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
            let doubts = Mutex::new(block.doubt.into_iter().collect());
            Ok(Buffer(Store::Page(Page { gpu: self.clone(), block, len, doubts })))
        };
        let most = self.page_bytes();
        let buffer = if len <= most {
            page(len)
        } else {
            let pages = (0..len).step_by(most).map(|start| page(most.min(len - start)));
            pages.collect::<Result<_>>().map(|pages| Buffer(Store::Pages(pages)))
        };
        if buffer.is_err() || (limit < u64::MAX && self.pool.lock().bytes() as u64 > spare) {
            self.empty_cache();
        }
        buffer
    }

    /// A block of at least `len` bytes: one that went into `pool` before `time`, or else a new one.
    pub(super) fn block(
        &self,
        pool: &Mutex<Pool<Block>>,
        len: usize,
        time: u64,
        usage: BufferUsages,
    ) -> Option<Block> {
        let class = size_class(len).min(self.page_bytes()).max(len);
        let sound =
            |block: &Block| !self.watch.is_wary() || self.watch.granted(block.doubt.as_slice()).is_ok();
        std::iter::from_fn(|| pool.lock().take(class, time))
            .find(sound)
            .or_else(|| self.new_block(class, usage))
    }

    fn new_block(&self, size: usize, usage: BufferUsages) -> Option<Block> {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let raw = create(&self.device, size, usage);
        Some(Block { raw, doubt: self.watch.allocation(scope, size)?, id: IDS.fetch_add(1, Relaxed) })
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

    /// Passes the doubts of a command's pages to those that it writes. It gives those that could make the
    /// command itself invalid.
    pub(super) fn spread_doubts(&self, pages: &[&Page], writes: &dyn Fn(usize) -> bool) -> Doubts {
        let (mut all, mut own) = (Doubts::new(), Doubts::new());
        if self.watch.is_wary() {
            for page in pages {
                self.watch.gather(&mut all, &page.doubts.lock());
                self.watch.gather(&mut own, page.block.doubt.as_slice());
            }
            (0..pages.len()).filter(|&n| writes(n)).for_each(|n| pages[n].doubts.lock().clone_from(&all));
        }
        own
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
        gpu.usage.release(self.len);
        gpu.pool.lock().put(self.block.raw.size() as usize, self.block.clone());
        gpu.free(|pool| pool.evict_surplus(&gpu.usage));
    }
}
