//! Roots, exponentials, logarithms, and the circular, hyperbolic and special functions.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::{Operand, Takes, in_place, pointwise};
use crate::error::{Result, ensure};
use crate::kernel::Op;
use crate::kernel::maths::Function::{self, *};
use crate::{Tensor, no_grad};

/// A gradient, from the output's gradient and one saved tensor.
type Formula = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// Which tensor a [`Formula`] is written in.
#[derive(Clone, Copy)]
enum By {
    Input(Formula),
    Output(Formula),
}

use By::{Input, Output};

impl Tensor {
    fn function(&self, function: Function, gradient: By) -> Result<Self> {
        self.smooth(function.name(), |x| x.unary(Op::Function(function)), gradient)
    }

    fn smooth(
        &self,
        op: &'static str,
        forward: impl FnOnce(&Self) -> Result<Self>,
        gradient: By,
    ) -> Result<Self> {
        pointwise(op, Takes::AsFloat, [self.into()], |[x]| {
            let y = no_grad(|| forward(x))?;
            let (saved, formula) = match gradient {
                Input(formula) => (x, formula),
                Output(formula) => (&y, formula),
            };
            y.record(op).wrt(x, [saved], move |g, [saved]| formula(g, saved)).finish()
        })
    }

    /// The square root.
    pub fn sqrt(&self) -> Result<Self> {
        self.smooth("sqrt", |x| x.unary(Op::Sqrt), Output(|g, y| g / (y * 2)))
    }

    /// `1 / sqrt(input)`.
    pub fn rsqrt(&self) -> Result<Self> {
        self.smooth("rsqrt", |x| x.sqrt()?.reciprocal(), Output(|g, y| (g * -0.5) * y.pow(3)?))
    }

    /// `e` to the power `input`.
    pub fn exp(&self) -> Result<Self> {
        self.function(Exp, Output(|g, y| g * y))
    }

    /// 2 to the power `input`.
    pub fn exp2(&self) -> Result<Self> {
        self.function(Exp2, Output(|g, y| g * (y * LN_2)))
    }

    /// `exp(input) - 1`, accurate near zero.
    pub fn expm1(&self) -> Result<Self> {
        self.function(Expm1, Output(|g, y| g * (y + 1)))
    }

    /// The natural logarithm.
    pub fn log(&self) -> Result<Self> {
        self.function(Log, Input(|g, x| g / x))
    }

    /// The logarithm to base 2.
    pub fn log2(&self) -> Result<Self> {
        self.function(Log2, Input(|g, x| g / (x * LN_2)))
    }

    /// The logarithm to base 10.
    pub fn log10(&self) -> Result<Self> {
        self.function(Log10, Input(|g, x| g / (x * LN_10)))
    }

    /// `log(1 + input)`, accurate near zero.
    pub fn log1p(&self) -> Result<Self> {
        self.function(Log1p, Input(|g, x| g / (x + 1)))
    }

