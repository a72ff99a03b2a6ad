//! Logical and bitwise operations.

use super::{Operand, Takes, in_place, pointwise};
use crate::error::{Result, named};
use crate::kernel::Op;
use crate::{DType, Tensor};

impl Tensor {
    fn bitwise(&self, name: &'static str, takes: Takes, op: Op, other: Operand) -> Result<Self> {
        pointwise(name, takes, [self.into(), other], |[a, b]| a.binary(op, b))
    }

    fn logical(&self, name: &'static str, op: Op, other: &Self) -> Result<Self> {
        named(name, || self.to(DType::Bool)?.bitwise(name, Takes::Bits, op, other.to(DType::Bool).into()))
    }

    /// Whether each element is zero.
    pub fn logical_not(&self) -> Result<Self> {
        self.eq(false)
    }

    /// Whether both elements are nonzero.
    pub fn logical_and(&self, other: &Self) -> Result<Self> {
        self.logical("logical_and", Op::And, other)
    }

    /// Whether either element is nonzero.
    pub fn logical_or(&self, other: &Self) -> Result<Self> {
        self.logical("logical_or", Op::Or, other)
    }

    /// Whether exactly one element is nonzero.
    pub fn logical_xor(&self, other: &Self) -> Result<Self> {
        self.logical("logical_xor", Op::Xor, other)
    }

    /// Flips every bit.
    pub fn bitwise_not(&self) -> Result<Self> {
        self.bitwise("bitwise_not", Takes::Bits, Op::Xor, self.constant(-1).into())
    }

    /// `input & other`.
    pub fn bitwise_and<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.bitwise("bitwise_and", Takes::Bits, Op::And, other.into())
    }

    /// `input | other`.
    pub fn bitwise_or<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.bitwise("bitwise_or", Takes::Bits, Op::Or, other.into())
    }

    /// `input ^ other`.
    pub fn bitwise_xor<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.bitwise("bitwise_xor", Takes::Bits, Op::Xor, other.into())
    }

    /// `input << other`. A count outside the dtype's width gives zero.
    pub fn bitwise_left_shift<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.bitwise("bitwise_left_shift", Takes::Integers, Op::Shl, other.into())
    }

    /// `input >> other`, keeping the sign. A count outside the dtype's width shifts every bit out.
    pub fn bitwise_right_shift<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.bitwise("bitwise_right_shift", Takes::Integers, Op::Shr, other.into())
    }
}

in_place! {
    logical_not_ = logical_not(),
    logical_and_ = logical_and(other: &Tensor),
    logical_or_ = logical_or(other: &Tensor),
    logical_xor_ = logical_xor(other: &Tensor),
    bitwise_not_ = bitwise_not(),
    bitwise_and_ = bitwise_and(other),
    bitwise_or_ = bitwise_or(other),
    bitwise_xor_ = bitwise_xor(other),
    bitwise_left_shift_ = bitwise_left_shift(other),
    bitwise_right_shift_ = bitwise_right_shift(other),
}
