//! The scalar primitives that every elementwise operation is made of.

use super::maths::Function;
use crate::{DType, Scalar};

/// Operands share one dtype, which is never a half, unless a variant says otherwise. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Converts from any dtype. Lanes only meet the pairs that [`Op::cast_via`] leaves whole.
    Cast,
    /// Reads the bits as another dtype of the same size.
    Bitcast,
    Neg,
    Abs,
    /// Of a float: -1, 0 or 1, and 0 for NaN.
    Sign,
    /// Of a float: a signed integer of its size that orders as it does, with one zero and NaN last.
    Key,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest whole number, ties to even.
    Round,
    Trunc,
    Add,
    Sub,
    Mul,
    /// Integers round towards zero, and give zero for a zero divisor.
    Div,
    /// The remainder with the dividend's sign.
    Rem,
    /// An integer to an integer power. A negative power rounds towards zero.
    IntPow,
    /// NaN if either operand is.
    Max,
    /// NaN if either operand is.
    Min,
    CopySign,
    And,
    Or,
    Xor,
    /// A count outside the width shifts every bit out.
    Shl,
    /// A count outside the width shifts every bit out.
    Shr,
    Eq,
    /// Of floats: equal, or the first is NaN.
    EqOrNan,
    Ne,
    Lt,
    Le,
    /// From the first float towards the second by the third, exactly at both ends.
    Lerp,
    /// A bool picks the second or third operand, which may be halves.
    Select,
    /// 64 random bits from a uint64 key and counter, by Threefry-2x32 with 20 rounds.
    Random,
    Function(Function),
    /// A complex number from two floats.
    Pair,
    Re,
    Im,
    Conj,
}

impl Op {
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Cast | Bitcast | Neg | Abs | Sign | Key | Sqrt | Floor | Ceil | Round | Trunc | Re | Im
            | Conj => 1,
            Lerp | Select => 3,
            Function(function) => function.arity(),
            _ => 2,
        }
    }

    /// Whether the lanes have it for complex operands.
    pub fn takes_complex(self) -> bool {
        use Op::*;
        matches!(self, Cast | Select | Neg | Add | Sub | Mul | Eq | Ne | Re | Im | Conj)
    }

    /// The dtype that a cast stops at on its way. Halves go through float32 and narrow integers through
    /// int32, which leaves the lanes a quarter of all pairs.
    pub fn cast_via(from: DType, to: DType) -> Option<DType> {
        let hub = |dtype: DType| match dtype.size() {
            _ if dtype.is_half() => Some(DType::Float32),
            1 | 2 => Some(DType::Int32),
            _ => None,
        };
        match hub(from) {
            Some(hub) => (hub != to).then_some(hub),
            None => hub(to).filter(|&hub| hub != from),
        }
    }
}

/// An associative way to combine many elements into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    Sum,
    Product,
    Max,
    Min,
}

impl Fold {
    pub fn op(self) -> Op {
        match self {
            Self::Sum => Op::Add,
            Self::Product => Op::Mul,
            Self::Max => Op::Max,
            Self::Min => Op::Min,
        }
    }

    /// The dtype in which lanes fold elements of `dtype`.
    pub fn accumulator(self, dtype: DType) -> DType {
        use DType::*;
        match (self, dtype) {
            _ if dtype.is_inexact() => dtype.arithmetic(),
            (Self::Sum | Self::Product, _) => Int64,
            (_, Bool | UInt64) => dtype,
            (_, UInt32 | Int64) => Int64,
            _ => Int32,
        }
    }

    /// The element that changes nothing.
    pub fn identity(self, dtype: DType) -> Scalar {
        match self {
            Self::Sum => 0.into(),
            Self::Product => 1.into(),
            Self::Max if dtype.is_float() => f64::NEG_INFINITY.into(),
            Self::Min if dtype.is_float() => f64::INFINITY.into(),
            Self::Max => dtype.integer_range().0.into(),
            Self::Min => dtype.integer_range().1.into(),
        }
    }
}
