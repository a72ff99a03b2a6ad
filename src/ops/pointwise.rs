//! What elementwise operations have in common: promotion, primitives, and in-place forms.

use std::borrow::Cow;

use super::Operand;
use crate::engine::View;
use crate::error::{Result, TryVec, ensure, error};
use crate::kernel::Op;
use crate::layout::{Shape, broadcast_shapes};
use crate::{DType, Device, Tensor};

/// Which dtypes an operation accepts, once its operands are promoted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    Any,
    /// Anything, and a number is first rounded to a half operand's dtype.
    Comparable,
    /// Anything real, and a number must fit the dtype, since a bound that wrapped would be another bound.
    Bounds,
    /// Anything but bool.
    Numbers,
    /// Integers and floats.
    Reals,
    /// Integers and bool.
    Bits,
    Integers,
    Floats,
    /// Floats and complex numbers.
    Inexact,
    /// Anything, and integers and bool become float32.
    AsFloat,
}

impl Takes {
    /// Whether it accepts a dtype, and what it wants otherwise.
    #[inline]
    fn verdict(self, dtype: DType) -> (bool, &'static str) {
        match self {
            Self::Any | Self::Comparable | Self::AsFloat => (true, ""),
            Self::Numbers => (dtype != DType::Bool, "numbers"),
            Self::Bounds => (!dtype.is_complex(), "real numbers"),
            Self::Reals => (
                dtype.is_integer() || dtype.is_float(),
                if dtype.is_complex() { "real numbers" } else { "numbers" },
            ),
            Self::Inexact => (dtype.is_inexact(), "floats or complex numbers"),
            Self::Bits => (!dtype.is_inexact(), "integers or bool"),
            Self::Integers => (dtype.is_integer(), "integers"),
            Self::Floats => (dtype.is_float(), if dtype.is_complex() { "real floats" } else { "floats" }),
        }
    }

    /// Whether operands of this dtype are computed on as they are.
    #[inline]
    fn keeps(self, dtype: DType) -> bool {
        self.verdict(dtype).0 && !dtype.is_half() && (self != Self::AsFloat || dtype.is_inexact())
    }

    pub fn check(self, op: &'static str, dtype: DType) -> Result<DType> {
        let (accepted, wanted) = self.verdict(dtype);
        ensure!(accepted, DType, op, "it takes {wanted}, not {dtype}");
        Ok(if self == Self::AsFloat { dtype.or_float() } else { dtype })
    }
}

/// PyTorch's rule: tensors with dimensions outrank those without, which outrank numbers, and a lower rank
/// only counts if it is of a higher kind.
pub(super) fn promote<'a>(op: &'static str, operands: &'a [Operand]) -> Result<(DType, Option<&'a Device>)> {
    let (mut ranks, mut first) = ([None::<DType>; 3], None::<&Tensor>);
    for operand in operands {
        let (rank, dtype) = match operand {
            Operand::Tensor(tensor) => {
                first.get_or_insert(tensor).check_same_device(op, tensor)?;
                (usize::from(tensor.ndim() == 0), tensor.dtype())
            }
            Operand::Scalar(scalar) => (2, scalar.dtype()),
            Operand::Failed(error) => return Err((**error).clone()),
        };
        ranks[rank] = Some(ranks[rank].map_or(dtype, |earlier| earlier.promote(dtype)));
    }
    let dtype = ranks.into_iter().flatten().reduce(DType::meeting);
    Ok((dtype.unwrap_or(DType::Float32), first.map(Tensor::device)))
}

/// Runs `body` on the operands in their common dtype. Halves are widened for it, so that a result of many
/// steps is rounded once, as in PyTorch.
pub(crate) fn pointwise<const N: usize>(
    op: &'static str,
    takes: Takes,
    mut operands: [Operand; N],
    body: impl FnOnce([&Tensor; N]) -> Result<Tensor>,
) -> Result<Tensor> {
    let dtype = match shared_dtype(&operands).filter(|&dtype| takes.keeps(dtype)) {
        Some(dtype) => dtype,
        None => unify(op, takes, &mut operands)?,
    };
    let result = body(std::array::from_fn(|n| operands[n].tensor().expect("unify leaves only tensors")));
    match result {
        Ok(result) if !(dtype.is_half() && result.dtype().is_float()) => Ok(result),
        result => result.and_then(|result| result.to(dtype)).map_err(|error| error.during(op)),
    }
}

/// The dtype of operands that are all tensors of it, on one device.
#[inline]
fn shared_dtype(operands: &[Operand]) -> Option<DType> {
    let first = operands[0].tensor()?;
    let alike = |other: &Tensor| other.dtype() == first.dtype() && other.device() == first.device();
    operands[1..].iter().all(|operand| operand.tensor().is_some_and(alike)).then_some(first.dtype())
}

