//! What profiling reports.

use std::sync::Arc;
use std::time::Duration;

/// One kernel that ran while a device was being profiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelProfile {
    /// The routine, such as `map`, `reduce` or `matmul`.
    pub name: &'static str,
    /// The total size of the buffers that it read and wrote.
    pub bytes: u64,
    /// How long it took. A GPU without timestamp queries cannot tell.
    pub time: Option<Duration>,
    /// The source of its shader, on a GPU. Kernels that ran the same shader share it.
    pub wgsl: Option<Arc<str>>,
}
