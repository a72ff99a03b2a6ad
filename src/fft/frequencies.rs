//! The frequencies of a transform, and their order.

use crate::error::{Result, TryVec, named};
use crate::ops::Takes;
use crate::{Create, DType, Dims, Tensor};

fn shift(op: &'static str, input: &Tensor, dim: Dims, by: fn(isize) -> isize) -> Result<Tensor> {
    named(op, || {
        let dims = dim.0.unwrap_or_else(|| (0..input.ndim() as isize).collect());
        let shifts = dims.iter().map(|&dim| Ok(by(input.size(dim)? as isize))).try_vec()?;
        if dims.is_empty() { input.copy() } else { input.roll(shifts, Some(&dims)) }
    })
}

/// Puts the frequencies in rising order, with zero in the middle, along some dimensions or by default all.
pub fn fftshift(input: &Tensor, dim: impl Into<Dims>) -> Result<Tensor> {
    shift("fftshift", input, dim.into(), |size| size / 2)
}

/// The inverse of `fftshift`.
pub fn ifftshift(input: &Tensor, dim: impl Into<Dims>) -> Result<Tensor> {
    shift("ifftshift", input, dim.into(), |size| size - size / 2)
}

/// The first `count` frequencies of `n` samples, of which those from `negative` on are below zero.
fn frequencies(
    op: &'static str,
    [n, count, negative]: [usize; 3],
    d: f64,
    options: Create,
) -> Result<Tensor> {
    options.build(op, &[count], DType::Float32, |dtype, device| {
        let index = Tensor::arange(0, count, 1, (DType::Int32, device))?;
        let cycles = (&index - index.ge(negative)?.to(DType::Int64)? * n)?;
        cycles.to(Takes::Inexact.check(op, dtype)?.to_real().arithmetic())? * (n as f64 * d).recip()
    })
}

/// The frequency of each result of `fft`, for `n` samples that are `d` apart.
pub fn fftfreq(n: usize, d: f64, options: impl Into<Create>) -> Result<Tensor> {
    frequencies("fftfreq", [n, n, n.div_ceil(2)], d, options.into())
}

/// The frequency of each result of `rfft`, for `n` samples that are `d` apart.
pub fn rfftfreq(n: usize, d: f64, options: impl Into<Create>) -> Result<Tensor> {
    frequencies("rfftfreq", [n, n / 2 + 1, n / 2 + 1], d, options.into())
}