    /// `log(exp(input) + exp(other))`, without overflow.
    pub fn logaddexp<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        pointwise("logaddexp", Takes::Floats, [self.into(), other.into()], |[a, b]| {
            let y = a.binary(Op::Function(Logaddexp), b)?;
            let share = |g: &Self, [own, other]: [&Self; 2]| g * (own - other)?.sigmoid();
            y.record("logaddexp").wrt(a, [a, b], share).wrt(b, [b, a], share).finish()
        })
    }

    /// `1 / (1 + exp(-input))`.
    pub fn sigmoid(&self) -> Result<Self> {
        self.function(Sigmoid, Output(|g, y| g * (1 - y) * y))
    }

    /// The sine.
    pub fn sin(&self) -> Result<Self> {
        self.function(Sin, Input(|g, x| g * x.cos()))
    }

    /// The cosine.
    pub fn cos(&self) -> Result<Self> {
        self.function(Cos, Input(|g, x| g * x.sin()?.neg()))
    }

    /// The tangent.
    pub fn tan(&self) -> Result<Self> {
        self.function(Tan, Output(|g, y| g * (y.square()? + 1)))
    }

    /// The inverse sine.
    pub fn asin(&self) -> Result<Self> {
        self.function(Asin, Input(|g, x| g * (1 - x.square()?)?.rsqrt()))
    }

    /// The inverse cosine.
    pub fn acos(&self) -> Result<Self> {
        self.function(Acos, Input(|g, x| g * (1 - x.square()?)?.rsqrt()?.neg()))
    }

    /// The inverse tangent.
    pub fn atan(&self) -> Result<Self> {
        self.function(Atan, Input(|g, x| g / (x.square()? + 1)))
    }

    /// The angle of the point `(other, input)`.
    pub fn atan2<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        fn turn(g: &Tensor, [across, along]: [&Tensor; 2]) -> Result<Tensor> {
            let radius = (across.square()? + along.square())?;
            g * across * radius.eq(0)?.choose(0, radius.reciprocal())?
        }
        pointwise("atan2", Takes::AsFloat, [self.into(), other.into()], |[y, x]| {
            let angle = y.binary(Op::Function(Atan2), x)?;
            angle
                .record("atan2")
                .wrt(y, [x, y], turn)
                .wrt(x, [y, x], |g, saved| turn(g, saved)?.neg())
                .finish()
        })
    }

    /// `sqrt(input² + other²)`, without overflow.
    pub fn hypot<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        pointwise("hypot", Takes::Floats, [self.into(), other.into()], |[a, b]| {
            let (y, share) =
                (a.binary(Op::Function(Hypot), b)?, |g: &Self, [side, y]: [&Self; 2]| g * (side / y));
            y.record("hypot").wrt(a, [a, &y], share).wrt(b, [b, &y], share).finish()
        })
    }

    /// The hyperbolic sine.
    pub fn sinh(&self) -> Result<Self> {
        self.function(Sinh, Input(|g, x| g * x.cosh()))
    }

    /// The hyperbolic cosine.
    pub fn cosh(&self) -> Result<Self> {
        self.function(Cosh, Input(|g, x| g * x.sinh()))
    }

    /// The hyperbolic tangent.
    pub fn tanh(&self) -> Result<Self> {
        self.function(Tanh, Output(|g, y| g * (1 - y.square()?)))
    }

    /// The inverse hyperbolic sine.
    pub fn asinh(&self) -> Result<Self> {
        self.function(Asinh, Input(|g, x| g * (x.square()? + 1)?.rsqrt()))
    }

    /// The inverse hyperbolic cosine.
    pub fn acosh(&self) -> Result<Self> {
        self.function(
            Acosh,
            Input(|g, x| match x.is_complex() {
                // One root of the product would have the wrong sign left of the imaginary axis.
                true => g / ((x + 1)?.sqrt()? * (x - 1)?.sqrt()),
                false => g * (x.square()? - 1)?.rsqrt(),
            }),
        )
    }

    /// The inverse hyperbolic tangent.
    pub fn atanh(&self) -> Result<Self> {
        self.function(Atanh, Input(|g, x| g / (1 - x.square()?)))
    }

    /// The error function.
    pub fn erf(&self) -> Result<Self> {
        self.function(Erf, Input(|g, x| g * (x.square()?.neg()?.exp()? * FRAC_2_SQRT_PI)))
    }

    /// `1 - erf(input)`, accurate where that is small.
    pub fn erfc(&self) -> Result<Self> {
        self.function(Erfc, Input(|g, x| g * (x.square()?.neg()?.exp()? * -FRAC_2_SQRT_PI)))
    }

    /// The inverse of the error function.
    pub fn erfinv(&self) -> Result<Self> {
        self.function(Erfinv, Output(|g, y| g * (y.square()?.exp()? / FRAC_2_SQRT_PI)))
    }

    /// The logarithm of the gamma function's magnitude.
    pub fn lgamma(&self) -> Result<Self> {
        self.function(Lgamma, Input(|g, x| g * x.digamma()))
    }

    /// The derivative of `lgamma`. It can be differentiated three more times.
    pub fn digamma(&self) -> Result<Self> {
        self.function(Digamma, Input(|g, x| g * x.polygamma(1)))
    }

    fn polygamma(&self, order: i32) -> Result<Self> {
        ensure!(order <= 3, Gradient, "digamma", "derivatives past the third are not available");
        let y = self.constant(order).binary(Op::Function(Polygamma), self)?;
        y.record("digamma").wrt(self, [self], move |g, [x]| g * x.polygamma(order + 1)).finish()
    }
}

in_place! {
    sqrt_ = sqrt(), rsqrt_ = rsqrt(), exp_ = exp(), exp2_ = exp2(), expm1_ = expm1(),
    log_ = log(), log2_ = log2(), log10_ = log10(), log1p_ = log1p(), logaddexp_ = logaddexp(other),
    sigmoid_ = sigmoid(), sin_ = sin(), cos_ = cos(), tan_ = tan(), asin_ = asin(), acos_ = acos(),
    atan_ = atan(), atan2_ = atan2(other), hypot_ = hypot(other), sinh_ = sinh(), cosh_ = cosh(),
    tanh_ = tanh(), asinh_ = asinh(), acosh_ = acosh(), atanh_ = atanh(), erf_ = erf(), erfc_ = erfc(),
    erfinv_ = erfinv(), lgamma_ = lgamma(), digamma_ = digamma(),
}
