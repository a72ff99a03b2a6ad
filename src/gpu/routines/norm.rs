//! Normalised rows, and their gradient.

use std::sync::Arc;

use super::lanes_for;
use crate::Result;
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::Norm;

pub(super) fn forward(
    gpu: &Arc<Gpu>,
    job: Job,
    norm: Norm,
    affine: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let (dtype, unused) = (job.expression.dtype(), gpu.allocate(1, 8)?);
    let launch = Launch::new(template!("norm", after "lanes" + "norm_common"))
        .array("weight", affine.first().unwrap_or(&&unused), dtype, Mode::Read)
        .array("bias", affine.get(1).unwrap_or(&&unused), dtype, Mode::Read)
        .constant("AFFINE", affine.len());
    rows(gpu, launch, job, norm, output)
}

pub(super) fn gradient(gpu: &Gpu, job: Job, norm: Norm, input: &Buffer, output: &Buffer) -> Result<()> {
    let launch = Launch::new(template!("norm_gradient", after "lanes" + "norm_common"));
    rows(gpu, launch.array("source", input, job.expression.dtype(), Mode::Read), job, norm, output)
}

fn rows<'a>(gpu: &Gpu, launch: Launch<'a>, job: Job<'a>, norm: Norm, output: &'a Buffer) -> Result<()> {
    let (dtype, rows, lanes) =
        (job.expression.dtype(), job.expression.len() / norm.len, lanes_for(norm.len, INVOCATIONS));
    launch
        .real(dtype)
        .expression(job)
        .array("output", output, dtype, Mode::Write)
        .constant("CENTRED", norm.centred)
        .params([("len", norm.len), ("rows", rows), ("lanes", lanes)])
        .real_params([("eps", norm.eps)])
        .loops(5 * norm.len.div_ceil(lanes))
        .arithmetic(8 * norm.len.div_ceil(lanes) as u64)
        .run(gpu, rows * lanes)
}
