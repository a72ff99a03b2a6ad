//! Runs a kernel whose arrays are past one binding, as ordinary kernels on pieces of them.
//!
//! Elementwise work is cut exactly where any array passes into its next page, so it needs no more memory, and
//! can copy any view of any buffer. The other routines use that to gather what straddles two pages, and to put
//! each piece's result in its place. What is still too large after the cuts is refused when it is bound.

mod blocks;
mod cut;
mod stretches;

use std::sync::Arc;

use self::cut::Need;
use super::launch::Job;
use super::{Buffer, Gpu, routines};
use crate::kernel::{Access, Builder, Expression, Fold, Routine, Source};
use crate::layout::Layout;
use crate::{DType, Result};

/// Whether the routine cannot take its arrays, or those that it would make on the way, as they are.
pub(super) fn is_needed(
    gpu: &Gpu,
    job: Job,
    routine: &Routine,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> bool {
    let bytes = job.expression.len() as u64 * job.expression.dtype().size() as u64;
    let (operands, outputs, scratch) = match routine {
        Routine::Reduce(..) => (operands, outputs, bytes / 16),
        Routine::Sort { .. } | Routine::Compact { .. } => (operands, outputs, bytes),
        Routine::Fft(_) => (operands, outputs, 2 * bytes),
        // These two pass over each page of the array that they address.
        Routine::Take { .. } => (&[][..], outputs, 0),
        Routine::Put { .. } => (operands, &[][..], bytes / 128),
        _ => (operands, outputs, 0),
    };
    scratch > gpu.info.max_buffer_bytes
        || job.inputs.iter().chain(operands).chain(outputs).any(|buffer| buffer.is_paged())
}

pub(super) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    routine: &Routine,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    match *routine {
        Routine::Map => map(gpu, job, outputs),
        Routine::Write { access } => {
            write(gpu, job, outputs[0], layouts(job).swap_remove(access.into()), None)
        }
        Routine::Product(ref product) => blocks::product(gpu, job, product, operands, outputs),
        Routine::Attention(ref task) => blocks::attention(gpu, task, operands, outputs[0]),
        Routine::Reduce(fold, axis) => stretches::fold(gpu, job, fold, axis, false, outputs[0]),
        Routine::Scan(fold, axis) => stretches::fold(gpu, job, fold, axis, true, outputs[0]),
        Routine::Take { run, last, dtype } => {
            stretches::take(gpu, job, [run, last], dtype, operands[0], outputs[0])
        }
        Routine::Put { run, last, fold, distinct } => {
            stretches::put(gpu, job, [run, last], fold, distinct, operands[0], outputs[0])
        }
        Routine::Compact { ref shape, count } => stretches::compact(gpu, job, shape, count, outputs[0]),
        _ => stretches::rows(gpu, job, routine, operands, outputs),
    }
}

/// The layout of each access.
fn layouts(Job { expression, .. }: Job) -> Vec<Layout> {
    let layout = |Access { offset, strides }: &Access| Layout {
        shape: expression.shape.clone(),
        strides: strides.clone(),
        offset: *offset,
    };
    expression.accesses.iter().map(layout).collect()
}

/// The input, the access and the dtype of each load. An input of several pages has only one.
fn loads(job: Job) -> impl Iterator<Item = (usize, usize, DType)> {
    job.expression.program.steps.iter().filter_map(|step| match step.source {
        Source::Load { input, access } => Some((input.into(), access.into(), step.dtype)),
        _ => None,
    })
}

/// Pairs the layouts of the accesses with their needs.
fn with_needs(job: Job, layouts: Vec<Layout>) -> Vec<(Layout, Need)> {
    let mut arrays: Vec<_> = layouts.into_iter().map(|layout| (layout, Need::Nothing)).collect();
    loads(job).for_each(|(_, access, dtype)| arrays[access].1 = Need::OnePage(dtype));
    arrays
}

/// A job that owns its expression.
pub(super) struct Piece<'a> {
    expression: Expression,
    inputs: Vec<&'a Buffer>,
}

impl<'a> Piece<'a> {
    /// The same program with these accesses, of which there may be more. It reads single pages where it can.
    fn of(gpu: &Gpu, job: Job<'a>, layouts: &[Layout]) -> Self {
        let accesses = layouts.iter().map(|own| Access { offset: own.offset, strides: own.strides.clone() });
        let mut piece = Self {
            expression: Expression {
                program: job.expression.program.clone(),
                shape: layouts[0].shape.clone(),
                accesses: accesses.collect(),
                constants: job.expression.constants.clone(),
            },
            inputs: job.inputs.into(),
        };
        for (input, access, dtype) in loads(job) {
            if let Some((page, within)) = gpu.locate(&layouts[access], dtype) {
                piece.inputs[input] = &job.inputs[input].pages()[page];
                piece.expression.accesses[access].offset = within.offset;
            }
        }
        piece
    }

    /// The same program, with its product read from `bare`.
    pub fn epilogue(gpu: &Gpu, job: Job<'a>, bare: &'a Buffer) -> Self {
        let all = [layouts(job), vec![Layout::contiguous(&job.expression.shape)]].concat();
        let mut epilogue = Self::of(gpu, job, &all);
        let load = Source::Load { input: job.inputs.len() as u16, access: all.len() as u16 - 1 };
        let steps = epilogue.expression.program.steps.iter_mut();
        steps.filter(|step| step.source == Source::Product).for_each(|step| step.source = load);
        epilogue.inputs.push(bare);
        epilogue
    }

    pub fn job(&self) -> Job<'_> {
        Job { expression: &self.expression, inputs: &self.inputs }
    }
}

/// Stores or folds the first result where `target`, of the expression's shape, points in `output`.
fn write(gpu: &Gpu, job: Job, output: &Buffer, target: Layout, fold: Option<Fold>) -> Result<()> {
    let (dtype, mut arrays) = (job.expression.dtype(), with_needs(job, layouts(job)));
    let (last, dims) = (arrays.len(), target.rank());
    arrays.push((target, Need::OnePage(dtype)));
    gpu.cut(arrays, dims, &mut |layouts| {
        let mut piece = Piece::of(gpu, job, layouts);
        let (page, within) = gpu.locate(&layouts[last], dtype).expect("every dimension may be cut");
        piece.expression.accesses[last].offset = within.offset;
        routines::write(gpu, piece.job(), last as u16, fold, &output.pages()[page])
    })
}

/// Stores the first results, one in each output.
fn map(gpu: &Gpu, job: Job, outputs: &[&Buffer]) -> Result<()> {
    let whole = Layout::contiguous(&job.expression.shape);
    let mut single = Piece::of(gpu, job, &[layouts(job), vec![whole.clone()]].concat());
    job.expression.program.results.iter().zip(outputs).try_for_each(|(&result, output)| {
        single.expression.program.results = [result][..].into();
        write(gpu, single.job(), output, whole.clone(), None)
    })
}

/// Stores or folds one view in another of the same shape.
fn copy(
    gpu: &Gpu,
    dtype: DType,
    (source, from): (&Buffer, &Layout),
    (output, to): (&Buffer, &Layout),
    fold: Option<Fold>,
) -> Result<()> {
    let mut builder = Builder::new(&from.shape);
    let (element, target) = (builder.load(0, from, dtype), builder.access(to));
    let job = Job { expression: &builder.finish(&[element]), inputs: &[source] };
    write(gpu, job, output, layouts(job).swap_remove(target.into()), fold)
}
