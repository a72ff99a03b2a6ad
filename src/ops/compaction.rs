//! Operations whose result has a shape that depends on the data. They have to read a count, so they block
//! natively and have async forms everywhere.

use super::Takes;
use super::selection::Selection;
use crate::error::{Result, ensure, named};
use crate::kernel::Fold;
use crate::layout::{broadcast_shapes, check_shape};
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
        let sizes = match &sizes[..] {
            [] => None,
            [only] => Some(only.to_vec_async()),
            _ => Some(Tensor::stack(&sizes, 0)?.to_vec_async()),
        };
        Ok((sizes, finish))
    });
    async move {
        let (sizes, finish) = started?;
        let sizes = if let Some(sizes) = sizes { sizes.await? } else { Vec::new() };
        named(op, || with_grad(true, || finish(&sizes)))
    }
}

/// The true elements of a flattened mask.
pub(super) struct Compaction(Tensor);

impl Compaction {
    pub fn new(mask: &Tensor) -> Result<Self> {
        mask.snapshot().reshaped(&[mask.numel()]).map(Tensor::new).map(Self)
    }

    /// How many there are, as an int64 scalar.
    pub fn count(&self) -> Result<Tensor> {
        self.0.sum(..)
    }

    /// For each position, the int32 place among them of the last one so far, which is -1 before the first.
    pub fn places(&self) -> Result<Tensor> {
        Tensor::new(self.0.snapshot().running_count()?) - 1
    }

    /// The int32 positions of the first `count`, and zeros if there are fewer.
    pub fn positions(&self, count: usize) -> Result<Tensor> {
        self.0.snapshot().compact(count)?.cast(DType::Int32)?.reshaped(&[count]).map(Tensor::new)
    }
}

impl Tensor {
    /// The int64 coordinates of each nonzero element, a row each.
    pub fn nonzero_async(&self) -> impl Future<Output = Result<Self>> + use<> {
        let start = || {
            let mask = self.to(DType::Bool)?;
            let flags = mask.snapshot();
            Ok((vec![mask.sum(..)?], move |sizes: &[i64]| {
                check_shape("nonzero", &[sizes[0] as usize, flags.layout.rank()])?;
                flags.compact(sizes[0] as usize).map(Self::new)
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
            let (x, found) =
                (self.spread_to(&shape)?.flattened()?.frozen(), Compaction::new(&mask.spread_to(&shape)?)?);
            Ok((vec![found.count()?], move |sizes: &[i64]| {
                x.pick_along(OP, 0, &found.positions(sizes[0] as usize)?, true)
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
                let firsts = starts.positions(sizes[0] as usize)?;
                let inverse = || {
                    let selection = Selection { distinct: true, ..Selection::along(&[len], 0, &order) };
                    order
                        .zeros_like(())?
                        .place(OP, &selection, &starts.places()?, None)?
                        .to(DType::Int64)?
                        .reshaped(&shape)
                };
                let counts =
                    || Self::cat(&[firsts.clone(), Self::full([1], len, order.device())?], 0)?.diff(1, 0);
                let (inverse, counts) =
                    (return_inverse.then(inverse).transpose()?, return_counts.then(counts).transpose()?);
                Ok(Unique { values: sorted.pick_along(OP, 0, &firsts, true)?, inverse, counts })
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
                Takes::Bounds.check(OP, weights.dtype())?;
                // PyTorch sums any other weights in float64.
                let wide = weights.dtype() != DType::Float32;
                weights.detach().frozen().to(if wide { DType::Float64 } else { DType::Float32 })
            })?;
            let known = x
                .snapshot()
                .known_range()
                .filter(|&(_, exact)| exact && x.numel() > 0)
                .map(|(range, _)| [*range.start(), *range.end()]);
            let ends = if x.numel() == 0 || known.is_some() {
                Vec::new()
            } else {
                vec![x.min()?.to(DType::Int64)?, x.max()?.to(DType::Int64)?]
            };
            Ok((ends, move |ends: &[i64]| {
                let ends = known.as_ref().map_or(ends, |known| known);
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
                check_shape(OP, &selection.shape)?;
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
