//! Windows that are sums of cosines.

use std::f64::consts::TAU;

use crate::ops::Takes;
use crate::{Create, DType, Result, Tensor};

/// `terms` are the weights of the cosines of 0, 1 and 2 turns over the window.
fn window(op: &'static str, len: usize, periodic: bool, terms: [f64; 3], options: Create) -> Result<Tensor> {
    options.build(op, &[len], DType::Float32, |dtype, device| {
        let dtype = Takes::Floats.check(op, dtype)?.arithmetic();
        if len <= 1 {
            return Tensor::ones([len], device);
        }
        let angle =
            (Tensor::arange(0, len, 1, (dtype, device))? * (TAU / (len - usize::from(!periodic)) as f64))?;
        let sum = ((angle.cos()? * terms[1])? + terms[0])?;
        if terms[2] == 0.0 { Ok(sum) } else { sum + (angle * 2)?.cos()? * terms[2] }
    })
}

/// The Hann window. A `periodic` one, which suits `stft`, is a longer symmetric one without its last element.
pub fn hann_window(window_length: usize, periodic: bool, options: impl Into<Create>) -> Result<Tensor> {
    window("hann_window", window_length, periodic, [0.5, -0.5, 0.0], options.into())
}

/// The Hamming window.
pub fn hamming_window(window_length: usize, periodic: bool, options: impl Into<Create>) -> Result<Tensor> {
    window("hamming_window", window_length, periodic, [0.54, -0.46, 0.0], options.into())
}

/// The Blackman window.
pub fn blackman_window(window_length: usize, periodic: bool, options: impl Into<Create>) -> Result<Tensor> {
    window("blackman_window", window_length, periodic, [0.42, -0.5, 0.08], options.into())
}
