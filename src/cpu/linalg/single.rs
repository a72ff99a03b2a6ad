//! One matrix at a time, with faer, whose own threads are left out so that no result depends on their number.

use bytemuck::cast_slice_mut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::triangular_solve;
use faer::traits::RealField;
use faer::{MatMut, MatRef, Par};

use super::spectrum::Spectrum;
use super::{Part, cut};
use crate::Result;
use crate::cpu::vector::Float;
use crate::cpu::walk::{copy_matrix, matrix};
use crate::cpu::{Buffer, allocate};
use crate::kernel::linalg::{Linalg, Task};

/// Works on matrices of `T` in the precision `W`.
pub(super) fn run<T: Float, W: Float + RealField>(mut part: Part<T>) -> Result<()> {
    let (sizes, m, widens) = (part.sizes(), part.linalg.rows, size_of::<W>() > size_of::<T>());
    let mut worker = Worker::<W>::new(*part.linalg)?;
    let mut wide = Buffer::for_elements(if widens { sizes.iter().sum() } else { 0 }, size_of::<W>())?;
    for index in 0..part.count() {
        if let Some((start, strides)) = part.coefficients(index) {
            let coefficients = matrix(part.operand, start, [m, m], strides);
            let target = worker.copy.elements_mut::<W>();
            if widens {
                target
                    .iter_mut()
                    .zip(coefficients.t())
                    .for_each(|(wide, x)| *wide = W::from_f64(x.into_f64()));
            } else {
                copy_matrix(coefficients.t(), cast_slice_mut(target), m);
            }
        }
        let outputs = part.matrix(index);
        if widens {
            convert(outputs[0], wide.elements_mut::<W>());
            worker.run(cut(wide.elements_mut(), sizes))?;
            outputs
                .into_iter()
                .zip(cut::<W>(wide.elements_mut(), sizes))
                .for_each(|(output, wide)| convert(wide, output));
        } else {
            worker.run(outputs.map(|output| cast_slice_mut(output)))?;
        }
    }
    Ok(())
}

fn convert<A: Float, B: Float>(source: &[A], target: &mut [B]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target = B::from_f64(source.into_f64()));
}

/// A task, with the memory that serves each matrix in turn.
struct Worker<W> {
    linalg: Linalg,
    stack: MemBuffer,
    /// A column-major matrix: the one being factorised, or the coefficients of a triangular system.
    copy: Buffer,
    /// A permutation and its inverse.
    order: Vec<u32>,
    spectrum: Option<Spectrum<W>>,
}

impl<W: Float + RealField> Worker<W> {
    fn new(linalg: Linalg) -> Result<Self> {
        let Linalg { task, rows: m, columns: n, .. } = linalg;
        let (stack, copy, order) = match task {
            Task::Lu => (lu::lu_in_place_scratch::<u32, W>(m, n, Par::Seq, Default::default()), m * n, 2 * m),
            Task::Cholesky => {
                (llt::cholesky_in_place_scratch::<W>(n, Par::Seq, Default::default()), n * n, 0)
            }
            Task::Spectrum { .. } => (Spectrum::<W>::scratch(n), 0, 0),
            _ => (StackReq::EMPTY, m * m, 0),
        };
        Ok(Self {
            linalg,
            stack: allocate(stack.size_bytes(), || MemBuffer::try_new(stack).ok())?,
            copy: Buffer::for_elements(copy, size_of::<W>())?,
            order: allocate(4 * order, || bytemuck::try_zeroed_vec(order).ok())?,
            spectrum: match task {
                Task::Spectrum { symmetric, vectors } => Some(Spectrum::new(n, symmetric, vectors)?),
                _ => None,
            },
        })
    }

