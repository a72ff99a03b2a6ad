//! Exponentials, logarithms and powers.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use super::coefficients::{EXP, LN_2_PARTS, LOG, LOG_TAIL, LOG10_2_PARTS};
use super::real::{Condition, Real, rarely};

const INFINITY: f64 = f64::INFINITY;

/// Within this bound, `e^x` is a normal float.
#[inline(always)]
pub(crate) fn exp_bound<R: Real>() -> f64 {
    R::pick(87.0, 708.0)
}

/// `e^r - 1` for `|r| <= ln(2) / 2`.
#[inline(always)]
fn expm1_near_zero<R: Real>(r: R) -> R {
    (r * r).mul_add(r.polynomial(&EXP), r)
}

/// `x` as `r + n * ln(2)`, returned as `(r, n)`.
#[inline(always)]
fn halvings<R: Real>(x: R) -> (R, R) {
    let n = (x * LOG2_E).round();
    (x.reduce(n, R::pick(LN_2_PARTS.0, LN_2_PARTS.1)), n)
}

/// `e^r * 2^n`, where `x` is the whole exponent and tells overflow and underflow.
#[inline(always)]
fn grow<R: Real>(x: R, r: R, n: R) -> R {
    let mantissa = expm1_near_zero(r) + 1.0;
    let far = R::pick(110.0, 760.0);
    rarely!(x.abs().above(exp_bound::<R>()) => {
        // Two steps reach the subnormals and infinity, which one power of two cannot.
        let half = (n * 0.5).floor();
        let scaled = (mantissa * half.two_to_the()).pinned() * (n - half).two_to_the();
        scaled.unless(x.above(far), INFINITY).unless(x.below(-far), 0.0)
    }, else mantissa * n.two_to_the())
}

#[inline(always)]
pub(crate) fn exp<R: Real>(x: R) -> R {
    let (r, n) = halvings(x);
    grow(x, r, n)
}

/// `e^x` within [`exp_bound`].
#[inline(always)]
pub(crate) fn bounded_exp<R: Real>(x: R) -> R {
    let (r, n) = halvings(x);
    (expm1_near_zero(r) + 1.0) * n.two_to_the()
}

/// `e^(high + low)`, without rounding the sum.
#[inline(always)]
pub(super) fn exp_of_sum<R: Real>(high: R, low: R) -> R {
    let x = high + low;
    let n = (x * LOG2_E).round();
    let parts = R::pick(LN_2_PARTS.0, LN_2_PARTS.1);
    grow(x, high.reduce(n, &parts[..1]) + low.reduce(n, &parts[1..]), n)
}

#[inline(always)]
pub(super) fn exp2<R: Real>(x: R) -> R {
    let n = x.round();
    grow(x * LN_2, (x - n).pinned() * LN_2, n)
}

/// `e^x - 1` within [`exp_bound`].
#[inline(always)]
pub(super) fn bounded_expm1<R: Real>(x: R) -> R {
    let (r, n) = halvings(x);
    let scale = n.two_to_the();
    scale.mul_add(expm1_near_zero(r), (scale - 1.0).pinned())
}

#[inline(always)]
pub(super) fn expm1<R: Real>(x: R) -> R {
    rarely!(x.abs().above(exp_bound::<R>()) => exp(x) - 1.0, else bounded_expm1(x).copysign(x))
}

/// The logarithm of `x`'s mantissa, and its exponent.
#[inline(always)]
fn log_parts<R: Real>(x: R) -> (R, R) {
    let (mantissa, exponent) = x.split();
    let f = (mantissa - 1.0).pinned();
    let s = f / (f + 2.0);
    let z = s * s;
    (s.mul_add(z.mul_add(z.polynomial(&LOG), -f), f), exponent)
}

/// Gives a logarithm its values at zero, at infinity and outside its domain.
#[inline(always)]
fn log_limits<R: Real>(x: R, ordinary: R) -> R {
    rarely!(!(x.above(0.0) & x.below(INFINITY)) => {
        x.unless(x.below(0.0), f64::NAN).unless(x.is(0.0), -INFINITY)
    }, else ordinary)
}

