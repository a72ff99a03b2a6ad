//! Element types and PyTorch's rules for combining them.

use std::{fmt, str::FromStr};

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::error::{Error, Result, error};

/// The families of dtypes. Promotion only ever moves to a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Bool,
    Int,
    Float,
    Complex,
}

/// A Rust type that a tensor can hold.
pub trait Element: NoUninit + CheckedBitPattern + sealed::Sealed + Send + Sync {
    /// The dtype of a tensor of these.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! dtypes {
    ($($variant:ident: $type:ty, $kind:ident, $name:literal $(| $alias:literal)*;)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: &[DType] = &[$(Self::$variant),*];

            /// PyTorch's name for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The bytes that one element takes, on every device.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }

            pub(crate) const fn kind(self) -> Kind {
                match self {
                    $(Self::$variant => Kind::$kind,)*
                }
            }
        }

        impl FromStr for DType {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                match name {
                    $($name $(| $alias)* => Ok(Self::$variant),)*
                    _ => Err(error!(DType, "dtype", "{name:?} is not one of {}", [$($name),*].join(", "))),
                }
            }
        }

        $(
            impl sealed::Sealed for $type {}
            impl Element for $type {
                const DTYPE: DType = DType::$variant;
            }
        )*
    };
}

dtypes! {
    Bool: bool, Bool, "bool";
    UInt8: u8, Int, "uint8";
    Int8: i8, Int, "int8";
    UInt16: u16, Int, "uint16";
    Int16: i16, Int, "int16" | "short";
    UInt32: u32, Int, "uint32";
    Int32: i32, Int, "int32" | "int";
    UInt64: u64, Int, "uint64";
    Int64: i64, Int, "int64" | "long";
    Float16: f16, Float, "float16" | "half" | "fp16";
    BFloat16: bf16, Float, "bfloat16" | "bf16";
    Float32: f32, Float, "float32" | "float" | "fp32";
    Float64: f64, Float, "float64" | "double" | "fp64";
    Complex64: Complex32, Complex, "complex64" | "cfloat";
    Complex128: Complex64, Complex, "complex128" | "cdouble";
}

impl DType {
    /// Whether it is a real floating-point type.
    pub fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    /// Whether it is a complex type.
    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex64 | Self::Complex128)
    }

    /// Whether it is a float or complex, and so can have gradients.
    pub(crate) fn is_inexact(self) -> bool {
        self.kind() >= Kind::Float
    }

    /// The dtype of each part of a complex type. Any other stays as it is.
    pub fn to_real(self) -> Self {
        match self {
            Self::Complex64 => Self::Float32,
            Self::Complex128 => Self::Float64,
            _ => self,
        }
    }

    /// Complex128 for a type of double precision, and complex64 for any other.
    pub fn to_complex(self) -> Self {
        if self.to_real() == Self::Float64 { Self::Complex128 } else { Self::Complex64 }
    }

    /// Whether it is an integer type. `Bool` is not.
    pub fn is_integer(self) -> bool {
        self.kind() == Kind::Int
    }

    /// Whether it holds negative numbers.
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    /// The dtype in which two tensors combine: PyTorch's choice, or NumPy's for the wide unsigned types.
    pub fn promote(self, other: Self) -> Self {
        let (low, high) = match (self.kind(), self.size()) <= (other.kind(), other.size()) {
            true => (self, other),
            false => (other, self),
        };
        if high.is_complex() {
            if low == Self::Float64 { Self::Complex128 } else { high }
        } else if low == high || low.kind() != high.kind() {
            high
        } else if high.is_float() {
            if low.size() == high.size() { Self::Float32 } else { high }
        } else if low.is_signed() == high.is_signed() || (high.is_signed() && low.size() < high.size()) {
            high
        } else {
            match high.size() {
                1 => Self::Int16,
                2 => Self::Int32,
                4 => Self::Int64,
                _ => Self::Float64,
            }
        }
    }

    /// The dtype in which a tensor of this one meets a `weaker` operand, such as a number. That only counts
    /// if it is of a higher kind, and does not change the precision of floats.
    pub(crate) fn meeting(self, weaker: Self) -> Self {
        match weaker.kind() > self.kind() {
            true if self.is_float() => self.to_complex(),
            true => weaker,
            false => self,
        }
    }

    pub(crate) fn is_half(self) -> bool {
        matches!(self, Self::Float16 | Self::BFloat16)
    }

    /// The dtype that arithmetic runs in: halves are only ever stored.
    pub(crate) fn arithmetic(self) -> Self {
        if self.is_half() { Self::Float32 } else { self }
    }

    /// Itself if it is a float or complex, else the default float.
    pub(crate) fn or_float(self) -> Self {
        if self.is_inexact() { self } else { Self::Float32 }
    }

    /// The unsigned integer of the same size.
    pub(crate) fn unsigned(self) -> Self {
        [Self::UInt8, Self::UInt16, Self::UInt32, Self::UInt64][self.size().ilog2() as usize]
    }

    /// The least and greatest values of an integer or bool dtype.
    pub(crate) fn integer_range(self) -> (i128, i128) {
        let bits = if self == Self::Bool { 1 } else { 8 * self.size() };
        if self.is_signed() { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
    }

    /// The gap above one, in the arithmetic of a float dtype.
    pub(crate) fn epsilon(self) -> f64 {
        if self == Self::Float64 { f64::EPSILON } else { f32::EPSILON.into() }
    }

    /// The greatest finite value of a float dtype.
    pub(crate) fn greatest_float(self) -> f64 {
        match self {
            Self::Float16 => f16::MAX.into(),
            Self::BFloat16 => bf16::MAX.into(),
            Self::Float32 => f32::MAX.into(),
            _ => f64::MAX,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
