//! The devices that tests run on.

use std::io::Write;
use std::sync::{LazyLock, Once};

use tenrec::{DType, Device, DeviceInfo, GpuOptions, Result};

/// A newly opened GPU with all that its adapter offers and one with WebGPU's minimum, or none at all.
/// Nothing else adds to their counters.
pub fn own_gpus() -> Vec<Device> {
    let minimal = GpuOptions { default_limits: true, optional_features: false, ..GpuOptions::default() };
    let full = GpuOptions { cooperative_matrices: true, ..GpuOptions::default() };
    let opened: Result<_> = [full, minimal].into_iter().map(Device::open_gpu).collect();
    opened.unwrap_or_else(|error| {
        let demanded = std::env::var("TENREC_DEVICE").is_ok_and(|device| device == "gpu");
        assert!(!demanded, "TENREC_DEVICE=gpu, but {error}");
        static WARNING: Once = Once::new();
        // The harness captures `eprintln!`, and would hide this behind a pass.
        WARNING.call_once(|| {
            let warning = format!("\n*** WARNING: THE GPU LANE IS NOT BEING TESTED ({error}) ***\n\n");
            std::io::stderr().write_all(warning.as_bytes()).expect("stderr is open");
        });
        Vec::new()
    })
}

/// GPUs that tests share, so that each shader is compiled once.
pub fn gpus() -> &'static [Device] {
    static SHARED: LazyLock<Vec<Device>> = LazyLock::new(own_gpus);
    &SHARED
}

/// Whether it may flush subnormals of `dtype` to zero in arithmetic, which software float64 never does.
pub fn may_flush(device: &Device, dtype: DType) -> bool {
    matches!(device.info(), DeviceInfo::Gpu(adapter) if dtype != DType::Float64 || adapter.features.contains(&"shader-f64"))
}

/// The CPU and one of the GPUs, which take turns so that a case with many shaders compiles them once.
pub fn lanes(turn: usize) -> Vec<Device> {
    [Device::cpu()].into_iter().chain(gpus().get(turn % 2).cloned()).collect()
}

pub fn on_every_device(body: impl Fn(&Device) -> Result<()>) -> Result<()> {
    [Device::cpu()].iter().chain(gpus()).try_for_each(|device| {
        println!("on {:?}", device.info());
        body(device)
    })
}
