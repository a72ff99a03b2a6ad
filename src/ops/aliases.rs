//! PyTorch's other names for the same operations.

use super::{Create, Norm, Operand};
use crate::{DType, Result, Tensor};

macro_rules! aliases {
    ($($alias:ident = $name:ident),*; $($cast:ident = $dtype:ident),*) => {
        $(
            #[doc = concat!("[`Tensor::", stringify!($name), "`] by another name.")]
            pub fn $alias<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
                self.$name(other)
            }
        )*
        $(
            #[doc = concat!("The elements as [`DType::", stringify!($dtype), "`].")]
            pub fn $cast(&self) -> Result<Self> {
                self.to(DType::$dtype)
            }
        )*
    };
}

impl Tensor {
    aliases! {
        subtract = sub, multiply = mul, divide = div, power = pow, greater = gt, less = lt;
        bool = Bool, byte = UInt8, char = Int8, short = Int16, int = Int32, long = Int64,
        half = Float16, bfloat16 = BFloat16, float = Float32, double = Float64,
        cfloat = Complex64, cdouble = Complex128
    }

    /// [`Tensor::cat`] by another name.
    pub fn concatenate(tensors: &[Self], dim: isize) -> Result<Self> {
        Self::cat(tensors, dim)
    }

    /// [`Tensor::norm`] by another name.
    pub fn vector_norm(&self, options: impl Into<Norm>) -> Result<Self> {
        self.norm(options)
    }

    /// [`Tensor::zeros`], since memory is never left unset.
    pub fn empty(size: impl AsRef<[usize]>, options: impl Into<Create>) -> Result<Self> {
        Self::zeros(size, options)
    }
}