/// `exponent * constant + rest`, for a constant in two parts.
#[inline(always)]
fn with_exponent<R: Real>(rest: R, exponent: R, parts: (&[f64], &[f64])) -> R {
    let parts = R::pick(parts.0, parts.1);
    exponent.mul_add(rest.of(parts[0]), exponent.mul_add(rest.of(parts[1]), rest))
}

#[inline(always)]
pub(crate) fn log<R: Real>(x: R) -> R {
    let (log, exponent) = log_parts(x);
    log_limits(x, with_exponent(log, exponent, LN_2_PARTS))
}

#[inline(always)]
pub(super) fn log2<R: Real>(x: R) -> R {
    let (log, exponent) = log_parts(x);
    log_limits(x, log.mul_add(x.of(LOG2_E), exponent))
}

#[inline(always)]
pub(super) fn log10<R: Real>(x: R) -> R {
    let (log, exponent) = log_parts(x);
    log_limits(x, with_exponent(log * LOG10_E, exponent, LOG10_2_PARTS))
}

#[inline(always)]
pub(super) fn log1p<R: Real>(x: R) -> R {
    let sum = (x + 1.0).pinned();
    let lost = x - (sum - 1.0).pinned();
    let (log, exponent) = log_parts(sum);
    log_limits(sum, with_exponent(log + lost / sum.at_most(1e30), exponent, LN_2_PARTS).copysign(x))
}

/// The logarithm of a positive finite `x` as `high + low`, where `high` has half the digits.
#[inline(always)]
fn long_log<R: Real>(x: R) -> (R, R) {
    let (mantissa, exponent) = x.split();
    let (f, sum) = ((mantissa - 1.0).pinned(), mantissa + 1.0);
    let s = f / sum;
    let (s_high, sum_high) = (s.high(), sum.high());
    let sum_low = mantissa - (sum_high - 1.0).pinned();
    let s_low = ((f - s_high * sum_high).pinned() - s_high * sum_low) / sum;
    // A large power magnifies even the rounding of the cubic term, so that too is found in two parts.
    let square = s_high * s_high;
    let cube = square.high() * s_high;
    let cubic = (cube * (2.0 / 3.0)).high();
    let cube_low = (square - square.high()).pinned().mul_add(s_high, s * s_high * s_low * 3.0);
    let cubic_low = ((cube - cubic * 1.5).pinned() + cube_low) * (2.0 / 3.0);
    let z = s * s;
    let parts = R::pick(LN_2_PARTS.0, LN_2_PARTS.1);
    let (whole, lead) = (exponent * parts[0], s_high * 2.0);
    let rest = (s * z * z).mul_add(z.polynomial(&LOG_TAIL), s_low * 2.0 + cubic_low) + exponent * parts[1];
    let high = (whole + lead + cubic + rest).high();
    (high, (((whole - high).pinned() + lead).pinned() + cubic).pinned() + rest)
}

#[inline(always)]
pub(super) fn pow<R: Real>(x: R, y: R) -> R {
    let base = x.abs();
    let (log_high, log_low) = long_log(base);
    // The bound only keeps the products finite: such a power overflows or underflows all the same.
    let power = y.at_most(1e30).at_least(-1e30);
    let high = power.high();
    let ordinary = exp_of_sum(high * log_high, (power - high).pinned().mul_add(log_high, power * log_low));
    rarely!(!(x.above(0.0) & x.below(INFINITY)) | y.is_nan() => {
        let (zero, infinite) = (base.is(0.0), base.is(INFINITY));
        let magnitude = ordinary
            .unless(zero | infinite, 0.0)
            .unless((zero & y.below(0.0)) | (infinite & y.above(0.0)), INFINITY);
        let whole = y.floor().eq(y);
        (whole & y.is_odd())
            .select(magnitude.copysign(x), magnitude)
            .unless((x.below(0.0) & !infinite & !whole) | x.is_nan() | y.is_nan(), f64::NAN)
            .unless((y.is(0.0) & !y.is_nan()) | (x.is(1.0) & !x.is_nan()), 1.0)
    }, else ordinary)
}
