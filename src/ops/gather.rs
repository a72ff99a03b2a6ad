//! Reading the elements that index tensors name.

use super::selection::{Pick, Selection};
use crate::Tensor;
use crate::error::{Result, TryVec, ensure, named};
use crate::layout::{Shape, broadcast_shapes, check_shape};

impl Tensor {
    /// What `gather` reads and `scatter` writes. Both tensors have at least one dimension.
    pub(super) fn elementwise_selection(
        &self,
        op: &'static str,
        dim: usize,
        index: &Self,
    ) -> Result<Selection> {
        self.check_same_device(op, index)?;
        let (own, given) = (self.shape(), index.shape());
        let fits = own.len() == given.len()
            && (0..own.len()).all(|other| other == dim || given[other] <= own[other]);
        ensure!(
            fits,
            Shape,
            op,
            "an index of shape {given:?} does not fit in shape {own:?} outside dimension {dim}"
        );
        Ok(Selection::along(given, dim, &index.checked_index(op, dim, own[dim], false)?))
    }

    /// What `index_select` reads and `index_add` writes. This tensor has at least one dimension.
    pub(super) fn slice_selection(&self, op: &'static str, dim: usize, index: &Self) -> Result<Selection> {
        self.check_same_device(op, index)?;
        ensure!(
            index.ndim() <= 1,
            Shape,
            op,
            "the index must be a vector, but has shape {:?}",
            index.shape()
        );
        let selection = self.slices_at(dim, &index.checked_index(op, dim, self.shape()[dim], false)?)?;
        check_shape(op, &selection.shape).map(|_| selection)
    }

    /// For each position of `index`, the element there, but at that index along `dim`.
    pub fn gather(&self, dim: isize, index: &Self) -> Result<Self> {
        const OP: &str = "gather";
        let (x, dim) = self.along(OP, Some(dim))?;
        if index.numel() == 0 {
            return x.sliced(0, 0, 0, 1)?.reshaped(index.shape())?.copy();
        }
        let picked = named(OP, || x.pick(OP, x.elementwise_selection(OP, dim, &index.at_least_1d()?)?))?;
        if index.ndim() == 0 { picked.reshaped(&[]) } else { Ok(picked) }
    }

    /// The slices along `dim` at each of a vector of indices.
    pub fn index_select(&self, dim: isize, index: &Self) -> Result<Self> {
        const OP: &str = "index_select";
        let (x, dim) = self.along(OP, Some(dim))?;
        let picked = named(OP, || x.pick(OP, x.slice_selection(OP, dim, index)?))?;
        if self.ndim() == 0 { named(OP, || picked.reshape([0usize; 0])) } else { Ok(picked) }
    }

    /// Like `gather`, with broadcasting and negative indices. With no `dim`, both tensors are flattened.
    pub fn take_along_dim(&self, indices: &Self, dim: Option<isize>) -> Result<Self> {
        const OP: &str = "take_along_dim";
        self.check_same_device(OP, indices)?;
        let (own, given) = (self.shape(), indices.shape());
        ensure!(
            dim.is_none() || own.len() == given.len(),
            Shape,
            OP,
            "shapes {own:?} and {given:?} differ in rank"
        );
        let ((x, along), (indices, _)) = (self.along(OP, dim)?, indices.along(OP, dim)?);
        let with_size = |shape: &[usize], size| {
            shape
                .iter()
                .enumerate()
                .map(|(dim, &own)| if dim == along { size } else { own })
                .collect::<Shape>()
        };
        let (size, count) = (x.shape()[along], indices.shape()[along]);
        let shape = broadcast_shapes(OP, &with_size(x.shape(), count), indices.shape())?;
        named(OP, || {
            let indices = indices.checked_index(OP, along, size, true)?.broadcast_to(&shape)?;
            let picked = x.broadcast_to(with_size(&shape, size))?.pick_along(OP, along, &indices, false)?;
            if dim.is_some() && own.is_empty() { picked.reshaped(&[]) } else { Ok(picked) }
        })
    }

    /// One index tensor or none for each dimension of a tensor of `shape` on this one's device, broadcast
    /// together and with `least`.
    pub(super) fn nd_selection(
        &self,
        op: &'static str,
        shape: &[usize],
        indices: &[Option<Self>],
        least: &[usize],
    ) -> Result<Selection> {
        ensure!(
            indices.len() == shape.len(),
            Argument,
            op,
            "there are {} indices for shape {shape:?}",
            indices.len()
        );
        let own = indices
            .iter()
            .flatten()
            .try_fold(Shape::from(least), |all, index| broadcast_shapes(op, &all, index.shape()))?;
        let picks = indices.iter().zip(shape).enumerate().map(|(dim, (index, &size))| {
            let Some(index) = index else {
                let fits = own.get(dim).is_some_and(|&own| own <= size);
                ensure!(
                    fits,
                    Shape,
                    op,
                    "dimension {dim} has no index, so that of shape {own:?} must fit in its {size}"
                );
                return Ok(Pick::Along(dim));
            };
            self.check_same_device(op, index)?;
            Ok(Pick::At(index.checked_index(op, dim, size, true)?.snapshot()))
        });
        Ok(Selection { picks: picks.try_vec()?.into(), shape: own, distinct: false })
    }

    /// Reads with one index tensor, or none, for each dimension. The result has the index tensors' broadcast
    /// shape, and a dimension without one follows the result's own position in it.
    pub fn gather_nd(&self, indices: &[Option<Self>]) -> Result<Self> {
        const OP: &str = "gather_nd";
        let least = if indices.iter().all(Option::is_none) { self.shape() } else { &[] };
        named(OP, || self.pick(OP, self.nd_selection(OP, self.shape(), indices, least)?))
    }
}
