//! Routines that take their expression a stretch of row-major positions at a time.

use std::sync::Arc;

use super::cut::Need;
use super::{Piece, copy, layouts, map, with_needs};
use crate::error::TryVec;
use crate::gpu::launch::Job;
use crate::gpu::routines::{self, fold, index};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::linalg::{Linalg, Task};
use crate::kernel::{Axis, Builder, Expression, Fold, Routine};
use crate::layout::Layout;
use crate::{DType, Result};

fn stretch(first: usize, len: usize) -> Layout {
    Layout { offset: first, ..Layout::contiguous(&[len]) }
}

/// A new buffer with a copy of `len` elements.
fn extract(gpu: &Arc<Gpu>, source: &Buffer, dtype: DType, first: usize, len: usize) -> Result<Buffer> {
    let output = gpu.allocate(len, dtype.size())?;
    copy(gpu, dtype, (source, &stretch(first, len)), (&output, &stretch(0, len)), None)?;
    Ok(output)
}

/// Stores or folds all of `source` in `output`, from its element `first` on.
fn insert(
    gpu: &Gpu,
    source: &Buffer,
    dtype: DType,
    output: &Buffer,
    first: usize,
    fold: Option<Fold>,
) -> Result<()> {
    match source.len() / dtype.size() {
        0 => Ok(()),
        len => copy(gpu, dtype, (source, &stretch(0, len)), (output, &stretch(first, len)), fold),
    }
}

/// Makes the last dimensions hold `len` elements, and counts the others. The shape had such dimensions before
/// it was merged.
fn unmerge(layouts: &mut [Layout], len: usize) -> usize {
    let (mut dim, mut rest) = (layouts[0].rank(), len);
    while rest > 1 {
        dim -= 1;
        let size = layouts[0].shape[dim];
        if size > rest {
            for Layout { shape, strides, .. } in layouts {
                shape[dim] = rest;
                shape.insert(dim, size / rest);
                strides.insert(dim, strides[dim] * rest as isize);
            }
            return dim + 1;
        }
        rest /= size;
    }
    dim
}

/// Hands `visit` each stretch in order, as a job whose inputs are single pages, with its first position.
///
/// A stretch has at most `most` positions, but never part of a run of `unit`. It is either whole runs of each
/// length in `nested`, or lies within one.
fn each(
    gpu: &Arc<Gpu>,
    job: Job,
    [unit, most]: [usize; 2],
    nested: &[usize],
    visit: &mut dyn FnMut(Job, usize) -> Result<()>,
) -> Result<()> {
    let (mut all, dtype) = (layouts(job), job.expression.dtype());
    all.push(Layout::contiguous(&job.expression.shape));
    let dims = nested.iter().chain([&unit]).fold(0, |_, &len| unmerge(&mut all, len));
    let (positions, mut arrays) = (all.len() - 1, with_needs(job, all));
    // A cut for the sake of any other layout would leave pieces that are not stretches.
    arrays.iter_mut().filter(|(layout, _)| !layout.is_contiguous()).for_each(|array| array.1 = Need::Nothing);
    arrays[positions].1 = Need::Few(most.min(gpu.page_len(dtype)));
    gpu.cut(arrays, dims, &mut |layouts| {
        let (piece, first) = (Piece::of(gpu, job, layouts), layouts[positions].offset);
        if !piece.inputs.iter().any(|input| input.is_paged()) {
            return visit(piece.job(), first);
        }
        let len = piece.expression.len();
        let values = gpu.allocate(len, dtype.size())?;
        map(gpu, piece.job(), &[&values])?;
        visit(Job { expression: &Expression::plain(dtype, len), inputs: &[&values] }, first)
    })
}

/// A reduction, or with `running` a scan. A stretch that starts partway along the axis joins what came before it.
pub(super) fn fold(
    gpu: &Arc<Gpu>,
    job: Job,
    fold: Fold,
    Axis { len, inner, .. }: Axis,
    running: bool,
    output: &Buffer,
) -> Result<()> {
    let dtype = job.expression.dtype();
    each(gpu, job, [1, usize::MAX], &[inner, len * inner], &mut |job, first| {
        let (count, joins) = (job.expression.len(), (first / inner % len > 0).then_some(fold));
        let width = inner.min(count);
        let axis = Axis { outer: count.div_ceil(len * inner), len: len.min(count / width), inner: width };
        let result = gpu.allocate(if running { count } else { axis.outer * width }, dtype.size())?;
        if !running {
            fold::reduce(gpu, job, fold, axis, &result)?;
            return insert(gpu, &result, dtype, output, first / (len * inner) * inner + first % inner, joins);
        }
        fold::scan(gpu, job, fold, axis, &result)?;
        if joins.is_some() {
            let rows = Layout::contiguous(&[axis.len, width]);
            let before = stretch(first - inner, width).broadcast_to(&rows.shape);
            copy(gpu, dtype, (output, &before), (&result, &rows), joins)?;
        }
        insert(gpu, &result, dtype, output, first, None)
    })
}

