//! The directions of vectors.

use crate::layout::broadcast_shapes;
use crate::ops::{Takes, pointwise};
use crate::{Dims, Norm, Reduce, Result, Tensor, no_grad};

/// The options of [`normalize`].
#[derive(Clone, Debug)]
pub struct Normalize {
    /// The power of the norm.
    pub p: f64,
    /// The dimensions of a vector.
    pub dim: Dims,
    /// The least divisor.
    pub eps: f64,
}

impl Default for Normalize {
    fn default() -> Self {
        Self { p: 2.0, dim: 1.into(), eps: 1e-12 }
    }
}

/// Divides each vector by its norm.
pub fn normalize(input: &Tensor, Normalize { p, dim, eps }: Normalize) -> Result<Tensor> {
    input.widened("normalize", Takes::Floats, |x| {
        x / x.norm(Norm { ord: p, dim, keepdim: true })?.clamp_min(eps)
    })
}

/// The options of [`cosine_similarity`].
#[derive(Clone, Copy, Debug)]
pub struct CosineSimilarity {
    /// The dimension of the vectors.
    pub dim: isize,
    /// The least that each one's norm is taken to be.
    pub eps: f64,
}

impl Default for CosineSimilarity {
    fn default() -> Self {
        Self { dim: 1, eps: 1e-8 }
    }
}

/// The cosine of the angle between each pair of vectors.
pub fn cosine_similarity(
    x1: &Tensor,
    x2: &Tensor,
    CosineSimilarity { dim, eps }: CosineSimilarity,
) -> Result<Tensor> {
    const OP: &str = "cosine_similarity";
    pointwise(OP, Takes::Floats, [x1.into(), x2.into()], |[a, b]| {
        let shape = broadcast_shapes(OP, a.shape(), b.shape())?;
        let unit = |x: &Tensor| {
            let x = x.broadcast_to(&shape)?;
            let norm = x.norm(Reduce::keeping(dim))?;
            // As in PyTorch, the gradient passes the bound as if it were not there.
            let bounded = no_grad(|| norm.clamp_min(eps)?.copy())?.record(OP).through(&norm).finish()?;
            x / bounded
        };
        (unit(a)? * unit(b)?)?.sum(dim)
    })
}
