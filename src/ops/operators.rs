//! Rust's operators. Each gives a `Result`, and takes one, so that a formula needs a single `?`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

use super::Operand;
use crate::{Complex64, Result, Scalar, Tensor};

macro_rules! operators {
    ($($trait:ident::$method:ident = $op:ident;)*) => {$(
        operators!(@tensor $trait $method $op: Tensor, &Tensor);
    )*};
    (@tensor $trait:ident $method:ident $op:ident: $($tensor:ty),*) => {$(
        impl<'a, T: Into<Operand<'a>>> $trait<T> for $tensor {
            type Output = Result<Tensor>;
            fn $method(self, other: T) -> Result<Tensor> {
                Tensor::$op(&self, other)
            }
        }

        impl $trait<$tensor> for Result<Tensor> {
            type Output = Self;
            fn $method(self, other: $tensor) -> Self {
                Tensor::$op(&self?, other)
            }
        }

        operators!(@number $trait $method $op $tensor: f64, i64, Complex64);
    )*};
    (@number $trait:ident $method:ident $op:ident $tensor:ty: $($number:ty),*) => {$(
        impl $trait<$tensor> for $number {
            type Output = Result<Tensor>;
            fn $method(self, other: $tensor) -> Result<Tensor> {
                Tensor::$op(&other.weak(self.into()), other)
            }
        }
    )*};
}

operators! {
    Add::add = add;
    Sub::sub = sub;
    Mul::mul = mul;
    Div::div = div;
    Rem::rem = remainder;
    BitAnd::bitand = bitwise_and;
    BitOr::bitor = bitwise_or;
    BitXor::bitxor = bitwise_xor;
}

macro_rules! unary_operators {
    ($($trait:ident::$method:ident = $op:ident for $tensor:ty;)*) => {$(
        impl $trait for $tensor {
            type Output = Result<Tensor>;
            fn $method(self) -> Result<Tensor> {
                Tensor::$op(&self)
            }
        }
    )*};
}

unary_operators! {
    Neg::neg = neg for Tensor;
    Neg::neg = neg for &Tensor;
    Not::not = bitwise_not for Tensor;
    Not::not = bitwise_not for &Tensor;
}

impl Tensor {
    /// A number as a tensor that combines with this one as the number would, for the left of an operation.
    pub(crate) fn weak(&self, number: Scalar) -> Self {
        let dtype = self.dtype().meeting(number.dtype());
        Self::new(crate::engine::View::constant(self.device(), dtype, &[], number))
    }
}
