//! Eigenvalues and singular values, with their vectors as rows. The QR algorithm finds them on the CPU, and
//! Jacobi's method on a GPU and for many small matrices.

use super::batch::{Batch, block, coordinates, diagonals, greatest, reordered, run, scale_for, sizes};
use super::householder::qr;
use crate::kernel::linalg::{SWEEPS, Task};
use crate::{DType, Reduce, Result, Sort, Tensor};

/// From this size, a QR factorisation first saves Jacobi's SVD more sweeps than it costs.
const PRECONDITION: usize = 17;

fn suits_jacobi(a: &Tensor) -> bool {
    let [count, _, n] = sizes(a);
    a.device().is_gpu() || (count >= 8 && n <= if a.dtype() == DType::Float64 { 8 } else { 16 })
}

fn diverged(_: usize) -> String {
    "did not converge".into()
}

impl Batch {
    /// The matrices at a scale of about one, and a column of their true scales, if all are finite.
    fn normalised(&self, a: &Tensor) -> Result<(Tensor, Tensor)> {
        if a.numel() == 0 {
            return Ok((a.clone(), a.constant(1)));
        }
        let scale = scale_for(&greatest(a)?)?;
        let scale =
            self.unless(&scale, &scale.isinf()?, |_| "has an element that is NaN or infinite".into())?;
        Ok(((a / &scale)?, scale.select(2, 0)?))
    }

    /// The rotated matrices and the rotations.
    fn jacobi(&self, a: &Tensor, symmetric: bool, vectors: bool) -> Result<(Tensor, Tensor)> {
        let [rows, basis, sweeps] = run(Task::Jacobi { symmetric, vectors }, a, None)?;
        let rows = self.unless(&rows, &sweeps.ge(SWEEPS)?, diverged)?;
        let basis = Tensor::new(basis.snapshot().sharing_faults_of(&rows.snapshot())?);
        Ok((rows, basis))
    }

    /// The values, and two sets of vectors or empty tensors.
    fn directly(&self, a: &Tensor, symmetric: bool, vectors: bool) -> Result<[Tensor; 3]> {
        let [_, values, left, right] = run(Task::Spectrum { symmetric, vectors }, a, None)?;
        Ok([self.unless(&values.select(2, 0)?, &values.isnan()?, diverged)?, left, right])
    }

    /// The ascending eigenvalues of the symmetric matrices with these lower triangles, and their `vectors`.
    pub fn eigh(&self, a: &Tensor, vectors: bool) -> Result<(Tensor, Option<Tensor>)> {
        let [row, column] = coordinates(a, &a.shape()[1..]);
        let (a, scale) = self.normalised(&row.ge(&column)?.choose(a, 0)?)?;
        let (values, rows) = if suits_jacobi(&a) {
            let (rows, basis) = self.jacobi(&a, true, true)?;
            let (values, order) = (rows * &basis)?.sum(-1)?.sort(-1)?;
            (values, vectors.then(|| reordered(&basis, &order)).transpose()?)
        } else {
            let [values, rows, _] = self.directly(&a, true, vectors)?;
            (values, vectors.then_some(rows))
        };
        Ok(((values * scale)?, rows.map(|rows| &rows * orientation(&rows)?).transpose()?))
    }

    /// The descending singular values of square or tall matrices, and with `u_columns`, that many columns
    /// of U and all of Vᵀ.
    pub fn svd(&self, a: &Tensor, u_columns: Option<usize>) -> Result<(Tensor, Option<[Tensor; 2]>)> {
        let ([_, m, n], (a, scale)) = (sizes(a), self.normalised(a)?);
        let (q, a) = match m > n || (suits_jacobi(&a) && n >= PRECONDITION) {
            true => qr(&a, u_columns.unwrap_or(0)).map(|(q, r)| (Some(q), r))?,
            false => (None, a),
        };
        let (values, vectors) = match suits_jacobi(&a) {
            true => self.jacobi_svd(&a, u_columns.is_some())?,
            false => self
                .directly(&a, false, u_columns.is_some())
                .map(|[values, left, right]| (values, Some([left, right])))?,
        };
        let values = (values * scale)?;
        let Some((u_columns, [left, right])) = u_columns.zip(vectors) else { return Ok((values, None)) };
        let signs = orientation(&right)?;
        let mut u = (left * &signs)?.mt()?;
        if let Some(q) = q {
            u = block(&q, 0..m, 0..n).matmul(&u)?;
            if u_columns > n {
                u = Tensor::cat(&[u, block(&q, 0..m, n..u_columns)], 2)?;
            }
        }
        Ok((values, Some([u, (right * signs)?])))
    }

    fn jacobi_svd(&self, a: &Tensor, vectors: bool) -> Result<(Tensor, Option<[Tensor; 2]>)> {
        let (rows, basis) = self.jacobi(a, false, vectors)?;
        // Each row has a scale of its own, or the squares of a small singular value would underflow.
        let [count, n, _] = sizes(a);
        let scale = scale_for(&greatest(&rows.reshaped(&[count * n, 1, n])?)?)?.reshaped(&[count, n, 1])?;
        let lengths = ((&rows / &scale)?.square()?.sum(-1)?.sqrt()? * scale.select(2, 0)?)?;
        let (values, order) = lengths.sort(Sort { dim: -1, descending: true })?;
        if !vectors {
            return Ok((values, None));
        }
        // Dividing rows by their lengths would fail where those vanish. QR completes the basis there.
        let (q, r) = qr(&reordered(&rows, &order)?.mt()?, n)?;
        let left = reordered(&basis, &order)?;
        Ok((values, Some([diagonals(&r)?.lt(0)?.unsqueeze(-1)?.choose(left.neg()?, &left)?, q.mt()?])))
    }
}

/// A sign for each row, by one rule for every method and device. With these weights no vector of simple
/// numbers comes out at zero, as it could by its first or its greatest element.
fn orientation(rows: &Tensor) -> Result<Tensor> {
    let weights =
        (Tensor::coordinate(rows.device(), &rows.shape()[2..], 0).to(rows.dtype())? + 2)?.rsqrt()?;
    rows.constant(1).copysign((rows * weights)?.sum(Reduce::keeping(-1))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No finite matrix is known that does not converge, so this passes over the check for NaN.
    #[test]
    fn an_iteration_that_never_settles_is_an_error() -> Result<()> {
        let a = Tensor::full([1, 5, 5], f32::NAN, ())?;
        for symmetric in [false, true] {
            let error = Batch::new("svd", &a).directly(&a, symmetric, true).expect_err("NaN never settles");
            assert_eq!((error.code(), error.op()), ("arithmetic", "svd"));
            assert!(error.cause().contains("did not converge"), "{error}");
        }
        Ok(())
    }
}