pub(super) fn take(
    gpu: &Arc<Gpu>,
    job: Job,
    [run, last]: [usize; 2],
    dtype: DType,
    source: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let page = gpu.page_len(dtype);
    each(gpu, job, [1, (page / run).max(1)], &[], &mut |job, first| {
        (0..run).step_by(page).try_for_each(|skipped| {
            let width = page.min(run - skipped);
            let result = gpu.allocate(job.expression.len() * width, dtype.size())?;
            index::take(gpu, job, [width, last, skipped], dtype, source, &result)?;
            insert(gpu, &result, dtype, output, first * run + skipped, None)
        })
    })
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
    let (len, dtype) = (job.expression.len(), job.expression.dtype());
    let most = gpu.page_len(dtype).min(gpu.page_len(DType::Int32));
    // A write that fails must leave its target as it was, and a later stretch could run out of memory.
    let draft = (len > most).then(|| extract(gpu, output, dtype, 0, last + run)).transpose()?;
    each(gpu, job, [if len > most { 1 } else { len }, most], &[run], &mut |job, first| {
        let count = job.expression.len();
        let own = extract(gpu, addresses, DType::Int32, first / run, count.div_ceil(run))?;
        let runs = [run.min(count), last, first % run];
        index::put(gpu, job, runs, fold, distinct, &own, draft.as_ref().unwrap_or(output))
    })?;
    draft.map_or(Ok(()), |draft| insert(gpu, &draft, dtype, output, 0, None))
}

pub(super) fn compact(
    gpu: &Arc<Gpu>,
    job: Job,
    shape: &[usize],
    count: usize,
    output: &Buffer,
) -> Result<()> {
    let (len, mut builder) = (job.expression.len(), Builder::new(&[count * shape.len()]));
    let (zero, ranks) = (builder.constant(0, DType::Int64), gpu.allocate(len, 4)?);
    map(gpu, Job { expression: &builder.finish(&[zero]), inputs: &[] }, &[output])?;
    fold(gpu, job, Fold::Sum, Axis { outer: 1, len, inner: 1 }, true, &ranks)?;
    each(gpu, job, [1, usize::MAX], &[], &mut |job, first| {
        let ranks = extract(gpu, &ranks, DType::Int32, first, job.expression.len())?;
        index::list(gpu, job, &ranks, shape, [first, count, 0], output)
    })
}

/// A routine that treats each row apart. All its outputs, and perhaps its operand, have some words for each.
pub(super) fn rows(
    gpu: &Arc<Gpu>,
    job: Job,
    routine: &Routine,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    const WORD: DType = DType::UInt32;
    let total = job.expression.len();
    let (len, operand_has_rows) = match *routine {
        Routine::Softmax { len, .. } | Routine::Sort { len, .. } => (len, false),
        Routine::Norm(norm) => (norm.len, false),
        Routine::NormGradient(norm) => (norm.len, true),
        Routine::MaxPool(ref window) => (window.plane(), false),
        Routine::Unpool(ref window) => (window.places(), true),
        Routine::Search { per_row, .. } if per_row == total => (1, false),
        Routine::Search { per_row, .. } => (per_row, true),
        Routine::Linalg(task) => (task.rows * task.columns, false),
        Routine::Fft(task) => (task.from.width(task.len), false),
        _ => unreachable!("the others have ways of their own"),
    };
    let words = |buffer: &Buffer| buffer.len() / 4 / (total / len);
    let points = match routine {
        Routine::Fft(task) => task.len,
        Routine::Linalg(task @ Linalg { task: Task::Triangular { .. }, .. }) => {
            len.max(task.rows * task.rows)
        }
        _ => len,
    };
    let by_row = outputs.iter().chain(operands.iter().filter(|_| operand_has_rows));
    let widest = by_row.fold(points as u64 * job.expression.dtype().size() as u64, |widest, buffer| {
        widest.max(4 * words(buffer) as u64)
    });
    if widest > gpu.info.max_buffer_bytes {
        return Err(gpu.unsplittable(routine.name(), widest));
    }
    each(gpu, job, [len, gpu.page_bytes() / widest as usize * len], &[], &mut |job, first| {
        let (first, count, mut routine) = (first / len, job.expression.len() / len, routine.clone());
        let own = |source| extract(gpu, source, WORD, first * words(source), count * words(source));
        let mut own = operand_has_rows.then(|| own(operands[0])).transpose()?;
        if let Routine::Linalg(Linalg { task, count: matrices, rows, .. }) = &mut routine {
            *matrices = count;
            if let Task::Triangular { offset, strides, .. } = task {
                let (packed, dtype) = (Layout::contiguous(&[count, *rows, *rows]), job.expression.dtype());
                let given = Layout { strides: strides[..].into(), offset: *offset, ..packed.clone() };
                let room = own.insert(gpu.allocate(packed.numel(), dtype.size())?);
                copy(gpu, dtype, (operands[0], &given.slice(0, first, count, 1)), (room, &packed), None)?;
                (*offset, *strides) = (0, std::array::from_fn(|dim| packed.strides[dim]));
            }
        }
        let own = own.as_ref().map(|own| [own]);
        let results = outputs.iter().map(|output| gpu.allocate(count * words(output), 4));
        let results = results.try_vec()?;
        let operands = own.as_ref().map_or(operands, |own| own);
        routines::run(gpu, job, &routine, operands, &results.iter().collect::<Vec<_>>())?;
        (results.iter().zip(outputs))
            .try_for_each(|(result, output)| insert(gpu, result, WORD, output, first * words(output), None))
    })
}
