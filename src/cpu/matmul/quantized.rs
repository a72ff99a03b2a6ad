//! Products with weights of a few bits, which become floats only in registers or in a cached panel.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::ArrayView1;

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
/// The columns whose sums stay in L1 meanwhile.
const STRETCH: usize = 4096;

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
        share(a, rows_of(product, n), threads, workspace, &|a, first, mut c, _| {
            for (vector, row) in a.outer_iter().zip(c.outer_iter_mut()) {
                let stretches = row.into_slice().expect("rows of the product are contiguous").chunks_mut(STRETCH);
                for (output, first) in stretches.zip((first..).step_by(STRETCH)) {
                    with_simd!(simd => match bits {
                        8 => weights.stream::<_, 8>(simd, vector, first, output),
                        _ => weights.stream::<_, 4>(simd, vector, first, output),
                    });
                }
            }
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

    /// Sets `output`, which starts at column `first`, to `vector` times the weights. It reads them a row of words at a
    /// time, since memory is slow to follow the several streams of a whole group.
    #[inline(always)]
    fn stream<S: Simd, const BITS: usize>(&self, simd: S, vector: ArrayView1<f32>, first: usize, output: &mut [f32]) {
        let (lanes, zero, per_word) = (Lanes::<S, f32>::LEN, Lanes::splat(simd, 0.0), 32 / BITS);
        let (body, rest) = output.split_at_mut(output.len() / (2 * lanes) * (2 * lanes));
        let sums = &mut [0.0; STRETCH][..body.len()];
        body.fill(0.0);
        for (line, top) in (0..vector.len()).step_by(per_word).enumerate() {
            let mut factors = [zero; 8];
            for (factor, row) in factors[..per_word].iter_mut().zip(top..vector.len()) {
                *factor = Lanes::splat(simd, vector[row]);
            }
            let words = self.words[line * self.n + first..].chunks_exact(2 * lanes);
            for (sums, words) in sums.chunks_exact_mut(2 * lanes).zip(words) {
                for part in [0, lanes] {
                    let mut sum = Lanes::load(simd, &sums[part..]);
                    for (index, &factor) in factors[..per_word].iter().enumerate() {
                        sum = field(simd, &words[part..][..lanes], index, BITS).mul_add(factor, sum);
                    }
                    sum.store(&mut sums[part..]);
                }
            }
            if (line + 1) % BITS == 0 || top + per_word >= vector.len() {
                let scales = self.scales[top / GROUP * self.n + first..].chunks_exact(lanes);
                for ((target, sums), scales) in body.chunks_exact_mut(lanes).zip(sums.chunks_exact_mut(lanes)).zip(scales) {
                    Lanes::load(simd, sums).mul_add(Lanes::load(simd, scales), Lanes::load(simd, target)).store(target);
                    zero.store(sums);
                }
            }
        }
        for (target, column) in rest.iter_mut().zip(first + body.len()..) {
            *target = vector.iter().enumerate().map(|(row, factor)| factor * self.weight(row, column)).sum();
        }
    }
}

impl Panels<f32> for Weights<'_> {
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [f32]) {
        with_simd!(simd => self.unpack(simd, rows, columns, width, panels));
    }
}
