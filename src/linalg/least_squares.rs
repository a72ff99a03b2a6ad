//! What follows from the singular values that count: rank, pseudoinverse and least squares.

use super::batch::sides;
use super::decompose::singular;
use super::solve::right_sides;
use crate::Tensor;
use crate::error::{Result, ensure, named};

/// Singular values count if they are above both `atol` and `rtol` times the greatest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cutoff {
    /// By default, zero.
    pub atol: Option<f64>,
    /// By default, the dtype's ε times the longer side, or zero if `atol` is positive.
    pub rtol: Option<f64>,
}

/// What [`lstsq`] gives.
#[derive(Clone, Debug)]
pub struct LeastSquares {
    /// Of the X that bring `A X` nearest to `B`, the one of least norm.
    pub solution: Tensor,
    /// The sum of squares of each column of `A X − B`. It is empty unless `A` has more rows than columns.
    pub residuals: Tensor,
    /// How many singular values counted, as int64.
    pub rank: Tensor,
    /// Those of `A`, in descending order.
    pub singular_values: Tensor,
}

impl Cutoff {
    /// Which of the singular `values` of `a` count.
    fn keeps(self, op: &'static str, a: &Tensor, values: &Tensor) -> Result<Tensor> {
        let ([m, n], atol) = (sides(op, a)?, self.atol.unwrap_or(0.0));
        let rtol = self.rtol.unwrap_or(if atol > 0.0 { 0.0 } else { a.dtype().epsilon() * m.max(n) as f64 });
        ensure!(!atol.is_nan() && !rtol.is_nan(), Argument, op, "a tolerance is NaN");
        values.gt((values.narrow(-1, 0, m.min(n).min(1))? * rtol)?.clamp_min(atol.max(0.0)))
    }
}

/// An untracked SVD, with the singular values that do not count dropped from its inverse.
struct Truncated {
    u: Tensor,
    values: Tensor,
    v: Tensor,
    kept: Tensor,
}

impl Truncated {
    fn new(op: &'static str, a: &Tensor, cutoff: Cutoff) -> Result<Self> {
        let [u, values, vh] = singular(op, &a.detach(), Some(false))?;
        Ok(Self { kept: cutoff.keeps(op, a, &values)?, u, values, v: vh.mt()? })
    }

    /// V S⁺ times `rows`, which has one for each singular value.
    fn undo(&self, rows: &Tensor) -> Result<Tensor> {
        self.v.matmul(&self.kept.unsqueeze(-1)?.choose(rows / self.values.unsqueeze(-1)?, 0)?)
    }

    fn pseudoinverse(&self, op: &'static str, a: &Tensor) -> Result<Tensor> {
        let inverse = Tensor::new(self.undo(&self.u.mt()?)?.snapshot());
        let gradient = move |g: &Tensor, [a, inverse]: [&Tensor; 2]| match sides(op, a)? {
            [m, n] if m < n => tall_gradient(&g.mt()?, &a.mt()?, &inverse.mt()?)?.mt(),
            _ => tall_gradient(g, a, inverse),
        };
        inverse.record(op).wrt(a, [a, &inverse], gradient).finish()
    }
}

/// Golub and Pereyra's gradient for a pseudoinverse `p` of constant rank. Unlike that of the SVD, it holds
/// where singular values repeat. No product in it is larger than `a`.
fn tall_gradient(g: &Tensor, a: &Tensor, p: &Tensor) -> Result<Tensor> {
    let (mixed, outer) = (p.matmul(&g.mt()?)?, g.mt()?.matmul(&p.matmul(&p.mt()?)?)?);
    let inner = ((&mixed - mixed.matmul(&p.matmul(a)?)?)? - mixed.mt()?)?;
    (p.mt()?.matmul(&inner)? + &outer)? - a.matmul(&p.matmul(&outer)?)?
}

/// The Moore–Penrose pseudoinverse, from the singular values that count.
pub fn pinv(a: &Tensor, cutoff: Cutoff) -> Result<Tensor> {
    named("pinv", || Truncated::new("pinv", a, cutoff)?.pseudoinverse("pinv", a))
}

/// How many singular values count, as int64.
pub fn matrix_rank(a: &Tensor, cutoff: Cutoff) -> Result<Tensor> {
    const OP: &str = "matrix_rank";
    let [_, values, _] = singular(OP, &a.detach(), None)?;
    named(OP, || cutoff.keeps(OP, a, &values)?.sum(-1))
}

/// The least-squares solution of `A X = B` that has the least norm, its residuals, and the rank and singular
/// values of `A`. Those up to `rcond` times the greatest count as zero.
///
/// `B` may hold vectors, as for [`solve`](super::solve).
pub fn lstsq(a: &Tensor, b: &Tensor, rcond: Option<f64>) -> Result<LeastSquares> {
    const OP: &str = "lstsq";
    let [m, n] = sides(OP, a)?;
    let (b, vectors) = right_sides(OP, a, b)?;
    named(OP, || {
        // As in LAPACK, a negative `rcond` stands for the precision.
        let rtol = rcond.map(|rcond| if rcond < 0.0 { a.dtype().epsilon() } else { rcond });
        let svd = Truncated::new(OP, a, Cutoff { atol: None, rtol })?;
        // The factors give a smaller residual than the pseudoinverse does, which only serves the gradient.
        let mut solution = Tensor::new(svd.undo(&svd.u.mt()?.matmul(&b.detach())?)?.snapshot());
        if a.is_tracked() || b.is_tracked() {
            solution = solution.record(OP).through(&svd.pseudoinverse(OP, a)?.matmul(&b)?).finish()?;
        }
        let residuals = match m > n {
            true => (a.matmul(&solution)? - &b)?.square()?.sum(-2)?,
            false => Tensor::zeros([0], (a.dtype(), a.device()))?,
        };
        let solution = if vectors { solution.squeeze(-1)? } else { solution };
        Ok(LeastSquares { solution, residuals, rank: svd.kept.sum(-1)?, singular_values: svd.values })
    })
}
