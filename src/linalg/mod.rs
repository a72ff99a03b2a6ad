//! Linear algebra on batches of float32 or float64 matrices, with gradients, as in `torch.linalg`.
//!
//! The last two dimensions of a tensor are its matrices. A matrix with no answer, such as a singular one in
//! [`inv`], gives an error that names its place in the batch: at the call on the CPU, and at the read on a GPU.
//!
//! ```
//! use tenrec::{Device, Tensor, Tolerance, linalg};
//!
//! let a = Tensor::from_slice(&[4.0f32, 1.0, 1.0, 3.0], [2, 2], &Device::auto()?)?;
//! let (values, vectors) = linalg::eigh(&a, linalg::Uplo::Lower)?;
//! let rebuilt = (&vectors * &values)?.matmul(&vectors.mt()?)?;
//! assert!(rebuilt.allclose(&a, Tolerance::default())?);
//! # Ok::<(), tenrec::Error>(())
//! ```

// These work on untracked tensors of shape [count, rows, columns].
mod batch;
mod elimination;
mod householder;
mod spectrum;

// These are the public operations, with their checks and gradients.
mod decompose;
mod determinant;
mod least_squares;
mod norm;
mod power;
mod solve;

pub use decompose::{QrMode, Uplo, cholesky, eigh, eigvalsh, qr, svd, svdvals};
pub use determinant::{det, slogdet};
pub use least_squares::{Cutoff, LeastSquares, lstsq, matrix_rank, pinv};
pub use norm::{Norm, Order, cross, matrix_norm, norm, vector_norm};
pub use power::{matrix_exp, matrix_power};
pub use solve::{Triangle, inv, solve, solve_triangular};
