//! Operations whose result has a shape that depends on the data. They have to read a count, so they block
//! natively and have async forms everywhere.

use super::Takes;
use super::selection::Selection;
use crate::error::{Result, ensure, named};
use crate::kernel::Fold;
use crate::layout::{Layout, broadcast_shapes};
use crate::tensor::blocking;
use crate::tensor::tape::with_grad;
use crate::{DType, Tensor};

/// What [`Tensor::unique_async`] finds.
#[derive(Clone, Debug)]
pub struct Unique {
    /// The distinct elements, in order.
    pub values: Tensor,
    /// For each element, its position in `values`, if that was asked for.
    pub inverse: Option<Tensor>,
    /// How often each of `values` occurs, if that was asked for.
    pub counts: Option<Tensor>,
}

/// Reads the int64 scalars that `start` gives, and passes them to the rest of the operation. That part
/// must only use tensors that were frozen at the start.
pub(super) fn with_sizes<T, F: FnOnce(&[i64]) -> Result<T>>(
    op: &'static str,
    start: Result<(Vec<Tensor>, F)>,
) -> impl Future<Output = Result<T>> {
    let started = named(op, || {
        let (sizes, finish) = start?;
        let sizes = if sizes.is_empty() { None } else { Some(Tensor::stack(&sizes, 0)?.to_vec_async()) };
        Ok((sizes, finish))
    });
    async move {
        let (sizes, finish) = started?;
        let sizes = if let Some(sizes) = sizes { sizes.await? } else { Vec::new() };
        named(op, || with_grad(true, || finish(&sizes)))
    }
}

/// The true elements of a flattened mask.
pub(super) struct Compaction {
    mask: Tensor,
    /// How many there are up to and including each position.
    pub ranks: Tensor,
}

impl Compaction {
    pub fn new(mask: &Tensor) -> Result<Self> {
        let mask = mask.flattened()?.frozen();
        Ok(Self { ranks: mask.cumsum(0, None)?, mask })
    }

    /// How many there are, as an int64 scalar.
    pub fn count(&self) -> Result<Tensor> {
        if self.mask.numel() == 0 { self.ranks.sum(..) } else { self.ranks.select(0, -1) }
    }

    /// The first `count` of `values` at the true elements, and zeros if there are fewer.
    pub fn keep(&self, values: &Tensor, count: usize) -> Result<Tensor> {
        // The rest all go to one spare slot, where it does not matter which wins.
        let slots = self.mask.choose((self.ranks.to(DType::Int32)? - 1)?.clamp_max(count), count)?;
        let selection = Selection { distinct: true, ..Selection::along(slots.shape(), 0, &slots) };
        let kept = Tensor::zeros([count + 1], (values.dtype(), values.device()))?.place(
            "compact",
            &selection,
            &values.detach(),
            None,
        )?;
        Ok(Tensor::new(kept.snapshot().with_layout(Layout::contiguous(&[count]))))
    }

    /// The int32 positions of the first `count`.
    pub fn positions(&self, count: usize) -> Result<Tensor> {
        self.keep(&Tensor::coordinate(self.mask.device(), self.mask.shape(), 0), count)
    }
}

impl Tensor {
    /// The int64 coordinates of each nonzero element, a row each.
    pub fn nonzero_async(&self) -> impl Future<Output = Result<Self>> + use<> {
        let layout = Layout::contiguous(self.shape());
        let start = || {
            let found = Compaction::new(&self.to(DType::Bool)?)?;
            Ok((vec![found.count()?], move |sizes: &[i64]| {
                let mut rest = found.positions(sizes[0] as usize)?;
                if layout.rank() == 0 {
                    return Self::zeros([rest.numel(), 0], (DType::Int64, rest.device()));
                }
                let mut columns = Vec::new();
                for &stride in &layout.strides {
                    let column = if stride == 1 {
                        rest.clone()
                    } else {
                        rest.div_rounded(stride, Some(super::Rounding::Trunc))?
                    };
                    column.compute()?;
                    rest = (rest - &column * stride)?;
                    columns.push(column.to(DType::Int64)?);
                }
                Self::stack(&columns, 1)
            }))
        };
        with_sizes("nonzero", start())
    }

