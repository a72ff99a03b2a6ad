//! Chooses a device, and opens it.

use std::sync::{Arc, LazyLock};

use futures_intrusive::sync::Mutex as AsyncMutex;
use parking_lot::Mutex;

use super::device::{Device, GpuDevice};
use crate::GpuOptions;
use crate::error::{Result, error};
use crate::gpu::Gpu;

/// The GPU that [`Device::gpu`] and [`Device::auto`] share, so that their tensors can meet.
static SHARED: LazyLock<AsyncMutex<Option<Device>>> = LazyLock::new(|| AsyncMutex::new(None, true));

impl Device {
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
}
