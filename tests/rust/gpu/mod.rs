//! What only a GPU has: limits on buffers and dispatches, memory of its own, and a device that can be lost.

#[cfg(target_os = "linux")]
mod driver;
mod failures;
mod large;
mod numerics;
mod split;

use tenrec::{Device, GpuOptions};

use crate::support::gpus;

/// A GPU of its own with WebGPU's default limits and buffers of at most `bytes`, if there is a GPU.
fn limited(bytes: u64) -> Option<Device> {
    let options = GpuOptions { default_limits: true, max_buffer_bytes: bytes, ..GpuOptions::default() };
    gpus().first().map(|_| Device::open_gpu(options).expect("one was opened before"))
}
