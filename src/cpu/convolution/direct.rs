//! Convolution by plain loops, for groups with too few filters to repay packing, as in a depthwise one.

use fearless_simd::Simd;

use super::{Operands, framed};
use crate::Result;
use crate::cpu::frame::{Frame, SLACK};
use crate::cpu::rows::sum_over;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::cpu::walk::gather;
use crate::cpu::{Buffer, parallel};
use crate::kernel::Convolution;
use crate::kernel::maths::Real;

const FEW_FILTERS: usize = 4;

pub(super) fn suits(task: &Convolution) -> bool {
    let [_, _, channels, filters] = task.sizes();
    filters <= if channels == 1 && !task.of_filters { FEW_FILTERS } else { 1 }
}

pub(super) fn run<T: Float>(operands: Operands<T>, output: &mut [T]) -> Result<()> {
    let (task, [images, groups, channels, filters]) = (operands.task, operands.task.sizes());
    let (window, places, count) = (framed(task), task.window.places(), task.window.taps());
    let (frame, width) = (Frame::new(&window)?, window.0[2].places);
    let (taps, rows) = (frame.taps()?, frame.places(true)?);
    let extent = rows[rows.len() - 1] + width;
    let cost = output.len().saturating_mul(channels * count);
    parallel::split(output, filters * places, cost, |start, part| {
        let mut held = frame.blank(1, T::zero())?;
        // The weights of one filter and channel. Many are spread out as the rows of the frame are.
        let mut weights = frame.blank(1, T::zero())?;
        let mut sums = Buffer::for_elements(places + SLACK, size_of::<T>())?;
        for (results, index) in part.chunks_mut(filters * places).zip(start / (filters * places)..) {
            let (image, group) = if task.of_filters {
                (index % images, index / images)
            } else {
                (index / groups, index % groups)
            };
            for channel in 0..channels {
                frame
                    .hold(operands.plane((image * groups + group) * channels + channel), held.elements_mut());
                for (result, filter) in results.chunks_mut(places).zip(0..) {
                    let (layout, held, weights) =
                        (&task.filters, held.elements::<T>(), weights.elements_mut::<T>());
                    let (along, sums) = (layout.strides[2], sums.elements_mut::<T>());
                    let first = group as isize * layout.strides[0]
                        + filter * layout.strides[1]
                        + (channel * count) as isize * along;
                    let at = |tap: usize| layout.offset.wrapping_add_signed(first + tap as isize * along);
                    with_simd!(simd => if task.of_filters {
                        for (&row, tap) in rows.iter().zip((0..).step_by(width)) {
                            gather(operands.filters, at(tap), along, &mut weights[row..][..width]);
                        }
                        for (sum, &place) in sums.iter_mut().zip(&taps) {
                            *sum = sum_over(simd, [&weights[..extent], &held[place..][..extent]], #[inline(always)] |[w, x]| w * x);
                        }
                    } else {
                        gather(operands.filters, at(0), along, &mut weights[..count]);
                        for (&row, at) in rows.iter().zip((0..).step_by(width)) {
                            slide(simd, &held[row..], &taps, weights, width, &mut sums[at..]);
                        }
                    });
                    match channel {
                        0 => result.copy_from_slice(&sums[..places]),
                        _ => result.iter_mut().zip(sums).for_each(|(result, sum)| *result += *sum),
                    }
                }
            }
        }
        Ok(())
    })
}

/// One row of places, in whole vectors.
#[inline(always)]
fn slide<S: Simd, T: Float>(
    simd: S,
    frame: &[T],
    taps: &[usize],
    weights: &[T],
    width: usize,
    sums: &mut [T],
) {
    #[inline(always)]
    fn vectors<S: Simd, T: Float, const N: usize>(
        simd: S,
        frame: &[T],
        taps: &[usize],
        weights: &[T],
        output: &mut [T],
    ) -> usize {
        let (lanes, mut sums) = (Lanes::<S, T>::LEN, [Lanes::splat(simd, T::zero()); N]);
        for (&tap, &weight) in taps.iter().zip(weights) {
            let (inputs, weight) = (&frame[tap..][..N * lanes], Lanes::splat(simd, weight));
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = Lanes::load(simd, &inputs[index * lanes..]).mul_add(weight, *sum);
            }
        }
        for (index, sum) in sums.into_iter().enumerate() {
            sum.store(&mut output[index * lanes..]);
        }
        N * lanes
    }
    let mut at = 0;
    while at < width {
        at += match (width - at).div_ceil(Lanes::<S, T>::LEN) {
            1 => vectors::<S, T, 1>(simd, &frame[at..], taps, weights, &mut sums[at..]),
            2 => vectors::<S, T, 2>(simd, &frame[at..], taps, weights, &mut sums[at..]),
            _ => vectors::<S, T, 4>(simd, &frame[at..], taps, weights, &mut sums[at..]),
        };
    }
}
