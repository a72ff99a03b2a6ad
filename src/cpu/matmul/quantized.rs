//! Products with weights of a few bits, which are widened only in registers or in a cached panel.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{ArrayView1, Axis};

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
const STRETCH: usize = 3072;
const DIGIT_BITS: u32 = 15;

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
                let stretches =
                    row.into_slice().expect("rows of the product are contiguous").chunks_mut(STRETCH);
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

    /// Sets `output`, which starts at column `first`, to `vector` times the weights. Each group is summed in integers,
    /// which takes half the instructions of making each weight a float.
    #[inline(always)]
    fn stream<S: Simd, const BITS: usize>(
        &self,
        simd: S,
        vector: ArrayView1<f32>,
        first: usize,
        output: &mut [f32],
    ) {
        let (lanes, zero, fields) = (Lanes::<S, f32>::LEN, S::i32s::splat(simd, 0), 16 / BITS);
        let (body, rest) = output.split_at_mut(output.len() / lanes * lanes);
        let sums = &mut [0; 2 * STRETCH][..2 * body.len()];
        body.fill(0.0);
        for (group, values) in vector.axis_chunks_iter(Axis(0), GROUP).enumerate() {
            let (unit, digits) = fixed_point(values);
            fetch::<BITS>(&self.words[group * BITS * self.n + first..], self.n, body.len());
            for line in (0..BITS).step_by(2) {
                // Each half of a word meets the digits of its own inputs.
                let mut factors = [[[zero.bitcast::<S::i16s>(); 2]; 4]; 2];
                for (index, field, digit) in (0..4 * fields).map(|n| (n / 2 / fields, n / 2 % fields, n % 2))
                {
                    let [low, high] =
                        [0, fields].map(|half| digits[(line + index) * 2 * fields + half + field][digit]);
                    factors[index][field][digit] =
                        S::i32s::splat(simd, high << 16 | (low & 0xffff)).bitcast();
                }
                let [upper, lower] = [0, 1].map(|index| {
                    self.words[(group * BITS + line + index) * self.n + first..].chunks_exact(lanes)
                });
                for ((sums, upper), lower) in sums.chunks_exact_mut(2 * lanes).zip(upper).zip(lower) {
                    let (coarse, fine) = sums.split_at_mut(lanes);
                    let mut totals = [S::i32s::from_slice(simd, coarse), S::i32s::from_slice(simd, fine)];
                    for (words, factors) in [(upper, &factors[0]), (lower, &factors[1])] {
                        let halves = S::i32s::from_slice(simd, words).bitcast::<S::i16s>();
                        for (field, factors) in factors[..fields].iter().enumerate() {
                            let integers = (halves << (16 - BITS * (field + 1)) as u32) >> (16 - BITS) as u32;
                            totals[0] += integers.pairwise_dot_product(factors[0]);
                            totals[1] += integers.pairwise_dot_product(factors[1]);
                        }
                    }
                    totals[0].store_slice(coarse);
                    totals[1].store_slice(fine);
                }
            }
            let (unit, step) =
                (Lanes::splat(simd, unit), Lanes::splat(simd, unit / (1 << DIGIT_BITS) as f32));
            let scales = self.scales[group * self.n + first..].chunks_exact(lanes);
            for ((target, sums), scales) in
                body.chunks_exact_mut(lanes).zip(sums.chunks_exact_mut(2 * lanes)).zip(scales)
            {
                let (coarse, fine) = sums.split_at_mut(lanes);
                let fraction = step.with(S::i32s::from_slice(simd, fine).to_float()) * step;
                let sum = unit.with(S::i32s::from_slice(simd, coarse).to_float()).mul_add(unit, fraction);
                sum.mul_add(Lanes::load(simd, scales), Lanes::load(simd, target)).store(target);
                zero.store_slice(coarse);
                zero.store_slice(fine);
            }
        }
        for (target, column) in rest.iter_mut().zip(first + body.len()..) {
            *target = vector.iter().enumerate().map(|(row, factor)| factor * self.weight(row, column)).sum();
        }
    }
}

/// Brings the first `len` words of some rows into the cache. The arithmetic on each cache line is too long for the
/// processor to run ahead of it, and wasm has no instruction to prefetch.
#[inline(always)]
fn fetch<const ROWS: usize>(words: &[i32], pitch: usize, len: usize) {
    let rows: [&[i32]; ROWS] = std::array::from_fn(|row| &words[row * pitch..][..len]);
    let lines = (0..len).step_by(16).map(|at| rows.iter().fold(0, |all, row| all | row[at]));
    std::hint::black_box(lines.fold(0, |all, line| all | line));
}

/// A group of values as two signed digits each, and what one of the first digit stands for. Together they have 29 bits
/// below the largest value, which is more than a float32 sum would keep.
fn fixed_point(values: ArrayView1<f32>) -> (f32, [[i32; 2]; GROUP]) {
    // By their bits, NaN is the largest.
    let largest = f32::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0));
    let (unit, mut digits) = (largest / (1 << (DIGIT_BITS - 1)) as f32, [[0; 2]; GROUP]);
    let factor = if unit >= f32::MIN_POSITIVE { f64::from(1 << DIGIT_BITS) / f64::from(unit) } else { 0.0 };
    for (digits, &value) in digits.iter_mut().zip(values) {
        let whole = (f64::from(value) * factor) as i32;
        *digits = [whole >> DIGIT_BITS, whole & ((1 << DIGIT_BITS) - 1)];
    }
    (unit, digits)
}

impl Panels<f32> for Weights<'_> {
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [f32]) {
        with_simd!(simd => self.unpack(simd, rows, columns, width, panels));
    }
}
