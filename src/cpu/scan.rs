//! Running sums and products.

use bytemuck::{Pod, cast_slice_mut};

use super::evaluator::{BLOCK, Job};
use super::fold::{Combine, Folder, with_folder};
use super::{Buffer, parallel};
use crate::Result;
use crate::kernel::{Axis, Fold};

pub(super) fn run(job: Job, fold: Fold, axis: Axis, output: &mut Buffer) -> Result<()> {
    let (dtype, slab) = (job.expression.dtype(), axis.len * axis.inner);
    let bytes = slab * dtype.size();
    parallel::split(output.elements_mut::<u8>(), bytes, job.cost().saturating_mul(4), |start, part| {
        let (mut evaluator, together) = (job.evaluator()?, (4 * BLOCK / slab).max(1));
        for (slabs, start) in
            part.chunks_mut(together * bytes).zip((start / dtype.size()..).step_by(together * slab))
        {
            evaluator.fill(start, &mut [slabs]);
            with_folder!(fold, dtype, folder => {
                cast_slice_mut(slabs).chunks_mut(slab).for_each(|slab| scan(folder, slab, axis.inner));
            });
        }
        Ok(())
    })
}

/// Scans each stretch of rows on its own and then adds what came before it, so that a long sum does not
/// round at its full magnitude for every element.
#[inline(always)]
fn scan<T: Pod>(folder: Folder<T, impl Combine<T>>, slab: &mut [T], inner: usize) {
    const STRETCH: usize = 256;
    if inner == 1 {
        let mut before = folder.identity;
        for stretch in slab.chunks_mut(STRETCH) {
            let mut running = folder.identity;
            for value in stretch {
                running = (folder.combine)(running, *value);
                *value = (folder.combine)(before, running);
            }
            before = (folder.combine)(before, running);
        }
        return;
    }
    let add_row = |slab: &mut [T], from: usize, to: usize| {
        let (earlier, later) = slab.split_at_mut(to * inner);
        let (source, target) = (&earlier[from * inner..][..inner], &mut later[..inner]);
        if inner < 32 { folder.pairwise(target, source) } else { folder.accumulate(target, [source]) }
    };
    let len = slab.len() / inner;
    for top in (0..len).step_by(STRETCH) {
        let end = len.min(top + STRETCH);
        for row in top + 1..=end {
            if row < end {
                add_row(slab, row - 1, row);
            }
            if top > 0 {
                add_row(slab, top - 1, row - 1);
            }
        }
    }
}
