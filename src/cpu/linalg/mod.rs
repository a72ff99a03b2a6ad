//! The routines of `tenrec::linalg`: small matrices side by side in vectors, and others one at a time.

mod householder;
mod interleaved;
#[cfg_attr(target_family = "wasm", path = "plain.rs")]
mod methods;
mod rotations;
mod single;
mod spectrum;
mod sweeps;
#[cfg(not(target_family = "wasm"))]
mod tridiagonal;

use smallvec::SmallVec;

use super::evaluator::Job;
use super::vector::Float;
use super::{Buffer, map, parallel};
use crate::kernel::linalg::{Linalg, SMALL, Task};
use crate::{DType, Result};

/// Threads take small matrices in multiples of this, which fills the widest vector.
const GROUP: usize = 16;

/// Some consecutive matrices of a batch.
struct Part<'a, T> {
    linalg: &'a Linalg,
    first: usize,
    operand: &'a [T],
    outputs: [&'a mut [T]; 4],
}

type Method<T> = fn(Part<T>) -> Result<()>;

impl<T> Part<'_, T> {
    /// The elements of each output for one matrix.
    fn sizes(&self) -> [usize; 4] {
        self.linalg.outputs().map(|[rows, columns]| rows * columns)
    }

    fn count(&self) -> usize {
        self.outputs[0].len() / (self.linalg.rows * self.linalg.columns)
    }

    /// The outputs of one matrix.
    fn matrix(&mut self, index: usize) -> [&mut [T]; 4] {
        let mut sizes = self.sizes().into_iter();
        self.outputs.each_mut().map(|output| {
            let size = sizes.next().unwrap_or(0);
            &mut output[index * size..][..size]
        })
    }

    /// Where the coefficients of a triangular system start in the operand, and their strides.
    fn coefficients(&self, index: usize) -> Option<(usize, [isize; 2])> {
        let Task::Triangular { offset, strides: [step, down, along], .. } = self.linalg.task else {
            return None;
        };
        Some((offset.wrapping_add_signed((self.first + index) as isize * step), [down, along]))
    }
}

/// Cuts slices of these sizes from the front of `whole`.
fn cut<T>(mut whole: &mut [T], sizes: [usize; 4]) -> [&mut [T]; 4] {
    sizes.map(|size| whole.split_off_mut(..size).expect("there is room for every slice"))
}

pub(super) fn run(
    job: Job,
    linalg: &Linalg,
    operands: &[&Buffer],
    outputs: &mut [&mut Buffer],
) -> Result<()> {
    map::fill(job, SmallVec::from([outputs[0].elements_mut()]))?;
    match job.expression.dtype() {
        DType::Float64 => batch::<f64>(linalg, operands, outputs, single::run::<f64, f64>),
        _ => batch::<f32>(linalg, operands, outputs, single::run::<f32, methods::Single>),
    }
}

fn batch<T: Float>(
    linalg: &Linalg,
    operands: &[&Buffer],
    outputs: &mut [&mut Buffer],
    singly: Method<T>,
) -> Result<()> {
    let small = linalg.rows.max(linalg.columns) <= if linalg.count < GROUP / 2 { SMALL } else { 2 * SMALL };
    let (work, unit): (Method<T>, _) = match linalg.task {
        Task::Spectrum { .. } => (singly, 1),
        Task::Jacobi { .. } => (interleaved::run, GROUP),
        _ if small => (interleaved::run, GROUP),
        Task::Qr { .. } => (householder::run, 1),
        _ => (singly, 1),
    };
    let share = linalg
        .count
        .div_ceil(parallel::parts(linalg.cost().saturating_mul(linalg.count)))
        .next_multiple_of(unit);
    let mut rest: [&mut [T]; 4] = Default::default();
    for (rest, output) in rest.iter_mut().zip(outputs) {
        *rest = output.elements_mut();
    }
    let operand = operands.first().map_or(&[][..], |operand| operand.elements());
    let parts = (0..linalg.count).step_by(share).map(|first| {
        let left = linalg.count - first;
        let outputs = rest.each_mut().map(|rest| {
            let len = rest.len() / left * share.min(left);
            rest.split_off_mut(..len).expect("it is within the output")
        });
        Part { linalg, first, operand, outputs }
    });
    parallel::for_each(parts, &work)
}
