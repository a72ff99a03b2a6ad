//! Normalised rows, and their gradient.

use fearless_simd::Simd;

use super::Buffer;
use super::evaluator::Job;
use super::rows::{map_over, map_rows, sum_over};
use super::simd::with_simd;
use super::vector::{Float, Lanes, with_float};
use crate::Result;
use crate::kernel::Norm;
use crate::kernel::maths::Real;

pub(super) fn forward(job: Job, norm: Norm, operands: &[&Buffer], output: &mut Buffer) -> Result<()> {
    with_float!(job.expression.dtype(), T => map_rows::<T>(job, norm.len, output, &|_, inputs, outputs| {
        with_simd!(simd => for (x, y) in inputs.chunks(norm.len).zip(outputs.chunks_mut(norm.len)) {
            row(simd, norm, x, operands, y);
        });
    }))
}

pub(super) fn gradient(job: Job, norm: Norm, input: &Buffer, output: &mut Buffer) -> Result<()> {
    with_float!(job.expression.dtype(), T => map_rows::<T>(job, norm.len, output, &|start, gradients, outputs| {
        let rows = input.elements()[start..].chunks(norm.len).zip(gradients.chunks(norm.len));
        with_simd!(simd => for ((x, g), output) in rows.zip(outputs.chunks_mut(norm.len)) {
            row_gradient(simd, norm, x, g, output);
        });
    }))
}

#[inline(always)]
fn mean<S: Simd, T: Float, const N: usize>(
    simd: S,
    rows: [&[T]; N],
    term: impl Fn([Lanes<S, T>; N]) -> Lanes<S, T>,
) -> T {
    sum_over(simd, rows, term) / T::from_f64(rows[0].len() as f64)
}

/// What a row is measured from: its mean if the norm is centred, and otherwise zero. Summing the distances from
/// the first element loses no digits to a large mean, and is exact for a constant row.
#[inline(always)]
fn centre<S: Simd, T: Float>(simd: S, norm: Norm, row: &[T]) -> Lanes<S, T> {
    let first = Lanes::splat(simd, row[0]);
    let centre = if norm.centred {
        row[0]
            + mean(
                simd,
                [row],
                #[inline(always)]
                |[x]| x - first,
            )
    } else {
        T::zero()
    };
    Lanes::splat(simd, centre)
}

/// What to take from a row, and what to multiply it by then.
#[inline(always)]
fn moments<S: Simd, T: Float>(simd: S, norm: Norm, x: &[T]) -> [Lanes<S, T>; 2] {
    let centre = centre(simd, norm, x);
    let square = mean(
        simd,
        [x],
        #[inline(always)]
        |[x]| (x - centre) * (x - centre),
    );
    [centre, Lanes::splat(simd, (square + T::from_f64(norm.eps)).sqrt().recip())]
}

#[inline(always)]
fn row<S: Simd, T: Float>(simd: S, norm: Norm, x: &[T], affine: &[&Buffer], y: &mut [T]) {
    let [centre, scale] = moments(simd, norm, x);
    match affine {
        [] => map_over(
            simd,
            [x],
            y,
            #[inline(always)]
            |[x]| (x - centre) * scale,
        ),
        [weight] => map_over(
            simd,
            [x, weight.elements()],
            y,
            #[inline(always)]
            |[x, w]| (x - centre) * scale * w,
        ),
        [weight, bias, ..] => map_over(
            simd,
            [x, weight.elements(), bias.elements()],
            y,
            #[inline(always)]
            |[x, w, b]| ((x - centre) * scale).mul_add(w, b),
        ),
    }
}

#[inline(always)]
fn row_gradient<S: Simd, T: Float>(simd: S, norm: Norm, x: &[T], g: &[T], output: &mut [T]) {
    let ([centre, scale], level) = (moments(simd, norm, x), self::centre(simd, norm, g));
    let slope = Lanes::splat(
        simd,
        mean(
            simd,
            [x, g],
            #[inline(always)]
            |[x, g]| (x - centre) * g,
        ),
    ) * scale
        * scale;
    map_over(
        simd,
        [x, g],
        output,
        #[inline(always)]
        |[x, g]| (g - level - (x - centre) * slope) * scale,
    );
}
