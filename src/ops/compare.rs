//! Comparisons, tests, and choosing by a condition.

use super::pointwise::promote;
use super::{Operand, Takes, in_place, pointwise};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::tensor::blocking;
use crate::{DType, Tensor, no_grad};

/// How near two numbers must be to count as close: `|input - other| <= atol + rtol * |other|`.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The relative part.
    pub rtol: f64,
    /// The absolute part.
    pub atol: f64,
    /// Whether NaN is close to NaN.
    pub equal_nan: bool,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { rtol: 1e-5, atol: 1e-8, equal_nan: false }
    }
}

fn compare(name: &'static str, op: Op, operands: [Operand; 2], swapped: bool) -> Result<Tensor> {
    no_grad(|| {
        pointwise(name, Takes::Comparable, operands, |[a, b]| {
            Tensor::primitive(op, if swapped { [b, a] } else { [a, b] }, DType::Bool)
        })
    })
}

impl Tensor {
    /// `input == other`, element by element.
    pub fn eq<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("eq", Op::Eq, [self.into(), other.into()], false)
    }

    /// `input != other`.
    pub fn ne<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("ne", Op::Ne, [self.into(), other.into()], false)
    }

    /// `input < other`.
    pub fn lt<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("lt", Op::Lt, [self.into(), other.into()], false)
    }

    /// `input <= other`.
    pub fn le<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("le", Op::Le, [self.into(), other.into()], false)
    }

    /// `input > other`.
    pub fn gt<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("gt", Op::Lt, [self.into(), other.into()], true)
    }

    /// `input >= other`.
    pub fn ge<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        compare("ge", Op::Le, [self.into(), other.into()], true)
    }

    /// Whether each element is NaN.
    pub fn isnan(&self) -> Result<Self> {
        self.ne(self)
    }

    /// Whether each element is infinite.
    pub fn isinf(&self) -> Result<Self> {
        if self.is_complex() {
            return no_grad(|| self.re()?.isinf()? | self.im()?.isinf());
        }
        if self.dtype().is_float() { self.detach().abs()?.eq(f64::INFINITY) } else { self.ne(self) }
    }

    /// Whether each element is neither NaN nor infinite.
    pub fn isfinite(&self) -> Result<Self> {
        if self.is_complex() {
            return no_grad(|| self.re()?.isfinite()? & self.im()?.isfinite());
        }
        if self.dtype().is_float() { self.detach().abs()?.lt(f64::INFINITY) } else { self.eq(self) }
    }

    /// Whether `|input - other| <= atol + rtol * |other|`, element by element.
    pub fn isclose<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        Tolerance { rtol, atol, equal_nan }: Tolerance,
    ) -> Result<Self> {
        ensure!(
            rtol >= 0.0 && atol >= 0.0,
            Argument,
            "isclose",
            "the tolerances {rtol} and {atol} must not be negative"
        );
        no_grad(|| {
            pointwise("isclose", Takes::Comparable, [self.into(), other.into()], |[a, b]| {
                let (x, y) = (a.to(a.dtype().or_float())?, b.to(b.dtype().or_float())?);
                let (gap, allowed) = ((x - &y)?.abs()?, (y.abs()? * rtol)? + atol);
                let close = a.eq(b)? | (gap.le(allowed)? & gap.lt(f64::INFINITY));
                if equal_nan { close? | (a.isnan()? & b.isnan()) } else { close }
            })
        })
    }

    /// Whether two tensors have the same shape and elements.
    pub fn equal_async(&self, other: &Self) -> impl Future<Output = Result<bool>> + use<> {
        let same =
            if self.shape() == other.shape() { self.eq(other) } else { Self::full([], false, self.device()) };
        all_true("equal", same)
    }

    /// Whether every element is close to its counterpart in `other`.
    pub fn allclose_async(
        &self,
        other: &Self,
        tolerance: Tolerance,
    ) -> impl Future<Output = Result<bool>> + use<> {
        all_true("allclose", self.isclose(other, tolerance))
    }

    blocking! {
        /// Whether two tensors have the same shape and elements.
        equal = equal_async(other: &Self) -> bool;
        /// Whether every element is close to its counterpart in `other`.
        allclose = allclose_async(other: &Self, tolerance: Tolerance) -> bool;
    }

    /// `input` where `condition` holds, and `other` elsewhere.
    pub fn r#where<'a, 'b>(
        condition: &Self,
        input: impl Into<Operand<'a>>,
        other: impl Into<Operand<'b>>,
    ) -> Result<Self> {
        condition.choose(input, other)
    }

    /// [`Tensor::where`], with this as the condition.
    pub(crate) fn choose<'a, 'b>(
        &self,
        input: impl Into<Operand<'a>>,
        other: impl Into<Operand<'b>>,
    ) -> Result<Self> {
        choose(self, [input.into(), other.into()])
    }

    pub(crate) fn check_mask(&self, op: &'static str) -> Result<()> {
        ensure!(self.dtype() == DType::Bool, DType, op, "the condition must be bool, not {}", self.dtype());
        Ok(())
    }
}

fn choose(condition: &Tensor, operands: [Operand; 2]) -> Result<Tensor> {
    const OP: &str = "where";
    let dtype = promote(OP, &operands)?.0;
    condition.check_mask(OP)?;
    operands.iter().filter_map(Operand::scalar).try_for_each(|number| number.check_storable(OP, dtype))?;
    let [a, b] = operands.map(|operand| match operand.tensor() {
        Some(tensor) => condition.check_same_device(OP, tensor).and_then(|()| tensor.to(dtype)),
        None => Ok(Tensor::new(View::constant(
            condition.device(),
            dtype,
            &[],
            operand.scalar().expect("it has not failed"),
        ))),
    });
    let (a, b) = (&a?, &b?);
    named(OP, || Tensor::primitive(Op::Select, [condition, a, b], dtype))?
        .record(OP)
        .wrt(a, [condition], |g, [condition]| condition.choose(g, 0))
        .wrt(b, [condition], |g, [condition]| condition.choose(0, g))
        .finish()
}

fn all_true(op: &'static str, flags: Result<Tensor>) -> impl Future<Output = Result<bool>> {
    let answer = named(op, || flags?.all(..)).map(|all| all.item_async());
    async move { answer?.await }
}

in_place!(
    eq_ = eq(other),
    ne_ = ne(other),
    lt_ = lt(other),
    le_ = le(other),
    gt_ = gt(other),
    ge_ = ge(other)
);
