//! The loops for complex elements, which stay interleaved.

use num_complex::Complex;

use super::{Block, Loop, by_element, each, groups};
use crate::DType;
use crate::cpu::simd::with_simd;
use crate::kernel::Op;

macro_rules! complex {
    ($op:expr, $T:ty) => {
        match $op {
            Op::Neg => each!(|a: Complex<$T>| -a),
            Op::Add => each!(|a: Complex<$T>, b| a + b),
            Op::Sub => each!(|a: Complex<$T>, b| a - b),
            Op::Mul => each!(|a: Complex<$T>, b| a * b),
            Op::Eq => each!(|a: Complex<$T>, b| u8::from((a.re == b.re) & (a.im == b.im))),
            Op::Ne => each!(|a: Complex<$T>, b| u8::from((a.re != b.re) | (a.im != b.im))),
            op => unreachable!("{op:?} does not take complex numbers"),
        }
    };
}

pub(super) fn select(op: Op, dtype: DType) -> Loop {
    match (op, dtype) {
        // As whole words, these need no shuffles.
        (Op::Conj, DType::Complex64) => each!(|a: u64| a ^ 1 << 63),
        (Op::Re, DType::Complex64) => each!(|a: u64| a as u32),
        (Op::Im, DType::Complex64) => each!(|a: u64| (a >> 32) as u32),
        (Op::Conj, _) => each!(|a: Complex<f64>| a.conj()),
        (Op::Re, _) => each!(|a: Complex<f64>| a.re),
        (Op::Im, _) => each!(|a: Complex<f64>| a.im),
        (_, DType::Complex64) => complex!(op, f32),
        _ => complex!(op, f64),
    }
}