/// Makes every operand a tensor of the dtype to compute in, and returns the dtype of the result.
fn unify(op: &'static str, takes: Takes, operands: &mut [Operand]) -> Result<DType> {
    let (dtype, device) = promote(op, operands)?;
    let dtype = takes.check(op, dtype)?;
    let wide = dtype.arithmetic();
    let device = device.ok_or_else(|| error!(Argument, op, "at least one operand must be a tensor"))?.clone();
    let of_numbers = if takes == Takes::Comparable { dtype } else { wide };
    if let Some(stray) =
        operands.iter().filter_map(Operand::scalar).find(|bound| takes == Takes::Bounds && !bound.fits(dtype))
    {
        return Err(error!(Argument, op, "{stray} does not fit in {dtype}"));
    }
    for operand in operands {
        let tensor = match operand {
            Operand::Tensor(tensor) if tensor.dtype() == wide => continue,
            Operand::Tensor(tensor) => tensor.to(dtype)?,
            _ => Tensor::new(View::constant(
                &device,
                of_numbers,
                &[],
                operand.scalar().expect("failures are reported above"),
            )),
        };
        *operand = Operand::Tensor(Cow::Owned(tensor.to(wide)?));
    }
    Ok(dtype)
}

impl Tensor {
    /// Applies a primitive with broadcasting, and records nothing. Operands must be on one device.
    pub(crate) fn primitive<const N: usize>(op: Op, operands: [&Self; N], dtype: DType) -> Result<Self> {
        if operands.iter().any(|operand| operand.is_recast()) {
            return Self::primitive_of_recast(op, operands, dtype);
        }
        if operands[N - 1].is_complex() && !op.takes_complex() {
            return super::complex::primitive(op, &operands);
        }
        let first = operands[0].shape();
        if operands.iter().all(|operand| operand.ndim() == 0 || operand.shape().iter().eq(first)) {
            return Self::apply(op, operands, first, dtype);
        }
        let shape = operands[1..].iter().try_fold(Shape::from(first), |all, operand| {
            broadcast_shapes("broadcast", &all, operand.shape())
        })?;
        Self::apply(op, operands, &shape, dtype)
    }

    #[cold]
    fn primitive_of_recast<const N: usize>(op: Op, operands: [&Self; N], dtype: DType) -> Result<Self> {
        let plain = operands.iter().map(|operand| operand.elements().map(Self::new)).try_vec()?;
        Self::primitive::<N>(op, std::array::from_fn(|n| &plain[n]), dtype)
    }

    #[inline(always)]
    fn apply<const N: usize>(op: Op, operands: [&Self; N], shape: &[usize], dtype: DType) -> Result<Self> {
        let values: [_; N] = std::array::from_fn(
            #[inline(always)]
            |n| operands[n].peek(),
        );
        let direct = View::apply_directly::<N>(
            op,
            std::array::from_fn(|n| (&**values[n], operands[n].layout())),
            shape,
            dtype,
        );
        match direct {
            Some(view) => Ok(Self::new(view)),
            None => View::apply(op, &operands.map(Self::snapshot), shape, dtype).map(Self::new),
        }
    }

    /// A primitive whose result has this tensor's dtype.
    pub(crate) fn unary(&self, op: Op) -> Result<Self> {
        Self::primitive(op, [self], self.dtype())
    }

    /// A primitive whose result has this tensor's dtype.
    pub(crate) fn binary(&self, op: Op, other: &Self) -> Result<Self> {
        Self::primitive(op, [self, other], self.dtype())
    }

    /// Stores the result of an elementwise operation on this tensor in it.
    pub(crate) fn update(&self, op: &'static str, result: Result<Self>) -> Result<Self> {
        let result = result.map_err(|error| error.during(op))?;
        let (own, shape) = (self.shape(), result.shape());
        ensure!(
            own == shape,
            Shape,
            op,
            "the result has shape {shape:?}, which does not fit the target's {own:?}"
        );
        let (own, dtype) = (self.dtype(), result.dtype());
        let fits = dtype.kind() <= own.kind();
        ensure!(fits, DType, op, "the result is {dtype}, which cannot be stored in {own}");
        let stored = result.to(own)?;
        drop(result);
        self.assign(op, stored)
    }
}

/// Declares the in-place forms of elementwise operations.
macro_rules! in_place {
    ($($name:ident = $op:ident($($param:ident $(: $type:ty)?),*)),* $(,)?) => {
        impl Tensor {$(
            #[doc = concat!("[`Tensor::", stringify!($op), "`] in place. It returns this tensor.")]
            #[allow(clippy::extra_unused_lifetimes, reason = "only the forms that take an operand use it")]
            pub fn $name<'a>(&self $(, $param: $crate::ops::in_place!(@type $($type)?))*) -> Result<Self> {
                self.update(stringify!($name), self.$op($($param),*))
            }
        )*}
    };
    (@type) => { impl Into<$crate::Operand<'a>> };
    (@type $type:ty) => { $type };
}

pub(crate) use in_place;
