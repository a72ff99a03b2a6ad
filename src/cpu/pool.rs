//! Max pooling, and its gradient.

use fearless_simd::{Simd, SimdBase};

use super::evaluator::Job;
use super::frame::{Frame, SLACK};
use super::rows::each_batch;
use super::simd::with_simd;
use super::vector::{Float, Lanes, with_float};
use super::{Buffer, ensure_room, parallel};
use crate::Result;
use crate::kernel::maths::{Condition, Real};
use crate::kernel::{Slide, Window};

pub(super) fn greatest(job: Job, window: &Window, outputs: &mut [&mut Buffer]) -> Result<()> {
    let (values, indices) = outputs.split_first_mut().expect("there is an output");
    let indices = indices.first_mut().map(|indices| indices.elements_mut());
    with_float!(job.expression.dtype(), T => planes::<T>(job, window, values.elements_mut(), indices))
}

fn planes<T: Float>(job: Job, window: &Window, values: &mut [T], indices: Option<&mut [i32]>) -> Result<()> {
    let (frame, plane, places) = (Frame::new(window)?, window.plane(), window.places());
    let (taps, rows, locator) =
        (frame.taps()?, frame.places(true)?, indices.is_some().then(|| Locator::new(window)).transpose()?);
    let parts = parallel::parts(job.cost().saturating_add(values.len().saturating_mul(taps.len())));
    let each = (values.len() / places).div_ceil(parts);
    let mut indices = indices.map(|indices| indices.chunks_mut(each * places));
    let parts =
        values.chunks_mut(each * places).map(|values| (values, indices.as_mut().and_then(Iterator::next)));
    parallel::for_each(parts.zip((0usize..).step_by(each)), &|((values, mut indices), first)| {
        let mut held = frame.blank(1, T::neg_infinity())?;
        let mut scratch = Buffer::for_elements(2 * (places + SLACK), size_of::<T>())?;
        let (best, winners) = scratch.elements_mut::<T>().split_at_mut(places + SLACK);
        each_batch(
            job,
            plane,
            first * plane..(first + values.len() / places) * plane,
            &mut |start, inputs: &[T]| {
                for (input, index) in inputs.chunks(plane).zip(start / plane - first..) {
                    frame.hold(input, held.elements_mut());
                    let (held, width) = (held.elements(), window.0[2].places);
                    with_simd!(simd => for (&row, at) in rows.iter().zip((0..).step_by(width)) {
                        match locator {
                            Some(ref locator) => slide::<_, _, true>(simd, &held[row..], (&taps, &locator.taps), width, &mut best[at..], &mut winners[at..]),
                            None => slide::<_, _, false>(simd, &held[row..], (&taps, &[]), width, &mut best[at..], &mut []),
                        }
                    });
                    values[index * places..][..places].copy_from_slice(&best[..places]);
                    if let Some((locator, indices)) = locator.as_ref().zip(indices.as_mut()) {
                        locator.locate(winners, &mut indices[index * places..][..places]);
                    }
                }
            },
        )
    })
}

/// One row of places, in whole vectors. A winner has the bits of its tap's offset, or of -1 if none beat minus infinity.
#[inline(always)]
fn slide<S: Simd, T: Float, const LOCATE: bool>(
    simd: S,
    frame: &[T],
    (taps, offsets): (&[usize], &[i32]),
    width: usize,
    best: &mut [T],
    winners: &mut [T],
) {
    let lowest = Lanes::splat(simd, T::neg_infinity());
    for at in (0..width).step_by(Lanes::<S, T>::LEN) {
        let (mut greatest, mut winner) = (lowest, Lanes::splat(simd, carrying(-1)));
        for (number, &tap) in taps.iter().enumerate() {
            let x = Lanes::load(simd, &frame[at + tap..]);
            let wins = greatest.lt(x) | x.is_nan();
            greatest = wins.select(x, greatest);
            if LOCATE {
                winner = wins.select(Lanes::splat(simd, carrying(offsets[number])), winner);
            }
        }
        greatest.store(&mut best[at..]);
        if LOCATE {
            winner.0.store_slice(&mut winners[at..][..Lanes::<S, T>::LEN]);
        }
    }
}

/// A float whose first bits are an integer's, for a lane to carry.
#[inline(always)]
fn carrying<T: Float>(integer: i32) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&[integer; 2])[..size_of::<T>()])
}

/// Turns the offsets of taps into positions in the plane.
struct Locator {
    taps: Vec<i32>,
    /// For each place, the position of its first tap, and of its first that is not padding.
    places: Vec<i32>,
    first_inside: Vec<i32>,
}

impl Locator {
    fn new(window: &Window) -> Result<Self> {
        // A list that is collected may need three times its size while it grows.
        ensure_room(window.taps().saturating_add(2 * window.places()), 4 * size_of::<i32>())?;
        let positions = |count: fn(Slide) -> usize, coordinate: fn(Slide, isize) -> isize| {
            window.0.iter().fold(vec![0i32], |outer, &slide| {
                let inner = (0..count(slide) as isize).map(|index| coordinate(slide, index) as i32);
                let row = |outer: i32| {
                    inner.clone().map(move |inner| outer.wrapping_mul(slide.input as i32).wrapping_add(inner))
                };
                outer.into_iter().flat_map(row).collect()
            })
        };
        Ok(Self {
            taps: positions(|slide| slide.taps, |slide, tap| tap * slide.dilation as isize),
            places: positions(
                |slide| slide.places,
                |slide, place| place * slide.stride as isize - slide.padding,
            ),
            first_inside: positions(
                |slide| slide.places,
                |slide, place| {
                    let start = place * slide.stride as isize - slide.padding;
                    if start < 0 { start.rem_euclid(slide.dilation as isize) } else { start }
                        .min(slide.input as isize - 1)
                },
            ),
        })
    }

    fn locate<T: Float>(&self, winners: &[T], indices: &mut [i32]) {
        with_simd!(_simd => {
            let places = self.places.iter().zip(&self.first_inside);
            for ((index, winner), (&place, &first)) in indices.iter_mut().zip(winners).zip(places) {
                let offset: i32 = bytemuck::pod_read_unaligned(&bytemuck::bytes_of(winner)[..4]);
                *index = if offset == -1 { first } else { place.wrapping_add(offset) };
            }
        });
    }
}

pub(super) fn undo(job: Job, window: &Window, indices: &Buffer, output: &mut Buffer) -> Result<()> {
    let (plane, places, indices) = (window.plane(), window.places(), indices.elements::<i32>());
    with_float!(job.expression.dtype(), T => {
        parallel::split(output.elements_mut::<T>(), plane, job.cost().saturating_mul(8), |start, part| {
            let first = start / plane;
            each_batch::<T>(job, places, first * places..(first + part.len() / plane) * places, &mut |start, values| {
                let rows = values.chunks(places).zip(indices[start..].chunks(places));
                for ((values, indices), target) in rows.zip(part[(start / places - first) * plane..].chunks_mut(plane)) {
                    target.fill(0.0);
                    values.iter().zip(indices).for_each(|(value, &index)| target[index as usize] += value);
                }
            })
        })
    })
}
