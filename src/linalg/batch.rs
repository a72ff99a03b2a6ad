//! A tensor as a batch of matrices, and the steps that the algorithms on such batches share.

use std::ops::Range;

use crate::engine::View;
use crate::error::{Result, ensure, error};
use crate::kernel::linalg::{Linalg, Task};
use crate::kernel::{Fold, Routine};
use crate::layout::{Layout, Shape, check_shape};
use crate::{DType, Tensor};

/// The rows and columns of the matrices in `a`.
pub(super) fn sides(op: &'static str, a: &Tensor) -> Result<[usize; 2]> {
    let sides = a.shape().last_chunk().copied();
    sides.ok_or_else(|| error!(Shape, op, "shape {:?} has no matrices", a.shape()))
}

pub(super) fn check_square(op: &'static str, a: &Tensor) -> Result<usize> {
    let [rows, columns] = sides(op, a)?;
    ensure!(rows == columns, Shape, op, "the matrices of shape {:?} are not square", a.shape());
    Ok(rows)
}

pub(super) fn check_precision(op: &'static str, a: &Tensor) -> Result<()> {
    let dtype = a.dtype();
    ensure!(
        matches!(dtype, DType::Float32 | DType::Float64),
        DType,
        op,
        "it takes float32 or float64, not {dtype}"
    );
    Ok(())
}

/// The dimensions of `a` before its matrices.
pub(super) fn leading(a: &Tensor) -> &[usize] {
    &a.shape()[..a.ndim() - 2]
}

/// What an operation needs to turn flat results, and their faults, back into the user's terms.
pub(super) struct Batch {
    op: &'static str,
    shape: Shape,
}

impl Batch {
    pub fn new(op: &'static str, a: &Tensor) -> Self {
        Self { op, shape: leading(a).into() }
    }

    /// The batch of `a`, and its matrices untracked, with one dimension before them.
    pub fn of(op: &'static str, a: &Tensor) -> Result<(Self, Tensor)> {
        let [rows, columns] = sides(op, a)?;
        check_precision(op, a)?;
        let matrices = a.snapshot().reshaped(&[check_shape(op, leading(a))?, rows, columns])?;
        Ok((Self::new(op, a), Tensor::new(matrices)))
    }

    pub fn square(op: &'static str, a: &Tensor) -> Result<(Self, Tensor)> {
        check_square(op, a)?;
        Self::of(op, a)
    }

    /// `x` with the batch's dimensions in place of its first, as a tensor of its own.
    pub fn shaped(&self, x: &Tensor) -> Result<Tensor> {
        x.snapshot().reshaped(&[&self.shape, &x.shape()[1..]].concat()).map(Tensor::new)
    }

    /// `x`, on the condition that `bad` is false everywhere. It has a row for each matrix, and `fault` says
    /// what a true element at some place in its row means.
    pub fn unless(&self, x: &Tensor, bad: &Tensor, fault: fn(usize) -> String) -> Result<Tensor> {
        let (op, shape, total) = (self.op, self.shape.clone(), bad.numel());
        // The greatest count of elements still to come marks the first fault.
        let to_come = Layout::contiguous(&[total + 1]).slice(0, total, total, -1);
        let to_come = Tensor::new(View::addresses(x.device(), total + 1, to_come).reshaped(bad.shape())?);
        let guarded = x.snapshot().guarded(&bad.choose(&to_come, 0)?.snapshot(), move |greatest| {
            let to_come @ 1.. = greatest.to_i128() as usize else { return Ok(()) };
            let (first, per_matrix) = (total - to_come, total / shape.iter().product::<usize>());
            let strides = Layout::contiguous(&shape).strides;
            let place = shape
                .iter()
                .zip(strides)
                .map(|(size, stride)| first / per_matrix / stride.max(1) as usize % size);
            let place = if shape.is_empty() {
                String::new()
            } else {
                format!(" at {:?} in the batch", place.collect::<Vec<_>>())
            };
            Err(error!(Arithmetic, op, "the matrix{place} {}", fault(first % per_matrix)))
        })?;
        Ok(Tensor::new(guarded))
    }
}

pub(super) fn sizes(a: &Tensor) -> [usize; 3] {
    a.shape().try_into().expect("a batch has three dimensions")
}

/// Has the lane do a task on every matrix, and gives its first `N` outputs.
pub(super) fn run<const N: usize>(task: Task, a: &Tensor, operand: Option<&View>) -> Result<[Tensor; N]> {
    let ([count, rows, columns], dtype) = (sizes(a), a.dtype());
    let linalg = Linalg { task, count, rows, columns };
    let shapes = linalg.outputs().map(|[rows, columns]| [count, rows, columns]);
    if a.numel() == 0 {
        // Of all that is left, only the sign of an empty permutation has an element.
        return Ok(std::array::from_fn(|n| {
            Tensor::new(View::constant(a.device(), dtype, &shapes[n], 1.into()))
        }));
    }
    let results: [_; N] = std::array::from_fn(|n| (dtype, &shapes[n][..]));
    let operand = operand.map(|operand| &operand.value);
    let outputs = a.snapshot().produce_all(Routine::Linalg(linalg), operand.as_slice(), &results)?;
    Ok(std::array::from_fn(|n| Tensor::new(outputs[n].clone())))
}

