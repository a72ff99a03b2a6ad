//! Sums, products, powers and their close relatives.

use super::{Operand, Takes, in_place, pointwise};
use crate::error::{Result, ensure};
use crate::kernel::Op;
use crate::kernel::maths::Function;
use crate::{DType, Scalar, Tensor};

impl Tensor {
    /// `input + other`. For bools, it is `or`.
    pub fn add<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        fn add([a, b]: [&Tensor; 2]) -> Result<Tensor> {
            a.binary(if a.dtype() == DType::Bool { Op::Or } else { Op::Add }, b)?
                .into_record("add")
                .through(a)
                .through(b)
                .finish()
        }
        pointwise("add", Takes::Any, [self.into(), other.into()], add)
    }

    /// `input + alpha * other`.
    pub fn add_scaled<'a>(&self, other: impl Into<Operand<'a>>, alpha: impl Into<Scalar>) -> Result<Self> {
        self.scaled("add", other.into(), alpha.into(), |a, b| a.add(b))
    }

    /// `input - other`.
    pub fn sub<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        fn sub([a, b]: [&Tensor; 2]) -> Result<Tensor> {
            a.binary(Op::Sub, b)?.into_record("sub").through(a).wrt(b, [], |g, []| -g).finish()
        }
        pointwise("sub", Takes::Numbers, [self.into(), other.into()], sub)
    }

    /// `input - alpha * other`.
    pub fn sub_scaled<'a>(&self, other: impl Into<Operand<'a>>, alpha: impl Into<Scalar>) -> Result<Self> {
        self.scaled("sub", other.into(), alpha.into(), |a, b| a.sub(b))
    }

    fn scaled(
        &self,
        op: &'static str,
        other: Operand,
        alpha: Scalar,
        combine: fn(&Self, Operand) -> Result<Self>,
    ) -> Result<Self> {
        if alpha == Scalar::Int(1) {
            return combine(self, other);
        }
        pointwise(op, Takes::Any, [self.into(), other], |[a, b]| {
            let whole = a.dtype().is_inexact() || alpha.to_f64().fract() == 0.0;
            ensure!(
                whole,
                DType,
                op,
                "alpha is {alpha}, which is not whole, and the tensors are {}",
                a.dtype()
            );
            combine(a, b.times(alpha).into())
        })
    }

    /// Multiplies by an option such as `alpha`, which is first converted to this tensor's dtype.
    pub(super) fn times(&self, factor: Scalar) -> Result<Self> {
        let fits = self.is_complex() || factor.to_real().is_some();
        ensure!(fits, DType, "mul", "the factor {factor} is complex, and the tensors are {}", self.dtype());
        if factor == Scalar::Int(1) { Ok(self.clone()) } else { self.mul(self.constant(factor)) }
    }

    /// `input * other`. For bools, it is `and`.
    pub fn mul<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        fn mul([a, b]: [&Tensor; 2]) -> Result<Tensor> {
            a.binary(Op::Mul, b)?
                .into_record("mul")
                .wrt(a, [b], |g, [b]| g * b)
                .wrt(b, [a], |g, [a]| g * a)
                .finish()
        }
        pointwise("mul", Takes::Any, [self.into(), other.into()], mul)
    }

    /// `-input`.
    pub fn neg(&self) -> Result<Self> {
        pointwise("neg", Takes::Numbers, [self.into()], |[x]| {
            x.unary(Op::Neg)?.into_record("neg").wrt(x, [], |g, []| -g).finish()
        })
    }

    /// The tensor itself.
    pub fn positive(&self) -> Result<Self> {
        Takes::Numbers.check("positive", self.dtype()).map(|_| self.clone())
    }

    /// The absolute value.
    pub fn abs(&self) -> Result<Self> {
        pointwise("abs", Takes::Numbers, [self.into()], |[x]| {
            x.unary(Op::Abs)?.into_record("abs").wrt(x, [x], |g, [x]| g * x.sgn()).finish()
        })
    }

    /// -1, 0 or 1 by the sign, and 0 for NaN.
    pub fn sign(&self) -> Result<Self> {
        pointwise("sign", Takes::Any, [self.into()], |[x]| {
            if x.dtype().is_float() {
                x.unary(Op::Sign)?.flat("sign", [x])
            } else {
                x.clamp(x.constant(-i32::from(x.dtype().is_signed())), x.constant(1))
            }
        })
    }

    /// The magnitude of `input` with the sign of `other`.
    pub fn copysign<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        pointwise("copysign", Takes::AsFloat, [self.into(), other.into()], |[a, b]| {
            let y = a.binary(Op::CopySign, b)?;
            y.record("copysign")
                .wrt(a, [a, &y], |g, [a, y]| g * a.sign()? * y.sign()?)
                .wrt(b, [], |g, []| g.zeros_like(()))
                .finish()
        })
    }

    /// `input * input`.
    pub fn square(&self) -> Result<Self> {
        self.pow(2).map_err(|error| error.during("square"))
    }

    /// `input` to the power `exponent`.
    pub fn pow<'a>(&self, exponent: impl Into<Operand<'a>>) -> Result<Self> {
        let exponent = exponent.into();
        let number = exponent.scalar().and_then(Scalar::to_real);
        pointwise("pow", Takes::Numbers, [self.into(), exponent], |[x, e]| power(x, e, number))
    }

    /// `input + weight * (end - input)`, exact at both ends.
    pub fn lerp<'a, 'b>(&self, end: impl Into<Operand<'a>>, weight: impl Into<Operand<'b>>) -> Result<Self> {
        pointwise(
            "lerp",
            Takes::Inexact,
            [self.into(), end.into(), weight.into()],
            |all @ [start, end, weight]| {
                Self::primitive(Op::Lerp, all, start.dtype())?
                    .record("lerp")
                    .wrt(start, [weight], |g, [weight]| g * (1 - weight))
                    .wrt(end, [weight], |g, [weight]| g * weight)
                    .wrt(weight, [start, end], |g, [start, end]| g * (end - start))
                    .finish()
            },
        )
    }

    /// `input + value * tensor1 * tensor2`.
    pub fn addcmul(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        pointwise("addcmul", Takes::Numbers, [self.into(), tensor1.into(), tensor2.into()], |[x, a, b]| {
            x + a.times(value.into()) * b
        })
    }

    /// `input + value * tensor1 / tensor2`.
    pub fn addcdiv(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        pointwise("addcdiv", Takes::Inexact, [self.into(), tensor1.into(), tensor2.into()], |[x, a, b]| {
            x + a.times(value.into()) / b
        })
    }

    /// Records that this result is constant almost everywhere in `inputs`.
    pub(super) fn flat<const N: usize>(&self, op: &'static str, inputs: [&Self; N]) -> Result<Self> {
        inputs
            .into_iter()
            .fold(self.record(op), |record, input| record.wrt(input, [], |g, []| g.zeros_like(())))
            .finish()
    }
}

