//! SIMD vectors of floats, as the [`Real`] that the maths functions run on.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::Pod;
use fearless_simd::prelude::*;

use crate::kernel::maths::{Condition, Real};

pub(super) trait Float:
    Pod + Send + Sync + ndarray::NdFloat + fearless_simd::SimdFloatElement
{
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const DOUBLE: bool;

    fn from_f64(value: f64) -> Self;
    fn into_f64(self) -> f64;
    /// Added to a whole number, it leaves that number's biased exponent in the low bits.
    const EXPONENT_SHIFTER: f64;
    /// Moves those bits to the exponent.
    fn low_bits_as_exponent<S: Simd>(simd: S, shifted: Self::Vector<S>) -> Self::Vector<S>;
    /// [`Real::split`] for normal values.
    fn split<S: Simd>(simd: S, value: Self::Vector<S>) -> (Self::Vector<S>, Self::Vector<S>);
    fn high<S: Simd>(simd: S, value: Self::Vector<S>) -> Self::Vector<S>;
}

macro_rules! float {
    ($type:ident, $vector:ident, $bits:ident) => {
        impl Float for $type {
            type Vector<S: Simd> = S::$vector;
            const DOUBLE: bool = size_of::<$type>() == 8;
            const EXPONENT_SHIFTER: f64 =
                ((1u64 << ($type::MANTISSA_DIGITS - 1)) + $type::MAX_EXP as u64 - 1) as f64;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $type
            }

            #[inline(always)]
            fn into_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn low_bits_as_exponent<S: Simd>(_: S, shifted: S::$vector) -> S::$vector {
                SimdFloat::from_bits(shifted.to_bits() << ($type::MANTISSA_DIGITS - 1))
            }

            #[inline(always)]
            fn split<S: Simd>(_: S, value: S::$vector) -> (S::$vector, S::$vector) {
                const FRACTION: u32 = $type::MANTISSA_DIGITS - 1;
                const LEAST: $bits = std::$type::consts::FRAC_1_SQRT_2.to_bits();
                const WHOLE: $type = ((1 as $bits) << FRACTION) as $type;
                let moved = value.to_bits() + ((1.0 as $type).to_bits() - LEAST);
                let mantissa = SimdFloat::from_bits((moved & (((1 as $bits) << FRACTION) - 1)) + LEAST);
                let biased: S::$vector = SimdFloat::from_bits((moved >> FRACTION) | WHOLE.to_bits());
                (mantissa, biased - (WHOLE + ($type::MAX_EXP - 1) as $type))
            }

            #[inline(always)]
            fn high<S: Simd>(_: S, value: S::$vector) -> S::$vector {
                SimdFloat::from_bits(value.to_bits() & ($bits::MAX << $type::MANTISSA_DIGITS.div_ceil(2)))
            }
        }
    };
}

float!(f32, f32s, u32);
float!(f64, f64s, u64);

/// Runs `$body` with `$float` as the type of a dtype that is float32 or float64.
macro_rules! with_float {
    ($dtype:expr, $float:ident => $body:expr) => {
        if $dtype == $crate::DType::Float64 {
            type $float = f64;
            $body
        } else {
            type $float = f32;
            $body
        }
    };
}

pub(super) use with_float;

/// Whether its registers have 512 bits.
#[inline(always)]
pub(super) fn is_widest<S: Simd>(_: S) -> bool {
    Lanes::<S, f32>::LEN == 16
}

/// One register of floats.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd, T: Float>(pub T::Vector<S>, S, One<T>);

/// One, which constants are multiplied by. V8 rebuilds a vector constant on every turn of a loop, but if this
/// is hidden from the compiler, the products are made once before it.
#[derive(Clone, Copy)]
pub(super) struct One<T>(T);

impl<T: Float> One<T> {
    #[inline(always)]
    pub fn hidden() -> Self {
        Self(if cfg!(target_family = "wasm") { std::hint::black_box(T::one()) } else { T::one() })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mask<S: Simd, T: Float>(<T::Vector<S> as SimdBase<S>>::Mask, PhantomData<S>);

impl<S: Simd, T: Float> Lanes<S, T> {
    pub const LEN: usize = T::Vector::<S>::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self(T::Vector::<S>::splat(simd, value), simd, One(T::one()))
    }

    /// The first `LEN` of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self(T::Vector::<S>::from_slice(simd, &values[..Self::LEN]), simd, One(T::one()))
    }

    /// Fewer than `LEN` values, followed by `filler`.
    #[inline(always)]
    pub fn load_partial(simd: S, values: &[T], filler: T) -> Self {
        let mut lanes = Self::splat(simd, filler);
        if !values.is_empty() {
            lanes.0.as_mut_slice()[..values.len()].copy_from_slice(values);
        }
        lanes
    }

    #[inline(always)]
    pub fn store(self, target: &mut [T]) {
        self.0.store_slice(&mut target[..Self::LEN]);
    }