    /// The elements where `mask` is true, as a vector. The two broadcast together.
    pub fn masked_select_async(&self, mask: &Self) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "masked_select";
        let start = || {
            mask.check_mask(OP)?;
            self.check_same_device(OP, mask)?;
            let shape = broadcast_shapes(OP, self.shape(), mask.shape())?;
            let (x, found) = (
                self.frozen().broadcast_to(&shape)?.flattened()?,
                Compaction::new(&mask.broadcast_to(&shape)?)?,
            );
            Ok((vec![found.count()?], move |sizes: &[i64]| match x.requires_grad() {
                true => x.pick_along(OP, 0, &found.positions(sizes[0] as usize)?, true),
                false => found.keep(&x, sizes[0] as usize),
            }))
        };
        with_sizes(OP, start())
    }

    /// The distinct elements in order, and if asked for, each element's position among them and their counts.
    pub fn unique_async(
        &self,
        return_inverse: bool,
        return_counts: bool,
    ) -> impl Future<Output = Result<Unique>> + use<> {
        const OP: &str = "unique";
        let (shape, len) = (self.shape().to_vec(), self.numel());
        let start = || {
            let x = self.detach().flattened()?;
            let order = x.sorted_positions(0, false, 0..len)?;
            let sorted = x.pick_along(OP, 0, &order, true)?;
            let first = Self::ones([len.min(1)], (DType::Bool, x.device()))?;
            let starts = Compaction::new(&Self::cat(
                &[first, sorted.slice(Some(1), None, 0)?.ne(sorted.slice(None, Some(-1), 0))?],
                0,
            )?)?;
            Ok((vec![starts.count()?], move |sizes: &[i64]| {
                let count = sizes[0] as usize;
                let inverse = || {
                    let selection = Selection { distinct: true, ..Selection::along(&[len], 0, &order) };
                    starts
                        .ranks
                        .zeros_like(())?
                        .place(OP, &selection, &(&starts.ranks - 1)?, None)?
                        .reshaped(&shape)
                };
                let counts = || {
                    Self::cat(&[starts.positions(count)?, Self::full([1], len, order.device())?], 0)?
                        .diff(1, 0)
                };
                let (inverse, counts) =
                    (return_inverse.then(inverse).transpose()?, return_counts.then(counts).transpose()?);
                Ok(Unique { values: starts.keep(&sorted, count)?, inverse, counts })
            }))
        };
        with_sizes(OP, start())
    }

    /// How often each integer from zero up occurs in a vector, or the sum of its `weights`.
    pub fn bincount_async(
        &self,
        weights: Option<&Self>,
        minlength: usize,
    ) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "bincount";
        let start = || {
            Takes::Integers.check(OP, self.dtype())?;
            self.check_rank(OP, "the input", 1)?;
            let (x, one) = (self.frozen(), Self::ones([], (DType::Int64, self.device())));
            let weights = weights.map_or(one, |weights| {
                ensure!(
                    weights.shape() == x.shape(),
                    Shape,
                    OP,
                    "weights of shape {:?} do not match shape {:?}",
                    weights.shape(),
                    x.shape()
                );
                x.check_same_device(OP, weights)?;
                // PyTorch sums any other weights in float64.
                let wide = weights.dtype() != DType::Float32 && x.device().supports(DType::Float64);
                weights.detach().frozen().to(if wide { DType::Float64 } else { DType::Float32 })
            })?;
            let ends = if x.numel() == 0 {
                Vec::new()
            } else {
                vec![x.min()?.to(DType::Int64)?, x.max()?.to(DType::Int64)?]
            };
            Ok((ends, move |ends: &[i64]| {
                ensure!(ends.iter().all(|&end| end >= 0), Argument, OP, "the input must not be negative");
                let len = ends
                    .last()
                    .map_or(0, |&greatest| usize::try_from(greatest).unwrap_or(usize::MAX).saturating_add(1));
                let bins = Self::zeros([len.max(minlength)], (weights.dtype(), x.device()))?;
                bins.place(
                    OP,
                    &Selection::along(x.shape(), 0, &x.to(DType::Int32)?),
                    &weights,
                    Some(Fold::Sum),
                )
            }))
        };
        with_sizes(OP, start())
    }

    /// Repeats each position of `dim`, or else each element of the flattened tensor, as often as `repeats` says.
    pub fn repeat_interleave_by_async(
        &self,
        repeats: &Self,
        dim: Option<isize>,
    ) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "repeat_interleave";
        let start = || {
            Takes::Integers.check(OP, repeats.dtype())?;
            self.check_same_device(OP, repeats)?;
            let (x, dim) = self.frozen().along(OP, dim)?;
            let repeats = repeats.to(DType::Int64)?.broadcast_to([x.shape()[dim]])?;
            let ends = repeats.clamp_max(1i64 << 31)?.cumsum(0, None)?;
            let sizes =
                if ends.numel() == 0 { Vec::new() } else { vec![repeats.min()?, ends.select(0, -1)?] };
            Ok((sizes, move |sizes: &[i64]| {
                ensure!(
                    sizes.iter().all(|&size| size >= 0),
                    Argument,
                    OP,
                    "the repeats must not be negative"
                );
                let total = sizes.last().map_or(0, |&total| usize::try_from(total).unwrap_or(usize::MAX));
                // The source of each output is how many runs have ended before it.
                let marks = Self::zeros([total.saturating_add(1)], (DType::Int64, x.device()))?;
                let marks = marks.place(
                    OP,
                    &Selection::along(ends.shape(), 0, &ends.to(DType::Int32)?),
                    &ends.constant(1),
                    Some(Fold::Sum),
                )?;
                let selection =
                    x.slices_at(dim, &marks.sliced(0, 0, total, 1)?.cumsum(0, None)?.to(DType::Int32)?)?;
                crate::layout::check_shape(OP, &selection.shape)?;
                x.pick(OP, selection)
            }))
        };
        with_sizes(OP, start())
    }

    blocking! {
        /// The int64 coordinates of each nonzero element, a row each.
        nonzero = nonzero_async() -> Self;
        /// The elements where `mask` is true, as a vector. The two broadcast together.
        masked_select = masked_select_async(mask: &Self) -> Self;
        /// The distinct elements in order, and if asked for, each element's position among them and their counts.
        unique = unique_async(return_inverse: bool, return_counts: bool) -> Unique;
        /// How often each integer from zero up occurs in a vector, or the sum of its `weights`.
        bincount = bincount_async(weights: Option<&Self>, minlength: usize) -> Self;
        /// Repeats each position of `dim`, or else each element of the flattened tensor, as often as `repeats` says.
        repeat_interleave_by = repeat_interleave_by_async(repeats: &Self, dim: Option<isize>) -> Self;
    }
}
