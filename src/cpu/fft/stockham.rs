//! Stockham's transform, for wasm. rustfft's own kernels for it would be a tenth of the download.
//!
//! A row is split into a plane of real parts and one of imaginary parts. Each pass takes one factor out of the
//! length, from one pair of planes to another, with vectors running along the factors that are already done.

use std::f64::consts::TAU;

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use num_complex::Complex;
use rustfft::{Direction, Fft, FftDirection, FftNum, Length};

use super::mirror::{Parts, fill, load};
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::kernel::maths::Real;

/// The greatest factor that a pass takes.
const MAX_RADIX: usize = 61;
/// Spare elements after each plane and table, so that a short run can be read and written as a whole vector.
const SLACK: usize = 16;

struct Pass<T> {
    radix: usize,
    /// The product of the radices before it, and of those after it.
    done: usize,
    left: usize,
    /// The cosine and sine of each root of unity of the radix.
    roots: Vec<[T; 2]>,
    /// Both planes of the twiddle factors: `left` of them for each output but the first.
    twiddles: [Vec<T>; 2],
}

pub(super) struct Stockham<T> {
    len: usize,
    direction: FftDirection,
    passes: Vec<Pass<T>>,
}

impl<T: Float> Stockham<T> {
    /// `None` if `len` has a prime factor past `MAX_RADIX`.
    pub fn new(len: usize, direction: FftDirection) -> Option<Self> {
        let root = |index: usize, of: usize| {
            let (sin, cos) = (TAU * index as f64 / of as f64).sin_cos();
            [cos, sin].map(<T as Float>::from_f64)
        };
        let (mut passes, mut left) = (Vec::new(), len);
        while left > 1 {
            let radix = std::iter::once(4).chain(2..=MAX_RADIX).find(|&radix| left.is_multiple_of(radix))?;
            let (span, done) = (left, len / left);
            left /= radix;
            let mut twiddles = [(); 2].map(|()| vec![T::zero(); span - left + SLACK]);
            let [reals, imaginaries] = &mut twiddles;
            for (index, (re, im)) in (0..span - left).zip(reals.iter_mut().zip(imaginaries)) {
                let [cos, sin] = root((index / left + 1) * (index % left), span);
                (*re, *im) = (cos, -sin);
            }
            let roots = (0..radix).map(|index| root(index, radix)).collect();
            passes.push(Pass { radix, done, left, roots, twiddles });
        }
        Some(Self { len, direction, passes })
    }

    /// Transforms each row of `input`, or if there is none, of `output`.
    fn rows(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>], scratch: &mut [Complex<T>]) {
        let plane = self.len + SLACK;
        let (mut from, mut to) = cast_slice_mut(&mut scratch[..2 * plane]).split_at_mut(2 * plane);
        // Swapping the parts before and after makes a forward transform an inverse one.
        let [re, im] = if self.direction == FftDirection::Forward { [0, plane] } else { [plane, 0] };
        with_simd!(simd => for (index, output) in output.chunks_exact_mut(self.len).enumerate() {
            separate(simd, input.map_or(&*output, |input| &input[index * self.len..][..self.len]), from, [re, im]);
            for pass in &self.passes {
                match pass.radix {
                    2 => pass.run::<_, 2>(simd, 2, from, to),
                    3 => pass.run::<_, 3>(simd, 3, from, to),
                    4 => pass.run::<_, 4>(simd, 4, from, to),
                    5 => pass.run::<_, 5>(simd, 5, from, to),
                    radix => pass.run::<_, MAX_RADIX>(simd, radix, from, to),
                }
                (from, to) = (to, from);
            }
            join(simd, from, [re, im], output);
        });
    }
}

#[inline(always)]
fn separate<S: Simd, T: Float>(simd: S, row: &[Complex<T>], planes: &mut [T], [re, im]: [usize; 2]) {
    let whole = row.len() - row.len() % Lanes::<S, T>::LEN;
    for start in (0..whole).step_by(Lanes::<S, T>::LEN) {
        let parts = load(simd, &row[start..]);
        parts[0].store(&mut planes[re + start..]);
        parts[1].store(&mut planes[im + start..]);
    }
    for (index, value) in row.iter().enumerate().skip(whole) {
        (planes[re + index], planes[im + index]) = (value.re, value.im);
    }
}

#[inline(always)]
fn join<S: Simd, T: Float>(simd: S, planes: &[T], [re, im]: [usize; 2], row: &mut [Complex<T>]) {
    if row.len() >= Lanes::<S, T>::LEN {
        return fill(
            row,
            #[inline(always)]
            |start| [Lanes::load(simd, &planes[re + start..]), Lanes::load(simd, &planes[im + start..])],
        );
    }
    for (index, slot) in row.iter_mut().enumerate() {
        *slot = Complex::new(planes[re + index], planes[im + index]);
    }
}

#[inline(always)]
fn times<S: Simd, T: Float>([re, im]: Parts<S, T>, [cos, sin]: Parts<S, T>) -> Parts<S, T> {
    [re * cos - im * sin, re.mul_add(sin, im * cos)]
}

/// `a + b` and `a - b`.
#[inline(always)]
fn both<S: Simd, T: Float>(a: Parts<S, T>, b: Parts<S, T>) -> (Parts<S, T>, Parts<S, T>) {
    ([a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]])
}

/// `a - ib` and `a + ib`.
#[inline(always)]
fn both_turned<S: Simd, T: Float>(a: Parts<S, T>, b: Parts<S, T>) -> (Parts<S, T>, Parts<S, T>) {
    ([a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]])
}

