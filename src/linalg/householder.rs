//! Householder's QR. The lanes take narrow panels, and matrix products apply their reflectors to the rest.

use super::batch::{block, identity, middle, on_diagonal, quarters, run, sizes};
use super::elimination::{Side, substitute, team_columns};
use crate::kernel::linalg::Task;
use crate::layout::check_shape;
use crate::{Result, Tensor};

/// The least height of the bands that a very tall matrix is cut into.
const BAND: usize = 1024;

/// The most columns, of the matrix or of Q, that go to the lane at once.
fn leaf(a: &Tensor) -> usize {
    if a.device().is_gpu() { team_columns(sizes(a)[1]) } else { 128 }
}

/// The first `q_columns` of Q, and the square R, of square or tall matrices of moderate scale.
pub(super) fn qr(a: &Tensor, q_columns: usize) -> Result<(Tensor, Tensor)> {
    let [count, m, n] = sizes(a);
    a.device().check_room("qr", check_shape("qr", &[count, m, q_columns])?, a.dtype())?;
    let height = BAND.max(n.saturating_mul(4));
    if a.numel() == 0 {
        return Ok((identity(a, &[count, m, q_columns])?, identity(a, &[count, n, n])?));
    } else if m / 2 >= height && q_columns <= n {
        return in_bands(a, height, q_columns);
    } else if n.max(q_columns) <= leaf(a) {
        return run(Task::Qr { q_columns }, a, None).map(|[_, r, q]| (q, r));
    }
    let (v, r) = reflectors(a)?;
    let q = identity(a, &[count, m, q_columns])?;
    if q_columns == 0 {
        return Ok((q, r));
    }
    let weights = substitute(&coupling(&v)?, &block(&v, 0..q_columns, 0..n).mt()?, Side::Upper)?;
    Ok(((q - v.matmul(&weights)?)?, r))
}

/// Factorises bands of rows side by side, and then the stack of their triangles and the leftover rows.
fn in_bands(a: &Tensor, height: usize, q_columns: usize) -> Result<(Tensor, Tensor)> {
    let [count, m, n] = sizes(a);
    let bands = m / height;
    let (q, r) = qr(&block(a, 0..bands * height, 0..n).reshaped(&[count * bands, height, n])?, q_columns)?;
    let stack = Tensor::cat(&[r.reshaped(&[count, bands * n, n])?, block(a, bands * height..m, 0..n)], 1)?;
    let (mixing, r) = qr(&stack, q_columns)?;
    let q = q.matmul(&block(&mixing, 0..bands * q_columns, 0..q_columns).reshaped(&[
        count * bands,
        q_columns,
        q_columns,
    ])?)?;
    let leftover = block(&mixing, bands * n..sizes(&stack)[1], 0..q_columns);
    Ok((Tensor::cat(&[q.reshaped(&[count, bands * height, q_columns])?, leftover], 1)?, r))
}

/// The reflectors as columns, and R.
fn reflectors(a: &Tensor) -> Result<(Tensor, Tensor)> {
    let [_, m, n] = sizes(a);
    if n <= leaf(a) {
        return run(Task::Qr { q_columns: 0 }, a, None).map(|[v, r, _]| (v, r));
    }
    let h = middle(n, leaf(a));
    let ((v, corner), right) = (reflectors(&block(a, 0..m, 0..h))?, block(a, 0..m, h..n));
    let weights = substitute(&coupling(&v)?, &v.mt()?.matmul(&right)?, Side::Lower)?;
    let right = (right - v.matmul(&weights)?)?;
    let (later, rest) = reflectors(&block(&right, h..m, 0..n - h))?;
    Ok((
        quarters(&block(&v, 0..h, 0..h), None, Some(&block(&v, h..m, 0..h)), &later)?,
        quarters(&corner, Some(&block(&right, 0..h, 0..n - h)), None, &rest)?,
    ))
}

/// The product of reflectors V is I − V S⁻¹ Vᵀ, where S is the upper triangle of this symmetric matrix.
fn coupling(v: &Tensor) -> Result<Tensor> {
    let gram = v.mt()?.matmul(v)?;
    // A reflector is zero, and then any pivot will do, or else at least one long.
    on_diagonal(&gram)?.choose(gram.clamp_min(1)? * 0.5, &gram)
}
