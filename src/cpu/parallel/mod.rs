//! Spreads large work over threads. How work is cut never changes a result.

#[cfg_attr(target_family = "wasm", path = "workers.rs")]
pub(crate) mod pool;
mod round;

pub(super) use pool::Mutex;
pub(crate) use pool::threads;

use crate::Result;

/// The least work, in elementwise steps, that repays handing a part to another thread.
const GRAIN: usize = 1 << 17;

/// Computes the part with this index. A pool only sees this type, so its code is not compiled for each caller.
type Work<'a> = dyn Fn(usize) -> Result<()> + Sync + 'a;

/// How many parts to cut work of this cost into.
pub(super) fn parts(cost: usize) -> usize {
    if cost < 2 * GRAIN || threads() == 1 { 1 } else { (cost / GRAIN).min(4 * threads()) }
}

pub(super) fn for_each<T: Send>(
    parts: impl Iterator<Item = T>,
    work: &(dyn Fn(T) -> Result<()> + Sync),
) -> Result<()> {
    let mut parts = parts.peekable();
    let Some(first) = parts.next() else { return Ok(()) };
    if parts.peek().is_none() {
        return work(first);
    }
    let parts: Vec<_> = std::iter::once(first).chain(parts).map(|part| Mutex::new(Some(part))).collect();
    spread(parts.len(), &|index| parts[index].lock().take().map_or(Ok(()), work))
}

fn spread(count: usize, work: &Work) -> Result<()> {
    match count.min(threads()) {
        0 | 1 => (0..count).try_for_each(work),
        threads => pool::spread(count, threads - 1, work),
    }
}

/// Calls `work` on parts of `output` that are whole multiples of `unit`, with each part's start.
#[inline(always)]
pub(super) fn split<T: Send>(
    output: &mut [T],
    unit: usize,
    cost: usize,
    work: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    split_among(output, unit, parts(cost), &work)
}

fn split_among<T: Send>(
    output: &mut [T],
    unit: usize,
    parts: usize,
    work: &(dyn Fn(usize, &mut [T]) -> Result<()> + Sync),
) -> Result<()> {
    if parts == 1 {
        return work(0, output);
    }
    // Rounded up, a few large units would leave the threads with uneven shares.
    let size = (output.len().div_ceil(parts) / unit).max(1) * unit;
    for_each(output.chunks_mut(size).enumerate(), &|(index, part)| work(index * size, part))
}
