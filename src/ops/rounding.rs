//! Rounding, and holding values within bounds.

use super::{Operand, Takes, in_place, pointwise};
use crate::Tensor;
use crate::error::{Result, error};
use crate::kernel::Op;

/// What [`Tensor::nan_to_num`] puts in the place of each value that is not finite.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replacements {
    /// For NaN.
    pub nan: f64,
    /// For infinity: by default, the dtype's greatest finite value.
    pub posinf: Option<f64>,
    /// For negative infinity: by default, the dtype's least finite value.
    pub neginf: Option<f64>,
}

impl Tensor {
    fn whole(&self, name: &'static str, op: Op) -> Result<Self> {
        pointwise(name, Takes::Reals, [self.into()], |[x]| {
            if x.dtype().is_float() { x.unary(op)?.flat(name, [x]) } else { x.copy() }
        })
    }

    /// Rounds down.
    pub fn floor(&self) -> Result<Self> {
        self.whole("floor", Op::Floor)
    }

    /// Rounds up.
    pub fn ceil(&self) -> Result<Self> {
        self.whole("ceil", Op::Ceil)
    }

    /// Rounds to the nearest whole number, and ties to the even one.
    pub fn round(&self) -> Result<Self> {
        self.whole("round", Op::Round)
    }

    /// Rounds towards zero.
    pub fn trunc(&self) -> Result<Self> {
        self.whole("trunc", Op::Trunc)
    }

    /// What `trunc` drops.
    pub fn frac(&self) -> Result<Self> {
        pointwise("frac", Takes::Floats, [self.into()], |[x]| x - x.unary(Op::Trunc))
    }

    /// The greater of each pair, or NaN if either is.
    pub fn maximum<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.extreme("maximum", Op::Max, other.into(), |own, other| own.lt(other))
    }

    /// The lesser of each pair, or NaN if either is.
    pub fn minimum<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.extreme("minimum", Op::Min, other.into(), |own, other| own.gt(other))
    }

    fn extreme(
        &self,
        name: &'static str,
        op: Op,
        other: Operand,
        loses: fn(&Self, &Self) -> Result<Self>,
    ) -> Result<Self> {
        let share = move |g: &Self, [own, other]: [&Self; 2]| {
            loses(own, other)?.choose(0, own.eq(other)?.choose(g * 0.5, g))
        };
        pointwise(name, Takes::Bounds, [self.into(), other], |[a, b]| {
            a.binary(op, b)?.record(name).wrt(a, [a, b], share).wrt(b, [b, a], share).finish()
        })
    }

    /// Holds each element between `min` and `max`. If they cross, the result is `max`.
    pub fn clamp<'a, 'b>(&self, min: impl Into<Operand<'a>>, max: impl Into<Operand<'b>>) -> Result<Self> {
        pointwise("clamp", Takes::Bounds, [self.into(), min.into(), max.into()], |[x, low, high]| {
            let all = [x, low, high];
            x.binary(Op::Max, low)?
                .binary(Op::Min, high)?
                .record("clamp")
                .wrt(x, all, |g, [x, low, high]| (x.ge(low)? & x.le(high))?.choose(g, 0))
                .wrt(low, all, |g, [x, low, high]| (x.lt(low)? & low.lt(high))?.choose(g, 0))
                .wrt(high, all, |g, [x, low, high]| (x.gt(high)? | high.lt(low))?.choose(g, 0))
                .finish()
        })
    }

    /// Raises each element to at least `min`.
    pub fn clamp_min<'a>(&self, min: impl Into<Operand<'a>>) -> Result<Self> {
        self.bound(Op::Max, min.into(), |x, bound| x.ge(bound))
    }

    /// Lowers each element to at most `max`.
    pub fn clamp_max<'a>(&self, max: impl Into<Operand<'a>>) -> Result<Self> {
        self.bound(Op::Min, max.into(), |x, bound| x.le(bound))
    }

    /// Holds each element between `min` and `max`, of which one may be left out. If they cross, the result is `max`.
    pub fn clip(&self, min: Option<Operand>, max: Option<Operand>) -> Result<Self> {
        match (min, max) {
            (Some(min), Some(max)) => self.clamp(min, max),
            (Some(min), None) => self.clamp_min(min),
            (None, Some(max)) => self.clamp_max(max),
            (None, None) => Err(error!(Argument, "clamp", "at least one of min and max is needed")),
        }
    }

    fn bound(&self, op: Op, bound: Operand, within: fn(&Self, &Self) -> Result<Self>) -> Result<Self> {
        pointwise("clamp", Takes::Bounds, [self.into(), bound], |[x, bound]| {
            x.binary(op, bound)?
                .record("clamp")
                .wrt(x, [x, bound], move |g, [x, bound]| within(x, bound)?.choose(g, 0))
                .wrt(bound, [x, bound], move |g, [x, bound]| (within(bound, x)? & x.ne(bound))?.choose(g, 0))
                .finish()
        })
    }

    /// Replaces NaN and the infinities.
    pub fn nan_to_num(&self, replacements: Replacements) -> Result<Self> {
        if self.is_complex() {
            return self.by_parts(|part| part.nan_to_num(replacements));
        }
        let Replacements { nan, posinf, neginf } = replacements;
        if !self.dtype().is_float() {
            return self.copy();
        }
        let greatest = self.dtype().greatest_float();
        if posinf.or(neginf).is_none() {
            return self.isnan()?.choose(nan, self.clamp(-greatest, greatest));
        }
        let below = self.eq(f64::NEG_INFINITY)?.choose(neginf.unwrap_or(-greatest), self);
        self.isnan()?.choose(nan, self.eq(f64::INFINITY)?.choose(posinf.unwrap_or(greatest), below))
    }
}

in_place! {
    floor_ = floor(), ceil_ = ceil(), round_ = round(), trunc_ = trunc(), frac_ = frac(),
    maximum_ = maximum(other), minimum_ = minimum(other),
    clamp_ = clamp(min, max), clamp_min_ = clamp_min(min), clamp_max_ = clamp_max(max),
    nan_to_num_ = nan_to_num(replacements: Replacements),
}
