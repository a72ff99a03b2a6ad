//! Reductions. A long axis is cut into segments of a fixed length, whose totals are reduced in turn, so
//! that sums stay accurate and do not depend on the number of threads.

use std::ops::Range;

use bytemuck::Pod;

use super::evaluator::{BLOCK, Evaluator, Job};
use super::fold::{Combine, Folder, LONG, with_folder};
use super::simd::with_simd;
use super::{Buffer, parallel};
use crate::kernel::{Axis, Expression, Fold};
use crate::{DType, Result};

/// The blocks in a segment of a row.
const ROW_SEGMENT: usize = 32;
/// The rows added one after another in a segment of columns.
const COLUMN_SEGMENT: usize = 128;
/// The columns whose totals stay in L1 while the rows pass.
const BAND: usize = 4 * BLOCK;
/// The stored rows of columns that are read side by side, each from its own part of a segment.
const STREAMS: usize = 4;

pub(super) fn run(job: Job, fold: Fold, axis: Axis, output: &mut Buffer) -> Result<()> {
    let Axis { outer, len, inner } = axis;
    let dtype = job.expression.dtype();
    let segment = if inner == 1 { ROW_SEGMENT * BLOCK } else { COLUMN_SEGMENT * abreast(inner) };
    let segments = len.div_ceil(segment);
    let mut partial =
        if segments > 1 { Some(Buffer::for_elements(outer * segments * inner, dtype.size())?) } else { None };
    let totals = partial.as_mut().unwrap_or(output).elements_mut::<u8>();
    // Blocks keep a sum of floats accurate. Stored values that are not rounded need none.
    let is_exact = dtype.is_integer() || matches!(fold, Fold::Max | Fold::Min);
    let block = if is_exact && job.plain().is_some() { ROW_SEGMENT * BLOCK } else { BLOCK };
    // Threads that shared the rows of a segment would each read them in short runs.
    let unit = if outer * segments >= 2 * parallel::threads() { inner } else { 1 };
    parallel::split(totals, unit * dtype.size(), job.cost(), |start, totals| {
        let (evaluator, start) = (&mut job.evaluator()?, start / dtype.size());
        with_folder!(fold, dtype, folder => match inner {
            1 => rows(evaluator, folder, [len, block], start, bytemuck::cast_slice_mut(totals)),
            _ => columns(evaluator, folder, axis, segment, start, bytemuck::cast_slice_mut(totals))?,
        });
        Ok(())
    })?;
    let Some(partial) = &partial else { return Ok(()) };
    let expression = &Expression::plain(dtype, outer * segments * inner);
    run(Job { expression, inputs: &[partial] }, fold, Axis { len: segments, ..axis }, output)
}

/// How many narrow rows are handled as one wide one.
fn abreast(inner: usize) -> usize {
    (BLOCK / 2 / inner).max(1)
}

/// Fills `totals`, which start at entry `first` of `[outer, segments]`.
fn rows<T: Pod>(
    evaluator: &mut Evaluator,
    folder: Folder<T, impl Combine<T>>,
    [len, block]: [usize; 2],
    first: usize,
    totals: &mut [T],
) {
    // Two distant entries that are read side by side keep more cache lines on their way. wasm has too few registers.
    let plain = evaluator.plain::<T>().filter(|_| len >= LONG && !cfg!(target_family = "wasm"));
    if len <= block && plain.is_none() {
        let together = block / len;
        for (totals, row) in totals.chunks_mut(together).zip((first..).step_by(together)) {
            folder.rows(evaluator.values(row * len, totals.len() * len), len, totals);
        }
        return;
    }
    let segments = len.div_ceil(ROW_SEGMENT * BLOCK);
    let positions = |index: usize| {
        let entry = first + index;
        let (row, part) = if segments == 1 { (entry, 0) } else { (entry / segments, entry % segments) };
        row * len + part * ROW_SEGMENT * BLOCK..row * len + len.min((part + 1) * ROW_SEGMENT * BLOCK)
    };
    let half = if plain.is_some() { totals.len() / 2 } else { 0 };
    if let Some(plain) = plain {
        with_simd!(_simd => for index in 0..half {
            let (own, other) = (positions(index), positions(index + half));
            [totals[index], totals[index + half]] = match own.len() == other.len() {
                true => folder.pair([&plain[own], &plain[other]], block),
                false => [own, other].map(|positions| in_blocks(evaluator, folder, positions, block)),
            };
        });
    }
    for (index, total) in totals.iter_mut().enumerate().skip(2 * half) {
        *total = in_blocks(evaluator, folder, positions(index), block);
    }
}

