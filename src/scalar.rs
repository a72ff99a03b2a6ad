//! Single numbers with no dtype of their own, like Python's.

use std::fmt;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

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
    /// A complex number.
    Complex(Complex64),
}

/// One little-endian element, in the low bits.
#[inline]
pub(crate) fn bits_of(element: &[u8]) -> u64 {
    element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl Scalar {
    /// The nearest `f64`, which for a complex number is its real part.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            Self::Int(value) => i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64),
            Self::Float(value) => value,
            Self::Complex(value) => value.re,
        }
    }

    /// The nearest complex number.
    pub fn to_complex(self) -> Complex64 {
        if let Self::Complex(value) = self { value } else { self.to_f64().into() }
    }

    /// The nearest `f64`, unless it has an imaginary part.
    pub(crate) fn to_real(self) -> Option<f64> {
        (!matches!(self, Self::Complex(value) if value.im != 0.0)).then(|| self.to_f64())
    }

    /// The value rounded towards zero.
    pub fn to_i128(self) -> i128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value,
            _ => self.to_f64() as i128,
        }
    }

    /// The dtype that PyTorch gives this number when nothing else decides.
    pub(crate) fn dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(_) => DType::Int64,
            Self::Float(_) => DType::Float32,
            Self::Complex(_) => DType::Complex64,
        }
    }

    /// Whether converting to `dtype` keeps the value, up to rounding.
    pub(crate) fn fits(self, dtype: DType) -> bool {
        let within = |(least, greatest)| (least..=greatest).contains(&self.to_i128());
        let holds = |real: f64| !dtype.is_integer() || (real.is_finite() && within(dtype.integer_range()));
        dtype.is_complex() || self.to_real().is_some_and(holds)
    }

    /// Refuses a value that is to be stored in `dtype` and does not fit. As in PyTorch, a small negative
    /// integer wraps in an unsigned dtype.
    pub(crate) fn check_storable(self, op: &'static str, dtype: DType) -> Result<()> {
        let wraps = !dtype.is_signed()
            && matches!(self, Self::Int(value @ ..0) if Self::Int(value.saturating_neg()).fits(dtype));
        ensure!(self.fits(dtype) || wraps, Argument, op, "{self} does not fit in {dtype}");
        Ok(())
    }

    /// The value as an element of `dtype`, in the low bits. Integers wrap, and of a complex128 there
    /// is only room for the real part.
    pub(crate) fn to_bits(self, dtype: DType) -> u64 {
        match dtype {
            DType::Bool => (self.to_f64() != 0.0).into(),
            DType::Float16 => f16::from_f32(self.to_f64() as f32).to_bits().into(),
            DType::BFloat16 => bf16::from_f32(self.to_f64() as f32).to_bits().into(),
            DType::Float32 => (self.to_f64() as f32).to_bits().into(),
            DType::Float64 | DType::Complex128 => self.to_f64().to_bits(),
            DType::Complex64 => {
                let Complex64 { re, im } = self.to_complex();
                u64::from((im as f32).to_bits()) << 32 | u64::from((re as f32).to_bits())
            }
            _ => self.to_i128() as u64 & (u64::MAX >> (64 - 8 * dtype.size())),
        }
    }

    /// The value of one little-endian element.
    pub(crate) fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        if dtype.is_complex() {
            let (re, im) = bytes.split_at(dtype.size() / 2);
            let [re, im] = [re, im].map(|part| Self::from_bytes(part, dtype.to_real()).to_f64());
            return Self::Complex(Complex64 { re, im });
        }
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
            Self::Complex(value) => write!(f, "{:?}{:+?}j", value.re, value.im),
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
scalar_from!(Complex as Complex64: Complex64);

impl From<Complex32> for Scalar {
    fn from(value: Complex32) -> Self {
        Self::Complex(Complex64::new(value.re.into(), value.im.into()))
    }
}
