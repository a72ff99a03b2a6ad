//! The transform of each row, with its gradient, which every other is made of.

use std::f64::consts::PI;

use crate::error::TryVec;
use crate::kernel::Routine;
use crate::kernel::fft::{Fft, Form};
use crate::layout::check_shape;
use crate::nn::functional::{Pad, pad};
use crate::{DType, Result, Tensor, no_grad};

const OP: &str = "fft";

/// Cuts the last dimension to `len`, or fills it up with zeros.
pub(super) fn resized(x: &Tensor, len: usize) -> Result<Tensor> {
    match len.checked_sub(x.size(-1)?) {
        Some(0) => Ok(x.clone()),
        Some(more) => pad(x, [0, more.try_into().unwrap_or(isize::MAX)], Pad::default()),
        None => x.narrow(-1, 0, len),
    }
}

/// Transforms the last dimension, which has the width and kind that `task.from` says.
pub(super) fn transform(x: &Tensor, task: Fft) -> Result<Tensor> {
    let adjoint = Fft { from: task.to, to: task.from, inverse: !task.inverse, ..task };
    let gradient = move |g: &Tensor, []: [&Tensor; 0]| match (task.from, task.to) {
        (Form::Real, Form::Half) => transform(&(g * shares(g, task.len, [1.0, 0.5])?)?, adjoint),
        (Form::Half, _) => {
            transform(g, adjoint).and_then(|half| &half * shares(&half, task.len, [1.0, 2.0])?)
        }
        (Form::Real, _) => transform(g, Fft { to: Form::Complex, ..adjoint })?.re(),
        (Form::Complex, _) => transform(g, adjoint),
    };
    no_grad(|| compute(x, task))?.record(OP).wrt(x, [], gradient).finish()
}

/// For each number in a half row, `single` if it is its own mirror image, and otherwise `double`.
fn shares(half: &Tensor, len: usize, [single, double]: [f64; 2]) -> Result<Tensor> {
    let index = Tensor::coordinate(half.device(), &[len / 2 + 1], 0);
    let is_double = (index.gt(0)? & index.lt(len.div_ceil(2)))?;
    (is_double.to(half.dtype().to_real())? * (double - single))? + single
}

fn compute(x: &Tensor, task: Fft) -> Result<Tensor> {
    let (device, complex) = (x.device(), x.dtype().to_complex());
    let dtype = if task.to == Form::Real { complex.to_real() } else { complex };
    let shape = [&x.shape()[..x.ndim() - 1], &[task.to.width(task.len)]].concat();
    device.check_room(OP, check_shape(OP, &shape)?, dtype)?;
    if x.numel() == 0 {
        return Tensor::zeros(shape, (dtype, device));
    }
    let mut input = x.snapshot();
    if device.is_gpu() {
        let (rows, direct) = (x.numel() / x.size(-1)?, task.small_factors().is_some());
        let padded = if direct { task.len } else { convolution_len(task.len) };
        // The steps between can need a larger buffer than the device has, though both ends fit.
        if rows > 1 && device.check_room(OP, rows.saturating_mul(padded), complex).is_err() {
            let halves = x.flatten(0, -2)?.chunk(2, 0)?;
            let halves = halves.iter().map(|half| compute(half, task)).try_vec()?;
            return Ok(Tensor::new(Tensor::cat(&halves, 0)?.snapshot().reshaped(&shape)?));
        } else if !direct {
            return bluestein(x, task)?.packed(OP, None);
        }
        input = input.cast(complex)?;
    }
    Ok(Tensor::new(input.produce_all(Routine::Fft(task), &[], &[(dtype, &shape)])?.remove(0)))
}

/// A quick length in which two rows of `len` can be convolved without wrapping.
fn convolution_len(len: usize) -> usize {
    let least = 2 * len - 1;
    let power = least.checked_next_power_of_two().unwrap_or(usize::MAX);
    [5, 6, 7].into_iter().map(|eighths| power / 8 * eighths).find(|&len| len >= least).unwrap_or(power)
}

/// A transform of any length as a convolution with a chirp, since `2jk = j² + k² - (k - j)²`. The products fuse
/// into the passes that read them.
fn bluestein(x: &Tensor, Fft { len, from, to, inverse, scale }: Fft) -> Result<Tensor> {
    let (padded, real) = (convolution_len(len), x.dtype().to_real());
    x.device().check_room(OP, check_shape(OP, &[padded])?, real.to_complex())?;
    // Whole turns are taken off in integers, which leaves an angle within a half turn of zero.
    let index = Tensor::coordinate(x.device(), &[len], 0).to(DType::Int64)?;
    let halves = (((&index * &index)? + len)?.remainder(2 * len)? - len)?.to(DType::Int32)?;
    let angle = (halves.to(real)? * (if inverse { PI } else { -PI } / len as f64))?;
    let chirp = Tensor::complex(&angle.cos()?, &angle.sin()?)?;
    chirp.compute()?;

    let plain = Fft { len: padded, from: Form::Complex, to: Form::Complex, inverse: false, scale: 1.0 };
    let wrapped =
        Tensor::cat(&[resized(&chirp, padded - len + 1)?, chirp.sliced(0, len - 1, len - 1, -1)?], 0)?;
    let filter = compute(&wrapped.conj()?, Fft { scale: 1.0 / padded as f64, ..plain })?;
    // A real row is the real part of the transform of its half, once that counts for its mirror image too.
    let x = match from {
        Form::Half => {
            let shares = shares(x, len, [0.0, 1.0])?;
            Tensor::complex(&(x.re()? * (&shares + 1))?, &(x.im()?.masked_fill(&shares.eq(0)?, 0)? * 2)?)?
        }
        _ => x.clone(),
    };
    let spectrum = compute(&resized(&(x * resized(&chirp, from.width(len))?)?, padded)?, plain)?;
    let convolved = compute(&(spectrum * filter)?, Fft { inverse: true, scale, ..plain })?;
    let result = (resized(&convolved, to.width(len))? * resized(&chirp, to.width(len))?)?;
    if to == Form::Real { result.re() } else { Ok(result) }
}
