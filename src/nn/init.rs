//! Ways to fill a parameter, as in `torch.nn.init`. Each writes with gradients off, and returns the tensor.

use std::f64::consts::SQRT_2;

use crate::error::{Result, ensure, named};
use crate::ops::{Takes, choices};
use crate::{Generator, Operand, Tensor, no_grad};

choices! {
    /// The function after a layer, which decides how large its weights should be.
    #[derive(Default)]
    Nonlinearity {
        /// None.
        Linear = "linear",
        /// None, after a convolution.
        Conv1d = "conv1d",
        /// None, after a convolution.
        Conv2d = "conv2d",
        /// None, after a convolution.
        Conv3d = "conv3d",
        /// The sigmoid.
        Sigmoid = "sigmoid",
        /// The hyperbolic tangent.
        Tanh = "tanh",
        /// ReLU.
        Relu = "relu",
        /// Leaky ReLU.
        #[default]
        LeakyRelu = "leaky_relu",
        /// SELU.
        Selu = "selu",
    }
}

choices! {
    /// Which pass keeps its variance.
    #[derive(Default)]
    Fan {
        /// The forward one.
        #[default]
        In = "fan_in",
        /// The backward one.
        Out = "fan_out",
    }
}

/// The options of [`kaiming_uniform_`] and [`kaiming_normal_`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Kaiming {
    /// The negative slope of a leaky ReLU.
    pub a: f64,
    /// Which pass keeps its variance.
    pub mode: Fan,
    /// The function after the layer.
    pub nonlinearity: Nonlinearity,
}

/// The options of [`trunc_normal_`].
#[derive(Clone, Copy, Debug)]
pub struct TruncNormal {
    /// The mean before it is cut.
    pub mean: f64,
    /// The standard deviation before it is cut.
    pub std: f64,
    /// The least value.
    pub a: f64,
    /// The greatest value.
    pub b: f64,
}

impl Default for TruncNormal {
    fn default() -> Self {
        Self { mean: 0.0, std: 1.0, a: -2.0, b: 2.0 }
    }
}

/// The factor for weights that keeps the variance through a function. `param` is a leaky ReLU's slope.
pub fn calculate_gain(nonlinearity: Nonlinearity, param: Option<f64>) -> f64 {
    match nonlinearity {
        Nonlinearity::Tanh => 5.0 / 3.0,
        Nonlinearity::Relu => SQRT_2,
        Nonlinearity::LeakyRelu => (2.0 / (1.0 + param.unwrap_or(0.01).powi(2))).sqrt(),
        Nonlinearity::Selu => 0.75,
        _ => 1.0,
    }
}

/// The inputs and the outputs that one element of a weight connects.
fn fans(op: &'static str, tensor: &Tensor) -> Result<[f64; 2]> {
    let shape = tensor.shape();
    ensure!(shape.len() >= 2, Shape, op, "a weight needs at least two dimensions, but has shape {shape:?}");
    Ok([shape[1], shape[0]].map(|size| (size * shape[2..].iter().product::<usize>()).max(1) as f64))
}

