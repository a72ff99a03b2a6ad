//! Reductions that are made of others: spreads, norms and distances.

use super::reduce::Reduction;
use super::{Dims, Reduce, Takes};
use crate::error::{Result, TryVec, ensure};
use crate::kernel::Fold;
use crate::layout::{MAX_ELEMENTS, broadcast_shapes};
use crate::{Tensor, no_grad};

/// The options of [`Tensor::var`] and [`Tensor::std`]. Whatever converts to a [`Reduce`] converts to it.
#[derive(Clone, Debug)]
pub struct Variance {
    /// By default, all dimensions.
    pub dim: Dims,
    /// What to take off the number of elements before dividing by it.
    pub correction: f64,
    /// Whether the dimensions stay, with size one.
    pub keepdim: bool,
}

impl<T: Into<Reduce>> From<T> for Variance {
    fn from(over: T) -> Self {
        let Reduce { dim, keepdim } = over.into();
        Self { dim, correction: 1.0, keepdim }
    }
}

impl Default for Variance {
    fn default() -> Self {
        Self::from(..)
    }
}

/// The options of [`Tensor::norm`]. Whatever converts to a [`Reduce`] converts to it.
#[derive(Clone, Debug)]
pub struct Norm {
    /// The power. 0 counts the nonzero elements, and the infinities give the extreme magnitudes.
    pub ord: f64,
    /// By default, all dimensions.
    pub dim: Dims,
    /// Whether the dimensions stay, with size one.
    pub keepdim: bool,
}

impl<T: Into<Reduce>> From<T> for Norm {
    fn from(over: T) -> Self {
        let Reduce { dim, keepdim } = over.into();
        Self { ord: 2.0, dim, keepdim }
    }
}

impl Default for Norm {
    fn default() -> Self {
        Self::from(..)
    }
}

impl Tensor {
    /// Runs `body` on this tensor, widened if it is a half, and gives the result its dtype.
    pub(crate) fn widened(
        &self,
        op: &'static str,
        takes: Takes,
        body: impl FnOnce(&Self) -> Result<Self>,
    ) -> Result<Self> {
        super::pointwise(op, takes, [self.into()], |[x]| body(x))
    }

    /// `input` to a positive or negative `power`, whose gradient at zero is zero.
    fn power_through_zero(&self, power: f64) -> Result<Self> {
        if !self.requires_grad() {
            return self.pow(power);
        }
        let zero = self.eq(0)?;
        zero.choose(0f64.powf(power), zero.choose(1, self)?.pow(power))
    }

    fn variance(&self, op: &'static str, Variance { dim, correction, keepdim }: Variance) -> Result<Self> {
        let reduction = Reduction::new(op, self, Reduce { dim, keepdim })?;
        let (kept, count) = (reduction.kept(), reduction.count() as f64);
        let deviations = (self - kept.sum(self)?.div(count))?;
        reduction.sum(&deviations.abs_square()?)? / (count - correction).max(0.0)
    }

    /// The variance.
    pub fn var(&self, options: impl Into<Variance>) -> Result<Self> {
        self.widened("var", Takes::Inexact, |x| x.variance("var", options.into()))
    }

    /// The standard deviation.
    pub fn std(&self, options: impl Into<Variance>) -> Result<Self> {
        self.widened("std", Takes::Inexact, |x| x.variance("std", options.into())?.power_through_zero(0.5))
    }

    /// `log(sum(exp(input)))`, without overflow.
    pub fn logsumexp(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.widened("logsumexp", Takes::AsFloat, |x| {
            let reduction = Reduction::new("logsumexp", x, over.into())?;
            if reduction.count() == 0 {
                return reduction.sum(x)?.log();
            }
            let greatest = no_grad(|| reduction.kept().extreme(Fold::Max, &x.real()?))?;
            let shift = greatest.isinf()?.choose(0, greatest)?;
            reduction.sum(&(x - &shift)?.exp()?)?.log()? + shift.reshaped(&reduction.output)
        })
    }

    /// The vector norm of the elements along some dimensions.
    pub fn norm(&self, options: impl Into<Norm>) -> Result<Self> {
        let Norm { ord, dim, keepdim } = options.into();
        self.widened("norm", Takes::Inexact, |x| {
            let reduction = Reduction::new("norm", x, Reduce { dim, keepdim })?;
            match ord {
                0.0 => reduction.sum(&x.ne(0)?.to(x.dtype().to_real())?)?.flat("norm", [&reduction.sum(x)?]),
                1.0 => reduction.sum(&x.abs()?),
                2.0 => reduction.sum(&x.abs_square()?)?.power_through_zero(0.5),
                f64::INFINITY => reduction.extreme(Fold::Max, &x.abs()?),
                f64::NEG_INFINITY => reduction.extreme(Fold::Min, &x.abs()?),
                _ => reduction.sum(&x.abs()?.power_through_zero(ord)?)?.power_through_zero(1.0 / ord),
            }
        })
    }

    /// The `p`-norm distance from each row of `x1` to each row of `x2`.
    pub fn cdist(&self, x2: &Self, p: f64) -> Result<Self> {
        const OP: &str = "cdist";
        self.check_alike(OP, x2)?;
        ensure!(p >= 0.0, Argument, OP, "p must not be negative, but is {p}");
        let (&[ref own @ .., m, k], &[ref other @ .., n, width]) = (self.shape(), x2.shape()) else {
            return Err(crate::error::error!(
                Shape,
                OP,
                "shapes {:?} and {:?} must both hold matrices",
                self.shape(),
                x2.shape()
            ));
        };
        ensure!(
            k == width,
            Shape,
            OP,
            "the rows of shapes {:?} and {:?} differ in length",
            self.shape(),
            x2.shape()
        );
        super::pointwise(OP, Takes::Floats, [self.into(), x2.into()], |[a, b]| {
            // PyTorch too goes through a matrix product from this size.
            if p == 2.0 && m.max(n) > 25 {
                let squares = |rows: &Self| rows.square()?.sum(Reduce::keeping(-1));
                return (a.matmul(&(b.mt()? * -2)?)? + squares(a) + squares(b)?.mt()?)?
                    .clamp_min(0)?
                    .power_through_zero(0.5);
            }
            // The differences are never stored, but they have to be countable.
            let per_row = broadcast_shapes(OP, own, other)?.iter().product::<usize>().saturating_mul(n * k);
            let norm = Norm { ord: if k == 0 { 1.0 } else { p }, ..(-1).into() };
            let bands = a.split((MAX_ELEMENTS / per_row.max(1)).max(1), -2)?;
            let bands = bands.iter().map(|rows| (rows.unsqueeze(-2)? - b.unsqueeze(-3))?.norm(norm.clone()));
            Self::joined(bands.try_vec()?, -2)
        })
    }
}
