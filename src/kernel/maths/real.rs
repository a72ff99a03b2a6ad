//! The arithmetic that the maths functions are written in.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// The outcome of comparing [`Real`]s.
pub(crate) trait Condition<R>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    fn select(self, then: R, otherwise: R) -> R;

    /// Like `select`, for a rare case: `then` is skipped when no element needs it.
    fn rarely(self, then: impl FnOnce() -> R, otherwise: R) -> R;
}

/// A floating-point value in a lane: a SIMD vector, or a variable of a shader.
pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    type Condition: Condition<Self>;
    /// Whether it is float64 rather than float32.
    const DOUBLE: bool;

    /// A constant in the same lane as `self`.
    fn of(self, value: f64) -> Self;
    /// `self * factor + term`, fused where that is fast.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn floor(self) -> Self;
    fn round(self) -> Self;
    fn lt(self, other: Self) -> Self::Condition;
    fn eq(self, other: Self) -> Self::Condition;
    fn is_nan(self) -> Self::Condition;
    /// 2 to the power `self`, a whole number for which that is a normal float.
    fn two_to_the(self) -> Self;
    /// A positive finite value as `mantissa * 2^exponent`, with the mantissa in [√½, √2).
    fn split(self) -> (Self, Self);
    /// The value with the lower half of its digits cleared, so that products of two such are exact.
    fn high(self) -> Self;
    /// The same value, which a compiler may not regroup with the arithmetic around it.
    fn pinned(self) -> Self;
    /// A finite angle of any size as `remainder + quadrant * π/2`, with the remainder within ±π/4.
    fn quarter_turns(self) -> (Self, Self);

    /// The single- or double-precision form of a constant.
    #[inline(always)]
    fn pick<T>(single: T, double: T) -> T {
        if Self::DOUBLE { double } else { single }
    }

    #[inline(always)]
    fn below(self, bound: f64) -> Self::Condition {
        self.lt(self.of(bound))
    }

    #[inline(always)]
    fn above(self, bound: f64) -> Self::Condition {
        self.of(bound).lt(self)
    }

    #[inline(always)]
    fn is(self, value: f64) -> Self::Condition {
        self.eq(self.of(value))
    }

    /// Keeps NaN.
    #[inline(always)]
    fn at_most(self, bound: f64) -> Self {
        self.above(bound).select(self.of(bound), self)
    }

    /// Keeps NaN.
    #[inline(always)]
    fn at_least(self, bound: f64) -> Self {
        self.below(bound).select(self.of(bound), self)
    }

    /// `self`, but `value` where `condition` holds.
    #[inline(always)]
    fn unless(self, condition: Self::Condition, value: f64) -> Self {
        condition.select(self.of(value), self)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.of(1.0) / self
    }

    /// Whether a whole number is odd.
    #[inline(always)]
    fn is_odd(self) -> Self::Condition {
        (self * 0.5).floor().lt(self * 0.5)
    }

    /// `self - count * constant`, for a constant given as parts whose products with `count` are exact.
    #[inline(always)]
    fn reduce(self, count: Self, parts: &[f64]) -> Self {
        let mut rest = self;
        for &part in parts {
            rest = count.mul_add(self.of(-part), rest).pinned();
        }
        rest
    }

    #[inline(always)]
    fn polynomial(self, fit: &Fit) -> Self {
        let x = if fit.centre == 0.0 { self } else { self - fit.centre };
        x.horner(Self::pick(fit.single, fit.double))
    }

    /// The polynomial with these coefficients, from the highest power down.
    #[inline(always)]
    fn horner(self, coefficients: &[f64]) -> Self {
        let mut sum = self.of(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = sum.mul_add(self, self.of(coefficient));
        }
        sum
    }
}

/// A polynomial in `x - centre` for each precision, from the highest power down.
pub(crate) struct Fit {
    pub centre: f64,
    pub single: &'static [f64],
    pub double: &'static [f64],
}

/// [`Condition::rarely`], with the closure inlined so that it keeps the caller's instruction set.
macro_rules! rarely {
    ($condition:expr => $then:expr, else $otherwise:expr) => {
        $condition.rarely(
            #[inline(always)]
            || $then,
            $otherwise,
        )
    };
}

pub(super) use rarely;
