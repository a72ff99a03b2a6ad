//! Softmax and its logarithm.

use crate::error::{Result, named};
use crate::ops::Takes;
use crate::{DType, Reduce, Tensor, no_grad};

/// Longer rows are too much work for the one GPU workgroup that the softmax kernel gives each.
const LONGEST_ROW: usize = 1 << 17;

impl Tensor {
    /// The exponentials along `dim`, scaled to sum to one.
    pub fn softmax(&self, dim: isize) -> Result<Self> {
        softmax(self, dim, None)
    }

    /// The logarithm of `softmax`, computed without it.
    pub fn log_softmax(&self, dim: isize) -> Result<Self> {
        log_softmax(self, dim, None)
    }
}

/// The exponentials along `dim`, scaled to sum to one. The input is first converted to `dtype`, if one is given.
pub fn softmax(input: &Tensor, dim: isize, dtype: Option<DType>) -> Result<Tensor> {
    normalise("softmax", input, dim, dtype, false)
}

/// The logarithm of `softmax`, computed without it. The input is first converted to `dtype`, if one is given.
pub fn log_softmax(input: &Tensor, dim: isize, dtype: Option<DType>) -> Result<Tensor> {
    normalise("log_softmax", input, dim, dtype, true)
}

fn normalise(
    op: &'static str,
    input: &Tensor,
    dim: isize,
    dtype: Option<DType>,
    log: bool,
) -> Result<Tensor> {
    let along = input.dim(op, dim)?;
    let rest = input.shape().iter().skip(along);
    let (len, span) = (rest.clone().next().copied().unwrap_or(1), rest.product::<usize>());
    let total = move |x: &Tensor| x.sum(Reduce::keeping(dim));
    named(op, || input.to(dtype.unwrap_or(input.dtype())))?.widened(op, Takes::Floats, |x| {
        let y = no_grad(|| {
            if x.numel() == 0 || (len == span && len <= LONGEST_ROW) {
                if along + 1 >= x.ndim() {
                    return x.snapshot().softmax(log).map(Tensor::new);
                }
                let rows = x.snapshot().reshaped(&[&x.shape()[..along], &[span]].concat())?.softmax(log)?;
                return rows.reshaped(x.shape()).map(Tensor::new);
            }
            let greatest = x.amax(Reduce::keeping(dim))?;
            let powers = (x - &greatest)?.exp()?;
            if log { x - greatest - total(&powers)?.log()? } else { &powers / total(&powers) }?
                .packed(op, None)
        })?;
        y.record(op)
            .wrt(
                x,
                [&y],
                move |g, [y]| if log { g - y.exp()? * total(g) } else { y * (g - total(&(g * y)?)) },
            )
            .finish()
    })
}
