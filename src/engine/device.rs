//! Where tensors live.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::fault::Ledger;
use crate::error::{Result, error};
use crate::gpu::Gpu;
use crate::{AdapterInfo, DType, Stats, cpu};

/// The CPU, or one GPU. It is a cheap handle.
#[derive(Clone)]
pub struct Device(pub(super) Option<Arc<GpuDevice>>);

pub(super) struct GpuDevice {
    pub lane: Arc<Gpu>,
    pub ledger: Mutex<Ledger>,
}

/// What a device is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceInfo {
    /// The CPU lane.
    #[non_exhaustive]
    Cpu {
        /// The instruction set that its kernels use, such as `avx512` or `relaxed-simd`.
        simd: &'static str,
        /// The threads that large work is spread over.
        threads: usize,
    },
    /// The GPU lane.
    Gpu(AdapterInfo),
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu { simd, threads } => write!(f, "CPU with {simd}, threads: {threads}"),
            Self::Gpu(adapter) => write!(f, "GPU {} on {}", adapter.name, adapter.backend),
        }
    }
}

impl Device {
    /// The CPU.
    pub const fn cpu() -> Self {
        Self(None)
    }

    pub(super) fn lane(&self) -> Option<&Arc<Gpu>> {
        self.0.as_ref().map(|gpu| &gpu.lane)
    }

    pub(crate) fn gpu_lane(&self, op: &'static str) -> Result<&Arc<Gpu>> {
        self.lane().ok_or_else(|| error!(Device, op, "it needs a GPU, and this is the CPU"))
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.0.is_some()
    }

    /// `cpu` or `gpu`.
    pub fn name(&self) -> &'static str {
        if self.is_gpu() { "gpu" } else { "cpu" }
    }

    /// Refuses a tensor that could never be stored here.
    pub(crate) fn check_room(&self, op: &'static str, len: usize, dtype: DType) -> Result<()> {
        self.lane()
            .map_or(Ok(0), |gpu| gpu.check_size(len, dtype.size()))
            .map(drop)
            .map_err(|error| error.during(op))
    }

    /// Its instruction set and threads, or its adapter, features and limits.
    pub fn info(&self) -> DeviceInfo {
        match self.lane() {
            None => DeviceInfo::Cpu { simd: cpu::instruction_set(), threads: cpu::threads() },
            Some(gpu) => DeviceInfo::Gpu(gpu.info.clone()),
        }
    }

    /// What it has done so far, and the memory that it holds.
    pub fn stats(&self) -> Stats {
        self.lane().map_or_else(cpu::stats, |gpu| gpu.stats())
    }

    /// [`Stats::bytes_in_use`] alone, which takes no lock.
    pub fn bytes_in_use(&self) -> u64 {
        self.lane().map_or(&cpu::USAGE, |gpu| &gpu.usage).stats().bytes_in_use
    }

    /// Frees the buffers that it keeps for reuse.
    pub fn empty_cache(&self) {
        self.lane().map_or_else(cpu::empty_cache, |gpu| gpu.empty_cache());
    }

    /// Holds a GPU's tensors and cache to this many bytes, or with `None` to what the device gives. An operation that
    /// would pass the limit fails at once with [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn set_memory_limit(&self, bytes: Option<u64>) -> Result<()> {
        self.gpu_lane("set_memory_limit").map(|gpu| gpu.set_memory_limit(bytes.unwrap_or(u64::MAX)))
    }

    /// Closes a GPU at once, which frees all its memory. As when a driver loses it, every waiting and later read of its
    /// tensors fails, and [`Device::gpu`] opens a new one.
    pub fn destroy(&self) -> Result<()> {
        self.gpu_lane("destroy").map(|gpu| gpu.destroy())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
