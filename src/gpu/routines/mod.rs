//! Plans each routine as one or more launches.

pub(super) mod attention;
mod fft;
pub(super) mod fold;
pub(super) mod index;
mod linalg;
mod norm;
pub(super) mod product;
mod sort;
mod window;

use std::sync::Arc;

use smallvec::SmallVec;

use super::launch::{Job, Launch};
use super::wgsl::{INVOCATIONS, Mode, template};
use super::{Buffer, Gpu, split};
use crate::Result;
use crate::kernel::{Fold, Kernel, Routine};

impl Gpu {
    /// How many buffers a routine binds for itself, beside the expression's inputs and its outputs.
    pub fn reserved_bindings(routine: &Routine) -> usize {
        match routine {
            Routine::Map | Routine::Write { .. } | Routine::Reduce(..) | Routine::Softmax { .. } => 0,
            Routine::Scan(..) | Routine::Sort { .. } | Routine::Search { .. } | Routine::Take { .. } => 1,
            Routine::NormGradient(_) | Routine::MaxPool(_) | Routine::Unpool(_) => 1,
            Routine::Norm(_) | Routine::Compact { .. } => 2,
            Routine::Product(product) => product.operands(),
            Routine::Attention(_) => 4,
            Routine::Put { .. } => 3,
            Routine::Linalg(_) => 0,
            Routine::Fft(_) => 1,
        }
    }

    pub fn run(
        self: &Arc<Self>,
        kernel: &Kernel,
        inputs: &[&Buffer],
        operands: &[&Buffer],
        outputs: &[&mut Buffer],
    ) -> Result<()> {
        let job = Job { expression: &kernel.expression, inputs };
        let outputs: SmallVec<&Buffer, 4> = outputs.iter().map(|output| &**output).collect();
        let plan =
            if split::is_needed(self, job, &kernel.routine, operands, &outputs) { split::run } else { run };
        plan(self, job, &kernel.routine, operands, &outputs)
    }
}

/// Runs a routine whose arrays each fit one binding.
pub(super) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    routine: &Routine,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    match *routine {
        Routine::Map => map(gpu, job, outputs),
        Routine::Write { access } => write(gpu, job, access, None, outputs[0]),
        Routine::Product(ref product) => product::run(gpu, job, product, operands, outputs),
        Routine::Reduce(fold, axis) => fold::reduce(gpu, job, fold, axis, outputs[0]),
        Routine::Scan(fold, axis) => fold::scan(gpu, job, fold, axis, outputs[0]),
        Routine::Softmax { len, log } => fold::softmax(gpu, job, len, log, outputs[0]),
        Routine::Norm(norm) => norm::forward(gpu, job, norm, operands, outputs[0]),
        Routine::NormGradient(norm) => norm::gradient(gpu, job, norm, operands[0], outputs[0]),
        Routine::MaxPool(ref window) => window::max_pool(gpu, job, window, outputs),
        Routine::Unpool(ref window) => window::unpool(gpu, job, window, operands[0], outputs[0]),
        Routine::Attention(ref task) => attention::run(gpu, task, operands, outputs[0]),
        Routine::Sort { len, ref window } => sort::run(gpu, job, len, window, outputs[0]),
        Routine::Search { len, per_row, right } => {
            sort::search(gpu, job, [len, per_row], right, operands[0], outputs[0])
        }
        Routine::Compact { ref shape, count } => index::compact(gpu, job, shape, count, outputs[0]),
        Routine::Take { run, last, dtype } => {
            index::take(gpu, job, [run, last, 0], dtype, operands[0], outputs[0])
        }
        Routine::Put { run, last, fold, distinct } => {
            index::put(gpu, job, [run, last, 0], fold, distinct, operands[0], outputs[0])
        }
        Routine::Linalg(ref task) => linalg::run(gpu, job, task, operands, outputs),
        Routine::Fft(ref task) => fft::run(gpu, job, task, outputs[0]),
    }
}

/// How many invocations, up to `most`, should share `len` elements so that each has a few.
fn lanes_for(len: usize, most: usize) -> usize {
    len.div_ceil(4).next_power_of_two().min(most).min(INVOCATIONS)
}

fn map(gpu: &Gpu, job: Job, outputs: &[&Buffer]) -> Result<()> {
    let (len, program) = (job.expression.len(), &job.expression.program);
    Launch::new(template!("map"))
        .expression(job)
        .results(outputs, Mode::WriteWords)
        .constant("PACKED", program.results.iter().any(|&reg| program.dtype(reg).size() < 4))
        .params([("len", len)])
        .run(gpu, len.div_ceil(4))
}

pub(super) fn write(gpu: &Gpu, job: Job, access: u16, fold: Option<Fold>, output: &Buffer) -> Result<()> {
    Launch::new(template!("write"))
        .expression(job)
        .target(access)
        .fold(fold)
        .constant("FOLDS", fold.is_some())
        .array("output", output, job.expression.dtype(), Mode::Write)
        .params([("len", job.expression.len())])
        .run(gpu, job.expression.len())
}
