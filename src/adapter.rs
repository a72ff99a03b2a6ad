//! How a GPU is asked for, and how it describes itself.

/// How to open a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// Accept an adapter that only emulates a GPU.
    pub allow_software: bool,
    /// Keep to WebGPU's default limits, rather than the adapter's own.
    pub default_limits: bool,
    /// Use the optional features that the adapter offers. No result depends on them, beyond the last
    /// digits of a float64 maths function or matrix product.
    pub optional_features: bool,
    /// Multiply large float16 matrices on the adapter's matrix units, with float32 sums, where Vulkan offers that.
    /// It rests on an experimental feature of wgpu, and has only been tested on a software adapter.
    pub cooperative_matrices: bool,
    /// Keep buffers to this size, if the device allows more, and dispatches to a length in proportion. Larger work is
    /// split, so a low figure shows on small tensors how large ones behave.
    pub max_buffer_bytes: u64,
}

impl Default for GpuOptions {
    fn default() -> Self {
        Self {
            allow_software: true,
            default_limits: false,
            optional_features: true,
            cooperative_matrices: false,
            max_buffer_bytes: u64::MAX,
        }
    }
}

/// The adapter behind a GPU device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// Its name, as far as the platform tells.
    pub name: String,
    /// The API that drives it, such as `vulkan` or `webgpu`.
    pub backend: &'static str,
    /// Whether it only emulates a GPU.
    pub software: bool,
    /// The optional features in use, by their WebGPU names.
    pub features: Vec<&'static str>,
    /// The most bytes that one tensor's storage may take.
    pub max_tensor_bytes: u64,
    /// The most bytes in one buffer. A larger tensor is kept in several.
    pub max_buffer_bytes: u64,
    /// The most buffers that one kernel may read and write.
    pub max_kernel_buffers: usize,
}
