//! The maths functions, written once for every lane and precision.
//!
//! Each is generic over [`Real`]. The CPU lane runs it on SIMD vectors, and the GPU lane traces it into
//! WGSL, whose own functions are too loosely specified to use. All are accurate to within 8 units in the
//! last place, and most to 3, with or without a fused multiply-add.

mod coefficients;
mod composite;
mod exponential;
mod hyperbolic;
mod real;
mod special;
mod trigonometric;

pub(crate) use composite::GELU_TANH;
pub(crate) use exponential::{bounded_exp, exp, exp_bound, log};
pub(crate) use real::{Condition, Real};

/// One function as a type, so that a lane can compile a loop for it alone.
pub(crate) trait Formula {
    /// A function of one operand ignores `y`.
    fn apply<R: Real>(x: R, y: R) -> R;
}

/// Something to do with the [`Formula`] of a [`Function`].
pub(crate) trait Visitor {
    type Output;
    fn visit<F: Formula>(self) -> Self::Output;
}

macro_rules! functions {
    ($($variant:ident = $module:ident::$name:ident($($operand:ident),+),)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($variant,)*
        }

        impl Function {
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$variant => [$(stringify!($operand)),+].len(),)*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }

            pub fn accept<V: Visitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$variant => {
                        struct $variant;
                        impl Formula for $variant {
                            #[inline(always)]
                            fn apply<R: Real>(x: R, y: R) -> R {
                                let [$($operand),+, ..] = [x, y];
                                $module::$name($($operand),+)
                            }
                        }
                        visitor.visit::<$variant>()
                    })*
                }
            }
        }
    };
}

functions! {
    Exp = exponential::exp(x),
    Exp2 = exponential::exp2(x),
    Expm1 = exponential::expm1(x),
    Log = exponential::log(x),
    Log2 = exponential::log2(x),
    Log10 = exponential::log10(x),
    Log1p = exponential::log1p(x),
    Pow = exponential::pow(x, y),
    Sin = trigonometric::sin(x),
    Cos = trigonometric::cos(x),
    Tan = trigonometric::tan(x),
    Asin = trigonometric::asin(x),
    Acos = trigonometric::acos(x),
    Atan = trigonometric::atan(x),
    Atan2 = trigonometric::atan2(y, x),
    Hypot = trigonometric::hypot(x, y),
    Sinh = hyperbolic::sinh(x),
    Cosh = hyperbolic::cosh(x),
    Tanh = hyperbolic::tanh(x),
    Asinh = hyperbolic::asinh(x),
    Acosh = hyperbolic::acosh(x),
    Atanh = hyperbolic::atanh(x),
    Sigmoid = composite::sigmoid(x),
    Logaddexp = composite::logaddexp(x, y),
    Overshoot = composite::overshoot(rest, divisor),
    Gaussian = composite::gaussian(radial, angular),
    Gelu = composite::gelu(x),
    GeluTanh = composite::gelu_tanh(x),
    Erf = special::erf(x),
    Erfc = special::erfc(x),
    Erfinv = special::erfinv(x),
    Lgamma = special::lgamma(x),
    Digamma = special::digamma(x),
    Polygamma = special::polygamma(n, x),
}
