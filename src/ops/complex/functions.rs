//! The primitives that the lanes lack for complex numbers, in terms of the real and imaginary parts.
//!
//! The inverse functions follow Kahan's "Branch cuts for complex elementary functions": the sign of a zero
//! picks the side of a cut.

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10};

use crate::error::{Result, error};
use crate::kernel::Op;
use crate::kernel::maths::Function;
use crate::{DType, Tensor, no_grad};

/// The real part and the imaginary part.
type Parts = (Tensor, Tensor);

/// Applies a primitive to complex operands, or refuses one that has no meaning for them.
pub(in crate::ops) fn primitive(op: Op, operands: &[&Tensor]) -> Result<Tensor> {
    no_grad(|| {
        let z = operands[0];
        let (x, y) = match op {
            Op::Abs => return z.re()?.hypot(z.im()),
            Op::Lerp => return lerp(z, operands[1], operands[2]),
            Op::Function(Function::Pow) => return power(z, operands[1]),
            Op::Function(Function::Sigmoid) => return (z.neg()?.exp()? + 1)?.reciprocal(),
            Op::Div => divide(parts(z)?, parts(operands[1])?)?,
            Op::Sqrt => sqrt(parts(z)?)?,
            Op::Function(function) => elementary(function, z)?,
            _ => return Err(refusal(z)),
        };
        Tensor::complex(&x, &y)
    })
}

fn refusal(z: &Tensor) -> crate::Error {
    error!(DType, "complex", "it takes real numbers, not {}", z.dtype())
}

fn parts(z: &Tensor) -> Result<Parts> {
    Ok((z.re()?, z.im()?))
}

/// `i * conj(z)`. It turns a hyperbolic function that is odd into its circular twin, and back.
fn swap((x, y): Parts) -> Parts {
    (y, x)
}

fn elementary(function: Function, z: &Tensor) -> Result<Parts> {
    use Function::*;
    let (x, y) = parts(z)?;
    let scaled = |(x, y): Parts, factor: f64| Ok(((x * factor)?, (y * factor)?));
    match function {
        Exp => exp(&x, &y, Tensor::exp),
        Exp2 => exp(&x, &(y * LN_2)?, Tensor::exp2),
        Expm1 => {
            let small = (x.expm1()? * y.cos())? - ((&y * 0.5)?.sin()?.square()? * 2);
            let (large, imag) = exp(&x, &y, Tensor::exp)?;
            Ok((x.gt(40)?.choose(large, small)?, imag))
        }
        Log => log((x, y)),
        Log2 => scaled(log((x, y))?, LN_2.recip()),
        Log10 => scaled(log((x, y))?, LN_10.recip()),
        Log1p => {
            let small = (((&x + 2)? * &x)? + y.square())?.log1p()? * 0.5;
            let near = x.abs()?.maximum(y.abs())?.lt(0.5)?;
            let (size, angle) = log(((x + 1)?, y))?;
            Ok((near.choose(small, size)?, angle))
        }
        Sinh => sinh((x, y)),
        Sin => sinh((y, x)).map(swap),
        Cosh => cosh((x, y)),
        Cos => cosh((y.neg()?, x)),
        Tanh => tanh((x, y)),
        Tan => tanh((y, x)).map(swap),
        Asin => asin((x, y)),
        Asinh => asin((y, x)).map(swap),
        Acos => {
            let ((a, b), (c, d)) = (sqrt(((1 - &x)?, y.neg()?))?, sqrt(((x + 1)?, y))?);
            Ok(((a.atan2(&c)? * 2)?, ((c * b)? - (d * a))?.asinh()?))
        }
        Acosh => {
            let ((a, b), (c, d)) = (sqrt(((&x - 1)?, y.clone()))?, sqrt(((x + 1)?, y))?);
            Ok((((a * &c)? + (&b * d))?.asinh()?, (b.atan2(c)? * 2)?))
        }
        Atanh => atanh((x, y)),
        Atan => atanh((y, x)).map(swap),
        _ => Err(refusal(z)),
    }
}

/// `large * small`, which is zero where `small` is, even if `large` has overflowed.
fn times_or_zero(large: Result<Tensor>, small: Result<Tensor>) -> Result<Tensor> {
    let (large, small) = (large?, small?);
    small.eq(0)?.choose(small.constant(1).copysign(&large), &large)? * small
}

fn lerp(start: &Tensor, end: &Tensor, weight: &Tensor) -> Result<Tensor> {
    let near_start = weight.abs_square()?.lt(0.25)?;
    near_start.choose(start, end)? + near_start.choose(weight, weight - 1)? * (end - start)?
}

