//! Softmax and its logarithm, a cached row at a time.

use fearless_simd::{Simd, SimdBase};

use super::Buffer;
use super::evaluator::{BLOCK, Job};
use super::rows::map_rows;
use super::simd::with_simd;
use super::vector::{Float, Lanes, One, with_float};
use crate::Result;
use crate::kernel::maths::{self, Real};

pub(super) fn run(job: Job, len: usize, log: bool, output: &mut Buffer) -> Result<()> {
    with_float!(job.expression.dtype(), T => {
        map_rows::<T>(job, len, output, &|_, inputs, outputs| of_rows(inputs, outputs, len, log))
    })
}

#[inline(never)]
pub(super) fn of_rows<T: Float>(inputs: &[T], outputs: &mut [T], len: usize, log: bool) {
    with_simd!(simd => match log {
        true => normalise::<_, _, true>(simd, inputs, outputs, len),
        false => normalise::<_, _, false>(simd, inputs, outputs, len),
    });
}

/// Each row's greatest element is found while the row before it is exponentiated, which hides the wait for
/// memory. A NaN may be missed there, and then reaches the whole row through the sum.
#[inline(always)]
fn normalise<S: Simd, T: Float, const LOG: bool>(simd: S, inputs: &[T], outputs: &mut [T], len: usize) {
    let (inputs, width) = (&inputs[..outputs.len()], Lanes::<S, T>::LEN);
    let mut greatest = tail(simd, &inputs[..len]);
    for vector in inputs[..len].chunks_exact(width) {
        greatest.0 = greatest.0.max(Lanes::load(simd, vector).0);
    }
    for (index, output) in outputs.chunks_mut(len).enumerate() {
        let (input, next) =
            (&inputs[index * len..][..len], &inputs[((index + 1) * len).min(inputs.len() - len)..][..len]);
        greatest = row::<S, T, LOG>(simd, input, Lanes::splat(simd, greatest.0.reduce_max()), next, output);
    }
}

/// The last few of a row, in a vector whose spare lanes add nothing to the sum.
#[inline(always)]
fn tail<S: Simd, T: Float>(simd: S, row: &[T]) -> Lanes<S, T> {
    Lanes::load_partial(simd, row.chunks_exact(Lanes::<S, T>::LEN).remainder(), T::neg_infinity())
}

/// Fills one row of the output, and returns the greatest of `next` in each lane.
#[inline(always)]
fn row<S: Simd, T: Float, const LOG: bool>(
    simd: S,
    input: &[T],
    greatest: Lanes<S, T>,
    next: &[T],
    output: &mut [T],
) -> Lanes<S, T> {
    let (width, one) = (Lanes::<S, T>::LEN, One::hidden());
    let (body, rest) = input.split_at(input.len() / width * width);
    let (output, output_rest) = output.split_at_mut(body.len());
    let (tail, mut next_greatest) = (tail(simd, input), tail(simd, next));

    let last = if rest.is_empty() { tail.of(0.0) } else { maths::decay(tail - greatest) };
    let mut sum = last;
    for ((block, ahead), targets) in body.chunks(BLOCK).zip(next.chunks(BLOCK)).zip(output.chunks_mut(BLOCK))
    {
        let mut partial = sum.of(0.0);
        for ((vector, ahead), target) in
            block.chunks_exact(width).zip(ahead.chunks_exact(width)).zip(targets.chunks_exact_mut(width))
        {
            next_greatest.0 = next_greatest.0.max(Lanes::load(simd, ahead).0);
            let shifted = Lanes::load(simd, vector).hoisting(one) - greatest;
            let power = maths::decay(shifted);
            partial = partial + power;
            if LOG { shifted } else { power }.store(target);
        }
        sum = sum + partial;
    }
    let sum = Lanes::splat(simd, sum.0.reduce_sum());

    let (scale, last) = if LOG { (maths::log(sum), tail - greatest) } else { (sum.recip(), last) };
    let mut fours = output.chunks_exact_mut(4 * width);
    for four in &mut fours {
        for part in 0..4 {
            finish::<S, T, LOG>(Lanes::load(simd, &four[part * width..]), scale)
                .store(&mut four[part * width..]);
        }
    }
    for vector in fours.into_remainder().chunks_exact_mut(width) {
        finish::<S, T, LOG>(Lanes::load(simd, vector), scale).store(vector);
    }
    if !rest.is_empty() {
        output_rest.copy_from_slice(&finish::<S, T, LOG>(last, scale).0.as_slice()[..rest.len()]);
    }
    next_greatest
}

#[inline(always)]
fn finish<S: Simd, T: Float, const LOG: bool>(value: Lanes<S, T>, scale: Lanes<S, T>) -> Lanes<S, T> {
    if LOG { value - scale } else { value * scale }
}
