//! The SIMD loops that convert between dtypes.

use super::half;
use super::loops::{Block, Loop, by_element, each, groups, sign_free};
use super::simd::with_simd;
use crate::DType;
use crate::kernel::Op;

/// Rounds towards zero and saturates, as `as` does, in a form that vectorises.
macro_rules! truncate {
    ($F:ty => $I:ty) => {
        each!(|a: $F| {
            let end = (<$I>::MAX / 2 + 1) as $F * 2.0;
            let inside = if (a >= <$I>::MIN as $F) & (a < end) { a } else { 0.0 };
            let inside = if a < <$I>::MIN as $F { <$I>::MIN as $F } else { inside };
            // The loop around this is an unsafe block already, and the value is in range.
            let whole: $I = inside.to_int_unchecked();
            if a >= end { <$I>::MAX } else { whole }
        })
    };
}

macro_rules! to_floats {
    ($to:expr, $T:ty, $($other:pat => $loop:expr),*) => {
        match $to {
            $($other => $loop,)*
            DType::Float32 => each!(|a: $T| a as f32),
            _ => each!(|a: $T| a as f64),
        }
    };
}

macro_rules! from_float {
    ($to:expr, $F:ty, $($other:pat => $loop:expr),*) => {
        match $to {
            // wasm has this very instruction.
            DType::Int32 if cfg!(target_family = "wasm") => each!(|a: $F| a as i32),
            DType::Int32 => truncate!($F => i32),
            DType::Int64 => truncate!($F => i64),
            // By way of int64, so that negative numbers wrap.
            DType::UInt32 => each!(|a: $F| a as i64 as u32),
            DType::UInt64 => each!(|a: $F| if a < 0.0 { a as i64 as u64 } else { a as u64 }),
            $($other => $loop,)*
        }
    };
}

/// The processor's own conversions between float16 and float32, which come with AVX2.
#[cfg(target_arch = "x86_64")]
fn f16c(from: DType, to: DType) -> Option<Loop> {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use bytemuck::cast;

    use super::vector::is_widest;

    const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
    let run = match (from, to) {
        (DType::Float16, _) => groups!(simd, |a: u16, _b: (), _c: (), output| {
            *output = match is_widest(simd) {
                true => transmute::<__m512, [f32; 16]>(_mm512_cvtph_ps(cast(*a))),
                false => {
                    let [low, high] = cast(*a);
                    cast([_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)])
                }
            }
        }),
        (DType::Float32, DType::Float16) => groups!(simd, |a: f32, _b: (), _c: (), output| {
            *output = match is_widest(simd) {
                true => cast::<_, [u16; 16]>(_mm512_cvtps_ph::<NEAREST>(_mm512_loadu_ps(a.as_ptr()))),
                false => {
                    let [low, high] = cast(*a);
                    cast([_mm256_cvtps_ph::<NEAREST>(low), _mm256_cvtps_ph::<NEAREST>(high)])
                }
            }
        }),
        _ => return None,
    };
    super::simd::level().as_avx2().map(|_| run)
}

/// The loop for a cast that [`Op::cast_via`] leaves whole.
pub(super) fn select(from: DType, to: DType) -> Loop {
    use DType::*;
    #[cfg(target_arch = "x86_64")]
    if let Some(run) = f16c(from, to) {
        return run;
    }
    match from {
        _ if from.is_integer() && from.unsigned() == to.unsigned() && to.is_integer() => {
            sign_free(Op::Bitcast, to.size())
        }
        Bool | UInt8 => each!(|a: u8| i32::from(a)),
        Int8 => each!(|a: i8| i32::from(a)),
        UInt16 => each!(|a: u16| i32::from(a)),
        Int16 => each!(|a: i16| i32::from(a)),
        Float16 => each!(|a: u16| half::from_f16(a)),
        BFloat16 => each!(|a: u16| half::from_bf16(a)),
        Int32 => to_floats!(to, i32,
            UInt8 | Int8 => each!(|a: i32| a as u8),
            UInt16 | Int16 => each!(|a: i32| a as u16),
            UInt64 | Int64 => each!(|a: i32| i64::from(a))),
        UInt32 => to_floats!(to, u32, UInt64 | Int64 => each!(|a: u32| u64::from(a))),
        UInt64 | Int64 if to.is_integer() => each!(|a: u64| a as u32),
        UInt64 => to_floats!(to, u64,),
        Int64 => to_floats!(to, i64,),
        Float32 => from_float!(to, f32,
            Float16 => each!(|a: f32| half::to_f16(a)),
            BFloat16 => each!(|a: f32| half::to_bf16(a)),
            _ => each!(|a: f32| f64::from(a))),
        Float64 => from_float!(to, f64, _ => each!(|a: f64| a as f32)),
        Complex64 | Complex128 => unreachable!("complex numbers are cast by their parts"),
    }
}
