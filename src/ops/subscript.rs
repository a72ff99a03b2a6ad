//! The entries of a subscript, as in Python's `x[0, 1:-1, None, ..., index]`.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use crate::Tensor;
use crate::error::{Result, error};

/// One entry of a subscript. Integers, ranges, tensors and Python's own spellings as strings convert to it.
#[derive(Clone, Debug)]
pub enum Index {
    /// One position, whose dimension is dropped.
    At(isize),
    /// Positions from `start` up to `end`, `step` apart. Each may be negative.
    Slice {
        /// By default, the end that `step` leads away from.
        start: Option<isize>,
        /// By default, the other end.
        end: Option<isize>,
        /// It must not be zero.
        step: isize,
    },
    /// A new dimension of size one.
    NewAxis,
    /// As many whole dimensions as the other entries leave.
    Ellipsis,
    /// Integer indices for one dimension, or a mask for as many as it has.
    Tensor(Tensor),
    /// `"..."`, or a slice such as `"1:-1"` or `"::2"`.
    Text(String),
}

impl Index {
    /// The entry, with its text read.
    pub(super) fn parsed(self, op: &'static str) -> Result<Self> {
        let Self::Text(text) = &self else { return Ok(self) };
        let number =
            |part: &str| if part.trim().is_empty() { Ok(None) } else { part.trim().parse().map(Some) };
        match text.split(':').map(number).collect::<Result<Vec<_>, _>>().as_deref() {
            _ if text.trim() == "..." => Ok(Self::Ellipsis),
            Ok(&[Some(index)]) => Ok(Self::At(index)),
            Ok(&[start, end]) => Ok(Self::Slice { start, end, step: 1 }),
            Ok(&[start, end, step]) => Ok(Self::Slice { start, end, step: step.unwrap_or(1) }),
            _ => Err(error!(
                Argument,
                op, "{text:?} is neither \"...\" nor a slice such as \"1:-1\" or \"::2\""
            )),
        }
    }
}

macro_rules! index_from {
    ($($value:tt: $type:ty => $index:expr,)*) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Self {
                $index
            }
        }
    )*};
}

index_from! {
    index: isize => Self::At(index),
    _: RangeFull => Self::Slice { start: None, end: None, step: 1 },
    range: Range<isize> => Self::Slice { start: Some(range.start), end: Some(range.end), step: 1 },
    range: RangeFrom<isize> => Self::Slice { start: Some(range.start), end: None, step: 1 },
    range: RangeTo<isize> => Self::Slice { start: None, end: Some(range.end), step: 1 },
    tensor: Tensor => Self::Tensor(tensor),
    tensor: &Tensor => Self::Tensor(tensor.clone()),
    text: &str => Self::Text(text.into()),
}

/// A whole subscript: one [`Index`], a tuple of them, or a `Vec`.
pub trait IntoIndices {
    /// Its entries.
    fn into_indices(self) -> Vec<Index>;
}

impl<T: Into<Index>> IntoIndices for T {
    fn into_indices(self) -> Vec<Index> {
        vec![self.into()]
    }
}

impl IntoIndices for Vec<Index> {
    fn into_indices(self) -> Vec<Index> {
        self
    }
}

macro_rules! tuples {
    ($(($($entry:ident.$field:tt),+))*) => {$(
        impl<$($entry: Into<Index>),+> IntoIndices for ($($entry,)+) {
            fn into_indices(self) -> Vec<Index> {
                vec![$(self.$field.into()),+]
            }
        }
    )*};
}

tuples!((A.0, B.1)(A.0, B.1, C.2)(A.0, B.1, C.2, D.3)(A.0, B.1, C.2, D.3, E.4)(A.0, B.1, C.2, D.3, E.4, F.5));
