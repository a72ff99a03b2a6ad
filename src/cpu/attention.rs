//! Attention, a band of queries at a time, so that their scores stay in cache.

use ndarray::{ArrayView2, ArrayViewMut2, ArrayViewMut4, Axis, ShapeBuilder};

use super::matmul::{self, Workspace, matrix_at, rows_of};
use super::matrix::copy_matrix;
use super::simd::with_simd;
use super::vector::{Float, with_float};
use super::{Buffer, ensure_room, parallel, softmax};
use crate::kernel::Attention;
use crate::{DType, Result};

/// About the scores of one band. The keys are packed anew for each band, so it has at least `LEAST_ROWS`.
const SCORES: usize = 1 << 15;
const LEAST_ROWS: usize = 48;

pub(super) fn run(task: &Attention, dtype: DType, operands: &[&Buffer], output: &mut Buffer) -> Result<()> {
    with_float!(dtype, T => heads::<T>(task, operands, output.elements_mut()))
}

fn heads<T: Float>(task: &Attention, operands: &[&Buffer], output: &mut [T]) -> Result<()> {
    let ([batch, heads, queries, width], keys) =
        (std::array::from_fn(|dim| task.result.shape[dim]), task.key.shape[2]);
    let strides = std::array::from_fn::<_, 4, _>(|dim| task.result.strides[dim] as usize);
    let mut result = ArrayViewMut4::from_shape([batch, heads, queries, width].strides(strides), output)
        .expect("the layout covers the output");
    let (depth, rows) =
        (task.query.shape[3], queries.div_ceil(queries.div_ceil((SCORES / keys).max(LEAST_ROWS))));

    let count = batch * heads * queries.div_ceil(rows);
    ensure_room(count, size_of::<(usize, usize, ArrayViewMut2<T>)>())?;
    let mut bands = Vec::with_capacity(count);
    for (mut rest, head) in result.outer_iter_mut().flat_map(|heads| heads.into_outer_iter_mut()).zip(0..) {
        for top in (0..queries).step_by(rows) {
            let band;
            (band, rest) = rest.split_at(Axis(0), rows.min(queries - top));
            bands.push((head, top, band));
        }
    }
    let cost = matmul::cost(rows, depth + width + 32, keys).saturating_mul(bands.len());
    parallel::split(&mut bands, 1, cost, |_, bands| {
        let mut scratch = Buffer::for_elements(rows.saturating_mul(2 * keys + depth), size_of::<T>())?;
        let mut workspace = Workspace::default();
        bands.iter_mut().try_for_each(|(head, top, result)| {
            band(task, operands, [*head, *top], result.view_mut(), scratch.elements_mut(), &mut workspace)
        })
    })
}

fn band<T: Float>(
    task: &Attention,
    operands: &[&Buffer],
    [head, top]: [usize; 2],
    mut result: ArrayViewMut2<T>,
    scratch: &mut [T],
    workspace: &mut Workspace,
) -> Result<()> {
    let (rows, all_keys, depth) = (result.nrows(), task.key.shape[2], task.query.shape[3]);
    let keys = if task.causal { all_keys.min(top + rows) } else { all_keys };
    let cut = |side: usize, layout, head, rows: std::ops::Range<usize>| {
        matrix_at(operands[side].elements::<T>(), layout, head).slice_axis_move(Axis(0), rows.into())
    };
    let shared = |layout: &crate::layout::Layout| head / (task.query.shape[1] / layout.shape[1]);
    let (query, scratch) = scratch.split_at_mut(rows * depth);
    let (scores, weights) = scratch[..2 * rows * keys].split_at_mut(rows * keys);

    copy_matrix(cut(0, &task.query, head, top..top + rows), query, depth);
    let scale = T::from_f64(task.scale);
    query.iter_mut().for_each(|element| *element *= scale);
    let key = cut(1, &task.key, shared(&task.key), 0..keys).reversed_axes();
    matmul::multiply(rows_of(query, depth).view(), key, rows_of(scores, keys), 1, workspace)?;

    let lowest = T::neg_infinity();
    match &task.mask {
        Some((layout, DType::Bool)) => {
            let mask = matrix_at(operands[3].elements::<u8>(), layout, head);
            apply(mask, top, scores, keys, |score, kept| if kept == 0 { score + lowest } else { score });
        }
        Some((layout, _)) => {
            apply(cut(3, layout, head, 0..top + rows), top, scores, keys, |score, bias| score + bias)
        }
        None => {}
    }
    for (scores, row) in scores.chunks_mut(keys).zip(top..).filter(|_| task.causal) {
        scores[keys.min(row + 1)..].fill(lowest);
    }
    softmax::of_rows(scores, weights, keys, false);
    for (scores, weights) in scores.chunks(keys).zip(weights.chunks_mut(keys)) {
        if weights[0].is_nan() && scores.iter().all(|&score| score == lowest) {
            weights.fill(T::zero());
        }
    }
    let value = cut(2, &task.value, shared(&task.value), 0..keys);
    matmul::multiply(rows_of(weights, keys).view(), value, result.view_mut(), 1, workspace)
}

/// Combines each row of scores with its own of the mask, from row `top`.
fn apply<T: Float, M: Copy>(
    mask: ArrayView2<M>,
    top: usize,
    scores: &mut [T],
    keys: usize,
    combine: impl Fn(T, M) -> T,
) {
    with_simd!(_simd => for (scores, mask) in scores.chunks_mut(keys).zip(mask.outer_iter().skip(top)) {
        match mask.to_slice() {
            Some(mask) => scores.iter_mut().zip(mask).for_each(|(score, &mask)| *score = combine(*score, mask)),
            None => scores.iter_mut().enumerate().for_each(|(key, score)| *score = combine(*score, mask[key])),
        }
    });
}