/// By Smith's method, which forms no square that could overflow.
fn divide((a, b): Parts, (c, d): Parts) -> Result<Parts> {
    let flat = c.abs()?.ge(d.abs())?;
    let (greater, lesser) = (flat.choose(&c, &d)?, flat.choose(&d, &c)?);
    // A zero divisor gives infinities.
    let ratio = greater.eq(0)?.choose(0, &lesser / &greater)?;
    let scale = (greater + lesser * &ratio)?;
    let (along, across) = (flat.choose(1, &ratio)?, flat.choose(&ratio, 1)?);
    Ok(((((&a * &along)? + (&b * &across))? / &scale)?, (((b * along)? - (a * across))? / scale)?))
}

/// `base^x * (cos y + i sin y)`.
fn exp(x: &Tensor, y: &Tensor, raise: fn(&Tensor) -> Result<Tensor>) -> Result<Parts> {
    // Each part can be finite where the magnitude is not, so a large one is applied in halves.
    let large = x.gt(if x.dtype() == DType::Float32 { 88 } else { 709 })?;
    let first = raise(&large.choose(x * 0.5, x)?)?;
    // Zero has no angle, even an infinite one.
    let y = &first.eq(0)?.choose(0, y)?;
    let second = large.choose(&first, 1)?;
    Ok((((&first * y.cos())? * &second)?, y.eq(0)?.choose(y, (first * y.sin())? * second)?))
}

fn log((x, y): Parts) -> Result<Parts> {
    let (greater, lesser) = (x.abs()?.maximum(y.abs())?, x.abs()?.minimum(y.abs())?);
    // Near the unit circle, the magnitude itself would round away the digits that matter.
    let excess = (((&greater - 1)? * (&greater + 1))? + lesser.square())?;
    let huge = greater.gt(1e30)?;
    let share = huge.choose(x.constant(0.5), 1)?;
    let far = (&x * &share)?.hypot(&y * share)?.log()? + huge.choose(x.constant(LN_2), 0);
    Ok((excess.abs()?.lt(0.5)?.choose(excess.log1p()? * 0.5, far)?, y.atan2(x)?))
}

fn sqrt((x, y): Parts) -> Result<Parts> {
    let half = (x.abs()? * 0.5)?;
    let greater = (half.hypot(&y * 0.5)? + half)?.sqrt()?;
    let lesser = (greater.eq(0)? | y.isinf())?.choose(&greater, y.abs()? / (&greater * 2))?;
    let left = x.lt(0)?;
    Ok((left.choose(&lesser, &greater)?, left.choose(greater, lesser)?.copysign(y)?))
}

fn power(z: &Tensor, w: &Tensor) -> Result<Tensor> {
    let vanishes = (z.eq(0)? & w.re()?.gt(0))?;
    w.eq(0)?.choose(1, vanishes.choose(0, (w * z.log())?.exp()))
}

fn sinh((x, y): Parts) -> Result<Parts> {
    Ok(((x.sinh()? * y.cos())?, times_or_zero(x.cosh(), y.sin())?))
}

fn cosh((x, y): Parts) -> Result<Parts> {
    Ok(((x.cosh()? * y.cos())?, times_or_zero(x.sinh(), y.sin())?))
}

/// `(tanh x + i tan y) / (1 + i tanh x tan y)`, with no difference that could cancel.
fn tanh((x, y): Parts) -> Result<Parts> {
    let (h, t) = (x.tanh()?, y.tan()?);
    let (scale, cosh) = (((&h * &t)?.square()? + 1)?, x.cosh()?);
    Ok((((h * (t.square()? + 1))? / &scale)?, (t / scale / &cosh / cosh)?))
}

fn asin((x, y): Parts) -> Result<Parts> {
    let ((a, b), (c, d)) = (sqrt(((1 - &x)?, y.neg()?))?, sqrt(((&x + 1)?, y))?);
    Ok((x.atan2((&a * &c)? - (&b * &d))?, ((a * d)? - (b * c))?.asinh()?))
}

fn atanh((x, y): Parts) -> Result<Parts> {
    let (a, size) = (x.abs()?, x.hypot(&y)?);
    let distance = (1 - &a)?.hypot(&y)?;
    // Right beside the pole, the quotient would overflow.
    let real = distance
        .lt(1e-18)?
        .choose((2 / &distance)?.log()? * 0.5, ((&a / &distance / &distance)? * 4)?.log1p()? * 0.25)?;
    let imag = (&y * 2)?.atan2(((1 - &a)? * (a + 1))? - y.square())? * 0.5;
    let real = size.isinf()?.choose(0, real)?.copysign(x)?;
    Ok((real, (size.gt(1e17)? & y.eq(&y))?.choose(y.constant(FRAC_PI_2).copysign(&y), imag)?))
}
