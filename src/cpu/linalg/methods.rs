//! The methods for one matrix, from faer. Its own threads are left out, so that no result depends on their number.
//!
//! Matrices come and go row-major, and faer's are column-major.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::tridiag;
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::svd::bidiag;
use faer::linalg::{householder, triangular_solve};
use faer::traits::RealField;
use faer::{Conj, Mat, MatMut, MatRef, Par};

use super::single::eliminate;
use super::sweeps::Diagonals;
use super::tridiagonal::{Tridiagonal, WIDEST};
use crate::Result;
use crate::cpu::matrix::{copy_matrix, matrix};
use crate::cpu::vector::Float;
use crate::cpu::{Buffer, ensure_room};
use crate::kernel::linalg::{Linalg, Task};

pub(super) trait Field: Float + RealField {}
impl<W: Float + RealField> Field for W {}

/// The precision that float32 is worked on in.
pub(super) type Single = f32;

/// The memory that serves each matrix of a batch in turn.
pub(super) struct Methods<W> {
    stack: MemBuffer,
    /// The matrix being factorised.
    copy: Buffer,
    /// The inverse of a permutation.
    inverse: Vec<u32>,
    /// For a spectrum, the reflectors, and how blocks of them combine: the whole ones, and then the inner ones.
    reduced: Mat<W>,
    couplings: Mat<W>,
    /// What stands in for those two if the matrix is small and symmetric.
    small: Option<Tridiagonal<W>>,
}

impl<W: Field> Methods<W> {
    pub fn new(Linalg { task, rows: m, columns: n, .. }: Linalg) -> Result<Self> {
        let block = recommended_block_size::<W>(n, n);
        let is_small = matches!(task, Task::Spectrum { symmetric: true, .. }) && n * size_of::<W>() <= WIDEST;
        let small = is_small.then(|| Tridiagonal::new(n)).transpose()?;
        let (stack, copy, side) = match task {
            Task::Lu => (lu::lu_in_place_scratch::<u32, W>(m, n, Par::Seq, Default::default()), m * n, 0),
            Task::Cholesky => {
                (llt::cholesky_in_place_scratch::<W>(n, Par::Seq, Default::default()), n * n, 0)
            }
            Task::Spectrum { .. } if !is_small => {
                let steps = [
                    tridiag::tridiag_in_place_scratch::<W>(n, Par::Seq, Default::default()),
                    bidiag::bidiag_in_place_scratch::<W>(n, n, Par::Seq, Default::default()),
                    householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<W>(
                        n, block, n,
                    ),
                ];
                (StackReq::any_of(&steps), 0, n)
            }
            _ => (StackReq::EMPTY, 0, 0),
        };
        ensure_room(stack.size_bytes(), 1)?;
        let stack = MemBuffer::new(stack);
        let copy = Buffer::for_elements(copy, size_of::<W>())?;
        ensure_room(side * (side + 2 * block) + m, size_of::<W>())?;
        let (reduced, couplings) = (Mat::zeros(side, side), Mat::zeros(block, (2 * side).saturating_sub(1)));
        Ok(Self { stack, copy, inverse: vec![0; m], reduced, couplings, small })
    }

    /// Factorises `a`, of `n` columns, says in `order` where each row came from, and counts the swaps.
    pub fn lu(&mut self, a: &mut [W], order: &mut [u32], n: usize) -> usize {
        let (m, copy, stack) = (order.len(), self.copy.elements_mut::<W>(), MemStack::new(&mut self.stack));
        copy_matrix(matrix(a, 0, [n, m], [1, n as isize]), copy, m);
        let factors = MatMut::from_column_major_slice_mut(copy, m, n);
        let (done, _) =
            lu::lu_in_place(factors, order, &mut self.inverse, Par::Seq, stack, Default::default());
        // faer multiplies by each pivot's reciprocal, so one without any spoils all that follows it.
        if !(0..n).all(|k| copy[k * m + k].is_normal()) {
            return eliminate(a, order, n);
        }
        copy_matrix(matrix(copy, 0, [m, n], [1, m as isize]), a, n);
        done.transposition_count
    }

