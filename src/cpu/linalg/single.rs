//! One matrix at a time.

use bytemuck::cast_slice_mut;

use super::methods::{Field, Methods};
use super::spectrum::Spectrum;
use super::{Part, cut};
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::matrix::{copy_matrix, matrix};
use crate::cpu::vector::Float;
use crate::kernel::linalg::{Linalg, Task};

/// Works on matrices of `T` in the precision `W`.
pub(super) fn run<T: Float, W: Field>(mut part: Part<T>) -> Result<()> {
    let (sizes, m, widens) = (part.sizes(), part.linalg.rows, size_of::<W>() > size_of::<T>());
    let mut worker = Worker::<W>::new(*part.linalg)?;
    let mut wide = Buffer::for_elements(if widens { sizes.iter().sum() } else { 0 }, size_of::<W>())?;
    for index in 0..part.count() {
        if let Some((start, strides)) = part.coefficients(index) {
            let coefficients = matrix(part.operand, start, [m, m], strides);
            let target = worker.extra.elements_mut::<W>();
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
    methods: Methods<W>,
    /// The columns of a triangular system's coefficients, or the order of a factorisation's rows.
    extra: Buffer,
    spectrum: Option<Spectrum<W>>,
}

impl<W: Field> Worker<W> {
    fn new(linalg: Linalg) -> Result<Self> {
        let Linalg { task, rows: m, columns: n, .. } = linalg;
        let extra = if let Task::Triangular { .. } = task { m * m } else { m };
        Ok(Self {
            linalg,
            methods: Methods::new(linalg)?,
            extra: Buffer::for_elements(extra, size_of::<W>())?,
            spectrum: match task {
                Task::Spectrum { symmetric, vectors } => Some(Spectrum::new(n, symmetric, vectors)?),
                _ => None,
            },
        })
    }

    fn run(&mut self, [a, second, third, fourth]: [&mut [W]; 4]) -> Result<()> {
        let (Linalg { task, rows: m, columns: n, .. }, methods) = (self.linalg, &mut self.methods);
        match task {
            Task::Lu => {
                let order = &mut self.extra.elements_mut::<u32>()[..m];
                third[0] = W::from_f64(if methods.lu(a, order, n) % 2 == 0 { 1.0 } else { -1.0 });
                second.iter_mut().zip(order).for_each(|(origin, row)| *origin = W::from_f64((*row).into()));
            }
            Task::Cholesky => {
                let failed = methods.cholesky(a, n);
                for (i, row) in a.chunks_mut(n).enumerate() {
                    row[i + 1..].fill(W::from_f64(0.0));
                    row[i] = failed.map_or(row[i], |failed| W::from_f64(if i < failed { 1.0 } else { 0.0 }));
                }
            }
            Task::Triangular { upper, unit, .. } => {
                methods.substitute(self.extra.elements(), a, [m, n], upper, unit)
            }
            Task::Spectrum { .. } => {
                let spectrum = self.spectrum.as_mut().expect("it was made for this task");
                spectrum.decompose(a, second, [third, fourth], methods)?;
            }
            Task::Inverse | Task::Qr { .. } | Task::Jacobi { .. } => {
                unreachable!("they have kernels of their own")
            }
        }
        Ok(())
    }
}

/// Gaussian elimination that passes over zero pivots. It gives the number of swaps.
pub(super) fn eliminate<T: Float>(a: &mut [T], order: &mut [u32], n: usize) -> usize {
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
