//! Reads and writes under a mask.

use super::compaction::{Compaction, with_sizes};
use super::selection::Selection;
use super::{Operand, in_place};
use crate::Tensor;
use crate::error::{Result, TryVec, ensure, named};
use crate::layout::broadcast_shapes;
use crate::tensor::blocking;

impl Tensor {
    /// A copy with `value` where `mask` is true.
    pub fn masked_fill<'a>(&self, mask: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let value = value.into().for_storing_in("masked_fill", self)?;
        value.check_rank("masked_fill", "the value", 0)?;
        named("masked_fill", || mask.choose(value, self))
    }

    /// A copy with the elements of `source`, in order, where `mask` is true.
    pub fn masked_scatter(&self, mask: &Self, source: &Self) -> Result<Self> {
        const OP: &str = "masked_scatter";
        mask.check_mask(OP)?;
        self.check_alike(OP, source)?;
        named(OP, || {
            let (shape, len) = (broadcast_shapes(OP, self.shape(), mask.shape())?, source.numel());
            let found = Compaction::new(&mask.spread_to(&shape)?)?;
            let source =
                if len == 0 { source.sum(..)?.to(source.dtype())? } else { source.clone() }.flattened()?;
            // Past the source's end, lanes clamp the address, and the result is refused.
            let mut spread = source.pick_along(OP, 0, &found.places()?.clamp_min(0)?, false)?;
            if len < spread.numel() {
                spread = spread.provided(
                    OP,
                    &found.count()?.le(len)?,
                    format!("the mask has more true elements than the source's {len}"),
                )?;
            }
            mask.choose(spread.reshaped(&shape), self)
        })
    }

    /// Each dimension that has a mask, with its true elements.
    fn compactions(&self, op: &'static str, masks: &[Option<Self>]) -> Result<Vec<(usize, Compaction)>> {
        ensure!(
            masks.len() == self.ndim(),
            Argument,
            op,
            "there are {} masks for shape {:?}",
            masks.len(),
            self.shape()
        );
        let given = masks.iter().enumerate().filter_map(|(dim, mask)| Some((dim, mask.as_ref()?)));
        let found = given.map(|(dim, mask)| {
            mask.check_mask(op)?;
            self.check_same_device(op, mask)?;
            let size = self.shape()[dim];
            ensure!(
                mask.shape() == [size],
                Shape,
                op,
                "a mask of shape {:?} does not fit dimension {dim} of size {size}",
                mask.shape()
            );
            Ok((dim, Compaction::new(mask)?))
        });
        found.try_vec()
    }

    /// Keeps, in each dimension that has a mask, the positions where that mask is true.
    pub fn masked_get_async(&self, masks: &[Option<Self>]) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "masked_get";
        let start = || {
            let (x, found) = (self.frozen(), self.compactions(OP, masks)?);
            Ok((found.iter().map(|(_, found)| found.count()).try_vec()?, move |counts: &[i64]| {
                found.iter().zip(counts).try_fold(x.copy()?, |x, ((dim, found), &count)| {
                    x.pick(
                        OP,
                        Selection { distinct: true, ..x.slices_at(*dim, &found.positions(count as usize)?)? },
                    )
                })
            }))
        };
        with_sizes(OP, start())
    }

    blocking! {
        /// Keeps, in each dimension that has a mask, the positions where that mask is true.
        masked_get = masked_get_async(masks: &[Option<Self>]) -> Self;
    }

    /// Overwrites the elements that `masked_get` would read with `values`, which broadcast to them.
    pub fn masked_set<'a>(&self, masks: &[Option<Self>], values: impl Into<Operand<'a>>) -> Result<Self> {
        const OP: &str = "masked_set";
        let (found, values) = (self.compactions(OP, masks)?, values.into().for_storing_in(OP, self)?);
        let spread = || {
            let mut values = values.reshaped(&super::repeat::padded_to(self.ndim(), values.shape()))?;
            let mut chosen = Self::full([], true, self.device())?;
            for ((dim, found), mask) in found.iter().zip(masks.iter().flatten()) {
                chosen = (chosen & mask.lying_along(*dim, self.ndim()))?;
                let len = values.shape()[*dim];
                if len != 1 {
                    let cause = format!(
                        "the mask of dimension {dim} does not have {len} true elements, as the values do"
                    );
                    let list = if len == 0 {
                        values.sum_as(super::Reduce::keeping(*dim as isize), Some(values.dtype()))?
                    } else {
                        values
                    };
                    values = list
                        .pick(OP, list.slices_at(*dim, &found.places()?.clamp(0, len.saturating_sub(1))?)?)?
                        .provided(OP, &found.count()?.eq(len)?, cause)?;
                }
            }
            chosen.choose(values.broadcast_to(self.shape()), self)
        };
        self.update(OP, spread())
    }
}

in_place!(masked_fill_ = masked_fill(mask: &Tensor, value), masked_scatter_ = masked_scatter(mask: &Tensor, source: &Tensor));
