//! Records the kernels that run on a device.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Device;
use crate::{KernelProfile, Result};

/// The CPU lane's profile. The GPU lane keeps its own, since it alone sees its dispatches.
pub(super) struct CpuProfile {
    active: AtomicBool,
    kernels: Mutex<Vec<KernelProfile>>,
}

pub(super) static CPU_PROFILE: CpuProfile =
    CpuProfile { active: AtomicBool::new(false), kernels: Mutex::new(Vec::new()) };

impl CpuProfile {
    pub fn is_active(&self) -> bool {
        self.active.load(Relaxed)
    }

    pub fn record(&self, kernel: KernelProfile) {
        self.kernels.lock().push(kernel);
    }

    fn start(&self) {
        self.kernels.lock().clear();
        self.active.store(true, Relaxed);
    }

    fn stop(&self) -> Vec<KernelProfile> {
        self.active.store(false, Relaxed);
        std::mem::take(&mut self.kernels.lock())
    }
}

impl Device {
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
