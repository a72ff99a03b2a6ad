//! A plane rearranged so that vectors can slide a window over it.
//!
//! It is padded, and each dimension is dealt out into as many *phases* as the stride. The address of a read
//! is then the sum of one for its tap and one for its place, and neighbouring places are adjacent.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{prelude::*, u32x4};

use super::simd::with_simd;
use super::vector::Float;
use super::walk::{fill, gather};
use super::{Buffer, ensure_room};
use crate::Result;
use crate::kernel::{Slide, Window};

/// The elements after a frame that vectors may read, but that no place needs.
pub(super) const SLACK: usize = 64;

#[derive(Clone, Copy)]
struct Side {
    slide: Slide,
    /// The phases that some tap reads, and the elements in each.
    phases: usize,
    len: usize,
    phase_step: usize,
    step: usize,
}

impl Side {
    /// The elements of a phase that lie in the input, and where the first of them does.
    fn inside(self, phase: usize) -> (std::ops::Range<usize>, usize) {
        let (Slide { input, stride, padding, .. }, phase) = (self.slide, phase as isize);
        let before = |end: isize| ((end + padding - phase).max(0) as usize).div_ceil(stride).min(self.len);
        let range = before(0)..before(input as isize);
        let first = (range.start * stride) as isize + phase - padding;
        (range, first as usize)
    }
}

pub(super) struct Frame {
    sides: [Side; 3],
    /// For each run of a row that lies in the input: its address here, its address there, and its length.
    runs: Vec<[usize; 3]>,
    pub len: usize,
}

/// Every sum of one offset from each of three dimensions, in row-major order.
fn sums(counts: [usize; 3], offset: impl Fn(usize, usize) -> usize) -> Result<Vec<usize>> {
    let len = counts.iter().product();
    ensure_room(len, size_of::<usize>())?;
    let mut sums = Vec::with_capacity(len);
    for outer in 0..counts[0] {
        for middle in 0..counts[1] {
            let start = offset(0, outer) + offset(1, middle);
            sums.extend((0..counts[2]).map(|inner| start + offset(2, inner)));
        }
    }
    Ok(sums)
}

impl Frame {
    pub fn new(window: &Window) -> Result<Self> {
        let mut sides = window.0.map(|slide| {
            let (phases, len) = (slide.stride.min(slide.span()), slide.reach().div_ceil(slide.stride));
            Side { slide, phases, len, phase_step: 0, step: 0 }
        });
        let mut len = 1;
        sides.iter_mut().rev().for_each(|side| (side.step, len) = (len, len * side.len));
        sides.iter_mut().rev().for_each(|side| (side.phase_step, len) = (len, len * side.phases));

        // A list that is collected may need three times its size while it grows.
        let lines: usize =
            sides[..2].iter().map(|side| side.slide.input.min(side.phases * side.len)).product();
        ensure_room(lines.saturating_mul(sides[2].phases), 3 * size_of::<[usize; 5]>())?;
        let mut rows = vec![[0, 0]];
        for side in &sides[..2] {
            let lines = (0..side.phases).flat_map(|phase| {
                let (range, first) = side.inside(phase);
                range
                    .map(move |at| phase * side.phase_step + at * side.step)
                    .zip((first..).step_by(side.slide.stride))
            });
            let within = |[here, there]: [usize; 2]| {
                lines.clone().map(move |(to, from)| [here + to, there * side.slide.input + from])
            };
            rows = rows.into_iter().flat_map(within).collect();
        }
        let [.., last] = sides;
        let runs = rows.into_iter().flat_map(|[here, there]| {
            (0..last.phases).map(move |phase| {
                let (range, first) = last.inside(phase);
                [
                    here + phase * last.phase_step + range.start,
                    (there * last.slide.input).wrapping_add(first),
                    range.len(),
                ]
            })
        });
        Ok(Self { sides, runs: runs.filter(|&[.., len]| len > 0).collect(), len })
    }

    /// Whether a plane is its own frame.
    pub fn is_plain(&self) -> bool {
        self.sides
            .iter()
            .all(|Side { slide, len, .. }| slide.stride == 1 && slide.padding == 0 && *len == slide.input)
    }

    /// The step from one row of places to the next.
    pub fn pitch(&self) -> usize {
        self.sides[1].step
    }

    /// The address of each tap at the first place.
    pub fn taps(&self) -> Result<Vec<usize>> {
        sums(self.sides.map(|side| side.slide.taps), |dim, tap| {
            let Side { slide, phase_step, step, .. } = self.sides[dim];
            let at = tap * slide.dilation;
            at % slide.stride * phase_step + at / slide.stride * step
        })
    }

    /// What each place adds to that, or with `by_row`, only the first place of each row.
    pub fn places(&self, by_row: bool) -> Result<Vec<usize>> {
        let [planes, rows, columns] = self.sides.map(|side| side.slide.places);
        sums([planes, rows, if by_row { 1 } else { columns }], |dim, place| place * self.sides[dim].step)
    }

    /// Room for some frames, with `padding` everywhere.
    pub fn blank<T: Float>(&self, count: usize, padding: T) -> Result<Buffer> {
        let mut frames =
            Buffer::for_elements(self.len.saturating_mul(count).saturating_add(SLACK), size_of::<T>())?;
        fill(frames.elements_mut(), padding);
        Ok(frames)
    }

    /// Copies a plane into a frame, and leaves its padding as it is.
    pub fn hold<T: Float>(&self, plane: &[T], frame: &mut [T]) {
        let stride = self.sides[2].slide.stride as isize;
        with_simd!(simd => for &[here, there, len] in &self.runs {
            let target = &mut frame[here..][..len];
            match plane.get(there..there + 2 * len).filter(|_| stride == 2 && !T::DOUBLE && len >= 4) {
                Some(run) => evens(simd, cast_slice(run), cast_slice_mut(target)),
                None => gather(plane, there, stride, target),
            }
        });
    }
}

/// Copies every other element, with the widest vectors that `target` has room for.
#[inline(always)]
fn evens<S: Simd>(simd: S, source: &[u32], target: &mut [u32]) {
    #[inline(always)]
    fn by<S: Simd, V: SimdBase<S, Element = u32>>(simd: S, source: &[u32], target: &mut [u32]) {
        for at in (0..target.len()).step_by(V::LEN) {
            // The last vector overlaps the one before.
            let at = at.min(target.len() - V::LEN);
            let (low, high) = source[2 * at..][..2 * V::LEN].split_at(V::LEN);
            V::from_slice(simd, low)
                .unzip_low(V::from_slice(simd, high))
                .store_slice(&mut target[at..][..V::LEN]);
        }
    }
    if S::u32s::LEN > 4 && target.len() >= S::u32s::LEN {
        by::<S, S::u32s>(simd, source, target)
    } else {
        by::<S, u32x4<S>>(simd, source, target)
    }
}
