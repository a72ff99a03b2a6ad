//! Norms of vectors and matrices, and the cross product.

use super::batch::{check_precision, sides};
use super::svdvals;
use crate::error::{Result, TryVec, ensure, error, named};
use crate::ops::Takes;
use crate::{Dims, Reduce, Tensor};

/// Which norm to take. A number converts to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The root of a matrix's sum of squares.
    Frobenius,
    /// The sum of a matrix's singular values.
    Nuclear,
    /// For vectors, the power. For matrices, the greatest column sum of magnitudes for 1, singular value for
    /// 2 and row sum for infinity, and the least for their negatives.
    Power(f64),
}

impl From<f64> for Order {
    fn from(power: f64) -> Self {
        Self::Power(power)
    }
}

/// The options of [`norm`] and [`matrix_norm`]. An [`Order`] or a number converts to it.
#[derive(Clone, Debug, Default)]
pub struct Norm {
    /// By default, the root of the sum of squares.
    pub ord: Option<Order>,
    /// By default, all dimensions for `norm`, and the last two for `matrix_norm`.
    pub dim: Dims,
    /// Whether the dimensions stay, with size one.
    pub keepdim: bool,
}

impl<T: Into<Order>> From<T> for Norm {
    fn from(ord: T) -> Self {
        Self { ord: Some(ord.into()), ..Self::default() }
    }
}

/// [`Tensor::norm`] under PyTorch's other name.
pub fn vector_norm(input: &Tensor, options: impl Into<crate::Norm>) -> Result<Tensor> {
    input.vector_norm(options)
}

/// The norm of each matrix: `'fro'`, `'nuc'`, or the greatest column sum of magnitudes for 1, singular value
/// for 2 and row sum for infinity. Their negatives give the least.
pub fn matrix_norm(a: &Tensor, options: impl Into<Norm>) -> Result<Tensor> {
    let Norm { ord, dim, keepdim } = options.into();
    of_matrices(
        "matrix_norm",
        a,
        ord.unwrap_or(Order::Frobenius),
        dim.0.as_deref().unwrap_or(&[-2, -1]),
        keepdim,
    )
}

fn of_matrices(op: &'static str, a: &Tensor, ord: Order, dim: &[isize], keepdim: bool) -> Result<Tensor> {
    sides(op, a)?;
    let [rows, columns] = a.distinct_dims(op, dim)?[..] else {
        return Err(error!(Dimension, op, "a matrix has two dimensions, not {dim:?}"));
    };
    let dim = [rows as isize, columns as isize];
    let vectors = |x: &Tensor, ord, dim: Dims| x.norm(crate::Norm { ord, dim, keepdim: false });
    let extreme = |x: Tensor, power: f64| match (power > 0.0, x.size(-1)?) {
        (true, 0) => x.sum(-1),
        (true, _) => x.amax(-1),
        (false, _) => x.amin(-1),
    };
    named(op, || {
        let matrices = || a.movedim(dim, [-2, -1]);
        let singular_values = || check_precision(op, a).and_then(|()| svdvals(&matrices()?));
        let norms = match ord {
            Order::Frobenius => vectors(a, 2.0, dim.into())?,
            Order::Nuclear => singular_values()?.sum(Reduce::from(-1))?,
            Order::Power(power) => match power.abs() {
                1.0 => extreme(vectors(&matrices()?, 1.0, (-2).into())?, power)?,
                2.0 => extreme(singular_values()?, power)?,
                f64::INFINITY => extreme(vectors(&matrices()?, 1.0, (-1).into())?, power)?,
                _ => {
                    return Err(error!(
                        Argument,
                        op, "a matrix norm's order is ±1, ±2 or infinite, not {power}"
                    ));
                }
            },
        };
        if keepdim {
            norms.unsqueeze(rows.min(columns) as isize)?.unsqueeze(rows.max(columns) as isize)
        } else {
            Ok(norms)
        }
    })
}

/// The vector norm along one dimension, or the matrix norm along two. With neither `ord` nor `dim`, it is the
/// root of the sum of all squares.
pub fn norm(a: &Tensor, options: impl Into<Norm>) -> Result<Tensor> {
    const OP: &str = "norm";
    let Norm { ord, dim, keepdim } = options.into();
    let count = dim.0.as_ref().map_or(a.ndim(), |dims| dims.len());
    let fits = matches!(count, 1 | 2) || (ord.is_none() && dim.0.is_none());
    ensure!(fits, Dimension, OP, "with ord or dim it takes one or two dimensions, not {count}");
    match (ord, count) {
        (None, _) => a.norm(crate::Norm { ord: 2.0, dim, keepdim }),
        (Some(Order::Power(ord)), 1) => a.norm(crate::Norm { ord, dim, keepdim }),
        (Some(ord), _) => of_matrices(OP, a, ord, dim.0.as_deref().unwrap_or(&[0, 1]), keepdim),
    }
}

/// The cross product of vectors of three elements along `dim`. The other dimensions broadcast.
pub fn cross(input: &Tensor, other: &Tensor, dim: isize) -> Result<Tensor> {
    const OP: &str = "cross";
    input.check_alike(OP, other)?;
    let (left, right, at) = (input.shape(), other.shape(), input.real_dim(OP, dim)?);
    ensure!(
        left.len() == right.len(),
        Shape,
        OP,
        "shapes {left:?} and {right:?} differ in their number of dimensions"
    );
    ensure!(
        left[at] == 3 && right[at] == 3,
        Shape,
        OP,
        "shapes {left:?} and {right:?} must both have 3 in dimension {at}"
    );
    crate::ops::pointwise(OP, Takes::Numbers, [input.into(), other.into()], |[a, b]| {
        let term = |i: isize, j: isize| a.select(dim, i % 3)? * b.select(dim, j % 3)?;
        let parts = (0..3).map(|i| term(i + 1, i + 2)? - term(i + 2, i + 1)?);
        Tensor::stack(&parts.try_vec()?, at as isize)
    })
}
