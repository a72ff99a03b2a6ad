//! The parts of neural networks. The JavaScript suite compares each layer with PyTorch's own results.

mod attention;
mod minilm;
mod modules;
mod norms;
mod quantized;
mod windows;

use tenrec::autograd::{GradOptions, grad};
use tenrec::{DType, Device, Generator, Result, Tensor};

use crate::support::{assert_close, values};

/// Tracked normal numbers, which are the same for one seed on every device and in both precisions.
fn leaf(seed: u64, shape: &[usize], dtype: DType, device: &Device) -> Result<Tensor> {
    Generator::new(seed).randn(shape, device)?.to(dtype)?.requires_grad_(true)
}

/// A function's result, and the gradients of the sum of its sines.
fn with_gradients(inputs: &[Tensor], function: impl Fn(&[Tensor]) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    let result = function(inputs)?;
    let gradients = grad(&[result.sin()?.sum(..)?], inputs, GradOptions::default())?;
    Ok([result].into_iter().chain(gradients.into_iter().flatten()).collect())
}

#[track_caller]
fn assert_all_close(actual: &[Tensor], expected: &[Tensor], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert_eq!(actual.shape(), expected.shape());
        assert_close(actual, &values(expected).expect("it can be read"), tolerance);
    }
}
