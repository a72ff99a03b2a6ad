//! Brings bytes back from the device.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use futures_intrusive::sync::ManualResetEvent;
use wgpu::BufferUsages;

use super::buffer::create;
use super::{Buffer, Gpu};
use crate::error::{Result, error};
use crate::memory::{Usage, size_class};

/// Bytes on their way to the host. They arrive after the next submit.
#[derive(Clone)]
pub(crate) struct Readback(Arc<Transfer>);

struct Transfer {
    staging: wgpu::Buffer,
    /// Copies move whole words, so the wanted bytes may start a little way in.
    wanted: Range<usize>,
    bytes: OnceLock<Result<Vec<u8>>>,
    arrived: ManualResetEvent,
}

impl Transfer {
    fn size(&self) -> u64 {
        self.wanted.end.next_multiple_of(4).max(4) as u64
    }

    fn copy_out(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let len = self.wanted.len();
        bytes
            .try_reserve_exact(len)
            .map_err(|_| error!(OutOfMemory, "read", "no room on the host for {len} bytes"))?;
        let mapped = self.staging.get_mapped_range(..self.size());
        bytes.extend(&mapped.map_err(|cause| error!(Device, "read", "{cause}"))?[self.wanted.clone()]);
        Ok(bytes)
    }
}

impl Readback {
    pub(super) fn new(gpu: &Gpu, wanted: Range<usize>) -> Self {
        let class = size_class(wanted.end).min(gpu.info.max_tensor_bytes.try_into().unwrap_or(usize::MAX));
        let pooled = gpu.staging.lock().take(class, u64::MAX);
        let staging = pooled
            .unwrap_or_else(|| create(&gpu.device, class, BufferUsages::MAP_READ | BufferUsages::COPY_DST));
        Self(Arc::new(Transfer {
            staging,
            wanted,
            bytes: OnceLock::new(),
            arrived: ManualResetEvent::new(false),
        }))
    }

    pub(super) fn encode(&self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(source, offset, &self.0.staging, 0, self.0.size());
    }

    /// Starts the transfer, once its copy has been submitted.
    pub(super) fn map(&self, gpu: &Gpu) {
        let (transfer, pool, failure) = (self.0.clone(), gpu.staging.clone(), gpu.failure.clone());
        self.0.staging.map_async(wgpu::MapMode::Read, ..self.0.size(), move |mapped| {
            if let Err(cause) = mapped {
                failure.get_or_init(|| cause.to_string());
            }
            let bytes = super::check(&failure).and_then(|()| {
                let bytes = transfer.copy_out();
                transfer.staging.unmap();
                let mut pool = pool.lock();
                pool.put(transfer.staging.size() as usize, transfer.staging.clone());
                std::iter::from_fn(|| pool.evict_surplus(&Usage::new())).for_each(|buffer| buffer.destroy());
                bytes
            });
            transfer.bytes.get_or_init(|| bytes);
            transfer.arrived.set();
        });
    }

    /// The bytes, if they are here yet.
    pub fn peek(&self) -> Option<Result<&[u8]>> {
        self.0.bytes.get().map(|bytes| bytes.as_deref().map_err(Clone::clone))
    }

    /// Waits for the bytes. [`Gpu::finish`] must have been awaited since the read was recorded.
    pub async fn bytes(&self) -> Result<&[u8]> {
        self.0.arrived.wait().await;
        self.peek().expect("the bytes are set before the event")
    }
}

impl Gpu {
    /// Records a read of these bytes as they are now.
    pub fn read(&self, buffer: &Buffer, bytes: Range<usize>) -> Readback {
        let start = bytes.start / 4 * 4;
        let readback = Readback::new(self, bytes.start - start..bytes.end - start);
        self.queue.lock().read(&buffer.block.raw, start as u64, readback.clone());
        readback
    }

    /// Submits the waiting work at once. The future tells whether the device accepted it, and natively
    /// also blocks until it has run.
    pub fn finish(&self) -> impl Future<Output = Result<()>> + use<> {
        // A browser would only log an error, perhaps after the read, which would then hold stale bytes.
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        self.queue.lock().submit(self);
        let (refusal, device, failure) = (scope.pop(), self.device.clone(), self.failure.clone());
        async move {
            if let Some(error) = refusal.await {
                failure.get_or_init(|| error.to_string());
            }
            wait(&device, &failure, None);
            super::check(&failure)
        }
    }

    pub(super) fn wait_for(&self, batch: Option<wgpu::SubmissionIndex>) {
        wait(&self.device, &self.failure, batch);
    }
}

/// Blocks natively until a batch, or else every batch, has run. In a browser it does nothing.
fn wait(device: &wgpu::Device, failure: &OnceLock<String>, batch: Option<wgpu::SubmissionIndex>) {
    let blocking = wgpu::PollType::Wait { submission_index: batch, timeout: None };
    if !cfg!(target_family = "wasm")
        && let Err(error) = device.poll(blocking)
    {
        failure.get_or_init(|| error.to_string());
    }
}
