//! Circular functions and their inverses.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, PI};

use super::coefficients::{ASIN, ATAN, PI_PARTS, SIN, TAN};
use super::real::{Condition, Fit, Real, rarely};

/// `x + x³ * fit(x²)`.
#[inline(always)]
fn odd<R: Real>(x: R, fit: &Fit) -> R {
    let z = x * x;
    (x * z).mul_add(z.polynomial(fit), x)
}

/// `sin(r)` for `|r| <= π/2`. The polynomial can round past one, where `asin` and `acos` have no value.
#[inline(always)]
pub(super) fn sin_near_zero<R: Real>(r: R) -> R {
    odd(r, &SIN).at_most(1.0).at_least(-1.0)
}

/// `x - turns * π`, exact for the angles that are not [`is_large`].
#[inline(always)]
fn subtract_turns<R: Real>(x: R, turns: R) -> R {
    x.reduce(turns, R::pick(PI_PARTS.0, PI_PARTS.1))
}

/// Gives an odd function's `value` the sign of a zero `x`, which range reduction loses.
#[inline(always)]
fn keep_zero<R: Real>(x: R, value: R) -> R {
    x.is(0.0).select(x, value)
}

#[inline(always)]
fn is_large<R: Real>(x: R) -> R::Condition {
    x.abs().above(R::pick(4096.0, 1e6))
}

/// `sin(x + shift * π/2)` for a large `x`.
#[inline(always)]
fn large_sine<R: Real>(x: R, shift: f64) -> R {
    let (r, quadrant) = x.quarter_turns();
    let quadrant = quadrant + shift;
    let sine = sin_near_zero(quadrant.is_odd().select(-r.abs() + FRAC_PI_2, r));
    (quadrant * 0.5).floor().is_odd().select(-sine, sine).unless(x.abs().is(f64::INFINITY), f64::NAN)
}

#[inline(always)]
pub(super) fn sin<R: Real>(x: R) -> R {
    let turns = (x * FRAC_1_PI).round();
    let sine = keep_zero(x, sin_near_zero(subtract_turns(x, turns)));
    rarely!(is_large(x) => large_sine(x, 0.0), else turns.is_odd().select(-sine, sine))
}

#[inline(always)]
pub(super) fn cos<R: Real>(x: R) -> R {
    let turns = (x * FRAC_1_PI).floor();
    let sine = sin_near_zero(subtract_turns(x, turns + 0.5));
    // Near zero the polynomial ends within a rounding of one, and must reach it.
    let cosine = turns.is_odd().select(sine, -sine).unless(x.abs().below(R::pick(2e-4, 1e-8)), 1.0);
    rarely!(is_large(x) => large_sine(x, 1.0), else cosine)
}

/// `tan(r + quadrant * π/2)` for `|r| <= π/4`.
#[inline(always)]
pub(super) fn tangent<R: Real>(r: R, quadrant: R) -> R {
    let t = odd(r, &TAN);
    quadrant.is_odd().select(-t.recip(), t)
}

#[inline(always)]
pub(super) fn tan<R: Real>(x: R) -> R {
    let quadrant = (x * FRAC_2_PI).round();
    rarely!(is_large(x) => {
        let (r, quadrant) = x.quarter_turns();
        tangent(r, quadrant).unless(x.abs().is(f64::INFINITY), f64::NAN)
    }, else keep_zero(x, tangent(subtract_turns(x, quadrant * 0.5), quadrant)))
}

/// `asin(|x|)` up to one half, and `acos(|x|) / 2` beyond, with which of the two it is.
#[inline(always)]
fn arcsine<R: Real>(x: R) -> (R, R::Condition) {
    let (a, beyond) = (x.abs(), x.abs().above(0.5));
    let angle = odd(beyond.select(((-a + 1.0) * 0.5).sqrt(), a), &ASIN);
    (angle.unless(a.above(1.0), f64::NAN), beyond)
}

#[inline(always)]
pub(super) fn asin<R: Real>(x: R) -> R {
    let (angle, beyond) = arcsine(x);
    beyond.select(angle * -2.0 + FRAC_PI_2, angle).copysign(x)
}

#[inline(always)]
pub(super) fn acos<R: Real>(x: R) -> R {
    let (angle, beyond) = arcsine(x);
    beyond.select(x.below(0.0).select(angle * -2.0 + PI, angle * 2.0), -angle.copysign(x) + FRAC_PI_2)
}

#[inline(always)]
pub(super) fn atan<R: Real>(x: R) -> R {
    let (a, steep) = (x.abs(), x.abs().above(1.0));
    let angle = odd(steep.select(a.at_most(1e30).recip(), a), &ATAN);
    steep.select(-angle + FRAC_PI_2, angle).copysign(x)
}

/// The greater of two magnitudes, the lesser divided by it, and whether `y` is the greater.
#[inline(always)]
fn slope<R: Real>(y: R, x: R) -> (R, R, R::Condition) {
    let (x, y) = (x.abs(), y.abs());
    let steep = x.lt(y);
    let (lesser, greater) = (steep.select(x, y), steep.select(y, x));
    // WGSL does not divide by the largest floats.
    let scale = x.of(1.0).unless(greater.above(1e30), 0.125);
    let ratio = (lesser * scale).pinned() / (greater * scale).pinned();
    (greater, ratio.unless(x.eq(y), 1.0).unless(greater.is(0.0), 0.0), steep)
}

#[inline(always)]
pub(super) fn atan2<R: Real>(y: R, x: R) -> R {
    let (_, ratio, steep) = slope(y, x);
    let angle = odd(ratio, &ATAN);
    let angle = steep.select(-angle + FRAC_PI_2, angle);
    let angle = x.of(1.0).copysign(x).below(0.0).select(-angle + PI, angle);
    angle.copysign(y).unless(x.is_nan() | y.is_nan(), f64::NAN)
}

#[inline(always)]
pub(super) fn hypot<R: Real>(x: R, y: R) -> R {
    let (greater, ratio, _) = slope(y, x);
    let direct = x.mul_add(x, y * y).sqrt();
    rarely!(!(greater.above(1e-15) & greater.below(1e18)) | x.is_nan() | y.is_nan() => {
        (greater * ratio.mul_add(ratio, x.of(1.0)).sqrt())
            .unless(x.is_nan() | y.is_nan(), f64::NAN)
            .unless((x.abs().is(f64::INFINITY) & !x.is_nan()) | (y.abs().is(f64::INFINITY) & !y.is_nan()), f64::INFINITY)
    }, else direct)
}
