//! Hyperbolic functions and their inverses.

use std::f64::consts::LN_2;

use super::exponential::{bounded_expm1, exp, exp_bound, log1p};
use super::real::{Condition, Real, rarely};

/// Past this, adding one to a square changes nothing, and the square soon overflows.
const LARGE: f64 = 1e9;

/// `e^a / 2`, which is finite a little longer than `e^a`.
#[inline(always)]
fn half_exp<R: Real>(a: R) -> R {
    let root = exp(a * 0.5);
    (root * 0.5).pinned() * root
}

#[inline(always)]
pub(super) fn sinh<R: Real>(x: R) -> R {
    let a = x.abs();
    let t = bounded_expm1(a);
    rarely!(a.above(exp_bound::<R>()) => half_exp(a), else (t + t / (t + 1.0)) * 0.5).copysign(x)
}

#[inline(always)]
pub(super) fn cosh<R: Real>(x: R) -> R {
    let a = x.abs();
    let e = bounded_expm1(a) + 1.0;
    rarely!(a.above(exp_bound::<R>()) => half_exp(a), else (e + e.recip()) * 0.5)
}

#[inline(always)]
pub(super) fn tanh<R: Real>(x: R) -> R {
    // This form is exactly one once it saturates, even where division is inexact.
    let t = bounded_expm1((x.abs() * -2.0).at_least(-40.0));
    (t / (t + 2.0)).copysign(x)
}

/// `log(1 + small)`, or `log(2a)` where `a` is large.
#[inline(always)]
fn area<R: Real>(a: R, small: R) -> R {
    let large = a.above(LARGE);
    log1p(large.select(a - 1.0, small)) + a.of(0.0).unless(large, LN_2)
}

#[inline(always)]
pub(super) fn asinh<R: Real>(x: R) -> R {
    let (a, square) = (x.abs(), x * x);
    area(a, a + square / ((square + 1.0).sqrt() + 1.0)).copysign(x)
}

#[inline(always)]
pub(super) fn acosh<R: Real>(x: R) -> R {
    let t = (x - 1.0).pinned();
    area(x, t + (t * (t + 2.0)).sqrt()).unless(x.below(1.0), f64::NAN)
}

#[inline(always)]
pub(super) fn atanh<R: Real>(x: R) -> R {
    let a = x.abs();
    let ordinary = log1p((a + a) / (-a + 1.0)) * 0.5;
    ordinary.unless(a.is(1.0), f64::INFINITY).unless(a.above(1.0), f64::NAN).copysign(x)
}
