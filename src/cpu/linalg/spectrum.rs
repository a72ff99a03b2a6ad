//! The eigenvalue and singular value decompositions of one square matrix. It is reduced to two diagonals,
//! and the QR algorithm takes it from there.
//!
//! faer's own second stage is not used. In version 0.24 its divide and conquer gives wrong singular values
//! for some rank-deficient matrices, with no error, and its QR algorithm takes twice as long.

use super::methods::{Field, Methods};
use super::rotations::Rotations;
use super::sweeps::Diagonals;
use crate::Result;

/// The memory that serves each matrix of a batch in turn.
pub(super) struct Spectrum<W> {
    symmetric: bool,
    diagonals: Diagonals,
    order: Vec<usize>,
    /// What the sweeps do to the rows, and to the columns of a matrix that is not symmetric.
    sides: [Rotations<W>; 2],
}

impl<W: Field> Spectrum<W> {
    pub fn new(n: usize, symmetric: bool, vectors: bool) -> Result<Self> {
        let side = |wanted| Rotations::new(if wanted { n } else { 0 });
        let sides = [side(vectors)?, side(vectors && !symmetric)?];
        Ok(Self { symmetric, diagonals: Diagonals::new(n), order: (0..n).collect(), sides })
    }

    /// Fills `values`, or puts NaN there, and those of `left` and `right` that are not empty.
    pub fn decompose(
        &mut self,
        a: &[W],
        values: &mut [W],
        [left, right]: [&mut [W]; 2],
        methods: &mut Methods<W>,
    ) -> Result<()> {
        let Self { symmetric, diagonals, order, sides } = self;
        methods.reduce(a, *symmetric, diagonals);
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

        // For an SVD it was the transpose that was reduced, which swaps left and right.
        if !left.is_empty() {
            sides[usize::from(!*symmetric)].rows(order, left, |_| false)?;
            methods.restore(left, true, *symmetric);
        }
        if !right.is_empty() {
            sides[0].rows(order, right, |i| diagonals.main[i] < 0.0)?;
            methods.restore(right, false, *symmetric);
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