/// `x^e`, where `number` is the exponent if it is one.
fn power(x: &Tensor, e: &Tensor, number: Option<f64>) -> Result<Tensor> {
    let float = x.dtype().is_inexact();
    let negative = number.is_some_and(|number| number < 0.0);
    ensure!(float || !negative, Argument, "pow", "integers cannot be raised to a negative power");
    let square = || x.binary(Op::Mul, x);
    let y = match number {
        Some(2.0) => square()?,
        Some(3.0) => square()?.binary(Op::Mul, x)?,
        Some(1.0) => Tensor::new(x.snapshot().packed(None)?),
        Some(0.5) => return x.sqrt(),
        Some(-0.5) => return x.rsqrt(),
        Some(-1.0) => return x.reciprocal(),
        Some(-2.0) => square()?.reciprocal()?,
        _ => x.binary(if float { Op::Function(Function::Pow) } else { Op::IntPow }, e)?,
    };
    y.record("pow")
        .wrt(x, [x, e], move |g, [x, e]| match number {
            Some(0.0) => g.zeros_like(()),
            Some(number) => g * x.pow(number - 1.0)?.mul(number),
            None => e.eq(0)?.choose(0, g * x.pow(e - 1)?.mul(e)),
        })
        .wrt(e, [x, e, &y], |g, [x, e, y]| {
            let not_negative = if e.is_complex() { e.re()?.ge(0)? & e.im()?.eq(0) } else { e.ge(0) };
            g * (x.eq(0)? & not_negative)?.choose(0, y * x.log())
        })
        .finish()
}

in_place! {
    add_ = add(other),
    add_scaled_ = add_scaled(other, alpha: impl Into<Scalar>),
    sub_ = sub(other),
    sub_scaled_ = sub_scaled(other, alpha: impl Into<Scalar>),
    mul_ = mul(other),
    neg_ = neg(),
    abs_ = abs(),
    sign_ = sign(),
    copysign_ = copysign(other),
    square_ = square(),
    pow_ = pow(exponent),
    lerp_ = lerp(end, weight),
    addcmul_ = addcmul(tensor1: &Tensor, tensor2: &Tensor, value: impl Into<Scalar>),
    addcdiv_ = addcdiv(tensor1: &Tensor, tensor2: &Tensor, value: impl Into<Scalar>),
}
