//! Takes bytes to the device.

use std::sync::Arc;

use wgpu::BufferUsages;

use super::queue::TRANSFER_BYTES;
use super::{Buffer, Gpu};
use crate::Result;

/// Natively wgpu loses the device if it has no room to stage an upload, so from this size the staging is ours.
const STAGED_BYTES: usize = 64 << 10;

impl Gpu {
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
}
