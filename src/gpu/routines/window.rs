//! Sliding windows, and max pooling.

use std::sync::Arc;

use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Slide, Window};
use crate::{DType, Result};

/// The most taps or windows that an invocation visits in one pass.
const STEPS: usize = 1 << 12;

/// Adds what `shaders/window.wgsl` reads.
pub(super) fn describe<'a>(launch: Launch<'a>, window: &Window) -> Launch<'a> {
    const FIELDS: [[&str; 6]; 3] = [
        ["input0", "places0", "taps0", "stride0", "dilation0", "padding0"],
        ["input1", "places1", "taps1", "stride1", "dilation1", "padding1"],
        ["input2", "places2", "taps2", "stride2", "dilation2", "padding2"],
    ];
    let values = window.0.map(|Slide { input, places, taps, stride, dilation, padding }| {
        [input, places, taps, stride, dilation, padding as usize]
    });
    launch.params(FIELDS.into_iter().flatten().zip(values.into_iter().flatten()))
}

/// Runs `len` invocations that each have up to `steps` to take.
fn passes<'a>(gpu: &Gpu, len: usize, steps: usize, launch: &dyn Fn() -> Launch<'a>) -> Result<()> {
    (0..steps).step_by(STEPS).try_for_each(|done| {
        launch()
            .params([("len", len), ("done", done), ("steps", STEPS)])
            .loops(steps.min(STEPS))
            .run(gpu, len)
    })
}

pub(super) fn max_pool(gpu: &Arc<Gpu>, job: Job, window: &Window, outputs: &[&Buffer]) -> Result<()> {
    let (dtype, len) = (job.expression.dtype(), job.expression.len() / window.plane() * window.places());
    let unused = gpu.allocate(0, 4)?;
    let indices = outputs.get(1).copied().unwrap_or(&unused);
    passes(gpu, len, window.taps(), &|| {
        describe(Launch::new(template!("max_pool", after "window")), window)
            .real(dtype)
            .expression(job)
            .array("output", outputs[0], dtype, Mode::Write)
            .array("indices", indices, DType::UInt32, Mode::Write)
            .constant("LOCATE", outputs.len() > 1)
    })
}

pub(super) fn unpool(gpu: &Gpu, job: Job, window: &Window, indices: &Buffer, output: &Buffer) -> Result<()> {
    let (dtype, len) = (job.expression.dtype(), job.expression.len() / window.places() * window.plane());
    let covering =
        window.0.iter().map(|slide| slide.span().div_ceil(slide.stride).min(slide.places)).product();
    passes(gpu, len, covering, &|| {
        describe(Launch::new(template!("unpool", after "window")), window)
            .real(dtype)
            .expression(job)
            .array("indices", indices, DType::UInt32, Mode::Read)
            .array("output", output, dtype, Mode::Write)
    })
}
