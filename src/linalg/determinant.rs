//! Determinants.

use super::batch::{Batch, diagonals, greatest, leading, on_diagonal};
use super::elimination::{Lu, lu};
use super::solve::tracked_inverse;
use crate::Tensor;
use crate::error::{Result, named};

impl Lu {
    fn determinant(&self) -> Result<Tensor> {
        // Adding zero makes a negative zero positive.
        (diagonals(&self.factors)?.prod(-1)? * self.sign.flattened()?)? + 0.0
    }

    /// With a rounding error in place of each zero pivot. Its determinant times its inverse is then the
    /// adjugate of a singular matrix, to within rounding.
    fn nudged(&self) -> Result<Self> {
        let (factors, greatest) = (&self.factors, greatest(&self.factors)?);
        let nudge =
            (greatest.eq(0)?.choose(factors.dtype().epsilon(), &greatest)? * factors.dtype().epsilon())?;
        Ok(Self {
            factors: factors.eq(0)?.logical_and(&on_diagonal(factors)?)?.choose(nudge, factors)?,
            ..self.clone()
        })
    }
}

/// `scale`, which has a number for each matrix, times the transposed inverse of `a`.
fn times_inverse(op: &'static str, scale: &Tensor, a: &Tensor, lu: &Lu) -> Result<Tensor> {
    let inverse = Tensor::new(lu.inverse()?.snapshot().reshaped(a.shape())?);
    scale.unsqueeze(-1)?.unsqueeze(-1)? * tracked_inverse(op, a, &inverse)?.mt()?
}

fn tracked_determinant(a: &Tensor, lu: &Lu) -> Result<Tensor> {
    let gradient = |g: &Tensor, [a, factors, order, sign]: [&Tensor; 4]| {
        let lu = Lu { factors: factors.clone(), order: order.clone(), sign: sign.clone() }.nudged()?;
        times_inverse("det", &(g * tracked_determinant(a, &lu)?)?, a, &lu)
    };
    let determinant = Tensor::new(lu.determinant()?.snapshot().reshaped(leading(a))?);
    determinant.record("det").wrt(a, [a, &lu.factors, &lu.order, &lu.sign], gradient).finish()
}

/// The determinant of each square matrix.
pub fn det(a: &Tensor) -> Result<Tensor> {
    let (_, matrices) = Batch::square("det", a)?;
    named("det", || tracked_determinant(a, &lu(&matrices)?))
}

/// The sign of each determinant and the logarithm of its magnitude, which do not overflow as `det` can. A
/// singular matrix gives 0 and −∞.
pub fn slogdet(a: &Tensor) -> Result<(Tensor, Tensor)> {
    const OP: &str = "slogdet";
    let (batch, matrices) = Batch::square(OP, a)?;
    named(OP, || {
        let Lu { factors, order, sign } = lu(&matrices)?;
        let pivots = diagonals(&factors)?;
        let signs = batch.shaped(&((pivots.sign()?.prod(-1)? * sign.flattened()?)? + 0.0)?)?;
        let gradient = |g: &Tensor, [a, factors, order, sign]: [&Tensor; 4]| {
            times_inverse(
                OP,
                g,
                a,
                &Lu { factors: factors.clone(), order: order.clone(), sign: sign.clone() },
            )
        };
        let logarithm = batch.shaped(&pivots.abs()?.log()?.sum(-1)?)?;
        Ok((signs, logarithm.record(OP).wrt(a, [a, &factors, &order, &sign], gradient).finish()?))
    })
}

impl Tensor {
    /// [`linalg::det`](det) as a method.
    pub fn det(&self) -> Result<Self> {
        det(self)
    }

    /// [`linalg::slogdet`](slogdet) as a method.
    pub fn slogdet(&self) -> Result<(Self, Self)> {
        slogdet(self)
    }
}
