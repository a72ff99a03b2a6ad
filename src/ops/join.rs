//! Joining tensors, and rearrangements that are joins of their parts.

use super::args::wrap_dim;
use super::slicing::check_pieces;
use crate::engine::View;
use crate::error::{Result, TryVec, ensure, error, named};
use crate::layout::{Layout, Shape, check_shape};
use crate::{DType, Tensor};

impl Tensor {
    /// Joins tensors along a dimension that they already have.
    pub fn cat(tensors: &[Self], dim: isize) -> Result<Self> {
        const OP: &str = "cat";
        check_pieces(OP, tensors.len())?;
        let dtype = tensors
            .iter()
            .map(Self::dtype)
            .reduce(DType::promote)
            .ok_or_else(|| error!(Argument, OP, "there are no tensors"))?;
        // As in PyTorch, an empty vector joins anything.
        let counts = |tensor: &&Self| tensor.shape() != [0];
        let model = tensors.iter().find(counts);
        let (dim, model) =
            (model.map_or(Ok(0), |model| model.real_dim(OP, dim))?, model.unwrap_or(&tensors[0]));
        let mut shape = Shape::from(model.shape());
        shape[dim] = 0;
        for (index, tensor) in tensors.iter().enumerate() {
            model.check_same_device(OP, tensor)?;
            if counts(&tensor) {
                let (own, first) = (tensor.shape(), model.shape());
                let fits = own.len() == first.len()
                    && (0..own.len()).all(|other| other == dim || own[other] == first[other]);
                ensure!(
                    fits,
                    Shape,
                    OP,
                    "tensor {index} has shape {own:?}, which differs from {first:?} outside dimension {dim}"
                );
                shape[dim] = shape[dim].saturating_add(own[dim]);
            }
        }
        model.device().check_room(OP, check_shape(OP, &shape)?, dtype)?;

        let (whole, mut next) = (Layout::contiguous(&shape), 0);
        let parts = tensors.iter().map(|tensor| {
            let place = if counts(&tensor) {
                whole.slice(dim, next, tensor.shape()[dim], 1)
            } else {
                Layout::contiguous(&[0])
            };
            next += if counts(&tensor) { tensor.shape()[dim] } else { 0 };
            Ok((tensor.snapshot().cast(dtype)?, place))
        });
        let parts = parts.try_vec()?;
        let joined = View::join_directly(&parts, dim, &shape)
            .unwrap_or_else(|| View::assemble(model.device(), dtype, &shape, &parts));
        let joined = Self::new(joined?);
        let rules = tensors.iter().zip(parts);
        rules
            .fold(joined.record(OP), |record, (tensor, (_, place))| {
                record.wrt(tensor, [], move |g, []| g.extract(&place))
            })
            .finish()
    }

    /// Like `cat`, with no copy of a single piece.
    pub(super) fn joined(pieces: Vec<Self>, dim: isize) -> Result<Self> {
        named("cat", || {
            <[Self; 1]>::try_from(pieces).map_or_else(|pieces| Self::cat(&pieces, dim), |[only]| Ok(only))
        })
    }

    /// Joins tensors of one shape along a new dimension.
    pub fn stack(tensors: &[Self], dim: isize) -> Result<Self> {
        named("stack", || {
            check_pieces("stack", tensors.len())?;
            let raised = tensors.iter().enumerate().map(|(index, tensor)| {
                let (own, first) = (tensor.shape(), tensors[0].shape());
                ensure!(
                    own == first,
                    Shape,
                    "stack",
                    "tensor {index} has shape {own:?}, and the first has {first:?}"
                );
                tensor.unsqueeze(dim)
            });
            let raised = raised.try_vec()?;
            Self::cat(&raised, wrap_dim("stack", dim, tensors.first().map_or(0, Self::ndim) + 1)? as isize)
        })
    }

    /// A view that runs backwards along `dim`.
    pub(crate) fn reversed(&self, dim: usize) -> Result<Self> {
        let size = self.shape()[dim];
        self.sliced(dim, size.saturating_sub(1), size, -1)
    }

    /// A copy that runs backwards along each of `dims`.
    pub fn flip(&self, dims: impl AsRef<[isize]>) -> Result<Self> {
        let (signed, order) = (dims.as_ref().to_vec(), self.layout().order());
        let (dims, whole) = (self.distinct_dims("flip", &signed)?, Layout::ordered(self.shape(), &order));
        let backwards = |layout: Layout, dim: usize| {
            layout.slice(dim, layout.shape[dim].saturating_sub(1), layout.shape[dim], -1)
        };
        // Reading forwards and writing backwards is about twice as quick as the other way round.
        let place =
            dims.into_iter().filter(|_| self.ndim() > 0).fold(whole.clone(), backwards).permute(&order);
        let part = (self.snapshot().with_layout(self.layout().permute(&order)), place);
        let flipped =
            View { layout: whole, ..View::assemble(self.device(), self.dtype(), self.shape(), &[part])? };
        Self::new(flipped).record("flip").wrt(self, [], move |g, []| g.flip(&signed)).finish()
    }

    /// Moves the elements along each of `dims` by its shift, wrapping round. With no `dims`, it rolls the
    /// flattened tensor.
    pub fn roll(&self, shifts: impl AsRef<[isize]>, dims: Option<&[isize]>) -> Result<Self> {
        let shifts = shifts.as_ref();
        let Some(dims) = dims.filter(|dims| !dims.is_empty()) else {
            return self.flattened()?.roll(shifts, Some(&[0]))?.reshaped(self.shape());
        };
        ensure!(
            shifts.len() == dims.len(),
            Argument,
            "roll",
            "there are {} shifts for {} dimensions",
            shifts.len(),
            dims.len()
        );
        shifts.iter().zip(dims).try_fold(self.clone(), |tensor, (&shift, &signed)| {
            let dim = self.real_dim("roll", signed)?;
            let size = self.shape()[dim];
            let moved = shift.rem_euclid(size.max(1) as isize) as usize;
            Self::cat(
                &[tensor.sliced(dim, size - moved, moved, 1)?, tensor.sliced(dim, 0, size - moved, 1)?],
                signed,
            )
        })
    }
}
