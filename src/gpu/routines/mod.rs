//! Plans each routine as one or more launches.

mod attention;
mod fft;
mod fold;
mod index;
mod linalg;
mod norm;
mod product;
mod sort;
mod window;

use std::sync::Arc;

use smallvec::SmallVec;

use super::launch::{Job, Launch};
use super::wgsl::{INVOCATIONS, Mode, template};
use super::{Buffer, Gpu};
use crate::Result;
use crate::kernel::{Kernel, Routine};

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
            Routine::Linalg(task) => linalg::reserved_bindings(task),
            Routine::Fft(task) => fft::reserved_bindings(task),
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
        let outputs: SmallVec<[&Buffer; 4]> = outputs.iter().map(|output| &**output).collect();
        match kernel.routine {
            Routine::Map => map(self, job, &outputs),
            Routine::Write { access } => write(self, job, access, outputs[0]),
            Routine::Product(ref product) => product::run(self, job, product, operands, &outputs),
            Routine::Reduce(fold, axis) => fold::reduce(self, job, fold, axis, outputs[0]),
            Routine::Scan(fold, axis) => fold::scan(self, job, fold, axis, outputs[0]),
            Routine::Softmax { len, log } => fold::softmax(self, job, len, log, outputs[0]),
            Routine::Norm(norm) => norm::forward(self, job, norm, operands, outputs[0]),
            Routine::NormGradient(norm) => norm::gradient(self, job, norm, operands[0], outputs[0]),
            Routine::MaxPool(ref window) => window::max_pool(self, job, window, &outputs),
            Routine::Unpool(ref window) => window::unpool(self, job, window, operands[0], outputs[0]),
            Routine::Attention(ref task) => attention::run(self, task, operands, outputs[0]),
            Routine::Sort { len, ref window } => sort::run(self, job, len, window, outputs[0]),
            Routine::Search { len, per_row, right } => {
                sort::search(self, job, [len, per_row], right, operands[0], outputs[0])
            }
            Routine::Compact { ref shape, count } => index::compact(self, job, shape, count, outputs[0]),
            Routine::Take { run, last, dtype } => {
                index::take(self, job, [run, last], dtype, operands[0], outputs[0])
            }
            Routine::Put { run, last, fold, distinct } => {
                index::put(self, job, [run, last], fold, distinct, operands[0], outputs[0])
            }
            Routine::Linalg(ref task) => linalg::run(self, job, task, operands, &outputs),
            Routine::Fft(ref task) => fft::run(self, job, task, operands, &outputs),
        }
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

fn write(gpu: &Gpu, job: Job, access: u16, output: &Buffer) -> Result<()> {
    Launch::new(template!("write"))
        .expression(job)
        .target(access)
        .array("output", output, job.expression.dtype(), Mode::Write)
        .params([("len", job.expression.len())])
        .run(gpu, job.expression.len())
}
