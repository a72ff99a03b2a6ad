//! Tensors with PyTorch's answers, on a GPU through wgpu and on the CPU through SIMD.
//!
//! Operations check their arguments at once, and elementwise work then waits to be fused into the kernel
//! that needs it. Nothing has to be compiled, traced or freed by hand.
//!
//! ```
//! use tenrec::{Device, Tensor};
//!
//! let device = Device::auto()?;
//! let x = Tensor::randn([32, 784], &device)?;
//! let w = Tensor::randn([784, 10], &device)?.requires_grad_(true)?;
//! let loss = (x.matmul(&w)? + 0.5)?.relu()?.mean(..)?;
//! loss.backward()?;
//! let grad: ndarray::ArrayD<f32> = w.grad().expect("w is tracked").to_ndarray()?;
//! assert_eq!(grad.shape(), [784, 10]);
//! # Ok::<(), tenrec::Error>(())
//! ```
//!
//! # Features
//!
//! All four are on by default.
//!
//! | Feature | Adds | Through |
//! | --- | --- | --- |
//! | `gpu` | The GPU lane. Without it, [`Device::auto`] gives the CPU. | wgpu |
//! | `linalg` | Decompositions and solvers | faer |
//! | `fft` | Fourier transforms | rustfft |
//! | `io` | safetensors, NumPy's formats and checkpoints | serde_json, rawzip, miniz_oxide |

// Without a feature, the parts of the core that only it uses remain.
#![cfg_attr(
    not(all(feature = "gpu", feature = "fft", feature = "io", feature = "linalg")),
    allow(dead_code, unused_imports)
)]

mod adapter;
mod dtype;
mod error;
mod layout;
mod memory;
mod profile;
mod scalar;
mod slot;

mod kernel;

mod cpu;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;

mod engine;

mod tensor;

mod ops;

pub mod autograd;

#[cfg(feature = "fft")]
pub mod fft;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "linalg")]
pub mod linalg;
pub mod nn;
pub mod optim;

#[cfg(all(feature = "js", target_family = "wasm"))]
mod js;

pub use adapter::{AdapterInfo, GpuOptions};
pub use dtype::{DType, Element};
pub use engine::{Device, DeviceInfo};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use layout::{MAX_ELEMENTS, MAX_RANK};
pub use memory::Stats;
pub use ndarray;
pub use num_complex::{Complex32, Complex64};
pub use ops::*;
pub use profile::KernelProfile;
pub use scalar::Scalar;
pub use tensor::tape::{is_grad_enabled, no_grad};
pub use tensor::{Tensor, TensorId, Tensors};

#[cfg(doctest)]
mod manual;