    fn run(&mut self, [a, second, third, fourth]: [&mut [W]; 4]) -> Result<()> {
        let Linalg { task, rows: m, columns: n, .. } = self.linalg;
        match task {
            Task::Lu => third[0] = self.lu(a, second),
            Task::Cholesky => self.cholesky(a),
            Task::Triangular { upper, unit, .. } => {
                let coefficients = MatRef::from_column_major_slice(self.copy.elements::<W>(), m, m);
                let b = MatMut::from_row_major_slice_mut(a, m, n);
                match (upper, unit) {
                    (false, false) => {
                        triangular_solve::solve_lower_triangular_in_place(coefficients, b, Par::Seq)
                    }
                    (false, true) => {
                        triangular_solve::solve_unit_lower_triangular_in_place(coefficients, b, Par::Seq)
                    }
                    (true, false) => {
                        triangular_solve::solve_upper_triangular_in_place(coefficients, b, Par::Seq)
                    }
                    (true, true) => {
                        triangular_solve::solve_unit_upper_triangular_in_place(coefficients, b, Par::Seq)
                    }
                }
            }
            Task::Spectrum { .. } => {
                let spectrum = self.spectrum.as_mut().expect("it was made for this task");
                spectrum.decompose(a, second, [third, fourth], MemStack::new(&mut self.stack))?;
            }
            Task::Qr { .. } | Task::Jacobi { .. } => unreachable!("they have kernels of their own"),
        }
        Ok(())
    }

    /// Gives the permutation's sign.
    fn lu(&mut self, a: &mut [W], origins: &mut [W]) -> W {
        let (Linalg { rows: m, columns: n, .. }, copy) = (self.linalg, self.copy.elements_mut::<W>());
        let ((order, inverse), stack) = (self.order.split_at_mut(m), MemStack::new(&mut self.stack));
        copy_matrix(matrix(a, 0, [n, m], [1, n as isize]), copy, m);
        let factors = MatMut::from_column_major_slice_mut(copy, m, n);
        let mut swaps = lu::lu_in_place(factors, order, inverse, Par::Seq, stack, Default::default())
            .0
            .transposition_count;
        // faer multiplies by each pivot's reciprocal, so one without any spoils all that follows it.
        if (0..n).all(|k| copy[k * m + k].is_normal()) {
            copy_matrix(matrix(copy, 0, [m, n], [1, m as isize]), a, n);
        } else {
            swaps = eliminate(a, order, n);
        }
        origins.iter_mut().zip(order).for_each(|(origin, row)| *origin = W::from_f64((*row).into()));
        W::from_f64(if swaps % 2 == 0 { 1.0 } else { -1.0 })
    }

    fn cholesky(&mut self, a: &mut [W]) {
        let (n, copy, stack) =
            (self.linalg.rows, self.copy.elements_mut::<W>(), MemStack::new(&mut self.stack));
        copy_matrix(matrix(a, 0, [n, n], [1, n as isize]), copy, n);
        let factor = MatMut::from_column_major_slice_mut(copy, n, n);
        let outcome = llt::cholesky_in_place(factor, Default::default(), Par::Seq, stack, Default::default());
        copy_matrix(matrix(copy, 0, [n, n], [1, n as isize]), a, n);
        for (i, row) in a.chunks_mut(n).enumerate() {
            row[i + 1..].fill(W::from_f64(0.0));
            if let Err(llt::LltError::NonPositivePivot { index }) = outcome {
                row[i] = W::from_f64(if i < index { 1.0 } else { 0.0 });
            }
        }
    }
}

/// Gaussian elimination that passes over zero pivots. It gives the number of swaps.
#[cold]
fn eliminate<T: Float>(a: &mut [T], order: &mut [u32], n: usize) -> usize {
    order.iter_mut().zip(0..).for_each(|(origin, row)| *origin = row);
    let mut swaps = 0;
    for k in 0..n {
        let best = (k..order.len())
            .fold(k, |best, i| if a[i * n + k].abs() > a[best * n + k].abs() { i } else { best });
        let (top, below) = a[k * n..].split_at_mut(n);
        if best > k {
            top.swap_with_slice(&mut below[(best - k - 1) * n..][..n]);
            order.swap(k, best);
            swaps += 1;
        }
        for row in below.chunks_mut(n).filter(|_| !top[k].is_zero()) {
            let factor = row[k] / top[k];
            row[k] = factor;
            row[k + 1..].iter_mut().zip(&top[k + 1..]).for_each(|(x, &y)| *x -= factor * y);
        }
    }
    swaps
}
