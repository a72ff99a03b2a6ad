//! Softmax and its logarithm, a cached row at a time.

use fearless_simd::prelude::*;

use super::Buffer;
use super::evaluator::{BLOCK, Job};
use super::rows::{last_vectors, map_rows};
use super::simd::with_simd;
use super::vector::{Float, Lanes, One, with_float};
use crate::Result;
use crate::kernel::maths::{self, Condition, Real};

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

/// The least and the greatest element in each lane. A NaN may be missed, and then reaches its whole row through the sum.
#[derive(Clone, Copy)]
struct Range<S: Simd, T: Float>(Lanes<S, T>, Lanes<S, T>);

impl<S: Simd, T: Float> Range<S, T> {
    /// That of a row's last vector, which covers what whole vectors from its start do not.
    #[inline(always)]
    fn of_tail(simd: S, row: &[T]) -> Self {
        let [last] = last_vectors(simd, [row]);
        Self(last, last)
    }

    #[inline(always)]
    fn with(self, x: Lanes<S, T>) -> Self {
        Self(Condition::select(x.lt(self.0), x, self.0), Condition::select(self.1.lt(x), x, self.1))
    }
}

/// Each row's range is found while the row before it is exponentiated, which hides the wait for memory.
#[inline(always)]
fn normalise<S: Simd, T: Float, const LOG: bool>(simd: S, inputs: &[T], outputs: &mut [T], len: usize) {
    let inputs = &inputs[..outputs.len()];
    let mut range = Range::of_tail(simd, &inputs[..len]);
    for vector in inputs[..len].chunks_exact(Lanes::<S, T>::LEN) {
        range = range.with(Lanes::load(simd, vector));
    }
    for (index, output) in outputs.chunks_mut(len).enumerate() {
        let (input, next) =
            (&inputs[index * len..][..len], &inputs[((index + 1) * len).min(inputs.len() - len)..][..len]);
        range = row::<S, T, LOG>(simd, input, range, next, output);
    }
}

/// Stores the powers of whole vectors, or with `LOG` their exponents. It gives the sum of the powers, and widens
/// `range` by as much of `next`. If `NEAR`, no exponent is past the bound.
#[inline(always)]
fn powers<S: Simd, T: Float, const LOG: bool, const NEAR: bool>(
    simd: S,
    [input, next]: [&[T]; 2],
    greatest: Lanes<S, T>,
    range: &mut Range<S, T>,
    output: &mut [T],
) -> Lanes<S, T> {
    let (one, mut sum, mut seen) = (One::hidden(), greatest.of(0.0), *range);
    assert!(input.len().min(next.len()) >= output.len());
    for at in (0..output.len() / Lanes::<S, T>::LEN).map(|vector| vector * Lanes::<S, T>::LEN) {
        // SAFETY: `output` has a whole vector here, and the others are at least as long.
        unsafe {
            seen = seen.with(Lanes::read(simd, next.as_ptr().add(at)));
            let shifted = Lanes::read(simd, input.as_ptr().add(at)).hoisting(one) - greatest;
            let power = if NEAR { maths::bounded_exp(shifted) } else { maths::exp(shifted) };
            sum = sum + power;
            if LOG { shifted } else { power }.write(output.as_mut_ptr().add(at));
        }
    }
    *range = seen;
    sum
}

/// Fills one row of the output, and returns the range of `next`.
#[inline(always)]
fn row<S: Simd, T: Float, const LOG: bool>(
    simd: S,
    input: &[T],
    range: Range<S, T>,
    next: &[T],
    output: &mut [T],
) -> Range<S, T> {
    let (width, greatest) = (Lanes::<S, T>::LEN, Lanes::splat(simd, range.1.0.reduce_max()));
    // In wasm, float64 is not worth the download of a second loop.
    let is_near = const { !(T::DOUBLE && cfg!(target_family = "wasm")) }
        && (greatest - range.0).0.simd_lt(T::from_f64(maths::exp_bound::<Lanes<S, T>>())).all_true();
    let (body, rest) = input.split_at(input.len() / width * width);
    let (output, output_rest) = output.split_at_mut(body.len());
    let mut range = Range::of_tail(simd, next);

    // Its spare lanes add nothing to the sum.
    let tail = Lanes::load_partial(simd, rest, T::neg_infinity());
    let last = if rest.is_empty() { tail.of(0.0) } else { maths::exp(tail - greatest) };
    let mut sum = last;
    for (targets, at) in output.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
        let rows = [&input[at..], &next[at..]];
        sum = sum
            + match is_near {
                true => powers::<S, T, LOG, true>(simd, rows, greatest, &mut range, targets),
                false => powers::<S, T, LOG, false>(simd, rows, greatest, &mut range, targets),
            };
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
    range
}

#[inline(always)]
fn finish<S: Simd, T: Float, const LOG: bool>(value: Lanes<S, T>, scale: Lanes<S, T>) -> Lanes<S, T> {
    if LOG { value - scale } else { value * scale }
}
