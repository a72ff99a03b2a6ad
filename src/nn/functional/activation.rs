//! Activations.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::error::{Result, named};
use crate::kernel::Op;
use crate::kernel::maths::{Function, GELU_TANH};
use crate::ops::{Takes, choices, in_place};
use crate::{DType, Reduce, Tensor, no_grad};

/// Longer rows are too much work for the one GPU workgroup that the softmax kernel gives each.
const LONGEST_ROW: usize = 1 << 17;

choices! {
    /// Which form of [`gelu`] to use.
    #[derive(Default)]
    Approximate {
        /// The exact one, with the error function.
        #[default]
        None = "none",
        /// The one with a hyperbolic tangent.
        Tanh = "tanh",
    }
}

impl Tensor {
    /// `max(input, 0)`.
    pub fn relu(&self) -> Result<Self> {
        self.widened("relu", Takes::Numbers, |x| {
            let y = x.binary(Op::Max, &x.constant(0))?;
            y.record("relu").wrt(x, [&y], |g, [y]| y.le(0)?.choose(0, g)).finish()
        })
    }

    /// The exponentials along `dim`, scaled to sum to one.
    pub fn softmax(&self, dim: isize) -> Result<Self> {
        softmax(self, dim, None)
    }

    /// The logarithm of `softmax`, computed without it.
    pub fn log_softmax(&self, dim: isize) -> Result<Self> {
        log_softmax(self, dim, None)
    }
}

in_place!(relu_ = relu());

/// `max(input, 0)`.
pub fn relu(input: &Tensor) -> Result<Tensor> {
    input.relu()
}

/// `input` times the standard normal distribution's probability of being below it.
pub fn gelu(input: &Tensor, approximate: Approximate) -> Result<Tensor> {
    const SQRT_2_OVER_PI: f64 = GELU_TANH[0];
    const CUBIC: f64 = GELU_TANH[1];
    let function = if approximate == Approximate::Tanh { Function::GeluTanh } else { Function::Gelu };
    let odd_part = move |x: &Tensor| match approximate {
        Approximate::None => (x * FRAC_1_SQRT_2)?.erf(),
        Approximate::Tanh => (x * ((x.square()? * (CUBIC * SQRT_2_OVER_PI))? + SQRT_2_OVER_PI))?.tanh(),
    };
    // One saved tensor and one formula, rather than those of every step.
    let gradient = move |g: &Tensor, [x]: [&Tensor; 1]| {
        let odd = odd_part(x)?;
        let slope = match approximate {
            Approximate::None => (x.square()? * -0.5)?.exp()? * SQRT_2_OVER_PI,
            Approximate::Tanh => {
                (1 - odd.square()?)? * ((x.square()? * (3.0 * CUBIC * SQRT_2_OVER_PI))? + SQRT_2_OVER_PI)
            }
        };
        g * (((odd + 1)? + x * slope)? * 0.5)
    };
    input.widened("gelu", Takes::Floats, |x| {
        x.unary(Op::Function(function))?.record("gelu").wrt(x, [x], gradient).finish()
    })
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
