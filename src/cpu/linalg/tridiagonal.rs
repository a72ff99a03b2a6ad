//! Reflects a symmetric matrix that fits in cache to two diagonals. Keeping both triangles doubles the arithmetic,
//! but all of it is then in whole vectors, which at this size is quicker than faer's way.

use fearless_simd::Simd;

use super::householder::{add_multiple, dots, reflect, reflector, span};
use super::sweeps::Diagonals;
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::matrix::{copy_matrix, matrix, skewed_pitch};
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::kernel::maths::Real;

/// The most bytes in a row of such a matrix.
pub(super) const WIDEST: usize = 640;

pub(super) struct Tridiagonal<T> {
    pitch: usize,
    /// A row of zeros, and then the matrix, each of whose rows becomes a reflector. Rows are padded with zeros.
    rows: Buffer,
    /// Room for as many rows, and two more.
    spare: Buffer,
    weights: Vec<T>,
}

impl<T: Float> Tridiagonal<T> {
    pub fn new(n: usize) -> Result<Self> {
        let pitch = skewed_pitch(n, size_of::<T>());
        let rows = |count: usize| Buffer::for_elements(count * pitch, size_of::<T>());
        Ok(Self { pitch, rows: rows(n + 1)?, spare: rows(n + 2)?, weights: vec![T::zero(); n] })
    }

    /// Takes the matrix from the lower triangle of `a`.
    pub fn reduce(&mut self, a: &[T], diagonals: &mut Diagonals) {
        let (n, pitch, rows) = (self.weights.len(), self.pitch, self.rows.elements_mut::<T>());
        rows.fill(T::zero());
        copy_matrix(matrix(a, 0, [n, n], [1, n as isize]), &mut rows[pitch..], pitch);
        (0..n).for_each(|i| rows[(i + 1) * pitch..][..i].copy_from_slice(&a[i * n..][..i]));
        let spare = &mut self.spare.elements_mut::<T>()[..2 * pitch];
        spare.fill(T::zero());
        with_simd!(simd => reduce(simd, rows, spare, &mut self.weights, diagonals));
    }

    /// Takes each row of `vectors` back through the reflectors.
    pub fn restore(&mut self, vectors: &mut [T]) {
        let (n, pitch) = (self.weights.len(), self.pitch);
        let (reflectors, padded) =
            (self.rows.elements::<T>(), &mut self.spare.elements_mut::<T>()[..n * pitch]);
        padded.fill(T::zero());
        copy_matrix(matrix(vectors, 0, [n, n], [n as isize, 1]), padded, pitch);
        with_simd!(simd => for k in (1..n).rev() {
            let span = span::<_, T>(simd, k, n);
            reflect(simd, &reflectors[k * pitch..][span.clone()], self.weights[k - 1], padded, span.start, pitch);
        });
        copy_matrix(matrix(padded, 0, [n, n], [pitch as isize, 1]), vectors, n);
    }
}

/// A reflection in `v` takes `v wᵀ + w vᵀ` from the matrix. One pass does that, and multiplies by the next `v`.
#[inline(always)]
fn reduce<S: Simd, T: Float>(
    simd: S,
    rows: &mut [T],
    spare: &mut [T],
    weights: &mut [T],
    diagonals: &mut Diagonals,
) {
    let (n, pitch, width) = (weights.len(), spare.len() / 2, Lanes::<S, T>::LEN);
    let (mut w, mut next_w) = spare.split_at_mut(pitch);
    for k in 0..n {
        let (v, rest) = rows[k * pitch..].split_at_mut(pitch);
        let ((next, later), own) = (rest.split_at_mut(pitch), span::<S, T>(simd, k, n));
        add_multiple(simd, &w[own.clone()], -v[k], &mut next[own.start..]);
        add_multiple(simd, &v[own.clone()], -w[k], &mut next[own.start..]);
        diagonals.main[k] = next[k].into_f64();
        if k + 1 == n {
            break;
        }
        let own = span::<S, T>(simd, k + 1, n);
        next[own.start.min(k)..=k].fill(T::zero());
        let (first, weight) = reflector(simd, &mut next[own.clone()], k + 1 - own.start);
        (diagonals.off[k], weights[k]) = (first.into_f64(), weight);
        for at in own.clone().step_by(width) {
            let (v_here, w_here) = (-Lanes::load(simd, &v[at..]), -Lanes::load(simd, &w[at..]));
            let mut sum = Lanes::splat(simd, T::zero());
            let factors = v[k + 1..].iter().zip(&w[k + 1..]).zip(&next[k + 1..]);
            for (row, ((&v, &w), &next)) in later.chunks_exact_mut(pitch).zip(factors) {
                let x = Lanes::splat(simd, v).mul_add(w_here, Lanes::load(simd, &row[at..]));
                let x = Lanes::splat(simd, w).mul_add(v_here, x);
                x.store(&mut row[at..]);
                sum = Lanes::splat(simd, next).mul_add(x, sum);
            }
            (sum * Lanes::splat(simd, weight)).store(&mut next_w[at..]);
        }
        let [overlap] = dots(simd, &next[own.clone()], [&next_w[own.clone()]]);
        add_multiple(
            simd,
            &next[own.clone()],
            -weight * overlap / T::from_f64(2.0),
            &mut next_w[own.start..],
        );
        (w, next_w) = (next_w, w);
    }
}
