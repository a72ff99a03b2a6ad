//! Matrix products: batching, threads, and the choice between the blocked and the matrix-vector kernels.

mod blocked;
pub(super) mod quantized;
mod small;
pub(super) mod tile;
mod vector;

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

pub(super) use blocked::{Panels, Workspace};

use super::matrix::matrix;
use super::vector::{Float, with_float};
use super::walk::address;
use super::{Buffer, parallel};
use crate::Result;
use crate::kernel::Matmul;
use crate::layout::Layout;

/// Threads take columns in multiples of this, so that no vector straddles two of them.
const COLUMN_UNIT: usize = 64;
/// The multiply-adds that cost as much as one elementwise step.
const PER_STEP: usize = 8;

/// The matrix at `index` of a layout's leading dimensions.
pub(super) fn matrix_at<'a, T>(elements: &'a [T], layout: &Layout, index: usize) -> ArrayView2<'a, T> {
    let (Layout { shape, strides, offset }, rows) = (layout, layout.rank() - 2);
    let start = address(&shape[..rows], strides, *offset, index);
    matrix(elements, start, [shape[rows], shape[rows + 1]], [strides[rows], strides[rows + 1]])
}

/// The work of a product, in elementwise steps. A thin one is bound by reading its operands.
pub(super) fn cost(m: usize, k: usize, n: usize) -> usize {
    let multiply_adds = (m * n).saturating_mul(k);
    // In wasm a multiply-add takes four times as long and workers join sooner, so far smaller products repay threads.
    if cfg!(target_family = "wasm") {
        multiply_adds.saturating_mul(2)
    } else {
        multiply_adds / PER_STEP.min(m).min(n)
    }
}

/// Computes one product of a batch, from its index and the threads that it may use.
type Whole<'a, T> = dyn Fn(usize, &mut [T], usize, &mut Workspace) -> Result<()> + Sync + 'a;

/// Calls `work` for each of the `m × n` products in `output`.
pub(super) fn for_each_product<T: Float>(
    output: &mut [T],
    [m, k, n]: [usize; 3],
    work: &Whole<T>,
) -> Result<()> {
    let (count, cost) = (output.len() / (m * n), cost(m, k, n));
    let by_matrix = count > 1 && (parallel::parts(cost) == 1 || count >= 2 * parallel::threads());
    let threads = if by_matrix { 1 } else { parallel::parts(cost).min(parallel::threads()) };
    parallel::split(output, m * n, if by_matrix { cost.saturating_mul(count) } else { 0 }, |start, part| {
        let mut workspace = Workspace::default();
        let mut products = part.chunks_mut(m * n).zip(start / (m * n)..);
        products.try_for_each(|(product, index)| work(index, product, threads, &mut workspace))
    })
}

pub(super) fn run(matmul: &Matmul, operands: &[&Buffer], output: &mut Buffer) -> Result<()> {
    with_float!(matmul.dtype, T => batch::<T>(matmul, operands, output.elements_mut()))
}

fn batch<T: Float>(matmul: &Matmul, operands: &[&Buffer], output: &mut [T]) -> Result<()> {
    let [_, m, k, n] = matmul.sizes();
    if small::suits(matmul) {
        return parallel::split(output, m * n, output.len().saturating_mul(k), |start, part| {
            small::multiply(matmul, [0, 1].map(|side| operands[side].elements()), start / (m * n), part);
            Ok(())
        });
    }
    for_each_product(output, [m, k, n], &|index, product, threads, workspace| {
        let mut a = matrix_at(operands[0].elements(), &matmul.a, index);
        let mut b = matrix_at(operands[1].elements(), &matmul.b, index);
        if n == 1 {
            (a, b) = (b.reversed_axes(), a.reversed_axes());
        }
        multiply(a, b, rows_of(product, b.ncols()), threads, workspace)
    })
}

/// Row-major elements as a matrix.
pub(super) fn rows_of<T>(elements: &mut [T], columns: usize) -> ArrayViewMut2<'_, T> {
    ArrayViewMut2::from_shape((elements.len() / columns, columns), elements).expect("it holds whole rows")
}

/// Sets `c`, whose rows are contiguous, to `a` times `b`.
pub(super) fn multiply<T: Float>(
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    c: ArrayViewMut2<T>,
    threads: usize,
    workspace: &mut Workspace,
) -> Result<()> {
    if !vector::suits(a, b) {
        return multiply_panels(a, &b, c, threads, workspace);
    }
    if vector::bands(b) > 1 {
        return vector::multiply_by_bands(a, b, c, threads);
    }
    share(a, c, threads, workspace, &|a, first, c, _| {
        vector::multiply(a, b.slice_axis(Axis(1), (first..first + c.ncols()).into()), c)
    })
}

/// Like `multiply`, for any right operand.
pub(super) fn multiply_panels<T: Float>(
    a: ArrayView2<T>,
    b: &dyn Panels<T>,
    c: ArrayViewMut2<T>,
    threads: usize,
    workspace: &mut Workspace,
) -> Result<()> {
    share(a, c, threads, workspace, &|a, first, c, workspace| blocked::multiply(a, (b, first), c, workspace))
}

/// Computes a cell of a product from its rows of `a` and its first column.
type Cell<'a, T> = dyn Fn(ArrayView2<T>, usize, ArrayViewMut2<T>, &mut Workspace) -> Result<()> + Sync + 'a;

/// Cuts the product into a grid, by columns first, since threads that share columns each pack them.
fn share<T: Float>(
    a: ArrayView2<T>,
    mut c: ArrayViewMut2<T>,
    parts: usize,
    workspace: &mut Workspace,
    work: &Cell<T>,
) -> Result<()> {
    if parts == 1 {
        return work(a, 0, c, workspace);
    }
    let (m, n) = c.dim();
    let across =
        (1..=parts).rfind(|&across| parts.is_multiple_of(across) && across * COLUMN_UNIT <= n).unwrap_or(1);
    let (height, width) = (m.div_ceil(parts / across), n.div_ceil(across).next_multiple_of(COLUMN_UNIT));
    let mut bands: Vec<_> = c.axis_chunks_iter_mut(Axis(0), height).collect();
    let cells = bands.iter_mut().zip(a.axis_chunks_iter(Axis(0), height)).flat_map(|(band, a)| {
        band.axis_chunks_iter_mut(Axis(1), width)
            .zip((0..).step_by(width))
            .map(move |(c, first)| (a, first, c))
    });
    parallel::for_each(cells, &|(a, first, c)| work(a, first, c, &mut Workspace::default()))
}
