//! The product of the QR algorithm's rotations. They are saved up, and then applied to one strip of columns
//! at a time, which stays in cache.

use std::ops::Range;

use fearless_simd::Simd;

use crate::Result;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::cpu::{Buffer, ensure_room, parallel};
use crate::kernel::maths::Real;

/// The vectors across a strip.
const VECTORS: usize = 4;
/// The sweeps over all rows that are saved up.
const SAVED: usize = 64;

pub(super) struct Rotations<W> {
    /// Zero if they are not wanted.
    n: usize,
    width: usize,
    /// The product so far, as strips of `n` rows of `width`.
    strips: Buffer,
    /// Cosines and sines. Each chain of them turns its first row with the next, that with the next, and so on.
    pending: Vec<[W; 2]>,
    chains: Vec<Range<usize>>,
}

impl<W: Float> Rotations<W> {
    pub fn new(n: usize) -> Result<Self> {
        fn lanes<S: Simd, W: Float>(_: S) -> usize {
            Lanes::<S, W>::LEN
        }
        let width = VECTORS * with_simd!(simd => lanes::<_, W>(simd));
        let strips = Buffer::for_elements(n * n.next_multiple_of(width), size_of::<W>())?;
        ensure_room(n, size_of::<([[W; 2]; SAVED], [Range<usize>; 2])>())?;
        Ok(Self {
            n,
            width,
            strips,
            pending: Vec::with_capacity(SAVED * n),
            chains: Vec::with_capacity(2 * n),
        })
    }

    /// Starts again from the identity.
    pub fn reset(&mut self) {
        let (strips, width) = (self.strips.elements_mut::<W>(), self.width);
        strips.fill(W::zero());
        (0..self.n).for_each(|i| strips[(i / width * self.n + i) * width + i % width] = W::one());
        self.pending.clear();
        self.chains.clear();
    }

    /// Room for a chain of `len` rotations from the row `first` on, or none if they are not wanted.
    pub fn chain(&mut self, first: usize, len: usize) -> Result<&mut [[W; 2]]> {
        if self.n == 0 {
            return Ok(&mut []);
        }
        if self.pending.len() + len > self.pending.capacity() {
            self.apply()?;
        }
        let start = self.pending.len();
        self.chains.push(first..first + len);
        self.pending.resize(start + len, [W::zero(); 2]);
        Ok(&mut self.pending[start..])
    }

    fn apply(&mut self) -> Result<()> {
        let (size, cost) = (self.n * self.width, self.pending.len() * self.n / 2);
        parallel::split(self.strips.elements_mut::<W>(), size, cost, |_, strips| {
            for strip in strips.chunks_exact_mut(size) {
                with_simd!(simd => rotate(simd, strip, &self.chains, &self.pending));
            }
            Ok(())
        })?;
        self.pending.clear();
        self.chains.clear();
        Ok(())
    }

    /// Copies the product's rows in this `order` to `rows`, and negates those that `flips` chooses.
    pub fn rows(&mut self, order: &[usize], rows: &mut [W], flips: impl Fn(usize) -> bool) -> Result<()> {
        self.apply()?;
        for (row, &i) in rows.chunks_exact_mut(self.n).zip(order) {
            let sign = if flips(i) { -W::one() } else { W::one() };
            for (part, strip) in
                row.chunks_mut(self.width).zip(self.strips.elements::<W>().chunks(self.n * self.width))
            {
                part.iter_mut().zip(&strip[i * self.width..]).for_each(|(target, &x)| *target = sign * x);
            }
        }
        Ok(())
    }
}

/// The row that a chain hands on stays in registers, so each rotation loads and stores one row.
#[inline(always)]
fn rotate<S: Simd, W: Float>(simd: S, strip: &mut [W], chains: &[Range<usize>], mut rotations: &[[W; 2]]) {
    let lanes = Lanes::<S, W>::LEN;
    for chain in chains {
        let mut rows = strip[chain.start * VECTORS * lanes..].chunks_exact_mut(VECTORS * lanes);
        let mut upper = rows.next().expect("a chain starts within the strip");
        let mut held = [Lanes::splat(simd, W::zero()); VECTORS];
        for (vector, x) in held.iter_mut().enumerate() {
            *x = Lanes::load(simd, &upper[vector * lanes..]);
        }
        for (&[cos, sin], lower) in rotations.split_off(..chain.len()).unwrap_or_default().iter().zip(rows) {
            let (cos, sin) = (Lanes::splat(simd, cos), Lanes::splat(simd, sin));
            for (vector, x) in held.iter_mut().enumerate() {
                let y = Lanes::load(simd, &lower[vector * lanes..]);
                cos.mul_add(*x, sin * y).store(&mut upper[vector * lanes..]);
                *x = (-sin).mul_add(*x, cos * y);
            }
            upper = lower;
        }
        for (vector, x) in held.into_iter().enumerate() {
            x.store(&mut upper[vector * lanes..]);
        }
    }
}
