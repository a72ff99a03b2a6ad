//! The devices that JavaScript names, and what it asks about them.

use std::cell::{Cell, RefCell};

use wasm_bindgen::prelude::*;

use super::output::{IntoJs, object};
use crate::error::{Result, error};
use crate::{Create, DType, Device, DeviceInfo, KernelProfile, Stats};

thread_local! {
    /// The default device, and why it is that.
    static DEFAULT: RefCell<(Device, String)> = const { RefCell::new((Device::cpu(), String::new())) };
    static GPU: RefCell<Option<Device>> = const { RefCell::new(None) };
    static HANDLES: Cell<usize> = const { Cell::new(0) };
}

/// The small build has no messages to pass on.
#[cfg(not(tenrec_compact))]
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&format!("this is a bug in tenrec: {panic}"))
    }));
}

pub(super) fn default_device() -> Device {
    DEFAULT.with_borrow(|(device, _)| device.clone())
}

pub(super) fn set_default_device(device: Device, reason: String) {
    DEFAULT.set((device, reason));
}

/// Opens `auto`, `gpu` or `cpu`, and gives the reason for the choice.
pub(super) async fn open(wanted: String, default_limits: bool) -> Result<(Device, String)> {
    let chosen = Device::choose(&wanted, default_limits).await?;
    if chosen.0.is_gpu() {
        GPU.set(Some(chosen.0.clone()));
    }
    Ok(chosen)
}

/// Finds out whether the open GPU is lost, which a browser may know well before it says so.
pub(super) async fn probe_gpu() {
    if let Ok(probe) = device("gpu").and_then(|gpu| crate::Tensor::zeros([0], &gpu)) {
        drop(probe.snapshot().read().await);
    }
}

/// A device that is already open.
pub(super) fn device(name: &str) -> Result<Device> {
    match name {
        "cpu" => Ok(Device::cpu()),
        "gpu" => GPU
            .with_borrow(Clone::clone)
            .ok_or_else(|| error!(Device, "device", "no GPU is open; await init({{ device: 'gpu' }}) first")),
        _ => Err(error!(Argument, "device", "the device must be \"cpu\" or \"gpu\", not {name:?}")),
    }
}

/// The options of a tensor that is made from nothing, and so goes on the default device.
pub(super) fn fresh(dtype: Option<DType>, device: Option<Device>, requires_grad: bool) -> Create {
    Create { dtype, device: device.or_else(|| Some(default_device())), requires_grad }
}

/// Counts the live handles.
pub(super) struct Counted(());

impl Counted {
    pub fn new() -> Self {
        HANDLES.set(HANDLES.get() + 1);
        Self(())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        HANDLES.set(HANDLES.get() - 1);
    }
}

pub(super) fn handles() -> usize {
    HANDLES.get()
}

/// About how many bytes the handles keep alive, none of which JavaScript's collector can see.
#[wasm_bindgen(js_name = bytesHeld)]
pub fn bytes_held() -> f64 {
    /// A tensor's own bookkeeping, with a share of the tape.
    const PER_HANDLE: u64 = 512;
    let on_gpu = GPU.with_borrow(|gpu| gpu.as_ref().map_or(0, Device::bytes_in_use));
    (Device::cpu().bytes_in_use() + on_gpu + PER_HANDLE * handles() as u64) as f64
}

pub(super) fn device_info(device: &Device) -> JsValue {
    let reason = DEFAULT.with_borrow(|(default, reason)| (default == device).then(|| reason.clone()));
    let [name, reason] = [("device", device.name().into()), ("reason", reason.into_js())];
    match device.info() {
        DeviceInfo::Cpu { simd, threads } => {
            object(&[name, reason, ("simd", simd.into()), ("threads", threads.into_js())])
        }
        DeviceInfo::Gpu(gpu) => {
            let adapter = object(&[
                ("name", gpu.name.into()),
                ("backend", gpu.backend.into()),
                ("software", gpu.software.into()),
            ]);
            let features: Vec<_> = gpu.features.into_iter().map(String::from).collect();
            let limits = [
                ("maxTensorBytes", (gpu.max_tensor_bytes as f64).into()),
                ("maxBufferBytes", (gpu.max_buffer_bytes as f64).into()),
                ("maxKernelBuffers", gpu.max_kernel_buffers.into_js()),
            ];
            object(&[
                name,
                reason,
                ("adapter", adapter),
                ("features", features.into_js()),
                ("limits", object(&limits)),
            ])
        }
    }
}

impl IntoJs for Stats {
    fn typescript() -> String {
        "Stats".into()
    }

    fn into_js(self) -> JsValue {
        let totals = [
            ("kernels", self.kernels),
            ("compiles", self.compiles),
            ("submits", self.submits),
            ("buffers", self.buffers),
        ];
        let levels = [
            ("bytesInUse", self.bytes_in_use),
            ("bytesCached", self.bytes_cached),
            ("peakBytes", self.peak_bytes),
        ];
        object(
            &totals
                .into_iter()
                .chain(levels)
                .map(|(name, count)| (name, (count as f64).into()))
                .collect::<Vec<_>>(),
        )
    }
}

/// The kernels that ran while a device was being profiled.
pub(super) struct Profile(Vec<KernelProfile>);

pub(super) fn stop_profile() -> impl Future<Output = Result<Profile>> {
    let stopped = default_device().stop_profile_async();
    async { stopped.await.map(Profile) }
}

impl IntoJs for Profile {
    fn typescript() -> String {
        "KernelProfile[]".into()
    }

    fn into_js(self) -> JsValue {
        // A shader may have run thousands of times, so each becomes one string.
        let mut shaders: Vec<(*const u8, JsValue)> = Vec::new();
        let kernels = js_sys::Array::new();
        for kernel in &self.0 {
            let wgsl = kernel.wgsl.as_deref().map_or(JsValue::NULL, |code| {
                let known = shaders.iter().position(|&(address, _)| address == code.as_ptr());
                let at = known.unwrap_or_else(|| {
                    shaders.push((code.as_ptr(), code.into()));
                    shaders.len() - 1
                });
                shaders[at].1.clone()
            });
            kernels.push(&object(&[
                ("name", kernel.name.into()),
                ("bytes", (kernel.bytes as f64).into()),
                ("ms", kernel.time.map(|time| time.as_secs_f64() * 1e3).into_js()),
                ("wgsl", wgsl),
            ]));
        }
        kernels.into()
    }
}
