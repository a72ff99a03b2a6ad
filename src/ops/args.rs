//! The kinds of argument that many operations share, and their checks.

use std::borrow::Cow;
use std::ops::RangeFull;

use smallvec::SmallVec;

use crate::error::{Error, Result, ensure, error};
use crate::layout::Order;
use crate::{Scalar, Tensor};

/// A tensor or a number. A `Result<Tensor>` converts too, and its error becomes the operation's.
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    /// A tensor.
    Tensor(Cow<'a, Tensor>),
    /// A number, which takes the dtype of the tensors that it meets unless it is of a higher kind.
    Scalar(Scalar),
    /// An earlier failure.
    Failed(Box<Error>),
}

impl Operand<'_> {
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    /// The operand as a value to store in `target`: on its device and in its dtype.
    pub(crate) fn for_storing_in(self, op: &'static str, target: &Tensor) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => {
                target.check_same_device(op, &tensor).and_then(|()| tensor.to(target.dtype()))
            }
            Self::Scalar(scalar) => {
                Tensor::full([], scalar, (target.dtype(), target.device())).map_err(|error| error.during(op))
            }
            Self::Failed(error) => Err(*error),
        }
    }
}

impl<'a> From<&'a Tensor> for Operand<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        Self::Tensor(Cow::Borrowed(tensor))
    }
}

impl From<Tensor> for Operand<'_> {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(Cow::Owned(tensor))
    }
}

impl From<Result<Tensor>> for Operand<'_> {
    fn from(result: Result<Tensor>) -> Self {
        result.map_or_else(|error| Self::Failed(error.into()), Self::from)
    }
}

impl<T: Into<Scalar>> From<T> for Operand<'_> {
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.into())
    }
}

/// An integer type that can give a size. A size of -1 stands for one that is worked out.
pub trait Size: Copy + TryInto<isize> {}
impl Size for i32 {}
impl Size for i64 {}
impl Size for isize {}
impl Size for usize {}

pub(crate) fn signed_sizes(sizes: &[impl Size]) -> SmallVec<isize, 4> {
    sizes.iter().map(|&size| size.try_into().unwrap_or(isize::MAX)).collect()
}

/// Some dimensions: `..` for all, one, or a list. Negative ones count from the end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dims(pub(crate) Option<SmallVec<isize, 4>>);

impl From<RangeFull> for Dims {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

impl From<isize> for Dims {
    fn from(dim: isize) -> Self {
        Self(Some(SmallVec::from([dim])))
    }
}

impl From<&[isize]> for Dims {
    fn from(dims: &[isize]) -> Self {
        Self(Some(dims.into()))
    }
}

impl<const N: usize> From<[isize; N]> for Dims {
    fn from(dims: [isize; N]) -> Self {
        dims[..].into()
    }
}

/// A dimension out of `rank`. As in PyTorch, a scalar has one that can be named.
pub(crate) fn wrap_dim(op: &'static str, dim: isize, rank: usize) -> Result<usize> {
    let count = rank.max(1) as isize;
    ensure!(
        (-count..count).contains(&dim),
        Dimension,
        op,
        "dimension {dim} is not in the range {} to {}",
        -count,
        count - 1
    );
    Ok(dim.rem_euclid(count) as usize)
}

pub(crate) fn out_of_range(op: &'static str, index: i128, dim: usize, size: usize) -> Error {
    error!(Index, op, "index {index} is out of range for dimension {dim} of size {size}")
}

/// A position in dimension `dim`, which has `size`. A negative one counts from the end.
pub(super) fn wrap_index(op: &'static str, index: isize, dim: usize, size: usize) -> Result<usize> {
    let count = size as isize;
    match (-count..count).contains(&index) {
        true => Ok(index.rem_euclid(count) as usize),
        false => Err(out_of_range(op, index as i128, dim, size)),
    }
}

impl Tensor {
    pub(crate) fn dim(&self, op: &'static str, dim: isize) -> Result<usize> {
        wrap_dim(op, dim, self.ndim())
            .map_err(|failure| error!(Dimension, op, "{} for shape {:?}", failure.cause(), self.shape()))
    }

    /// Like `dim`, for operations that need a real dimension.
    pub(crate) fn real_dim(&self, op: &'static str, dim: isize) -> Result<usize> {
        ensure!(self.ndim() > 0, Dimension, op, "a scalar has no dimension {dim}");
        self.dim(op, dim)
    }

    pub(crate) fn distinct_dims(&self, op: &'static str, dims: &[isize]) -> Result<Order> {
        let mut wrapped = Order::new();
        for &dim in dims {
            let dim = self.dim(op, dim)?;
            ensure!(!wrapped.contains(&dim), Dimension, op, "dimension {dim} is repeated in {dims:?}");
            wrapped.push(dim);
        }
        Ok(wrapped)
    }

    /// For each dimension, whether it is among `dims`.
    pub(crate) fn mark_dims(&self, op: &'static str, dims: &Dims) -> Result<SmallVec<bool, 8>> {
        let chosen = dims.0.as_ref().map(|dims| self.distinct_dims(op, dims)).transpose()?;
        Ok((0..self.ndim()).map(|dim| chosen.as_ref().is_none_or(|chosen| chosen.contains(&dim))).collect())
    }

    /// The size of one dimension.
    pub fn size(&self, dim: isize) -> Result<usize> {
        Ok(self.shape()[self.real_dim("size", dim)?])
    }

    pub(crate) fn check_same_device(&self, op: &'static str, other: &Self) -> Result<()> {
        let (own, others) = (self.device(), other.device());
        let second = if own.is_gpu() == others.is_gpu() { "another" } else { "the" };
        ensure!(
            own == others,
            Device,
            op,
            "one tensor is on the {own} and one on {second} {others}; move one of them first"
        );
        Ok(())
    }

    /// Refuses a tensor of another device or dtype, for operations that do not promote.
    pub(crate) fn check_alike(&self, op: &'static str, other: &Self) -> Result<()> {
        ensure!(
            self.dtype() == other.dtype(),
            DType,
            op,
            "the dtypes must match, but they are {} and {}",
            self.dtype(),
            other.dtype()
        );
        self.check_same_device(op, other)
    }

    pub(crate) fn check_rank(&self, op: &'static str, what: &str, rank: usize) -> Result<()> {
        ensure!(
            self.ndim() == rank,
            Shape,
            op,
            "{what} must be {rank}-dimensional, but has shape {:?}",
            self.shape()
        );
        Ok(())
    }
}

/// An option that is one of a few words.
pub(crate) trait Choice: Copy + 'static {
    #[cfg_attr(not(all(feature = "js", target_family = "wasm")), expect(dead_code))]
    const ALL: &[(&str, Self)];
}

/// Declares an enum whose variants have PyTorch's words.
macro_rules! choices {
    ($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $(#[$attribute])*
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $crate::ops::Choice for $name {
            const ALL: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }
    };
}

pub(crate) use choices;
