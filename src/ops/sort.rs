//! Sorting and searching. Elements become integer keys in the same order, so the lanes only sort those.

use std::ops::Range;

use super::{Operand, Takes};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::layout::{Order, inverse};
use crate::{DType, Tensor};

/// The options of [`Tensor::sort`]. A dimension converts to it.
#[derive(Clone, Copy, Debug)]
pub struct Sort {
    /// The dimension to sort along.
    pub dim: isize,
    /// Whether the greatest come first.
    pub descending: bool,
}

impl Default for Sort {
    fn default() -> Self {
        Self::from(-1)
    }
}

impl From<isize> for Sort {
    fn from(dim: isize) -> Self {
        Self { dim, descending: false }
    }
}

/// The options of [`Tensor::topk`].
#[derive(Clone, Copy, Debug)]
pub struct TopK {
    /// The dimension to choose along.
    pub dim: isize,
    /// Whether to choose the greatest rather than the least.
    pub largest: bool,
}

impl Default for TopK {
    fn default() -> Self {
        Self { dim: -1, largest: true }
    }
}

impl Tensor {
    /// Integers of 32 or 64 bits in the same order as the elements, with NaN last and one zero.
    pub(super) fn sort_keys(&self) -> Result<Self> {
        match Takes::Bounds.check("sort", self.dtype())? {
            DType::Float64 => Self::primitive(Op::Key, [self], DType::Int64),
            dtype if dtype.is_float() => Self::primitive(Op::Key, [&self.to(DType::Float32)?], DType::Int32),
            dtype => self.to(if dtype.size() < 4 { DType::Int32 } else { dtype }),
        }
    }

    /// The int32 positions along `dim` that a stable sort leaves in `window`.
    pub(super) fn sorted_positions(
        &self,
        dim: usize,
        descending: bool,
        window: Range<usize>,
    ) -> Result<Self> {
        let mut order: Order = (0..self.ndim()).filter(|&other| other != dim).collect();
        order.push(dim);
        let keys = self.sort_keys()?;
        let keys = if descending { keys.bitwise_not()? } else { keys }.snapshot();
        let positions = View { layout: keys.layout.permute(&order), ..keys }.sort(window)?;
        Ok(Self::new(View { layout: positions.layout.permute(&inverse(&order)), ..positions }))
    }

    /// The first `count` elements in sorted order, or else all, and their positions.
    fn sorted(
        &self,
        op: &'static str,
        Sort { dim, descending }: Sort,
        count: Option<usize>,
        values: bool,
    ) -> Result<(Self, Self)> {
        let (x, dim) = self.along(op, Some(dim))?;
        let (size, count) = (x.shape()[dim], count.unwrap_or(x.shape()[dim]));
        ensure!(
            count <= size,
            Argument,
            op,
            "{count} elements cannot be chosen from the {size} of dimension {dim}"
        );
        named(op, || {
            let positions =
                x.sorted_positions(dim, descending, 0..if self.ndim() == 0 { 1 } else { count })?;
            let values = if values { x.pick_along(op, dim, &positions, true)? } else { x };
            let positions = positions.to(DType::Int64)?.packed(op, None)?;
            if self.ndim() == 0 {
                Ok((values.reshaped(&[])?, positions.reshaped(&[])?))
            } else {
                Ok((values, positions))
            }
        })
    }

    /// The elements in order along a dimension, and their positions. It is stable, and NaN counts as greatest.
    pub fn sort(&self, options: impl Into<Sort>) -> Result<(Self, Self)> {
        self.sorted("sort", options.into(), None, true)
    }

    /// The positions that `sort` gives.
    pub fn argsort(&self, options: impl Into<Sort>) -> Result<Self> {
        Ok(self.sorted("argsort", options.into(), None, false)?.1)
    }

    /// The `k` greatest or least elements along a dimension, in order, and their positions.
    pub fn topk(&self, k: usize, TopK { dim, largest }: TopK) -> Result<(Self, Self)> {
        self.sorted("topk", Sort { dim, descending: largest }, Some(k), true)
    }

    /// Where each of `values` would go in the sorted last dimension: before its equals, or with `right` after them.
    pub fn searchsorted<'a>(&self, values: impl Into<Operand<'a>>, right: bool) -> Result<Self> {
        const OP: &str = "searchsorted";
        let last = self.real_dim(OP, -1)?;
        let values = values.into();
        let (own, given) =
            (self.shape(), &values.tensor().map_or(Vec::new(), |values| values.shape().to_vec()));
        let fits = last == 0 || (own.len() == given.len() && own[..last] == given[..last]);
        ensure!(fits, Shape, OP, "shapes {own:?} and {given:?} must agree in all but the last dimension");
        super::pointwise(OP, Takes::Any, [self.into(), values], |[sorted, values]| {
            let found = values.sort_keys()?.snapshot().search(&sorted.sort_keys()?.snapshot(), right)?;
            Ok(Self::new(found))
        })
    }
}
