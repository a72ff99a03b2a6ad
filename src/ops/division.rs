//! Quotients and remainders.

use super::{Operand, Takes, choices, in_place, pointwise};
use crate::error::{Result, error};
use crate::kernel::Op;
use crate::kernel::maths::Function;
use crate::{Scalar, Tensor, no_grad};

choices! {
    /// How a quotient is made whole.
    Rounding {
        /// Towards zero, as in C.
        Trunc = "trunc",
        /// Downwards, as in Python.
        Floor = "floor",
    }
}

impl Tensor {
    /// `input / other`. Integers give floats.
    pub fn div<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        fn div([a, b]: [&Tensor; 2]) -> Result<Tensor> {
            let y = a.binary(Op::Div, b)?;
            y.record("div")
                .wrt(a, [b], |g, [b]| g / b)
                .wrt(b, [b, &y], |g, [b, y]| (g * (y / b))?.neg())
                .finish()
        }
        let other = other.into();
        let real = || {
            other
                .tensor()
                .map(Self::dtype)
                .or(other.scalar().map(Scalar::dtype))
                .is_some_and(|dtype| !dtype.is_complex())
        };
        if self.is_complex() && real() {
            return pointwise("div", Takes::AsFloat, [self.into(), other], |[a, b]| {
                let divisor = b.re()?;
                a.by_parts(|part| part / &divisor)
            });
        }
        pointwise("div", Takes::AsFloat, [self.into(), other], div)
    }

    /// `input / other`. Integers give floats, unless the quotient is rounded.
    pub fn div_rounded<'a>(&self, other: impl Into<Operand<'a>>, rounding: Option<Rounding>) -> Result<Self> {
        match rounding {
            None => self.div(other),
            Some(rounding) => self.whole_quotient("div", other.into(), rounding),
        }
    }

    /// `input / other`, rounded down.
    pub fn floor_divide<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.whole_quotient("floor_divide", other.into(), Rounding::Floor)
    }

    /// The remainder with the sign of `other`, as in Python.
    pub fn remainder<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.modulo("remainder", other.into(), Rounding::Floor)
    }

    /// The remainder with the sign of `input`, as in C.
    pub fn fmod<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.modulo("fmod", other.into(), Rounding::Trunc)
    }

    /// `1 / input`.
    pub fn reciprocal(&self) -> Result<Self> {
        pointwise("reciprocal", Takes::AsFloat, [self.into()], |[x]| {
            let y = x.constant(1).binary(Op::Div, x)?;
            y.record("reciprocal").wrt(x, [&y], |g, [y]| (g * (y * y))?.neg()).finish()
        })
    }

    fn whole_quotient(&self, op: &'static str, other: Operand, rounding: Rounding) -> Result<Self> {
        pointwise(op, Takes::Reals, [self.into(), other], |[a, b]| {
            no_grad(|| quotient(a, &b.as_divisor(op)?, rounding))?.flat(op, [a, b])
        })
    }

    fn modulo(&self, op: &'static str, other: Operand, rounding: Rounding) -> Result<Self> {
        pointwise(op, Takes::Reals, [self.into(), other], |[a, b]| {
            let y = no_grad(|| {
                let rest = a.binary(Op::Rem, &b.as_divisor(op)?)?;
                if rounding == Rounding::Trunc {
                    Ok(rest)
                } else {
                    overshot(&rest, b)?.choose(&rest + b, &rest)
                }
            })?;
            y.record(op)
                .through(a)
                .wrt(b, [a, b], move |g, [a, b]| (g * a.div_rounded(b, Some(rounding)))?.neg())
                .finish()
        })
    }

    /// The same elements, untracked, on the condition that no integer among them is zero.
    fn as_divisor(&self, op: &'static str) -> Result<Self> {
        let view = self.snapshot();
        let by_zero = move || error!(Arithmetic, op, "an integer is divided by zero");
        Ok(Self::new(match view.known_range() {
            _ if self.dtype().is_float() => view,
            Some((range, _)) if !range.contains(&0) => view,
            Some((range, true)) if self.numel() > 0 && (*range.start() == 0 || *range.end() == 0) => {
                return Err(by_zero());
            }
            _ => view.guarded(&self.eq(0)?.snapshot(), move |any| {
                if any.to_i128() == 0 { Ok(()) } else { Err(by_zero()) }
            })?,
        }))
    }
}

/// Where a remainder with the dividend's sign has the wrong one for a quotient that is rounded down.
fn overshot(rest: &Tensor, divisor: &Tensor) -> Result<Tensor> {
    if rest.dtype().is_float() {
        return rest.binary(Op::Function(Function::Overshoot), divisor)?.ne(0);
    }
    rest.ne(0)? & rest.lt(0)?.ne(divisor.lt(0))
}

fn quotient(a: &Tensor, b: &Tensor, rounding: Rounding) -> Result<Tensor> {
    let plain = a.binary(Op::Div, b)?;
    if rounding == Rounding::Trunc {
        return if a.dtype().is_float() { plain.trunc() } else { Ok(plain) };
    }
    let rest = a.binary(Op::Rem, b)?;
    if !a.dtype().is_float() {
        return plain - overshot(&rest, b)?.to(a.dtype());
    }
    // Going by the exact remainder keeps a quotient that was rounded up to a whole number from counting.
    let whole = (a - &rest)?
        .binary(Op::Div, b)?
        .binary(Op::Sub, &rest.binary(Op::Function(Function::Overshoot), b)?)?
        .unary(Op::Round)?;
    b.eq(0)?.choose(&plain, whole.binary(Op::CopySign, &plain))
}

in_place! {
    div_ = div(other),
    div_rounded_ = div_rounded(other, rounding: Option<Rounding>),
    floor_divide_ = floor_divide(other),
    remainder_ = remainder(other),
    fmod_ = fmod(other),
    reciprocal_ = reciprocal(),
}
