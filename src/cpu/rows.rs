//! Work on whole rows that stay in cache.

use bytemuck::cast_slice;
use fearless_simd::{Simd, SimdBase};

use super::evaluator::{BLOCK, Job};
use super::vector::{Float, Lanes};
use super::{Buffer, parallel};
use crate::Result;

/// Hands out an expression's rows of `len`, several at a time if they are short.
pub(super) fn each_batch<T: Float>(
    job: Job,
    len: usize,
    positions: std::ops::Range<usize>,
    work: &mut dyn FnMut(usize, &[T]),
) -> Result<()> {
    if let Some(plain) = job.plain() {
        work(positions.start, &cast_slice(plain)[positions]);
        return Ok(());
    }
    let (mut evaluator, batch) = (job.evaluator()?, (BLOCK / len).max(1) * len);
    let mut computed = Buffer::for_elements(batch, size_of::<T>())?;
    for start in positions.clone().step_by(batch) {
        let count = batch.min(positions.end - start);
        evaluator.fill(start, &mut [&mut computed.elements_mut()[..count * size_of::<T>()]]);
        work(start, &computed.elements()[..count]);
    }
    Ok(())
}

/// Turns whole rows, from some position, into as many of an output.
type RowWork<'a, T> = dyn Fn(usize, &[T], &mut [T]) + Sync + 'a;

/// Fills `output` from an expression's rows of `len`.
pub(super) fn map_rows<T: Float>(job: Job, len: usize, output: &mut Buffer, work: &RowWork<T>) -> Result<()> {
    parallel::split(output.elements_mut::<T>(), len, job.cost().saturating_mul(8), |first, part| {
        each_batch(job, len, first..first + part.len(), &mut |start, rows| {
            work(start, rows, &mut part[start - first..][..rows.len()]);
        })
    })
}

/// A vector from the same place in each of some rows.
///
/// # Safety
/// Each row must have a whole vector there.
#[inline(always)]
unsafe fn vectors<S: Simd, T: Float, const N: usize>(
    simd: S,
    rows: [&[T]; N],
    at: usize,
) -> [Lanes<S, T>; N] {
    let mut vectors = [Lanes::splat(simd, T::zero()); N];
    for (vector, row) in vectors.iter_mut().zip(rows) {
        // SAFETY: the caller's promise.
        *vector = unsafe { Lanes::read(simd, row.as_ptr().add(at)) };
    }
    vectors
}

/// The last vector of each row, which overlaps the one before. Rows shorter than that are repeated to fill it.
#[inline(always)]
pub(super) fn last_vectors<S: Simd, T: Float, const N: usize>(simd: S, rows: [&[T]; N]) -> [Lanes<S, T>; N] {
    let mut vectors = [Lanes::splat(simd, T::zero()); N];
    for (vector, row) in vectors.iter_mut().zip(rows) {
        *vector = match row.len().checked_sub(Lanes::<S, T>::LEN) {
            Some(start) => Lanes::load(simd, &row[start..]),
            None => Lanes::load_partial(simd, row, row[0]),
        };
    }
    vectors
}

/// The sum of `term` over rows of one length.
#[inline(always)]
pub(super) fn sum_over<S: Simd, T: Float, const N: usize>(
    simd: S,
    rows: [&[T]; N],
    term: impl Fn([Lanes<S, T>; N]) -> Lanes<S, T>,
) -> T {
    let (len, lanes, zero) = (rows[0].len(), Lanes::<S, T>::LEN, Lanes::splat(simd, T::zero()));
    assert!(rows.iter().all(|row| row.len() == len));
    let (mut total, mut at) = (zero, 0);
    while at + 4 * lanes <= len {
        let (mut sums, end) = ([zero; 4], len.min(at + BLOCK));
        while at + 4 * lanes <= end {
            for (part, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the loop's condition.
                *sum = *sum + term(unsafe { vectors(simd, rows, at + part * lanes) });
            }
            at += 4 * lanes;
        }
        total = total + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
    while at + lanes <= len {
        // SAFETY: the loop's condition.
        total = total + term(unsafe { vectors(simd, rows, at) });
        at += lanes;
    }
    let total = total.0.reduce_sum();
    if at == len {
        return total;
    }
    let (last, end) = (term(last_vectors(simd, rows)), len.min(lanes));
    last.0.as_slice()[end - (len - at)..end].iter().fold(total, |total, &term| total + term)
}

/// Fills `output` with `formula` of rows of its length.
#[inline(always)]
pub(super) fn map_over<S: Simd, T: Float, const N: usize>(
    simd: S,
    rows: [&[T]; N],
    output: &mut [T],
    formula: impl Fn([Lanes<S, T>; N]) -> Lanes<S, T>,
) {
    let (len, lanes) = (output.len(), Lanes::<S, T>::LEN);
    assert!(rows.iter().all(|row| row.len() == len));
    for (target, at) in output.chunks_exact_mut(lanes).zip((0..).step_by(lanes)) {
        // SAFETY: the rows are as long as `output`, which has a whole vector here.
        formula(unsafe { vectors(simd, rows, at) }).store(target);
    }
    if len % lanes != 0 {
        let last = formula(last_vectors(simd, rows));
        match len.checked_sub(lanes) {
            Some(start) => last.store(&mut output[start..]),
            None => output.copy_from_slice(&last.0.as_slice()[..len]),
        }
    }
}
