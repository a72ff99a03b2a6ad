//! The error and gamma families.

use std::f64::consts::PI;

use super::coefficients::{DIGAMMA, ERF, ERFC, ERFINV, ERFINV_TAIL, LGAMMA, STIRLING};
use super::exponential::{exp, exp_of_sum, log};
use super::real::{Condition, Real, rarely};
use super::trigonometric::{sin_near_zero, tangent};

const INFINITY: f64 = f64::INFINITY;
const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// `erfc(a) * e^(a²)` for `a >= 0`.
#[inline(always)]
fn scaled_erfc<R: Real>(a: R) -> R {
    let t = a.mul_add(a.of(0.4), a.of(1.0)).recip();
    t * t.polynomial(&ERFC)
}

#[inline(always)]
pub(super) fn erf<R: Real>(x: R) -> R {
    let a = x.abs().at_most(7.0);
    let tail = -(scaled_erfc(a) * exp(-(a * a))) + 1.0;
    a.below(1.0).select(a * (a * a).polynomial(&ERF), tail).copysign(x)
}

#[inline(always)]
pub(super) fn erfc<R: Real>(x: R) -> R {
    let a = x.abs().at_most(30.0);
    let high = a.high();
    let tail = scaled_erfc(a) * exp_of_sum(-(high * high), (high - a).pinned() * (high + a));
    x.below(0.0).select(-tail + 2.0, tail).unless(x.is(0.0), 1.0)
}

#[inline(always)]
pub(super) fn erfinv<R: Real>(x: R) -> R {
    let a = x.abs();
    let w = -log((-a + 1.0).pinned() * (a + 1.0));
    let ratio = rarely!(!w.below(5.0) => {
        w.sqrt().polynomial(&ERFINV_TAIL).unless(a.is(1.0), INFINITY).unless(a.above(1.0), f64::NAN)
    }, else w.polynomial(&ERFINV));
    ratio * x
}

/// `lgamma(a)` for `a >= 0`.
#[inline(always)]
fn positive_lgamma<R: Real>(a: R) -> R {
    let (log, small) = (log(a), a.below(1.0));
    // The fit leaves out the zeros at one and two, so that values near them keep their digits.
    let zeros = (a - 1.0).pinned() * small.select(a, (a - 2.0).pinned());
    let near = zeros * small.select(a + 1.0, a).polynomial(&LGAMMA) - small.select(log, a.of(0.0));
    let inverse = a.at_most(1e30).recip();
    let series = inverse.mul_add((inverse * inverse).polynomial(&STIRLING), a.of(HALF_LN_TAU - 0.5));
    a.below(3.0).select(near, (a - 0.5).mul_add((log - 1.0).pinned(), series))
}

#[inline(always)]
pub(super) fn lgamma<R: Real>(x: R) -> R {
    let a = x.abs();
    let positive = positive_lgamma(a);
    rarely!(x.below(0.0) => {
        let fraction = (a - a.round()).pinned().abs();
        let reflected = -log(sin_near_zero(fraction * PI) * (1.0 / PI) * a) - positive;
        a.below(1e-17).select(positive, reflected).unless(a.eq(a.floor()), INFINITY)
    }, else positive.unless(x.is(1.0) & !x.is_nan(), 0.0))
}

#[inline(always)]
pub(super) fn digamma<R: Real>(x: R) -> R {
    let negative = x.below(0.0);
    let a = negative.select(-x + 1.0, x);
    // Six steps of the recurrence, summed in pairs, reach the range of the series.
    let near = a.at_most(1e9);
    let pairs = near * (near + 5.0);
    let steps =
        near.mul_add(a.of(2.0), a.of(5.0)) * (pairs.recip() + (pairs + 4.0).recip() + (pairs + 6.0).recip());
    let small = a.below(6.0);
    let shifted = small.select(a + 6.0, a);
    let inverse = shifted.at_most(1e30).recip();
    let z = inverse * inverse;
    let positive =
        log(shifted) - z.mul_add(z.polynomial(&DIGAMMA), inverse * 0.5) - steps.unless(!small, 0.0);
    rarely!(negative => {
        let quadrant = (x * 2.0).round();
        let minus_cotangent = tangent((x - quadrant * 0.5).pinned() * PI, quadrant + 1.0);
        minus_cotangent.mul_add(x.of(PI), positive).unless(x.eq(x.floor()), f64::NAN)
    }, else x.is(0.0).select(x.of(INFINITY).copysign(-x), positive))
}

/// The Hurwitz zeta function for a whole `s >= 2` and `q > 0`, by the Euler–Maclaurin formula.
#[inline(always)]
fn zeta<R: Real>(s: R, q: R) -> R {
    /// `B(2k) / (2k)!`
    const BERNOULLI: [f64; 7] = [
        1.0 / 12.0,
        -1.0 / 720.0,
        1.0 / 30240.0,
        -1.0 / 1209600.0,
        1.0 / 47900160.0,
        -691.0 / 1307674368000.0,
        1.0 / 74724249600.0,
    ];
    let steps = R::pick(6, 14);
    let mut sum = q.of(0.0);
    for step in 0..steps {
        sum = sum + small_power((q + f64::from(step)).recip(), s);
    }
    let shifted = q + f64::from(steps);
    let inverse = shifted.recip();
    let (mut series, mut term) = (shifted / (s - 1.0) + 0.5, s * inverse);
    for (k, &coefficient) in BERNOULLI.iter().enumerate() {
        series = term.mul_add(q.of(coefficient), series);
        term = term * (s + (2 * k + 1) as f64) * (s + (2 * k + 2) as f64) * inverse * inverse;
    }
    sum + series * small_power(inverse, s)
}

/// `x^s` for `s` of 2, 3 or 4.
#[inline(always)]
fn small_power<R: Real>(x: R, s: R) -> R {
    x * x * x.unless(s.below(2.5), 1.0) * x.unless(s.below(3.5), 1.0)
}

/// The `n`th derivative of [`digamma`], for `n` of 1, 2 or 3.
#[inline(always)]
pub(super) fn polygamma<R: Real>(n: R, x: R) -> R {
    let negative = x.below(0.0);
    let factorial = n.unless(n.is(3.0), 6.0);
    let positive = factorial * zeta(n + 1.0, negative.select(-x + 1.0, x).at_most(1e30));
    rarely!(negative => {
        let quadrant = (x * 2.0).round();
        let t = tangent((x - quadrant * 0.5).pinned() * PI, quadrant + 1.0);
        let derivative = n.is(2.0).select(t * 2.0, (t * t * 6.0 + 2.0).unless(n.is(1.0), 1.0));
        derivative * (t * t + 1.0) * small_power(x.of(PI), n + 1.0) - positive
    }, else n.is(2.0).select(-positive, positive))
}