impl<T: Float> Pass<T> {
    /// Sets `y` to the forward transform of `x`, which it spoils.
    #[inline(always)]
    fn butterfly<S: Simd>(&self, simd: S, x: &mut [Parts<S, T>], y: &mut [Parts<S, T>]) {
        let radix = x.len();
        if radix == 2 {
            return (y[0], y[1]) = both(x[0], x[1]);
        } else if radix == 4 {
            let (even, odd) = (both(x[0], x[2]), both(x[1], x[3]));
            return ((y[0], y[2]), (y[1], y[3])) = (both(even.0, odd.0), both_turned(even.1, odd.1));
        }
        // Opposite inputs meet the same cosine and opposite sines, and so do opposite outputs.
        y[0] = x[0];
        for near in 1..radix.div_ceil(2) {
            (x[near], x[radix - near]) = both(x[near], x[radix - near]);
            y[0] = both(y[0], x[near]).0;
        }
        for output in 1..radix.div_ceil(2) {
            let (mut level, mut tilt, mut turn) = (x[0], [Lanes::splat(simd, T::zero()); 2], 0);
            for near in 1..radix.div_ceil(2) {
                turn = if turn + output < radix { turn + output } else { turn + output - radix };
                let [cos, sin] = self.roots[turn];
                for part in 0..2 {
                    level[part] = x[near][part].mul_add(Lanes::splat(simd, cos), level[part]);
                    tilt[part] = x[radix - near][part].mul_add(Lanes::splat(simd, sin), tilt[part]);
                }
            }
            (y[output], y[radix - output]) = both_turned(level, tilt);
        }
    }

    /// Reads `[radix][left][done]` and writes `[left][radix][done]`. `MOST` bounds the radix.
    #[inline(always)]
    fn run<S: Simd, const MOST: usize>(&self, simd: S, radix: usize, from: &[T], to: &mut [T]) {
        let (done, left, lanes, plane) = (self.done, self.left, Lanes::<S, T>::LEN, from.len() / 2);
        assert!(radix * left * done + lanes <= plane && to.len() == from.len());
        let (from, to, [cos, sin]) =
            (from.as_ptr(), to.as_mut_ptr(), self.twiddles.each_ref().map(Vec::as_ptr));
        let [mut x, mut y, mut twiddles] = [[[Lanes::splat(simd, T::zero()); 2]; MOST]; 3];
        // SAFETY: each vector starts within a plane or a table, and those end in a vector of slack.
        unsafe {
            macro_rules! transform {
                ($start:expr) => {
                    for (input, x) in x[..radix].iter_mut().enumerate() {
                        let source = from.add($start + input * left * done);
                        *x = [Lanes::read(simd, source), Lanes::read(simd, source.add(plane))];
                    }
                    self.butterfly(simd, &mut x[..radix], &mut y);
                    for output in 1..radix {
                        y[output] = times(y[output], twiddles[output]);
                    }
                };
            }
            // The first pass has no run to go along, so its vectors go across, and are transposed.
            if MOST == 4 && done == 1 && left >= lanes {
                for vector in 0..left.div_ceil(lanes) {
                    let start = (vector * lanes).min(left - lanes);
                    for (output, twiddle) in twiddles[1..].iter_mut().enumerate() {
                        let at = output * left + start;
                        *twiddle = [Lanes::read(simd, cos.add(at)), Lanes::read(simd, sin.add(at))];
                    }
                    transform!(start);
                    #[allow(clippy::needless_range_loop, reason = "it indexes within each of `y`")]
                    for part in 0..2 {
                        let (even, odd) =
                            (y[0][part].0.interleave(y[2][part].0), y[1][part].0.interleave(y[3][part].0));
                        let ((a, b), (c, d)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                        for (index, vector) in [a, b, c, d].into_iter().enumerate() {
                            y[0][part].with(vector).write(to.add(part * plane + 4 * start + index * lanes));
                        }
                    }
                }
                return;
            }
            for group in 0..left {
                for (output, twiddle) in twiddles[1..radix].iter_mut().enumerate() {
                    let at = output * left + group;
                    *twiddle = [Lanes::splat(simd, *cos.add(at)), Lanes::splat(simd, *sin.add(at))];
                }
                // The last two vectors of a run may overlap. A shorter run spills into those written after it.
                for vector in 0..done.div_ceil(lanes) {
                    let start = (vector * lanes).min(done.saturating_sub(lanes));
                    transform!(group * done + start);
                    for (output, [re, im]) in y[..radix].iter().enumerate() {
                        let target = to.add((group * radix + output) * done + start);
                        re.write(target);
                        im.write(target.add(plane));
                    }
                }
            }
        }
    }
}

impl<T> Length for Stockham<T> {
    fn len(&self) -> usize {
        self.len
    }
}

impl<T> Direction for Stockham<T> {
    fn fft_direction(&self) -> FftDirection {
        self.direction
    }
}

impl<T: FftNum + Float> Fft<T> for Stockham<T> {
    fn process_with_scratch(&self, buffer: &mut [Complex<T>], scratch: &mut [Complex<T>]) {
        self.rows(None, buffer, scratch);
    }

    fn process_outofplace_with_scratch(
        &self,
        input: &mut [Complex<T>],
        output: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        self.rows(Some(input), output, scratch);
    }

    fn process_immutable_with_scratch(
        &self,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        self.rows(Some(input), output, scratch);
    }

    fn get_inplace_scratch_len(&self) -> usize {
        2 * (self.len + SLACK)
    }

    fn get_outofplace_scratch_len(&self) -> usize {
        self.get_inplace_scratch_len()
    }

    fn get_immutable_scratch_len(&self) -> usize {
        self.get_inplace_scratch_len()
    }
}
