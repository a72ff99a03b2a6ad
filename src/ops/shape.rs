//! Views of all the elements in another arrangement.

use super::args::{signed_sizes, wrap_dim};
use super::{Dims, Size};
use crate::Tensor;
use crate::error::{Result, ensure, error, named};
use crate::layout::{Order, Shape, check_shape, check_span, inverse};

impl Tensor {
    /// `sizes` with its -1, if it has one, worked out so that it holds this tensor's elements.
    fn infer_shape(&self, op: &'static str, sizes: &[isize]) -> Result<Shape> {
        let unknown = sizes.iter().filter(|&&size| size == -1).count();
        ensure!(
            unknown <= 1 && sizes.iter().all(|&size| size >= -1),
            Shape,
            op,
            "only one size may be -1, and none less, in {sizes:?}"
        );
        let known = check_shape(op, &sizes.iter().map(|size| size.unsigned_abs()).collect::<Shape>())?;
        ensure!(unknown == 0 || known > 0, Shape, op, "the -1 in {sizes:?} could be any size");
        let shape: Shape = sizes
            .iter()
            .map(|&size| usize::try_from(size).unwrap_or_else(|_| self.numel() / known))
            .collect();
        let (own, count) = (self.shape(), self.numel());
        ensure!(
            shape.iter().product::<usize>() == count,
            Shape,
            op,
            "the {count} elements of shape {own:?} do not fill shape {sizes:?}"
        );
        Ok(shape)
    }

