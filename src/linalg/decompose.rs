//! Cholesky, QR, and the symmetric eigenvalue and singular value decompositions.

use super::batch::{Batch, block, diagonals, greatest, on_diagonal, scale_for, sides, sizes};
use super::{Triangle, elimination, householder, solve_triangular};
use crate::Tensor;
use crate::error::{Result, ensure, named};
use crate::ops::choices;

choices! {
    /// How much of a QR factorisation to give, for matrices of m × n with k the lesser.
    #[derive(Default)]
    QrMode {
        /// Q of m × k, and R of k × n.
        #[default]
        Reduced = "reduced",
        /// Q of m × m, and R of m × n.
        Complete = "complete",
        /// An empty Q, and R of k × n.
        R = "r",
    }
}

choices! {
    /// Which triangle stands for a symmetric matrix. The other is not read.
    #[derive(Default)]
    Uplo {
        /// The diagonal and what is below it.
        #[default]
        Lower = "L",
        /// The diagonal and what is above it.
        Upper = "U",
    }
}

/// The gradient for the input, from that for one of its three factors.
type Formula = fn(usize, &Tensor, &[Tensor; 3]) -> Result<Tensor>;

/// Tracks the factors of `a`. Each one's gradient needs the others, which would make their nodes hold each
/// other. So the factors are saved untracked, and tracked afresh when a gradient is.
fn tracked(op: &'static str, a: &Tensor, factors: [&Tensor; 3], formula: Formula) -> Result<[Tensor; 3]> {
    let [first, second, third] = [0, 1, 2].map(|which| {
        Tensor::new(factors[which].snapshot())
            .record(op)
            .wrt(a, [a, factors[0], factors[1], factors[2]], move |g, [a, factors @ ..]| {
                formula(which, g, &tracked(op, a, factors, formula)?)
            })
            .finish()
    });
    Ok([first?, second?, third?])
}

/// The symmetric matrices with these lower triangles.
fn mirrored(x: &Tensor) -> Result<Tensor> {
    x.tril(0)? + x.tril(-1)?.mt()?
}

fn skew(x: &Tensor) -> Result<Tensor> {
    x - x.mt()?
}

/// Each column's value less each row's, and ones on the diagonal.
fn gaps(values: &Tensor) -> Result<Tensor> {
    let gaps = (values.unsqueeze(-2)? - values.unsqueeze(-1)?)?;
    on_diagonal(&gaps)?.choose(1, &gaps)
}

/// `x` times the inverse of a lower triangle.
fn over_lower(x: &Tensor, lower: &Tensor) -> Result<Tensor> {
    solve_triangular(lower, x, Triangle { left: false, ..Triangle::LOWER })
}

/// The lower triangular L with `A = L Lᵀ`, for symmetric positive definite matrices, or with `upper` its
/// transpose.
///
/// Only that triangle of `a` is read.
pub fn cholesky(a: &Tensor, upper: bool) -> Result<Tensor> {
    const OP: &str = "cholesky";
    let (batch, matrices) = Batch::square(OP, a)?;
    named(OP, || {
        let factor = elimination::cholesky(&if upper { matrices.mt()? } else { matrices })?;
        let factor = batch.unless(&factor, &diagonals(&factor)?.gt(0)?.logical_not()?, |at| {
            format!("is not positive definite, since its leading minor of order {} is not", at + 1)
        })?;
        let factor = batch.shaped(&if upper { factor.mt()? } else { factor })?;
        let gradient = move |g: &Tensor, [factor]: [&Tensor; 1]| {
            let (g, lower) = if upper { (g.mt()?, factor.mt()?) } else { (g.clone(), factor.clone()) };
            let middle = (mirrored(&lower.mt()?.matmul(&g)?)? * 0.5)?;
            over_lower(&over_lower(&middle, &lower)?.mt()?, &lower)
        };
        factor.record(OP).wrt(a, [&factor], gradient).finish()
    })
}

/// Q with orthonormal columns and an upper triangular R, whose product is `A`.
pub fn qr(a: &Tensor, mode: QrMode) -> Result<(Tensor, Tensor)> {
    const OP: &str = "qr";
    let (batch, matrices) = Batch::of(OP, a)?;
    let [count, m, n] = sizes(&matrices);
    named(OP, || {
        let scale = scale_for(&greatest(&matrices)?)?;
        let (k, matrices) = (m.min(n), (matrices / &scale)?);
        let q_columns = match mode {
            QrMode::Complete => m,
            QrMode::R if m >= n && !a.is_tracked() => 0,
            _ => k,
        };
        let (q, mut r) = householder::qr(&block(&matrices, 0..m, 0..k), q_columns)?;
        if n > k {
            r = Tensor::cat(&[r, q.mt()?.matmul(&block(&matrices, 0..m, k..n))?], 2)?;
        } else if q_columns > k {
            r = Tensor::cat(&[r, Tensor::zeros([count, m - k, n], (a.dtype(), a.device()))?], 1)?;
        }
        let (q, r) = (batch.shaped(&q)?, batch.shaped(&(r * scale)?)?);
        let [q, r, _] = tracked(OP, a, [&q, &r, &r], qr_gradient)?;
        Ok((if mode == QrMode::R { Tensor::zeros([0], (a.dtype(), a.device()))? } else { q }, r))
    })
}

