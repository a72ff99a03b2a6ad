//! A vector times a matrix. Each element of the matrix is used once, so it is streamed and never packed.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::rows_of;
use crate::Result;
use crate::cpu::matrix::copy_matrix;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::cpu::{Buffer, parallel};
use crate::kernel::maths::Real;

/// Lines of the matrix read side by side, which keeps that many prefetch streams busy.
const LINES: usize = 4;
/// Products summed in one go, before they join the total.
const STRETCH: usize = 4096;

pub(super) fn suits<T>(a: ArrayView2<T>, b: ArrayView2<T>) -> bool {
    a.nrows() == 1 && (b.strides()[0] == 1 || (b.strides()[1] == 1 && b.ncols() >= 16))
}

/// How many bands of rows a large row-major matrix is cut into. Threads that shared its columns would each
/// read it in short runs. The number depends on the sizes alone, so the sums do not depend on the threads.
pub(super) fn bands<T>(b: ArrayView2<T>) -> usize {
    if b.strides()[0] == 1 { 1 } else { (b.len() >> 19).min(b.nrows() / 64).min(16) }
}

pub(super) fn multiply_by_bands<T: Float>(
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    c: ArrayViewMut2<T>,
    threads: usize,
) -> Result<()> {
    let ((k, n), count) = (b.dim(), bands(b));
    let mut partial = Buffer::for_elements(count * n, size_of::<T>())?;
    parallel::split(partial.elements_mut::<T>(), n, if threads > 1 { b.len() } else { 0 }, |start, part| {
        part.chunks_mut(n).zip(start / n..).try_for_each(|(sums, band)| {
            let rows = (k / count * band..if band + 1 == count { k } else { k / count * (band + 1) }).into();
            multiply(a.slice_axis(Axis(1), rows), b.slice_axis(Axis(0), rows), rows_of(sums, n))
        })
    })?;
    let output = c.into_slice().expect("one row of the product is contiguous");
    output.fill(T::zero());
    with_simd!(simd => for sums in partial.elements().chunks(n) {
        add_rows(simd, [T::one()], [sums], output);
    });
    Ok(())
}

pub(super) fn multiply<T: Float>(a: ArrayView2<T>, b: ArrayView2<T>, c: ArrayViewMut2<T>) -> Result<()> {
    let mut copy;
    let vector = match a.to_slice() {
        Some(vector) => vector,
        None => {
            copy = Buffer::for_elements(a.len(), size_of::<T>())?;
            copy_matrix(a, copy.elements_mut(), a.len());
            copy.elements()
        }
    };
    let output = c.into_slice().expect("one row of the product is contiguous");
    output.fill(T::zero());
    let by_column = b.strides()[0] == 1;
    let lines = if by_column { b.reversed_axes() } else { b };
    let line = |index: usize| lines.index_axis_move(Axis(0), index).to_slice().expect("its stride is one");
    let (count, whole) = (lines.nrows(), lines.nrows() / LINES * LINES);
    with_simd!(simd => {
        // Each stream reads one part of the matrix from end to end.
        let apart = whole / LINES;
        for first in 0..apart {
            let lines: [&[T]; LINES] = std::array::from_fn(|index| line(first + index * apart));
            if by_column { dots(simd, vector, lines, &mut output[first..], apart) } else { add_rows(simd, std::array::from_fn(|index| vector[first + index * apart]), lines, output) }
        }
        for index in whole..count {
            let lines = [line(index)];
            if by_column { dots(simd, vector, lines, &mut output[index..], 1) } else { add_rows(simd, [vector[index]], lines, output) }
        }
    });
    Ok(())
}

/// Adds each of `rows` times its factor to `output`.
#[inline(always)]
fn add_rows<S: Simd, T: Float, const N: usize>(simd: S, factors: [T; N], rows: [&[T]; N], output: &mut [T]) {
    let lanes = Lanes::<S, T>::LEN;
    assert!(rows.iter().all(|row| row.len() == output.len()));
    let mut splats = [Lanes::splat(simd, T::zero()); N];
    splats.iter_mut().zip(factors).for_each(
        #[inline(always)]
        |(splat, factor)| *splat = Lanes::splat(simd, factor),
    );
    // A cache line of each row at a time.
    let line = (64 / size_of::<T>()).max(lanes);
    let body = output.len() / line * line;
    for (targets, column) in output.chunks_exact_mut(line).zip((0..).step_by(line)) {
        for (target, offset) in targets.chunks_exact_mut(lanes).zip((0..line).step_by(lanes)) {
            let mut sum = Lanes::splat(simd, T::zero());
            for (row, splat) in rows.iter().zip(splats) {
                // SAFETY: the rows are as long as `output`, which has a whole vector here.
                sum = splat.mul_add(unsafe { Lanes::read(simd, row.as_ptr().add(column + offset)) }, sum);
            }
            (sum + Lanes::load(simd, target)).store(target);
        }
    }
    for (target, column) in output[body..].iter_mut().zip(body..) {
        *target += rows.iter().zip(factors).fold(T::zero(), |sum, (row, factor)| sum + row[column] * factor);
    }
}

/// Adds the dot product of `vector` with each of `columns` to its entry of `output`, which are `apart`.
#[inline(always)]
fn dots<S: Simd, T: Float, const N: usize>(
    simd: S,
    vector: &[T],
    columns: [&[T]; N],
    output: &mut [T],
    apart: usize,
) {
    let lanes = Lanes::<S, T>::LEN;
    assert!(columns.iter().all(|column| column.len() == vector.len()));
    for (stretch, start) in vector.chunks(STRETCH).zip((0..).step_by(STRETCH)) {
        let mut sums = [Lanes::splat(simd, T::zero()); N];
        for (part, at) in stretch.chunks_exact(lanes).zip((start..).step_by(lanes)) {
            let part = Lanes::load(simd, part);
            for (sum, column) in sums.iter_mut().zip(columns) {
                // SAFETY: the columns are as long as `vector`, which has a whole vector here.
                *sum = part.mul_add(unsafe { Lanes::read(simd, column.as_ptr().add(at)) }, *sum);
            }
        }
        let rest = start + stretch.len() / lanes * lanes..start + stretch.len();
        for ((target, sum), column) in output.iter_mut().step_by(apart).zip(sums).zip(columns) {
            *target += rest.clone().fold(sum.0.reduce_sum(), |sum, at| sum + vector[at] * column[at]);
        }
    }
}
