//! The GPU lane: kernels become WGSL, and run in batches on wgpu.

mod adapter;
mod buffer;
mod custom;
mod launch;
mod queue;
mod readback;
mod routines;
mod wgsl;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub(crate) use buffer::Buffer;
pub(crate) use custom::Program;
pub(crate) use readback::Readback;

use crate::error::{Result, error};
use crate::memory::{Pool, Stats, Usage};
use crate::{AdapterInfo, GpuOptions};

/// One wgpu device, with the work that is waiting to be submitted to it.
pub(crate) struct Gpu {
    pub info: AdapterInfo,
    options: GpuOptions,
    device: wgpu::Device,
    /// A [`Buffer`] must never be dropped under this lock, since its drop may take it.
    queue: Mutex<queue::Queue>,
    pool: Mutex<Pool<buffer::Block>>,
    staging: Arc<Mutex<Pool<wgpu::Buffer>>>,
    pub usage: Usage,
    /// The first error that wgpu reported. It cannot be traced to a tensor, so it spoils them all.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn stats(&self) -> Stats {
        let Stats { kernels, compiles, submits, .. } = self.queue.lock().totals;
        Stats {
            kernels,
            compiles,
            submits,
            bytes_cached: self.pool.lock().bytes() as u64,
            ..self.usage.stats()
        }
    }

    /// Fails once the device has.
    pub fn check(&self) -> Result<()> {
        check(&self.failure)
    }
}

fn check(failure: &OnceLock<String>) -> Result<()> {
    failure.get().map_or(Ok(()), |cause| Err(error!(Device, "gpu", "the GPU has failed: {cause}")))
}
