//! Stores an expression's values.

use smallvec::SmallVec;

use super::evaluator::{BLOCK, Job, LONG_ROW};
use super::simd::with_word;
use super::walk::{address, patches};
use super::{Buffer, parallel};
use crate::Result;
use crate::kernel::Access;

pub(super) fn map(job: Job, outputs: &mut [&mut Buffer]) -> Result<()> {
    fill(job, outputs.iter_mut().map(|output| output.elements_mut()).collect())
}

/// Fills each of `outputs` with one result.
pub(super) fn fill(job: Job, mut outputs: SmallVec<&mut [u8], 4>) -> Result<()> {
    let (len, parts) = (job.expression.len(), parallel::parts(job.cost()));
    if parts == 1 {
        job.evaluator()?.fill(0, &mut outputs);
        return Ok(());
    }
    let part = len.div_ceil(parts).next_multiple_of(BLOCK);
    let mut chunks: Vec<_> =
        outputs.into_iter().map(|output| output.chunks_mut(output.len() / len * part)).collect();
    let parts =
        (0..len).step_by(part).map(|start| (start, chunks.iter_mut().flat_map(Iterator::next).collect()));
    parallel::for_each(parts, &|(start, mut outputs): (usize, Vec<_>)| {
        job.evaluator()?.fill(start, &mut outputs);
        Ok(())
    })
}

pub(super) fn write(job: Job, access: u16, output: &mut Buffer) -> Result<()> {
    let (shape, len, size) = (&job.expression.shape, job.expression.len(), job.expression.dtype().size());
    let access = &job.expression.accesses[usize::from(access)];
    let (rank, target) = (shape.len(), output.elements_mut::<u8>());
    let (row, is_flat) = (shape[rank - 1], access.is_flat(shape));
    if is_flat || (access.strides[rank - 1] == 1 && row >= LONG_ROW) {
        return write_runs(job, access, if is_flat { len } else { row }, target);
    }
    let mut evaluator = job.evaluator()?;
    with_word!(size, Word => {
        for (start, count) in evaluator.blocks(0, len) {
            let values = evaluator.values::<Word>(start, count);
            let patches = patches(shape, &access.strides, access.offset, start, count);
            patches.for_each(|patch| patch.scatter(values, bytemuck::cast_slice_mut(target)));
        }
    });
    Ok(())
}

/// Stores values whose every `run` are adjacent in `target`.
fn write_runs(job: Job, access: &Access, run: usize, mut target: &mut [u8]) -> Result<()> {
    let (shape, len, size) = (&job.expression.shape, job.expression.len(), job.expression.dtype().size());
    let place = |position| address(shape, &access.strides, access.offset, position) * size;
    // Threads can share the target if later positions lie further on in it.
    let mut reach = 0;
    let ascends = shape.iter().zip(&access.strides).rev().all(|(&count, &stride)| {
        let is_beyond = stride > reach;
        reach += (count as isize - 1) * stride;
        is_beyond
    });
    let part = len.div_ceil(if ascends { parallel::parts(job.cost()) } else { 1 }).next_multiple_of(BLOCK);
    // Every evaluator is made first: were one to run out of memory later, the write would be half done.
    let mut parts = SmallVec::<_, 1>::new();
    for start in (0..len).step_by(part).rev() {
        let base = if start == 0 { 0 } else { place(start) };
        let own = target.split_off_mut(base..).expect("the places ascend within the target");
        parts.push((start, base, own, job.evaluator()?));
    }
    parallel::for_each(parts.into_iter().rev(), &|(mut start, base, target, mut evaluator)| {
        let end = len.min(start + part);
        while start < end {
            let count = (run - start % run).min(end - start);
            evaluator.fill(start, &mut [&mut target[place(start) - base..][..count * size]]);
            start += count;
        }
        Ok(())
    })
}
