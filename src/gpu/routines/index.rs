//! Reads and writes at computed addresses, and the listing of flags.

use std::sync::Arc;

use super::{fold, sort};
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Axis, Expression, Fold};
use crate::{DType, Result};

pub(super) fn take(
    gpu: &Gpu,
    job: Job,
    [run, last]: [usize; 2],
    dtype: DType,
    source: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let len = job.expression.len() * run;
    Launch::new(template!("take"))
        .expression(job)
        .array("source", source, dtype, Mode::Read)
        .array("output", output, dtype, Mode::Write)
        .params([("len", len), ("run", run), ("last", last)])
        .run(gpu, len)
}

pub(super) fn put(
    gpu: &Arc<Gpu>,
    job: Job,
    [run, last]: [usize; 2],
    fold: Option<Fold>,
    distinct: bool,
    addresses: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let (count, dtype) = (job.expression.len() / run, job.expression.dtype());
    let order = gpu.allocate(if distinct { 0 } else { count }, 4)?;
    if !distinct {
        let keys = Job { expression: &Expression::plain(DType::UInt32, count), inputs: &[addresses] };
        sort::run(gpu, keys, count, &(0..count), &order)?;
    }
    // With chunks of about the square root, no invocation walks further than that.
    let chunk = count.isqrt().max(256);
    let lead_count =
        if distinct || fold.is_none() || count <= chunk { 0 } else { count.div_ceil(chunk) * run };
    let leads = gpu.allocate(lead_count, dtype.size())?;
    let pass = |is_leads: bool, len: usize, output: &Buffer| {
        Launch::new(template!("put"))
            .expression(job)
            .fold(fold)
            .array("addresses", addresses, DType::Int32, Mode::Read)
            .array("order", &order, DType::Int32, Mode::Read)
            .array("leads", if is_leads { &order } else { &leads }, dtype, Mode::Read)
            .array("output", output, dtype, Mode::Write)
            .constant("DISTINCT", distinct)
            .constant("LAST_WINS", fold.is_none())
            .constant("LEADS", is_leads)
            .params([("len", len), ("run", run), ("last", last), ("count", count), ("chunk", chunk)])
            .run(gpu, len)
    };
    if lead_count > 0 {
        pass(true, lead_count, &leads)?;
    }
    pass(false, count * run, output)
}

pub(super) fn compact(
    gpu: &Arc<Gpu>,
    job: Job,
    shape: &[usize],
    count: usize,
    output: &Buffer,
) -> Result<()> {
    let len = job.expression.len();
    let ranks = gpu.allocate(len, 4)?;
    fold::scan(gpu, job, Fold::Sum, Axis { outer: 1, len, inner: 1 }, &ranks)?;
    let sizes =
        gpu.upload(bytemuck::cast_slice(&shape.iter().map(|&size| size as u32).collect::<Vec<_>>()))?;
    Launch::new(template!("compact"))
        .expression(job)
        .array("ranks", &ranks, DType::Int32, Mode::Read)
        .array("sizes", &sizes, DType::Int32, Mode::Read)
        .array("output", output, DType::Int64, Mode::Write)
        .params([("len", len), ("count", count), ("dims", shape.len())])
        .run(gpu, len.max(count))
}
