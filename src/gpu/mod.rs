//! The GPU lane: kernels become WGSL, and run in batches on wgpu.

mod adapter;
mod buffer;
mod cache;
mod custom;
mod doubt;
mod launch;
mod profile;
mod queue;
mod readback;
mod risk;
mod routines;
mod split;
mod upload;
mod wait;
mod watch;
mod wgsl;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

pub(crate) use buffer::Buffer;
pub(crate) use custom::Program;
pub(crate) use doubt::{ANSWERS_LATE, Doubts, Standing};
pub(crate) use readback::Readback;
#[cfg(all(feature = "js", target_family = "wasm"))]
pub(crate) use watch::Watch;

use crate::error::Result;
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
    staging: Arc<Mutex<Pool<buffer::Block>>>,
    /// How many blocks have been created, which numbers the next.
    blocks: AtomicU64,
    pub usage: Usage,
    /// The most bytes that tensors and the pool may hold.
    memory_limit: AtomicU64,
    /// The most work in one dispatch, and about the most in one batch, in float32 multiply-adds.
    work_limit: u64,
    /// The side of its cooperative matrices of float16, if they are in use.
    #[cfg(not(target_family = "wasm"))]
    matrix_side: Option<usize>,
    watch: Arc<watch::Watch>,
}

impl Gpu {
    pub fn stats(&self) -> Stats {
        let Stats { kernels, compiles, submits, .. } = self.queue.lock().totals;
        Stats {
            kernels,
            compiles,
            submits,
            buffers: self.blocks.load(Relaxed),
            bytes_cached: self.pool.lock().bytes() as u64,
            ..self.usage.stats()
        }
    }

    /// Fails once the device has.
    pub fn check(&self) -> Result<()> {
        self.watch.check()
    }

    /// Loses the device on purpose.
    pub fn destroy(&self) {
        self.device.destroy();
        self.wait_for(None);
        self.watch.lose();
    }
}
