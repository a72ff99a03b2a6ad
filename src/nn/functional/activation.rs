//! Activations.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::kernel::maths::{Function, GELU_TANH};
use crate::ops::{Takes, choices, in_place, pointwise};
use crate::{Tensor, no_grad};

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

/// A function of several steps, with one saved tensor and one formula for its gradient.
fn activation(
    op: &'static str,
    input: &Tensor,
    value: impl FnOnce(&Tensor) -> Result<Tensor>,
    gradient: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Tensor> {
    input.widened(op, Takes::Floats, |x| {
        no_grad(|| value(x))?.record(op).wrt(x, [x], move |g, [x]| gradient(g, x)).finish()
    })
}

/// `input` where it is positive, and elsewhere `negative_slope` times it.
pub fn leaky_relu(input: &Tensor, negative_slope: f64) -> Result<Tensor> {
    let bent = move |y: &Tensor, x: &Tensor| x.gt(0)?.choose(y, y * negative_slope);
    activation("leaky_relu", input, |x| bent(x, x), bent)
}

/// `input` where it is positive, and elsewhere `alpha * (exp(input) - 1)`.
pub fn elu(input: &Tensor, alpha: f64) -> Result<Tensor> {
    let gradient = move |g: &Tensor, x: &Tensor| x.gt(0)?.choose(g, (g * alpha)? * x.clamp_max(0)?.exp());
    activation("elu", input, |x| x.gt(0)?.choose(x, x.expm1()? * alpha), gradient)
}

/// `input` times its sigmoid.
pub fn silu(input: &Tensor) -> Result<Tensor> {
    activation(
        "silu",
        input,
        |x| x * x.sigmoid(),
        |g, x| {
            let gate = x.sigmoid()?;
            (g * &gate)? * ((x * (1 - &gate))? + 1)
        },
    )
}

/// `input` times the hyperbolic tangent of its softplus.
pub fn mish(input: &Tensor) -> Result<Tensor> {
    let gate = |x: &Tensor| x.logaddexp(0)?.tanh();
    activation(
        "mish",
        input,
        |x| x * gate(x),
        move |g, x| {
            let gate = gate(x)?;
            g * (&gate + (x * x.sigmoid())? * (1 - gate.square()?))
        },
    )
}

/// `log(1 + exp(beta * input)) / beta`, or `input` itself where `beta * input` is past `threshold`.
pub fn softplus(input: &Tensor, beta: f64, threshold: f64) -> Result<Tensor> {
    let straight = move |x: &Tensor| (x * beta)?.gt(threshold);
    let gradient = move |g: &Tensor, x: &Tensor| straight(x)?.choose(g, g * (x * beta)?.sigmoid());
    activation("softplus", input, |x| straight(x)?.choose(x, (x * beta)?.logaddexp(0)? / beta), gradient)
}

/// The logarithm of the sigmoid, computed without it.
pub fn logsigmoid(input: &Tensor) -> Result<Tensor> {
    activation("logsigmoid", input, |x| x.neg()?.logaddexp(0)?.neg(), |g, x| g * x.neg()?.sigmoid())
}

/// Holds each element between `min_val` and `max_val`. Unlike `clamp`, it has no gradient at either.
pub fn hardtanh(input: &Tensor, min_val: f64, max_val: f64) -> Result<Tensor> {
    const OP: &str = "hardtanh";
    ensure!(min_val <= max_val, Argument, OP, "the least value {min_val} is above the greatest, {max_val}");
    if input.dtype().is_integer() {
        return named(OP, || input.clamp(min_val as i64, max_val as i64));
    }
    activation(
        OP,
        input,
        |x| x.clamp(min_val, max_val),
        move |g, x| (x.le(min_val)? | x.ge(max_val))?.choose(0, g),
    )
}

/// Holds each element between 0 and 6.
pub fn relu6(input: &Tensor) -> Result<Tensor> {
    named("relu6", || hardtanh(input, 0.0, 6.0))
}

/// A straight line from 0 at -3 to 1 at 3, and level beyond.
pub fn hardsigmoid(input: &Tensor) -> Result<Tensor> {
    // PyTorch's slope is a float32 in every precision.
    const SLOPE: f64 = (1f32 / 6.0) as f64;
    activation(
        "hardsigmoid",
        input,
        |x| (x + 3)?.clamp(0, 6)? / 6,
        |g, x| x.abs()?.lt(3)?.choose(g * SLOPE, 0),
    )
}

/// `input` times its `hardsigmoid`.
pub fn hardswish(input: &Tensor) -> Result<Tensor> {
    let gradient = |g: &Tensor, x: &Tensor| x.le(-3)?.choose(0, x.lt(3)?.choose(g * ((x / 3)? + 0.5), g));
    activation("hardswish", input, |x| (x * (x + 3)?.clamp(0, 6))? / 6, gradient)
}

/// The first half of a dimension, times the sigmoid of the second.
pub fn glu(input: &Tensor, dim: isize) -> Result<Tensor> {
    const OP: &str = "glu";
    let (along, shape) = (input.real_dim(OP, dim)?, input.shape());
    ensure!(shape[along].is_multiple_of(2), Shape, OP, "dimension {dim} of shape {shape:?} cannot be halved");
    let half = shape[along] / 2;
    input.widened(OP, Takes::Floats, |x| {
        x.sliced(along, 0, half, 1)? * x.sliced(along, half, half, 1)?.sigmoid()
    })
}

/// `input` where it is positive, and elsewhere `weight` times it. There is one weight, or one for each channel.
pub fn prelu(input: &Tensor, weight: &Tensor) -> Result<Tensor> {
    const OP: &str = "prelu";
    input.check_alike(OP, weight)?;
    let (own, weights) = (input.shape(), weight.shape());
    let fits = weights.len() <= 1 && (weight.numel() == 1 || own.get(1) == weights.first());
    ensure!(fits, Shape, OP, "weights of shape {weights:?} do not fit the channels of shape {own:?}");
    pointwise(OP, Takes::Floats, [input.into(), weight.into()], |[x, weight]| {
        let slopes =
            if weight.numel() == 1 { weight.reshaped(&[])? } else { weight.lying_along(1, x.ndim())? };
        x.gt(0)?.choose(x, x * slopes)
    })
}
