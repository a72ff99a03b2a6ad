//! Matrix products: batching, threads, and the choice between the blocked and the matrix-vector kernels.

mod blocked;
mod tile;
mod vector;

use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use smallvec::SmallVec;

use super::evaluator::Job;
use super::vector::Float;
use super::walk::{address, matrix};
use super::{Buffer, map, parallel};
use crate::kernel::{Matmul, Source};
use crate::layout::Layout;
use crate::{DType, Result};
use blocked::Workspace;

/// Threads take columns in multiples of this, so that no vector straddles two of them.
const COLUMN_UNIT: usize = 64;
/// The multiply-adds that cost as much as one elementwise step.
const PER_STEP: usize = 8;

pub(super) fn run(
    job: Job,
    matmul: &Matmul,
    operands: &[&Buffer],
    outputs: &mut [&mut Buffer],
) -> Result<()> {
    let multiply = |product: &mut Buffer| match matmul.dtype {
        DType::Float64 => batch::<f64>(matmul, operands, product.elements_mut()),
        _ => batch::<f32>(matmul, operands, product.elements_mut()),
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
            temporary = Buffer::for_elements(job.expression.len(), matmul.dtype.size())?;
            (&mut temporary, outputs)
        }
    };
    multiply(product)?;
    let inputs: SmallVec<[&Buffer; 8]> = job.inputs.iter().copied().chain([&*product]).collect();
    map::map(Job { inputs: &inputs, ..job }, outputs)
}

fn batch<T: Float>(matmul: &Matmul, operands: &[&Buffer], output: &mut [T]) -> Result<()> {
    let [count, m, k, n] = matmul.sizes();
    let operand = |side: usize, layout: &Layout, index: usize| {
        let last = layout.rank() - 1;
        let start = address(matmul.batch_shape(), &layout.strides, layout.offset, index);
        let (shape, strides) =
            ([layout.shape[last - 1], layout.shape[last]], [layout.strides[last - 1], layout.strides[last]]);
        matrix(operands[side].elements::<T>(), start, shape, strides)
    };
    // A thin product is bound by reading its operands rather than by arithmetic.
    let cost = (m * n).saturating_mul(k) / PER_STEP.min(m).min(n);
    let by_matrix = count > 1 && (parallel::parts(cost) == 1 || count >= 2 * parallel::threads());
    parallel::split(output, m * n, if by_matrix { cost.saturating_mul(count) } else { 0 }, |start, part| {
        let mut workspace = Workspace::default();
        for (product, index) in part.chunks_mut(m * n).zip(start / (m * n)..) {
            let (mut a, mut b) = (operand(0, &matmul.a, index), operand(1, &matmul.b, index));
            if n == 1 {
                (a, b) = (b.reversed_axes(), a.reversed_axes());
            }
            let product = ArrayViewMut2::from_shape((a.nrows(), b.ncols()), product).expect("it holds m × n");
            let thin = vector::suits(a, b);
            match if by_matrix { 1 } else { parallel::parts(cost).min(parallel::threads()) } {
                1 => multiply(a, b, product, thin, &mut workspace)?,
                parts => share(a, b, product, thin, parts)?,
            }
        }
        Ok(())
    })
}

fn multiply<T: Float>(
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    c: ArrayViewMut2<T>,
    thin: bool,
    workspace: &mut Workspace,
) -> Result<()> {
    if thin { vector::multiply(a, b, c) } else { blocked::multiply(a, b, c, workspace) }
}

/// Cuts the product into a grid, by columns first, since threads that share columns each pack them.
fn share<T: Float>(
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    mut c: ArrayViewMut2<T>,
    thin: bool,
    parts: usize,
) -> Result<()> {
    let (m, n) = c.dim();
    let across =
        (1..=parts).rfind(|&across| parts.is_multiple_of(across) && across * COLUMN_UNIT <= n).unwrap_or(1);
    let (height, width) = (m.div_ceil(parts / across), n.div_ceil(across).next_multiple_of(COLUMN_UNIT));
    let mut bands: Vec<_> = c.axis_chunks_iter_mut(Axis(0), height).collect();
    let cells = bands.iter_mut().zip(a.axis_chunks_iter(Axis(0), height)).flat_map(|(band, a)| {
        band.axis_chunks_iter_mut(Axis(1), width)
            .zip(b.axis_chunks_iter(Axis(1), width))
            .map(move |(c, b)| (a, b, c))
    });
    parallel::for_each(cells, |(a, b, c)| multiply(a, b, c, thin, &mut Workspace::default()))
}