/// The total of some positions, as [`Folder::pair`] would find it.
fn in_blocks<T: Pod>(
    evaluator: &mut Evaluator,
    folder: Folder<T, impl Combine<T>>,
    positions: Range<usize>,
    block: usize,
) -> T {
    let (mut total, mut start) = ([folder.identity], positions.start);
    while start < positions.end {
        let ([earlier], len) = (total, block.min(positions.end - start));
        folder.rows(evaluator.values(start, len), len, &mut total);
        if start > positions.start {
            total = [(folder.combine)(earlier, total[0])];
        }
        start += len;
    }
    total[0]
}

/// Fills `totals`, which start at entry `first` of `[outer, segments, inner]`.
fn columns<T: Pod>(
    evaluator: &mut Evaluator,
    folder: Folder<T, impl Combine<T>>,
    Axis { len, inner, .. }: Axis,
    segment: usize,
    mut first: usize,
    mut totals: &mut [T],
) -> Result<()> {
    let (segments, abreast) = (len.div_ceil(segment), abreast(inner));
    // Several narrow rows count as one wide one. The sums have a place of their own, which starts a cache line.
    let (pitch, wide) = (abreast * inner, abreast.min(len) * inner);
    let mut band = Buffer::for_elements(wide.min(BAND), size_of::<T>())?;
    while !totals.is_empty() {
        let (group, column) = (first / inner, first % inner);
        let (run, rest) = totals.split_at_mut(totals.len().min(inner - column).min(BAND));
        let (base, top) = (group / segments * len, group % segments * segment);
        let (skipped, width) = if abreast > 1 { (0, wide) } else { (column, run.len()) };
        let (mut start, end) = ((base + top) * inner + skipped, (base + len.min(top + segment)) * inner);
        let sums = &mut band.elements_mut()[..width];
        sums.fill(folder.identity);
        // In wasm, only the commonest dtypes are worth the download of a second loop.
        if const { size_of::<T>() == 4 || !cfg!(target_family = "wasm") }
            && let Some(plain) = evaluator.plain()
        {
            start += in_streams(folder, &plain[start..end], pitch, sums);
        }
        while start < end {
            for (block, start) in
                sums[..width.min(end - start)].chunks_mut(BLOCK).zip((start..).step_by(BLOCK))
            {
                folder.accumulate(block, [evaluator.values(start, block.len())]);
            }
            start += pitch;
        }
        let own = &sums[column - skipped..];
        run.copy_from_slice(&own[..run.len()]);
        own.chunks(inner).skip(1).for_each(|row| folder.pairwise(run, row));
        (first, totals) = (first + run.len(), rest);
    }
    Ok(())
}

/// Combines most of the rows in `values` into `totals`, which are loaded and stored once for all the streams.
/// It gives the start of the first row that is left.
#[inline(always)]
fn in_streams<T: Pod>(
    folder: Folder<T, impl Combine<T>>,
    values: &[T],
    pitch: usize,
    totals: &mut [T],
) -> usize {
    let apart = (values.len() + pitch).saturating_sub(totals.len()) / pitch / STREAMS * pitch;
    for first in (0..apart).step_by(pitch) {
        folder.accumulate::<STREAMS>(totals, std::array::from_fn(|stream| &values[first + stream * apart..]));
    }
    STREAMS * apart
}

/// The least and greatest element of an int32 or int64 buffer.
pub(crate) fn integer_range(buffer: &Buffer, dtype: DType) -> (i64, i64) {
    let widen = |(least, greatest): (i64, i64), element: i64| (least.min(element), greatest.max(element));
    with_simd!(_simd => match dtype {
        DType::Int32 => buffer.elements::<i32>().iter().map(|&element| element.into()).fold((i64::MAX, i64::MIN), widen),
        _ => buffer.elements::<i64>().iter().copied().fold((i64::MAX, i64::MIN), widen),
    })
}
