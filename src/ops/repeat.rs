//! Repetition and grids.

use super::choices;
use crate::Tensor;
use crate::error::{Result, TryVec, ensure, named};
use crate::layout::{Shape, check_shape};

choices! {
    /// The order of a grid's first two dimensions.
    #[derive(Default)]
    Indexing {
        /// That of the inputs, as for a matrix.
        #[default]
        Matrix = "ij",
        /// Swapped, as for a plot.
        Cartesian = "xy",
    }
}

/// `sizes` after enough ones to make `rank`.
pub(super) fn padded_to(rank: usize, sizes: &[usize]) -> Shape {
    std::iter::repeat_n(1, rank.saturating_sub(sizes.len())).chain(sizes.iter().copied()).collect()
}

fn interleave(outer: &[usize], inner: &[usize]) -> Shape {
    outer.iter().zip(inner).flat_map(|(&outer, &inner)| [outer, inner]).collect()
}

fn products(outer: &[usize], inner: &[usize]) -> Shape {
    outer.iter().zip(inner).map(|(&outer, &inner)| outer.saturating_mul(inner)).collect()
}

impl Tensor {
    /// A copy of the tensor, laid side by side `repeats` times along each dimension.
    pub fn repeat(&self, repeats: impl AsRef<[usize]>) -> Result<Self> {
        let (repeats, rank) = (repeats.as_ref(), repeats.as_ref().len());
        ensure!(
            rank >= self.ndim(),
            Argument,
            "repeat",
            "{repeats:?} has fewer entries than shape {:?}",
            self.shape()
        );
        let shape = padded_to(rank, self.shape());
        check_shape("repeat", &products(repeats, &shape))?;
        named("repeat", || {
            let spread = self
                .reshaped(&interleave(&padded_to(rank, &[]), &shape))?
                .broadcast_to(interleave(repeats, &shape))?;
            spread.packed("repeat", None)?.reshaped(&products(repeats, &shape))
        })
    }

    /// Like `repeat`, but leading dimensions that `dims` leaves out are not repeated.
    pub fn tile(&self, dims: impl AsRef<[usize]>) -> Result<Self> {
        named("tile", || self.repeat(padded_to(self.ndim(), dims.as_ref())))
    }

    /// Repeats each position of `dim`, or else each element of the flattened tensor, `repeats` times in a
    /// row. A tensor gives a count for each.
    pub fn repeat_interleave(&self, repeats: usize, dim: Option<isize>) -> Result<Self> {
        named("repeat_interleave", || {
            let (input, dim) = self.along("repeat_interleave", dim)?;
            let mut shape = Shape::from(input.shape());
            shape.insert(dim + 1, repeats);
            input
                .unsqueeze(dim as isize + 1)?
                .broadcast_to(shape)?
                .packed("repeat_interleave", None)?
                .flatten(dim as isize, dim as isize + 1)
        })
    }

    /// The Kronecker product: a copy of `other` for each element of `input`, scaled by it.
    pub fn kron(&self, other: &Self) -> Result<Self> {
        let rank = self.ndim().max(other.ndim());
        let [outer, inner, ones] = [self.shape(), other.shape(), &[]].map(|shape| padded_to(rank, shape));
        named("kron", || {
            let (a, b) = (
                self.contiguous()?.reshaped(&interleave(&outer, &ones))?,
                other.reshaped(&interleave(&ones, &inner))?,
            );
            (a * b)?.reshaped(&products(&outer, &inner))
        })
    }

    /// Views of each vector, repeated across a grid that has a dimension for each.
    pub fn meshgrid(tensors: &[Self], indexing: Indexing) -> Result<Vec<Self>> {
        const OP: &str = "meshgrid";
        ensure!(!tensors.is_empty(), Argument, OP, "there are no tensors");
        let place = |index: usize| {
            if indexing == Indexing::Cartesian && tensors.len() > 1 && index < 2 { 1 - index } else { index }
        };
        let shape: Shape = (0..tensors.len()).map(|dim| tensors[place(dim)].numel()).collect();
        let spread = tensors.iter().enumerate().map(|(index, tensor)| {
            tensors[0].check_alike(OP, tensor)?;
            ensure!(
                tensor.ndim() <= 1,
                Shape,
                OP,
                "tensor {index} has shape {:?}, and is not a vector",
                tensor.shape()
            );
            named(OP, || tensor.lying_along(place(index), shape.len())?.broadcast_to(&shape))
        });
        spread.try_vec()
    }
}