    /// The elements in a shape that is known to hold them.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        // With no elements, sizes of any product would hold them.
        if self.numel() == 0 {
            check_span("reshape", shape)?;
        }
        let reshaped = match self.layout().reshape(shape) {
            Some(layout) => self.with_layout(layout),
            None => Self::new(self.snapshot().reshaped(shape)?),
        };
        let own = Shape::from(self.shape());
        reshaped.record("reshape").wrt(self, [], move |g, []| g.reshaped(&own)).finish()
    }

    /// The same elements in another shape: a view if strides allow, and otherwise a copy. One size may be -1.
    pub fn reshape<S: Size>(&self, shape: impl AsRef<[S]>) -> Result<Self> {
        self.reshaped(&self.infer_shape("reshape", &signed_sizes(shape.as_ref()))?)
    }

    /// Like `reshape`, but an error where that would copy.
    pub fn view<S: Size>(&self, shape: impl AsRef<[S]>) -> Result<Self> {
        let shape = self.infer_shape("view", &signed_sizes(shape.as_ref()))?;
        let (own, strides, viewable) = (self.shape(), self.stride(), self.layout().reshape(&shape).is_some());
        ensure!(
            viewable,
            Shape,
            "view",
            "shape {own:?} with strides {strides:?} has no view of shape {shape:?}; use reshape"
        );
        self.reshaped(&shape)
    }

    /// A view with the shape of `other`.
    pub fn view_as(&self, other: &Self) -> Result<Self> {
        self.view(other.shape())
    }

    /// Merges the dimensions from `start_dim` to `end_dim` into one.
    pub fn flatten(&self, start_dim: isize, end_dim: isize) -> Result<Self> {
        let (start, end) = (self.dim("flatten", start_dim)?, self.dim("flatten", end_dim)?);
        ensure!(
            start <= end,
            Dimension,
            "flatten",
            "dimension {start_dim} comes after {end_dim} in shape {:?}",
            self.shape()
        );
        let shape = if self.ndim() == 0 { &[1] } else { self.shape() };
        self.reshaped(&[&shape[..start], &[shape[start..=end].iter().product()], &shape[end + 1..]].concat())
    }

    /// The elements along one dimension.
    pub(crate) fn flattened(&self) -> Result<Self> {
        if self.ndim() == 1 { Ok(self.clone()) } else { self.reshaped(&[self.numel()]) }
    }

    /// Gives a scalar the one dimension that operations may name.
    pub(crate) fn at_least_1d(&self) -> Result<Self> {
        if self.ndim() == 0 { self.flattened() } else { Ok(self.clone()) }
    }

    /// This tensor and `dim`, or with no `dim` the flattened tensor and its only one. A scalar becomes a vector.
    pub(crate) fn along(&self, op: &'static str, dim: Option<isize>) -> Result<(Self, usize)> {
        match dim {
            Some(dim) => Ok((self.at_least_1d()?, self.dim(op, dim)?)),
            None => Ok((self.flattened()?, 0)),
        }
    }

    /// The elements along `dim` of a tensor of `rank` dimensions, the others being of size one.
    pub(crate) fn lying_along(&self, dim: usize, rank: usize) -> Result<Self> {
        self.reshaped(&(0..rank).map(|other| if other == dim { self.numel() } else { 1 }).collect::<Shape>())
    }

    /// Drops those of the dimensions in `dim`, by default all, that have size one.
    pub fn squeeze(&self, dim: impl Into<Dims>) -> Result<Self> {
        let marked = self.mark_dims("squeeze", &dim.into())?;
        self.reshaped(
            &self
                .shape()
                .iter()
                .zip(marked)
                .filter(|&(&size, marked)| size != 1 || !marked)
                .map(|(&size, _)| size)
                .collect::<Shape>(),
        )
    }

    /// Inserts a dimension of size one.
    pub fn unsqueeze(&self, dim: isize) -> Result<Self> {
        let mut shape = Shape::from(self.shape());
        shape.insert(wrap_dim("unsqueeze", dim, self.ndim() + 1)?, 1);
        check_shape("unsqueeze", &shape)?;
        self.reshaped(&shape)
    }

    /// The dimensions in an `order` that is known to be a permutation.
    pub(crate) fn permuted(&self, order: &[usize]) -> Result<Self> {
        let back = inverse(order);
        self.with_layout(self.layout().permute(order))
            .record("permute")
            .wrt(self, [], move |g, []| g.permuted(&back))
            .finish()
    }

    /// A view with the dimensions in the order given.
    pub fn permute(&self, dims: impl AsRef<[isize]>) -> Result<Self> {
        let dims = dims.as_ref();
        ensure!(
            dims.len() == self.ndim(),
            Dimension,
            "permute",
            "{dims:?} does not name each dimension of shape {:?}",
            self.shape()
        );
        self.permuted(&self.distinct_dims("permute", dims)?)
    }

    /// A view with two dimensions swapped.
    pub fn transpose(&self, dim0: isize, dim1: isize) -> Result<Self> {
        let (a, b) = (self.dim("transpose", dim0)?, self.dim("transpose", dim1)?);
        let mut order: Order = (0..self.ndim()).collect();
        if a != b {
            order.swap(a, b);
        }
        self.permuted(&order)
    }

    /// A view with the dimensions in reverse order.
    pub fn reverse_dims(&self) -> Result<Self> {
        self.permuted(&(0..self.ndim()).rev().collect::<Order>())
    }

    /// The transpose of a matrix. A vector or a scalar stays as it is.
    pub fn t(&self) -> Result<Self> {
        ensure!(
            self.ndim() <= 2,
            Shape,
            "t",
            "shape {:?} has more than two dimensions; use transpose or permute",
            self.shape()
        );
        self.reverse_dims()
    }

    /// A view with the last two dimensions swapped.
    pub fn mt(&self) -> Result<Self> {
        named("mT", || self.transpose(-2, -1))
    }

    /// A view with the dimensions in `source` moved to `destination`, and the rest in their order.
    pub fn movedim(&self, source: impl Into<Dims>, destination: impl Into<Dims>) -> Result<Self> {
        let [from, to] = [source.into(), destination.into()]
            .map(|dims| self.distinct_dims("movedim", &dims.0.unwrap_or_default()));
        let (from, to) = (from?, to?);
        ensure!(
            from.len() == to.len(),
            Dimension,
            "movedim",
            "{} dimensions cannot move to {} places",
            from.len(),
            to.len()
        );
        let mut rest = (0..self.ndim()).filter(|dim| !from.contains(dim));
        let moved = |place| to.iter().position(|&dim| dim == place).map(|index| from[index]);
        self.permuted(
            &(0..self.ndim()).filter_map(|place| moved(place).or_else(|| rest.next())).collect::<Order>(),
        )
    }

    /// A view that repeats dimensions of size one, and adds leading ones, to reach `size`. A size of -1 is kept.
    pub fn expand<S: Size>(&self, size: impl AsRef<[S]>) -> Result<Self> {
        self.expanded("expand", &signed_sizes(size.as_ref()))
    }

    /// A view that is broadcast to the shape of `other`.
    pub fn expand_as(&self, other: &Self) -> Result<Self> {
        self.expanded("expand_as", &signed_sizes(other.shape()))
    }

    /// A view that is broadcast to `shape`.
    pub fn broadcast_to<S: Size>(&self, shape: impl AsRef<[S]>) -> Result<Self> {
        self.expanded("broadcast_to", &signed_sizes(shape.as_ref()))
    }

    /// Like `broadcast_to`, but the tensor itself if it has that shape.
    pub(crate) fn spread_to(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape { Ok(self.clone()) } else { self.broadcast_to(shape) }
    }

    fn expanded(&self, op: &'static str, sizes: &[isize]) -> Result<Self> {
        let misfit = || error!(Shape, op, "shape {:?} does not broadcast to {sizes:?}", self.shape());
        let added = sizes.len().checked_sub(self.ndim()).ok_or_else(misfit)?;
        let mut shape = Shape::new();
        for (dim, &size) in sizes.iter().enumerate() {
            shape.push(match (dim.checked_sub(added).map(|dim| self.shape()[dim]), size) {
                (Some(own), _) if size == -1 || size == own as isize => own,
                (None | Some(1), 0..) => size as usize,
                _ => return Err(misfit()),
            });
        }
        check_shape(op, &shape)?;
        self.with_layout(self.layout().broadcast_to(&shape)).record(op).through(self).finish()
    }
}
