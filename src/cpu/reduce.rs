//! Reductions. A long axis is cut into segments of a fixed length, whose totals are reduced in turn, so
//! that sums stay accurate and do not depend on the number of threads.

use bytemuck::Pod;

use super::evaluator::{BLOCK, Evaluator, Job};
use super::fold::{Combine, Folder, with_folder};
use super::simd::with_simd;
use super::{Buffer, parallel};
use crate::kernel::{Axis, Expression, Fold};
use crate::{DType, Result};

/// The blocks in a segment of a row.
const ROW_SEGMENT: usize = 32;
/// The rows added one after another in a segment of columns.
const COLUMN_SEGMENT: usize = 256;
/// The stored rows that are read side by side, so that their totals are loaded and stored once for all.
const STREAMS: usize = 4;

pub(super) fn run(job: Job, fold: Fold, axis: Axis, output: &mut Buffer) -> Result<()> {
    let Axis { outer, len, inner } = axis;
    let dtype = job.expression.dtype();
    let segment = if inner == 1 { ROW_SEGMENT * BLOCK } else { COLUMN_SEGMENT * abreast(inner) };
    let segments = len.div_ceil(segment);
    let mut partial =
        if segments > 1 { Some(Buffer::for_elements(outer * segments * inner, dtype.size())?) } else { None };
    let totals = partial.as_mut().unwrap_or(output).elements_mut::<u8>();
    parallel::split(totals, dtype.size(), job.cost(), |start, totals| {
        let (evaluator, start) = (&mut job.evaluator()?, start / dtype.size());
        with_folder!(fold, dtype, folder => match inner {
            1 => rows(evaluator, folder, len, start, bytemuck::cast_slice_mut(totals)),
            _ => columns(evaluator, folder, axis, segment, start, bytemuck::cast_slice_mut(totals)),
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
    len: usize,
    first: usize,
    totals: &mut [T],
) {
    if len <= BLOCK {
        let together = evaluator.most() / len;
        for (totals, row) in totals.chunks_mut(together).zip((first..).step_by(together)) {
            folder.rows(evaluator.values(row * len, totals.len() * len), len, totals);
        }
        return;
    }
    let segments = len.div_ceil(ROW_SEGMENT * BLOCK);
    for (total, entry) in totals.iter_mut().zip(first..) {
        let (row, start) = (entry / segments, entry % segments * ROW_SEGMENT * BLOCK);
        let mut blocks = [folder.identity; ROW_SEGMENT];
        let (count, together) = ((len - start).min(ROW_SEGMENT * BLOCK), evaluator.most() / BLOCK);
        let blocks = &mut blocks[..count.div_ceil(BLOCK)];
        for (blocks, done) in blocks.chunks_mut(together).zip((0..).step_by(together * BLOCK)) {
            folder.rows(
                evaluator.values(row * len + start + done, (count - done).min(together * BLOCK)),
                BLOCK,
                blocks,
            );
        }
        *total = blocks.iter().copied().fold(folder.identity, folder.combine);
    }
}

/// Fills `totals`, which start at entry `first` of `[outer, segments, inner]`.
fn columns<T: Pod>(
    evaluator: &mut Evaluator,
    folder: Folder<T, impl Combine<T>>,
    Axis { len, inner, .. }: Axis,
    segment: usize,
    mut first: usize,
    mut totals: &mut [T],
) {
    let (segments, abreast) = (len.div_ceil(segment), abreast(inner));
    let mut wide = vec![folder.identity; if abreast > 1 { abreast.min(len) * inner } else { 0 }];
    while !totals.is_empty() {
        let (group, column) = (first / inner, first % inner);
        let (run, rest) = totals.split_at_mut(totals.len().min(inner - column));
        let (base, top) = (group / segments * len, group % segments * segment);
        let rows = base + top..base + len.min(top + segment);
        run.fill(folder.identity);
        // Several narrow rows count as one wide one.
        let (sums, pitch) = if abreast > 1 { (&mut wide[..], abreast * inner) } else { (&mut *run, inner) };
        sums.fill(folder.identity);
        let (start, end) = (rows.start * inner + if abreast > 1 { 0 } else { column }, rows.end * inner);
        // A band of totals stays in L1 while the rows pass.
        for (band, mut start) in sums.chunks_mut(4 * BLOCK).zip((start..).step_by(4 * BLOCK)) {
            // In wasm, only the commonest dtypes are worth the download of a second loop.
            if const { size_of::<T>() == 4 || !cfg!(target_family = "wasm") }
                && let Some(plain) = evaluator.plain()
            {
                // Each stream reads one part of the rows from end to end.
                let apart = (end + pitch).saturating_sub(start + band.len()) / pitch / STREAMS * pitch;
                for first in (start..start + apart).step_by(pitch) {
                    folder.accumulate::<STREAMS>(
                        band,
                        std::array::from_fn(|stream| &plain[first + stream * apart..]),
                    );
                }
                start += STREAMS * apart;
            }
            while start < end {
                let len = band.len().min(end - start);
                for (block, start) in band[..len].chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
                    folder.accumulate(block, [evaluator.values(start, block.len())]);
                }
                start += pitch;
            }
        }
        wide.chunks(inner).for_each(|row| folder.pairwise(run, &row[column..]));
        (first, totals) = (first + run.len(), rest);
    }
}

/// The least and greatest element of an int32 or int64 buffer.
pub(crate) fn integer_range(buffer: &Buffer, dtype: DType) -> (i64, i64) {
    let widen = |(least, greatest): (i64, i64), element: i64| (least.min(element), greatest.max(element));
    with_simd!(_simd => match dtype {
        DType::Int32 => buffer.elements::<i32>().iter().map(|&element| element.into()).fold((i64::MAX, i64::MIN), widen),
        _ => buffer.elements::<i64>().iter().copied().fold((i64::MAX, i64::MIN), widen),
    })
}
