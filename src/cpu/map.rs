//! Stores an expression's values.

use smallvec::SmallVec;

use super::evaluator::{BLOCK, Job, LONG_ROW};
use super::simd::with_word;
use super::walk::{address, patches};
use super::{Buffer, parallel};
use crate::Result;

pub(super) fn map(job: Job, outputs: &mut [&mut Buffer]) -> Result<()> {
    fill(job, outputs.iter_mut().map(|output| output.elements_mut()).collect())
}

/// Fills each of `outputs` with one result.
pub(super) fn fill(job: Job, mut outputs: SmallVec<[&mut [u8]; 4]>) -> Result<()> {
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
    // One evaluator does it all: were one of several to run out of memory, the write would be half done.
    let mut evaluator = job.evaluator()?;
    if access.is_flat(shape) {
        evaluator.fill(0, &mut [&mut output.elements_mut()[access.offset * size..][..len * size]]);
        return Ok(());
    }
    let (row, stride) = (shape[shape.len() - 1], access.strides[shape.len() - 1]);
    with_word!(size, Word => {
        let target = output.elements_mut::<Word>();
        if stride == 1 && row >= LONG_ROW {
            for start in (0..len).step_by(row) {
                let run = &mut target[address(shape, &access.strides, access.offset, start)..][..row];
                evaluator.fill(start, &mut [bytemuck::cast_slice_mut(run)]);
            }
            return Ok(());
        }
        for (start, count) in evaluator.blocks(0, len) {
            let values = evaluator.values(start, count);
            patches(shape, &access.strides, access.offset, start, count).for_each(|patch| patch.scatter(values, target));
        }
    });
    Ok(())
}
