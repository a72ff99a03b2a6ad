//! Spreads large work over threads. How work is cut never changes a result.

use crate::Result;

/// The least work, in elementwise steps, that repays handing a part to another thread.
const GRAIN: usize = 1 << 17;

pub(crate) fn threads() -> usize {
    #[cfg(not(target_family = "wasm"))]
    return rayon::current_num_threads();
    #[cfg(target_family = "wasm")]
    1
}

/// How many parts to cut work of this cost into.
pub(super) fn parts(cost: usize) -> usize {
    if cost < 2 * GRAIN || threads() == 1 { 1 } else { (cost / GRAIN).min(4 * threads()) }
}

pub(super) fn for_each<T: Send>(
    parts: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    #[cfg(not(target_family = "wasm"))]
    {
        use rayon::prelude::*;
        // Rayon only ever sees one closure type, which keeps its code from being compiled for each caller.
        fn spread(count: usize, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
            if count == 1 { work(0) } else { (0..count).into_par_iter().try_for_each(work) }
        }
        let parts: smallvec::SmallVec<[_; 1]> =
            parts.map(|part| parking_lot::Mutex::new(Some(part))).collect();
        spread(parts.len(), &|index| parts[index].lock().take().map_or(Ok(()), &work))
    }
    #[cfg(target_family = "wasm")]
    parts.into_iter().try_for_each(work)
}

/// Calls `work` on parts of `output` that are whole multiples of `unit`, with each part's start.
pub(super) fn split<T: Send>(
    output: &mut [T],
    unit: usize,
    cost: usize,
    work: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let parts = parts(cost);
    if parts == 1 {
        return work(0, output);
    }
    let size = output.len().div_ceil(parts).next_multiple_of(unit);
    for_each(output.chunks_mut(size).enumerate(), |(index, part)| work(index * size, part))
}
