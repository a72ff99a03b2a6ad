//! Single numbers with no dtype of their own, like Python's.

use std::fmt;

use half::{bf16, f16};

use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};

/// A number that takes its dtype from the tensor it meets, unless it is of a higher kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An integer, wide enough for every integer dtype.
    Int(i128),
    /// A floating-point number.
    Float(f64),
}

/// One little-endian element, in the low bits.
#[inline]
pub(crate) fn bits_of(element: &[u8]) -> u64 {
    element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl Scalar {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            Self::Int(value) => i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64),
            Self::Float(value) => value,
        }
    }

    /// The value rounded towards zero.
    pub fn to_i128(self) -> i128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    /// The dtype that PyTorch gives this number when nothing else decides.
    pub(crate) fn dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(_) => DType::Int64,
            Self::Float(_) => DType::Float32,
        }
    }

    /// Whether converting to `dtype` keeps the value, up to rounding.
    pub(crate) fn fits(self, dtype: DType) -> bool {
        let (least, greatest) = dtype.integer_range();
        !dtype.is_integer() || (self.to_f64().is_finite() && (least..=greatest).contains(&self.to_i128()))
    }

    /// Refuses a value that is to be stored in `dtype` and does not fit. As in PyTorch, a small negative
    /// integer wraps in an unsigned dtype.
    pub(crate) fn check_storable(self, op: &'static str, dtype: DType) -> Result<()> {
        let wraps = !dtype.is_signed()
            && matches!(self, Self::Int(value @ ..0) if Self::Int(value.saturating_neg()).fits(dtype));
        ensure!(self.fits(dtype) || wraps, Argument, op, "{self} does not fit in {dtype}");
        Ok(())
    }

    /// The value as an element of `dtype`, in the low bits. Integers wrap.
    pub(crate) fn to_bits(self, dtype: DType) -> u64 {
        match dtype {
            DType::Bool => (self.to_f64() != 0.0).into(),
            DType::Float16 => f16::from_f32(self.to_f64() as f32).to_bits().into(),
            DType::BFloat16 => bf16::from_f32(self.to_f64() as f32).to_bits().into(),
            DType::Float32 => (self.to_f64() as f32).to_bits().into(),
            DType::Float64 => self.to_f64().to_bits(),
            _ => self.to_i128() as u64 & (u64::MAX >> (64 - 8 * dtype.size())),
        }
    }

    /// The value of one little-endian element.
    pub(crate) fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        let bits = bits_of(bytes);
        let spare = 64 - 8 * dtype.size();
        match (dtype, dtype.kind()) {
            (_, Kind::Bool) => Self::Bool(bits != 0),
            (_, Kind::Int) if dtype.is_signed() => Self::Int(((bits << spare) as i64 >> spare).into()),
            (_, Kind::Int) => Self::Int(bits.into()),
            (DType::Float16, _) => Self::Float(f16::from_bits(bits as u16).into()),
            (DType::BFloat16, _) => Self::Float(bf16::from_bits(bits as u16).into()),
            (DType::Float32, _) => Self::Float(f32::from_bits(bits as u32).into()),
            _ => Self::Float(f64::from_bits(bits)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => fmt::Debug::fmt(value, f),
        }
    }
}

macro_rules! scalar_from {
    ($variant:ident as $wide:ty: $($type:ty),*) => {$(
        impl From<$type> for Scalar {
            fn from(value: $type) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )*};
}

scalar_from!(Bool as bool: bool);
scalar_from!(Int as i128: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);
scalar_from!(Float as f64: f32, f64);
