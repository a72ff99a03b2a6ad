//! faer's eigenvalue and singular value decompositions of one square matrix.
//!
//! Its divide and conquer is the quicker method, but in version 0.24 it gives wrong or unsorted singular
//! values for some rank-deficient matrices, and reports no error. So its answer is checked, at a cost of
//! O(n²), and the QR algorithm takes over if need be.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::matmul::matmul;
use faer::linalg::{evd, svd, temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::traits::RealField;
use faer::{Accum, Auto, MatMut, MatRef, Par};

use crate::cpu::vector::Float;

/// The size from which divide and conquer beats the QR algorithm.
const DIVIDE: usize = 48;
const NEVER: usize = usize::MAX;
/// The vectors that an answer is tried on.
const PROBES: usize = 4;

fn eigh_params<W: RealField>(recursion_threshold: usize) -> evd::SelfAdjointEvdParams {
    evd::SelfAdjointEvdParams { recursion_threshold, ..Auto::<W>::auto() }
}

fn svd_params<W: RealField>(recursion_threshold: usize) -> svd::SvdParams {
    svd::SvdParams { recursion_threshold, ..Auto::<W>::auto() }
}

pub(super) fn scratch<W: RealField>(n: usize, symmetric: bool, vectors: bool) -> StackReq {
    let threshold = if vectors { DIVIDE } else { NEVER };
    let own = if symmetric {
        let wanted = if vectors { evd::ComputeEigenvectors::Yes } else { evd::ComputeEigenvectors::No };
        evd::self_adjoint_evd_scratch::<W>(n, wanted, Par::Seq, eigh_params::<W>(threshold).into())
    } else {
        let wanted = if vectors { svd::ComputeSvdVectors::Full } else { svd::ComputeSvdVectors::No };
        svd::svd_scratch::<W>(n, n, wanted, wanted, Par::Seq, svd_params::<W>(threshold).into())
    };
    own.or(temp_mat_scratch::<W>(n, 3 * PROBES))
}

/// Fills `values`, or puts NaN there, and those of `left` and `right` that are not empty.
pub(super) fn decompose<W: Float + RealField>(
    symmetric: bool,
    a: &[W],
    values: &mut [W],
    [left, right]: [&mut [W]; 2],
    stack: &mut MemStack,
) {
    // Taken as column-major, every matrix is transposed, which swaps left and right.
    let n = values.len();
    let a = MatRef::from_column_major_slice(a, n, n);
    let divides = n >= DIVIDE && !left.is_empty();
    for threshold in [DIVIDE, NEVER].into_iter().skip(usize::from(!divides)) {
        let [v, u] = [&mut *left, &mut *right]
            .map(|rows| (!rows.is_empty()).then(|| MatMut::from_column_major_slice_mut(rows, n, n)));
        let diagonal = DiagMut::from_slice_mut(&mut *values);
        let converged = match symmetric {
            true => {
                evd::self_adjoint_evd(a, diagonal, v, Par::Seq, stack, eigh_params::<W>(threshold).into())
                    .is_ok()
            }
            false => svd::svd(a, diagonal, u, v, Par::Seq, stack, svd_params::<W>(threshold).into()).is_ok(),
        };
        let sorted = values.is_sorted_by(|x, y| if symmetric { x <= y } else { x >= y });
        let sides = [if symmetric { &*left } else { &*right }, &*left];
        if converged && sorted && (threshold == NEVER || holds(a, values, sides, stack)) {
            return;
        }
    }
    values[0] = W::nan();
}

/// Whether U and V are orthogonal and A V is U S, as far as some pseudorandom vectors can tell.
fn holds<W: Float + RealField>(a: MatRef<W>, values: &[W], sides: [&[W]; 2], stack: &mut MemStack) -> bool {
    let n = values.len();
    let [u, v] = sides.map(|side| MatRef::from_column_major_slice(side, n, n));
    let (mut room, _) = temp_mat_zeroed::<W, _, _>(n, 3 * PROBES, stack);
    let (mut x, rest) = room.as_mat_mut().split_at_col_mut(PROBES);
    let (mut y, mut z) = rest.split_at_col_mut(PROBES);
    let entries = || (0..PROBES).flat_map(|j| (0..n).map(move |i| (i, j)));
    let mut state = 1u32;
    for at in entries() {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        x[at] = W::from_f64(f64::from(state.cast_signed()) / f64::from(i32::MAX));
    }
    let multiply = |product: MatMut<W>, left: MatRef<W>, right: MatRef<W>| {
        matmul(product, Accum::Replace, left, right, W::from_f64(1.0), Par::Seq);
    };
    let near = |found: MatRef<W>, wanted: MatRef<W>, bound: f64| {
        entries().map(|at| (found[at] - wanted[at]).into_f64().powi(2)).sum::<f64>().sqrt() <= bound
    };
    // A sound answer is within a quarter of this, times the scale.
    let bound = 8.0 * W::epsilon().into_f64() * (n as f64).sqrt();
    for side in [u, v] {
        multiply(y.as_mut(), side, x.as_ref());
        multiply(z.as_mut(), side.transpose(), y.as_ref());
        if !near(z.as_ref(), x.as_ref(), bound * (n as f64).sqrt()) {
            return false;
        }
    }
    multiply(z.as_mut(), a, y.as_ref());
    entries().for_each(|at| x[at] *= values[at.0]);
    multiply(y.as_mut(), u, x.as_ref());
    near(
        z.as_ref(),
        y.as_ref(),
        bound * values.iter().map(|value| value.into_f64().powi(2)).sum::<f64>().sqrt(),
    )
}
