//! Softmax and its logarithm, a cached row at a time.

use bytemuck::cast_slice_mut;
use fearless_simd::{Simd, SimdBase};

use super::evaluator::{BLOCK, Job};
use super::simd::with_simd;
use super::vector::{Float, Lanes};
use super::{Buffer, parallel};
use crate::kernel::maths::{self, Real};
use crate::{DType, Result};

pub(super) fn run(job: Job, len: usize, log: bool, output: &mut Buffer) -> Result<()> {
    match job.expression.dtype() {
        DType::Float64 => rows::<f64>(job, len, log, output),
        _ => rows::<f32>(job, len, log, output),
    }
}

fn rows<T: Float>(job: Job, len: usize, log: bool, output: &mut Buffer) -> Result<()> {
    parallel::split(output.elements_mut::<T>(), len, job.cost().saturating_mul(8), |start, part| {
        let (mut evaluator, batch) = (job.evaluator()?, (BLOCK / len).max(1) * len);
        for (rows, start) in part.chunks_mut(batch).zip((start..).step_by(batch)) {
            evaluator.fill(start, &mut [cast_slice_mut(rows)]);
            with_simd!(simd => for row in rows.chunks_mut(len) {
                normalise(simd, row, log);
            });
        }
        Ok(())
    })
}

#[inline(always)]
fn normalise<S: Simd, T: Float>(simd: S, row: &mut [T], log: bool) {
    let width = Lanes::<S, T>::LEN;
    let (body, rest) = row.split_at_mut(row.len() / width * width);
    // The last few go in a vector whose spare lanes add nothing to the sum.
    let mut tail = Lanes::load_partial(simd, rest, T::neg_infinity());

    // A NaN may be missed here, and then reaches the whole row through the sum.
    let mut greatest = [tail; 4];
    for vectors in body.chunks(4 * width) {
        for (greatest, vector) in greatest.iter_mut().zip(vectors.chunks_exact(width)) {
            *greatest = greatest.with(greatest.0.max(Lanes::load(simd, vector).0));
        }
    }
    let [a, b, c, d] = greatest;
    let greatest = Lanes::splat(simd, a.0.max(b.0).max(c.0.max(d.0)).reduce_max());

    let last = maths::exp(tail - greatest);
    let mut sum = last;
    for block in body.chunks_mut(BLOCK) {
        let mut partial = sum.of(0.0);
        for vector in block.chunks_exact_mut(width) {
            let power = maths::exp(Lanes::load(simd, vector) - greatest);
            partial = partial + power;
            if !log {
                power.store(vector);
            }
        }
        sum = sum + partial;
    }
    let sum = Lanes::splat(simd, sum.0.reduce_sum());

    if log {
        let shift = maths::log(sum);
        for vector in body.chunks_exact_mut(width) {
            (Lanes::load(simd, vector) - greatest - shift).store(vector);
        }
        tail = tail - greatest - shift;
    } else {
        let scale = sum.recip();
        for vector in body.chunks_exact_mut(width) {
            (Lanes::load(simd, vector) * scale).store(vector);
        }
        tail = last * scale;
    }
    rest.copy_from_slice(&tail.0.as_slice()[..rest.len()]);
}