pub(super) fn block(a: &Tensor, rows: Range<usize>, columns: Range<usize>) -> Tensor {
    let layout = a.layout().slice(1, rows.start, rows.len(), 1).slice(2, columns.start, columns.len(), 1);
    Tensor::new(a.snapshot().with_layout(layout))
}

/// The matrices whose quarters these are. A missing one is zeros.
pub(super) fn quarters(
    top_left: &Tensor,
    top_right: Option<&Tensor>,
    bottom_left: Option<&Tensor>,
    bottom_right: &Tensor,
) -> Result<Tensor> {
    let ([count, top, left], [_, bottom, right]) = (sizes(top_left), sizes(bottom_right));
    let (device, dtype, shape) = (top_left.device(), top_left.dtype(), [count, top + bottom, left + right]);
    let part = |quarter: Option<&Tensor>, [row, rows]: [usize; 2], [column, columns]: [usize; 2]| {
        let zeros = || View::constant(device, dtype, &[count, rows, columns], 0.into());
        let place = Layout::contiguous(&shape).slice(1, row, rows, 1).slice(2, column, columns, 1);
        (quarter.map_or_else(zeros, Tensor::snapshot), place)
    };
    let parts = [
        part(Some(top_left), [0, top], [0, left]),
        part(top_right, [0, top], [left, right]),
        part(bottom_left, [top, bottom], [0, left]),
        part(Some(bottom_right), [top, bottom], [left, right]),
    ];
    View::assemble(device, dtype, &shape, &parts).map(Tensor::new)
}

/// Where to cut `n` in two, so that as many as possible of the final pieces have the size `leaf`.
pub(super) fn middle(n: usize, leaf: usize) -> usize {
    n.div_ceil(leaf) / 2 * leaf
}

/// The rows of each matrix in an `order`, which is a column of row numbers of any dtype.
pub(super) fn reordered(a: &Tensor, order: &Tensor) -> Result<Tensor> {
    let [count, rows, columns] = sizes(a);
    if a.numel() == 0 {
        return Ok(a.clone());
    }
    let starts = Layout {
        shape: [count, rows][..].into(),
        strides: [(rows * columns) as isize, 0][..].into(),
        offset: 0,
    };
    let starts = Tensor::new(View::addresses(a.device(), a.numel(), starts));
    let addresses = ((order.reshaped(&[count, rows])?.to(DType::Int32)? * columns)? + starts)?;
    addresses.snapshot().take(&a.snapshot().packed(None)?.value, columns).map(Tensor::new)
}

/// The row and the column of each element of a matrix, in `shape`.
pub(super) fn coordinates(like: &Tensor, shape: &[usize]) -> [Tensor; 2] {
    [2, 1].map(|back| Tensor::coordinate(like.device(), shape, shape.len() - back))
}

/// Whether each element of one matrix like those of `a` is on its diagonal.
pub(super) fn on_diagonal(a: &Tensor) -> Result<Tensor> {
    let [row, column] = coordinates(a, &a.shape()[a.ndim() - 2..]);
    row.eq(&column)
}

/// Identity matrices that fill `shape`.
pub(super) fn identity(like: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let [row, column] = coordinates(like, shape);
    row.eq(&column)?.to(like.dtype())
}

pub(super) fn diagonals(a: &Tensor) -> Result<Tensor> {
    a.diagonal(crate::Diagonal { offset: 0, dim1: Some(-2), dim2: Some(-1) })
}

/// The greatest magnitude in each matrix, or NaN, with the matrices' dimensions kept.
pub(super) fn greatest(a: &Tensor) -> Result<Tensor> {
    if a.numel() == 0 {
        return Tensor::zeros([sizes(a)[0], 1, 1], (a.dtype(), a.device()));
    }
    a.abs()?.snapshot().reduce(Fold::Max, &[false, true, true]).map(Tensor::new)
}

/// A normal power of two just under each magnitude, or infinity if that is not finite. Dividing by it is
/// exact, and keeps a matrix's squares from overflowing.
pub(super) fn scale_for(magnitude: &Tensor) -> Result<Tensor> {
    let (bits, exponent, least) = match magnitude.dtype() {
        DType::Float64 => (DType::Int64, f64::INFINITY.to_bits() as i64, f64::MIN_POSITIVE),
        _ => (DType::Int32, f32::INFINITY.to_bits().into(), f32::MIN_POSITIVE.into()),
    };
    magnitude.bitcast(bits)?.bitwise_and(exponent)?.bitcast(magnitude.dtype())?.clamp_min(least)
}