    /// Factorises the lower triangle of `a`, and gives the row at which that fails, if it does.
    pub fn cholesky(&mut self, a: &mut [W], n: usize) -> Option<usize> {
        let (copy, stack) = (self.copy.elements_mut::<W>(), MemStack::new(&mut self.stack));
        copy_matrix(matrix(a, 0, [n, n], [1, n as isize]), copy, n);
        let factor = MatMut::from_column_major_slice_mut(copy, n, n);
        let outcome = llt::cholesky_in_place(factor, Default::default(), Par::Seq, stack, Default::default());
        copy_matrix(matrix(copy, 0, [n, n], [1, n as isize]), a, n);
        outcome.err().map(|llt::LltError::NonPositivePivot { index }| index)
    }

    /// Solves for `b`, of `m × n`, with a triangle of the matrix that has these `columns`.
    pub fn substitute(&mut self, columns: &[W], b: &mut [W], [m, n]: [usize; 2], upper: bool, unit: bool) {
        let (a, b) =
            (MatRef::from_column_major_slice(columns, m, m), MatMut::from_row_major_slice_mut(b, m, n));
        match (upper, unit) {
            (false, false) => triangular_solve::solve_lower_triangular_in_place(a, b, Par::Seq),
            (false, true) => triangular_solve::solve_unit_lower_triangular_in_place(a, b, Par::Seq),
            (true, false) => triangular_solve::solve_upper_triangular_in_place(a, b, Par::Seq),
            (true, true) => triangular_solve::solve_unit_upper_triangular_in_place(a, b, Par::Seq),
        }
    }

    /// The reflectors that leave the first row and column alone, as columns.
    fn inner_reflectors(reduced: &Mat<W>, symmetric: bool) -> MatRef<'_, W> {
        let side = reduced.nrows() - 1;
        if symmetric { reduced.as_ref() } else { reduced.transpose() }.submatrix(1, 0, side, side)
    }

    /// Reflects the lower triangle of a `symmetric` matrix, or else the transpose of `a`, to two diagonals.
    pub fn reduce(&mut self, a: &[W], symmetric: bool, diagonals: &mut Diagonals) {
        if let Some(small) = &mut self.small {
            return small.reduce(a, diagonals);
        }
        let (n, stack) = (self.reduced.nrows(), MemStack::new(&mut self.stack));
        for j in 0..n {
            let column = self.reduced.col_as_slice_mut(j);
            match symmetric {
                true => (j..n).for_each(|i| column[i] = a[i * n + j]),
                false => column.copy_from_slice(&a[j * n..][..n]),
            }
        }
        let (reduced, (whole, inner)) = (self.reduced.as_mut(), self.couplings.as_mut().split_at_col_mut(n));
        if symmetric {
            tridiag::tridiag_in_place(reduced, inner, Par::Seq, stack, Default::default());
        } else {
            bidiag::bidiag_in_place(reduced, whole, inner, Par::Seq, stack, Default::default());
        }
        let beside = Self::inner_reflectors(&self.reduced, symmetric);
        diagonals.main.iter_mut().enumerate().for_each(|(i, x)| *x = self.reduced[(i, i)].into_f64());
        diagonals.off.iter_mut().enumerate().for_each(|(i, x)| *x = beside[(i, i)].into_f64());
    }

    /// Takes each row of `vectors` back through the `inner` reflectors of `reduce`, or the whole ones.
    pub fn restore(&mut self, vectors: &mut [W], inner: bool, symmetric: bool) {
        if let Some(small) = &mut self.small {
            return small.restore(vectors);
        }
        let (n, (whole, beside)) = (self.reduced.nrows(), self.couplings.split_at_col(self.reduced.nrows()));
        let (reflectors, couplings) = match inner {
            true => (Self::inner_reflectors(&self.reduced, symmetric), beside),
            false => (self.reduced.as_ref(), whole),
        };
        let rows = MatMut::from_column_major_slice_mut(vectors, n, n);
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            reflectors,
            couplings,
            Conj::No,
            rows.subrows_mut(n - reflectors.nrows(), reflectors.nrows()),
            Par::Seq,
            MemStack::new(&mut self.stack),
        );
    }
}