/// Fills a tensor with a function of standard random numbers, uniform or `normal`.
fn random(
    op: &'static str,
    tensor: &Tensor,
    generator: Option<&Generator>,
    normal: bool,
    shape: &dyn Fn(Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let options = (Takes::Floats.check(op, tensor.dtype())?.arithmetic(), tensor.device());
    let generator = generator.unwrap_or(Generator::global());
    named(op, || {
        let standard = if normal {
            generator.randn(tensor.shape(), options)
        } else {
            generator.rand(tensor.shape(), options)
        };
        no_grad(|| tensor.copy_(shape(standard?)))
    })
}

/// Fills it with numbers that are uniform between `a` and `b`.
pub fn uniform_(tensor: &Tensor, a: f64, b: f64, generator: Option<&Generator>) -> Result<Tensor> {
    ensure!(a <= b, Argument, "uniform_", "the range from {a} to {b} is empty");
    random("uniform_", tensor, generator, false, &|unit| (unit * (b - a))? + a)
}

/// Fills it with normal random numbers.
pub fn normal_(tensor: &Tensor, mean: f64, std: f64, generator: Option<&Generator>) -> Result<Tensor> {
    ensure!(std >= 0.0, Argument, "normal_", "the standard deviation must not be negative, but is {std}");
    random("normal_", tensor, generator, true, &|unit| (unit * std)? + mean)
}

/// Fills it with normal random numbers that lie between `a` and `b`.
pub fn trunc_normal_(
    tensor: &Tensor,
    TruncNormal { mean, std, a, b }: TruncNormal,
    generator: Option<&Generator>,
) -> Result<Tensor> {
    const OP: &str = "trunc_normal_";
    ensure!(
        std > 0.0 && a <= b,
        Argument,
        OP,
        "it needs a positive deviation and a range, not {std} and {a} to {b}"
    );
    random(OP, tensor, generator, false, &|unit| {
        let [low, high] = [a, b].map(|end| unit.constant((end - mean) / std / SQRT_2).erf());
        // The ends of the range of erf would give infinities, and so the bounds, however far away they are.
        let edge = 1.0 - f64::from(f32::EPSILON) / 2.0;
        ((low?.lerp(high, unit)?.clamp(-edge, edge)?.erfinv()? * (std * SQRT_2))? + mean)?.clamp(a, b)
    })
}

/// Fills it with one value.
pub fn constant_<'a>(tensor: &Tensor, val: impl Into<Operand<'a>>) -> Result<Tensor> {
    named("constant_", || no_grad(|| tensor.fill_(val)))
}

/// Fills it with zeros.
pub fn zeros_(tensor: &Tensor) -> Result<Tensor> {
    constant_(tensor, 0)
}

/// Fills it with ones.
pub fn ones_(tensor: &Tensor) -> Result<Tensor> {
    constant_(tensor, 1)
}

/// Makes a matrix the identity.
pub fn eye_(tensor: &Tensor) -> Result<Tensor> {
    tensor.check_rank("eye_", "the tensor", 2)?;
    no_grad(|| tensor.copy_(Tensor::eye(tensor.shape()[0], tensor.shape()[1], tensor.device())))
}

/// Numbers of mean zero and this deviation.
fn spread(
    op: &'static str,
    tensor: &Tensor,
    std: f64,
    normal: bool,
    generator: Option<&Generator>,
) -> Result<Tensor> {
    let bound = std * 3f64.sqrt();
    named(op, || {
        if normal { normal_(tensor, 0.0, std, generator) } else { uniform_(tensor, -bound, bound, generator) }
    })
}

fn xavier(
    op: &'static str,
    tensor: &Tensor,
    gain: f64,
    normal: bool,
    generator: Option<&Generator>,
) -> Result<Tensor> {
    spread(op, tensor, gain * (2.0 / fans(op, tensor)?.iter().sum::<f64>()).sqrt(), normal, generator)
}

fn kaiming(
    op: &'static str,
    tensor: &Tensor,
    options: Kaiming,
    normal: bool,
    generator: Option<&Generator>,
) -> Result<Tensor> {
    let fan = fans(op, tensor)?[usize::from(options.mode == Fan::Out)];
    spread(op, tensor, calculate_gain(options.nonlinearity, Some(options.a)) / fan.sqrt(), normal, generator)
}

/// Fills a weight with uniform numbers of Glorot and Bengio's variance, which suits both passes.
pub fn xavier_uniform_(tensor: &Tensor, gain: f64, generator: Option<&Generator>) -> Result<Tensor> {
    xavier("xavier_uniform_", tensor, gain, false, generator)
}

/// Fills a weight with normal numbers of Glorot and Bengio's variance, which suits both passes.
pub fn xavier_normal_(tensor: &Tensor, gain: f64, generator: Option<&Generator>) -> Result<Tensor> {
    xavier("xavier_normal_", tensor, gain, true, generator)
}

/// Fills a weight with uniform numbers of He's variance, which suits rectifiers.
pub fn kaiming_uniform_(tensor: &Tensor, options: Kaiming, generator: Option<&Generator>) -> Result<Tensor> {
    kaiming("kaiming_uniform_", tensor, options, false, generator)
}

/// Fills a weight with normal numbers of He's variance, which suits rectifiers.
pub fn kaiming_normal_(tensor: &Tensor, options: Kaiming, generator: Option<&Generator>) -> Result<Tensor> {
    kaiming("kaiming_normal_", tensor, options, true, generator)
}
