//! LU, Cholesky and triangular solves. A large matrix is halved until the lanes can take the pieces, which
//! leaves most of the work to matrix products.

use super::batch::{block, middle, quarters, reordered, run, sizes};
use crate::kernel::linalg::Task;
use crate::{Result, Tensor};

/// The most columns that a GPU's team takes, if the panel has this many rows.
pub(super) fn team_columns(rows: usize) -> usize {
    match rows {
        ..=256 => 32,
        257..=1024 => 16,
        _ => 8,
    }
}

/// The most columns that go to the lane at once. On the CPU, halving brings in threads, and in wasm the
/// matrix product, which the lane's own methods do without.
fn leaf(a: &Tensor, rows: usize) -> usize {
    match a.device().is_gpu() {
        true => team_columns(rows),
        false if cfg!(target_family = "wasm") => 64,
        false => 512,
    }
}

/// The LU factorisation of square or tall matrices.
#[derive(Clone)]
pub(super) struct Lu {
    /// U, and below the diagonal L, whose own diagonal is ones.
    pub factors: Tensor,
    /// As a column, the row of the matrix that each row of L times U equals.
    pub order: Tensor,
    /// The determinant of that permutation.
    pub sign: Tensor,
}

pub(super) fn lu(a: &Tensor) -> Result<Lu> {
    let [_, m, n] = sizes(a);
    if n <= leaf(a, m) || a.numel() == 0 {
        return run(Task::Lu, a, None).map(|[factors, order, sign]| Lu { factors, order, sign });
    }
    let h = middle(n, leaf(a, m));
    let (left, right) = (lu(&block(a, 0..m, 0..h))?, block(a, 0..m, h..n));
    let right = reordered(&right, &left.order)?;
    let (corner, below) = (block(&left.factors, 0..h, 0..h), block(&left.factors, h..m, 0..h));
    let beside = substitute(&corner, &block(&right, 0..h, 0..n - h), Side::UnitLower)?;
    let rest = lu(&(block(&right, h..m, 0..n - h) - below.matmul(&beside)?)?)?;
    let order = [block(&left.order, 0..h, 0..1), reordered(&block(&left.order, h..m, 0..1), &rest.order)?];
    Ok(Lu {
        factors: quarters(&corner, Some(&beside), Some(&reordered(&below, &rest.order)?), &rest.factors)?,
        order: Tensor::cat(&order, 1)?,
        sign: (left.sign * rest.sign)?,
    })
}

impl Lu {
    /// Solves with the square matrices that were factorised, or with their transposes.
    pub fn solve(&self, b: &Tensor, transposed: bool) -> Result<Tensor> {
        if !transposed {
            return self.solve_reordered(&reordered(b, &self.order)?);
        }
        let factors = self.factors.mt()?;
        let x = substitute(&factors, &substitute(&factors, b, Side::Lower)?, Side::UnitUpper)?;
        reordered(&x, &self.order.to(crate::DType::Int32)?.argsort(1)?)
    }

    pub fn inverse(&self) -> Result<Tensor> {
        let columns = Tensor::coordinate(self.order.device(), self.factors.shape(), 2);
        self.solve_reordered(&self.order.eq(&columns)?.to(self.factors.dtype())?)
    }

    fn solve_reordered(&self, b: &Tensor) -> Result<Tensor> {
        substitute(&self.factors, &substitute(&self.factors, b, Side::UnitLower)?, Side::Upper)
    }
}

/// The lower factor, from the lower triangle. Where it fails, the diagonal is not positive.
pub(super) fn cholesky(a: &Tensor) -> Result<Tensor> {
    let n = sizes(a)[1];
    if n <= leaf(a, 0) || a.numel() == 0 {
        return run(Task::Cholesky, a, None).map(|[factor]| factor);
    }
    let h = middle(n, leaf(a, 0));
    let corner = cholesky(&block(a, 0..h, 0..h))?;
    let beside = substitute(&corner, &block(a, h..n, 0..h).mt()?, Side::Lower)?;
    let below = beside.mt()?;
    let rest = cholesky(&(block(a, h..n, h..n) - below.matmul(&beside)?)?)?;
    quarters(&corner, None, Some(&below), &rest)
}

/// Which triangle of a matrix counts. A unit one has ones in place of the diagonal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Lower,
    Upper,
    UnitLower,
    UnitUpper,
}

impl Side {
    pub fn new(upper: bool, unit: bool) -> Self {
        [[Self::Lower, Self::UnitLower], [Self::Upper, Self::UnitUpper]][usize::from(upper)]
            [usize::from(unit)]
    }

    pub fn is_upper(self) -> bool {
        matches!(self, Self::Upper | Self::UnitUpper)
    }

    pub fn is_unit(self) -> bool {
        matches!(self, Self::UnitLower | Self::UnitUpper)
    }
}

/// Solves triangular systems.
pub(super) fn substitute(a: &Tensor, b: &Tensor, side: Side) -> Result<Tensor> {
    let ([_, n, k], upper) = (sizes(b), side.is_upper());
    if n <= leaf(a, 0) || b.numel() == 0 {
        let (offset, strides) =
            (a.storage_offset(), a.stride().try_into().expect("a batch has three dimensions"));
        let task = Task::Triangular { upper, unit: side.is_unit(), offset, strides };
        return run(task, b, Some(&a.snapshot())).map(|[x]| x);
    }
    let h = middle(n, leaf(a, 0));
    let (first, second) = if upper { (h..n, 0..h) } else { (0..h, h..n) };
    let known = substitute(&block(a, first.clone(), first.clone()), &block(b, first.clone(), 0..k), side)?;
    let rest = (block(b, second.clone(), 0..k) - block(a, second.clone(), first).matmul(&known)?)?;
    let rest = substitute(&block(a, second.clone(), second), &rest, side)?;
    Tensor::cat(&if upper { [rest, known] } else { [known, rest] }, 1)
}