fn qr_gradient(which: usize, g: &Tensor, [q, r, _]: &[Tensor; 3]) -> Result<Tensor> {
    let ([m, _], [k, n]) = (sides("qr", q)?, sides("qr", r)?);
    ensure!(k <= n, Gradient, "qr", "a complete Q with more rows than the input has columns has no gradient");
    let inner = if which == 0 { g.mt()?.matmul(q)?.neg()? } else { r.matmul(&g.mt()?)? };
    let square = r.narrow(-1, 0, k)?.mt()?;
    if m >= n {
        let turned = q.matmul(&mirrored(&inner)?)?;
        return over_lower(&if which == 0 { (turned + g)? } else { turned }, &square);
    }
    let left = over_lower(&q.matmul(&skew(&inner)?.tril(-1)?)?, &square)?;
    let padded = Tensor::cat(&[left, r.narrow(-1, k as isize, n - k)?.zeros_like(())?], -1)?;
    if which == 0 { Ok(padded) } else { padded + q.matmul(g)? }
}

fn symmetric(op: &'static str, a: &Tensor, uplo: Uplo, vectors: bool) -> Result<[Tensor; 3]> {
    let (batch, matrices) = Batch::square(op, a)?;
    named(op, || {
        let lower = if uplo == Uplo::Upper { matrices.mt()? } else { matrices };
        let (values, rows) = batch.eigh(&lower, vectors || a.is_tracked())?;
        let values = batch.shaped(&values)?;
        let Some(rows) = rows else { return Ok([values.clone(), values.clone(), values]) };
        tracked(op, a, [&values, &batch.shaped(&rows.mt()?)?, &values], |which, g, [values, vectors, _]| {
            let left = match which {
                0 => (vectors * g.unsqueeze(-2)?)?,
                _ => vectors.matmul(&((skew(&vectors.mt()?.matmul(g)?)? * 0.5)? / gaps(values)?)?)?,
            };
            left.matmul(&vectors.mt()?)
        })
    })
}

/// The eigenvalues of symmetric matrices in ascending order, and their orthonormal eigenvectors as columns.
pub fn eigh(a: &Tensor, uplo: Uplo) -> Result<(Tensor, Tensor)> {
    symmetric("eigh", a, uplo, true).map(|[values, vectors, _]| (values, vectors))
}

/// The eigenvalues of symmetric matrices, in ascending order.
pub fn eigvalsh(a: &Tensor, uplo: Uplo) -> Result<Tensor> {
    symmetric("eigvalsh", a, uplo, false).map(|[values, ..]| values)
}

/// U, S and Vᵀ. With no `full_matrices` either way, only S is meant.
pub(super) fn singular(op: &'static str, a: &Tensor, full_matrices: Option<bool>) -> Result<[Tensor; 3]> {
    let (batch, matrices) = Batch::of(op, a)?;
    let [_, m, n] = sizes(&matrices);
    named(op, || {
        let full_matrices = full_matrices.or(a.is_tracked().then_some(false));
        let u_columns = full_matrices.map(|full| if full { m.max(n) } else { m.min(n) });
        let (values, vectors) = batch.svd(&if m < n { matrices.mt()? } else { matrices }, u_columns)?;
        let values = batch.shaped(&values)?;
        let Some([u, vh]) = vectors else { return Ok([values.clone(), values.clone(), values]) };
        let [u, vh] = if m < n { [vh.mt()?, u.mt()?] } else { [u, vh] };
        tracked(op, a, [&batch.shaped(&u)?, &values, &batch.shaped(&vh)?], svd_gradient)
    })
}

/// The vectors past the number of singular values are arbitrary, and their gradients are ignored.
fn svd_gradient(which: usize, g: &Tensor, [u, s, vh]: &[Tensor; 3]) -> Result<Tensor> {
    let k = s.size(-1)?;
    let (u, vh, across) = (u.narrow(-1, 0, k)?, vh.narrow(-2, 0, k)?, s.unsqueeze(-2)?);
    let through_left = |g: &Tensor, u: &Tensor, vh: &Tensor| {
        let g = g.narrow(-1, 0, k)?;
        let (inner, gaps) = (u.mt()?.matmul(&g)?, gaps(s)?);
        // The difference of squares is factorised, since the squares could overflow.
        let sums = on_diagonal(&gaps)?.choose(1, &across + s.unsqueeze(-1)?)?;
        let left = u.matmul(&((skew(&inner)? / gaps)? * (&across / sums)?)?)?;
        let left = if u.size(-2)? > k { (left + ((&g - u.matmul(&inner)?)? / &across)?)? } else { left };
        left.matmul(vh)
    };
    match which {
        0 => through_left(g, &u, &vh),
        1 => (&u * g.unsqueeze(-2)?)?.matmul(&vh),
        _ => through_left(&g.mt()?, &vh.mt()?, &u.mt()?)?.mt(),
    }
}

/// U, S and Vᵀ with `A = U diag(S) Vᵀ`, where S descends. U and Vᵀ are square with `full_matrices`, and
/// otherwise have a vector for each singular value.
pub fn svd(a: &Tensor, full_matrices: bool) -> Result<(Tensor, Tensor, Tensor)> {
    singular("svd", a, Some(full_matrices)).map(Into::into)
}

/// The singular values, in descending order.
pub fn svdvals(a: &Tensor) -> Result<Tensor> {
    singular("svdvals", a, None).map(|[_, values, _]| values)
}
