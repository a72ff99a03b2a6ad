//! Matrix products.

use super::{Takes, pointwise};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::layout::{MAX_ELEMENTS, Shape, broadcast_shapes, check_shape};
use crate::{DType, Scalar, Tensor};

/// The factors in `beta * input + alpha * product`.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    /// Of the input, which is ignored, NaN and all, if this is zero.
    pub beta: Scalar,
    /// Of the product.
    pub alpha: Scalar,
}

impl Default for Scales {
    fn default() -> Self {
        Self { beta: 1.into(), alpha: 1.into() }
    }
}

impl Tensor {
    /// The matrix product. Leading dimensions broadcast, and a vector counts as one row on the left and one
    /// column on the right.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.checked_matmul("matmul", other, None)
    }

    /// The product of two matrices.
    pub fn mm(&self, mat2: &Self) -> Result<Self> {
        self.checked_matmul("mm", mat2, Some([2, 2]))
    }

    /// The products of two equally long batches of matrices.
    pub fn bmm(&self, mat2: &Self) -> Result<Self> {
        self.checked_matmul("bmm", mat2, Some([3, 3]))
    }

    /// The product of a matrix and a vector.
    pub fn mv(&self, vec: &Self) -> Result<Self> {
        self.checked_matmul("mv", vec, Some([2, 1]))
    }

    /// The dot product of two vectors.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        self.checked_matmul("dot", other, Some([1, 1]))
    }

    /// The product of each element of one vector with each of another.
    pub fn outer(&self, vec2: &Self) -> Result<Self> {
        [self, vec2].into_iter().try_for_each(|vector| vector.check_rank("outer", "each operand", 1))?;
        named("outer", || self.unsqueeze(1)? * vec2)
    }

    /// `beta * input + alpha * mat1.mm(mat2)`.
    pub fn addmm(&self, mat1: &Self, mat2: &Self, scales: Scales) -> Result<Self> {
        self.add_product("addmm", [mat1, mat2], 2, scales)
    }

    /// `beta * input + alpha * batch1.bmm(batch2)`.
    pub fn baddbmm(&self, batch1: &Self, batch2: &Self, scales: Scales) -> Result<Self> {
        self.add_product("baddbmm", [batch1, batch2], 3, scales)
    }

    fn add_product(
        &self,
        op: &'static str,
        [a, b]: [&Self; 2],
        rank: usize,
        Scales { beta, alpha }: Scales,
    ) -> Result<Self> {
        [a, b].into_iter().try_for_each(|operand| self.check_alike(op, operand))?;
        pointwise(op, Takes::Numbers, [self.into(), a.into(), b.into()], |[input, a, b]| {
            let product = a.checked_matmul(op, b, Some([rank; 2]))?;
            let input = input.broadcast_to(product.shape())?;
            let input = if beta.to_real() == Some(0.0) {
                input.zeros_like(())?.flat(op, [&input])?
            } else {
                input.times(beta)?
            };
            product.times(alpha)? + input
        })
    }

    /// A product whose operands may have to be of certain `ranks`, and then do not broadcast.
    pub(crate) fn checked_matmul(
        &self,
        op: &'static str,
        other: &Self,
        ranks: Option<[usize; 2]>,
    ) -> Result<Self> {
        self.check_alike(op, other)?;
        let (left, right) = (self.shape(), other.shape());
        if let Some(ranks @ [first, second]) = ranks {
            ensure!(
                [left.len(), right.len()] == ranks,
                Shape,
                op,
                "shapes {left:?} and {right:?} must have {first} and {second} dimensions"
            );
            ensure!(
                first < 3 || left[0] == right[0],
                Shape,
                op,
                "the batches of shapes {left:?} and {right:?} differ in length"
            );
        }
        ensure!(
            !left.is_empty() && !right.is_empty(),
            Shape,
            op,
            "shapes {left:?} and {right:?} must both have a dimension"
        );
        let (k, rows) = (left[left.len() - 1], right[right.len().saturating_sub(2)]);
        ensure!(
            k == rows,
            Shape,
            op,
            "shapes {left:?} and {right:?} cannot be multiplied, because {k} is not {rows}"
        );

        // Two matrices, the commonest case, need no arranging.
        if let (&[m, _], &[_, n], DType::Float32 | DType::Float64) = (left, right, self.dtype()) {
            self.device().check_room(op, check_shape(op, &[m, n])?, self.dtype())?;
            return named(op, || product(self, other));
        }
        let [batch_a, batch_b] = [left, right].map(|shape| &shape[..shape.len().saturating_sub(2)]);
        let batch = broadcast_shapes(op, batch_a, batch_b)?;
        let (m, n) = (&left[batch_a.len()..left.len() - 1], &right[batch_b.len() + 1..]);
        let shape: Shape = [&batch[..], m, n].into_iter().flatten().copied().collect();
        self.device().check_room(op, check_shape(op, &shape)?, self.dtype().arithmetic())?;
        let (m, n) = (m.iter().product(), n.iter().product());
        pointwise(op, Takes::Numbers, [self.into(), other.into()], |[a, b]| {
            let arranged = |x: &Self, shape: &[usize]| {
                if x.shape() == shape { Ok(x.clone()) } else { x.reshaped(shape) }
            };
            // A short dot product costs less as a sum.
            if shape.is_empty() && k <= 1024 {
                return (a * b)?.sum_as(.., Some(a.dtype()));
            }
            let y = if batch_b.is_empty() {
                // A batch against one matrix is one tall product, and so is the gradient of that matrix.
                product(&arranged(a, &[batch.iter().product::<usize>() * m, k])?, &arranged(b, &[k, n])?)?
            } else {
                let a = arranged(a, &[batch_a, &[m, k]].concat())?;
                product(
                    &a.broadcast_to([&batch[..], &[m, k]].concat())?,
                    &b.broadcast_to([&batch[..], &[k, n]].concat())?,
                )?
            };
            arranged(&y, &shape)
        })
    }
}

/// The product of matrices with the same batch dimensions.
fn product(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let last = a.ndim() - 1;
    let mut shape = Shape::from(a.shape());
    let k = std::mem::replace(&mut shape[last], b.shape()[last]);
    let y = if a.numel() == 0 || b.numel() == 0 {
        View::constant(a.device(), a.dtype(), &shape, 0.into())
    } else if a.is_complex() {
        super::complex::product(a, b)?
    } else if a.dtype().is_float() {
        a.snapshot().product(b.snapshot())?
    } else {
        // Integers fuse the multiplications into a sum, in as few pieces as can be counted.
        let depth = (MAX_ELEMENTS / shape.iter().product::<usize>()).min(k);
        let mut pieces = a.split(depth, -1)?.into_iter().zip(b.split(depth, -2)?);
        return pieces.try_fold(a.constant(0), |total, (a, b)| {
            total + (a.unsqueeze(-1)? * b.unsqueeze(-3))?.sum_as(-2, Some(a.dtype()))
        });
    };
    // Each gradient is computed in its operand's own memory order.
    let by_column = |x: &Tensor| x.stride()[last - 1] == 1 && x.stride()[last] != 1;
    let (a_by_column, b_by_column) = (by_column(a), by_column(b));
    Tensor::new(y)
        .record("matmul")
        .wrt(
            a,
            [b],
            move |g, [b]| if a_by_column { product(b, &g.mt()?)?.mt() } else { product(g, &b.mt()?) },
        )
        .wrt(
            b,
            [a],
            move |g, [a]| if b_by_column { product(&g.mt()?, a)?.mt() } else { product(&a.mt()?, g) },
        )
        .finish()
}
