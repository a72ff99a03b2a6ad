//! A stable merge sort: blocks in workgroup memory, then passes that each double the sorted span. And the
//! search in what it gives.

use std::ops::Range;
use std::sync::Arc;

use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::Fold;
use crate::{DType, Result};

/// The keys that a workgroup sorts.
const BLOCK: usize = 1024;
/// The outputs of a merge that one invocation writes.
const STRETCH: usize = 8;

pub(super) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    len: usize,
    window: &Range<usize>,
    output: &Buffer,
) -> Result<()> {
    let (total, dtype) = (job.expression.len(), job.expression.dtype());
    let (rows, mut span) = (total / len, len.next_power_of_two().min(BLOCK));
    let mut sorted: Option<[Buffer; 2]> = None;
    loop {
        let final_pass = if sorted.is_some() { 2 * span >= len } else { span >= len };
        let kept = if final_pass { 0 } else { total };
        let [keys, positions] = [gpu.allocate(kept, dtype.size())?, gpu.allocate(kept, 4)?];
        let (launch, invocations) = match &sorted {
            None => (
                Launch::new(template!("sort_block", after "sort_common"))
                    .expression(job)
                    .fold(Some(Fold::Min))
                    .constant("BLOCK", BLOCK),
                (rows * len.div_ceil(span)).div_ceil(BLOCK / span) * INVOCATIONS,
            ),
            Some([keys, positions]) => (
                Launch::new(template!("sort_merge", after "sort_common"))
                    .array("from_keys", keys, dtype, Mode::Read)
                    .array("from_positions", positions, DType::Int32, Mode::Read)
                    .constant("STRETCH", STRETCH),
                rows * len.div_ceil(STRETCH),
            ),
        };
        launch
            .constant("Key", dtype)
            .constant("SIGNED", dtype.is_signed())
            .array("keys", &keys, dtype, Mode::Write)
            .array("positions", if final_pass { output } else { &positions }, DType::Int32, Mode::Write)
            .params([("len", len), ("rows", rows), ("span", span), ("final_pass", final_pass.into())])
            .params([("window_start", window.start), ("window_len", window.len())])
            .loops(32)
            .run(gpu, invocations)?;
        if final_pass {
            return Ok(());
        }
        if sorted.replace([keys, positions]).is_some() {
            span *= 2;
        }
    }
}

pub(super) fn search(
    gpu: &Gpu,
    job: Job,
    [len, per_row]: [usize; 2],
    right: bool,
    sorted: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let (count, dtype) = (job.expression.len(), job.expression.dtype());
    Launch::new(template!("search"))
        .expression(job)
        .array("sorted", sorted, dtype, Mode::Read)
        .array("output", output, DType::Int64, Mode::Write)
        .constant("SIGNED", dtype.is_signed())
        .params([("count", count), ("len", len), ("per_row", per_row), ("right", right.into())])
        .loops(32)
        .run(gpu, count)
}