    /// # Safety
    /// `LEN` elements must be readable at `source`.
    #[inline(always)]
    pub unsafe fn read(simd: S, source: *const T) -> Self {
        // SAFETY: the caller's promise. Unless it is told, the compiler tests for null at each load in wasm.
        unsafe {
            std::hint::assert_unchecked(!source.is_null());
            Self::load(simd, std::slice::from_raw_parts(source, Self::LEN))
        }
    }

    /// # Safety
    /// `LEN` elements must be writable at `target`.
    #[inline(always)]
    pub unsafe fn write(self, target: *mut T) {
        // SAFETY: the caller's promise.
        unsafe {
            std::hint::assert_unchecked(!target.is_null());
            self.store(std::slice::from_raw_parts_mut(target, Self::LEN));
        }
    }

    #[inline(always)]
    pub fn with(self, vector: T::Vector<S>) -> Self {
        Self(vector, self.1, self.2)
    }

    /// The same values, in a loop that `one` was made before.
    #[inline(always)]
    pub fn hoisting(self, one: One<T>) -> Self {
        Self(self.0, self.1, one)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl<S: Simd, T: Float> $trait for Lanes<S, T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.0.$method(other.0))
            }
        }

        impl<S: Simd, T: Float> $trait<f64> for Lanes<S, T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.of(other))
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Simd, T: Float> Neg for Lanes<S, T> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.with(-self.0)
    }
}

macro_rules! mask_operators {
    ($($trait:ident::$method:ident($($other:ident)?)),*) => {$(
        impl<S: Simd, T: Float> $trait for Mask<S, T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?), PhantomData)
            }
        }
    )*};
}

mask_operators!(BitAnd::bitand(other), BitOr::bitor(other), Not::not());

impl<S: Simd, T: Float> Condition<Lanes<S, T>> for Mask<S, T> {
    #[inline(always)]
    fn select(self, then: Lanes<S, T>, otherwise: Lanes<S, T>) -> Lanes<S, T> {
        then.with(self.0.select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn rarely(self, then: impl FnOnce() -> Lanes<S, T>, otherwise: Lanes<S, T>) -> Lanes<S, T> {
        if self.0.any_true() {
            unlikely();
            Condition::select(self, then(), otherwise)
        } else {
            otherwise
        }
    }
}

#[cold]
#[inline(always)]
fn unlikely() {}

macro_rules! forward {
    ($($method:ident => $inner:ident($($operand:ident),*),)*) => {$(
        #[inline(always)]
        fn $method(self $(, $operand: Self)*) -> Self {
            self.with(self.0.$inner($($operand.0),*))
        }
    )*};
}

impl<S: Simd, T: Float> Real for Lanes<S, T> {
    type Condition = Mask<S, T>;
    const DOUBLE: bool = T::DOUBLE;

    forward! {
        mul_add => mul_add(factor, term),
        abs => abs(),
        sqrt => sqrt(),
        copysign => copysign(sign),
        floor => floor(),
        round => round_ties_even(),
    }

    #[inline(always)]
    fn of(self, value: f64) -> Self {
        self.with(T::Vector::<S>::splat(self.1, T::from_f64(value) * self.2.0))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Mask<S, T> {
        Mask(self.0.simd_lt(other.0), PhantomData)
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Mask<S, T> {
        Mask(self.0.simd_eq(other.0), PhantomData)
    }

    #[inline(always)]
    fn is_nan(self) -> Mask<S, T> {
        Mask(self.0.is_nan(), PhantomData)
    }

    #[inline(always)]
    fn two_to_the(self) -> Self {
        self.with(T::low_bits_as_exponent(self.1, (self + T::EXPONENT_SHIFTER).0))
    }

    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let subnormal = self.below(T::min_positive_value().into_f64());
        let (mantissa, exponent) =
            T::split(self.1, Condition::select(subnormal, self * 2f64.powi(64), self).0);
        (self.with(mantissa), self.with(exponent) - self.of(0.0).unless(subnormal, 64.0))
    }

    #[inline(always)]
    fn high(self) -> Self {
        self.with(T::high(self.1, self.0))
    }

    /// Rust never regroups floating-point arithmetic.
    #[inline(always)]
    fn pinned(self) -> Self {
        self
    }

    #[inline(always)]
    fn quarter_turns(self) -> (Self, Self) {
        let (mut remainder, mut quadrant) = (self, self);
        quarter_turns(remainder.0.as_mut_slice(), quadrant.0.as_mut_slice());
        (remainder, quadrant)
    }
}

/// Recovers the reduced angle from the standard library's sine and cosine, which reduce exactly.
#[inline(never)]
fn quarter_turns<T: Float>(angles: &mut [T], quadrants: &mut [T]) {
    for (angle, quadrant) in angles.iter_mut().zip(quadrants) {
        let (sin, cos) = angle.into_f64().sin_cos();
        let (tangent, turns) = match sin.abs() <= cos.abs() {
            true => (sin / cos, if cos > 0.0 { 0.0 } else { 2.0 }),
            false => (-cos / sin, if sin > 0.0 { 1.0 } else { 3.0 }),
        };
        (*angle, *quadrant) = (T::from_f64(tangent.atan()), T::from_f64(turns));
    }
}
