//! Products with weights of a few bits, which become floats only in registers or in a cached panel.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::{Panels, for_each_product, matrix_at, multiply_panels, rows_of, share};
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::Lanes;
use crate::kernel::Quantized;
use crate::kernel::maths::Real;

const GROUP: usize = Quantized::GROUP;
/// Up to this many rows, it costs less to stream the weights for each than to pack them.
const FEW_ROWS: usize = 2;

struct Weights<'a> {
    words: &'a [i32],
    scales: &'a [f32],
    n: usize,
    bits: usize,
}

pub(in crate::cpu) fn run(task: &Quantized, operands: &[&Buffer], output: &mut [f32]) -> Result<()> {
    let (a, n, bits) = (matrix_at(operands[0].elements(), &task.a, 0), task.n, task.bits);
    let weights = Weights { words: operands[1].elements(), scales: operands[2].elements(), n, bits };
    for_each_product(output, [a.nrows(), a.ncols(), n], &|_, product, threads, workspace| {
        if a.nrows() > FEW_ROWS {
            return multiply_panels(a, &weights, rows_of(product, n), threads, workspace);
        }
        share(a, rows_of(product, n), threads, workspace, &|a, first, c, _| {
            with_simd!(simd => match bits {
                8 => weights.stream::<_, 8>(simd, a, first, c),
                _ => weights.stream::<_, 4>(simd, a, first, c),
            });
            Ok(())
        })
    })
}

/// One integer of each word, as a float.
#[inline(always)]
fn field<S: Simd>(simd: S, words: &[i32], index: usize, bits: usize) -> Lanes<S, f32> {
    let raised = S::i32s::from_slice(simd, words) << (32 - bits * (index + 1)) as u32;
    Lanes::splat(simd, 0.0).with((raised >> (32 - bits) as u32).to_float())
}

impl Weights<'_> {
    fn weight(&self, row: usize, column: usize) -> f32 {
        let (word, index) = (self.words[row * self.bits / 32 * self.n + column], row % (32 / self.bits));
        let integer = (word << (32 - self.bits * (index + 1))) >> (32 - self.bits);
        integer as f32 * self.scales[row / GROUP * self.n + column]
    }

    #[inline(always)]
    fn unpack<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        columns: Range<usize>,
        width: usize,
        panels: &mut [f32],
    ) {
        let (lanes, n, bits) = (Lanes::<S, f32>::LEN, self.n, self.bits);
        let (whole, size) = (columns.len() / width * width, rows.len() * width);
        for (row, start) in rows.zip((0..).step_by(width)) {
            let words = self.words[row * bits / 32 * n + columns.start..][..whole].chunks_exact(lanes);
            let scales = self.scales[row / GROUP * n + columns.start..][..whole].chunks_exact(lanes);
            let (index, mut panel, mut within) = (row % (32 / bits), start, 0);
            for (words, scales) in words.zip(scales) {
                (field(simd, words, index, bits) * Lanes::load(simd, scales))
                    .store(&mut panels[panel + within..]);
                (panel, within) =
                    if within + lanes == width { (panel + size, 0) } else { (panel, within + lanes) };
            }
            if whole < columns.len() {
                for (slot, column) in panels[panel..][..width].iter_mut().zip(columns.start + whole..) {
                    *slot = if column < columns.end { self.weight(row, column) } else { 0.0 };
                }
            }
        }
    }

    /// Adds a group of rows of the weights at a time to each row of `c`, which starts at column `first`.
    #[inline(always)]
    fn stream<S: Simd, const BITS: usize>(
        &self,
        simd: S,
        a: ArrayView2<f32>,
        first: usize,
        mut c: ArrayViewMut2<f32>,
    ) {
        let (lanes, zero, per_word) = (Lanes::<S, f32>::LEN, Lanes::splat(simd, 0.0), 32 / BITS);
        let columns = c.ncols();
        for (vector, output) in a.outer_iter().zip(c.outer_iter_mut()) {
            let output = output.into_slice().expect("rows of the product are contiguous");
            output.fill(0.0);
            let (body, rest) = output.split_at_mut(columns / (4 * lanes) * (4 * lanes));
            for (group, top) in (0..vector.len()).step_by(GROUP).enumerate() {
                let mut factors = [zero; GROUP];
                for (factor, row) in factors.iter_mut().zip(top..vector.len()) {
                    *factor = Lanes::splat(simd, vector[row]);
                }
                let words = &self.words[group * BITS * self.n..][..BITS * self.n];
                let scales = &self.scales[group * self.n + first..][..columns];
                for (targets, column) in body.chunks_exact_mut(4 * lanes).zip((0..).step_by(4 * lanes)) {
                    let mut sums = [zero; 4];
                    for (line, factors) in factors.chunks_exact(per_word).enumerate() {
                        let words = &words[line * self.n + first + column..][..4 * lanes];
                        for (part, sum) in sums.iter_mut().enumerate() {
                            let words = &words[part * lanes..][..lanes];
                            for (index, &factor) in factors.iter().enumerate() {
                                *sum = field(simd, words, index, BITS).mul_add(factor, *sum);
                            }
                        }
                    }
                    let scales = &scales[column..][..4 * lanes];
                    for (part, sum) in sums.into_iter().enumerate() {
                        let target = &mut targets[part * lanes..];
                        sum.mul_add(Lanes::load(simd, &scales[part * lanes..]), Lanes::load(simd, target))
                            .store(target);
                    }
                }
            }
            for (target, column) in rest.iter_mut().zip(first + body.len()..) {
                *target =
                    vector.iter().enumerate().map(|(row, factor)| factor * self.weight(row, column)).sum();
            }
        }
    }
}

impl Panels<f32> for Weights<'_> {
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [f32]) {
        with_simd!(simd => self.unpack(simd, rows, columns, width, panels));
    }
}
