//! Common compositions, each of which is worth one loop of its own.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI};

use super::exponential::{exp, log, log1p};
use super::hyperbolic::tanh;
use super::real::{Condition, Real};
use super::special::erf;
use super::trigonometric::sin_near_zero;

/// The factor and the cubic coefficient inside the tanh form of GELU.
pub(crate) const GELU_TANH: [f64; 2] = [FRAC_2_SQRT_PI * FRAC_1_SQRT_2, 0.044715];

#[inline(always)]
pub(super) fn sigmoid<R: Real>(x: R) -> R {
    let small = exp(-x.abs());
    small.unless(x.above(0.0), 1.0) / (small + 1.0)
}

#[inline(always)]
pub(super) fn logaddexp<R: Real>(x: R, y: R) -> R {
    // Equal infinities have no difference.
    let gap = (x - y).abs().unless(x.eq(y), 0.0);
    (x.lt(y).select(y, x) + log1p(exp(-gap))).unless(x.is_nan() | y.is_nan(), f64::NAN)
}

/// 1 where a remainder with the dividend's sign has the wrong one for a quotient that is rounded down, else 0.
#[inline(always)]
pub(super) fn overshoot<R: Real>(rest: R, divisor: R) -> R {
    let opposed = (rest.below(0.0) & divisor.above(0.0)) | (rest.above(0.0) & divisor.below(0.0));
    rest.of(0.0).unless(opposed, 1.0)
}

/// A standard normal number from a uniform one in (0, 1] and another in [0, 1], by Box and Muller's transform.
#[inline(always)]
pub(super) fn gaussian<R: Real>(radial: R, angular: R) -> R {
    (log(radial) * -2.0).abs().sqrt() * sin_near_zero((angular - 0.5) * PI)
}

#[inline(always)]
pub(super) fn gelu<R: Real>(x: R) -> R {
    x * 0.5 * (erf(x * FRAC_1_SQRT_2) + 1.0)
}

#[inline(always)]
pub(super) fn gelu_tanh<R: Real>(x: R) -> R {
    let [factor, cubic] = GELU_TANH;
    x * 0.5 * (tanh(x * (x * x).mul_add(x.of(factor * cubic), x.of(factor))) + 1.0)
}
