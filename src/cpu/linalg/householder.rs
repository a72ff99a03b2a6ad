//! Householder's QR of one panel, with each column held in whole vectors.
//!
//! faer's QR is not used, because it drops a column whose remainder is under 16·m·ε of its norm. That is 2%
//! for 10,000 rows of float32.

use fearless_simd::prelude::*;
use ndarray::ArrayView2;

use super::Part;
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::matrix::{copy_matrix, matrix, skewed_pitch};
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::kernel::linalg::{Linalg, Task};
use crate::kernel::maths::Real;

/// A sum of squares under which underflow could spoil a reflector, and which is too small to need one.
#[inline(always)]
pub(super) fn negligible<T: Float>() -> T {
    T::min_positive_value() / T::epsilon()
}

pub(super) fn run<T: Float>(mut part: Part<T>) -> Result<()> {
    let Linalg { task: Task::Qr { q_columns }, rows: m, columns: n, .. } = *part.linalg else {
        unreachable!("only QR comes here")
    };
    let pitch = skewed_pitch(m, size_of::<T>());
    let mut room = Buffer::for_elements((n + q_columns) * pitch + n, size_of::<T>())?;
    for index in 0..part.count() {
        let [a, r, q, _] = part.matrix(index);
        room.elements_mut().fill(T::zero());
        let [columns, basis, taus, _] = super::cut(room.elements_mut(), [n * pitch, q_columns * pitch, n, 0]);
        copy_matrix(ArrayView2::from_shape((m, n), a).expect("it holds m × n").t(), columns, pitch);
        with_simd!(simd => factorise(simd, columns, basis, r, taus, [m, pitch]));
        copy_matrix(matrix(columns, 0, [m, n], [1, pitch as isize]), a, n);
        if q_columns > 0 {
            copy_matrix(matrix(basis, 0, [m, q_columns], [1, pitch as isize]), q, q_columns);
        }
    }
    Ok(())
}

#[inline(always)]
fn factorise<S: Simd, T: Float>(
    simd: S,
    columns: &mut [T],
    basis: &mut [T],
    r: &mut [T],
    taus: &mut [T],
    [m, pitch]: [usize; 2],
) {
    let n = taus.len();
    // Reflectors are zero above the diagonal, so a loop may start at any vector before it.
    let span = |k: usize| span::<S, T>(simd, k, m);
    r.fill(T::zero());
    for k in 0..n {
        let (v, later) = columns[k * pitch..].split_at_mut(pitch);
        for (i, x) in v[..k].iter_mut().enumerate() {
            r[i * n + k] = std::mem::replace(x, T::zero());
        }
        (r[k * n + k], taus[k]) = reflector(simd, &mut v[span(k)], k - span(k).start);
        if !taus[k].is_zero() {
            reflect(simd, &v[span(k)], taus[k], later, span(k).start, pitch);
        }
    }
    basis.iter_mut().step_by(pitch + 1).for_each(|one| *one = T::one());
    for k in (0..n.min(basis.len() / pitch)).rev() {
        reflect(simd, &columns[k * pitch..][span(k)], taus[k], &mut basis[k * pitch..], span(k).start, pitch);
    }
}

/// The whole vectors that cover the positions from `first` to `end`.
#[inline(always)]
pub(super) fn span<S: Simd, T: Float>(_: S, first: usize, end: usize) -> std::ops::Range<usize> {
    let width = Lanes::<S, T>::LEN;
    first / width * width..end.next_multiple_of(width)
}

/// For the reflection that leaves only the `head` of a vector, whose other squares add up to `tail`: what the head
/// becomes, the factor that turns the others into the direction, and the reflection's weight.
#[inline(always)]
pub(super) fn reflection<T: Float>(head: T, tail: T) -> [T; 3] {
    if tail <= negligible() {
        return [head, T::zero(), T::zero()];
    }
    let beta = -(head * head + tail).sqrt().copysign(head);
    [beta, T::one() / (head - beta), (beta - head) / beta]
}

/// Turns whole vectors that are zero before `head` into the direction of that reflection, or into zeros if none is
/// needed. It gives what the head becomes, and the weight.
#[inline(always)]
pub(super) fn reflector<S: Simd, T: Float>(simd: S, v: &mut [T], head: usize) -> (T, T) {
    let first = std::mem::replace(&mut v[head], T::zero());
    let [beta, scale, weight] = reflection(first, dots(simd, v, [v])[0]);
    for vector in v.chunks_exact_mut(Lanes::<S, T>::LEN) {
        (Lanes::load(simd, vector) * Lanes::splat(simd, scale)).store(vector);
    }
    v[head] = if weight.is_zero() { T::zero() } else { T::one() };
    (beta, weight)
}

#[inline(always)]
pub(super) fn dots<S: Simd, T: Float, const N: usize>(simd: S, v: &[T], columns: [&[T]; N]) -> [T; N] {
    let width = Lanes::<S, T>::LEN;
    let mut sums = [Lanes::splat(simd, T::zero()); N];
    for (index, v) in v.chunks_exact(width).enumerate() {
        for (sum, column) in sums.iter_mut().zip(columns) {
            *sum = Lanes::load(simd, v).mul_add(Lanes::load(simd, &column[index * width..]), *sum);
        }
    }
    let mut totals = [T::zero(); N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.0.reduce_sum();
    }
    totals
}

/// Reflects each of `columns` in `v`, which starts at row `top`. Four at a time hide the sums' latency.
#[inline(always)]
pub(super) fn reflect<S: Simd, T: Float>(
    simd: S,
    v: &[T],
    tau: T,
    columns: &mut [T],
    top: usize,
    pitch: usize,
) {
    let mut fours = columns.chunks_exact_mut(4 * pitch);
    for four in &mut fours {
        let [a, b, c, d] = [top, top + pitch, top + 2 * pitch, top + 3 * pitch];
        let sums = dots(
            simd,
            v,
            [&four[a..][..v.len()], &four[b..][..v.len()], &four[c..][..v.len()], &four[d..][..v.len()]],
        );
        for (start, sum) in [a, b, c, d].into_iter().zip(sums) {
            add_multiple(simd, v, -tau * sum, &mut four[start..]);
        }
    }
    for column in fours.into_remainder().chunks_exact_mut(pitch) {
        let [sum] = dots(simd, v, [&column[top..]]);
        add_multiple(simd, v, -tau * sum, &mut column[top..]);
    }
}

#[inline(always)]
pub(super) fn add_multiple<S: Simd, T: Float>(simd: S, v: &[T], factor: T, column: &mut [T]) {
    let (width, factor) = (Lanes::<S, T>::LEN, Lanes::splat(simd, factor));
    for (v, x) in v.chunks_exact(width).zip(column.chunks_exact_mut(width)) {
        factor.mul_add(Lanes::load(simd, v), Lanes::load(simd, x)).store(x);
        crate::cpu::simd::end_of_vector();
    }
}
