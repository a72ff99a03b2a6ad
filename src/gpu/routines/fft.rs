//! Fourier transforms as Stockham passes. A row that fits workgroup memory takes one, and a longer row a few.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::Expression;
use crate::kernel::fft::{Fft, Form};
use crate::{DType, Result};

/// The workgroup memory for each of the two blocks that stages alternate between.
const BLOCK_BYTES: usize = 8 << 10;
/// A pass over a long row gives each workgroup at least this many neighbouring columns, to read whole lines.
const COLUMNS: usize = 8;
/// What the stages of a pass are worth for one invocation, in multiply-adds, with the worst of radices.
const STAGES_WORK: u64 = 1 << 12;

/// The radix of each pass: as few and as even as can be, and none past `most`.
fn radices(factors: &[usize], most: usize) -> Vec<usize> {
    let spread = |count: usize| {
        let mut radices = vec![1; count];
        for factor in factors.iter().rev() {
            *radices.iter_mut().min().expect("there is a pass") *= factor;
        }
        radices.iter().all(|&radix| radix <= most).then_some(radices)
    };
    (1..).find_map(spread).expect("each factor fits a pass of its own")
}

pub(super) fn run(gpu: &Arc<Gpu>, job: Job, task: &Fft, output: &Buffer) -> Result<()> {
    let (dtype, Fft { len, from, to, inverse, scale }) = (job.expression.dtype(), *task);
    let (real, block) = (dtype.to_real(), BLOCK_BYTES / dtype.size());
    let total = job.expression.len() / from.width(len) * len;
    let template = match real {
        DType::Float64 => template!("fft/pass", after "fft/double"),
        _ => template!("fft/pass", after "fft/single"),
    };

    // A browser's software GPU has every invocation clear all the workgroup memory, which outweighs the transform.
    let lanes = if cfg!(target_family = "wasm") && gpu.info.software { 8 } else { INVOCATIONS };

    let roots = gpu.allocate(len, dtype.size())?;
    Launch::new(template!("fft/roots", calls Sin, Cos))
        .real(real)
        .array("roots", &roots, real, Mode::Write)
        .params([("len", len), ("inverse", inverse.into())])
        .real_params([("unit", FRAC_PI_2 / len as f64)])
        .run(gpu, len)?;

    let factors = task.small_factors().expect("other lengths go through Bluestein's algorithm");
    let plain = Expression::plain(dtype, total);
    let (mut earlier, mut done) = (None::<Buffer>, 1);
    for radix in radices(&factors, if len <= block { block } else { block / COLUMNS }) {
        let last = done * radix == len;
        let later = (!last).then(|| gpu.allocate(total, dtype.size())).transpose()?;
        let inputs = earlier.as_ref().map(|buffer| [buffer]);
        let job = inputs.as_ref().map_or(job, |inputs| Job { expression: &plain, inputs });
        let (from, to) =
            (if done == 1 { from } else { Form::Complex }, if last { to } else { Form::Complex });
        let (columns, together) = (total / radix, block / radix);
        Launch::new(template)
            .expression(job)
            .real(real)
            .constant("BLOCK", block)
            .constant("LANES", lanes)
            .array("roots", &roots, dtype, Mode::Read)
            .array("output", later.as_ref().unwrap_or(output), real, Mode::Write)
            .params([("len", len), ("radix", radix), ("done", done), ("inverse", inverse.into())])
            .params([("columns", columns), ("together", together)])
            .params([("reads", from.width(len)), ("from_half", (from == Form::Half).into())])
            .params([("writes", to.width(len)), ("to_real", (to == Form::Real).into())])
            .real_params([("scale", if last { scale } else { 1.0 })])
            .arithmetic(STAGES_WORK)
            .run_groups(gpu, columns.div_ceil(together))?;
        (earlier, done) = (later, done * radix);
    }
    Ok(())
}
