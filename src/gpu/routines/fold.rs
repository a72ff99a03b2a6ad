//! Reductions, scans and softmax.

use std::sync::Arc;

use super::lanes_for;
use crate::Result;
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, Template, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Axis, Expression, Fold};

/// The most elements that one invocation folds in a pass.
const PER_LANE: usize = 64;
/// Neighbouring invocations that read one stretch of memory together.
const COALESCED: usize = 32;

/// An axis cut into segments, which a pass handles apart.
#[derive(Clone, Copy)]
struct Segments<'a> {
    job: Job<'a>,
    fold: Fold,
    axis: Axis,
    segment: usize,
}

impl<'a> Segments<'a> {
    /// The axis of their totals.
    fn totals(self) -> Axis {
        Axis { len: self.axis.len.div_ceil(self.segment), ..self.axis }
    }

    fn entries(self) -> usize {
        self.axis.outer * self.totals().len * self.axis.inner
    }

    fn launch(self, template: &'static Template, output: &'a Buffer) -> Launch<'a> {
        Launch::new(template)
            .expression(self.job)
            .fold(Some(self.fold))
            .array("output", output, self.job.expression.dtype(), Mode::Write)
            .params([("len", self.axis.len), ("inner", self.axis.inner), ("entries", self.entries())])
            .loops(PER_LANE.min(self.axis.len))
            .params([("segment", self.segment), ("segments", self.totals().len)])
    }

    fn reduce(self, gpu: &Gpu, output: &Buffer) -> Result<()> {
        let lanes = lanes(Axis { len: self.segment.min(self.axis.len), ..self.axis });
        self.launch(template!("reduce", after "gathered"), output)
            .params([("lanes", lanes)])
            .run(gpu, self.entries() * lanes)
    }

    /// Reduces each segment, and hands the totals to `next`.
    fn with_totals(self, gpu: &Arc<Gpu>, next: impl FnOnce(Job, Axis) -> Result<()>) -> Result<()> {
        let dtype = self.job.expression.dtype();
        let totals = gpu.allocate(self.entries(), dtype.size())?;
        self.reduce(gpu, &totals)?;
        next(Job { expression: &Expression::plain(dtype, self.entries()), inputs: &[&totals] }, self.totals())
    }
}

fn lanes(axis: Axis) -> usize {
    lanes_for(axis.len, INVOCATIONS / axis.inner.min(COALESCED).next_power_of_two())
}

pub(in crate::gpu) fn reduce(
    gpu: &Arc<Gpu>,
    job: Job,
    fold: Fold,
    axis: Axis,
    output: &Buffer,
) -> Result<()> {
    let segments = Segments { job, fold, axis, segment: lanes(axis) * PER_LANE };
    match segments.totals().len {
        1 => segments.reduce(gpu, output),
        _ => segments.with_totals(gpu, |job, axis| reduce(gpu, job, fold, axis, output)),
    }
}

pub(in crate::gpu) fn scan(gpu: &Arc<Gpu>, job: Job, fold: Fold, axis: Axis, output: &Buffer) -> Result<()> {
    let (segments, dtype) = (Segments { job, fold, axis, segment: PER_LANE }, job.expression.dtype());
    let several = segments.totals().len > 1;
    let carries = gpu.allocate(if several { segments.entries() } else { 0 }, dtype.size())?;
    if several {
        segments.with_totals(gpu, |job, axis| scan(gpu, job, fold, axis, &carries))?;
    }
    segments
        .launch(template!("scan"), output)
        .array("carries", &carries, dtype, Mode::Read)
        .run(gpu, segments.entries())
}

pub(in crate::gpu) fn softmax(gpu: &Gpu, job: Job, len: usize, log: bool, output: &Buffer) -> Result<()> {
    let (rows, lanes) = (job.expression.len() / len, lanes_for(len, INVOCATIONS));
    Launch::new(template!("softmax", after "lanes", calls Exp, Log))
        .expression(job)
        .real(job.expression.dtype())
        .array("output", output, job.expression.dtype(), Mode::Write)
        .constant("LOG", log)
        .params([("len", len), ("rows", rows), ("lanes", lanes)])
        .loops(3 * len.div_ceil(lanes))
        .arithmetic(64 * len.div_ceil(lanes) as u64)
        .run(gpu, rows * lanes)
}
