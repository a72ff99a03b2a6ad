//! Batches of matrices so small that preparing a tile for each would cost more than its arithmetic.

use crate::cpu::simd::with_simd;
use crate::cpu::vector::Float;
use crate::cpu::walk::address;
use crate::kernel::Matmul;
use crate::layout::Layout;

const LARGEST: usize = 8;

pub(super) fn suits(matmul: &Matmul) -> bool {
    matmul.sizes()[1..].iter().all(|&size| size <= LARGEST)
}

/// The products from number `first`, as many as `output` holds.
pub(super) fn multiply<T: Float>(matmul: &Matmul, operands: [&[T]; 2], first: usize, output: &mut [T]) {
    with_simd!(_simd => match matmul.sizes()[3] {
        ..=4 => products::<T, 4>(matmul, operands, first, output),
        _ => products::<T, LARGEST>(matmul, operands, first, output),
    });
}

/// Each row of a product is summed as one vector of `WIDTH`.
#[inline(always)]
fn products<T: Float, const WIDTH: usize>(
    matmul: &Matmul,
    [a, b]: [&[T]; 2],
    first: usize,
    output: &mut [T],
) {
    let ([_, m, k, n], batch, rank) = (matmul.sizes(), matmul.batch_shape(), matmul.a.rank());
    let steps = |layout: &Layout| [layout.strides[rank - 2] as usize, layout.strides[rank - 1] as usize];
    let at = |start: usize, [down, across]: [usize; 2], row: usize, column: usize| {
        start.wrapping_add(row.wrapping_mul(down)).wrapping_add(column.wrapping_mul(across))
    };
    let (a_steps, b_steps, mut rows) = (steps(&matmul.a), steps(&matmul.b), [[T::zero(); WIDTH]; LARGEST]);
    for (product, index) in output.chunks_exact_mut(m * n).zip(first..) {
        let [left, right] =
            [&matmul.a, &matmul.b].map(|layout| address(batch, &layout.strides, layout.offset, index));
        for (depth, row) in rows[..k].iter_mut().enumerate() {
            *row = std::array::from_fn(|column| b[at(right, b_steps, depth, column.min(n - 1))]);
        }
        for (line, target) in product.chunks_exact_mut(n).enumerate() {
            let mut sums = [T::zero(); WIDTH];
            for (depth, row) in rows[..k].iter().enumerate() {
                let factor = a[at(left, a_steps, line, depth)];
                sums = std::array::from_fn(|column| sums[column] + factor * row[column]);
            }
            (0..WIDTH).zip(target).for_each(|(column, target)| *target = sums[column]);
        }
    }
}
