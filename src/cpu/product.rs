//! Runs a product, and then its epilogue.

use smallvec::SmallVec;

use super::evaluator::Job;
use super::vector::with_float;
use super::{Buffer, convolution, map, matmul};
use crate::Result;
use crate::kernel::{Product, Source};

pub(super) fn run(job: Job, task: &Product, operands: &[&Buffer], outputs: &mut [&mut Buffer]) -> Result<()> {
    let multiply = |product: &mut Buffer| match task {
        Product::Matmul(task) => matmul::run(task, operands, product),
        Product::Convolution(task) => {
            with_float!(task.dtype, T => convolution::run::<T>(task, operands, product.elements_mut()))
        }
        Product::Quantized(task) => matmul::quantized::run(task, operands, product.elements_mut()),
    };
    let program = &job.expression.program;
    if let [only] = program.steps[..] {
        debug_assert_eq!(only.source, Source::Product);
        return multiply(outputs[0]);
    }
    // The epilogue reads the product as its last input. If the product is an output too, it is the last.
    let stored =
        program.results.last().is_some_and(|&reg| program.steps[usize::from(reg)].source == Source::Product);
    let mut temporary;
    let (product, outputs) = match outputs {
        [others @ .., product] if stored => (&mut **product, others),
        _ => {
            temporary = Buffer::for_elements(job.expression.len(), task.dtype().size())?;
            (&mut temporary, outputs)
        }
    };
    multiply(product)?;
    let inputs: SmallVec<&Buffer, 8> = job.inputs.iter().copied().chain([&*product]).collect();
    map::map(Job { inputs: &inputs, ..job }, outputs)
}
