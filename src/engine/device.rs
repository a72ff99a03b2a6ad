//! Where tensors live.

use std::fmt;
use std::sync::Arc;

use futures_intrusive::sync::Mutex as AsyncMutex;
use parking_lot::Mutex;

use super::fault::Ledger;
use super::lane::CPU_PROFILE;
use crate::error::{Result, error};
use crate::gpu::Gpu;
use crate::{AdapterInfo, GpuOptions};
use crate::{DType, KernelProfile, Stats, cpu};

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

/// The GPU that [`Device::gpu`] and [`Device::auto`] share, so that their tensors can meet.
static SHARED: std::sync::LazyLock<AsyncMutex<Option<Device>>> =
    std::sync::LazyLock::new(|| AsyncMutex::new(None, true));

impl Device {
    /// The CPU.
    pub const fn cpu() -> Self {
        Self(None)
    }

    /// The program's shared GPU, which may be a software one.
    #[cfg(not(target_family = "wasm"))]
    pub fn gpu() -> Result<Self> {
        pollster::block_on(Self::gpu_async())
    }

    /// A real GPU if there is one, and otherwise the CPU.
    ///
    /// The environment variable `TENREC_DEVICE` overrides the choice with `cpu` or `gpu`.
    ///
    /// # Errors
    /// Only when the variable holds something else, or asks for a GPU and there is none.
    #[cfg(not(target_family = "wasm"))]
    pub fn auto() -> Result<Self> {
        pollster::block_on(Self::auto_async())
    }

    /// A GPU device of its own. Its tensors cannot meet those of another.
    #[cfg(not(target_family = "wasm"))]
    pub fn open_gpu(options: GpuOptions) -> Result<Self> {
        pollster::block_on(Self::open_gpu_async(options))
    }

    /// [`Device::gpu`] without blocking.
    pub async fn gpu_async() -> Result<Self> {
        Self::shared(GpuOptions::default()).await
    }

    /// [`Device::auto`] without blocking.
    pub async fn auto_async() -> Result<Self> {
        let wanted = std::env::var("TENREC_DEVICE").unwrap_or_default();
        Ok(Self::choose(if wanted.is_empty() { "auto" } else { &wanted }, false)
            .await
            .map_err(|error| error.during("TENREC_DEVICE"))?
            .0)
    }

    /// [`Device::open_gpu`] without blocking.
    pub async fn open_gpu_async(options: GpuOptions) -> Result<Self> {
        Ok(Self(Some(Arc::new(GpuDevice { lane: Gpu::open(options).await?, ledger: Mutex::default() }))))
    }

    /// The device for `auto`, `gpu` or `cpu`, and the reason for the choice.
    pub(crate) async fn choose(wanted: &str, default_limits: bool) -> Result<(Self, String)> {
        let options = GpuOptions { allow_software: wanted == "gpu", default_limits, ..GpuOptions::default() };
        match wanted {
            "cpu" => Ok((Self::cpu(), "it was asked for".into())),
            "gpu" => Ok((Self::shared(options).await?, "it was asked for".into())),
            "auto" => Ok(match Self::shared(options).await {
                Ok(gpu) => (gpu, "a hardware GPU is available".into()),
                Err(error) => (Self::cpu(), error.cause().into()),
            }),
            _ => Err(error!(Argument, "device", "the device must be auto, gpu or cpu, not {wanted:?}")),
        }
    }

    /// Opens the shared GPU the first time, and again if it has failed.
    async fn shared(options: GpuOptions) -> Result<Self> {
        let mut shared = SHARED.lock().await;
        match shared.as_ref().and_then(Self::lane) {
            Some(gpu) if gpu.check().is_ok() => gpu.suits(options)?,
            _ => *shared = Some(Self::open_gpu_async(options).await?),
        }
        Ok(shared.clone().expect("it was just opened"))
    }

    pub(super) fn lane(&self) -> Option<&Arc<Gpu>> {
        self.0.as_ref().map(|gpu| &gpu.lane)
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

    /// Starts recording each kernel that runs on it.
    pub fn start_profile(&self) {
        self.lane().map_or_else(|| CPU_PROFILE.start(), |gpu| gpu.start_profile());
    }

    /// Stops recording, and gives the kernels that ran. Work that is still pending is not among them.
    #[cfg(not(target_family = "wasm"))]
    pub fn stop_profile(&self) -> Result<Vec<KernelProfile>> {
        pollster::block_on(self.stop_profile_async())
    }

    /// [`Device::stop_profile`] without blocking.
    pub fn stop_profile_async(&self) -> impl Future<Output = Result<Vec<KernelProfile>>> + use<> {
        let stopped = self.lane().map(|gpu| gpu.stop_profile()).ok_or_else(|| CPU_PROFILE.stop());
        async move {
            match stopped {
                Ok(on_gpu) => on_gpu.await,
                Err(on_cpu) => Ok(on_cpu),
            }
        }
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
