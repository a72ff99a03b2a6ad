//! The passes that pair each complex number in a row with its mirror image.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use num_complex::Complex;

use crate::cpu::simd::{end_of_vector, with_simd};
use crate::cpu::vector::{Float, Lanes};

/// A vector's worth of complex numbers, as their real and their imaginary parts.
pub(super) type Parts<S, T> = [Lanes<S, T>; 2];

#[inline(always)]
pub(super) fn load<S: Simd, T: Float>(simd: S, values: &[Complex<T>]) -> Parts<S, T> {
    let parts: &[T] = cast_slice(&values[..Lanes::<S, T>::LEN]);
    let (low, high) = (Lanes::load(simd, parts), Lanes::load(simd, &parts[Lanes::<S, T>::LEN..]));
    let (re, im) = low.0.deinterleave(high.0);
    [low.with(re), low.with(im)]
}

/// The conjugates of the numbers that are as far from the end of `row` as those at `start` are from its start.
#[inline(always)]
fn load_mirrored<S: Simd, T: Float>(simd: S, row: &[Complex<T>], start: usize) -> Parts<S, T> {
    let [re, im] = load(simd, &row[row.len() - start - Lanes::<S, T>::LEN..]);
    [re.with(re.0.reverse()), -im.with(im.0.reverse())]
}

/// Fills `output`, which is at least a vector long, from `compute` of each start. The last two may overlap.
#[inline(always)]
pub(super) fn fill<S: Simd, T: Float>(output: &mut [Complex<T>], compute: impl Fn(usize) -> Parts<S, T>) {
    let (len, width) = (output.len(), Lanes::<S, T>::LEN);
    for index in 0..len.div_ceil(width) {
        let start = (index * width).min(len - width);
        let [re, im] = compute(start);
        let ((low, high), target) = (re.0.interleave(im.0), cast_slice_mut(&mut output[start..][..width]));
        re.with(low).store(target);
        re.with(high).store(&mut target[width..]);
        end_of_vector();
    }
}

/// Fills in the rest of a row after its first half.
pub(super) fn reflect<T: Float>(half: &[Complex<T>], rest: &mut [Complex<T>]) {
    #[inline(always)]
    fn run<S: Simd, T: Float>(simd: S, row: &[Complex<T>], rest: &mut [Complex<T>]) {
        if rest.len() < Lanes::<S, T>::LEN {
            return rest.iter_mut().zip(row.iter().rev()).for_each(|(slot, value)| *slot = value.conj());
        }
        fill(
            rest,
            #[inline(always)]
            |start| load_mirrored(simd, row, start),
        );
    }
    if !rest.is_empty() {
        with_simd!(simd => run(simd, &half[1..=rest.len()], rest));
    }
}

/// Mixes each number with the conjugate of its mirror image: their sum times the first weight, plus their
/// difference, turned, times the second.
pub(super) fn untangle<T: Float>(
    row: &[Complex<T>],
    turns: &[Complex<T>],
    weights: [T; 2],
    output: &mut [Complex<T>],
) {
    #[inline(always)]
    fn run<S: Simd, T: Float>(
        simd: S,
        row: &[Complex<T>],
        turns: &[Complex<T>],
        [even, odd]: [T; 2],
        output: &mut [Complex<T>],
    ) {
        if row.len() < Lanes::<S, T>::LEN {
            for (index, slot) in output.iter_mut().enumerate() {
                let (own, mirror) = (row[index], row[row.len() - 1 - index].conj());
                *slot = (own + mirror) * even + (own - mirror) * turns[index] * odd;
            }
            return;
        }
        let (even, odd) = (Lanes::splat(simd, even), Lanes::splat(simd, odd));
        fill(
            output,
            #[inline(always)]
            |start| {
                let ([own_re, own_im], [mirror_re, mirror_im]) =
                    (load(simd, &row[start..]), load_mirrored(simd, row, start));
                let ([cos, sin], re, im) =
                    (load(simd, &turns[start..]), own_re - mirror_re, own_im - mirror_im);
                [
                    (own_re + mirror_re) * even + (re * cos - im * sin) * odd,
                    (own_im + mirror_im) * even + (re * sin + im * cos) * odd,
                ]
            },
        );
    }
    with_simd!(simd => run(simd, row, turns, weights, output));
}
