//! The eigenvalue and singular value decompositions of one square matrix. faer reduces it to two diagonals,
//! and the QR algorithm takes it from there.
//!
//! faer's own second stage is not used. In version 0.24 its divide and conquer gives wrong singular values
//! for some rank-deficient matrices, with no error, and its QR algorithm takes twice as long.

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::tridiag;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::svd::bidiag;
use faer::linalg::{householder, temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::traits::RealField;
use faer::{Conj, MatMut, MatRef, Par};

use super::rotations::Rotations;
use super::sweeps::Diagonals;
use crate::Result;
use crate::cpu::vector::Float;

/// The memory that serves each matrix of a batch in turn.
pub(super) struct Spectrum<W> {
    symmetric: bool,
    diagonals: Diagonals,
    order: Vec<usize>,
    /// What the sweeps do to the rows, and to the columns of a matrix that is not symmetric.
    sides: [Rotations<W>; 2],
}

impl<W: Float + RealField> Spectrum<W> {
    pub fn new(n: usize, symmetric: bool, vectors: bool) -> Result<Self> {
        let side = |wanted| Rotations::new(if wanted { n } else { 0 });
        let sides = [side(vectors)?, side(vectors && !symmetric)?];
        Ok(Self { symmetric, diagonals: Diagonals::new(n), order: (0..n).collect(), sides })
    }

    pub fn scratch(n: usize) -> StackReq {
        let block = recommended_block_size::<W>(n, n);
        let steps = StackReq::any_of(&[
            tridiag::tridiag_in_place_scratch::<W>(n, Par::Seq, Default::default()),
            bidiag::bidiag_in_place_scratch::<W>(n, n, Par::Seq, Default::default()),
            householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<W>(n, block, n),
        ]);
        StackReq::all_of(&[temp_mat_scratch::<W>(n, n), temp_mat_scratch::<W>(block, 2 * n), steps])
    }

    /// Fills `values`, or puts NaN there, and those of `left` and `right` that are not empty.
    pub fn decompose(
        &mut self,
        a: &[W],
        values: &mut [W],
        [left, right]: [&mut [W]; 2],
        stack: &mut MemStack,
    ) -> Result<()> {
        let (n, Self { symmetric, diagonals, order, sides }) = (values.len(), self);
        let (mut reduced, stack) = temp_mat_zeroed::<W, _, _>(n, n, stack);
        let (mut couplings, stack) =
            temp_mat_zeroed::<W, _, _>(recommended_block_size::<W>(n, n), 2 * n - 1, stack);
        let (mut reduced, (mut whole, mut inner)) =
            (reduced.as_mat_mut(), couplings.as_mat_mut().split_at_col_mut(n));
        // faer's matrices are column-major. For an SVD it gets the transpose, which swaps left and right.
        for (j, column) in reduced.as_mut().col_iter_mut().enumerate() {
            let column = column.try_as_col_major_mut().expect("it is column-major").as_slice_mut();
            match *symmetric {
                true => (j..n).for_each(|i| column[i] = a[i * n + j]),
                false => column.copy_from_slice(&a[j * n..][..n]),
            }
        }
        if *symmetric {
            tridiag::tridiag_in_place(reduced.as_mut(), inner.as_mut(), Par::Seq, stack, Default::default());
        } else {
            bidiag::bidiag_in_place(
                reduced.as_mut(),
                whole.as_mut(),
                inner.as_mut(),
                Par::Seq,
                stack,
                Default::default(),
            );
        }
        // The reflectors that leave the first row and column alone, as columns.
        let beside = if *symmetric { reduced.as_ref() } else { reduced.as_ref().transpose() }.submatrix(
            1,
            0,
            n - 1,
            n - 1,
        );
        diagonals.main.iter_mut().enumerate().for_each(|(i, x)| *x = reduced[(i, i)].into_f64());
        diagonals.off.iter_mut().enumerate().for_each(|(i, x)| *x = beside[(i, i)].into_f64());

        sides.iter_mut().for_each(Rotations::reset);
        if !diagonals.converge(*symmetric, sides)? {
            values[0] = W::nan();
            return Ok(());
        }
        let key = |i: usize| if *symmetric { diagonals.main[i] } else { -diagonals.main[i].abs() };
        sort(order, &key);
        for (value, &i) in values.iter_mut().zip(&*order) {
            *value = W::from_f64(if *symmetric { key(i) } else { -key(i) });
        }

        let mut reflect = |reflectors: MatRef<W>, couplings: MatRef<W>, vectors: &mut [W]| {
            let rows = MatMut::from_column_major_slice_mut(vectors, n, n)
                .subrows_mut(n - reflectors.nrows(), reflectors.nrows());
            householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
                reflectors,
                couplings,
                Conj::No,
                rows,
                Par::Seq,
                stack,
            );
        };
        if !left.is_empty() {
            sides[usize::from(!*symmetric)].rows(order, left, |_| false)?;
            reflect(beside, inner.as_ref(), left);
        }
        if !right.is_empty() {
            sides[0].rows(order, right, |i| diagonals.main[i] < 0.0)?;
            reflect(reduced.as_ref(), whole.as_ref(), right);
        }
        Ok(())
    }
}

/// Fills `order` with the positions of the keys from the least up. An insertion sort costs little beside the
/// sweeps, and far less to download than the standard library's.
fn sort(order: &mut [usize], key: &dyn Fn(usize) -> f64) {
    for next in 0..order.len() {
        let place = order[..next].partition_point(|&i| key(i) <= key(next));
        order.copy_within(place..next, place + 1);
        order[place] = next;
    }
}
