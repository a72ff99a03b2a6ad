//! Checks on a tensor's data. The CPU fails at the call. A GPU does so where the host has seen the data,
//! and otherwise the fault stays with the result.

use super::out_of_range;
use crate::error::{Result, ensure};
use crate::{DType, Tensor};

/// How a user of this build asks for the dtype of indices.
const INT64: &str = if cfg!(feature = "js") { "{ dtype: 'int64' }" } else { "the dtype int64" };

impl Tensor {
    /// The same elements, on the condition that `valid` is true everywhere.
    pub(crate) fn provided(&self, op: &'static str, valid: &Self, cause: impl Into<String>) -> Result<Self> {
        let cause = cause.into();
        let view = self.snapshot().guarded(&valid.logical_not()?.snapshot(), move |any| {
            ensure!(any.to_i128() == 0, Argument, op, "{cause}");
            Ok(())
        })?;
        Self::new(view).record(op).through(self).finish()
    }

    /// These indices as int32, on the condition that all lie in a dimension of `size`. With `from_end`,
    /// negative ones count from its end.
    pub(crate) fn checked_index(
        &self,
        op: &'static str,
        dim: usize,
        size: usize,
        from_end: bool,
    ) -> Result<Self> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_integer(),
            DType,
            op,
            "indices must be integers, not {dtype}; make them with {INT64}"
        );
        let outside = move |index: i128| out_of_range(op, index, dim, size);
        ensure!(
            size > 0 || self.numel() == 0,
            Index,
            op,
            "dimension {dim} is empty, so every index is out of range"
        );

        let view = self.snapshot();
        let (known, least) = (view.known_range(), if from_end { -(size as i64) } else { 0 });
        if known.as_ref().is_some_and(|(range, _)| *range.start() >= 0 && *range.end() < size as i64)
            && !view.layout.is_broadcast()
        {
            return view.cast(DType::Int32).map(Self::new);
        }
        let indices = Self::new(view.with_layout(self.layout().unbroadcast()));
        let stray = known.as_ref().map(|(range, _)| {
            [*range.end(), *range.start()].into_iter().find(|&end| end < least || end >= size as i64)
        });
        if let (Some(Some(index)), Some((_, true)), 1..) = (stray, &known, self.numel()) {
            return Err(outside(index.into()));
        }
        let wraps = from_end && dtype.is_signed() && known.is_none_or(|(range, _)| *range.start() < 0);
        let wrapped = |dtype| {
            let indices = indices.to(dtype)?;
            if wraps { indices.lt(0)?.choose(&indices + size, &indices) } else { Ok(indices) }
        };
        let mut checked = wrapped(DType::Int32)?.snapshot();
        if stray != Some(None) {
            // As unsigned numbers, the negative ones are the greatest.
            checked = checked.guarded(
                &wrapped(DType::Int64)?.bitcast(DType::UInt64)?.snapshot(),
                move |greatest| {
                    let index = if dtype.is_signed() {
                        (greatest.to_i128() as i64).into()
                    } else {
                        greatest.to_i128()
                    };
                    match index {
                        ..0 if wraps => Err(outside(index - size as i128)),
                        _ if (0..size as i128).contains(&index) => Ok(()),
                        _ => Err(outside(index)),
                    }
                },
            )?;
        }
        Ok(Self::new(checked.with_layout(checked.layout.broadcast_to(self.shape()))))
    }
}
