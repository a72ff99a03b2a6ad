//! Fourier transforms with rustfft, a few cached rows at a time.
//!
//! A real row of even length is taken as half as many complex numbers, and one pass untangles the result.

mod mirror;
pub(super) mod plan;
#[cfg(target_family = "wasm")]
mod stockham;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use rustfft::FftNum;

use super::evaluator::Job;
use super::simd::with_simd;
use super::vector::Float;
use super::{Buffer, parallel};
use crate::kernel::fft::{Fft, Form};
use crate::{DType, Result};
use mirror::{reflect, untangle};
use plan::{Key, Plan};

/// About how many points are transformed at once.
const BATCH: usize = 2048;

pub(super) fn run(job: Job, task: &Fft, output: &mut Buffer) -> Result<()> {
    match job.expression.dtype().to_real() {
        DType::Float64 => rows::<f64>(job, task, output.elements_mut()),
        _ => rows::<f32>(job, task, output.elements_mut()),
    }
}

fn rows<T: FftNum + Float>(job: Job, task: &Fft, output: &mut [T]) -> Result<()> {
    let Fft { len, from, to, inverse, .. } = *task;
    let paired = from != Form::Complex && len.is_multiple_of(2);
    let plan = plan::plan::<T>(Key { len: if paired { len / 2 } else { len }, inverse, paired })?;
    let reals = |form: Form| form.width(len) * if form == Form::Real { 1 } else { 2 };
    let (reads, writes) = (reals(from), reals(to));
    let cost = job.cost().saturating_add(output.len().saturating_mul(len.ilog2() as usize + 1) / 2);
    parallel::split(output, writes, cost, |start, part| {
        let batch = (BATCH / len).clamp(1, part.len() / writes);
        let (mut evaluator, plain) = (job.evaluator()?, job.plain());
        let complex = |count: usize| Buffer::for_elements(count, size_of::<Complex<T>>());
        let mut computed =
            Buffer::for_elements(if plain.is_some() { 0 } else { batch * reads }, size_of::<T>())?;
        let mut between = complex(if from == Form::Complex { 0 } else { batch * plan.fft.len() })?;
        let mut scratch =
            complex(plan.fft.get_immutable_scratch_len().max(plan.fft.get_inplace_scratch_len()))?;
        for (output, row) in part.chunks_mut(batch * writes).zip((start / writes..).step_by(batch)) {
            let count = output.len() / writes;
            let input = match plain {
                Some(plain) => &cast_slice(plain)[row * reads..],
                None => {
                    let target = &mut computed.elements_mut::<T>()[..count * reads];
                    evaluator.fill(row * from.width(len), &mut [cast_slice_mut(target)]);
                    computed.elements()
                }
            };
            let (input, scratch) = (&input[..count * reads], scratch.elements_mut());
            if from == Form::Complex {
                plan.fft.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), scratch);
                scale(task, output);
                continue;
            }
            let between = &mut between.elements_mut()[..count * plan.fft.len()];
            match from {
                Form::Real => from_real(task, &plan, input, between, cast_slice_mut(output), scratch),
                _ => to_real(task, &plan, cast_slice(input), between, output, scratch),
            }
        }
        Ok(())
    })
}

fn factor<T: FftNum>(scale: f64) -> T {
    T::from_f64(scale).expect("floats convert")
}

fn scale<T: FftNum>(task: &Fft, values: &mut [T]) {
    if task.scale != 1.0 {
        let scale = factor::<T>(task.scale);
        with_simd!(_simd => for value in values { *value = *value * scale });
    }
}

fn from_real<T: FftNum + Float>(
    task: &Fft,
    plan: &Plan<T>,
    input: &[T],
    between: &mut [Complex<T>],
    output: &mut [Complex<T>],
    scratch: &mut [Complex<T>],
) {
    let (len, inner, scale) = (task.len, plan.fft.len(), factor::<T>(task.scale));
    if inner < len {
        plan.fft.process_immutable_with_scratch(cast_slice(input), between, scratch);
    } else {
        between.iter_mut().zip(input).for_each(|(slot, &re)| *slot = (re * scale).into());
        plan.fft.process_with_scratch(between, scratch);
    }
    for (row, output) in between.chunks(inner).zip(output.chunks_mut(task.to.width(len))) {
        let (half, mirror) = output.split_at_mut(len / 2 + 1);
        let Complex { re, im } = row[0];
        if inner < len {
            (half[0], half[inner]) = (((re + im) * scale).into(), ((re - im) * scale).into());
            untangle(
                &row[1..],
                &plan.turns[1..],
                [0.5, -0.5].map(|share| factor(share * task.scale)),
                &mut half[1..inner],
            );
        } else {
            half.copy_from_slice(&row[..=len / 2]);
            half[0] = re.into();
        }
        reflect(half, mirror);
    }
}

fn to_real<T: FftNum + Float>(
    task: &Fft,
    plan: &Plan<T>,
    input: &[Complex<T>],
    between: &mut [Complex<T>],
    output: &mut [T],
    scratch: &mut [Complex<T>],
) {
    let (len, inner, scale) = (task.len, plan.fft.len(), factor::<T>(task.scale));
    for (half, row) in input.chunks(len / 2 + 1).zip(between.chunks_mut(inner)) {
        // The numbers that are their own mirror images count as real.
        let (first, last) = (half[0].re, half[len / 2].re);
        if inner < len {
            row[0] = Complex::new(first + last, first - last) * scale;
            untangle(&half[1..inner], &plan.turns[1..], [scale; 2], &mut row[1..]);
        } else {
            let (front, mirror) = row.split_at_mut(half.len());
            front.copy_from_slice(half);
            front[0] = first.into();
            reflect(half, mirror);
        }
    }
    if inner < len {
        plan.fft.process_immutable_with_scratch(between, cast_slice_mut(output), scratch);
    } else {
        plan.fft.process_with_scratch(between, scratch);
        output.iter_mut().zip(between).for_each(|(slot, value)| *slot = value.re * scale);
    }
}
