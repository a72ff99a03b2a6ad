//! Reads and writes at computed addresses, and the listing of flags.

use std::sync::Arc;

use super::{fold, sort};
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Axis, Expression, Fold};
use crate::{DType, Result};

/// Each page of `buffer`, with the parameters that lead from an address, after `skipped` elements, to its place there.
fn pages(
    buffer: &Buffer,
    dtype: DType,
    skipped: usize,
) -> impl Iterator<Item = (&Buffer, [(&'static str, usize); 2])> {
    let full = buffer.first().len / dtype.size();
    buffer.pages().iter().enumerate().map(move |(index, page)| {
        (page, [("shift", skipped.wrapping_sub(index * full)), ("page_len", page.len() / dtype.size())])
    })
}

/// Copies `run` elements from `skipped` past each address.
pub(in crate::gpu) fn take(
    gpu: &Gpu,
    job: Job,
    [run, last, skipped]: [usize; 3],
    dtype: DType,
    source: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let len = job.expression.len() * run;
    pages(source, dtype, skipped).try_for_each(|(source, place)| {
        Launch::new(template!("take"))
            .expression(job)
            .array("source", source, dtype, Mode::Read)
            .array("output", output, dtype, Mode::Write)
            .params([("len", len), ("run", run), ("last", last)])
            .params(place)
            .run(gpu, len)
    })
}

pub(in crate::gpu) fn put(
    gpu: &Arc<Gpu>,
    job: Job,
    [run, last, skipped]: [usize; 3],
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
    let pass = |is_leads: bool, len: usize, (output, place): (&Buffer, _)| {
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
            .params(place)
            .loops(if is_leads { chunk } else { 8 })
            .run(gpu, len)
    };
    if lead_count > 0 {
        pass(true, lead_count, (&leads, [("shift", 0), ("page_len", 0)]))?;
    }
    pages(output, dtype, skipped).try_for_each(|page| pass(false, count * run, page))
}

pub(in crate::gpu) fn compact(
    gpu: &Arc<Gpu>,
    job: Job,
    shape: &[usize],
    count: usize,
    output: &Buffer,
) -> Result<()> {
    let len = job.expression.len();
    let ranks = gpu.allocate(len, 4)?;
    fold::scan(gpu, job, Fold::Sum, Axis { outer: 1, len, inner: 1 }, &ranks)?;
    list(gpu, job, &ranks, shape, [0, count, count], output)
}

/// Lists the flags from position `first` on whose `ranks` are up to `count`, and clears the rest of `cleared` rows.
pub(in crate::gpu) fn list(
    gpu: &Arc<Gpu>,
    job: Job,
    ranks: &Buffer,
    shape: &[usize],
    [first, count, cleared]: [usize; 3],
    output: &Buffer,
) -> Result<()> {
    let len = job.expression.len();
    let sizes =
        gpu.upload(bytemuck::cast_slice(&shape.iter().map(|&size| size as u32).collect::<Vec<_>>()))?;
    pages(output, DType::Int64, 0).try_for_each(|(output, place)| {
        Launch::new(template!("compact"))
            .expression(job)
            .array("ranks", ranks, DType::Int32, Mode::Read)
            .array("sizes", &sizes, DType::Int32, Mode::Read)
            .array("output", output, DType::Int64, Mode::Write)
            .params([("len", len), ("count", count), ("dims", shape.len())])
            .params([("first", first), ("cleared", cleared)])
            .params(place)
            .run(gpu, len.max(cleared))
    })
}
