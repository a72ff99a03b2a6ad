//! The CPU lane: a SIMD block interpreter for expressions, and the routines on top of it.

mod attention;
mod buffer;
mod casts;
mod compact;
mod convolution;
mod direct;
mod evaluator;
#[cfg(feature = "fft")]
mod fft;
mod fold;
mod frame;
mod half;
mod index;
mod join;
#[cfg(feature = "linalg")]
mod linalg;
mod loops;
mod map;
mod matmul;
mod matrix;
mod norm;
mod parallel;
mod pool;
mod product;
mod reader;
mod reduce;
mod room;
mod rows;
mod scan;
mod search;
mod simd;
mod softmax;
mod sort;
mod vector;
mod walk;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use buffer::{Buffer, USAGE, empty_cache};
pub(crate) use direct::{Direct, apply_directly, arrange, multiply_directly};
pub(crate) use join::join;
#[cfg(all(target_family = "wasm", feature = "js"))]
pub(crate) use parallel::pool as workers;
pub(crate) use parallel::threads;
pub(crate) use reduce::integer_range;
pub(crate) use room::{ensure_room, reserve};
pub(crate) use simd::instruction_set;

use crate::kernel::{Kernel, Routine};
use crate::{Result, Stats};
use evaluator::Job;

static KERNELS: AtomicU64 = AtomicU64::new(0);

pub(crate) fn stats() -> Stats {
    Stats { kernels: KERNELS.load(Relaxed), ..buffer::stats() }
}

pub(crate) fn run(
    kernel: &Kernel,
    inputs: &[&Buffer],
    operands: &[&Buffer],
    outputs: &mut [&mut Buffer],
) -> Result<()> {
    KERNELS.fetch_add(1, Relaxed);
    let job = Job { expression: &kernel.expression, inputs };
    match kernel.routine {
        Routine::Map => map::map(job, outputs),
        Routine::Write { access } => map::write(job, access, outputs[0]),
        Routine::Product(ref product) => product::run(job, product, operands, outputs),
        Routine::Reduce(fold, axis) => reduce::run(job, fold, axis, outputs[0]),
        Routine::Scan(fold, axis) => scan::run(job, fold, axis, outputs[0]),
        Routine::Softmax { len, log } => softmax::run(job, len, log, outputs[0]),
        Routine::Norm(norm) => norm::forward(job, norm, operands, outputs[0]),
        Routine::NormGradient(norm) => norm::gradient(job, norm, operands[0], outputs[0]),
        Routine::MaxPool(ref window) => pool::greatest(job, window, outputs),
        Routine::Unpool(ref window) => pool::undo(job, window, operands[0], outputs[0]),
        Routine::Attention(ref task) => attention::run(task, job.expression.dtype(), operands, outputs[0]),
        Routine::Sort { len, ref window } => sort::run(job, len, window, outputs[0]),
        Routine::Search { len, per_row, right } => {
            search::run(job, len, per_row, right, operands[0], outputs[0])
        }
        Routine::Compact { ref shape, .. } => compact::run(job, shape, outputs[0]),
        Routine::Take { run, last, dtype } => index::take(job, run, last, dtype, operands[0], outputs[0]),
        Routine::Put { run, last, fold, .. } => index::put(job, run, last, fold, operands[0], outputs[0]),
        #[cfg(feature = "linalg")]
        Routine::Linalg(ref task) => linalg::run(job, task, operands, outputs),
        #[cfg(feature = "fft")]
        Routine::Fft(ref task) => fft::run(job, task, outputs[0]),
        #[cfg(not(all(feature = "fft", feature = "linalg")))]
        _ => unreachable!("only a feature that is left out asks for it"),
    }
}
