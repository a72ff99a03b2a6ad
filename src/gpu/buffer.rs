//! Pooled storage buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Gpu;
use crate::error::{Result, ensure};
use crate::memory::{Pool, size_class};

/// An allocation on the device.
#[derive(Clone)]
pub(super) struct Block {
    pub raw: wgpu::Buffer,
    /// Never reused, so that it can key the cache of bind groups.
    pub id: u64,
}

pub(crate) struct Buffer {
    gpu: Arc<Gpu>,
    pub(super) block: Block,
    pub(super) len: usize,
}

impl Gpu {
    /// Refuses a value that no kernel could bind.
    pub fn check_size(&self, len: usize, size: usize) -> Result<usize> {
        let (bytes, limit) = (len as u64 * size as u64, self.info.max_tensor_bytes.min(isize::MAX as u64));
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
        self.queue.lock().upload(self, &buffer.block.raw, bytes);
        Ok(buffer)
    }

    fn allocate_idle_since(self: &Arc<Self>, len: usize, time: u64) -> Result<Buffer> {
        static IDS: AtomicU64 = AtomicU64::new(0);
        self.check()?;
        let class = size_class(len).min(self.info.max_tensor_bytes.try_into().unwrap_or(usize::MAX));
        let pooled = self.pool.lock().take(class, time);
        let block = pooled.unwrap_or_else(|| {
            let usage =
                wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
            Block { raw: create(&self.device, class, usage), id: IDS.fetch_add(1, Relaxed) }
        });
        self.usage.acquire(len);
        Ok(Buffer { gpu: self.clone(), block, len })
    }

    pub fn empty_cache(&self) {
        self.destroy(Pool::evict);
        std::iter::from_fn(|| self.staging.lock().evict()).for_each(|buffer| buffer.destroy());
    }

    /// Frees the blocks that `evict` gives up. In a browser, dropping them would free nothing.
    fn destroy(&self, mut evict: impl FnMut(&mut Pool<Block>) -> Option<Block>) {
        let blocks: Vec<Block> = std::iter::from_fn(|| evict(&mut self.pool.lock())).collect();
        if !blocks.is_empty() {
            self.queue.lock().retire(self, &blocks);
        }
    }
}

pub(super) fn create(device: &wgpu::Device, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let gpu = &self.gpu;
        gpu.usage.release(self.len);
        gpu.pool.lock().put(self.block.raw.size() as usize, self.block.clone());
        gpu.destroy(|pool| pool.evict_surplus(&gpu.usage));
    }
}
