//! Finds an adapter and opens a device on it.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Gpu;
use super::queue::Queue;
#[cfg(not(target_family = "wasm"))]
use super::routines::product::cooperative;
use super::watch::Watch;
use crate::error::{Result, ensure, error};
use crate::memory::{Pool, Usage};
use crate::{AdapterInfo, GpuOptions};

const OPTIONAL_FEATURES: [(wgpu::Features, &str); 2] = [
    (wgpu::Features::TIMESTAMP_QUERY, "timestamp-query"),
    // Shaders reach the bits of a float64 by way of a 64-bit integer.
    (wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64), "shader-f64"),
];

/// A weak GPU does this many multiply-adds in under a second. Systems reset one that is busy for two.
const WORK_LIMIT: u64 = 1 << 34;
/// The same for a graphics card, which only has enough workgroups of a deep product to run at once with this much.
const CARD_WORK_LIMIT: u64 = 1 << 37;

fn check_software(software: bool, options: GpuOptions) -> Result<()> {
    ensure!(options.allow_software || !software, Device, "gpu", "the only GPU adapter is a software one");
    Ok(())
}

/// Natively an adapter may offer less than WebGPU promises, and every kernel counts on.
fn check_limits(limits: &wgpu::Limits) -> Result<()> {
    let enough = limits.max_storage_buffers_per_shader_stage >= 8
        && limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) >= 256
        && limits.max_compute_workgroup_storage_size >= 16 << 10;
    ensure!(enough, Device, "gpu", "the GPU adapter is below WebGPU's default limits");
    Ok(())
}

impl Gpu {
    /// Fails unless this device, already open, can stand in for one opened with `options`.
    pub fn suits(&self, options: GpuOptions) -> Result<()> {
        let too_generous = options.default_limits && !self.options.default_limits;
        ensure!(!too_generous, Device, "gpu", "the GPU is already open with its adapter's limits");
        check_software(self.info.software, options)
    }

    pub async fn open(options: GpuOptions) -> Result<Arc<Self>> {
        let missing = || error!(Device, "gpu", "no GPU adapter is available");
        // Outside a page or a worker, making an instance would panic.
        if cfg!(target_family = "wasm") && !wgpu::util::is_browser_webgpu_supported().await {
            return Err(missing());
        }
        // The debug flags would look for Vulkan's validation layers in every debug build.
        let flags = wgpu::InstanceFlags::empty();
        let descriptor =
            wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let preference = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let descriptor = if cfg!(target_family = "wasm") { descriptor } else { descriptor.with_env() };
        let adapter = wgpu::Instance::new(descriptor).request_adapter(&preference).await;
        let adapter = adapter.map_err(|_| missing())?;
        let about = adapter.get_info();
        let software = about.device_type == wgpu::DeviceType::Cpu;
        check_software(software, options)?;
        check_limits(&adapter.limits())?;

        let optional = OPTIONAL_FEATURES
            .iter()
            .filter(|(feature, _)| options.optional_features && adapter.features().contains(*feature));
        let limits = if options.default_limits { wgpu::Limits::default() } else { adapter.limits() };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: optional
                .clone()
                .fold(wgpu::Features::empty(), |all, (feature, _)| all | *feature),
            required_limits: limits.clone(),
            ..Default::default()
        };
        let features = optional.map(|&(_, name)| name);
        #[cfg(not(target_family = "wasm"))]
        let matrix_side = cooperative::side(&adapter).filter(|_| options.cooperative_matrices);
        #[cfg(not(target_family = "wasm"))]
        let (descriptor, features) = (
            if matrix_side.is_some() { cooperative::request(descriptor) } else { descriptor },
            features.chain(matrix_side.map(|_| "cooperative-matrix")),
        );
        let opened = adapter.request_device(&descriptor).await;
        let (device, queue) =
            opened.map_err(|cause| error!(Device, "gpu", "the adapter gave no device: {cause}"))?;

        let watch = Arc::new(Watch::default());
        let on_loss = watch.clone();
        // A page may share the device, and make errors of its own. Natively the default would be to panic.
        #[cfg(not(target_family = "wasm"))]
        {
            let on_error = watch.clone();
            device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error.fail(&error.to_string())));
        }
        device.set_device_lost_callback(move |_, _| on_loss.lose());

        // Some drivers address a buffer with a signed word.
        let allowed = [limits.max_storage_buffer_binding_size, limits.max_buffer_size, i32::MAX as u64];
        let max_buffer_bytes =
            allowed.into_iter().fold(options.max_buffer_bytes.max(256), u64::min) / 256 * 256;
        let info = AdapterInfo {
            name: about.name,
            backend: about.backend.to_str(),
            software,
            features: features.collect(),
            max_tensor_bytes: (crate::MAX_ELEMENTS as u64 * 16).min(isize::MAX as u64),
            max_buffer_bytes,
            max_kernel_buffers: (limits.max_storage_buffers_per_shader_stage as usize).min(16),
        };
        let is_card = about.device_type == wgpu::DeviceType::DiscreteGpu;
        let work_limit = (128 * max_buffer_bytes).min(if is_card { CARD_WORK_LIMIT } else { WORK_LIMIT });
        Ok(Arc::new(Self {
            info,
            options,
            queue: Mutex::new(Queue::new(&device, queue)),
            device,
            pool: Mutex::new(Pool::new()),
            staging: Arc::new(Mutex::new(Pool::new())),
            blocks: 0.into(),
            usage: Usage::new(),
            memory_limit: u64::MAX.into(),
            work_limit: work_limit / if software { 16 } else { 1 },
            #[cfg(not(target_family = "wasm"))]
            matrix_side,
            watch,
        }))
    }
}
